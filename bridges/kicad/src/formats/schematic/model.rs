//! A schematic that has been read, and lookups of its sheets and parts.
//!
//! One file may serve as a sheet several times, and each such *use* has references of its own.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use adom_assembly::Point;
use adom_bridge_sdk::{Code, Error, Result};
use schemars::JsonSchema;
use serde::Serialize;

/// The most sheets that an error lists.
const MAX_LISTED_SHEETS: usize = 50;

/// The content of all of a schematic's sheets.
#[derive(Default)]
pub struct Schematic {
    /// The title in the root sheet's title block.
    pub title: String,
    /// Every use of a sheet. The root is first, and a parent comes before its children.
    pub sheets: Vec<Sheet>,
    /// Every unit that is drawn, in order of reference.
    pub symbols: Vec<Symbol>,
    /// The text of each label, by the label's id.
    pub labels: HashMap<String, String>,
    /// The path of the first sheet whose file name uses a variable. `kicad-cli` skips such a sheet.
    pub sheet_with_variable: Option<String>,
}

/// One use of a sheet.
#[derive(Clone, Default, Serialize, JsonSchema)]
pub struct Sheet {
    /// The sheet's path, such as /power/.
    #[serde(rename = "sheet")]
    pub path: String,
    /// Its page number.
    pub page: String,
    /// The file that holds it.
    pub file: PathBuf,
    /// The sheet's path, made of the sheets' ids in place of their names. KiCad keeps each use's
    /// references under it.
    #[serde(skip)]
    pub id_path: String,
    /// Whether this sheet or one above it is flagged "do not populate".
    #[serde(skip)]
    pub(super) is_dnp: bool,
}

/// One unit of a part, such as one gate of a quad op-amp, in one use of a sheet.
pub struct Symbol {
    pub reference: String,
    pub value: String,
    pub footprint: String,
    /// The symbol's name in its library, as `Library:Name`.
    pub library_id: String,
    /// Which of the part's units this is, counting from 1.
    pub unit: String,
    /// The text of each other field that is filled in.
    pub fields: BTreeMap<String, String>,
    /// Whether the symbol or its sheet is flagged "do not populate".
    pub is_dnp: bool,
    pub position: Point,
    /// The index of its sheet in [`Schematic::sheets`].
    pub sheet_index: usize,
    /// The symbol's id, which all the uses of its sheet share.
    pub id: String,
    pub pin_ids: Vec<String>,
}

impl Sheet {
    /// Returns how deep the sheet is in the hierarchy, where a top sheet is at 1.
    pub(super) fn depth(&self) -> usize {
        self.id_path.matches('/').count()
    }

    /// Returns whether no other sheet contains this one.
    pub fn is_top(&self) -> bool {
        self.depth() <= 1
    }
}

impl Symbol {
    /// Returns whether this is a power symbol or a flag, which stands for no physical part.
    pub fn is_power(&self) -> bool {
        self.reference.starts_with('#')
    }
}

impl Schematic {
    /// Returns the file of the root sheet.
    pub fn root_file(&self) -> &Path {
        match self.sheets.first() {
            Some(root) => &root.file,
            None => Path::new(""),
        }
    }

    /// Returns the sheet that has the id `child_id` in the file `parent_file`.
    pub fn child_sheet(&self, parent_file: &Path, child_id: &str) -> Option<&Sheet> {
        let parent = self.sheets.iter().find(|sheet| sheet.file == parent_file)?;
        let id_path = format!("{}/{child_id}", parent.id_path);
        self.sheets.iter().find(|sheet| sheet.id_path == id_path)
    }

    /// Returns one unit of each physical part.
    pub fn parts(&self) -> impl Iterator<Item = &Symbol> {
        // Unnumbered symbols share a reference such as `R?`, but are different parts.
        let is_same_part = |first: &Symbol, second: &Symbol| {
            first.reference == second.reference && !first.reference.ends_with('?')
        };
        // The symbols are in order of reference, so a part's units are next to each other.
        let first_units = self.symbols.chunk_by(is_same_part).filter_map(|units| units.first());
        first_units.filter(|symbol| !symbol.is_power())
    }

    /// Finds a sheet by its path, its page number or its name, and returns its index.
    pub fn find_sheet(&self, wanted: &str) -> Result<usize> {
        let normalized = wanted.trim_matches('/').to_lowercase();
        let by_path_or_page = self.sheets.iter().position(|sheet| {
            sheet.path.trim_matches('/').to_lowercase() == normalized || sheet.page == normalized
        });
        let path_ending = format!("/{normalized}/");
        let by_name = self
            .sheets
            .iter()
            .position(|sheet| sheet.path.to_lowercase().ends_with(&path_ending));
        if let Some(index) = by_path_or_page.or(by_name) {
            return Ok(index);
        }

        let listed = self.sheets.iter().take(MAX_LISTED_SHEETS);
        let paths: Vec<_> = listed.map(|sheet| &sheet.path).collect();
        let message = format!("There is no sheet {wanted:?}.");
        Err(Error::new(Code::NOT_FOUND, message).with("sheets", paths))
    }
}
