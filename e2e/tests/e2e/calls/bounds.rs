//! Large replies, and what they may cost in memory and in the journal.

use adom_e2e::{Desktop, Rig, names_in, peak_memory_mb};
use serde_json::{Value, json};

fn journal_mb(desktop: &Desktop) -> u64 {
    let names = names_in(desktop.path(".adom"))
        .into_iter()
        .filter(|name| name.starts_with("journal"));
    names
        .map(|name| desktop.path(".adom").join(name).metadata().unwrap().len())
        .sum::<u64>()
        >> 20
}

fn write_step(name: &str) -> Value {
    json!({ "verb": "write_file", "args": { "path": format!("~/Downloads/{name}"), "content": "x" } })
}

#[test]
fn a_batch_stops_between_steps_when_its_replies_are_large_and_the_journal_stays_bounded() {
    let Rig { agent, desktop, .. } = &Rig::start();
    let text = format!("{}\n", "x".repeat(63)).repeat(1 << 15);
    desktop.write("Downloads/large", &text);
    let mut calls = vec![
        json!({ "verb": "read_file", "args": { "path": "~/Downloads/large", "length": 2 << 20 } });
        100
    ];
    calls[0] = write_step("first");
    calls[99] = write_step("last");

    for _ in 0..12 {
        let cut = agent
            .call("batch", json!({ "calls": calls, "continueOnError": true }))
            .fails("too_large");
        assert_eq!(cut["nextStep"], 5);
        assert_eq!(cut.column("results", "success"), ["true"; 5]);
        assert!(cut["results"][4]["content"] == text);
    }
    assert_eq!(names_in(desktop.path("Downloads")), ["first", "large"]);
    assert!(peak_memory_mb(desktop.pid()).unwrap() < 200);
    assert!(journal_mb(desktop) < 80, "{} MB", journal_mb(desktop));
}

#[test]
fn a_reply_too_large_to_send_still_says_how_the_call_went() {
    let Rig { agent, desktop, .. } = &Rig::granting("execute");
    // JSON spends six bytes on each of these.
    let command =
        r"head -c 2000000 /dev/zero | tr '\0' '\1' | tee /dev/stderr; echo ran >> runs; exit 7";
    let args = json!({ "command": command, "maxOutputBytes": 2 << 20 });
    let cut = agent
        .call("shell_execute", args.clone())
        .fails("too_large")
        .says("exited with 7");
    assert_eq!((&cut["exitCode"], cut["omitted"].as_array().unwrap().len()), (&json!(7), 1));

    let calls = [write_step("first"), json!({ "verb": "shell_execute", "args": args })];
    let batch = agent.call("batch", json!({ "calls": calls }));
    assert_eq!(batch.column("results", "exitCode"), ["null", "7"]);
    assert_eq!(desktop.read("runs"), "ran\nran\n");

    agent.call("write_file", write_step("after")["args"].clone()).ok();
    assert!(journal_mb(desktop) < 80, "{} MB", journal_mb(desktop));
}
