//! The three kinds of design file.

use std::path::Path;

/// What a design file holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A board's layout.
    Board,
    /// A circuit diagram with all its sheets.
    Schematic,
    /// Symbols, packages and the devices that join them.
    Library,
}

impl Kind {
    /// Every kind, in the order in which they are looked for.
    pub const ALL: [Self; 3] = [Self::Board, Self::Schematic, Self::Library];

    /// Returns the word for this kind, which is also the tag of its XML element.
    pub fn name(self) -> &'static str {
        match self {
            Self::Board => "board",
            Self::Schematic => "schematic",
            Self::Library => "library",
        }
    }

    /// Returns EAGLE's file extension for this kind. Fusion's is the same with an `f` before it.
    pub fn extension(self) -> &'static str {
        match self {
            Self::Board => "brd",
            Self::Schematic => "sch",
            Self::Library => "lbr",
        }
    }

    /// Returns the kind that a file's extension stands for, whether that is EAGLE's or Fusion's.
    pub fn of(path: &Path) -> Option<Self> {
        let extension = path.extension()?.to_str()?.to_lowercase();
        let eagle_extension = extension.trim_start_matches('f');
        Self::ALL.into_iter().find(|kind| kind.extension() == eagle_extension)
    }
}
