//! Noticing that a design was saved again after a result was computed from it.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use adom_bridge_sdk::{Code, Error, Result};

use crate::formats::schematic::Schematic;
use crate::formats::{FileKind, RULES_EXTENSION};

/// The state that some files were in at one time. A file that was missing has no stamp.
#[derive(Clone, Default)]
pub struct FileStamps {
    files: Vec<(PathBuf, Option<Stamp>)>,
}

#[derive(Clone, Copy, PartialEq)]
struct Stamp {
    modified: SystemTime,
    size: u64,
}

impl Stamp {
    fn of(file: &Path) -> Option<Self> {
        let metadata = file.metadata().ok()?;
        Some(Self { modified: metadata.modified().ok()?, size: metadata.len() })
    }
}

impl FileStamps {
    /// Stamps a board or a schematic, and the project, schematic and design rules beside it.
    pub fn of_design(file: &Path) -> Self {
        let mut stamps = Self::default();
        stamps.add(file.into());
        stamps.add(FileKind::Project.beside(file));
        stamps.add(FileKind::Schematic.beside(file));
        stamps.add(file.with_extension(RULES_EXTENSION));
        stamps
    }

    /// Stamps the file of each of a schematic's sheets as well.
    pub fn add_sheets(&mut self, schematic: &Schematic) {
        for sheet in &schematic.sheets {
            self.add(sheet.file.clone());
        }
    }

    fn add(&mut self, file: PathBuf) {
        let stamp = Stamp::of(&file);
        self.files.push((file, stamp));
    }

    /// Returns whether every file is still as it was when it was stamped.
    pub fn are_current(&self) -> bool {
        self.files.iter().all(|(file, stamp)| Stamp::of(file) == *stamp)
    }

    /// Fails if any file has changed since it was stamped.
    pub fn require_current(&self) -> Result<()> {
        if self.are_current() {
            return Ok(());
        }
        let message = "The design was saved again while it was being read.";
        Err(Error::new(Code::DESIGN_CHANGED, message).hint("Call again."))
    }
}
