//! Writing a file so that nobody sees it until it is whole.

use std::ffi::OsStr;
use std::io;

use adom_protocol::{Result, secret};
use cap_std::fs::{Dir, File, OpenOptions};

use crate::Attributes;

/// Returns a new hidden name for something that is not whole yet.
pub fn temporary_name() -> String {
    format!(".adom-{}.part", secret::random_hex::<8>())
}

/// A new file in a folder. If the disk allows unnamed files it has no name, and otherwise it has a
/// temporary name. Dropping it before [`Self::publish`] leaves nothing behind.
pub struct Staged<'a> {
    file: File,
    folder: &'a Dir,
    temporary_name: Option<String>,
}

impl<'a> Staged<'a> {
    /// Makes an empty file in `folder`.
    pub fn new(folder: &'a Dir) -> Result<Self> {
        Self::with_name_hook(folder, |_| Ok(()))
    }

    /// Makes an empty file in `folder`. If it needs a temporary name, `before_naming` is given that
    /// name first, so that the caller can remove the file after a crash.
    pub fn with_name_hook(
        folder: &'a Dir,
        before_naming: impl FnOnce(&str) -> Result<()>,
    ) -> Result<Self> {
        // Many disks do not support unnamed files, so this error is ignored. If it has another
        // cause, making a named file below fails too, and that error is reported.
        if let Ok(file) = adom_os::create_unnamed_file(folder) {
            return Ok(Self { file: File::from_std(file), folder, temporary_name: None });
        }

        let name = temporary_name();
        before_naming(&name)?;
        let mut options = OpenOptions::new();
        options.read(true).write(true).create_new(true);
        let file = folder.open_with(&name, &options)?;
        Ok(Self { file, folder, temporary_name: Some(name) })
    }

    /// Returns the file, which is open for reading and writing.
    pub fn file(&mut self) -> &mut File {
        &mut self.file
    }

    /// Returns a second handle to the file, for what only the standard library can do.
    pub fn std_file(&self) -> io::Result<std::fs::File> {
        Ok(self.file.try_clone()?.into_std())
    }

    /// Gives the file its mode and time.
    pub fn set_attributes(&self, attributes: Attributes) -> io::Result<()> {
        attributes.apply(&self.std_file()?)
    }

    /// Gives the file a temporary name unless it has one, and returns that name.
    ///
    /// `before_naming` works as in [`Self::with_name_hook`].
    pub fn name_temporarily(
        &mut self,
        before_naming: impl FnOnce(&str) -> Result<()>,
    ) -> Result<String> {
        if let Some(name) = &self.temporary_name {
            return Ok(name.clone());
        }

        let name = temporary_name();
        before_naming(&name)?;
        adom_os::name_open_file(&self.file, self.folder, name.as_ref())?;
        self.temporary_name = Some(name.clone());
        Ok(name)
    }

    /// Gives the file its real name.
    ///
    /// If that name is taken, a file with a temporary name replaces what is there, while an unnamed
    /// file fails.
    pub fn publish(mut self, name: &OsStr) -> io::Result<()> {
        adom_os::names::check_new_name(name)?;
        let Some(temporary_name) = &self.temporary_name else {
            return adom_os::name_open_file(&self.file, self.folder, name);
        };
        self.folder.rename(temporary_name, self.folder, name)?;
        self.temporary_name = None;
        Ok(())
    }
}

impl Drop for Staged<'_> {
    fn drop(&mut self) {
        let Some(name) = &self.temporary_name else { return };
        match self.folder.remove_file(name) {
            Ok(()) => {}
            // The caller has moved the file away by its temporary name.
            Err(error) if error.kind() == io::ErrorKind::NotFound => {}
            Err(error) => tracing::warn!(%error, "cannot remove a temporary file"),
        }
    }
}
