//! Fusion's state as the add-in reports it: the open documents and the active workspace.

use adom_bridge_sdk::{Code, Error, Result};
use adom_eagle::Kind;
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};

/// What Fusion is showing at one moment.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct State {
    pub version: String,
    pub startup_complete: bool,
    pub offline: bool,
    pub workspace: Workspace,
    pub documents: Vec<Document>,
}

impl State {
    /// Returns the active document, if any is open.
    pub fn active_document(&self) -> Option<&Document> {
        self.documents.iter().find(|document| document.is_active)
    }

    /// Returns the active document, and fails if none is open.
    pub fn require_document(&self) -> Result<&Document> {
        self.active_document().ok_or_else(|| {
            Error::new(Code::NO_OPEN_DOCUMENT, "Fusion has no document open.")
                .hint("Open one, or give `filePath` if the verb takes it.")
        })
    }

    /// Returns the active electronics editor, and fails unless it is one of `allowed`.
    pub fn require_editor(&self, allowed: &[Kind]) -> Result<Kind> {
        self.require_document()?;
        if let Some(editor) = self.workspace.editor()
            && allowed.contains(&editor)
        {
            return Ok(editor);
        }
        let names: Vec<_> = allowed.iter().map(|kind| kind.name()).collect();
        let error = self.wrong_workspace_error(&format!("the {} editor", names.join(" or ")));
        Err(error.hint(
            "fusion_show_2d_board shows the board, and from there fusion_electron_run \
             {\"command\":\"EDIT .s1\"} the schematic.",
        ))
    }

    /// Returns the active document, and fails if it is shown in an electronics workspace.
    ///
    /// Drawing the viewport of an electronics editor can crash Fusion.
    pub fn require_3d_document(&self) -> Result<&Document> {
        let document = self.require_document()?;
        if self.workspace.is_electronics() {
            let hint =
                "fusion_show_3d_board shows one. fusion_export_board_image draws the 2D board.";
            return Err(self.wrong_workspace_error("a 3D design").hint(hint));
        }
        Ok(document)
    }

    /// Builds the error for a verb that needs another workspace, which `needed` describes.
    pub fn wrong_workspace_error(&self, needed: &str) -> Error {
        let message = format!("This needs {needed}, and Fusion is in {:?}.", self.workspace.name);
        Error::new(Code::WRONG_WORKSPACE, message)
    }
}

/// One of Fusion's modes, such as Design or the board editor. The misspelt ids are Autodesk's own.
#[derive(Deserialize)]
pub struct Workspace {
    id: String,
    pub name: String,
}

impl Workspace {
    /// Returns the kind of document that this workspace edits, if it is an electronics editor.
    pub fn editor(&self) -> Option<Kind> {
        match self.id.as_str() {
            "BoardLayoutEnvironement" => Some(Kind::Board),
            "SchEditorEnvironement" => Some(Kind::Schematic),
            "ElectronEmptyLbrEnvironment"
            | "ElectronFootprintEnvironment"
            | "ElectronSymbolEnvironment"
            | "ElectronDeviceEnvironment" => Some(Kind::Library),
            _ => None,
        }
    }

    /// Says whether this is the overview of an electronics design, which links its editors.
    pub fn is_overview(&self) -> bool {
        self.id == "PCBDesignEnvironement"
    }

    /// Says whether this is an electronics editor or the overview.
    pub fn is_electronics(&self) -> bool {
        self.editor().is_some() || self.is_overview()
    }

    /// Says whether this is the 3D view of a board.
    pub fn is_3d_board(&self) -> bool {
        self.id == "PCB3DEnvironment"
    }
}

/// An open document.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Document {
    /// The position of its tab.
    #[serde(skip_serializing)]
    #[schemars(skip)]
    pub index: usize,
    /// The document's name.
    pub name: String,
    /// The kind of document.
    #[serde(
        rename(serialize = "type", deserialize = "products"),
        deserialize_with = "kind_of_products"
    )]
    pub kind: DocumentKind,
    /// Whether it is the active document.
    pub is_active: bool,
    /// Whether it has unsaved changes.
    pub is_modified: bool,
    /// Whether it has ever been saved to the cloud.
    pub is_saved: bool,
}

impl Document {
    /// Returns the tab by which the add-in finds this document.
    pub fn tab(&self) -> Tab {
        Tab { index: self.index, name: self.name.clone() }
    }
}

/// A document's tab. The add-in checks the name, in case the tabs have moved since they were read.
#[derive(Serialize)]
pub struct Tab {
    index: usize,
    name: String,
}

/// The kind of a document.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub enum DocumentKind {
    #[serde(rename = "PCB")]
    Board,
    Schematic,
    Library,
    Electronics,
    FusionDesign,
    Drawing,
    Other,
}

impl DocumentKind {
    /// Returns the extension that such a document's file has in the cloud.
    pub fn extension(self) -> Option<&'static str> {
        match self {
            Self::Board => Some("fbrd"),
            Self::Schematic => Some("fsch"),
            Self::Library => Some("flbr"),
            Self::Electronics => Some("fprj"),
            Self::FusionDesign => Some("f3d"),
            Self::Drawing => Some("f2d"),
            Self::Other => None,
        }
    }
}

/// Fusion's API calls each body of data in a document, such as its 3D design, a *product*. These
/// are the classes of product that decide a document's kind. If it has several, the first wins.
const KINDS_BY_CLASS: [(&str, DocumentKind); 6] = [
    ("EcadDesign", DocumentKind::Electronics),
    ("Board", DocumentKind::Board),
    ("Schematic", DocumentKind::Schematic),
    ("Library", DocumentKind::Library),
    ("Drawing", DocumentKind::Drawing),
    ("Design", DocumentKind::FusionDesign),
];

/// Reads a document's kind from its list of product classes, such as `adsk::electron::Board`.
fn kind_of_products<'de, D: Deserializer<'de>>(deserializer: D) -> Result<DocumentKind, D::Error> {
    let products = Vec::<String>::deserialize(deserializer)?;
    let classes: Vec<_> = products.iter().filter_map(|path| path.rsplit("::").next()).collect();
    for (class, kind) in KINDS_BY_CLASS {
        if classes.contains(&class) {
            return Ok(kind);
        }
    }
    Ok(DocumentKind::Other)
}

/// The result fields that say what Fusion is showing.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ActiveView {
    /// The active document's name.
    active_document: Option<String>,
    /// The active workspace's name.
    active_workspace: String,
}

impl From<State> for ActiveView {
    fn from(state: State) -> Self {
        Self {
            active_document: state.active_document().map(|document| document.name.clone()),
            active_workspace: state.workspace.name,
        }
    }
}
