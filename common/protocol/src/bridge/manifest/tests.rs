//! Tests of reading a whole manifest.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use super::Manifest;

const SECONDS_PER_DAY: u64 = 86_400;

/// The JSON pointers of the values that the property test replaces.
const REPLACEABLE: &[&str] = &[
    "/name",
    "/version",
    "/verbPrefixes/0",
    "/verbs/0",
    "/declarations/0/name",
    "/declarations/0/class",
    "/timeouts/default",
    "/spawn",
];

/// Returns a valid manifest, with unknown keys and a verb that is listed twice.
fn sample() -> Value {
    json!({
        "name": "Cad",
        "version": "1.2",
        "hero": "x.png",
        "spawn": {
            "kind": "python",
            "entrypoint": "server.py",
            "healthEndpoint": "/status",
            "_hint": "",
        },
        "verbPrefixes": ["cad_"],
        "verbs": ["cad_open", "cad_export_step", "cad_open", "cad_look"],
        "declarations": [{ "name": "cad_look", "class": "observe", "changes": false }],
        "timeouts": {
            "default": 20,
            "verbs": { "open": 90, "_note": "" },
            "prefixes": [{ "prefix": "export_", "seconds": 300 }],
        },
        "platforms": {
            "_hint": "",
            std::env::consts::OS: { "supported": false, "reason": "no" },
        },
    })
}

/// Returns the text of the sample, with the value at a JSON pointer replaced.
fn sample_with(pointer: &str, value: Value) -> String {
    let mut manifest = sample();
    *manifest.pointer_mut(pointer).unwrap() = value;
    format!("{manifest:#}")
}

#[test]
fn verbs_get_their_class_and_timeout_once_each() {
    let manifest = Manifest::parse(&sample().to_string()).unwrap();

    let specs = manifest.specs().unwrap();
    let described: Vec<String> = specs
        .iter()
        .map(|spec| format!("{} {} {}", spec.name, spec.class, spec.timeout_seconds))
        .collect();

    // The sample's `timeouts` name the verbs without the bridge's prefix, `cad_`.
    let with_default_timeout = "cad_look observe 20";
    let with_own_timeout = "cad_open app:cad 90";
    let with_timeout_by_prefix = "cad_export_step app:cad 300";
    assert_eq!(described, [with_default_timeout, with_own_timeout, with_timeout_by_prefix]);
}

#[test]
fn the_health_path_and_the_platforms_are_read() {
    let manifest = Manifest::parse(&sample().to_string()).unwrap();

    assert_eq!(manifest.health_path(), "/status");
    assert_eq!(manifest.unsupported(), Some("no"));
}

#[test]
fn an_error_names_its_key_and_line() {
    for (pointer, key) in [
        ("/name", "name"),
        ("/spawn/kind", "spawn.kind"),
        ("/verbPrefixes/0", "verbPrefixes[0]"),
        ("/verbs/1", "verbs[1]"),
        ("/declarations/0/class", "declarations[0].class"),
    ] {
        let text = sample_with(pointer, json!("no good"));
        let line = text.lines().position(|line| line.contains("no good")).unwrap() + 1;

        let message = Manifest::parse(&text).unwrap_err().message;

        assert!(message.contains(&format!("line {line}, `{key}`")), "{message}");
    }
}

/// Generates short strings with the characters of paths, any number, and an empty list.
fn awkward_values() -> impl Strategy<Value = Value> {
    prop_oneof![
        "[a-zA-Z./_\\\\é -]{0,6}".prop_map(Value::from),
        any::<f64>().prop_map(Value::from),
        Just(json!([])),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), ..ProptestConfig::default() })]

    #[test]
    fn whatever_is_accepted_has_names_that_are_safe_in_a_path(
        pointer in prop::sample::select(REPLACEABLE),
        value in awkward_values(),
    ) {
        let Ok(manifest) = Manifest::parse(&sample_with(pointer, value)) else {
            return Ok(());
        };
        for spec in manifest.specs().unwrap() {
            let names = format!("{}{}", spec.topic, spec.name);
            prop_assert!(!names.contains(['/', '\\', '.', ' ']));
            prop_assert!((1..=SECONDS_PER_DAY).contains(&spec.timeout_seconds));
        }
    }
}
