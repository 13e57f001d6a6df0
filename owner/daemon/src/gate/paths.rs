//! Which paths are open to agents, which ask, and which are the owner's alone.
//!
//! Every path here has had its links resolved. What forbids is matched in any letter case and composition of accents,
//! as a disk may take them; what allows is matched exactly.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use adom_changes::Access;
use adom_os::Home;
use adom_os::names::fold_path;

use super::Need;
use super::sensitive::{self, SECRET_STORES};
use crate::config::Config;
use crate::files::{expand, resolve, resolve_entry};

/// The most links that are followed from one place, as the system itself allows.
const MAX_LINKS: usize = 40;

#[derive(Debug, PartialEq, Eq)]
pub enum Standing {
    Open,
    /// Open if it is new or a verb made it; otherwise it has this need.
    Temporary(Need),
    Private(Need),
    Owner,
}

/// What is known of the thing at a path.
#[derive(Clone, Copy, Debug, Default)]
pub struct Facts {
    pub is_folder: bool,
    /// It has another name somewhere, which could be a secret one.
    pub is_hard_linked: bool,
    /// Its content has been found to hold a private key.
    pub holds_key: bool,
    /// It is a `.pem` file that holds no key.
    pub is_public_certificate: bool,
}

#[derive(Debug, Default)]
pub struct PathRules {
    user_home: PathBuf,
    owners: Vec<PathBuf>,
    open: Vec<PathBuf>,
    temporary: Vec<PathBuf>,
    /// These are folded.
    secret_stores: Vec<PathBuf>,
    /// Where the home folder's hidden links lead, as when dotfiles are kept in a repository. These are folded.
    linked_dotfiles: Vec<PathBuf>,
    /// This is folded.
    program_folder: Option<PathBuf>,
    /// The caller's own spooled output, inside the state folder.
    spool: Option<PathBuf>,
    /// The places above, as they were named before their links were resolved.
    as_written: Vec<PathBuf>,
}

pub fn downloads() -> PathBuf {
    let home = Home::of_user().unwrap_or_default();
    // A desktop with no Downloads folder names the home folder as one.
    dirs::download_dir()
        .filter(|folder| *folder != home)
        .unwrap_or_else(|| home.join("Downloads"))
}

impl PathRules {
    /// Looks at the disk, since any of these places may be a link, or have become one.
    pub fn survey(state: &Home, config_file: &Path, config: &Config, spool: &Path) -> Self {
        let home = Home::of_user().unwrap_or_default();
        let owners = [state.root().to_owned(), home.join(".adom"), config_file.to_owned()];
        let mut open: Vec<_> = config
            .shared_folders
            .iter()
            .filter_map(|folder| expand(folder).ok())
            .collect();
        open.push(downloads());
        let mut temporary = vec![std::env::temp_dir()];
        if cfg!(unix) {
            temporary.push("/tmp".into());
        }

        let mut secret_stores: Vec<_> =
            SECRET_STORES.iter().map(|store| home.join(store)).collect();
        secret_stores.extend(links_in(&home.join(".ssh")));
        // If this program runs from Downloads, replacing it or one beside it would be running code. So would, on Windows,
        // adding a library or a program there.
        let program = adom_os::program().ok();
        if let Some(program) = program {
            secret_stores
                .extend([adom_os::sibling(program, adom_os::WINDOW_PROGRAM), program.to_owned()]);
        }
        let mut dotfiles: Vec<_> = links_in(&home).filter(|link| is_hidden(link)).collect();
        dotfiles.extend(links_in(&home.join(".config")));

        let resolved = |paths: &[PathBuf]| {
            paths.iter().filter_map(|path| resolve(path).ok()).collect::<Vec<_>>()
        };
        let folded =
            |paths: &[PathBuf]| resolved(paths).iter().map(|path| fold_path(path)).collect();
        Self {
            owners: resolved(&owners),
            open: resolved(&open),
            temporary: resolved(&temporary),
            secret_stores: folded(&secret_stores),
            linked_dotfiles: folded(&dotfiles),
            program_folder: program
                .and_then(Path::parent)
                .and_then(|folder| resolve(folder).ok())
                .as_deref()
                .map(fold_path),
            spool: resolve(spool).ok(),
            as_written: [&owners[..], &open, &temporary, &secret_stores, &dotfiles].concat(),
            user_home: resolve(&home).unwrap_or(home),
        }
    }

