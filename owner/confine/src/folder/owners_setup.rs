//! What the owner's own git and shell take from a folder, beyond the names that are always obeyed.
//!
//! A repository may keep its hooks under any name, by a setting or by a link. And a folder of the
//! project may be on the owner's `PATH`. A command must not write to those places either.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::SystemTime;

use adom_changes::paths::resolve;
use adom_log::LogError;
use parking_lot::Mutex;

use super::git_config::{self, Setting};
use crate::request::Host;
use crate::toolchains::search_path;

/// The settings with which a command's commits look as the owner's own would.
const SHARED_KEYS: &[&str] = &["user.name", "user.email", "init.defaultbranch", "core.autocrlf"];
const MAX_REMEMBERED_FOLDERS: usize = 512;
/// Git would leave its housekeeping in the background, where it is killed when the command ends.
const NO_BACKGROUND_WORK: &str =
    "[gc]\n\tautoDetach = false\n[maintenance]\n\tautoDetach = false\n";

/// The settings of each folder, which are remembered because reading them starts a program.
static REMEMBERED: LazyLock<Mutex<HashMap<PathBuf, Remembered>>> = LazyLock::new(Mutex::default);

struct Remembered {
    /// When each of the usual config files had last been changed.
    file_times: Vec<Option<SystemTime>>,
    settings: Vec<Setting>,
}

/// The owner's setup for one folder.
pub struct OwnersSetup {
    /// The text of a global git config for the command, which has none of the owner's credentials.
    pub git_config: String,
    /// The files and folders inside the folder from which the owner's tools run things.
    pub obeyed_places: Vec<PathBuf>,
}

impl OwnersSetup {
    /// Looks at the folder, and at git's settings for it and for the `repositories` in it. It blocks.
    pub fn find(
        folder: &Path,
        repositories: &[PathBuf],
        user_home: &Path,
        host: &dyn Host,
    ) -> Self {
        let settings = git_settings(folder, user_home);

        let mut places = search_path();
        places.extend(obeyed_by_git(folder, &settings));
        for nested in repositories.iter().filter(|repository| *repository != folder) {
            places.extend(obeyed_by_git(nested, &git_settings(nested, user_home)));
        }
        // A link such as `.vscode` makes its target as powerful as itself.
        let mut top_links = links_in(folder);
        top_links.retain(|link| host.refuses_write(&link.join("file")).is_some());
        places.extend(top_links);

        let mut obeyed_places: Vec<_> =
            places.iter().filter_map(|place| resolve(place).ok()).collect();
        // The usual folder of hooks has a rule of its own, which lets git put its samples there.
        obeyed_places.retain(|place| {
            place.starts_with(folder) && place != folder && !place.ends_with(".git/hooks")
        });
        Self { git_config: shared_config(&settings), obeyed_places }
    }
}

/// Lists the places from which git takes hooks and further settings for the repository at `top`.
fn obeyed_by_git(top: &Path, settings: &[Setting]) -> Vec<PathBuf> {
    let mut places = Vec::new();
    let mut hook_folders = vec![top.join(".git/hooks")];
    for Setting { key, value } in settings {
        if key == "core.hookspath" {
            hook_folders.push(top.join(value));
        } else if key.starts_with("include") && key.ends_with(".path") {
            places.push(top.join(".git").join(value));
        }
    }
    for hooks in hook_folders {
        places.extend(links_in(&hooks));
        places.push(hooks);
    }
    places
}

fn git_settings(folder: &Path, user_home: &Path) -> Vec<Setting> {
    let files = [
        user_home.join(".gitconfig"),
        user_home.join(".config/git/config"),
        folder.join(".git/config"),
    ];
    let file_times: Vec<_> = files.iter().map(|file| adom_os::modified_time(file)).collect();
    if let Some(remembered) = REMEMBERED.lock().get(folder)
        && remembered.file_times == file_times
    {
        return remembered.settings.clone();
    }

    let settings = git_config::in_force(folder).or_debug("cannot read git's settings");
    let settings = settings.unwrap_or_default();
    let mut all = REMEMBERED.lock();
    if all.len() >= MAX_REMEMBERED_FOLDERS {
        all.clear();
    }
    all.insert(folder.to_owned(), Remembered { file_times, settings: settings.clone() });
    settings
}

fn shared_config(settings: &[Setting]) -> String {
    let mut text = NO_BACKGROUND_WORK.to_owned();
    for Setting { key, value } in settings {
        let Some((section, name)) = key.split_once('.') else { continue };
        if SHARED_KEYS.contains(&key.as_str()) {
            let quoted = value.replace('\\', r"\\").replace('"', r#"\""#).replace('\n', r"\n");
            text.push_str(&format!("[{section}]\n\t{name} = \"{quoted}\"\n"));
        }
    }
    text
}

fn links_in(folder: &Path) -> Vec<PathBuf> {
    let Ok(entries) = folder.read_dir() else { return Vec::new() };
    entries
        .flatten()
        .filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_symlink()))
        .map(|entry| entry.path())
        .collect()
}
