//! Which paths are open to agents, which need permission, and which are the owner's alone.
//!
//! Every path here has had its links resolved. A rule that allows is matched exactly. A rule that
//! forbids is matched against the *folded* path, in which letter case and the composition of
//! accents make no difference, since a disk may ignore them too.
//!
//! A *boundary* is a secret or a start-up file, or a folder of them. Sharing or granting a folder
//! above a boundary does not reach what is at or beyond it.

use std::path::{Path, PathBuf};

use adom_changes::Access;
use adom_changes::paths::resolve;
use adom_os::names::fold_path;

use super::sensitive;
use crate::permission::Need;

/// How freely agents may use a path.
#[derive(Debug, PartialEq, Eq)]
pub enum Privacy {
    /// Any agent may use it.
    Open,
    /// It is in Downloads. It is open if it is new, recent or made by a call, and otherwise private.
    Download(Need),
    /// It is in the temp folder. It is open if it is new or a call made it, and otherwise private.
    Temporary(Need),
    /// Using it requires this permission.
    Private(Need),
    /// No permission opens it.
    OwnerOnly,
}

/// What is known of the file or folder at a path.
#[derive(Clone, Copy, Debug, Default)]
pub struct FileFacts {
    /// It is a folder.
    pub is_folder: bool,
    /// It has another name somewhere, which could be a secret one.
    pub is_hard_linked: bool,
    /// Its content has been found to hold a private key.
    pub holds_key: bool,
    /// It is a `.pem` file that holds no key.
    pub is_public_certificate: bool,
}

/// The places that the rules are about, as [`PathRules::survey`] found them on the disk.
#[derive(Debug)]
pub struct PathRules {
    /// The owner's home folder.
    pub user_home: PathBuf,
    /// The daemon's state folder and config file.
    pub owner_only: Vec<PathBuf>,
    /// The shared folders.
    pub open: Vec<PathBuf>,
    /// The Downloads folder.
    pub downloads: Option<PathBuf>,
    /// The temp folders.
    pub temporary: Vec<PathBuf>,
    /// The folded paths of the places where credentials are kept.
    pub secret_stores: Vec<PathBuf>,
    /// The folded targets of the home folder's hidden links, as when dotfiles are in a repository.
    pub linked_dotfiles: Vec<PathBuf>,
    /// The places in the two lists above, as the disk spells them.
    pub secret_places: Vec<PathBuf>,
    /// The folded path of the folder that holds the daemon's executable.
    pub program_folder: Option<PathBuf>,
    /// The folder of files that calls have left for this caller, which the caller may read though
    /// it is in the state folder.
    pub spool: Option<PathBuf>,
    /// The places in the lists above, as they were spelled before their links were resolved.
    pub unresolved: Vec<PathBuf>,
}

impl PathRules {
    /// Decides how freely `path` may be used.
    pub fn judge(&self, path: &Path, facts: FileFacts, access: Access) -> Privacy {
        let is_spooled = self.spool.as_ref().is_some_and(|spool| path.starts_with(spool));
        if is_spooled && access == Access::Read {
            return Privacy::Open;
        }
        if self.is_owner_only(path) {
            return Privacy::OwnerOnly;
        }

        let boundary = self.boundary(path, facts, access);
        // An open folder that is inside a secret one, such as `.ssh`, opens nothing.
        let is_in_secret_place = boundary.is_some_and(|place| self.is_within_secret(place));
        let may_be_secret = facts.is_hard_linked || is_in_secret_place;
        let opens_path = |folder: &Path| !may_be_secret && reaches(folder, path, boundary);
        if self.open.iter().any(|folder| opens_path(folder)) {
            return Privacy::Open;
        }

        let need = self.need_with_boundary(path, facts, boundary);
        if self.downloads.as_deref().is_some_and(opens_path) {
            return Privacy::Download(need);
        }
        let is_temporary =
            |folder: &PathBuf| opens_path(folder) && !self.is_in_home_within(folder, path);
        if self.temporary.iter().any(is_temporary) {
            Privacy::Temporary(need)
        } else {
            Privacy::Private(need)
        }
    }

