//! Large replies, and what they may cost in memory and in the journal.

use adom_e2e::{Desktop, Rig, names_in, peak_memory_mb};
use serde_json::{Value, json};

use crate::support::{MIB, batch_step};

/// The journal keeps 64 MiB of results. The rest of this limit is room for SQLite's own files.
const MAX_JOURNAL_MIB: u64 = 80;

/// The most memory, in megabytes, that the daemon may use while it builds the largest replies.
const MAX_DAEMON_MEMORY_MB: u64 = 200;

/// Asserts that the journal's files together are smaller than [`MAX_JOURNAL_MIB`].
#[track_caller]
fn assert_journal_is_bounded(desktop: &Desktop) {
    let state_folder = desktop.path(".adom");
    let mut size = 0;
    for name in names_in(&state_folder) {
        if name.starts_with("journal") {
            size += state_folder.join(name).metadata().unwrap().len();
        }
    }
    assert!(size < MAX_JOURNAL_MIB * MIB, "the journal takes {size} bytes");
}

/// Makes the arguments with which `write_file` creates a tiny file in Downloads.
fn tiny_file(name: &str) -> Value {
    json!({ "path": format!("~/Downloads/{name}"), "content": "x" })
}

#[test]
fn a_batch_stops_between_steps_when_its_replies_are_large_and_the_journal_stays_bounded() {
    let Rig { agent, desktop, .. } = &Rig::start();
    let line = format!("{}\n", "x".repeat(63));
    let text = line.repeat(2 * MIB as usize / line.len());
    desktop.write("Downloads/large", &text);

    let whole_file = json!({ "path": "~/Downloads/large", "length": text.len() });
    let mut steps = vec![batch_step("read_file", whole_file); 100];
    steps[0] = batch_step("write_file", tiny_file("first"));
    steps[99] = batch_step("write_file", tiny_file("last"));

    // Twelve replies of 8 MiB each are more than the journal may hold.
    for _ in 0..12 {
        let reply = agent.call("batch", json!({ "calls": steps, "continueOnError": true }));

        let reply = reply.fails("too_large");
        // The write and four reads of 2 MiB reach the batch's limit of 8 MiB of results.
        assert_eq!(reply["nextStep"], 5);
        assert_eq!(reply.column("results", "success"), ["true"; 5]);
        assert!(reply["results"][4]["content"] == text, "the last result is not whole");
    }

    assert_eq!(names_in(desktop.path("Downloads")), ["first", "large"]);
    assert!(peak_memory_mb(desktop.pid()).unwrap() < MAX_DAEMON_MEMORY_MB);
    assert_journal_is_bounded(desktop);
}

#[test]
fn a_reply_too_large_to_send_still_says_how_the_call_went() {
    let Rig { agent, desktop, .. } = &Rig::granting("execute");
    // This prints two million control characters to both stdout and stderr. JSON spends six bytes
    // on each character.
    let line =
        r"head -c 2000000 /dev/zero | tr '\0' '\1' | tee /dev/stderr; echo ran >> runs; exit 7";
    let args = json!({ "command": line, "maxOutputBytes": 2 * MIB });

    let reply = agent.call("shell_execute", args.clone());
    let reply = reply.fails("too_large").error_contains("exited with 7");
    assert_eq!(reply["exitCode"], 7);
    // `omitted` names the fields that were dropped. Dropping one of the two outputs was enough.
    assert_eq!(reply["omitted"].as_array().unwrap().len(), 1);

    // The same holds when the command is a step of a batch. The write has no exit code.
    let steps = [batch_step("write_file", tiny_file("first")), batch_step("shell_execute", args)];
    let reply = agent.call("batch", json!({ "calls": steps }));
    assert_eq!(reply.column("results", "exitCode"), ["null", "7"]);
    assert_eq!(desktop.read("runs"), "ran\nran\n");

    agent.call("write_file", tiny_file("after")).ok();
    assert_journal_is_bounded(desktop);
}
