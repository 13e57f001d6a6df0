//! `fusion_save_to_cloud` saves the active document under a name.

use adom_bridge_sdk::{Code, Cx, Error, Result, Verb};
use adom_log::LogError;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::addin::Fusion;
use crate::addin::cloud::{self, FolderArgs};
use crate::addin::operations::{
    CloudFile, FolderContents, GetCloudFile, SaveDocument, SaveDocumentAs,
};
use crate::addin::state::Document;
use crate::verbs::spec::spec;

pub fn verb() -> Verb {
    let spec = spec("fusion_save_to_cloud", "Save the active document to the cloud under a name.")
        .example(r#"{"name":"case","projectName":"Main"}"#)
        .changes()
        .timeout(320);
    Verb::new(spec, run)
}

#[derive(Deserialize, JsonSchema)]
struct Args {
    /// The name to save it under.
    name: String,
    #[serde(flatten)]
    folder: FolderArgs,
    /// A note on this version.
    #[serde(default)]
    description: String,
}

#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Saved {
    /// The cloud file's id. It is absent, like the other fields, while Fusion is still uploading.
    #[serde(skip_serializing_if = "Option::is_none")]
    file_id: Option<String>,
    /// The number of the new version.
    #[serde(skip_serializing_if = "Option::is_none")]
    version_number: Option<u64>,
    /// The same as fileId.
    #[serde(skip_serializing_if = "Option::is_none")]
    wip_urn: Option<String>,
}

async fn run(cx: Cx, Args { name, folder, description }: Args) -> Result<Saved> {
    let fusion = Fusion::acquire(&cx).await?;
    let state = fusion.state().await?;
    let folder = folder.find(&fusion).await?;
    let document = state.require_document()?;
    let contents = folder.list(&fusion).await?;

    let own_file = cloud::file_of(&fusion, document).await;
    let is_already_there = own_file.is_some_and(|own| {
        contents
            .files
            .iter()
            .any(|file| file.id == own.id && file.name == name)
    });
    if is_already_there {
        fusion
            .run(SaveDocument { document: document.tab(), description })
            .await?;
    } else {
        require_free_name(&contents, &name, document)?;
        let save_as = SaveDocumentAs {
            document: document.tab(),
            new_name: name,
            folder: folder.address(),
            description,
        };
        fusion.run(save_as).await?;
    }

    // A file that is still uploading has no details yet, or has an id that lacks Autodesk's `urn:`.
    let saved_file = active_cloud_file(&fusion).await;
    match saved_file.or_debug("cannot read the saved document's file") {
        Some(file) if file.id.starts_with("urn:") => Ok(Saved {
            file_id: Some(file.id.clone()),
            version_number: Some(file.version_number),
            wip_urn: Some(file.id),
        }),
        _ => Ok(Saved::default()),
    }
}

/// Fails if the folder may have a file of this name and of the document's kind.
///
/// Without this check, Fusion would make a second such file, and no verb could tell the two apart.
fn require_free_name(contents: &FolderContents, name: &str, document: &Document) -> Result<()> {
    let mut namesakes = contents.files.iter().filter(|file| file.name == name);
    let is_taken = match document.kind.extension() {
        Some(extension) => namesakes.any(|file| file.file_extension == extension),
        None => namesakes.next().is_some(),
    };
    if is_taken {
        return Err(Error::new(Code::ALREADY_EXISTS, format!("The folder has another {name:?}."))
            .hint("Give another `name`."));
    }

    let unread = contents.unread;
    if unread > 0 {
        let message =
            format!("{unread} of the folder's files could not be read, and one may be {name:?}.");
        return Err(Error::new(Code::BUSY, message).hint("Try again, or save in another folder."));
    }
    Ok(())
}

async fn active_cloud_file(fusion: &Fusion) -> Result<CloudFile> {
    let state = fusion.state().await?;
    let tab = state.require_document()?.tab();
    fusion.run(GetCloudFile(tab)).await
}
