//! Tells the tests which optional data sets and privileges they have.
//!
//! A test that needs a missing one is then reported as ignored, with the reason, and never as
//! passed.

use std::process::Command;

fn main() {
    set_cfg("has_corpus", is_variable_set("ADOM_CORPUS"));
    set_cfg("has_aps_openapi", is_variable_set("ADOM_APS_OPENAPI"));
    set_cfg("is_root", is_root());
}

/// Declares the `cfg` called `name`, and turns it on if `is_enabled`.
fn set_cfg(name: &str, is_enabled: bool) {
    println!("cargo::rustc-check-cfg=cfg({name})");
    if is_enabled {
        println!("cargo::rustc-cfg={name}");
    }
}

/// Returns whether an environment variable is set, and has Cargo ask again when it changes.
fn is_variable_set(variable: &str) -> bool {
    println!("cargo::rerun-if-env-changed={variable}");
    std::env::var_os(variable).is_some()
}

/// Returns whether the user who builds the tests is root.
fn is_root() -> bool {
    // Cargo cannot watch the user ID, but `su` and `sudo` change this variable along with it.
    println!("cargo::rerun-if-env-changed=USER");

    match Command::new("id").arg("-u").output() {
        Ok(output) => output.stdout.trim_ascii() == b"0",
        // Windows has neither `id` nor a root user.
        Err(_) => false,
    }
}
