//! Finding verbs, and reading their help.

use adom_e2e::{Agent, Rig};
use serde_json::{Value, json};

use crate::support::assert_contains;

/// The address of the service in the example of a tunnel.
const EXAMPLE_SERVICE: &str = "127.0.0.1:5173";

/// Returns the JSON arguments of a verb's example.
///
/// The example is a command line, and its arguments, if it has any, are between single quotes.
fn example_args(help: &Value) -> &str {
    let example = help["example"].as_str().unwrap();
    example.split('\'').nth(1).unwrap_or("{}")
}

#[test]
fn verbs_are_listed_briefly_or_in_full_with_no_relay() {
    let agent = Agent::without_relay();

    let brief = agent.run(&["commands"]).ok();
    let brief_by_alias = agent.run(&["list_commands"]).ok();
    let full = agent.call("commands", json!({ "full": true })).ok();

    assert!(brief["commands"]["shell"]["shell_execute"].is_string());
    assert_eq!(brief_by_alias["commands"], brief["commands"]);
    // The brief list is less than a quarter of the full one.
    assert!(brief.to_string().len() * 4 < full.to_string().len());
}

#[test]
fn the_help_of_a_verb_can_be_asked_for_in_three_ways() {
    let agent = Agent::without_relay();

    for args in [["help", "desktop_click"], ["desktop_click", "--help"], ["desktop_click", "help"]]
    {
        let help = agent.run(&args).ok();

        assert_eq!(help["permission"], "input");
        assert_eq!(help["drive"], "foreground");
        assert_contains(help["args"]["window"].as_str().unwrap(), "titleContains");
    }
}

#[test]
fn help_covers_groups_searches_topics_and_timeouts() {
    let agent = Agent::without_relay();

    let group = agent.run(&["shell", "help"]).ok();
    assert!(group["commands"]["shell"]["run_script"]["example"].is_string());

    let search = agent.run(&["help", "copy", "a", "file"]).ok();
    assert!(search["matches"]["pull_file"].is_string());

    let topic = agent.run(&["help", "background"]).ok();
    assert_contains(&topic["background"].to_string(), "desktop_screenshot_screen");

    let timeouts = agent.run(&["timeouts"]).ok();
    assert_eq!(timeouts["verbs"]["run_script"], 60);
}

#[test]
fn help_knows_the_short_names_of_groups() {
    let Rig { agent, .. } = &Rig::with_hello_rust();

    for (short_name, group) in [("hd", "hydrogen"), ("pup", "browser"), ("bridge", "bridges")] {
        let by_full_name = agent.run(&["help", group]).ok();
        let by_short_name = agent.run(&["help", short_name]).ok();

        assert!(by_full_name["commands"][group].is_object());
        assert_eq!(by_short_name["commands"], by_full_name["commands"]);
    }
}

#[test]
fn with_no_relay_a_call_says_how_to_start_one_and_a_wrong_verb_is_still_corrected() {
    let agent = Agent::without_relay();

    let ping = agent.run(&["ping"]).fails("relay_unreachable");
    assert_eq!(ping["status"], "busy");
    ping.error_contains("serve --supervise");

    agent
        .run(&["shell_exec"])
        .fails("unknown_verb")
        .error_contains("shell_execute");
}

#[test]
fn an_unknown_verb_is_answered_with_the_nearest_known_one() {
    let Rig { agent, .. } = &Rig::start();

    let reply = agent.run(&["desktop_screenshot"]);
    reply
        .fails("unknown_verb")
        .error_contains("desktop_screenshot_screen");

    let reply = agent.run(&["target"]);
    reply.fails("unknown_verb").error_contains("targets");

    // Nothing is near this one, so the reply points to the list of verbs.
    let reply = agent.run(&["zzyzx", "{}"]);
    reply.fails("unknown_verb").error_contains("commands");
}

#[test]
fn the_desktop_lists_the_same_verbs_as_the_cli_does_offline() {
    let Rig { agent, .. } = &Rig::start();

    let offline = agent.call("commands", json!({ "full": true, "offline": true })).ok();
    let online = agent
        .run(&["--target", "laptop", "commands", r#"{"full":true}"#])
        .ok();

    assert_eq!(online["commands"], offline["commands"]);
}

#[test]
fn every_example_has_valid_arguments() {
    let Rig { agent, desktop, .. } = &Rig::start();
    let catalog = agent.call("commands", json!({ "full": true, "offline": true })).ok();
    let groups = catalog["commands"].as_object().unwrap();
    let verbs = groups.values().flat_map(|group| group.as_object().unwrap());
    // The example of a tunnel names a port that is not this test's, and the relay would dial it. So
    // that address is replaced with the relay's own.
    let own_service = format!("127.0.0.1:{}", agent.api_port());

    // Arguments are checked before the pause refuses the call, so nothing runs.
    desktop.owner(&["pause"]);
    for (verb, help) in verbs {
        let args = example_args(help).replace(EXAMPLE_SERVICE, &own_service);
        if verb == "watch" {
            // `watch` prints several JSON documents rather than one reply. It has tests of its own.
            continue;
        }

        let reply = agent.run(&[verb, &args]);

        assert_ne!(reply["errorCode"], "invalid_args", "{verb}: {reply:?}");
        assert_ne!(reply["errorCode"], "unknown_verb", "{verb}: {reply:?}");
    }
}
