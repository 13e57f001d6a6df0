//! The requests that the add-in takes, and their replies.
//!
//! Each request calls the function that `AdomBridge.py` registers under the request's `NAME`, with
//! the struct's fields as keyword arguments. A [`Tab`] identifies an open document. A *hub* is a
//! team's space in Autodesk's cloud, and holds projects.

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::state::{State, Tab};
use crate::names::Named;

/// The arguments of one of the add-in's functions, tied to its name and its result type.
pub trait Operation: Serialize {
    const NAME: &'static str;
    type Output: DeserializeOwned;
}

/// Implements [`Operation`] for each `Request => "function" -> Reply`.
macro_rules! operations {
    ($($request:ty => $name:literal -> $output:ty;)*) => {
        $(impl Operation for $request {
            const NAME: &'static str = $name;
            type Output = $output;
        })*
    };
}

operations! {
    GetState => "state" -> State;
    RunTextCommand => "text" -> String;
    FindMissingApi => "missing" -> Vec<String>;

    ActivateDocument => "activate" -> ();
    SaveDocument => "save" -> ();
    SaveDocumentAs => "save_as" -> ();
    CloseDocument => "discard" -> ();
    GetCloudFile => "cloud_file" -> CloudFile;

    ImportSolid => "import_solid" -> ();
    ImportMesh => "import_mesh" -> ();
    ExportDesign => "export" -> ();
    FitView => "view" -> ();
    CaptureView => "capture" -> ();

    ListProjects => "projects" -> ProjectList;
    GetActiveProject => "active_project" -> Named;
    ListFolder => "list_folder" -> FolderContents;
    AddFolder => "add_folder" -> String;
    OpenCloudFile => "open_file" -> ();
    DeleteCloudFile => "delete_file" -> ();
}

/// Reads the open documents and the active workspace.
#[derive(Serialize)]
pub struct GetState {}

/// Runs one of Fusion's text commands, and returns what it prints.
#[derive(Serialize)]
pub struct RunTextCommand {
    pub command: String,
}

/// Returns those of `names`, such as `core.Viewport.goHome`, that Fusion's API lacks.
#[derive(Serialize)]
pub struct FindMissingApi {
    pub names: Vec<String>,
}

/// Switches to an open document.
#[derive(Serialize)]
pub struct ActivateDocument(pub Tab);

/// Saves a new version of a document that has a cloud file.
#[derive(Serialize)]
pub struct SaveDocument {
    #[serde(flatten)]
    pub document: Tab,
    pub description: String,
}

/// Saves a document as a new cloud file.
#[derive(Serialize)]
pub struct SaveDocumentAs {
    #[serde(flatten)]
    pub document: Tab,
    pub new_name: String,
    #[serde(flatten)]
    pub folder: FolderAddress,
    pub description: String,
}

/// Closes a document without saving it.
#[derive(Serialize)]
pub struct CloseDocument {
    #[serde(flatten)]
    pub document: Tab,
    /// Whether to close it even if it has unsaved changes.
    pub may_be_modified: bool,
}

/// Describes the cloud file of a document that has been saved.
#[derive(Serialize)]
pub struct GetCloudFile(pub Tab);

/// Imports a solid model as a new document.
#[derive(Serialize)]
pub struct ImportSolid {
    /// The format's name in Fusion's API, as in `createSTEPImportOptions`.
    #[serde(rename = "kind")]
    pub format: &'static str,
    pub path: String,
}

/// Imports a mesh as a new document, in millimetres.
#[derive(Serialize)]
pub struct ImportMesh {
    pub path: String,
}

/// Writes the active 3D design to a file.
#[derive(Serialize)]
pub struct ExportDesign {
    /// The format's name in Fusion's API, as in `createSTEPExportOptions`.
    #[serde(rename = "kind")]
    pub format: &'static str,
    pub path: String,
    /// The API's name for a mesh's fineness. A solid format has none.
    pub refinement: Option<&'static str>,
}

/// Zooms the view to fit the design.
#[derive(Serialize)]
pub struct FitView {
    /// The side that the view is turned to before it zooms, by its name in Fusion's API.
    pub orientation: Option<&'static str>,
}

/// Draws the active view into a PNG file.
#[derive(Serialize)]
pub struct CaptureView {
    pub path: String,
    /// The width in pixels.
    pub width: u32,
    /// The height in pixels.
    pub height: u32,
}

/// Lists the projects of the active hub.
#[derive(Serialize)]
pub struct ListProjects {}

/// Returns the project that Fusion's data panel shows.
#[derive(Serialize)]
pub struct GetActiveProject {}

/// Lists one cloud folder.
#[derive(Serialize)]
pub struct ListFolder {
    #[serde(flatten)]
    pub folder: FolderAddress,
    pub with_files: bool,
    /// How long the add-in may spend on reading the files' details.
    pub seconds: f64,
}

/// Makes a cloud folder, and returns its id.
#[derive(Serialize)]
pub struct AddFolder {
    #[serde(flatten)]
    pub parent: FolderAddress,
    pub name: String,
}

/// Opens a cloud file.
#[derive(Serialize)]
pub struct OpenCloudFile {
    #[serde(rename = "file")]
    pub file_id: String,
}

/// Deletes a cloud file.
#[derive(Serialize)]
pub struct DeleteCloudFile {
    #[serde(rename = "file")]
    pub file_id: String,
}

/// The place of a cloud folder.
#[derive(Serialize)]
pub struct FolderAddress {
    #[serde(rename = "project")]
    pub project_id: String,
    /// The names of the folders that lead to it from the project's top.
    pub path: Vec<String>,
}

/// The reply to [`ListProjects`].
#[derive(Deserialize, Serialize, JsonSchema)]
pub struct ProjectList {
    /// The active hub's name.
    hub: String,
    /// The hub's projects.
    pub projects: Vec<Named>,
}

/// The reply to [`ListFolder`].
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct FolderContents {
    pub folders: Vec<Named>,
    pub files: Vec<CloudFile>,
    /// How many files could not be read, and are missing from `files`.
    pub unread: usize,
    /// Whether files are missing because the time ran out.
    pub timed_out: bool,
}

/// A file in the cloud.
#[derive(Clone, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CloudFile {
    /// The file's name, without an extension.
    pub name: String,
    /// Autodesk's id for it.
    pub id: String,
    /// The number of its version.
    pub version_number: u64,
    /// Its extension, such as f3d.
    pub file_extension: String,
    /// When it last changed, in Unix seconds.
    #[serde(skip_serializing_if = "Option::is_none")]
    date_modified: Option<i64>,
    /// Its project's name.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    project: Option<String>,
    /// The folder that holds it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub folder: Option<String>,
}
