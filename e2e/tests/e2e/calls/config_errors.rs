//! An error in a file that people edit names its key and its line.

use std::net::TcpListener;

use adom_e2e::{Agent, Desktop, Rig};
use serde_json::{Value, json};

use crate::support::{assert_contains, server_config, with_fields};

/// A wrong value at one place in `config.json`.
struct Mistake {
    /// The place as a JSON pointer.
    pointer: &'static str,
    /// The place as the error message must name it.
    key: &'static str,
    /// The wrong value, whose text occurs nowhere earlier in the file.
    value: Value,
}

/// Returns the number, counted from 1, of the first line of `text` that contains `part`.
fn line_number_of(text: &str, part: &str) -> usize {
    let index = text.lines().position(|line| line.contains(part)).unwrap();
    index + 1
}

/// Makes a valid entry for the config's list of relays.
fn relay_entry(name: &str) -> Value {
    let entry = server_config(&Agent::with_relay());
    with_fields(entry, json!({ "name": name, "enabled": true }))
}

/// Saves `content` as the config, and returns the error that an owner's command then prints.
fn error_for_config(desktop: &Desktop, content: impl AsRef<[u8]>) -> String {
    desktop.write(".adom/config.json", content);
    desktop.try_owner(&["status"]).unwrap_err()
}

#[test]
fn a_wrong_type_or_value_anywhere_in_the_config_is_reported_with_its_line_and_key() {
    let desktop = Desktop::new("laptop");
    let valid_config = json!({
        "version": 1,
        "client_name": "desk",
        "servers": [relay_entry("one"), relay_entry("two")],
        "shared_folders": ["~/a", "~/b"],
        "theme": "dark",
        "approval_timeout_seconds": 60,
    });
    let mistakes = [
        Mistake { pointer: "/version", key: "version", value: json!("first") },
        Mistake { pointer: "/client_name", key: "client_name", value: json!("no\ttabs") },
        Mistake {
            pointer: "/servers/1/enabled",
            key: "servers[1].enabled",
            value: json!("yes"),
        },
        Mistake {
            pointer: "/servers/1/url",
            key: "servers[1].url",
            value: json!("ftp://nowhere"),
        },
        Mistake {
            pointer: "/servers/1/authToken",
            key: "servers[1].authToken",
            value: json!("guess"),
        },
        // Names must differ by more than their case.
        Mistake {
            pointer: "/servers/1/name",
            key: "servers[1].name",
            value: json!("ONE"),
        },
        Mistake {
            pointer: "/shared_folders/1",
            key: "shared_folders[1]",
            value: json!("relative"),
        },
        Mistake { pointer: "/theme", key: "theme", value: json!("teal") },
        Mistake {
            pointer: "/approval_timeout_seconds",
            key: "approval_timeout_seconds",
            value: json!(-777.5),
        },
    ];

    for Mistake { pointer, key, value } in mistakes {
        let mut config = valid_config.clone();
        *config.pointer_mut(pointer).unwrap() = value.clone();
        // A Windows editor adds a byte-order mark and carriage returns.
        let text = format!("\u{feff}{config:#}").replace('\n', "\r\n");

        let error = error_for_config(&desktop, &text);

        let line = line_number_of(&text, &value.to_string());
        assert_contains(&error, &format!("config.json: line {line}, `{key}`"));
    }
}

#[test]
fn a_config_that_cannot_be_parsed_is_reported_with_its_line_and_the_cause() {
    let desktop = Desktop::new("laptop");

    let error = error_for_config(&desktop, b"{\n\"shared_folders\": [\n\"~/caf\xe9\"]}");
    assert_contains(&error, "line 3, `shared_folders[0]`: the text is not UTF-8");

    let error = error_for_config(&desktop, "{\n\"shared_folders\": [\n\"C:\\work\"]}");
    assert_contains(&error, "line 3, `shared_folders[0]`: invalid escape");

    let error = error_for_config(&desktop, "{\"servers\": [\n{\"name\": \"one\"}]}");
    assert_contains(&error, "line 2, `servers[0]`: missing field `url`");

    let error = error_for_config(&desktop, "{\"servers\": [],\n\"servers\": []}");
    assert_contains(&error, "line 2: duplicate field `servers`");
}

#[test]
fn a_setting_that_is_checked_only_when_it_is_used_is_reported_with_its_line_and_key() {
    let Rig { agent, desktop, .. } = &Rig::granting("all");
    let feed_server = TcpListener::bind("127.0.0.1:0").unwrap();
    let mut config: Value = serde_json::from_str(&desktop.read(".adom/config.json")).unwrap();
    let not_a_path = json!(9);
    let not_a_signing_key = json!("short");
    config["kicad_cli"] = not_a_path;
    config["update_public_key"] = not_a_signing_key;
    // The daemon reads the signing key only if it has a feed, so it is given a valid one.
    config["update_feed"] =
        json!(format!("http://{}/feed.json", feed_server.local_addr().unwrap()));
    let text = format!("{config:#}");
    desktop.write(".adom/config.json", &text);

    let verbs_and_keys =
        [("kicad_list_versions", "kicad_cli"), ("update_check", "update_public_key")];
    for (verb, key) in verbs_and_keys {
        let reply = agent.run(&[verb]).fails("invalid_config");

        let line = line_number_of(&text, key);
        reply.error_contains(&format!("line {line}, `{key}`"));
    }
}

#[test]
fn a_wrong_value_in_hydrogens_list_of_ports_is_reported_with_its_line_and_key() {
    let Rig { agent, desktop, .. } = &Rig::granting("all");
    desktop.write(".config/adom-hydrogen/ports.json", "{\n\"control\": \"high\"\n}");

    let reply = agent.call("hd_api", json!({ "method": "GET", "path": "/health" }));

    reply.error_contains("ports.json: line 2, `control`");
}
