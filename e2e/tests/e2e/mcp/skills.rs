//! How an agent learns of a desktop's bridges: through their skills, and help on their verbs.

use std::path::PathBuf;

use adom_e2e::{Agent, Rig, bridge_folder, read, write};
use serde_json::json;

/// Copies the example bridge `hello-python` to the desktop, and installs it from there.
fn install_hello_python(rig: &Rig) {
    let source = bridge_folder("hello-python");
    for name in ["bridge.json", "server.py", "SKILL.md"] {
        let content = read(source.join(name));
        rig.desktop.write(&format!("Downloads/py/{name}"), content);
    }
    rig.agent
        .call("bridge_install", json!({ "path": "~/Downloads/py" }))
        .ok();
}

/// Returns the file on the agent's machine where `sync_skills` keeps a bridge's skill.
fn skill_file(agent: &Agent, bridge: &str) -> PathBuf {
    agent.path(&format!(".claude/skills/adom-desktop-{bridge}/SKILL.md"))
}

#[test]
fn a_bridges_skill_comes_and_goes_with_it_and_nobody_elses_is_touched() {
    let rig = Rig::with_hello_rust();
    let agent = &rig.agent;
    install_hello_python(&rig);
    let synced_skill = skill_file(agent, "hello-rust");
    // The user has written two skills, one of them where a bridge's skill would go.
    let clashing_skill = write(skill_file(agent, "hello-python"), "mine");
    let unrelated_skill = write(skill_file(agent, "notes"), "mine");

    let synced = agent.run(&["sync_skills"]).ok();

    let results = synced.column("files", "result");
    assert!(results.iter().any(|result| result == "kept"));
    assert!(read(&synced_skill).contains("hellors_shout"));

    for name in ["hello-rust", "hello-python"] {
        agent.call("bridge_uninstall", json!({ "name": name })).ok();
    }
    agent.run(&["sync_skills"]).ok();

    assert!(!synced_skill.parent().unwrap().exists());
    assert_eq!(read(clashing_skill), "mine");
    assert_eq!(read(unrelated_skill), "mine");
}

#[test]
fn help_knows_an_installed_bridges_verbs() {
    let mut rig = Rig::with_hello_rust();

    help_finds_a_verb_by_name_bridge_or_keyword(&rig.agent);
    the_command_list_has_the_bridge_unless_offline(&rig.agent);
    a_misspelt_verb_is_unknown(&rig);

    // With no relay to ask, the CLI does not claim that a bridge's verb is unknown.
    rig.agent.kill_relay();
    rig.agent.run(&["hellors_ping"]).fails("relay_unreachable");
}

fn help_finds_a_verb_by_name_bridge_or_keyword(agent: &Agent) {
    let by_name = agent.run(&["help", "hellors_count"]).ok();
    assert_eq!(by_name["args"]["to"], "integer, required. How many seconds to count.");

    let by_bridge = agent.run(&["help", "hello-rust"]).ok();
    assert!(by_bridge["commands"]["hello-rust"]["hellors_echo"]["example"].is_string());

    let by_keyword = agent.run(&["help", "capitals"]).ok();
    assert!(by_keyword["matches"]["hellors_shout"].is_string());
}

fn the_command_list_has_the_bridge_unless_offline(agent: &Agent) {
    let online = agent.run(&["commands"]).ok();
    assert!(online["commands"]["hello-rust"]["hellors_echo"].is_string());

    let offline = agent.call("commands", json!({ "offline": true })).ok();
    assert!(offline["commands"]["hello-rust"].is_null());
}

fn a_misspelt_verb_is_unknown(rig: &Rig) {
    let Rig { agent, desktop, .. } = rig;
    agent
        .run(&["hellors_pingg"])
        .fails("unknown_verb")
        .error_contains("hellors_ping");

    // `hello-python` does not declare its verbs, so any name with its prefix is sent to it. The
    // refusal is then the bridge's own.
    install_hello_python(rig);
    desktop.owner(&["grant", "app:hello-python"]);
    let refusal = agent.run(&["hellopy_doctors"]);
    refusal
        .fails("unknown_verb")
        .error_contains("There is no verb hellopy_doctors.");
}