    pub fn judge(&self, path: &Path, facts: Facts, access: Access) -> Standing {
        if access == Access::Read
            && self.spool.as_ref().is_some_and(|spool| path.starts_with(spool))
        {
            return Standing::Open;
        }
        let folded = fold_path(path);
        if self.owners.iter().any(|owners| folded.starts_with(fold_path(owners)))
            || is_process_memory(path)
        {
            return Standing::Owner;
        }
        let fence = self.fence(path, facts, access);
        let is_secret = facts.is_hard_linked
            || fence.is_some_and(|fence| {
                fence.ancestors().any(|place| self.is_secret(&fold_path(place)))
            });
        let reaches = |root: &PathBuf| {
            !is_secret
                && path.starts_with(root)
                && fence.is_none_or(|fence| root.starts_with(fence))
        };
        if self.open.iter().any(reaches) {
            return Standing::Open;
        }
        // A home folder is no less private for being inside the temp folder.
        let in_temp = |root: &PathBuf| {
            reaches(root)
                && !(path.starts_with(&self.user_home) && self.user_home.starts_with(root))
        };
        let need = self.need_behind(path, facts, fence);
        if self.temporary.iter().any(in_temp) {
            Standing::Temporary(need)
        } else {
            Standing::Private(need)
        }
    }

    /// Gives what the owner is asked for when `path` is not open.
    pub fn need(&self, path: &Path, facts: Facts, access: Access) -> Need {
        self.need_behind(path, facts, self.fence(path, facts, access))
    }

    /// Gives the need that a grant of exactly this place would meet.
    pub fn need_for_grant(&self, place: &Path, facts: Facts) -> Need {
        if self.guards_its_files(place) {
            return self.need_behind(place, facts, Some(place));
        }
        self.need(place, facts, Access::Write)
    }

    /// Says whether a grant above stops at this folder for the files in it, as at `.vscode`, which is open itself.
    pub fn guards_its_files(&self, folder: &Path) -> bool {
        self.fence(&folder.join("file"), Facts::default(), Access::Write) == Some(folder)
    }

    fn need_behind(&self, path: &Path, facts: Facts, fence: Option<&Path>) -> Need {
        let is_too_wide = |folder: &Path| {
            let holds_secrets = fold_path(folder).ancestors().any(|place| self.is_secret(place));
            holds_secrets
                || self.user_home.starts_with(folder)
                || self.temporary.iter().any(|root| root == folder)
        };
        let offer = match path.parent() {
            Some(parent) if !facts.is_folder && fence != Some(path) && !is_too_wide(parent) => {
                parent
            }
            _ => path,
        };
        Need::Path {
            path: path.to_owned(),
            fence: fence.map(Path::to_owned),
            offer: offer.to_owned(),
        }
    }

    /// Lists, folded, every place that the system passes through to reach one that these rules name. A link put at one
    /// of them would move that place, and could turn a shared folder into the whole disk.
    pub fn waypoints(&self) -> HashSet<PathBuf> {
        let mut waypoints = HashSet::new();
        for written in &self.as_written {
            add_waypoints(written, MAX_LINKS, &mut waypoints);
        }
        waypoints
    }

    pub fn owners_places(&self) -> &[PathBuf] {
        &self.owners
    }

    /// Whether `written`, a path inside the temp folder, reached `resolved` by a link below that folder.
    pub fn left_by_link(&self, written: &Path, resolved: &Path) -> bool {
        let rooted = |root: &Path| {
            resolve(root).is_ok_and(|real| {
                self.temporary.contains(&real)
                    && written
                        .strip_prefix(root)
                        .is_ok_and(|rest| real.join(rest) == resolved)
            })
        };
        written != resolved && !written.ancestors().any(rooted)
    }

