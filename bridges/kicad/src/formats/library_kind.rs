//! The two kinds of library, and the names that KiCad uses for each.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What a library holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum LibraryKind {
    /// Schematic symbols. The library is usually one file.
    #[serde(rename = "symbol", alias = "symbols")]
    Symbols,
    /// Footprints. The library is a folder with a file for each.
    #[serde(rename = "footprint", alias = "footprints")]
    Footprints,
}

impl LibraryKind {
    /// Both kinds.
    pub const ALL: [Self; 2] = [Self::Symbols, Self::Footprints];

    /// Returns the name of the file that lists the libraries of this kind.
    pub fn table_file(self) -> &'static str {
        match self {
            Self::Symbols => "sym-lib-table",
            Self::Footprints => "fp-lib-table",
        }
    }

    /// Returns the head of the list in that file.
    pub fn table_head(self) -> &'static str {
        match self {
            Self::Symbols => "sym_lib_table",
            Self::Footprints => "fp_lib_table",
        }
    }

    /// Returns the extension of the files that hold the symbols or the footprints.
    pub fn extension(self) -> &'static str {
        match self {
            Self::Symbols => "kicad_sym",
            Self::Footprints => "kicad_mod",
        }
    }
}
