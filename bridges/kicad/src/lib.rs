//! The KiCad bridge. It reads designs itself, checks and exports with kicad-cli, and edits through KiCad's API.

mod api;
pub mod board;
mod cli;
mod copy;
mod design;
mod editors;
mod installed;
mod libraries;
mod models;
mod order;
mod overwriting;
mod probe;
mod report;
mod rules;
mod saved;
mod schematic;
pub mod sexpr;
mod verbs;
mod way;
mod zones;

use adom_bridge_sdk::{Bridge, Detect, Fields};
pub use probe::probe;
use serde_json::json;

const NAME: &str = "kicad";

pub fn bridge() -> Bridge {
    let paths = installed::PLACES.map(|(os, places)| (os.to_owned(), json!(places)));
    Bridge {
        name: NAME,
        display_name: "KiCad",
        description: env!("CARGO_PKG_DESCRIPTION"),
        version: env!("CARGO_PKG_VERSION"),
        prefixes: &["kicad_"],
        verbs: verbs::all(),
        detect: Detect {
            host_app: "KiCad".into(),
            paths: Fields::from_iter(paths),
            windows: [
                "kicad",
                "pcbnew",
                "eeschema",
                "PCB Editor",
                "Schematic Editor",
                "KiCad PCB Editor",
                "KiCad Schematic Editor",
                "org.kicad.KiCad",
            ]
            .map(str::to_owned)
            .into(),
        },
        skill: include_str!("../SKILL.md"),
        health: installed::health,
        ..Bridge::default()
    }
}
