//! `fusion_aps_upload` uploads a file to a cloud folder.

use std::path::PathBuf;

use adom_bridge_sdk::{Cx, Error, ReadPath, Result, Verb};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::aps::Aps;
use crate::aps::browse::FolderArgs;
use crate::aps::resources::FileInfo;
use crate::verbs::spec::aps_spec;

pub fn verb() -> Verb {
    let summary = "Upload a file to a cloud folder. One of the same name gets a new version.";
    let spec = aps_spec("fusion_aps_upload", summary)
        .example(r#"{"filePath":"~/Downloads/case.step","projectName":"Main"}"#)
        .changes()
        .timeout(3600);
    Verb::new(spec, run)
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Args {
    /// The file to upload, on the desktop.
    #[schemars(extend("aliases" = ["path"]))]
    file_path: Option<ReadPath>,
    /// One file on your own machine, in place of filePath.
    #[serde(default)]
    agent_files: Vec<PathBuf>,
    /// The name that it gets in the cloud. Default: its own.
    #[schemars(extend("aliases" = ["name"]))]
    file_name: Option<String>,
    #[serde(flatten)]
    folder: FolderArgs,
}

async fn run(cx: Cx, args: Args) -> Result<FileInfo> {
    let path = match (args.file_path, args.agent_files.as_slice()) {
        (Some(ReadPath(path)), []) => path,
        (None, [path]) => path.clone(),
        _ => return Err(Error::invalid("Give one file, as `filePath` or in `agentFiles`.")),
    };
    let own_name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let name = args.file_name.unwrap_or(own_name);

    Aps::run(&cx, move |aps| {
        let folder = aps.find_folder(&args.folder)?;
        aps.upload(&folder, &path, &name)
    })
    .await
}