    /// Gives the nearest place on the way to `path` at which a grant of a folder above stops.
    fn fence<'a>(&self, path: &'a Path, facts: Facts, access: Access) -> Option<&'a Path> {
        // Git takes any folder that has such a file for a repository, and obeys the `config` beside it.
        let makes_a_repository =
            access == Access::Write && !facts.is_folder && path.ends_with("HEAD");
        let is_in_git_folder = || path.iter().any(|part| part == ".git");
        if facts.is_hard_linked || facts.holds_key || makes_a_repository && !is_in_git_folder() {
            return Some(path);
        }
        let folded = fold_path(path);
        for (place, folded_place) in path.ancestors().zip(folded.ancestors()) {
            let is_secret = if place == path && facts.is_public_certificate {
                self.secret_stores.iter().any(|store| store == folded_place)
            } else {
                self.is_secret(folded_place)
            };
            if is_secret || self.is_dotfile(place, folded_place) {
                return Some(place);
            }
            if let Some(fence) = sensitive::fence_for(folded_place, access) {
                let levels_up = folded_place.iter().count() - fence.iter().count();
                return place.ancestors().nth(levels_up);
            }
        }
        None
    }

    /// Says whether a place is one of a home folder's own hidden files, or the temp folder's.
    fn is_dotfile(&self, place: &Path, folded_place: &Path) -> bool {
        if self
            .linked_dotfiles
            .iter()
            .any(|dotfile| dotfile.as_os_str() == folded_place.as_os_str())
        {
            return true;
        }
        if !is_hidden(place) {
            return false;
        }
        let Some(folder) = folded_place.parent() else { return false };
        let holds_homes = |folder: &Path| {
            (folder.ends_with("home") || folder.ends_with("users"))
                && folder.parent().is_some_and(|root| root.parent().is_none())
        };
        let is_a_home = folder == fold_path(&self.user_home)
            || folder == Path::new("/root")
            || folder.parent().is_some_and(holds_homes);
        is_a_home || self.temporary.iter().any(|root| fold_path(root) == folder)
    }

    /// `place` must be folded.
    fn is_secret(&self, place: &Path) -> bool {
        let name = place.file_name().unwrap_or_default().to_string_lossy();
        let is_beside_us = [".dll", ".exe"].iter().any(|ending| name.ends_with(ending))
            && place.parent() == self.program_folder.as_deref();
        is_beside_us
            || sensitive::is_secret_name(&name)
            || self
                .secret_stores
                .iter()
                .any(|store| store.as_os_str() == place.as_os_str())
    }
}

fn is_hidden(place: &Path) -> bool {
    place
        .file_name()
        .is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}

fn links_in(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    entries
        .filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_symlink()))
        .map(|entry| entry.path())
}

fn add_waypoints(written: &Path, links_left: usize, waypoints: &mut HashSet<PathBuf>) {
    for place in written.ancestors() {
        let Ok(place) = resolve_entry(place) else { continue };
        let is_new = waypoints.insert(fold_path(&place));
        if is_new
            && links_left > 0
            && let Ok(target) = place.read_link()
        {
            add_waypoints(&place.with_file_name(target), links_left - 1, waypoints);
        }
    }
}

/// The daemon's own memory holds its keys.
fn is_process_memory(path: &Path) -> bool {
    path.starts_with("/proc") && (path.ends_with("mem") || path.ends_with("kcore"))
}

