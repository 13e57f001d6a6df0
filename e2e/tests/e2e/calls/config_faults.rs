//! An error in a file that people edit names its key and its line.

use adom_e2e::{Agent, Desktop, Rig};
use serde_json::{Value, json};

/// The line of `text` that holds `words`, counted from 1.
fn line_of(text: &str, words: &str) -> usize {
    text.lines().position(|line| line.contains(words)).unwrap() + 1
}

#[test]
fn a_wrong_type_or_value_anywhere_in_the_config_is_placed() {
    let server = |name: &str| {
        let mut server = Agent::serving().run(&["setup_desktop"])["server_config"].clone();
        server["name"] = name.into();
        server["enabled"] = true.into();
        server
    };
    let good = json!({
        "version": 1,
        "client_name": "desk",
        "servers": [server("one"), server("two")],
        "shared_folders": ["~/a", "~/b"],
        "theme": "dark",
        "approval_timeout_seconds": 60,
    });
    let desktop = Desktop::new("laptop");
    let cases: [(&str, &str, Value); 9] = [
        ("/version", "version", json!("first")),
        ("/client_name", "client_name", json!("no\ttabs")),
        ("/servers/1/enabled", "servers[1].enabled", json!("yes")),
        ("/servers/1/url", "servers[1].url", json!("ftp://nowhere")),
        ("/servers/1/authToken", "servers[1].authToken", json!("guess")),
        ("/servers/1/name", "servers[1].name", json!("ONE")),
        ("/shared_folders/1", "shared_folders[1]", json!("relative")),
        ("/theme", "theme", json!("teal")),
        ("/approval_timeout_seconds", "approval_timeout_seconds", json!(-777.5)),
    ];
    for (pointer, key, wrong) in cases {
        let mut config = good.clone();
        *config.pointer_mut(pointer).unwrap() = wrong.clone();
        let text = format!("\u{feff}{config:#}").replace('\n', "\r\n");
        desktop.write(".adom/config.json", &text);
        let complaint = desktop.try_owner(&["status"]).unwrap_err();
        let place = format!("config.json: line {}, `{key}`", line_of(&text, &wrong.to_string()));
        assert!(complaint.contains(&place), "{place} is not in {complaint}");
    }
    for (content, place) in [
        (
            &b"{\n\"shared_folders\": [\n\"~/caf\xe9\"]}"[..],
            "line 3, `shared_folders[0]`: the text is not UTF-8",
        ),
        (
            b"{\n\"shared_folders\": [\n\"C:\\work\"]}",
            "line 3, `shared_folders[0]`: invalid escape",
        ),
        (b"{\"servers\": [\n{\"name\": \"one\"}]}", "line 2, `servers[0]`: missing field `url`"),
        (b"{\"servers\": [],\n\"servers\": []}", "line 2: duplicate field `servers`"),
    ] {
        desktop.write(".adom/config.json", content);
        let complaint = desktop.try_owner(&["status"]).unwrap_err();
        assert!(complaint.contains(place), "{place} is not in {complaint}");
    }
}

#[test]
fn a_setting_that_is_checked_only_when_it_is_used_is_placed_too() {
    let Rig { agent, desktop, .. } = &Rig::granting("all");
    let mut config: Value = serde_json::from_str(&desktop.read(".adom/config.json")).unwrap();
    config["kicad_cli"] = 9.into();
    config["update_feed"] = "http://127.0.0.1:1/feed.json".into();
    config["update_public_key"] = "short".into();
    let text = format!("{config:#}");
    desktop.write(".adom/config.json", &text);
    for (verb, key) in [("kicad_list_versions", "kicad_cli"), ("update_check", "update_public_key")]
    {
        agent
            .run(&[verb])
            .fails("invalid_config")
            .says(&format!("line {}, `{key}`", line_of(&text, key)));
    }
    desktop.write(".config/adom-hydrogen/ports.json", "{\n\"control\": \"high\"\n}");
    agent
        .call("hd_api", json!({ "method": "GET", "path": "/health" }))
        .says("ports.json: line 2, `control`");
}
