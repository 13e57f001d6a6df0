//! The one test of the Windows build, which boots Wine and runs every step on the same desktop.

use std::panic::{AssertUnwindSafe, catch_unwind};

use adom_e2e::{Agent, Desktop};

use super::{applications, commands, files, own_programs};

/// One part of the test. It starts with a connected desktop that allows commands and input.
struct Step {
    /// The function's path, for the report of a failure.
    name: &'static str,
    run: fn(&Agent, &Desktop),
}

/// Makes a [`Step`] that is named after its function.
macro_rules! step {
    ($function:path) => {
        Step { name: stringify!($function), run: $function }
    };
}

/// The steps, in the order in which they run.
const STEPS: &[Step] = &[
    step!(commands::a_command_line_reaches_cmd_unchanged),
    step!(commands::a_batch_script_runs_and_a_risky_one_is_refused),
    step!(commands::a_timeout_ends_the_whole_process_tree),
    step!(commands::a_job_takes_input_and_reports_its_exit_code),
    step!(files::a_folder_is_sent_edited_pulled_and_synced),
    step!(files::names_that_windows_cannot_hold_are_refused),
    step!(files::no_spelling_of_a_path_gets_past_the_gate),
    step!(applications::a_program_is_found_in_the_registry),
    step!(applications::a_program_is_launched_by_its_shortcut),
    step!(applications::notepad_is_typed_into_and_seen),
    step!(applications::the_self_test_lacks_only_what_wine_lacks),
    step!(own_programs::a_bundled_bridge_answers),
    step!(own_programs::the_windows_cli_calls_the_daemon_and_runs_a_relay),
];

#[test]
fn the_windows_build_works() {
    let agent = Agent::with_relay();
    let mut desktop = Desktop::under_wine("pc");
    desktop.owner(&["connect", &agent.code()]);
    desktop.start(&[]);
    agent.wait_for("pc");
    assert_eq!(agent.run(&["status"])["desktop"]["os"], "Windows");

    // This step needs a desktop on which nothing is granted.
    commands::a_command_runs_only_once_approved(&agent, &desktop);
    desktop.owner(&["grant", "execute,input"]);

    // A failed step does not stop the others, so that one run shows every failure.
    let mut failed_steps = Vec::new();
    for step in STEPS {
        let outcome = catch_unwind(AssertUnwindSafe(|| (step.run)(&agent, &desktop)));
        if outcome.is_err() {
            failed_steps.push(step.name);
        }
    }
    assert!(failed_steps.is_empty(), "these steps failed: {failed_steps:#?}");
}
