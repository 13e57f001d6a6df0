//! Finding and listing hubs, projects, folders, files and versions.
//!
//! [`Aps`] is the client of Autodesk's web service. There a *hub* is a team's space, which holds
//! projects, and a file is an *item*, which has versions.

use std::cmp::Reverse;
use std::collections::HashMap;

use adom_bridge_sdk::{Code, Error, Result};
use schemars::JsonSchema;
use serde::Deserialize;
use url::Url;

use super::client::Aps;
use super::resources::{FileInfo, Project, Resource, Single};
use crate::names::{self, MAX_LISTED_NAMES, Named};

/// The arguments that name a project.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ProjectArgs {
    /// The hub's id. Default: the first hub, or whichever has the project.
    pub hub_id: Option<String>,
    /// The project's name.
    #[schemars(extend("aliases" = ["project"]))]
    pub project_name: Option<String>,
    /// The project's id, in place of its name.
    pub project_id: Option<String>,
}

impl ProjectArgs {
    /// Says whether the caller chose one project.
    pub fn names_a_project(&self) -> bool {
        self.project_name.is_some() || self.project_id.is_some()
    }
}

/// The arguments that name a folder.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FolderArgs {
    #[serde(flatten)]
    pub project: ProjectArgs,
    /// The folder's path, like Boards/Rev B. Default: the project's top.
    #[schemars(extend("aliases" = ["parentPath"]))]
    pub folder_path: Option<String>,
    /// The folder's id, in place of its path.
    pub folder_id: Option<String>,
}

/// The arguments that name a file.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FileArgs {
    #[serde(flatten)]
    folder: FolderArgs,
    /// The file's `id`, from a search or a listing.
    #[schemars(extend("aliases" = ["fileId", "id"]))]
    item_id: Option<String>,
    /// The file's name in the folder, in place of its id.
    file_name: Option<String>,
    /// Its extension, such as fbrd, where several files have the name.
    file_extension: Option<String>,
}

/// Some or all of one hub's projects.
pub struct HubProjects {
    pub hub_id: String,
    pub projects: Vec<Project>,
}

/// A folder or a file, with the project that it is in.
pub struct Located {
    pub project: Project,
    pub id: String,
}

/// What is directly inside a folder.
pub struct FolderContents {
    pub folders: Vec<Named>,
    pub files: Vec<FileInfo>,
}

impl Aps {
    /// Lists the hubs that the owner is a member of.
    pub fn hubs(&self) -> Result<Vec<Named>> {
        let no_segments = &[];
        self.list_names(self.service.hubs_url(no_segments))
    }

    /// Returns the project that `args` names, or if they name none, all those of one hub.
    pub fn projects(&self, args: &ProjectArgs) -> Result<HubProjects> {
        let hub_ids = match &args.hub_id {
            Some(id) => vec![id.clone()],
            None => self.hubs()?.into_iter().map(|hub| hub.id).collect(),
        };

        // A project that one hub lacks may be in the next. If no hub has it, the first hub's error
        // is returned.
        let mut first_error = None;
        for hub_id in hub_ids {
            let projects = self.projects_of_hub(&hub_id)?;
            let found = if let Some(id) = &args.project_id {
                names::find_by_name("project", id, projects, |project| &project.id)
            } else if let Some(name) = &args.project_name {
                names::find_by_name("project", name, projects, |project| &project.name)
            } else {
                // No project is named, so the answer is all of the first hub's.
                return Ok(HubProjects { hub_id, projects });
            };
            match found {
                Ok(project) => return Ok(HubProjects { hub_id, projects: vec![project] }),
                Err(error) if error.code != Code::NOT_FOUND => return Err(error),
                Err(not_found) => first_error = first_error.or(Some(not_found)),
            }
        }
        let no_hub = || Error::new(Code::NOT_FOUND, "The owner's account is in no hub.");
        Err(first_error.unwrap_or_else(no_hub))
    }

    fn projects_of_hub(&self, hub_id: &str) -> Result<Vec<Project>> {
        let listed = self.list_names(self.service.hubs_url(&[hub_id, "projects"]))?;
        let to_project = |Named { id, name }| Project { hub_id: hub_id.to_owned(), id, name };
        Ok(listed.into_iter().map(to_project).collect())
    }

    /// Finds the project that `args` names. If the hub has only one project, `args` need not name
    /// it.
    pub fn find_project(&self, args: &ProjectArgs) -> Result<Project> {
        let mut projects = self.projects(args)?.projects;
        if projects.len() == 1 {
            return Ok(projects.remove(0));
        }
        let listed = projects.iter().take(MAX_LISTED_NAMES);
        let project_names: Vec<_> = listed.map(|project| &project.name).collect();
        Err(Error::invalid("Give `projectName` or `projectId`.").with("names", project_names))
    }

