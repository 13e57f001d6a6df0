//! What the add-in can be asked, and what it answers. Each is a function of that name in `AdomBridge.py`.

use adom_bridge_sdk::{Code, Error, Result};
use adom_eagle::Kind;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Serialize)]
#[serde(tag = "operation", content = "arguments", rename_all = "snake_case")]
pub enum Operation {
    State,
    CloudFile {
        index: usize,
        name: String,
    },
    Text {
        command: String,
    },
    Activate {
        index: usize,
        name: String,
    },
    Save {
        index: usize,
        name: String,
        description: String,
    },
    SaveAs {
        index: usize,
        name: String,
        new_name: String,
        project: String,
        path: Vec<String>,
        description: String,
    },
    Discard {
        index: usize,
        name: String,
        may_be_modified: bool,
    },
    ImportSolid {
        kind: &'static str,
        path: String,
    },
    ImportMesh {
        path: String,
    },
    Export {
        kind: &'static str,
        path: String,
        refinement: Option<&'static str>,
    },
    View {
        orientation: Option<String>,
    },
    Capture {
        path: String,
        width: u32,
        height: u32,
    },
    Projects,
    ActiveProject,
    ListFolder {
        project: String,
        path: Vec<String>,
        with_files: bool,
        seconds: f64,
    },
    AddFolder {
        project: String,
        path: Vec<String>,
        name: String,
    },
    OpenFile {
        file: String,
    },
    DeleteFile {
        file: String,
    },
    Missing {
        names: Vec<String>,
    },
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct State {
    pub version: String,
    pub startup_complete: bool,
    pub offline: bool,
    pub workspace: Workspace,
    pub documents: Vec<Document>,
}

#[derive(Deserialize)]
pub struct Workspace {
    pub id: String,
    pub name: String,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Document {
    #[serde(skip_serializing)]
    #[schemars(skip)]
    pub index: usize,
    pub name: String,
    #[serde(
        rename(serialize = "type", deserialize = "products"),
        deserialize_with = "kind_of_products"
    )]
    pub kind: DocumentKind,
    pub is_active: bool,
    pub is_modified: bool,
    /// It has been saved to the cloud at some time.
    pub is_saved: bool,
}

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
    /// Of its file in the cloud.
    pub fn extension(self) -> Option<&'static str> {
        ["fbrd", "fsch", "flbr", "fprj", "f3d", "f2d"]
            .get(self as usize)
            .copied()
    }
}

/// From the products' classes, such as `adsk::electron::Board`.
fn kind_of_products<'de, D: serde::Deserializer<'de>>(
    products: D,
) -> Result<DocumentKind, D::Error> {
    use DocumentKind::*;
    let (products, classes) = (
        Vec::<String>::deserialize(products)?,
        [
            ("EcadDesign", Electronics),
            ("Board", Board),
            ("Schematic", Schematic),
            ("Library", Library),
            ("Drawing", Drawing),
            ("Design", FusionDesign),
        ],
    );
    let found = classes.into_iter().find(|(class, _)| {
        products
            .iter()
            .any(|product| product.rsplit("::").next() == Some(class))
    });
    Ok(found.map_or(Other, |(_, kind)| kind))
}

impl Workspace {
    /// The editor that it is. Autodesk's ids are spelt this way.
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

    pub fn is_overview(&self) -> bool {
        self.id == "PCBDesignEnvironement"
    }

    pub fn is_3d_board(&self) -> bool {
        self.id == "PCB3DEnvironment"
    }
}

impl State {
    pub fn active(&self) -> Result<&Document> {
        let active = self.documents.iter().find(|document| document.is_active);
        active.ok_or_else(|| {
            Error::new(Code::NO_OPEN_DOCUMENT, "Fusion has no document open.")
                .hint("Open one, or give `filePath` if the verb takes it.")
        })
    }

    /// The active editor, which must be one of these.
    pub fn require_editor(&self, wanted: &[Kind]) -> Result<Kind> {
        self.active()?;
        self.workspace.editor().filter(|editor| wanted.contains(editor)).ok_or_else(|| {
            let needed = Vec::from_iter(wanted.iter().map(|kind| kind.word())).join(" or ");
            self.wrong_workspace(&format!("the {needed} editor"))
                .hint(r#"fusion_show_2d_board shows the board, and from there fusion_electron_run {"command":"EDIT .s1"} the schematic."#)
        })
    }

    pub fn wrong_workspace(&self, needed: &str) -> Error {
        Error::new(
            Code::WRONG_WORKSPACE,
            format!("This needs {needed}, and Fusion is in {:?}.", self.workspace.name),
        )
    }
}
