//! Making one folder like another.
//!
//! Each end lists its folder in a [`Manifest`]. The daemon holds a [`Baseline`], which says how the two stood when they
//! last agreed, and makes a [`Plan`] from the three. The destination then carries out the plan's orders. Planning
//! touches no disk, and nothing here depends on which end is the source.

mod baseline;
mod plan;
mod reader;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

use adom_protocol::Result;
use adom_protocol::args::OneOrMany;
pub use baseline::Baseline;
pub use plan::{Comparison, Hashes, Plan, Policy};
pub use reader::{FolderReader, ReadFiles};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::manifest::Manifest;
use crate::walk::Walk;
use crate::{Exclusions, Problems};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Direction {
    #[serde(alias = "send", alias = "to_desktop", alias = "toDesktop")]
    Push,
    #[serde(alias = "from_desktop", alias = "fromDesktop")]
    Pull,
}

/// The arguments of `sync_dir`, which both ends read.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SyncArgs {
    /// The folder on the desktop.
    #[schemars(extend("aliases" = ["remotePath", "desktopPath"]))]
    pub path: String,
    /// The folder on this machine.
    #[schemars(extend("aliases" = ["local", "saveTo"]))]
    pub local_path: String,
    /// push copies to the desktop, and pull from it.
    pub direction: Direction,
    /// Also remove what the source lacks. Ignored, excluded and private files stay.
    #[serde(default)]
    pub delete: bool,
    /// Also replace or remove what has been edited at the destination. It is kept for file_undo.
    #[serde(default)]
    pub overwrite: bool,
    /// Only say what would be done.
    #[serde(default)]
    pub dry_run: bool,
    /// Compare content even where size and time agree.
    #[serde(default)]
    pub checksum: bool,
    /// Leave out .git, and what .gitignore files name unless git tracks it. Default true.
    pub gitignore: Option<bool>,
    #[serde(flatten)]
    pub excluding: Excluding,
}

impl SyncArgs {
    /// Narrows a walk of the folder at `root` to what this sync is about.
    pub fn narrow<'a>(&self, walk: Walk<'a>, root: &std::path::Path) -> Result<Walk<'a>> {
        let exclusions = self.excluding.compile()?;
        Ok(walk
            .excluding(&exclusions)
            .gitignore(self.gitignore.unwrap_or(true))
            .with_tracked_files(root))
    }
}

// The argument that every transfer of a folder takes.
#[derive(Clone, Default, Deserialize, JsonSchema)]
pub struct Excluding {
    /// What to leave out of a folder, as patterns of .gitignore, such as .env or build/.
    exclude: Option<OneOrMany<String>>,
}

impl Excluding {
    pub fn patterns(&self) -> Vec<String> {
        self.exclude.clone().map(OneOrMany::into_vec).unwrap_or_default()
    }

    pub fn compile(&self) -> Result<Exclusions> {
        Exclusions::new(&self.patterns())
    }
}

/// What the caller tells the desktop about its own folder.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Listing {
    /// The folder's path, by which its baseline is found again.
    pub folder: String,
    /// A mirror removes only what it brought itself.
    pub is_mirror: bool,
    pub manifest: Manifest,
}

/// How carrying out a plan's orders went.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Outcome {
    /// The names that were to be copied and did not arrive.
    pub missing: BTreeSet<String>,
    /// When the last of it was done, in microseconds since 1970 by the destination's clock.
    pub finished_at: Option<i64>,
    /// How many files, links and folders were removed.
    pub deleted: usize,
    pub errors: Problems,
    pub skipped: Problems,
}