    /// Returns the folder that `args` names within `project`.
    ///
    /// With no path, it returns the project's top folders. There can be several, if the owner may
    /// see only some branches of the project.
    pub fn matching_folders(&self, project: &Project, args: &FolderArgs) -> Result<Vec<Named>> {
        if let Some(id) = &args.folder_id {
            return Ok(vec![Named { id: id.clone(), name: String::new() }]);
        }
        let url = self
            .service
            .hubs_url(&[&project.hub_id, "projects", &project.id, "topFolders"]);
        let top_folders = self.list_names(url)?;
        let path = names::folder_names(args.folder_path.as_deref());
        let Some((first_name, other_names)) = path.split_first() else {
            return Ok(top_folders);
        };

        let mut folder = self.first_folder_of_path(project, top_folders, first_name)?;
        for name in other_names {
            folder = names::find_folder(name, self.contents(project, &folder.id)?.folders)?;
        }
        Ok(vec![folder])
    }

    /// Finds the folder that a path starts with. If the project has only one top folder, the path
    /// may start inside that folder. Otherwise it starts with one of `top_folders`.
    fn first_folder_of_path(
        &self,
        project: &Project,
        top_folders: Vec<Named>,
        name: &str,
    ) -> Result<Named> {
        let [only_top_folder] = top_folders.as_slice() else {
            return names::find_folder(name, top_folders);
        };
        let subfolders = self.contents(project, &only_top_folder.id)?.folders;
        let subfolder_error = match names::find_folder(name, subfolders) {
            Ok(folder) => return Ok(folder),
            Err(error) => error,
        };
        // The path may also start with the top folder's own name, as those in search results do.
        names::find_folder(name, top_folders).map_err(|_| subfolder_error)
    }

    /// Finds the one folder that `args` names.
    pub fn find_folder(&self, args: &FolderArgs) -> Result<Located> {
        let project = self.find_project(&args.project)?;
        let folders = self.matching_folders(&project, args)?;
        if let [folder] = folders.as_slice() {
            return Ok(Located { project, id: folder.id.clone() });
        }
        let folder_names: Vec<_> = folders.iter().map(|folder| &folder.name).collect();
        let message = "The project has several top folders; start `folderPath` with one.";
        Err(Error::invalid(message).with("names", folder_names))
    }

    /// Lists a folder. Each file is described as of its newest version.
    pub fn contents(&self, project: &Project, folder_id: &str) -> Result<FolderContents> {
        let url = self
            .service
            .project_url(&project.id, &["folders", folder_id, "contents"]);
        let listing = self.list(url)?;
        let versions_by_id: HashMap<&str, &Resource> = listing
            .included
            .iter()
            .map(|version| (version.id.as_str(), version))
            .collect();
        let unknown_version = Resource::default();

        let mut contents = FolderContents { folders: Vec::new(), files: Vec::new() };
        for entry in &listing.data {
            if entry.is_folder() {
                contents.folders.push(entry.to_named());
                continue;
            }
            let version = versions_by_id.get(entry.newest_version_id()).copied();
            contents
                .files
                .push(FileInfo::of_item(entry, version.unwrap_or(&unknown_version)));
        }
        Ok(contents)
    }

    /// Finds the one file that `args` names.
    pub fn find_file(&self, args: &FileArgs) -> Result<Located> {
        if let Some(id) = &args.item_id {
            let project = self.find_project(&args.folder.project)?;
            return Ok(Located { project, id: id.clone() });
        }
        let Some(name) = &args.file_name else {
            return Err(Error::invalid("Give `itemId` or `fileName`."));
        };

        let folder = self.find_folder(&args.folder)?;
        let mut files = self.contents(&folder.project, &folder.id)?.files;
        if let Some(wanted) = &args.file_extension {
            files.retain(|file| {
                let extension = file.file_type.as_deref();
                extension.is_some_and(|extension| names::is_same_extension(extension, wanted))
            });
        }
        let file = names::find_by_name("file", name, files, |file| &file.name)?;
        Ok(Located { project: folder.project, id: file.id })
    }

    /// Gets a file's item, with its path in the project.
    pub fn item(&self, project: &Project, item_id: &str) -> Result<Resource> {
        let mut url = self.service.project_url(&project.id, &["items", item_id]);
        url.set_query(Some("includePathInProject=true"));
        Ok(self.get::<Single>(&url)?.data)
    }

    /// Lists a file's versions, newest first.
    pub fn versions(&self, file: &Located) -> Result<Vec<Resource>> {
        let url = self
            .service
            .project_url(&file.project.id, &["items", &file.id, "versions"]);
        let mut versions = self.list(url)?.data;
        versions.sort_by_key(|version| Reverse(version.attributes.version_number));
        Ok(versions)
    }

    fn list_names(&self, url: Url) -> Result<Vec<Named>> {
        Ok(self.list(url)?.data.iter().map(Resource::to_named).collect())
    }
}
