//! The few settings of a project file that the bridge needs.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use adom_log::LogError;
use serde::Deserialize;

use super::FileKind;
use super::files::{folder_of, read_text, without_byte_order_mark};

/// The content of a `.kicad_pro`.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Project {
    /// The variables that any text of the design may use, as in `${REVISION}`.
    pub text_variables: BTreeMap<String, String>,
    pub schematic: SchematicSettings,
}

/// What a project says of its schematic.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct SchematicSettings {
    /// From KiCad 10, a schematic may have several top sheets. Before that, this is empty.
    pub top_level_sheets: Vec<TopSheet>,
}

/// A sheet that no other sheet contains.
#[derive(Deserialize)]
pub struct TopSheet {
    pub name: String,
    /// The sheet's file, relative to the project's folder.
    pub filename: String,
}

impl Project {
    /// Reads the project that a board or a schematic belongs to. If there is none that can be
    /// read, every setting is empty.
    pub fn beside(file: &Path) -> Self {
        let text = read_text(&FileKind::Project.beside(file));
        let Some(text) = text.or_debug("cannot read the design's project file") else {
            return Self::default();
        };
        let project = serde_json::from_str(without_byte_order_mark(&text));
        project
            .or_debug("cannot parse the design's project file")
            .unwrap_or_default()
    }
}

/// Finds the root sheet of a board's schematic. From KiCad 10 it need not have the board's stem.
pub fn schematic_of_board(board: &Path) -> Option<PathBuf> {
    let mut candidates = vec![FileKind::Schematic.beside(board)];
    for sheet in Project::beside(board).schematic.top_level_sheets {
        candidates.push(folder_of(board).join(sheet.filename));
    }
    candidates.into_iter().find(|file| file.is_file())
}
