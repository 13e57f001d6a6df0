//! The arguments of `sync_dir`, which the CLI and the daemon both read.

use std::path::Path;

use adom_protocol::Result;
use adom_protocol::args::OneOrMany;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::Exclusions;
use crate::walk::Walk;

/// Which machine's folder is the source.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Direction {
    /// Files go from the agent's machine to the desktop.
    #[serde(alias = "send", alias = "to_desktop", alias = "toDesktop")]
    Push,
    /// Files go from the desktop to the agent's machine.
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
    /// The patterns of what to leave out.
    #[serde(flatten)]
    pub excluding: ExcludeArgs,
}

impl SyncArgs {
    /// Makes a walk of the folder at `root` leave out what these arguments say.
    pub fn narrow<'a>(&self, walk: Walk<'a>, root: &Path) -> Result<Walk<'a>> {
        let exclusions = self.excluding.compile()?;
        let honours_gitignore = self.gitignore.unwrap_or(true);
        Ok(walk
            .excluding(&exclusions)
            .gitignore(honours_gitignore)
            .with_tracked_files(root))
    }
}

/// The `exclude` argument, which every verb that transfers a folder takes.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[schemars(description = "")]
pub struct ExcludeArgs {
    /// What to leave out of a folder, as patterns of .gitignore, such as .env or build/.
    exclude: Option<OneOrMany<String>>,
}

impl ExcludeArgs {
    /// Returns the patterns as the caller wrote them.
    pub fn patterns(&self) -> Vec<String> {
        match &self.exclude {
            Some(patterns) => patterns.clone().into_vec(),
            None => Vec::new(),
        }
    }

    /// Compiles the patterns, and refuses a malformed one.
    pub fn compile(&self) -> Result<Exclusions> {
        Exclusions::new(&self.patterns())
    }
}
