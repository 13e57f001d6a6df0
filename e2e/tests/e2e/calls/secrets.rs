//! Typed text and the credentials in addresses, which are neither stored nor repeated.
//!
//! These calls fail for want of a screen or a browser. They are journalled all the same.

use adom_e2e::Rig;
use serde_json::{Value, json};

const SECRET: &str = "hunter2x";

#[test]
fn no_way_of_sending_a_password_leaves_it_in_the_journal_or_in_an_error() {
    let rig = Rig::granting("input");
    let Rig { agent, desktop, .. } = &rig;
    let in_batch = |verb: &str, args: Value| json!({ "calls": [{ "verb": verb, "args": args }] });
    let reason = format!("Sign in with {SECRET}.");

    for (verb, args) in [
        ("desktop_type", json!({ "text": format!("{SECRET}\n"), "reason": reason })),
        ("desktop_type", json!({ "text": [SECRET] })),
        ("desktop_ui_set", json!({ "window": "Login", "name": "Password", "value": SECRET })),
        ("desktop_send_keys", json!({ "keys": SECRET })),
        ("browser_fill", json!({ "ref": "e1", "text": SECRET })),
        ("browser_input_dispatch", json!({ "type": "type", "text": SECRET })),
        ("browser_navigate", json!({ "url": format!("ada:{SECRET}@example.invalid") })),
        ("batch", in_batch("desktop_type", json!({ "text": SECRET }))),
        ("batch", in_batch("desktop_type", json!({ "txet": SECRET }))),
        ("batch", in_batch("browser_type", json!({ "text": SECRET }))),
    ] {
        let reply = agent.call(verb, args);
        assert_eq!(reply["success"], false, "{verb}");
        assert!(!format!("{}{}", reply["error"], reply["results"]).contains(SECRET), "{verb}");
    }
    agent.call("desktop_press_key", json!({ "keys": ["ctrl+a", "q", "7", "enter"] }));

    let details = agent.run(&["activity_list"]).ok().column("activity", "detail");
    assert_eq!(details[0], r#"keys: ["ctrl+a","•••","enter"]"#);
    desktop.assert_never_stored(SECRET);
}

#[test]
fn a_command_and_its_prompt_get_the_credentials_in_its_address_but_no_record_does() {
    let Rig { agent, desktop, .. } = &Rig::start();
    let command = format!("echo https://ada:{SECRET}@example.invalid/a?key={SECRET}");

    let call = agent.begin("shell_execute", json!({ "command": command, "reason": "Test." }));
    let prompt = desktop.answer(&["approve"]);

    assert!(call.finish().ok().text("stdout").contains(SECRET));
    assert!(prompt["detail"].to_string().contains(&command));
    desktop.assert_never_stored(SECRET);
}
