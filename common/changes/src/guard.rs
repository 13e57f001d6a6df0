//! The decisions that an editor leaves to the program that uses it.
//!
//! A change *displaces* the file that it replaces or deletes. To *keep* a file is to put it in the
//! [`crate::Store`], from which an undo can bring it back.

use std::path::Path;

use adom_protocol::Result;
use cap_std::fs::{File, Metadata};

/// The use to which a path is put.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// It is read or listed.
    Read,
    /// It is made, changed, moved or deleted.
    Write,
}

/// The policy under which an [`crate::Editor`] works. Each default method allows everything.
pub trait Guard {
    /// Returns a number for the next change, higher than any before.
    fn next_number(&self) -> i64;

    /// Refuses a path that may not be used. `metadata` describes what is there, if anything.
    fn check(&self, _path: &Path, _metadata: Option<&Metadata>, _access: Access) -> Result<()> {
        Ok(())
    }

    /// Refuses a path where a symbolic link may not be put.
    fn check_link(&self, _path: &Path) -> Result<()> {
        Ok(())
    }

    /// Refuses content that may not be put at `path`.
    fn check_content(&self, _path: &Path, _content: &mut File) -> Result<()> {
        Ok(())
    }

    /// Says whether there is room to keep `bytes` more, when the editor has kept `kept_so_far`.
    fn has_room(&self, _bytes: u64, _kept_so_far: u64) -> bool {
        true
    }

    /// Refuses to let the content at `path` be displaced without being kept.
    fn check_loss(&self, _path: &Path) -> Result<()> {
        Ok(())
    }

    /// Says whether a replaced file must stay the same file, with its owner and its hard links.
    ///
    /// If not, a new file takes its place, with whichever of its properties can be copied. It is
    /// then overwritten in place only if a program is writing to it or its folder is read-only.
    fn preserves_file_identity(&self) -> bool {
        true
    }

    /// Fails once the call has been cancelled or has timed out.
    fn check_stopped(&self) -> Result<()> {
        Ok(())
    }
}
