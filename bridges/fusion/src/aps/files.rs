//! Hubs, projects, folders, files and versions.

use adom_bridge_sdk::{Code, Error, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use url::Url;

use super::{Aps, FAILED};

const MAX_PAGES: usize = 500;

/// Any of the service's things. It leaves attributes out freely.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Resource {
    #[serde(rename = "type")]
    pub kind: String,
    pub id: String,
    pub attributes: Attributes,
    relationships: Value,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Attributes {
    name: Option<String>,
    display_name: Option<String>,
    pub version_number: Option<u64>,
    pub file_type: Option<String>,
    pub storage_size: Option<u64>,
    pub last_modified_time: Option<String>,
    pub last_modified_user_name: Option<String>,
    pub path_in_project: Option<String>,
    pub hidden: Option<bool>,
    pub status: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Listing {
    pub data: Vec<Resource>,
    pub included: Vec<Resource>,
    links: Value,
}

#[derive(Deserialize)]
pub struct One {
    pub data: Resource,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Named {
    pub id: String,
    pub name: String,
}

/// Which project, as arguments give it.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct InProject {
    /// Default: the first hub, or whichever has the project.
    pub hub_id: Option<String>,
    #[schemars(extend("aliases" = ["project"]))]
    pub project_name: Option<String>,
    pub project_id: Option<String>,
}

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct InFolder {
    #[serde(flatten)]
    pub project: InProject,
    /// Like Boards/Rev B. Default: the project's top.
    #[schemars(extend("aliases" = ["parentPath"]))]
    pub folder_path: Option<String>,
    pub folder_id: Option<String>,
}

#[derive(Clone, Debug)]
pub struct Project {
    pub hub: String,
    pub id: String,
    pub name: String,
}

/// A file, as of one version.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct File {
    pub name: String,
    /// The `itemId` of other verbs.
    pub id: String,
    #[serde(rename = "type")]
    pub kind: Option<String>,
    pub version: Option<u64>,
    pub last_modified: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub modified_by: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub size: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub project: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub folder_path: Option<String>,
}

impl Resource {
    pub fn name(&self) -> &str {
        let Attributes { name, display_name, .. } = &self.attributes;
        // A folder's displayName is not kept up when it is renamed.
        if self.kind == "folders" {
            name.as_ref().or(display_name.as_ref())
        } else {
            display_name.as_ref().or(name.as_ref())
        }
        .map_or("", String::as_str)
    }

    pub fn named(&self) -> Named {
        Named { id: self.id.clone(), name: self.name().into() }
    }

    pub fn related(&self, relationship: &str) -> &str {
        self.relationships[relationship]["data"]["id"]
            .as_str()
            .unwrap_or_default()
    }

    pub fn is_deleted(&self) -> bool {
        self.attributes.hidden == Some(true)
    }
}

impl File {
    pub fn new(item: Option<&Resource>, version: &Resource) -> Self {
        let (own, of_item) = (version.attributes.clone(), item.map(|item| &item.attributes));
        Self {
            name: item
                .map(Resource::name)
                .filter(|name| !name.is_empty())
                .unwrap_or(version.name())
                .into(),
            id: item.map_or(version.related("item"), |item| &item.id).into(),
            kind: own.file_type,
            version: own.version_number,
            last_modified: own.last_modified_time.or_else(|| of_item?.last_modified_time.clone()),
            modified_by: own.last_modified_user_name,
            size: own.storage_size,
            project: None,
            folder_path: of_item.and_then(|item| item.path_in_project.clone()),
        }
    }

    pub fn modified(&self) -> Option<jiff::Timestamp> {
        self.last_modified.as_ref()?.parse().ok()
    }
}

/// The one of that name. The very spelling wins, and then any letter case.
pub fn one_named<T>(what: &str, wanted: &str, all: Vec<T>, name: impl Fn(&T) -> &str) -> Result<T> {
    let has_exact = all.iter().any(|each| name(each) == wanted);
    let fits = |each: &T| {
        if has_exact {
            name(each) == wanted
        } else {
            name(each).to_lowercase() == wanted.to_lowercase()
        }
    };
    let (mut fitting, others): (Vec<_>, Vec<_>) = all.into_iter().partition(fits);
    match (fitting.pop(), fitting.len()) {
        (Some(one), 0) => Ok(one),
        (Some(_), more) => Err(Error::new(
            Code::AMBIGUOUS_NAME,
            format!("{} {what}s are called {wanted:?}.", more + 1),
        )
        .hint("Give its id, or its extension.")),
        (None, _) => Err(Error::new(Code::NOT_FOUND, format!("There is no {what} {wanted:?}."))
            .with("names", Vec::from_iter(others.iter().take(30).map(name)))),
    }
}

/// A construction hub has types of its own.
pub fn extension(project: &Project, of: &str, kind: &str) -> Value {
    let family = if project.id.starts_with("b.") { "bim360" } else { "core" };
    json!({ "type": format!("{of}:autodesk.{family}:{kind}"), "version": "1.0" })
}

pub fn link(kind: &str, id: &str) -> Value {
    json!({ "data": { "type": kind, "id": id } })
}

impl Aps {
    /// Hands over each page in turn.
    pub(super) fn each_page(&self, first: Url, take: &mut dyn FnMut(Listing)) -> Result<()> {
        let mut url = first;
        for _ in 0..MAX_PAGES {
            let page: Listing = self.get(&url)?;
            let next = page.links["next"]["href"].as_str().map(|link| self.follow(link));
            take(page);
            let Some(next) = next else { return Ok(()) };
            url = next?;
        }
        Err(Error::new(Code::TOO_LARGE, format!("The list runs to more than {MAX_PAGES} pages.")))
    }

    fn list(&self, url: Url) -> Result<Listing> {
        let mut all = Listing::default();
        self.each_page(url, &mut |page| {
            all.data
                .extend(page.data.into_iter().filter(|each| !each.is_deleted()));
            all.included.extend(page.included);
        })?;
        Ok(all)
    }

    pub(super) fn create(
        &self,
        project: &Project,
        what: &str,
        mut body: Value,
    ) -> Result<Resource> {
        body["jsonapi"] = json!({ "version": "1.0" });
        self.send(&self.in_project(&project.id, &[what]), Some(&body))?
            .read()
            .map(|One { data }| data)
    }

    pub fn hubs(&self) -> Result<Vec<Named>> {
        Ok(self
            .list(self.url("project/v1/hubs", &[]))?
            .data
            .iter()
            .map(Resource::named)
            .collect())
    }

    /// The hub, and those of its projects that fit: all, unless one is named.
    pub fn projects(&self, which: &InProject) -> Result<(String, Vec<Project>)> {
        let hubs = which.hub_id.clone().map_or_else(
            || self.hubs().map(|hubs| hubs.into_iter().map(|hub| hub.id).collect()),
            |id| Ok(vec![id]),
        )?;
        let mut missing = Error::new(Code::NOT_FOUND, "The owner's account is in no hub.");
        for (hub, place) in hubs.into_iter().zip(0..) {
            let listed = self.list(self.url("project/v1/hubs", &[&hub, "projects"]))?.data;
            let all: Vec<_> = listed
                .iter()
                .map(|each| Project {
                    hub: hub.clone(),
                    id: each.id.clone(),
                    name: each.name().into(),
                })
                .collect();
            let found = match (&which.project_id, &which.project_name) {
                (Some(id), _) => one_named("project", id, all, |project| &project.id),
                (_, Some(name)) => one_named("project", name, all, |project| &project.name),
                _ => return Ok((hub, all)),
            };
            match found {
                Err(why) if why.code == Code::NOT_FOUND => {
                    missing = if place == 0 { why } else { missing }
                }
                found => return Ok((hub, vec![found?])),
            }
        }
        Err(missing)
    }

    pub fn project(&self, which: &InProject) -> Result<Project> {
        match &self.projects(which)?.1[..] {
            [one] => Ok(one.clone()),
            all => Err(Error::invalid("Give `projectName` or `projectId`.")
                .with("names", Vec::from_iter(all.iter().take(30).map(|project| &project.name)))),
        }
    }

    pub fn top_folders(&self, project: &Project) -> Result<Vec<Named>> {
        Ok(self
            .list(
                self.url("project/v1/hubs", &[&project.hub, "projects", &project.id, "topFolders"]),
            )?
            .data
            .iter()
            .map(Resource::named)
            .collect())
    }

    pub fn contents(&self, project: &Project, folder: &str) -> Result<(Vec<Named>, Vec<File>)> {
        let Listing { data, included, .. } =
            self.list(self.in_project(&project.id, &["folders", folder, "contents"]))?;
        let (tips, none): (std::collections::HashMap<_, _>, _) = (
            included
                .iter()
                .map(|version| (version.id.as_str(), version))
                .collect(),
            Resource::default(),
        );
        let (folders, items): (Vec<_>, Vec<_>) =
            data.iter().partition(|each| each.kind == "folders");
        let file = |item: &Resource| {
            File::new(Some(item), tips.get(item.related("tip")).copied().unwrap_or(&none))
        };
        Ok((
            folders.into_iter().map(Resource::named).collect(),
            items.into_iter().map(file).collect(),
        ))
    }

    /// One, unless no path is given and the owner may see only some branches of the project.
    pub fn folders_at(&self, project: &Project, place: &InFolder) -> Result<Vec<Named>> {
        if let Some(id) = &place.folder_id {
            return Ok(vec![Named { id: id.clone(), name: String::new() }]);
        }
        let mut here = self.top_folders(project)?;
        let names = place
            .folder_path
            .iter()
            .flat_map(|path| path.split('/'))
            .filter(|name| !name.trim().is_empty());
        for (name, depth) in names.zip(0..) {
            let inside = if let [one] = &here[..] {
                self.contents(project, &one.id)?.0
            } else {
                here.clone()
            };
            // Search results give paths that start with the top folder's own name.
            let found = one_named("folder", name, inside, |folder| &folder.name);
            here = vec![found.or_else(|why| {
                if depth == 0 {
                    one_named("folder", name, here, |folder| &folder.name).or(Err(why))
                } else {
                    Err(why)
                }
            })?];
        }
        Ok(here)
    }

    pub fn folder(&self, place: &InFolder) -> Result<(Project, String)> {
        let project = self.project(&place.project)?;
        match &self.folders_at(&project, place)?[..] {
            [one] => Ok((project, one.id.clone())),
            all => Err(Error::invalid(
                "The project has several top folders; start `folderPath` with one.",
            )
            .with("names", Vec::from_iter(all.iter().map(|folder| &folder.name)))),
        }
    }

    pub fn create_folder(&self, project: &Project, parent: &str, name: &str) -> Result<Named> {
        let attributes =
            json!({ "name": name, "extension": extension(project, "folders", "Folder") });
        let body = json!({ "data": { "type": "folders", "attributes": attributes, "relationships": { "parent": link("folders", parent) } } });
        self.create(project, "folders", body).map(|made| made.named())
    }

    pub fn item(&self, project: &Project, id: &str) -> Result<Resource> {
        let mut url = self.in_project(&project.id, &["items", id]);
        url.set_query(Some("includePathInProject=true"));
        self.get(&url).map(|One { data }| data)
    }

    /// Newest first.
    pub fn versions(&self, project: &Project, item: &str) -> Result<Vec<Resource>> {
        let mut all = self
            .list(self.in_project(&project.id, &["items", item, "versions"]))?
            .data;
        all.sort_by_key(|version| std::cmp::Reverse(version.attributes.version_number));
        Ok(all)
    }

    /// By adding a version that says so, which is the one way that Autodesk describes.
    pub fn delete(&self, project: &Project, file: &File) -> Result<()> {
        let attributes = json!({ "name": file.name, "extension": { "type": "versions:autodesk.core:Deleted", "version": "1.0" } });
        self.create(project, "versions", json!({ "data": { "type": "versions", "attributes": attributes, "relationships": { "item": link("items", &file.id) } } }))?;
        match self.item(project, &file.id) {
            Ok(item) if !item.is_deleted() => {
                Err(Error::new(FAILED, "Autodesk took the request, but the file is still there."))
            }
            Err(why) if why.code != Code::NOT_FOUND => Err(why),
            _ => Ok(()),
        }
    }
}
