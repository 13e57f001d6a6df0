//! The Fusion bridge. Boards are read from their files, cloud files kept through Autodesk's web service, and the
//! running application driven through a small add-in.

mod addin;
mod application;
mod aps;
mod cloud;
mod commands;
mod design;
mod dialogs;
mod mcp;
mod output;
mod recovery;
mod rules;
mod stage;
mod verbs;

use adom_bridge_sdk::{Bridge, Detect, Fields};
pub use application::probe;
use serde_json::json;

const NAME: &str = "fusion";

pub fn bridge() -> Bridge {
    Bridge {
        name: NAME,
        display_name: "Fusion",
        description: env!("CARGO_PKG_DESCRIPTION"),
        version: env!("CARGO_PKG_VERSION"),
        prefixes: &["fusion_", "aps_"],
        verbs: verbs::all(),
        detect: Detect {
            host_app: "Fusion 360".into(),
            paths: Fields::from_iter(
                application::PLACES.map(|(os, places)| (os.to_owned(), json!(places))),
            ),
            windows: application::NAMES.map(str::to_owned).into(),
        },
        skill: include_str!("../SKILL.md"),
        health: application::health,
        ..Bridge::default()
    }
}
