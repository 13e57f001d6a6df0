//! `fusion_delete_cloud_file` deletes a cloud file through Fusion.

use adom_bridge_sdk::{Cx, Result, Verb};

use crate::addin::Fusion;
use crate::addin::cloud::FileArgs;
use crate::addin::operations::{CloudFile, DeleteCloudFile};
use crate::verbs::spec::{CLOUD_FILE_EXAMPLE, spec};

pub fn verb() -> Verb {
    let summary = "Delete a cloud file that is not open. file_undo does not bring it back.";
    let spec = spec("fusion_delete_cloud_file", summary)
        .example(CLOUD_FILE_EXAMPLE)
        .changes();
    Verb::new(spec, run)
}

async fn run(cx: Cx, args: FileArgs) -> Result<CloudFile> {
    let fusion = Fusion::acquire(&cx).await?;
    let file = args.find(&fusion).await?;
    fusion.run(DeleteCloudFile { file_id: file.id.clone() }).await?;
    Ok(file)
}
