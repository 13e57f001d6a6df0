//! The bridge to Adom Hydrogen, the owner's desktop application. It runs on the owner's computer.
//!
//! It lets an agent that works on Hydrogen inspect it, drive it, rebuild it and start it again.
//!
//! - `control` calls the HTTP API of a running Hydrogen, and `denylist` guards that.
//! - `application` finds, starts and stops Hydrogen's process.
//! - `checkout` is the owner's git clone, and `tools` runs git, cargo and pnpm in it.
//! - `build` runs one build at a time, and `logs` reads part of a log.
//! - `regions` finds where a named part of Hydrogen's window is on the screen.
//! - `check` refuses a call that cannot work, before the owner is asked.
//! - `settings` and `errors` are shared by the rest, and `verbs` offers it all to agents.

mod application;
mod build;
mod check;
mod checkout;
mod control;
mod denylist;
mod errors;
mod logs;
mod regions;
mod settings;
mod tools;
mod verbs;

use adom_bridge_sdk::{Bridge, Detect};

/// Describes the Hydrogen bridge, with all of its verbs.
pub fn bridge() -> Bridge {
    Bridge {
        name: verbs::BRIDGE_NAME,
        display_name: "Hydrogen",
        description: env!("CARGO_PKG_DESCRIPTION"),
        version: env!("CARGO_PKG_VERSION"),
        prefixes: &["hd_"],
        verbs: verbs::all(),
        detect: Detect {
            host_app: "Hydrogen".into(),
            windows: vec![application::PROGRAM.into(), "Adom Hydrogen".into()],
            ..Detect::default()
        },
        skill: include_str!("../SKILL.md"),
        check: |call| Box::pin(check::check_call(call)),
        ..Bridge::default()
    }
}