    /// Says whether `path` is in Downloads, and in no shared folder.
    pub fn is_unshared_download(&self, path: &Path) -> bool {
        let is_download = self.downloads.as_ref().is_some_and(|folder| path.starts_with(folder));
        is_download && !self.open.iter().any(|folder| path.starts_with(folder))
    }

    /// Returns what the owner is asked for when `path` is not open.
    pub fn need(&self, path: &Path, facts: FileFacts, access: Access) -> Need {
        let boundary = self.boundary(path, facts, access);
        self.need_with_boundary(path, facts, boundary)
    }

    /// Returns the need that a grant of exactly this place would meet.
    pub fn need_for_grant(&self, place: &Path, facts: FileFacts) -> Need {
        if self.is_boundary_for_its_files(place) {
            return self.need_with_boundary(place, facts, Some(place));
        }
        self.need(place, facts, Access::Write)
    }

    /// Says whether `folder` is the boundary of the files in it, as `.vscode` is.
    ///
    /// Such a folder may itself be open.
    pub fn is_boundary_for_its_files(&self, folder: &Path) -> bool {
        let any_file = folder.join("file");
        self.boundary(&any_file, FileFacts::default(), Access::Write) == Some(folder)
    }

    /// Says whether `spelled` came to `resolved`, which is in a temp folder, by way of a link.
    ///
    /// A link that is the temp folder itself, such as `/tmp` on macOS, does not count.
    pub fn enters_temp_folder_by_link(&self, spelled: &Path, resolved: &Path) -> bool {
        if spelled == resolved {
            return false;
        }
        for ancestor in spelled.ancestors() {
            let Ok(real_ancestor) = resolve(ancestor) else { continue };
            let Ok(rest) = spelled.strip_prefix(ancestor) else { continue };
            let is_temp_folder = self.temporary.contains(&real_ancestor);
            let rest_has_no_link = real_ancestor.join(rest) == resolved;
            if is_temp_folder && rest_has_no_link {
                return false;
            }
        }
        true
    }

    fn is_owner_only(&self, path: &Path) -> bool {
        let folded = fold_path(path);
        let is_state = self
            .owner_only
            .iter()
            .any(|place| folded.starts_with(fold_path(place)));
        // The daemon's own memory holds its keys.
        let is_process_memory =
            path.starts_with("/proc") && (path.ends_with("mem") || path.ends_with("kcore"));
        is_state || is_process_memory
    }

    /// Says whether `path` is in a home folder that is itself inside `temp_folder`.
    ///
    /// A home folder stays private even when it is inside a temp folder.
    fn is_in_home_within(&self, temp_folder: &Path, path: &Path) -> bool {
        path.starts_with(&self.user_home) && self.user_home.starts_with(temp_folder)
    }

    /// Makes the need for `path`, which offers a grant of its folder where that is reasonable.
    fn need_with_boundary(&self, path: &Path, facts: FileFacts, boundary: Option<&Path>) -> Need {
        let is_ordinary_file = !facts.is_folder && boundary != Some(path);
        let offered_grant = match path.parent() {
            Some(folder) if is_ordinary_file && !self.is_too_wide_to_offer(folder) => folder,
            _ => path,
        };
        Need::Path {
            path: path.to_owned(),
            boundary: boundary.map(Path::to_owned),
            offered_grant: offered_grant.to_owned(),
        }
    }

    fn is_too_wide_to_offer(&self, folder: &Path) -> bool {
        let holds_home = self.user_home.starts_with(folder);
        let is_temp_folder = self.temporary.iter().any(|temporary| temporary == folder);
        let is_downloads = self.downloads.as_deref() == Some(folder);
        self.is_within_secret(folder) || holds_home || is_temp_folder || is_downloads
    }

