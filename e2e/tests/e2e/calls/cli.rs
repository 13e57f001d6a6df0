//! Finding verbs, giving them arguments, and being told what was wrong.

use std::fs::File;
use std::time::{Duration, SystemTime};

use adom_e2e::{Agent, Pending, Rig, names_in, write};
use serde_json::json;

#[test]
fn verbs_can_be_found_with_no_relay() {
    let agent = Agent::idle();
    let (compact, full) =
        (agent.run(&["commands"]).ok(), agent.call("commands", json!({ "full": true })).ok());
    assert_eq!(agent.run(&["list_commands"]).ok()["commands"], compact["commands"]);
    assert!(
        compact["commands"]["shell"]["shell_execute"].is_string()
            && compact.to_string().len() * 4 < full.to_string().len()
    );

    for args in
        [&["help", "desktop_click"][..], &["desktop_click", "--help"], &["desktop_click", "help"]]
    {
        let help = agent.run(args).ok();
        assert_eq!([&help["permission"], &help["drive"]], ["input", "foreground"]);
        assert!(help["args"]["window"].as_str().unwrap().contains("titleContains"));
    }
    assert!(
        agent.run(&["shell", "help"]).ok()["commands"]["shell"]["run_script"]["example"]
            .is_string()
    );
    assert!(agent.run(&["help", "copy", "a", "file"]).ok()["matches"]["pull_file"].is_string());
    assert!(
        agent.run(&["help", "background"]).ok()["background"]
            .to_string()
            .contains("desktop_screenshot_screen")
    );
    assert_eq!(agent.run(&["timeouts"]).ok()["verbs"]["run_script"], 60);

    agent.run(&["shell_exec"]).fails("unknown_verb").says("shell_execute");
    assert_eq!(
        agent
            .run(&["ping"])
            .fails("relay_unreachable")
            .says("serve --supervise")["status"],
        "busy"
    );
}

#[test]
fn every_example_has_valid_arguments_and_the_desktop_lists_what_the_cli_does() {
    let Rig { agent, desktop, .. } = &Rig::start();
    let ours = agent.call("commands", json!({ "full": true, "offline": true })).ok();
    assert_eq!(
        agent
            .run(&["--target", "laptop", "commands", r#"{"full":true}"#])
            .ok()["commands"],
        ours["commands"]
    );

    // Arguments are checked before the pause refuses the call, so nothing runs.
    desktop.owner(&["pause"]);
    for (name, verb) in ours["commands"]
        .as_object()
        .unwrap()
        .values()
        .flat_map(|verbs| verbs.as_object().unwrap())
    {
        let args = verb["example"].as_str().unwrap().split('\'').nth(1).unwrap_or("{}");
        if name == "watch" {
            // It prints several documents, and has tests of its own.
            continue;
        }
        // A tunnel's example would have the relay dial a port that is not this test's.
        let reply = agent.run(&[
            name,
            &args.replace("127.0.0.1:5173", &format!("127.0.0.1:{}", agent.api_port())),
        ]);
        assert!(
            !["invalid_args", "unknown_verb"]
                .contains(&reply["errorCode"].as_str().unwrap_or_default()),
            "{name}: {reply:?}"
        );
    }
}

#[test]
fn mistakes_are_named_with_the_nearest_right_thing() {
    let Rig { agent, .. } = &Rig::start();
    agent
        .run(&["desktop_screenshot"])
        .fails("unknown_verb")
        .says("desktop_screenshot_screen");
    agent.run(&["target"]).fails("unknown_verb").says("targets");
    agent.run(&["zzyzx", "{}"]).fails("unknown_verb").says("commands");
    for (args, words) in [
        (r#"{"cmd":"ls"}"#, "Did you mean `command`?"),
        (r#"{"command":"ls","caller":{"thread":"me"}}"#, "aiThread"),
        (r#"{"comand":"ls"}"#, "Did you mean `command`?"),
        (r#"{"command":"ls","timeout_seconds":5}"#, "Did you mean `timeoutSeconds`?"),
        (r#"{"command":["ls"]}"#, "`command` must be string"),
        (r#"{"command":"ls","timeoutSeconds":-1}"#, "cannot be negative"),
        ("{}", "`command` is required"),
        ("{command:ls}", "line 1 column 2"),
        ("ls", "one JSON object"),
    ] {
        agent.run(&["shell_execute", args]).fails("invalid_args").says(words);
    }
}

#[test]
fn arguments_come_from_a_file_or_standard_input_however_saved() {
    let Rig { agent, .. } = &Rig::granting("execute");
    let text = "\u{feff}{\r\n\"command\": \"echo é\"\r\n}\r\n";
    for bytes in
        [text.as_bytes().to_vec(), text.encode_utf16().flat_map(u16::to_le_bytes).collect()]
    {
        let file = write(agent.path("my args.json"), bytes);
        assert_eq!(agent.run(&["shell_execute", "@my args.json"]).ok()["stdout"], "é\n");
        assert_eq!(
            Pending::start(agent.cli(&["shell_execute", "-"]).stdin(File::open(file).unwrap()))
                .finish()
                .ok()["stdout"],
            "é\n"
        );
    }
    write(agent.path("latin"), b"{\"command\":\"echo \xe9\"}");
    agent
        .run(&["shell_execute", "@latin"])
        .fails("invalid_args")
        .says("not UTF-8");
    agent.run(&["shell_execute", "@/dev/zero"]).fails("too_large");

    write(
        agent.path("long"),
        json!({ "script": format!("# {}\necho long", "x".repeat(5 << 20)) }).to_string(),
    );
    assert_eq!(agent.run(&["run_script", "@long"]).ok()["stdout"], "long\n");
}

#[test]
fn the_janitor_prunes_old_captures_and_touches_nothing_else() {
    let agent = Agent::idle();
    let folder = agent.path("project/screenshots/adom-desktop/screen");
    let plant = |name: &str, days: u64| {
        let file = File::open(write(folder.join(name), "x")).unwrap();
        file.set_modified(SystemTime::now() - Duration::from_secs(days * 86_400))
            .unwrap();
    };
    let [old, orphan, recent, newest] =
        [1, 2, 3, 4].map(|day| format!("2026-01-0{day}T10-00-00.000"));
    [".full.png", ".safe.png", ".json"]
        .iter()
        .for_each(|ending| plant(&format!("{old}{ending}"), 9));
    [
        (format!("{orphan}.json"), 3),
        (format!("{recent}.png"), 2),
        (format!("{newest}.png"), 1),
        ("mine.png".into(), 99),
    ]
    .iter()
    .for_each(|(name, days)| plant(name, *days));

    let untouched = Pending::start(agent.cli(&["janitor"]).env("ADOM_JANITOR", "0"))
        .finish()
        .ok();
    assert_eq!(
        (&untouched["dirs"][0]["files"], &untouched["lastSweep"]),
        (&json!(4), &json!(null))
    );
    agent.run(&["timeouts"]).ok();
    assert_eq!(
        names_in(&folder),
        [format!("{recent}.png"), format!("{newest}.png"), "mine.png".into()]
    );

    Pending::start(
        agent
            .cli(&["janitor", r#"{"sub":"run"}"#])
            .env("ADOM_SHOTS_MAX_AGE_DAYS", "0"),
    )
    .finish()
    .ok();
    assert_eq!(names_in(&folder), [format!("{newest}.png"), "mine.png".into()]);
}
