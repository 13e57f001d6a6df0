//! The arguments that all verbs which run a command have in common.

use std::path::PathBuf;

use adom_daemon::{Plan, files};
use adom_protocol::Result;
use schemars::JsonSchema;
use serde::Deserialize;

use super::confinement::Confinement;

const MIN_OUTPUT_BYTES: usize = 16;
const DEFAULT_OUTPUT_BYTES: usize = 64 << 10;
const MAX_OUTPUT_BYTES: usize = 2 << 20;

/// Where to run a command and how much output to return, as the caller gave them.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RunArgs {
    /// The folder to run in. Default: the home folder.
    cwd: Option<String>,
    /// The limit on each stream, beyond which its middle is cut. Default 65536, at most 2097152.
    max_output_bytes: Option<usize>,
}

/// [`RunArgs`] with the defaults and limits applied.
pub struct RunOptions {
    pub cwd: PathBuf,
    pub max_output_bytes: usize,
    pub confinement: Confinement,
}

impl RunArgs {
    /// Applies the defaults and limits, and shows the owner the folder if the caller chose one.
    pub fn plan(self, plan: &mut Plan<'_>) -> Result<RunOptions> {
        let cwd = plan_cwd(self.cwd.as_deref(), plan)?;
        let max_output_bytes = self
            .max_output_bytes
            .unwrap_or(DEFAULT_OUTPUT_BYTES)
            .clamp(MIN_OUTPUT_BYTES, MAX_OUTPUT_BYTES);
        Ok(RunOptions { cwd, max_output_bytes, confinement: Confinement::default() })
    }
}

/// Returns the folder that a command runs in, and shows it to the owner if the caller chose it.
pub fn plan_cwd(cwd: Option<&str>, plan: &mut Plan<'_>) -> Result<PathBuf> {
    let Some(cwd) = cwd else {
        return files::expand("~");
    };
    let folder = files::expand(cwd)?;
    // A line of the prompt that starts with `#` is a note, and not part of the command.
    plan.show_path("# in", &folder);
    Ok(folder)
}
