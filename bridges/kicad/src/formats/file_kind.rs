//! The files that make up a design. They share one folder and one stem.

use std::path::{Path, PathBuf};

/// The extension of the optional file that holds a board's custom design rules.
pub const RULES_EXTENSION: &str = "kicad_dru";

/// One of the three files that KiCad can open.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FileKind {
    Project,
    Board,
    Schematic,
}

impl FileKind {
    /// Every kind, starting with the one that best stands for a whole design.
    pub const ALL: [Self; 3] = [Self::Project, Self::Board, Self::Schematic];

    /// Returns the kind that a file's extension stands for, in any letter case.
    pub fn of(path: &Path) -> Option<Self> {
        let extension = path.extension()?;
        Self::ALL
            .into_iter()
            .find(|kind| extension.eq_ignore_ascii_case(kind.extension()))
    }

    /// Returns whether `path` has this kind's extension.
    pub fn matches(self, path: &Path) -> bool {
        Self::of(path) == Some(self)
    }

    /// Returns the path of the file of this kind that has the same folder and stem as `file`.
    pub fn beside(self, file: &Path) -> PathBuf {
        file.with_extension(self.extension())
    }

    fn extension(self) -> &'static str {
        match self {
            Self::Project => "kicad_pro",
            Self::Board => "kicad_pcb",
            Self::Schematic => "kicad_sch",
        }
    }
}
