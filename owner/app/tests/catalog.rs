//! Having a test here also makes `cargo test` build the executable that the end-to-end tests run.
#![cfg(test)]

use std::collections::HashSet;
use std::process::Command;

use adom_protocol::{Class, VerbSpec};

#[test]
fn every_verb_has_its_own_names_a_one_line_summary_and_an_example_if_it_needs_arguments() {
    let output = Command::new(env!("CARGO_BIN_EXE_adom-bridge"))
        .arg("catalog")
        .output()
        .unwrap();
    let mut names = HashSet::new();
    for spec in serde_json::from_slice::<Vec<VerbSpec>>(&output.stdout).unwrap() {
        let name = &spec.name;
        assert!(
            spec.aliases
                .iter()
                .chain([name])
                .all(|name| names.insert(name.clone())),
            "{name}"
        );
        assert!(spec.summary.ends_with('.') && spec.summary.len() <= 110, "{name}");
        assert!(spec.example.is_some() || spec.args.iter().all(|arg| !arg.required), "{name}");
        assert!(
            spec.changes || ![Class::Input, Class::Execute].contains(&spec.class),
            "{name} could run twice"
        );
    }
}
