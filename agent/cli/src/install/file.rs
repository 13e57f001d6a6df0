//! Reading and replacing files that belong to other programs.

use std::fs::{self, Permissions};
use std::io::ErrorKind;
use std::path::Path;

use adom_protocol::{Code, Error, Result};

use super::report::Outcome;

/// Returns a file's content, or `None` if there is no such file.
pub fn read_if_exists(path: &Path) -> Result<Option<Vec<u8>>> {
    match fs::read(path) {
        Ok(content) => Ok(Some(content)),
        Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(None),
        Err(cause) => Err(cause.into()),
    }
}

/// Replaces a file in one step, and keeps its permissions. A file that already has this content is
/// left alone.
pub fn write_if_changed(path: &Path, content: &[u8]) -> Result<Outcome> {
    let old_content = read_if_exists(path)?;
    if old_content.as_deref() == Some(content) {
        return Ok(Outcome::Unchanged);
    }
    let old_permissions = path.metadata().ok().map(|metadata| metadata.permissions());
    if old_permissions.as_ref().is_some_and(Permissions::readonly) {
        return Err(Error::new(Code::PERMISSION_DENIED, "The file is read-only."));
    }

    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder)?;
    }
    adom_os::store::write(path, content)?;
    if let Some(permissions) = old_permissions {
        fs::set_permissions(path, permissions)?;
    }
    Ok(Outcome::Written)
}
