//! Finding things by the names that a caller gives, and making names that a disk accepts.

use adom_bridge_sdk::text::clipped;
use adom_bridge_sdk::{Code, Error, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The most names that an error lists as the caller's choices.
pub const MAX_LISTED_NAMES: usize = 30;
const MAX_FILE_NAME_LENGTH: usize = 150;

/// A hub, project, folder or file in the cloud.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Named {
    /// Autodesk's id for it.
    pub id: String,
    /// Its name.
    pub name: String,
}

/// Finds the one item called `wanted`. Letter case is ignored unless some item matches exactly.
///
/// `kind` is the word for an item in an error, such as "folder".
pub fn find_by_name<T>(
    kind: &str,
    wanted: &str,
    items: Vec<T>,
    name_of: impl Fn(&T) -> &str,
) -> Result<T> {
    let has_exact_match = items.iter().any(|item| name_of(item) == wanted);
    let (mut matches, others): (Vec<_>, Vec<_>) = items.into_iter().partition(|item| {
        if has_exact_match {
            name_of(item) == wanted
        } else {
            name_of(item).to_lowercase() == wanted.to_lowercase()
        }
    });

    if matches.len() > 1 {
        let message = format!("{} {kind}s are called {wanted:?}.", matches.len());
        return Err(
            Error::new(Code::AMBIGUOUS_NAME, message).hint("Give its id, or its extension.")
        );
    }
    matches.pop().ok_or_else(|| {
        let names: Vec<_> = others.iter().take(MAX_LISTED_NAMES).map(name_of).collect();
        Error::new(Code::NOT_FOUND, format!("There is no {kind} {wanted:?}.")).with("names", names)
    })
}

/// Finds the one folder called `wanted`, as [`find_by_name`] does.
pub fn find_folder(wanted: &str, folders: Vec<Named>) -> Result<Named> {
    find_by_name("folder", wanted, folders, |folder| &folder.name)
}

/// Splits a cloud path such as `Boards/Rev B` into the names of its folders.
pub fn folder_names(path: Option<&str>) -> Vec<&str> {
    let path = path.unwrap_or_default();
    path.split('/').filter(|name| !name.trim().is_empty()).collect()
}

/// Compares a file's extension with one that a caller gave, with or without its dot.
pub fn is_same_extension(extension: &str, given: &str) -> bool {
    extension.eq_ignore_ascii_case(given.trim_start_matches('.'))
}

/// Turns text that Autodesk or a designer chose into a file name that every disk accepts.
pub fn safe_file_name(text: &str) -> String {
    let name = clipped(text, MAX_FILE_NAME_LENGTH).replace(is_forbidden_in_file_name, "_");
    match name.trim_matches(['.', ' ']) {
        "" => "file".to_owned(),
        trimmed => trimmed.to_owned(),
    }
}

fn is_forbidden_in_file_name(character: char) -> bool {
    character.is_control() || r#"/\:*?"<>|"#.contains(character)
}
