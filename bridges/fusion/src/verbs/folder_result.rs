//! The result that the two verbs for making a cloud folder share.

use adom_bridge_sdk::{Code, Result};
use schemars::JsonSchema;
use serde::Serialize;

use crate::names::{self, Named};

/// A folder that was asked for.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FolderResult {
    /// The folder's id.
    folder_id: String,
    /// False if the folder was there already.
    created: bool,
}

impl FolderResult {
    /// Returns the result for the folder called `name`, if that is one of `siblings` already.
    pub fn existing(name: &str, siblings: Vec<Named>) -> Result<Option<Self>> {
        match names::find_folder(name, siblings) {
            Ok(folder) => Ok(Some(Self { folder_id: folder.id, created: false })),
            Err(error) if error.code == Code::NOT_FOUND => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// Returns the result for a folder that has just been made.
    pub fn created(folder_id: String) -> Self {
        Self { folder_id, created: true }
    }
}
