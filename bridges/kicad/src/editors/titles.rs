//! Telling from a window's title which editor it is, in any language that KiCad has.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use adom_bridge_sdk::{Cx, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::formats::FileKind;
use crate::formats::files::files_in;
use crate::installation::Kicad;

/// The name that each editor's title ends with, in English.
const ENGLISH_NAMES: [(&str, Editor); 5] = [
    ("PCB Editor", Editor::Board),
    ("Schematic Editor", Editor::Schematic),
    ("Symbol Editor", Editor::Symbol),
    ("Footprint Editor", Editor::Footprint),
    ("3D Viewer", Editor::Viewer),
];

/// A kind of KiCad window.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Editor {
    /// The project manager.
    Project,
    /// The PCB editor.
    Board,
    /// The schematic editor.
    Schematic,
    /// The symbol editor.
    Symbol,
    /// The footprint editor.
    Footprint,
    /// The 3D viewer.
    #[serde(rename = "3d")]
    Viewer,
    /// Any other window.
    Dialog,
}

impl Editor {
    /// Returns whether this editor holds a project, a board or a schematic.
    pub fn holds_design(self) -> bool {
        matches!(self, Self::Project | Self::Board | Self::Schematic)
    }
}

impl From<FileKind> for Editor {
    fn from(kind: FileKind) -> Self {
        match kind {
            FileKind::Project => Self::Project,
            FileKind::Board => Self::Board,
            FileKind::Schematic => Self::Schematic,
        }
    }
}

/// The editor that each name stands for.
pub struct EditorNames {
    by_name: HashMap<String, Editor>,
}

#[derive(Default)]
struct EditorNamesCache(OnceLock<Arc<EditorNames>>);

impl EditorNames {
    /// Returns the English names alone.
    pub fn english() -> Self {
        Self {
            by_name: ENGLISH_NAMES.map(|(name, editor)| (name.to_owned(), editor)).into(),
        }
    }

    /// Returns the names in every language. KiCad's translations are read only the first time.
    pub async fn load(cx: &Cx, kicad: &Kicad) -> Result<Arc<Self>> {
        let kicad = kicad.clone();
        cx.blocking(move |cx| {
            let cache = cx.host.state::<EditorNamesCache>();
            let names = cache.0.get_or_init(|| Arc::new(Self::read_translations(&kicad)));
            Ok(names.clone())
        })
        .await
    }

    fn read_translations(kicad: &Kicad) -> Self {
        let mut names = HashMap::new();
        for path in catalog_paths(kicad) {
            // Most of the paths do not exist, since each system uses only one of the layouts.
            let Ok(bytes) = std::fs::read(path) else { continue };
            names.extend(Catalog { bytes: &bytes }.editor_names());
        }
        names.extend(Self::english().by_name);
        Self { by_name: names }
    }

    /// Returns the editor whose title ends with `name`.
    pub fn editor_named(&self, name: &str) -> Editor {
        // The project manager's name is like "KiCad 9.0" in every language.
        let version = name.strip_prefix("KiCad ").unwrap_or_default();
        let is_project_manager = version.starts_with(|c: char| c.is_ascii_digit());
        match self.by_name.get(name) {
            Some(editor) => *editor,
            None if is_project_manager => Editor::Project,
            None => Editor::Dialog,
        }
    }
}

/// Returns every path at which the translations into some language may be.
fn catalog_paths(kicad: &Kicad) -> Vec<PathBuf> {
    let mut paths = Vec::new();
    // Depending on the system, the languages are in KiCad's own `internat` folder, or in the shared
    // `locale` folder beside KiCad's.
    for folder in ["internat", "../locale"] {
        for language in files_in(&kicad.stock_folder().join(folder)) {
            paths.push(language.join("kicad.mo"));
            paths.push(language.join("LC_MESSAGES/kicad.mo"));
        }
    }
    paths
}

/// The content of a gettext `.mo` file.
///
/// Its header locates two tables, one of original texts and one of their translations. Each entry
/// of a table is a text's length followed by its offset.
struct Catalog<'a> {
    bytes: &'a [u8],
}

impl Catalog<'_> {
    // The offsets of the header's fields.
    const ENTRY_COUNT_FIELD: usize = 8;
    const ORIGINALS_TABLE_FIELD: usize = 12;
    const TRANSLATIONS_TABLE_FIELD: usize = 16;

    const NUMBER_SIZE: usize = 4;
    const ENTRY_SIZE: usize = 2 * Self::NUMBER_SIZE;

    /// Returns the translated names of the editors.
    fn editor_names(&self) -> Vec<(String, Editor)> {
        // A damaged header may claim more entries than the file has bytes.
        let count = self
            .number_at(Self::ENTRY_COUNT_FIELD)
            .unwrap_or(0)
            .min(self.bytes.len());
        (0..count).filter_map(|index| self.editor_name_at(index)).collect()
    }

    /// Returns the translation at `index`, if its original is the name of an editor.
    fn editor_name_at(&self, index: usize) -> Option<(String, Editor)> {
        let original = self.text_at(Self::ORIGINALS_TABLE_FIELD, index)?;
        let (_, editor) = ENGLISH_NAMES.iter().find(|(name, _)| name.as_bytes() == original)?;
        let translation = self.text_at(Self::TRANSLATIONS_TABLE_FIELD, index)?;
        Some((String::from_utf8_lossy(translation).into_owned(), *editor))
    }

    fn text_at(&self, table_field: usize, index: usize) -> Option<&[u8]> {
        let table_start = self.number_at(table_field)?;
        let entry = table_start + index * Self::ENTRY_SIZE;
        let length = self.number_at(entry)?;
        let offset = self.number_at(entry + Self::NUMBER_SIZE)?;
        self.bytes.get(offset..)?.get(..length)
    }

    fn number_at(&self, offset: usize) -> Option<usize> {
        let bytes = self.bytes.get(offset..)?.first_chunk()?;
        Some(u32::from_le_bytes(*bytes) as usize)
    }
}
