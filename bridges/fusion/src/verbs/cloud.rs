//! Cloud documents, through the running Fusion and its sign-in.

use adom_bridge_sdk::{Code, Cx, Destination, Error, Nothing, Page, Paging, Result, Verb};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::aps_changes::Folder;
use super::open::{self, Opened};
use super::spec;
use crate::addin::{Fusion, Operation};
use crate::aps::files::{Named, one_named};
use crate::cloud::{File, Place, Projects};
use crate::recovery;

pub const RECOVERY_QUESTION: &str = "recovery document instead";

pub fn verbs() -> Vec<Verb> {
    let one_file = r#"{"projectName":"Main","folderPath":"Boards","fileName":"amp"}"#;
    vec![
        Verb::new(
            spec("list_cloud_projects", "List the projects of Fusion's active hub."),
            projects,
        ),
        Verb::new(spec("list_cloud_files", "List one cloud folder, through Fusion."), list),
        Verb::new(
            spec("create_cloud_folder", "Make a cloud folder through Fusion, unless it is there.")
                .example(r#"{"folderName":"Boards"}"#)
                .changes(),
            create_folder,
        ),
        Verb::new(
            spec("save_to_cloud", "Save the active document to the cloud under a name.")
                .example(r#"{"name":"case","projectName":"Main"}"#)
                .changes()
                .timeout(320),
            save,
        ),
        Verb::new(
            open::spec(
                "open_cloud_file",
                "Open a cloud file. An electronics design is opened by its project.",
            )
            .example(one_file),
            open_file,
        ),
        Verb::new(
            spec("check_recovery", "Say whether a crash has left unsaved work of a cloud file.")
                .example(one_file),
            check_recovery,
        ),
        Verb::new(
            spec(
                "delete_cloud_file",
                "Delete a cloud file that is not open. file_undo does not bring it back.",
            )
            .example(one_file)
            .changes(),
            delete,
        ),
    ]
}

async fn projects(cx: Cx, _: Nothing) -> Result<Projects> {
    Fusion::take(&cx).await?.ask(Operation::Projects).await
}

#[derive(Deserialize, JsonSchema)]
struct Listing {
    #[serde(flatten)]
    place: Place,
    #[serde(flatten)]
    paging: Paging,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Listed {
    project: String,
    subfolders: Vec<Named>,
    files: Vec<File>,
    #[serde(flatten)]
    page: Page,
    #[serde(skip_serializing_if = "Option::is_none")]
    files_skipped: Option<usize>,
}

async fn list(cx: Cx, Listing { place, paging }: Listing) -> Result<Listed> {
    let fusion = Fusion::take(&cx).await?;
    let folder = place.find(&fusion).await?;
    let contents = folder.list(&fusion, true).await?;
    let (files, page) = paging.take(contents.files);
    Ok(Listed {
        project: folder.project.name,
        subfolders: contents.folders,
        files,
        page,
        files_skipped: Some(contents.unread).filter(|count| *count > 0),
    })
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct NewFolder {
    folder_name: String,
    #[serde(flatten)]
    place: Place,
}

async fn create_folder(cx: Cx, NewFolder { folder_name, place }: NewFolder) -> Result<Folder> {
    let fusion = Fusion::take(&cx).await?;
    let parent = place.find(&fusion).await?;
    match one_named("folder", &folder_name, parent.list(&fusion, false).await?.folders, |folder| {
        &folder.name
    }) {
        Err(why) if why.code == Code::NOT_FOUND => Ok(Folder {
            folder_id: fusion
                .ask(Operation::AddFolder {
                    project: parent.project.id,
                    path: parent.path,
                    name: folder_name,
                })
                .await?,
            created: true,
        }),
        there => Ok(Folder { folder_id: there?.id, created: false }),
    }
}

#[derive(Deserialize, JsonSchema)]
struct Saving {
    name: String,
    #[serde(flatten)]
    place: Place,
    #[serde(default)]
    description: String,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Stored {
    /// Left out, with the others, while Fusion is still uploading.
    #[serde(skip_serializing_if = "Option::is_none")]
    file_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    version_number: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    wip_urn: Option<String>,
}

async fn save(cx: Cx, Saving { name, place, description }: Saving) -> Result<Stored> {
    let fusion = Fusion::take(&cx).await?;
    let (state, folder) = (fusion.state().await?, place.find(&fusion).await?);
    let (active, contents) = (state.active()?, folder.list(&fusion, true).await?);
    let own: Option<File> = if active.is_saved {
        fusion
            .ask(Operation::CloudFile { index: active.index, name: active.name.clone() })
            .await
            .ok()
    } else {
        None
    };
    // Fusion would make a second file of that name, which no verb could then tell from the first.
    let (index, document, namesakes) = (
        active.index,
        active.name.clone(),
        Vec::from_iter(contents.files.iter().filter(|file| file.name == name)),
    );
    let saving = if own.is_some_and(|own| namesakes.iter().any(|file| file.id == own.id)) {
        Operation::Save { index, name: document, description }
    } else if namesakes
        .iter()
        .any(|file| active.kind.extension().is_none_or(|own| own == file.file_extension))
    {
        return Err(Error::new(Code::ALREADY_EXISTS, format!("The folder has another {name:?}."))
            .hint("Give another `name`."));
    } else if contents.unread > 0 {
        let message = format!(
            "{} of the folder's files could not be read, and one may be {name:?}.",
            contents.unread
        );
        return Err(Error::new(Code::BUSY, message).hint("Try again, or save in another folder."));
    } else {
        Operation::SaveAs {
            index,
            name: document,
            new_name: name,
            project: folder.project.id,
            path: folder.path,
            description,
        }
    };
    fusion.ask::<()>(saving).await?;
    let reading = async {
        let now = fusion.state().await?.active()?.clone();
        fusion
            .ask::<File>(Operation::CloudFile { index: now.index, name: now.name })
            .await
    };
    let file = reading.await.ok().filter(|file| file.id.starts_with("urn:"));
    Ok(Stored {
        version_number: file.as_ref().map(|file| file.version_number),
        wip_urn: file.as_ref().map(|file| file.id.clone()),
        file_id: file.map(|file| file.id),
    })
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct OneFile {
    file_name: String,
    /// Such as fprj or f3d, where several files have the name.
    file_extension: Option<String>,
    #[serde(flatten)]
    place: Place,
}

impl OneFile {
    async fn find(&self, fusion: &Fusion, prefers_project: bool) -> Result<File> {
        self.place
            .find(fusion)
            .await?
            .file(fusion, &self.file_name, self.file_extension.as_deref(), prefers_project)
            .await
    }
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Recovery {
    Open,
    Discard,
}

#[derive(Deserialize, JsonSchema)]
struct Opening {
    #[serde(flatten)]
    which: OneFile,
    /// If a crash has left unsaved work: open that, or move it to ~/.adom/recovery and open the cloud's version.
    recovery: Option<Recovery>,
    #[serde(flatten)]
    _destination: Destination,
}

async fn open_file(cx: Cx, Opening { which, recovery, .. }: Opening) -> Result<Opened> {
    let mut fusion = Fusion::take(&cx).await?;
    let file = which.find(&fusion, true).await?;
    let left = recovery::bearing(&[&file.name, &file.id]);
    match recovery {
        None if !left.is_empty() => {
            let error = Error::new(
                Code::RECOVERY_EXISTS,
                "It was not opened: a crash has left unsaved work of it.",
            )
            .with("hasRecovery", true);
            return Err(error.hint(r#"Ask the owner, and give "recovery":"open" or "discard"."#));
        }
        // If none is known to be this file's, any may be, and Fusion deletes the one that is declined.
        Some(Recovery::Discard) => cx.add_reply_field(
            "recovery",
            recovery::move_aside(&if left.is_empty() { recovery::all() } else { left })?,
        ),
        _ => {}
    }
    fusion.answer = recovery
        .map(|choice| (RECOVERY_QUESTION, if choice == Recovery::Open { "Yes" } else { "No" }));
    let opening = async {
        fusion.ask::<()>(Operation::OpenFile { file: file.id }).await?;
        fusion.wait_for(crate::design::SWITCHING, |_| true).await
    };
    open::conclude(&cx, opening.await).await
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Recoverable {
    has_recovery: bool,
    /// Recovery files that do not bear its name or id. One may yet be its.
    other_recoveries: usize,
}

async fn check_recovery(cx: Cx, which: OneFile) -> Result<Recoverable> {
    let file = which.find(&Fusion::take(&cx).await?, true).await?;
    let own = recovery::bearing(&[&file.name, &file.id]).len();
    Ok(Recoverable {
        has_recovery: own > 0,
        other_recoveries: recovery::all().len().saturating_sub(own),
    })
}

async fn delete(cx: Cx, which: OneFile) -> Result<File> {
    let fusion = Fusion::take(&cx).await?;
    let file = which.find(&fusion, false).await?;
    fusion
        .ask::<()>(Operation::DeleteFile { file: file.id.clone() })
        .await
        .map(|()| file)
}
