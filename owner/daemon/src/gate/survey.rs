//! Finding where on the disk the places are that the path rules name.
//!
//! This is done afresh for each call, since any of them may be a link, or may have become one.
//! To *resolve* a path is to follow its links. To *fold* it is to remove differences of letter case
//! and of how accents are composed.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use adom_changes::paths::{resolve, resolve_entry};
use adom_os::Home;
use adom_os::names::fold_path;
use adom_owner_api::expand_path;

use super::path_rules::{PathRules, is_hidden};
use super::sensitive::SECRET_STORES;
use crate::config::Config;
use crate::support::system::{downloads, entries_of};

/// The most links that are followed from one place, which is the system's own limit.
const MAX_LINKS: usize = 40;

impl PathRules {
    /// Looks at the disk, and makes the rules for a caller whose calls leave files in `spool`.
    pub fn survey(state_folder: &Home, config_file: &Path, config: &Config, spool: &Path) -> Self {
        let home = adom_os::user_home_dir().unwrap_or_default();
        let program = adom_os::current_executable().ok();

        // The default state folder, `~/.adom`, is protected even if this daemon uses another.
        let owner_only =
            vec![state_folder.root().to_owned(), home.join(".adom"), config_file.to_owned()];
        let open = shared_folders(config);
        let downloads = downloads();
        let temporary = temp_folders();
        let secret_stores = secret_stores(&home, program);
        let linked_dotfiles = dotfile_links(&home);

        let real_stores = resolve_all(&secret_stores);
        let real_dotfiles = resolve_all(&linked_dotfiles);

        Self {
            owner_only: resolve_all(&owner_only),
            open: resolve_all(&open),
            downloads: resolve(&downloads).ok(),
            temporary: resolve_all(&temporary),
            secret_stores: fold_all(&real_stores),
            linked_dotfiles: fold_all(&real_dotfiles),
            secret_places: [real_stores, real_dotfiles].concat(),
            program_folder: program.and_then(folded_folder_of),
            spool: resolve(spool).ok(),
            unresolved: [
                owner_only,
                open,
                vec![downloads],
                temporary,
                secret_stores,
                linked_dotfiles,
            ]
            .concat(),
            user_home: resolve(&home).unwrap_or(home),
        }
    }

    /// Lists the *waypoints*, as folded paths. These are all the folders and links that the system
    /// passes through as it resolves the paths that the rules name.
    ///
    /// A link put at one of these waypoints would redirect the rule, and could turn a shared folder
    /// into the whole disk.
    pub fn waypoints(&self) -> HashSet<PathBuf> {
        let mut waypoints = HashSet::new();
        for path in &self.unresolved {
            add_waypoints(path, MAX_LINKS, &mut waypoints);
        }
        waypoints
    }
}

fn shared_folders(config: &Config) -> Vec<PathBuf> {
    let shared = config.shared_folders.iter();
    shared.filter_map(|folder| expand_path(folder).ok()).collect()
}

fn temp_folders() -> Vec<PathBuf> {
    let mut folders = vec![std::env::temp_dir()];
    if cfg!(unix) {
        folders.push("/tmp".into());
    }
    folders
}

fn secret_stores(home: &Path, program: Option<&Path>) -> Vec<PathBuf> {
    let mut stores: Vec<_> = SECRET_STORES.iter().map(|store| home.join(store)).collect();
    // A link in `.ssh` may lead to a key that is kept elsewhere, even in a shared folder.
    stores.extend(links_in(&home.join(".ssh")));
    // If the daemon runs from Downloads, replacing one of its programs would let an agent run code.
    if let Some(program) = program {
        stores.push(adom_os::sibling_executable(program, adom_os::WINDOW_PROGRAM));
        stores.push(program.to_owned());
    }
    stores
}

/// Lists the links among the owner's settings, which may lead into a shared folder.
fn dotfile_links(home: &Path) -> Vec<PathBuf> {
    let mut links = links_in(home);
    links.retain(|link| is_hidden(link));
    links.extend(links_in(&home.join(".config")));
    links
}

fn links_in(folder: &Path) -> Vec<PathBuf> {
    entries_of(folder)
        .iter()
        .filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_symlink()))
        .map(|entry| entry.path())
        .collect()
}

fn folded_folder_of(file: &Path) -> Option<PathBuf> {
    let folder = resolve(file.parent()?).ok()?;
    Some(fold_path(&folder))
}

/// Resolves each path. One that cannot be resolved leads nowhere, and is left out.
fn resolve_all(paths: &[PathBuf]) -> Vec<PathBuf> {
    paths.iter().filter_map(|path| resolve(path).ok()).collect()
}

fn fold_all(paths: &[PathBuf]) -> Vec<PathBuf> {
    paths.iter().map(|path| fold_path(path)).collect()
}

fn add_waypoints(path: &Path, links_left: usize, waypoints: &mut HashSet<PathBuf>) {
    for ancestor in path.ancestors() {
        let Ok(place) = resolve_entry(ancestor) else { continue };
        let is_new = waypoints.insert(fold_path(&place));
        if !is_new || links_left == 0 {
            continue;
        }
        let Ok(link_target) = place.read_link() else { continue };
        // A relative target starts in the link's own folder, and an absolute one replaces the path.
        add_waypoints(&place.with_file_name(link_target), links_left - 1, waypoints);
    }
}
