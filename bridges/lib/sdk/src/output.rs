//! Sending the files that a verb makes to the desktop, to the caller, or to both.
//!
//! A verb makes its files in the call's scratch folder, [`Cx::scratch`]. `saveTo` is a folder on
//! the caller's machine.

use std::io;
use std::path::{Path, PathBuf};

use adom_protocol::bridge::Placement;
use adom_protocol::{Error, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Cx, WritePath};

/// The `saveTo` argument of a verb that makes files. Flatten it into the verb's arguments.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Destination {
    /// A folder on this machine to bring the result to.
    pub save_to: Option<String>,
}

/// The `written` field of a verb that makes files. Flatten it into the verb's result.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SavedFiles {
    /// The files written on the desktop. file_undo takes them back.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub written: Vec<PathBuf>,
}

impl Destination {
    /// Saves the files of the scratch folder that `names` lists.
    ///
    /// They go into `folder` on the desktop, if there is one. They go to the caller if the caller
    /// gave `saveTo`, or gave no folder.
    pub async fn put_all(
        &self,
        cx: &Cx,
        names: Vec<String>,
        folder: Option<&WritePath>,
    ) -> Result<SavedFiles> {
        let mut placements = Vec::new();
        if let Some(WritePath(folder)) = folder {
            for name in &names {
                let to = folder.join(name);
                placements.push(Placement { from: name.clone(), to, is_setting: false });
            }
        }
        let written = placements.iter().map(|placement| placement.to.clone()).collect();
        if !placements.is_empty() {
            cx.write(placements).await?;
        }

        if self.save_to.is_some() || folder.is_none() {
            for name in names {
                cx.deliver(name);
            }
        }
        Ok(SavedFiles { written })
    }

    /// Saves the one file of the scratch folder that is called `name`.
    ///
    /// It goes to `path` on the desktop, if there is one. It goes to the caller if the caller gave
    /// `saveTo`, or gave no path.
    pub async fn put(&self, cx: &Cx, name: &str, path: Option<&WritePath>) -> Result<SavedFiles> {
        let mut written = Vec::new();
        if let Some(WritePath(path)) = path {
            // `Cx::write` is not needed, since the daemon has already permitted this path and
            // backed up its file.
            let source = cx.scratch().join(name);
            let target = path.clone();
            cx.blocking(move |_| {
                copy_atomically(&source, &target)
                    .map_err(|cause| Error::io(target.display(), cause))
            })
            .await?;
            written.push(path.clone());
        }

        if self.save_to.is_some() || path.is_none() {
            cx.deliver(name);
        }
        Ok(SavedFiles { written })
    }
}

/// Copies a file so that `target` holds either its old content or all of the new.
fn copy_atomically(source: &Path, target: &Path) -> io::Result<()> {
    let folder = target.parent().unwrap_or(target);
    std::fs::create_dir_all(folder)?;

    let staged = tempfile::NamedTempFile::new_in(folder)?.into_temp_path();
    std::fs::copy(source, &staged)?;
    std::fs::File::options().write(true).open(&staged)?.sync_data()?;
    staged.persist(target)?;
    Ok(())
}
