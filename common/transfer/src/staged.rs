//! A file that is being written, and that nobody sees until it is whole.

use std::ffi::OsStr;
use std::io;

use adom_protocol::{Result, secret};
use cap_std::fs::{Dir, File, OpenOptions};

use crate::Attributes;

/// Gives a hidden name for something that is not whole yet.
pub fn temporary_name() -> String {
    format!(".adom-{}.part", secret::random_hex::<8>())
}

/// A new file in a folder. It has no name where the disk allows that, and otherwise a temporary one.
/// Dropping it before [`Self::publish`] leaves nothing behind.
pub struct Staged<'a> {
    file: File,
    folder: &'a Dir,
    temporary_name: Option<String>,
}

impl<'a> Staged<'a> {
    pub fn new(folder: &'a Dir) -> Result<Self> {
        Self::announced(folder, |_| Ok(()))
    }

    /// If the file needs a temporary name, `announce` hears of it first, so that it can be removed after a crash.
    pub fn announced(folder: &'a Dir, announce: impl FnOnce(&str) -> Result<()>) -> Result<Self> {
        if let Ok(file) = adom_os::create_unnamed_file(folder) {
            return Ok(Self { file: File::from_std(file), folder, temporary_name: None });
        }
        let name = temporary_name();
        announce(&name)?;
        let file =
            folder.open_with(&name, OpenOptions::new().read(true).write(true).create_new(true))?;
        Ok(Self { file, folder, temporary_name: Some(name) })
    }

    pub fn file(&mut self) -> &mut File {
        &mut self.file
    }

    /// Gives a second handle to the file, for what only the standard library can do.
    pub fn std_file(&self) -> io::Result<std::fs::File> {
        Ok(self.file.try_clone()?.into_std())
    }

    /// Gives the file its mode and time.
    pub fn seal(&self, attributes: Attributes) -> io::Result<()> {
        attributes.apply(&self.std_file()?)
    }

    /// Gives the file's temporary name, and makes one as [`Self::announced`] does if it has none.
    pub fn name_temporarily(
        &mut self,
        announce: impl FnOnce(&str) -> Result<()>,
    ) -> Result<String> {
        if let Some(name) = &self.temporary_name {
            return Ok(name.clone());
        }
        let name = temporary_name();
        announce(&name)?;
        adom_os::name_open_file(&self.file, self.folder, name.as_ref())?;
        self.temporary_name = Some(name.clone());
        Ok(name)
    }

    /// Gives the file its real name. Only a file that has a temporary name can take the place of another.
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
        if let Some(name) = &self.temporary_name {
            // It is gone already if the file was moved away under this name.
            let _ = self.folder.remove_file(name);
        }
    }
}