#[cfg(all(test, unix))]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;
    use crate::Scope;

    fn rules(home: &str) -> PathRules {
        let under = |names: &[&str]| names.iter().map(|name| Path::new(home).join(name)).collect();
        PathRules {
            user_home: home.into(),
            owners: under(&[".adom", "work/state"]),
            open: under(&["Downloads", "work", ".local/boards"]),
            temporary: vec!["/tmp".into()],
            secret_stores: under(&[".ssh", "work/dotfiles/ssh"]),
            program_folder: Some(fold_path(&Path::new(home).join("Downloads"))),
            spool: Some(Path::new(home).join(".adom/spool/me")),
            linked_dotfiles: under(&["work/dotfiles/bashrc"]),
            as_written: Vec::new(),
        }
    }

    fn standing(home: &str, path: &str) -> &'static str {
        match rules(home).judge(&Path::new(home).join(path), Facts::default(), Access::Read) {
            Standing::Open => "open",
            Standing::Temporary(_) => "temporary",
            Standing::Private(_) => "private",
            Standing::Owner => "owner",
        }
    }

    #[test]
    fn each_place_has_its_standing_wherever_home_is() {
        for home in ["/home/o", "/tmp/scratch/o"] {
            for (expected, paths) in [
                (
                    "open",
                    &[
                        "Downloads/a.zip",
                        "work/src/main.rs",
                        ".local/boards/a.brd",
                        ".adom/spool/me/x",
                    ][..],
                ),
                (
                    "open",
                    &[
                        "work/.gitignore",
                        "work/.clang-format",
                        "work/.config",
                        "work/.github/workflows/ci.yml",
                    ],
                ),
                (
                    "open",
                    &[
                        "work/.env.example",
                        "work/.git/HEAD",
                        "work/.git/refs/heads/config",
                        "work/.a.c.swp",
                    ],
                ),
                (
                    "private",
                    &[
                        "work/.ENV.local",
                        "work/.envrc",
                        "work/..env.swp",
                        "work/.npmrc",
                        "work/.api_key",
                    ],
                ),
                (
                    "private",
                    &[
                        "work/.git/hooks/pre-commit",
                        "work/.git/modules/a/config",
                        "work/.vscode/tasks.json",
                    ],
                ),
                (
                    "private",
                    &[
                        "work/backup/.ssh/key",
                        "work/backup/.config/gh/hosts.yml",
                        "work/dotfiles/bashrc",
                    ],
                ),
                (
                    "open",
                    &[
                        "work/users/a/.gitkeep",
                        "work/.keymap",
                        "work/.environment.yml",
                        "work/desktop.ini",
                    ],
                ),
                ("temporary", &["/tmp/out/a.csv"]),
                (
                    "private",
                    &[
                        "Documents/a",
                        "Downloads2/a",
                        "work/.env",
                        "work/.git/config",
                        "/tmp/.X11-unix/a",
                    ],
                ),
                (
                    "private",
                    &[
                        "Downloads/ID_RSA",
                        "work/tls.PEM",
                        "work/dotfiles/ssh/key",
                        ".ssh/key",
                        "/etc/passwd",
                    ],
                ),
                ("private", &["work/DotFiles/SSH/key", "Downloads/Version.DLL"]),
                ("owner", &[".ADOM/config.json", "work/ſtate/owner-token"]),
                (
                    "owner",
                    &[
                        ".adom/config.json",
                        ".adom/spool/other/x",
                        "work/state/owner-token",
                        "/proc/7/mem",
                    ],
                ),
            ] {
                for path in paths {
                    assert_eq!(standing(home, path), expected, "{home}: {path}");
                }
            }
        }
    }

    #[test]
    fn a_lasting_yes_offers_the_folder_unless_that_would_give_too_much() {
        for (path, offer) in [
            ("/home/o/Documents/a.txt", "/home/o/Documents"),
            ("/home/o/a.txt", "/home/o/a.txt"),
            ("/home/o/.ssh/key", "/home/o/.ssh/key"),
            ("/home/o/app/.env", "/home/o/app/.env"),
            ("/tmp/a.txt", "/tmp/a.txt"),
        ] {
            assert_eq!(
                rules("/home/o")
                    .need(Path::new(path), Facts::default(), Access::Read)
                    .lasting(),
                Some(Scope::Path(offer.into()))
            );
        }
    }

    #[test]
    fn a_grant_of_the_home_folder_stops_at_its_own_hidden_files_only() {
        let is_covered = |path: &str, access| {
            let need = rules("/home/o").need(Path::new(path), Facts::default(), access);
            Scope::Path("/home".into()).covers(&need)
        };
        assert!(is_covered("/home/o/board/.gitignore", Access::Write));
        for path in ["/home/o/.gitignore", "/home/o/.config/app/settings", "/home/guest/.cache/x"] {
            assert!(!is_covered(path, Access::Read), "{path}");
        }
        for path in [
            "/home/o/board/.git",
            "/home/o/board/.git/commondir",
            "/home/o/board/bare/HEAD",
            "/home/o/a/Desktop.ini",
        ] {
            assert!(is_covered(path, Access::Read) && !is_covered(path, Access::Write), "{path}");
        }
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

        #[test]
        fn a_folder_grant_stops_at_secrets_and_startup_files(
            parts in prop::collection::vec(prop::sample::select(vec!["a", "b", ".h", ".envrc", "id_rsa"]), 1..6),
            depth in 0..6usize,
            is_hard_linked: bool,
        ) {
            let depth = depth.min(parts.len());
            let (path, folder) = (Path::new("/data").join(parts.join("/")), Path::new("/data").join(parts[..depth].join("/")));
            let need = rules("/home/o").need(&path, Facts { is_hard_linked, ..Facts::default() }, Access::Write);
            let rest = &parts[depth..];
            let expected = rest.is_empty() || !is_hard_linked && rest.iter().all(|part| part.len() <= 2);
            prop_assert_eq!(Scope::Path(folder).covers(&need), expected);
            prop_assert!(need.lasting().unwrap().covers(&need));
        }
    }
}
