//! A verb that works with files, on the desktop and on the caller's machine.
//!
//! The daemon checks a [`ReadPath`] or a [`WritePath`] against the caller's permissions before the
//! handler runs. It also keeps what a `WritePath` replaces, so that `file_undo` can restore it.

use std::path::PathBuf;

use adom_bridge_sdk::{Cx, Error, Nothing, ReadPath, Result, WritePath};
use schemars::JsonSchema;
use serde::Deserialize;

const COPY_NAME: &str = "shout.txt";

/// The arguments of `hellors_shout`.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ShoutArgs {
    /// The file to read, on the desktop.
    path: Option<ReadPath>,
    /// The file to read from your machine, in place of `path`.
    // The daemon treats an argument called `agentFiles` specially: the verb gets the paths of
    // copies of those files in the scratch folder.
    #[serde(default)]
    agent_files: Vec<PathBuf>,
    /// A path on the desktop at which to save the copy too.
    output_path: Option<WritePath>,
    /// A folder on your machine to bring the copy to.
    // The daemon and the caller act on this. The verb only has to accept it.
    #[serde(rename = "saveTo")]
    _save_to: Option<String>,
}

/// Makes a copy of a text file in capitals, and hands it to the caller.
pub async fn shout(cx: Cx, args: ShoutArgs) -> Result<Nothing> {
    let desktop_file = args.path.map(|ReadPath(path)| path);
    let agent_file = args.agent_files.first().cloned();
    let Some(source) = desktop_file.or(agent_file) else {
        return Err(Error::invalid("Give `path` or `agentFiles`."));
    };
    let text = tokio::fs::read_to_string(source).await?;

    // The scratch folder is this call's own, and is removed when the call ends.
    let copy = cx.scratch().join(COPY_NAME);
    tokio::fs::write(&copy, text.to_uppercase()).await?;

    if let Some(WritePath(output_path)) = args.output_path {
        tokio::fs::copy(&copy, output_path).await?;
    }
    cx.deliver(COPY_NAME);
    Ok(Nothing {})
}
