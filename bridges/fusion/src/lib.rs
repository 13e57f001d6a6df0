//! The bridge to Autodesk Fusion. It runs on the owner's computer.
//!
//! It reaches Fusion and its files by four routes, each with a module:
//!
//! - `application` finds and starts the program, and reads and answers its dialogs.
//! - `addin` drives the running program through a small Python add-in, `addin/AdomBridge.py`.
//! - `mcp` calls the MCP server that Autodesk has built into the program.
//! - `aps` calls Autodesk Platform Services, the web service that keeps the owner's cloud files.
//!
//! `electronics` builds on the add-in to read boards and to run commands on them. A board in a file
//! needs no Fusion at all. `verbs` offers all of this to agents, and `health` reports to the
//! daemon. `check` refuses a call that cannot work. `names` and `output` are helpers
//! that several verbs share.

mod addin;
mod application;
mod aps;
mod check;
mod electronics;
mod health;
mod mcp;
mod names;
mod output;
mod verbs;

use adom_bridge_sdk::{Bridge, Detect};
pub use health::probe;

/// Describes the Fusion bridge, with all of its verbs.
pub fn bridge() -> Bridge {
    let install_patterns = application::installation::PATTERNS_BY_OS
        .into_iter()
        .map(|(os, patterns)| (os.to_owned(), patterns.into()))
        .collect();
    Bridge {
        name: verbs::BRIDGE_NAME,
        display_name: "Fusion",
        description: env!("CARGO_PKG_DESCRIPTION"),
        version: env!("CARGO_PKG_VERSION"),
        prefixes: &["fusion_", "aps_"],
        verbs: verbs::all(),
        detect: Detect {
            host_app: "Fusion 360".into(),
            paths: install_patterns,
            windows: application::process::NAMES.map(str::to_owned).into(),
        },
        skill: include_str!("../SKILL.md"),
        health: health::check,
        check: |call| Box::pin(check::check_call(call)),
        ..Bridge::default()
    }
}
