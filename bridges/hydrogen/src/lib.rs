//! The Hydrogen bridge. It talks to Adom Hydrogen's control API, and builds it from the owner's checkout.

mod application;
mod build;
mod checkout;
mod control;
mod denylist;
mod logs;
mod verbs;
mod viewer;

use std::collections::BTreeMap;
use std::path::PathBuf;

use adom_bridge_sdk::{Bridge, Detect};
use serde::Deserialize;

const NAME: &str = "hydrogen";
/// Its executable, its Cargo package and its settings folder.
const PROGRAM: &str = "adom-hydrogen";

/// From the owner's `config.json`.
#[derive(Deserialize)]
struct Settings {
    hd_repo: Option<PathBuf>,
    hd_log_file: Option<PathBuf>,
    /// CSS selectors, by region.
    #[serde(default)]
    hd_regions: BTreeMap<String, String>,
}

/// A path as the owner writes it, which is from their home folder unless it is absolute.
fn from_home(path: &std::path::Path) -> PathBuf {
    dirs::home_dir()
        .unwrap_or_default()
        .join(path.strip_prefix("~").unwrap_or(path))
}

pub fn bridge() -> Bridge {
    Bridge {
        name: NAME,
        display_name: "Hydrogen",
        description: env!("CARGO_PKG_DESCRIPTION"),
        version: env!("CARGO_PKG_VERSION"),
        prefixes: &["hd_"],
        verbs: verbs::all(),
        detect: Detect {
            host_app: "Hydrogen".into(),
            windows: [PROGRAM, "Adom Hydrogen"].map(str::to_owned).into(),
            ..Detect::default()
        },
        skill: include_str!("../SKILL.md"),
        ..Bridge::default()
    }
}
