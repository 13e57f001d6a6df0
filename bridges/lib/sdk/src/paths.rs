//! Arguments that are paths on the desktop. The daemon resolves and gates them, so they arrive absolute.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[schemars(extend("path" = "read"))]
pub struct ReadPath(pub PathBuf);

// A file that is there is kept for `file_undo`. A doc comment here would become every such argument's help.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[schemars(extend("path" = "write"))]
pub struct WritePath(pub PathBuf);

/// What matches the globs of a manifest's `detect.paths` on this system.
pub fn found_at(places: &[(&str, &[&str])]) -> Vec<PathBuf> {
    let patterns = places
        .iter()
        .filter(|(os, _)| *os == std::env::consts::OS)
        .flat_map(|(_, places)| *places);
    patterns
        .flat_map(|pattern| adom_os::applications::found_at(pattern))
        .collect()
}
