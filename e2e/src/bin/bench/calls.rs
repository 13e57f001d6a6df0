//! Measurements of single calls: a command, a screenshot and an accessibility tree.
//!
//! The *widget factory* is GTK's sample application, which shows every kind of control.

use std::process::Command;
use std::time::Duration;

use adom_e2e::crate_path;
use serde_json::json;

use crate::testbed::{Testbed, WIDGET_FACTORY};
use crate::timing::{Comparison, compare, time_command};

const PROJECT_FILES: usize = 5000;
const FILES_PER_FOLDER: usize = 20;
const SCREENSHOT_ROUNDS: usize = 51;
const ACCESSIBILITY_ROUNDS: usize = 31;

/// Times a command that does nothing, beside ssh.
pub fn compare_shell_command(testbed: &Testbed, rounds: usize) -> Comparison {
    let args = json!({ "command": "true" });
    compare(
        rounds,
        || time_command(&mut testbed.verb_command("shell_execute", &args)),
        || time_command(&mut testbed.ssh_command("true")),
    )
}

/// Times a confined command that does nothing, in a repository of 5,000 files, beside ssh.
pub fn compare_confined_command(testbed: &Testbed, rounds: usize) -> Comparison {
    let desktop = &testbed.desktop;
    for number in 0..PROJECT_FILES {
        let folder = number / FILES_PER_FOLDER;
        desktop.write(&format!("project/{folder}/{number}.c"), "int main;\n");
    }
    testbed
        .agent
        .shell("cd ~/project && git init -q && git add . && echo KEY=1 > .env");
    // With `execute`, the command would run loose.
    desktop.owner(&["revoke"]);
    desktop.owner(&["grant", "run:~/project"]);

    let args = json!({ "command": "true", "cwd": "~/project" });
    assert_eq!(testbed.agent.call("shell_execute", args.clone())["confined"], true);
    let comparison = compare(
        rounds,
        || time_command(&mut testbed.verb_command("shell_execute", &args)),
        || time_command(&mut testbed.ssh_command("true")),
    );
    testbed.grant_usual();
    comparison
}

/// Times a screenshot through the relay, beside `scrot` on the desktop itself.
pub fn compare_screenshot(testbed: &Testbed) -> Comparison {
    let _application = testbed.open_widget_factory();
    let mut scrot = scrot_command(testbed);
    compare(SCREENSHOT_ROUNDS, || time_screenshot(testbed), || time_command(&mut scrot))
}

/// Times reading all of a window's controls through the relay, beside pyatspi on the desktop.
pub fn compare_accessibility_tree(testbed: &Testbed) -> Comparison {
    let _application = testbed.open_widget_factory();
    let script = crate_path("peers/pyatspi_tree.py");
    let mut pyatspi = testbed.screen_command("/usr/bin/python3", &[]);
    pyatspi.arg(script).arg(WIDGET_FACTORY);

    let args = json!({ "window": WIDGET_FACTORY, "maxNodes": 10_000 });
    compare(
        ACCESSIBILITY_ROUNDS,
        || time_command(&mut testbed.verb_command("desktop_ui_tree", &args)),
        || time_command(&mut pyatspi),
    )
}

/// Times the product's screenshot of the whole screen.
pub fn time_screenshot(testbed: &Testbed) -> Duration {
    time_command(&mut testbed.agent.cli(&["desktop_screenshot_screen"]))
}

/// Makes a command that saves a screenshot on the desktop with `scrot`.
pub fn scrot_command(testbed: &Testbed) -> Command {
    testbed.screen_command("scrot", &["--overwrite", "shot.png"])
}
