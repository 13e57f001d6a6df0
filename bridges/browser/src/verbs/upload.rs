//! The verb that puts files into a page's file input.

use std::path::{Path, PathBuf};

use adom_bridge_sdk::{Code, Cx, Error, Nothing, OneOrMany, ReadPath, Result, Verb};
use schemars::JsonSchema;
use serde::Deserialize;

use super::declare::spec;
use crate::call::{ActionArgs, ActionReport, TabCall};
use crate::page::Locator;
use crate::page::operations::FindFileInput;

/// Returns the verb of this module.
pub fn verb() -> Verb {
    let declaration = spec("browser_upload", "Put files, from either machine, into a file input.")
        .example(r#"{"selector":"input[type=file]","agentFiles":["./gerbers.zip"]}"#)
        .changes()
        .timeout(120);
    Verb::new(declaration, upload)
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct UploadArgs {
    #[serde(flatten)]
    element: Locator,
    /// The files to upload from the desktop.
    #[schemars(extend("aliases" = ["path", "paths", "files"]))]
    file_paths: Option<OneOrMany<ReadPath>>,
    /// The files to upload from your machine.
    agent_files: Option<OneOrMany<PathBuf>>,
    #[serde(flatten)]
    action: ActionArgs,
}

async fn upload(cx: Cx, args: UploadArgs) -> Result<ActionReport<Nothing>> {
    let call = TabCall::with_page_access(cx, &args.action.tab).await?;

    let mut sources = Vec::new();
    if let Some(paths) = args.file_paths {
        sources.extend(paths.into_vec().into_iter().map(|ReadPath(path)| path));
    }
    // The agent's files have already been sent to the desktop, and these are their paths there.
    if let Some(paths) = args.agent_files {
        sources.extend(paths.into_vec());
    }
    if sources.is_empty() {
        return Err(Error::invalid("Give `filePaths` or `agentFiles`."));
    }

    // The page may read a file long after this call, whose permission ends with it. So the page is
    // given copies, and never the files themselves.
    let folder = call.browser().files_folder(call.cx.host.data_folder())?;
    let copies = call.cx.blocking(move |_| copy_all(&sources, &folder)).await?;

    let action = async {
        let element = call.tab.find(&args.element).await?;
        let found = element.query(FindFileInput { file_count: copies.len() }).await?;
        let input = found
            .element
            .ok_or_else(|| Error::internal("the page gave no file input"))?;
        input.set_files(&copies).await?;
        Ok(Nothing {})
    };
    call.run_input(&args.action, action).await
}

/// Copies each file into a subfolder of its own, so that two files may have the same name. It
/// blocks.
fn copy_all(sources: &[PathBuf], folder: &Path) -> Result<Vec<PathBuf>> {
    let mut copies = Vec::new();
    for source in sources {
        let name = match source.file_name() {
            Some(name) if source.is_file() => name,
            _ => {
                let message = format!("{} is not a file.", source.display());
                return Err(Error::new(Code::NOT_FOUND, message));
            }
        };
        // The subfolder outlives this call. It is deleted with `folder`, when the browser closes.
        let copy = tempfile::tempdir_in(folder)?.keep().join(name);
        std::fs::copy(source, &copy).map_err(|cause| Error::io(source.display(), cause))?;
        copies.push(copy);
    }
    Ok(copies)
}
