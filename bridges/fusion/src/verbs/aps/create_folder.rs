//! `fusion_aps_create_folder` makes a cloud folder.

use adom_bridge_sdk::{Cx, Result, Verb};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::aps::Aps;
use crate::aps::browse::FolderArgs;
use crate::verbs::folder_result::FolderResult;
use crate::verbs::spec::aps_spec;

pub fn verb() -> Verb {
    let spec = aps_spec("fusion_aps_create_folder", "Make a cloud folder, unless it is there.")
        .example(r#"{"projectName":"Main","folderName":"Boards"}"#)
        .changes();
    Verb::new(spec, run)
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Args {
    /// The new folder's name. The other arguments name its parent.
    #[schemars(extend("aliases" = ["name"]))]
    folder_name: String,
    #[serde(flatten)]
    parent: FolderArgs,
}

async fn run(cx: Cx, args: Args) -> Result<FolderResult> {
    Aps::run(&cx, move |aps| {
        let parent = aps.find_folder(&args.parent)?;
        let siblings = aps.contents(&parent.project, &parent.id)?.folders;
        if let Some(existing) = FolderResult::existing(&args.folder_name, siblings)? {
            return Ok(existing);
        }
        let folder_id = aps.create_folder(&parent, &args.folder_name)?;
        Ok(FolderResult::created(folder_id))
    })
    .await
}
