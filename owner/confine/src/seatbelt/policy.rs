//! What a command may do to which files, as the rules of a profile.
//!
//! Seatbelt judges a moved folder by its own path, and not by what is in it. So a protected name is
//! refused *wherever* the command can write, and a folder that is an exception cannot be moved.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::patterns::Patterns;
use super::profile::Operation::{Change, Clone, Create, Examine, Overwrite, Read, Remove};
use super::profile::{Filter, Node, Operation, Profile};
use crate::names::ProtectedNames;
use crate::system::MACOS_FOLDERS;

const USE: &[Operation] = &[Examine, Read, Clone];
const WRITE: &[Operation] = &[Change, Create, Remove];
/// The caches that hold other people's projects whole, with their settings and repositories.
const UNPACKING_CACHES: &[&str] = &["cargo", "go"];
/// Homebrew keeps the owner's databases and logs here, among its programs.
const HOMEBREW_DATA: &[&str] = &["/opt/homebrew/var", "/usr/local/var"];

/// Everything that decides a command's rules. Seatbelt compares paths with their links resolved.
pub struct Policy {
    pub folder: PathBuf,
    /// The folder that holds `temp` and `caches`.
    pub own: PathBuf,
    pub temp: PathBuf,
    pub caches: PathBuf,
    /// The home folder and the state folder, which are closed even inside a system's folder.
    pub private: Vec<PathBuf>,
    /// What may be read, besides the system and what may be written.
    pub readable: Vec<PathBuf>,
    pub names: ProtectedNames,
    /// The secrets in the folder.
    pub hidden: Vec<PathBuf>,
    /// The places in the folder that may not be changed, though their names do not show it.
    pub read_only: Vec<PathBuf>,
    /// The places in the folder that may be changed, but not replaced by a link.
    pub fixed: Vec<PathBuf>,
    /// The folders of git's objects that may only be added to.
    pub shared_objects: Vec<PathBuf>,
    /// The protected places in the folder that the owner has granted by name.
    pub granted: Vec<PathBuf>,
}

impl Policy {
    pub fn profile(&self) -> Profile {
        let mut profile = Profile::default();
        self.add_reading(&mut profile);

        profile.allow(WRITE, within(self.writable()));
        for root in [&self.folder, &self.own] {
            self.add_names(&mut profile, &Patterns::inside(root));
        }
        self.add_exceptions(&mut profile);
        self.add_places(&mut profile);
        profile
    }

    fn writable(&self) -> [&PathBuf; 3] {
        [&self.folder, &self.temp, &self.caches]
    }

    fn add_reading(&self, profile: &mut Profile) {
        profile.allow(USE, within(MACOS_FOLDERS));
        profile.deny(USE, within(HOMEBREW_DATA));
        profile.deny(USE, within(&self.private));

        let mut shown: Vec<&Path> = self.readable.iter().map(PathBuf::as_path).collect();
        shown.extend(self.writable().map(PathBuf::as_path));
        profile.allow(USE, within(&shown));
        // Resolving a path examines each folder on its way.
        shown.extend(MACOS_FOLDERS.iter().map(Path::new));
        let on_the_way: BTreeSet<_> = shown.iter().flat_map(|it| it.ancestors().skip(1)).collect();
        profile.allow(&[Examine], at(on_the_way));
    }

    fn add_names(&self, profile: &mut Profile, patterns: &Patterns<'_>) {
        profile.deny(WRITE, vec![patterns.protected(&self.names), patterns.stray_head()]);
        // The packages that the owner installed have such names in them, and may be removed.
        profile.allow(&[Remove], vec![patterns.in_dependency_folder()]);

        profile.deny(WRITE, vec![patterns.git_settings(), patterns.in_git(Node::Link)]);
        profile.deny(&[Create], vec![patterns.git_folder_not_to_make()]);
        profile.deny(&[Remove], vec![patterns.git_folder_to_stay()]);
    }

    /// Opens the places where any name may be written.
    fn add_exceptions(&self, profile: &mut Profile) {
        let mut places: Vec<_> = UNPACKING_CACHES.iter().map(|it| self.caches.join(it)).collect();
        places.extend(self.granted.iter().cloned());
        profile.allow(WRITE, within(&places));
        let their_folders = vec![Filter::Is(Node::Folder), Filter::Any(within(&places))];
        profile.deny(&[Remove], vec![Filter::All(their_folders)]);
    }

    fn add_places(&self, profile: &mut Profile) {
        profile.deny(WRITE, within(&self.read_only));
        profile.deny(WRITE, within(&self.hidden));
        profile.deny(&[Read, Clone], within(&self.hidden));
        profile.deny(&[Clone], vec![Filter::Is(Node::Folder)]);
        for objects in &self.shared_objects {
            profile.deny(&[Overwrite, Remove], vec![Patterns::inside(objects).finished_objects()]);
        }
        // A program of the owner's may be reading from a pipe in the folder.
        let pipes = vec![Filter::Within(self.folder.clone()), Filter::Is(Node::Pipe)];
        profile.deny(WRITE, vec![Filter::All(pipes)]);

        // A rule about a path would lose its hold if a folder above that path were moved.
        let mut fixed: BTreeSet<&Path> = self.fixed.iter().map(PathBuf::as_path).collect();
        let places =
            [&self.hidden, &self.read_only, &self.granted, &self.fixed, &self.shared_objects];
        for place in places.into_iter().flatten() {
            fixed.extend(
                place
                    .ancestors()
                    .skip(1)
                    .take_while(|it| it.starts_with(&self.folder)),
            );
        }
        fixed.extend(self.writable().map(PathBuf::as_path));
        profile.deny(&[Create, Remove], at(fixed));
    }
}

fn within(places: impl IntoIterator<Item = impl AsRef<Path>>) -> Vec<Filter> {
    places
        .into_iter()
        .map(|place| Filter::Within(place.as_ref().to_owned()))
        .collect()
}

fn at(places: BTreeSet<&Path>) -> Vec<Filter> {
    places.into_iter().map(|place| Filter::At(place.to_owned())).collect()
}
