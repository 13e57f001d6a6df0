//! Learning of a desktop's bridges: their skills, and help on their verbs.

use adom_e2e::{Rig, bridge_folder, read, write};
use serde_json::json;

fn add_hello_python(rig: &Rig) {
    for name in ["bridge.json", "server.py", "SKILL.md"] {
        rig.desktop
            .write(&format!("Downloads/py/{name}"), read(bridge_folder("hello-python").join(name)));
    }
    rig.agent
        .call("bridge_install", json!({ "path": "~/Downloads/py" }))
        .ok();
}

#[test]
fn a_bridges_skill_comes_and_goes_with_it_and_nobody_elses_is_touched() {
    let rig = Rig::with_hello_rust();
    add_hello_python(&rig);
    let skill = |bridge: &str| {
        rig.agent
            .path(&format!(".claude/skills/adom-desktop-{bridge}/SKILL.md"))
    };
    let mine = ["hello-python", "notes"].map(|name| write(skill(name), "mine"));
    assert!(
        rig.agent
            .run(&["sync_skills"])
            .ok()
            .column("files", "result")
            .contains(&"kept".into())
    );
    assert!(read(skill("hello-rust")).contains("hellors_shout"));

    for name in ["hello-rust", "hello-python"] {
        rig.agent.call("bridge_uninstall", json!({ "name": name })).ok();
    }
    rig.agent.run(&["sync_skills"]).ok();
    assert!(!skill("hello-rust").parent().unwrap().exists());
    assert_eq!(mine.map(read), ["mine"; 2]);
}

#[test]
fn help_knows_an_installed_bridges_verbs() {
    let mut rig = Rig::with_hello_rust();
    let agent = &rig.agent;
    assert_eq!(agent.run(&["help", "hellors_count"]).ok()["args"]["to"], "integer, required");
    assert!(
        agent.run(&["help", "hello-rust"]).ok()["commands"]["hello-rust"]["hellors_echo"]["example"]
            .is_string()
    );
    assert!(agent.run(&["help", "capitals"]).ok()["matches"]["hellors_shout"].is_string());
    assert!(agent.run(&["commands"]).ok()["commands"]["hello-rust"]["hellors_echo"].is_string());
    assert!(
        agent.call("commands", json!({ "offline": true })).ok()["commands"]["hello-rust"].is_null()
    );
    agent
        .run(&["hellors_pingg"])
        .fails("unknown_verb")
        .says("hellors_ping");

    add_hello_python(&rig);
    rig.desktop.owner(&["grant", "app:hello-python"]);
    agent
        .run(&["hellopy_doctors"])
        .fails("unknown_verb")
        .says("There is no verb hellopy_doctors.");

    rig.agent.kill_relay();
    rig.agent.run(&["hellors_ping"]).fails("relay_unreachable");
}
