//! The verbs that list projects, list one folder and make a folder, through Fusion.

use adom_bridge_sdk::{Cx, Nothing, Page, Paging, Result, Verb};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::addin::Fusion;
use crate::addin::cloud::FolderArgs;
use crate::addin::operations::{AddFolder, CloudFile, ListProjects, ProjectList};
use crate::names::Named;
use crate::verbs::folder_result::FolderResult;
use crate::verbs::spec::spec;

pub fn list_projects_verb() -> Verb {
    let summary = "List the projects of Fusion's active hub.";
    Verb::new(spec("fusion_list_cloud_projects", summary), list_projects)
}

async fn list_projects(cx: Cx, _: Nothing) -> Result<ProjectList> {
    let fusion = Fusion::acquire(&cx).await?;
    fusion.run(ListProjects {}).await
}

pub fn list_files_verb() -> Verb {
    Verb::new(spec("fusion_list_cloud_files", "List one cloud folder, through Fusion."), list_files)
}

#[derive(Deserialize, JsonSchema)]
struct ListArgs {
    #[serde(flatten)]
    folder: FolderArgs,
    #[serde(flatten)]
    paging: Paging,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Listing {
    /// The project's name.
    project: String,
    /// The folders inside this one.
    subfolders: Vec<Named>,
    /// One page of the files.
    files: Vec<CloudFile>,
    #[serde(flatten)]
    page: Page,
    /// How many files could not be read.
    #[serde(skip_serializing_if = "Option::is_none")]
    files_skipped: Option<usize>,
}

async fn list_files(cx: Cx, args: ListArgs) -> Result<Listing> {
    let fusion = Fusion::acquire(&cx).await?;
    let folder = args.folder.find(&fusion).await?;
    let contents = folder.list(&fusion).await?;
    let (files, page) = args.paging.take(contents.files);
    Ok(Listing {
        project: folder.project.name,
        subfolders: contents.folders,
        files,
        page,
        files_skipped: if contents.unread > 0 {
            Some(contents.unread)
        } else {
            None
        },
    })
}

pub fn create_folder_verb() -> Verb {
    let summary = "Make a cloud folder through Fusion, unless it is there.";
    let spec = spec("fusion_create_cloud_folder", summary)
        .example(r#"{"folderName":"Boards"}"#)
        .changes();
    Verb::new(spec, create_folder)
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct CreateArgs {
    /// The new folder's name. The other arguments name its parent.
    folder_name: String,
    #[serde(flatten)]
    parent: FolderArgs,
}

async fn create_folder(cx: Cx, args: CreateArgs) -> Result<FolderResult> {
    let fusion = Fusion::acquire(&cx).await?;
    let parent = args.parent.find(&fusion).await?;
    let siblings = parent.list_subfolders(&fusion).await?;
    if let Some(existing) = FolderResult::existing(&args.folder_name, siblings)? {
        return Ok(existing);
    }
    let folder_id = fusion
        .run(AddFolder { parent: parent.address(), name: args.folder_name })
        .await?;
    Ok(FolderResult::created(folder_id))
}
