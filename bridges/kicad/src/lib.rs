//! The KiCad bridge, which runs on the owner's computer.
//!
//! It works with KiCad in four ways. It reads design files itself, runs `kicad-cli` for checks and
//! exports, edits an open board through KiCad's API, and drives KiCad's windows through the daemon.
//!
//! The modules are layers. Each uses only those above it in this table.
//!
//! | Module | Job |
//! |---|---|
//! | `formats` | reads KiCad's files: S-expressions, boards, schematics and projects |
//! | `design` | finds the files of a design, notices when they change, and copies them |
//! | `installation` | finds the installed KiCads, and runs `kicad-cli` |
//! | `api` | talks to a running PCB editor through KiCad's API |
//! | `libraries` | lists, searches and adds to the symbol and footprint libraries |
//! | `editors` | identifies, opens, saves and closes KiCad's windows |
//! | `editing` | changes the open board, as one undo step |
//! | `zones` | gives a board fresh zone fills, without touching the owner's file |
//! | `checks` | runs the design and electrical rule checks |
//! | `fabrication` | works out what to order, and makes the Gerber files |
//! | `export`, `render` | make any of `kicad-cli`'s exports, and pictures |
//! | `verbs` | declares each verb, with its arguments and its result |

mod api;
mod checks;
mod design;
mod editing;
mod editors;
mod export;
mod fabrication;
mod formats;
mod installation;
mod libraries;
mod render;
mod verbs;
mod zones;

use adom_bridge_sdk::{Bridge, Detect, Fields};
pub use formats::{board, sexpr};
pub use installation::probe;

/// The names under which the three systems list the application of a KiCad window.
const WINDOW_APPS: [&str; 8] = [
    "kicad",
    "pcbnew",
    "eeschema",
    "PCB Editor",
    "Schematic Editor",
    "KiCad PCB Editor",
    "KiCad Schematic Editor",
    "org.kicad.KiCad",
];

/// Returns the bridge's declaration, with all of its verbs.
pub fn bridge() -> Bridge {
    let mut paths = Fields::new();
    for (os, patterns) in installation::USUAL_PATHS {
        paths.insert(os.to_owned(), patterns.into());
    }
    let windows = WINDOW_APPS.map(str::to_owned).into();

    Bridge {
        name: verbs::BRIDGE_NAME,
        display_name: "KiCad",
        description: env!("CARGO_PKG_DESCRIPTION"),
        version: env!("CARGO_PKG_VERSION"),
        prefixes: &["kicad_"],
        verbs: verbs::all(),
        detect: Detect { host_app: "KiCad".into(), paths, windows },
        skill: include_str!("../SKILL.md"),
        health: installation::health,
        check: |call| Box::pin(installation::check_call(call)),
        ..Bridge::default()
    }
}