    /// Finds the nearest boundary at or above `path`.
    fn boundary<'a>(&self, path: &'a Path, facts: FileFacts, access: Access) -> Option<&'a Path> {
        if facts.is_hard_linked || facts.holds_key || makes_repository(path, facts, access) {
            return Some(path);
        }
        let folded = fold_path(path);
        for (place, folded_place) in path.ancestors().zip(folded.ancestors()) {
            // Every `.pem` file counts as a secret by its name. One that is known to hold no key
            // is secret only if it is itself one of the secret stores.
            let is_secret = if place == path && facts.is_public_certificate {
                self.is_secret_store(folded_place)
            } else {
                self.is_secret(folded_place)
            };
            if is_secret || self.is_dotfile(place, folded_place) {
                return Some(place);
            }
            if let Some(folded_boundary) = sensitive::boundary_for(folded_place, access) {
                // The boundary was found in the folded path, so the same ancestor of the real path
                // is returned.
                let levels_up = folded_place.iter().count() - folded_boundary.iter().count();
                return place.ancestors().nth(levels_up);
            }
        }
        None
    }

    /// Says whether a place is a hidden file directly in a home folder or a temp folder, or is the
    /// target of one of the home folder's hidden links.
    fn is_dotfile(&self, place: &Path, folded_place: &Path) -> bool {
        if contains_exactly(&self.linked_dotfiles, folded_place) {
            return true;
        }
        if !is_hidden(place) {
            return false;
        }
        let Some(folder) = folded_place.parent() else { return false };
        let is_temp_folder = || self.temporary.iter().any(|other| fold_path(other) == folder);
        self.is_home_folder(folder) || is_temp_folder()
    }

    /// Says whether a folded path is the home folder of the owner or of any other user.
    fn is_home_folder(&self, folded_folder: &Path) -> bool {
        folded_folder == fold_path(&self.user_home)
            || folded_folder == Path::new("/root")
            || folded_folder.parent().is_some_and(holds_home_folders)
    }

    /// Says whether `place`, or any folder above it, is secret.
    fn is_within_secret(&self, place: &Path) -> bool {
        fold_path(place).ancestors().any(|ancestor| self.is_secret(ancestor))
    }

    fn is_secret(&self, folded_place: &Path) -> bool {
        let name = folded_place.file_name().unwrap_or_default().to_string_lossy();
        // Windows would load a library or a program that was put beside the daemon's own.
        let is_code = name.ends_with(".dll") || name.ends_with(".exe");
        let is_code_beside_daemon =
            is_code && folded_place.parent() == self.program_folder.as_deref();
        is_code_beside_daemon
            || sensitive::is_secret_name(&name)
            || self.is_secret_store(folded_place)
    }

    fn is_secret_store(&self, folded_place: &Path) -> bool {
        contains_exactly(&self.secret_stores, folded_place)
    }
}

/// Says whether the last name in a path starts with a dot.
pub fn is_hidden(place: &Path) -> bool {
    place
        .file_name()
        .is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}

/// Says whether `path` is in `folder` with no boundary between them.
fn reaches(folder: &Path, path: &Path, boundary: Option<&Path>) -> bool {
    let crosses_boundary = boundary.is_some_and(|boundary| !folder.starts_with(boundary));
    path.starts_with(folder) && !crosses_boundary
}

/// Says whether writing `path` would make a git repository of its folder.
///
/// Git treats any folder with a `HEAD` file as a repository, and obeys the `config` beside that
/// file.
fn makes_repository(path: &Path, facts: FileFacts, access: Access) -> bool {
    let writes_head = access == Access::Write && !facts.is_folder && path.ends_with("HEAD");
    // A `.git` folder is a repository already, and has its own rule in `sensitive`.
    let is_in_git_folder = path.iter().any(|name| name == ".git");
    writes_head && !is_in_git_folder
}

/// Says whether a folded path is `/home`, `/users` or the like at the top of a drive.
fn holds_home_folders(folded_folder: &Path) -> bool {
    let has_the_name = folded_folder.ends_with("home") || folded_folder.ends_with("users");
    let is_at_top = folded_folder.parent().is_some_and(|root| root.parent().is_none());
    has_the_name && is_at_top
}

/// Compares bytes, which is much faster than comparing paths name by name.
fn contains_exactly(places: &[PathBuf], wanted: &Path) -> bool {
    places.iter().any(|place| place.as_os_str() == wanted.as_os_str())
}
