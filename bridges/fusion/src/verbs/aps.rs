//! Signing in to Autodesk's web service, and finding the owner's cloud files.

use adom_bridge_sdk::{Class, Cx, Error, Nothing, Page, Paging, Result, Verb};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::aps_spec;
use crate::aps::Aps;
use crate::aps::files::{File, InFolder, InProject, Named, Project, one_named};

const DEFAULT_PROJECTS: usize = 8;

pub fn verbs() -> Vec<Verb> {
    let aps = |name: &str, summary| {
        adom_bridge_sdk::spec(crate::NAME, &format!("aps_{name}"), summary)
            .alias(&format!("fusion_aps_{name}"))
            .timeout(300)
    };
    let one_file = r#"{"projectName":"Main","folderPath":"Boards","fileName":"amp"}"#;
    vec![
        Verb::new(
            aps(
                "status",
                "Say whether Autodesk's cloud is set up and signed in to. It asks nobody.",
            )
            .class(Class::Observe),
            status,
        ),
        Verb::new(
            aps(
                "auth",
                "Open the owner's browser to sign in to Autodesk, and wait until they have.",
            )
            .changes(),
            auth,
        ),
        Verb::new(aps("hubs", "List the owner's Autodesk hubs."), hubs),
        Verb::new(aps("projects", "List a hub's projects."), projects),
        Verb::new(
            aps(
                "search",
                "Find cloud files by part of their name, in any letter case, with Fusion closed.",
            )
            .notes("Unless searchComplete is true, a file that is not listed may still exist.")
            .example(r#"{"query":"charger","projectName":"Main"}"#),
            search,
        ),
        Verb::new(
            aps_spec("recent", "List the cloud files that were changed last."),
            |cx, scope| search(cx, Search { query: String::new(), scope }),
        ),
        Verb::new(
            aps_spec("browse", "List a cloud folder, or with no project named, the projects."),
            browse,
        ),
        Verb::new(aps_spec("file_info", "Describe a cloud file.").example(one_file), file_info),
        Verb::new(
            aps_spec("versions", "List a cloud file's versions, newest first.").example(one_file),
            versions,
        ),
    ]
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Status {
    configured: bool,
    signed_in: bool,
}

pub async fn status(cx: Cx, _: Nothing) -> Result<Status> {
    let aps = Aps::configured(&cx).await?;
    Ok(Status {
        configured: aps.is_some(),
        signed_in: aps.is_some_and(|aps| aps.is_signed_in()),
    })
}

async fn auth(cx: Cx, _: Nothing) -> Result<Status> {
    Aps::of(&cx)
        .await?
        .sign_in()
        .await
        .map(|()| Status { configured: true, signed_in: true })
}

#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Listed {
    #[serde(skip_serializing_if = "Option::is_none")]
    hubs: Option<Vec<Named>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    hub_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    projects: Option<Vec<Named>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    folders: Option<Vec<Named>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    files: Option<Vec<File>>,
    /// Of the files.
    #[serde(flatten)]
    page: Option<Page>,
}

async fn hubs(cx: Cx, _: Nothing) -> Result<Listed> {
    Ok(Listed { hubs: Some(Aps::with(&cx, Aps::hubs).await?), ..Listed::default() })
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct InHub {
    /// Default: the first.
    hub_id: Option<String>,
}

async fn projects(cx: Cx, InHub { hub_id }: InHub) -> Result<Listed> {
    let (hub, all) =
        Aps::with(&cx, |aps| aps.projects(&InProject { hub_id, ..InProject::default() })).await?;
    Ok(Listed {
        hub_id: Some(hub),
        projects: Some(
            all.into_iter()
                .map(|Project { id, name, .. }| Named { id, name })
                .collect(),
        ),
        ..Listed::default()
    })
}

#[derive(Deserialize, JsonSchema)]
struct Browsing {
    #[serde(flatten)]
    place: InFolder,
    #[serde(flatten)]
    paging: Paging,
}

async fn browse(cx: Cx, Browsing { place, paging }: Browsing) -> Result<Listed> {
    if [
        &place.project.project_name,
        &place.project.project_id,
        &place.folder_path,
        &place.folder_id,
    ]
    .iter()
    .all(|given| given.is_none())
    {
        return projects(cx, InHub { hub_id: place.project.hub_id }).await;
    }
    let (folders, files) = Aps::with(&cx, move |aps| {
        let project = aps.project(&place.project)?;
        match &aps.folders_at(&project, &place)?[..] {
            [one] => aps.contents(&project, &one.id),
            several => Ok((several.into(), Vec::new())),
        }
    })
    .await?;
    let (files, page) = paging.take(files);
    Ok(Listed {
        folders: (paging.offset == 0).then_some(folders),
        files: Some(files),
        page: Some(page),
        ..Listed::default()
    })
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Scope {
    #[serde(flatten)]
    place: InFolder,
    /// When none is named. Default 8.
    max_projects: Option<usize>,
    #[serde(flatten)]
    paging: Paging,
}

#[derive(Deserialize, JsonSchema)]
struct Search {
    query: String,
    #[serde(flatten)]
    scope: Scope,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Results {
    #[serde(skip_serializing_if = "String::is_empty")]
    query: String,
    hub_id: String,
    count: usize,
    /// Newest first.
    results: Vec<File>,
    #[serde(flatten)]
    page: Page,
    search_complete: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    not_searched: Vec<String>,
}

async fn search(cx: Cx, Search { query, scope }: Search) -> Result<Results> {
    Aps::with(&cx, move |aps| {
        let found =
            aps.search(&scope.place, query.trim(), scope.max_projects.unwrap_or(DEFAULT_PROJECTS))?;
        let (results, page) = scope.paging.take(found.files);
        Ok(Results {
            query,
            hub_id: found.hub,
            count: results.len(),
            results,
            page,
            search_complete: found.gaps.is_empty(),
            not_searched: found.gaps,
        })
    })
    .await
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct OneFile {
    #[serde(flatten)]
    pub place: InFolder,
    /// A file's `id`, from a search or a listing.
    #[schemars(extend("aliases" = ["fileId", "id"]))]
    pub item_id: Option<String>,
    /// Its name in that folder.
    pub file_name: Option<String>,
    /// Such as fbrd, where several files have the name.
    pub file_extension: Option<String>,
}

impl OneFile {
    pub fn find(&self, aps: &Aps) -> Result<(Project, String)> {
        match (&self.item_id, &self.file_name) {
            (Some(id), _) => Ok((aps.project(&self.place.project)?, id.clone())),
            (None, None) => Err(Error::invalid("Give `itemId` or `fileName`.")),
            (None, Some(name)) => {
                let (project, folder) = aps.folder(&self.place)?;
                let mut files = aps.contents(&project, &folder)?.1;
                files.retain(|file| {
                    self.file_extension.as_ref().is_none_or(|wanted| {
                        file.kind.as_ref().is_some_and(|kind| {
                            kind.eq_ignore_ascii_case(wanted.trim_start_matches('.'))
                        })
                    })
                });
                Ok((project, one_named("file", name, files, |file| &file.name)?.id))
            }
        }
    }
}

async fn file_info(cx: Cx, which: OneFile) -> Result<File> {
    Aps::with(&cx, move |aps| {
        let (project, id) = which.find(aps)?;
        let newest = aps.versions(&project, &id)?.into_iter().next().unwrap_or_default();
        Ok(File {
            project: Some(project.name.clone()),
            ..File::new(Some(&aps.item(&project, &id)?), &newest)
        })
    })
    .await
}

#[derive(Deserialize, JsonSchema)]
struct History {
    #[serde(flatten)]
    which: OneFile,
    #[serde(flatten)]
    paging: Paging,
}

#[derive(Serialize, JsonSchema)]
struct Versions {
    versions: Vec<File>,
    #[serde(flatten)]
    page: Page,
}

async fn versions(cx: Cx, History { which, paging }: History) -> Result<Versions> {
    let all = Aps::with(&cx, move |aps| {
        which.find(aps).and_then(|(project, id)| aps.versions(&project, &id))
    })
    .await?;
    let (versions, page) = paging.take(all.iter().map(|version| File::new(None, version)));
    Ok(Versions { versions, page })
}
