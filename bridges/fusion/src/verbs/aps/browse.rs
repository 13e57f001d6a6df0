//! `aps_hubs`, `aps_projects` and `fusion_aps_browse` list one level of the owner's cloud.

use adom_bridge_sdk::{Cx, Nothing, Page, Paging, Result, Verb};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::aps::Aps;
use crate::aps::browse::{FolderArgs, FolderContents, ProjectArgs};
use crate::aps::resources::FileInfo;
use crate::names::Named;
use crate::verbs::spec::aps_spec;

pub fn hubs_verb() -> Verb {
    Verb::new(aps_spec("aps_hubs", "List the owner's Autodesk hubs."), hubs)
}

#[derive(Serialize, JsonSchema)]
struct HubList {
    /// The hubs that the owner is a member of.
    hubs: Vec<Named>,
}

async fn hubs(cx: Cx, _: Nothing) -> Result<HubList> {
    Ok(HubList { hubs: Aps::run(&cx, Aps::hubs).await? })
}

pub fn projects_verb() -> Verb {
    Verb::new(aps_spec("aps_projects", "List a hub's projects."), projects)
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct HubArg {
    /// The hub's id. Default: the first hub.
    hub_id: Option<String>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct ProjectList {
    /// The id of the hub whose projects are listed.
    hub_id: String,
    /// The hub's projects.
    projects: Vec<Named>,
}

async fn projects(cx: Cx, HubArg { hub_id }: HubArg) -> Result<ProjectList> {
    let args = ProjectArgs { hub_id, ..ProjectArgs::default() };
    let hub = Aps::run(&cx, move |aps| aps.projects(&args)).await?;
    let projects = hub
        .projects
        .into_iter()
        .map(|project| Named { id: project.id, name: project.name })
        .collect();
    Ok(ProjectList { hub_id: hub.hub_id, projects })
}

pub fn browse_verb() -> Verb {
    let summary = "List a cloud folder, or with no project named, the projects.";
    Verb::new(aps_spec("fusion_aps_browse", summary), browse)
}

#[derive(Deserialize, JsonSchema)]
struct BrowseArgs {
    #[serde(flatten)]
    folder: FolderArgs,
    #[serde(flatten)]
    paging: Paging,
}

#[derive(Default, Serialize, JsonSchema)]
struct Listing {
    #[serde(flatten)]
    projects: Option<ProjectList>,
    /// The subfolders, on the first page.
    #[serde(skip_serializing_if = "Option::is_none")]
    folders: Option<Vec<Named>>,
    /// One page of the files.
    #[serde(skip_serializing_if = "Option::is_none")]
    files: Option<Vec<FileInfo>>,
    #[serde(flatten)]
    page: Option<Page>,
}

async fn browse(cx: Cx, BrowseArgs { folder, paging }: BrowseArgs) -> Result<Listing> {
    let names_a_folder = folder.folder_path.is_some() || folder.folder_id.is_some();
    let names_a_place = names_a_folder || folder.project.names_a_project();
    if !names_a_place {
        let projects = projects(cx, HubArg { hub_id: folder.project.hub_id }).await?;
        return Ok(Listing { projects: Some(projects), ..Listing::default() });
    }

    let contents = Aps::run(&cx, move |aps| list_folder(aps, &folder)).await?;
    let (files, page) = paging.take(contents.files);
    let is_first_page = paging.offset == 0;
    Ok(Listing {
        projects: None,
        folders: if is_first_page { Some(contents.folders) } else { None },
        files: Some(files),
        page: Some(page),
    })
}

/// Lists a folder. A project with several top folders is listed as a folder that holds them.
fn list_folder(aps: &Aps, args: &FolderArgs) -> Result<FolderContents> {
    let project = aps.find_project(&args.project)?;
    let folders = aps.matching_folders(&project, args)?;
    if let [folder] = folders.as_slice() {
        return aps.contents(&project, &folder.id);
    }
    Ok(FolderContents { folders, files: Vec::new() })
}
