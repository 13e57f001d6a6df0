//! A whole bridge to copy, in Rust. It runs on the owner's computer.
//!
//! `cargo run -p hello-rust -- --package FOLDER` writes the folder that `bridge_install` takes.
//!
//! This file declares the verbs. Each module has a verb's handler, and the structs for its
//! arguments and its result. The doc comments on their fields become the verb's help.
//!
//! The modules are, from the simplest up:
//!
//! - `echo` takes an argument and returns a result.
//! - `count` takes its time, and reports its progress.
//! - `shout` reads a file, writes one, and hands one to the caller.

mod count;
mod echo;
mod shout;

use std::process::ExitCode;

use adom_bridge_sdk::{Bridge, Class, Health, Host, Transfer, Verb, spec};

const NAME: &str = "hello-rust";

fn main() -> ExitCode {
    let bridge = Bridge {
        name: NAME,
        display_name: "Hello, Rust",
        description: env!("CARGO_PKG_DESCRIPTION"),
        version: env!("CARGO_PKG_VERSION"),
        prefixes: &["hellors_"],
        verbs: verbs(),
        skill: include_str!("../SKILL.md"),
        health,
        ..Bridge::default()
    };
    bridge.main()
}

fn verbs() -> Vec<Verb> {
    // These three only look, so they need no more than the permission `observe`.
    let ping_spec =
        spec(NAME, "hellors_ping", "Check that the bridge answers.").class(Class::Observe);
    let echo_spec = spec(NAME, "hellors_echo", "Say a message back.")
        .class(Class::Observe)
        .example(r#"{"message":"hello"}"#);
    let count_spec = spec(NAME, "hellors_count", "Count seconds, reporting each to `watch`.")
        .class(Class::Observe)
        .example(r#"{"to":3}"#);

    // This one keeps the default permission, `app:hello-rust`. `transfer` lets files travel
    // between it and the caller's machine.
    let shout_spec = spec(NAME, "hellors_shout", "Make a copy of a text file in capitals.")
        .example(r#"{"path":"~/Downloads/notes.txt","saveTo":"."}"#)
        .changes()
        .transfer(Transfer::Optional);

    vec![
        Verb::new(ping_spec, echo::ping),
        Verb::new(echo_spec, echo::echo),
        Verb::new(count_spec, count::count),
        Verb::new(shout_spec, shout::shout),
    ]
}

/// Answers the daemon's health check, which `status` shows.
fn health(_host: &Host) -> Health {
    Health { summary: "Ready".to_owned(), ..Health::default() }
}
