//! The rules that every verb's declaration must keep.
//!
//! Having a test here also makes `cargo test` build the executable that the end-to-end tests run.
#![cfg(test)]

use std::collections::HashSet;
use std::process::Command;

use adom_protocol::{Class, VerbSpec};

const MAX_SUMMARY_BYTES: usize = 110;

fn catalog() -> Vec<VerbSpec> {
    let output = Command::new(env!("CARGO_BIN_EXE_adom-bridge"))
        .arg("catalog")
        .output()
        .unwrap();
    serde_json::from_slice(&output.stdout).unwrap()
}

#[test]
fn no_two_verbs_share_a_name() {
    let mut names = HashSet::new();
    for spec in catalog() {
        for name in spec.aliases.into_iter().chain([spec.name]) {
            let is_new = names.insert(name.clone());
            assert!(is_new, "{name} is taken twice");
        }
    }
}

#[test]
fn every_verb_has_a_one_line_summary_and_an_example_if_it_needs_arguments() {
    for spec in catalog() {
        let name = &spec.name;
        assert!(spec.summary.ends_with('.'), "{name}'s summary is not a sentence");
        assert!(spec.summary.len() <= MAX_SUMMARY_BYTES, "{name}'s summary is too long");
        let needs_arguments = spec.args.iter().any(|arg| arg.required);
        if needs_arguments {
            assert!(spec.example.is_some(), "{name} needs an example");
        }
    }
}

#[test]
fn every_verb_that_takes_control_is_declared_to_change_something() {
    for spec in catalog() {
        // The journal keeps a call from running twice only if its verb declares `changes`.
        if matches!(spec.class, Class::Input | Class::Execute) {
            assert!(spec.changes, "{} could run twice", spec.name);
        }
    }
}
