//! `fusion_document_info` lists the open documents.

use adom_bridge_sdk::{Cx, Nothing, Result, Verb};
use schemars::JsonSchema;
use serde::Serialize;

use crate::addin::operations::CloudFile;
use crate::addin::state::Document;
use crate::addin::{Fusion, cloud};
use crate::verbs::spec::spec;

pub fn verb() -> Verb {
    let summary = "List the open documents, and say where the active one is in the cloud.";
    Verb::new(spec("fusion_document_info", summary), run)
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct DocumentInfo {
    /// The open documents, in the order of their tabs.
    open_documents: Vec<Document>,
    /// The active workspace's name.
    active_workspace: String,
    /// The active document's cloud file, once it has been saved.
    #[serde(skip_serializing_if = "Option::is_none")]
    cloud: Option<CloudFile>,
}

async fn run(cx: Cx, _: Nothing) -> Result<DocumentInfo> {
    let fusion = Fusion::acquire(&cx).await?;
    let state = fusion.state().await?;
    let cloud_file = match state.active_document() {
        Some(document) => cloud::file_of(&fusion, document).await,
        None => None,
    };
    Ok(DocumentInfo {
        open_documents: state.documents,
        active_workspace: state.workspace.name,
        cloud: cloud_file,
    })
}
