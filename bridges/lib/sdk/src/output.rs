//! Where the files that a verb makes go.

use std::path::{Path, PathBuf};

use adom_protocol::bridge::Placement;
use adom_protocol::{Code, Error, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Cx, WritePath};

/// To be flattened into a verb's arguments.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Destination {
    /// A folder on this machine to bring the result to.
    pub save_to: Option<String>,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Made {
    /// On the desktop. file_undo takes them back.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub written: Vec<PathBuf>,
}

impl Destination {
    /// Puts files from the scratch folder into a folder on the desktop, or gives them to the caller, or both.
    pub async fn put_all(
        &self,
        cx: &Cx,
        names: Vec<String>,
        folder: Option<&WritePath>,
    ) -> Result<Made> {
        let place = |name: &String| {
            folder.map(|folder| Placement {
                from: name.clone(),
                to: folder.0.join(name),
                is_setting: false,
            })
        };
        let places: Vec<_> = names.iter().filter_map(place).collect();
        let written = places.iter().map(|place| place.to.clone()).collect();
        if !places.is_empty() {
            cx.write(places).await?;
        }
        if self.save_to.is_some() || folder.is_none() {
            names.into_iter().for_each(|name| cx.deliver(name));
        }
        Ok(Made { written })
    }

    /// The same for one file, and a path that the daemon has already cleared and backed up.
    pub async fn put(&self, cx: &Cx, name: &str, path: Option<&WritePath>) -> Result<Made> {
        if let Some(WritePath(path)) = path.cloned() {
            let made = cx.scratch().join(name);
            cx.blocking(move |_| {
                replace(&made, &path).map_err(|cause| Error::io(path.display(), cause))
            })
            .await?;
        }
        if self.save_to.is_some() || path.is_none() {
            cx.deliver(name);
        }
        Ok(Made { written: path.into_iter().map(|path| path.0.clone()).collect() })
    }
}

impl WritePath {
    /// A name for the file while it is in the scratch folder, which is also what the caller gets it as.
    pub fn name_or(path: Option<&Self>, default: &str) -> Result<String> {
        match path {
            Some(Self(path)) if path.is_dir() => Err(Error::new(
                Code::INVALID_ARGS,
                format!("{} is a folder; name a file in it.", path.display()),
            )),
            _ => Ok(path
                .and_then(|path| path.0.file_name()?.to_str())
                .unwrap_or(default)
                .to_owned()),
        }
    }
}

fn replace(made: &Path, path: &Path) -> std::io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    std::fs::create_dir_all(folder)?;
    let staged = tempfile::NamedTempFile::new_in(folder)?.into_temp_path();
    std::fs::copy(made, &staged)?;
    std::fs::File::options().write(true).open(&staged)?.sync_data()?;
    Ok(staged.persist(path)?)
}
