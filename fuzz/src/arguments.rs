//! The fuzz targets for the text that agents and bridges write.

use adom_accessibility::{Node, NodeId, Role};
use adom_platform::{Chord, Conventions};
use adom_protocol::ServerConfig;
use adom_protocol::args::parse_json;
use adom_protocol::bridge::Manifest;
use adom_verbs_desktop::Filter;

use crate::outcome::accept_any;

/// The roles that the controls of a made-up window get, in turn.
const ROLES: [Role; 3] = [Role::Button, Role::Text, Role::Edit];

/// Searches a made-up window. The first line is a filter's JSON, and each further line is the name
/// of a control.
pub fn selectors(input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    let mut lines = text.lines();
    let Ok(filter) = parse_json::<Filter>(lines.next().unwrap_or_default()) else {
        return;
    };

    let mut window = control(Role::Window, "");
    for (index, name) in lines.enumerate() {
        let role = ROLES[index % ROLES.len()];
        window.children.push(control(role, name));
    }
    let matches = filter.matches(&window);
    assert!(matches.len() <= window.descendants().count());
}

fn control(role: Role, name: &str) -> Node {
    Node::new(NodeId(name.into()), role, name.into())
}

/// Parses each line as a key or as a chord, which is keys held together such as `ctrl+s`. It checks
/// that every chord has its modifiers first.
pub fn chords(input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    let names: Vec<_> = text.lines().map(str::to_owned).collect();
    let Ok(chords) = Chord::parse_all(&names) else {
        return;
    };

    for chord in chords {
        let Chord(keys) = &chord;
        assert!(!keys.is_empty());
        let mut after_leading_modifiers = keys.iter().skip_while(|key| key.is_modifier());
        assert!(!after_leading_modifiers.any(|key| key.is_modifier()));

        accept_any(chord.is_system_shortcut(Conventions::Mac));
    }
}

/// Parses the input as a bridge's manifest, and as the settings for connecting to a relay.
pub fn manifests(input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    if let Ok(manifest) = Manifest::parse(&text) {
        use_manifest(&manifest);
    }
    accept_any(text.parse::<ServerConfig>());
}

fn use_manifest(manifest: &Manifest) {
    assert!(!manifest.version.is_newer_than(&manifest.version));
    accept_any(manifest.health_path());
    // This is an arbitrary name, in the form that verbs have.
    let verb_name = "a_b";
    accept_any(manifest.claims(verb_name));
    accept_any(manifest.undeclared(verb_name));

    for spec in manifest.specs().unwrap_or_default() {
        let example = spec.example.as_deref().unwrap_or_default();
        let args = serde_json::from_str(example).unwrap_or_default();
        accept_any(spec.check_args(args));
    }
}
