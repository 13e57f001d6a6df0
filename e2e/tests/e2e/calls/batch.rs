use adom_e2e::{Rig, read, wait_until, write};
use serde_json::{Value, json};

fn step(verb: &str, args: Value) -> Value {
    json!({ "verb": verb, "args": args })
}

#[test]
fn steps_run_in_order_with_their_files_and_stop_at_the_first_failure_unless_told() {
    let Rig { agent, desktop, .. } = &Rig::start();
    write(agent.path("f"), "one");
    let calls = [
        step("send_files", json!({ "path": "f" })),
        step("edit_file", json!({ "path": "~/Downloads/f", "old": "one", "new": "two" })),
        step("pull_file", json!({ "path": "~/Downloads/f", "saveTo": "out" })),
        step("read_file", json!({ "path": "~/private" })),
        step("write_file", json!({ "path": "~/Downloads/last", "content": "" })),
    ];
    let stopped = agent.call("batch", json!({ "calls": calls }));
    assert_eq!(
        (stopped.column("results", "success"), &stopped["failedStep"]),
        (["true", "true", "true", "false"].map(String::from).into(), &json!(3))
    );
    assert_eq!(
        (&stopped["results"][2]["files"][0]["path"], read(agent.path("out/f"))),
        (&json!(agent.path("out/f")), "two".into())
    );
    assert!(
        stopped["results"][3]["errorCode"] == "reason_required"
            && !desktop.path("Downloads/last").exists()
    );

    assert_eq!(
        agent.call("batch", json!({ "calls": calls, "continueOnError": true }))["success"],
        false
    );
    assert!(desktop.path("Downloads/last").exists());
}

#[test]
fn a_mistake_in_any_step_stops_the_batch_before_the_first() {
    let Rig { agent, desktop, .. } = &Rig::start();
    let first = step("write_file", json!({ "path": "~/Downloads/first", "content": "" }));
    for wrong in [
        step("read_fil", json!({})),
        step("read_file", json!({ "pth": "x" })),
        step("batch", json!({ "calls": [] })),
    ] {
        agent.call("batch", json!({ "calls": [first, wrong] })).says("Step 1");
    }
    assert!(!desktop.path("Downloads/first").exists());
}

#[test]
fn each_step_goes_through_the_gate_and_runs_once_across_a_cut() {
    let Rig { agent, desktop, proxy } = &Rig::start();
    let calls = ["a", "b", "c"]
        .map(|word| step("shell_execute", json!({ "command": format!("echo {word} >> runs") })));
    let batch = agent.begin("batch", json!({ "calls": calls, "reason": "Three things." }));
    assert_eq!(desktop.answer(&["approve"])["reason"], "Three things.");
    wait_until("the second prompt", || !desktop.prompts().is_empty());
    proxy.cut();
    assert_eq!(desktop.answer(&["approve"])["detail"], "echo b >> runs");
    desktop.answer(&["deny"]);
    assert_eq!(batch.finish()["results"][2]["errorCode"], "denied");
    assert_eq!(desktop.read("runs"), "a\nb\n");
}

#[test]
fn a_batch_keeps_the_keyboard_from_its_first_input_to_its_end() {
    let rig = Rig::with_screen("640x480");
    let Rig { agent, desktop, .. } = &rig;
    let dialog = rig.open("Shared", "zenity --entry --title Shared");
    let typing = |text| json!({ "text": text, "window": "Shared" });
    let pause = json!({ "command": format!("touch paused; {}", crate::support::UNTIL_GO) });
    let calls = [
        step("desktop_type", typing("one ")),
        step("shell_execute", pause),
        step("desktop_type", typing("two ")),
        step("desktop_screenshot_screen", json!({})),
    ];
    let batch = agent.begin("batch", json!({ "calls": calls }));
    wait_until("the middle of the batch", || desktop.path("paused").exists());
    let other = agent.begin("desktop_type", typing("three\n"));
    wait_until("the other call to queue", || {
        agent.call("activity_list", json!({ "text": "three" }))["activity"] != json!([])
    });
    desktop.write("go", "");
    assert!(
        std::path::Path::new(batch.finish().ok()["results"][3]["localSafePath"].as_str().unwrap())
            .exists()
    );
    other.finish().ok();
    dialog.prints("one two three\n");
}
