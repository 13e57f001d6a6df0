//! Finding cloud folders and files through the running Fusion and its sign-in.
//!
//! A [`Fusion`] is one verb's sole use of the running program, through the add-in.

use std::time::Duration;

use adom_bridge_sdk::Result;
use adom_log::LogError;
use schemars::JsonSchema;
use serde::Deserialize;

use super::operations::{
    CloudFile, FolderAddress, FolderContents, GetActiveProject, GetCloudFile, ListFolder,
    ListProjects,
};
use super::session::Fusion;
use super::state::Document;
use crate::names::{self, Named};

/// How long the add-in may spend on the files of one folder.
const LISTING_TIMEOUT: Duration = Duration::from_secs(60);
/// The extension of an electronics design. A design, its board and its schematic share one name.
const ELECTRONICS_DESIGN: &str = "fprj";

/// The arguments that name a cloud folder.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FolderArgs {
    /// The project's name. Default: the active project.
    project_name: Option<String>,
    /// The folder's path, like Boards/Rev B. Default: the project's top.
    #[schemars(extend("aliases" = ["parentPath"]))]
    folder_path: Option<String>,
}

impl FolderArgs {
    /// Finds the folder, a level at a time.
    pub async fn find(&self, fusion: &Fusion) -> Result<Folder> {
        let project = self.find_project(fusion).await?;
        let mut folder = Folder { project, path: Vec::new() };
        for name in names::folder_names(self.folder_path.as_deref()) {
            let subfolders = folder.list_subfolders(fusion).await?;
            folder.path.push(names::find_folder(name, subfolders)?.name);
        }
        Ok(folder)
    }

    async fn find_project(&self, fusion: &Fusion) -> Result<Named> {
        let Some(name) = &self.project_name else {
            return fusion.run(GetActiveProject {}).await;
        };
        let projects = fusion.run(ListProjects {}).await?.projects;
        names::find_by_name("project", name, projects, |project| &project.name)
    }
}

/// A cloud folder that is known to exist.
#[derive(Clone)]
pub struct Folder {
    pub project: Named,
    /// The names of the folders that lead to it from the project's top.
    pub path: Vec<String>,
}

impl Folder {
    /// Returns the address by which the add-in finds this folder.
    pub fn address(&self) -> FolderAddress {
        FolderAddress { project_id: self.project.id.clone(), path: self.path.clone() }
    }

    /// Returns the folder's path in the form that callers use.
    pub fn display_path(&self) -> String {
        self.path.join("/")
    }

    /// Returns the folder called `name` inside this one.
    pub fn subfolder(&self, name: String) -> Self {
        let mut subfolder = self.clone();
        subfolder.path.push(name);
        subfolder
    }

    /// Lists the folder's subfolders and files.
    pub async fn list(&self, fusion: &Fusion) -> Result<FolderContents> {
        let seconds = LISTING_TIMEOUT.as_secs_f64();
        fusion
            .run(ListFolder { folder: self.address(), with_files: true, seconds })
            .await
    }

    /// Lists only the subfolders, which is much quicker.
    pub async fn list_subfolders(&self, fusion: &Fusion) -> Result<Vec<Named>> {
        let seconds = LISTING_TIMEOUT.as_secs_f64();
        let listing = ListFolder { folder: self.address(), with_files: false, seconds };
        Ok(fusion.run(listing).await?.folders)
    }
}

/// The arguments that name a cloud file.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FileArgs {
    /// The file's name, without an extension.
    file_name: String,
    /// Its extension, such as fprj or f3d, where several files have the name.
    file_extension: Option<String>,
    #[serde(flatten)]
    folder: FolderArgs,
}

impl FileArgs {
    /// Finds the file, and fails if the arguments match several.
    pub async fn find(&self, fusion: &Fusion) -> Result<CloudFile> {
        let contents = self.folder.find(fusion).await?.list(fusion).await?;
        self.choose(contents, self.file_extension.as_deref())
    }

    /// Finds the file to open. If no extension is given, an electronics design is preferred to the
    /// board and schematic that share its name.
    pub async fn find_to_open(&self, fusion: &Fusion) -> Result<CloudFile> {
        let contents = self.folder.find(fusion).await?.list(fusion).await?;
        let has_electronics_design = contents.files.iter().any(|file| {
            file.file_extension == ELECTRONICS_DESIGN
                && file.name.to_lowercase() == self.file_name.to_lowercase()
        });

        let mut extension = self.file_extension.as_deref();
        if extension.is_none() && has_electronics_design {
            extension = Some(ELECTRONICS_DESIGN);
        }
        self.choose(contents, extension)
    }

    /// Picks the named file out of a listing, from among those with `extension` if one is given.
    fn choose(&self, contents: FolderContents, extension: Option<&str>) -> Result<CloudFile> {
        let FolderContents { mut files, unread, .. } = contents;
        if let Some(extension) = extension {
            files.retain(|file| names::is_same_extension(&file.file_extension, extension));
        }
        match names::find_by_name("file", &self.file_name, files, |file| &file.name) {
            Err(error) if unread > 0 => {
                Err(error.hint(format!("{unread} of the folder's files could not be read.")))
            }
            outcome => outcome,
        }
    }
}

/// Returns an open document's cloud file, if it has been saved and Fusion can say where.
pub async fn file_of(fusion: &Fusion, document: &Document) -> Option<CloudFile> {
    if !document.is_saved {
        return None;
    }
    let file = fusion.run(GetCloudFile(document.tab())).await;
    file.or_debug("cannot read a document's cloud file")
}
