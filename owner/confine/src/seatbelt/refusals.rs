//! Working out, from a command's complaint, which of the profile's rules it met.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

use super::profile::{Node, Operation, Profile};
use crate::diagnosis::Explainer;
use crate::obstacle::Obstacle;

const WORD_SEPARATORS: &[char] = &[' ', '\t', '\'', '"', '`', '‘', '’', ':', ',', '(', ')'];

/// What is needed to explain the refusals of one command.
pub struct Refusals {
    pub profile: Profile,
    pub folder: PathBuf,
    pub working_folder: PathBuf,
    pub hidden: Vec<PathBuf>,
    /// The paths that may not be changed, each with the reason.
    pub frozen: BTreeMap<PathBuf, Obstacle>,
}

impl Explainer for Refusals {
    fn explain(&self, complaint: &str) -> Obstacle {
        // The first word is the name of the program that complains.
        let words = complaint
            .split(WORD_SEPARATORS)
            .filter(|word| !word.is_empty())
            .skip(1);
        let paths = words.map(|word| without_dots(&self.working_folder.join(word)));
        let obstacles: Vec<_> = paths.filter_map(|path| self.obstacle_at(&path)).collect();
        // Of a copy's source and its destination, the destination is the likelier.
        obstacles.into_iter().next_back().unwrap_or(Obstacle::RefusedByMacos)
    }
}

impl Refusals {
    fn obstacle_at(&self, path: &Path) -> Option<Obstacle> {
        let is_writable = |path: &Path| self.profile.allows(Operation::Change, path, Node::File);
        if is_writable(path) {
            return None;
        }
        if let Some(secret) = self.hidden.iter().find(|secret| path.starts_with(secret)) {
            return Some(Obstacle::Secret(secret.clone()));
        }
        if let Some(obstacle) = path.ancestors().find_map(|above| self.frozen.get(above)) {
            return Some(obstacle.clone());
        }
        if path.starts_with(&self.folder) {
            let in_folder = path.ancestors().take_while(|above| *above != self.folder);
            let place = in_folder.filter(|above| !is_writable(above)).last()?;
            return Some(Obstacle::Protected { path: path.to_owned(), place: place.to_owned() });
        }
        if self.profile.allows(Operation::Read, path, Node::File) {
            return Some(Obstacle::WriteOutside(path.to_owned()));
        }
        Some(Obstacle::Outside(path.to_owned()))
    }
}

/// Takes each `..` out of a path. The disk is not asked, since what is on it is private too.
fn without_dots(path: &Path) -> PathBuf {
    let mut result = PathBuf::new();
    for component in path.components() {
        if component == Component::ParentDir {
            result.pop();
        } else {
            result.push(component);
        }
    }
    result
}
