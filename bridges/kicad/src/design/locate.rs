//! Getting from the path that a caller gave to each of a design's files.
//!
//! A *design* is a project, a board and a schematic that share a folder and a file stem.

use std::path::{Path, PathBuf};

use adom_bridge_sdk::{Code, Cx, Error, Result};

use crate::formats::FileKind;
use crate::formats::files::files_in;

/// The most designs that an error lists for a folder that has several.
const MAX_LISTED_DESIGNS: usize = 20;

/// A design, known by one of its files.
#[derive(Clone, Debug)]
pub struct Design {
    named_file: PathBuf,
}

impl Design {
    /// Returns the design that a project, board or schematic file belongs to.
    pub fn of_file(file: PathBuf) -> Self {
        Self { named_file: file }
    }

    /// Finds the design at `path`, which is one of its files or a folder that holds only it.
    pub fn at(path: &Path) -> Result<Self> {
        let metadata = path.metadata().map_err(|error| Error::io(path.display(), error))?;
        if metadata.is_dir() {
            return Self::in_folder(path);
        }
        if FileKind::of(path).is_some() {
            return Ok(Self::of_file(path.into()));
        }

        let message = format!("{} is not a .kicad_pro, .kicad_pcb or .kicad_sch.", path.display());
        Err(Error::invalid(message).hint(
            "KiCad converts an older project when the owner opens and saves it. \
             fusion_board_info reads EAGLE files.",
        ))
    }

    fn in_folder(folder: &Path) -> Result<Self> {
        let files = files_in(folder);
        // This looks for a project, then for a board, and then for a schematic. Schematics come
        // last, since one design may have many schematic files.
        for kind in FileKind::ALL {
            let mut of_kind: Vec<_> = files.iter().filter(|file| kind.matches(file)).collect();
            match of_kind.as_slice() {
                [] => {}
                [file] => return Ok(Self::of_file(file.to_path_buf())),
                _ => {
                    of_kind.truncate(MAX_LISTED_DESIGNS);
                    let error = Error::invalid("The folder holds several designs; name one.");
                    return Err(error.with("designs", of_kind));
                }
            }
        }
        Err(Error::new(Code::NOT_FOUND, format!("{} holds no KiCad design.", folder.display())))
    }

    /// Returns whether the file by which the design was found is of this kind.
    pub fn was_named_by(&self, kind: FileKind) -> bool {
        kind.matches(&self.named_file)
    }

    /// Returns the folder that holds the design's files.
    pub fn folder(&self) -> Option<&Path> {
        self.named_file.parent()
    }

    /// Returns the path of the design's file of this kind, whether or not it exists or may be read.
    pub fn path_of(&self, kind: FileKind) -> PathBuf {
        if self.was_named_by(kind) {
            return self.named_file.clone();
        }
        kind.beside(&self.named_file)
    }

    /// Gets permission to read the design's file of this kind, and returns its path. Fails if the
    /// design has no such file.
    pub async fn file(&self, cx: &Cx, kind: FileKind) -> Result<PathBuf> {
        let path = cx.need_to_read(&self.path_of(kind)).await?;
        if !path.is_file() {
            let message = format!("The design has no {}.", path.display());
            return Err(Error::new(Code::NOT_FOUND, message));
        }
        Ok(path)
    }
}
