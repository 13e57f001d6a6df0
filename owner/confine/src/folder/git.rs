//! Which parts of a repository a command may write.
//!
//! `git commit`, `git clone` and their like have to work. But the owner's git, and so their editor
//! and their shell's prompt, runs whatever a repository's hooks and config name. So hooks cannot be
//! written, and the few files that steer git are written only once their content has been checked.

use std::ffi::OsStr;
use std::path::{Component, Path, PathBuf};

use super::step::Kind;

/// To learn whether the disk has symbolic links, `git init` makes one with this target.
pub const TRIAL_LINK_TARGET: &str = "testing";

/// What git takes a path for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    /// History, references or the like, which git only reads.
    Data,
    /// A hook, or something else that no command may write.
    Closed,
    /// A file that is safe only with the right content.
    Checked(CheckedFile),
}

/// A file that steers git.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CheckedFile {
    /// A repository's settings.
    Config,
    /// A submodule's `.git`, which is a file that says where its real `.git` folder is.
    Pointer,
    /// The steps that are left of a rebase, which the owner might go on with.
    RebasePlan,
}

/// Says whether a name is `.git`, in any letter case, since a disk may ignore case.
pub fn is_git_name(name: &OsStr) -> bool {
    name.eq_ignore_ascii_case(".git")
}

/// Says what git takes a path for. `from_git` is the end of the path, from its first `.git` on.
pub fn part_at(from_git: &Path, kind: Kind) -> Part {
    let names: Vec<_> = from_git.iter().map(|name| name.to_ascii_lowercase()).collect();
    let Some((name, folders)) = names.split_last() else { return Part::Closed };
    if kind == Kind::Link {
        // The owner's git would write through a link, to wherever that leads.
        return Part::Closed;
    }
    if kind == Kind::Folder {
        return Part::Data;
    }

    // A branch may have any name, and has a file of that name in each of these two folders.
    if folders
        .get(1)
        .is_some_and(|folder| folder == "refs" || folder == "logs")
    {
        return Part::Data;
    }
    if folders.iter().any(|folder| folder == "hooks") {
        let is_sample = Path::new(name).extension().is_some_and(|ending| ending == "sample");
        return if is_sample { Part::Data } else { Part::Closed };
    }
    match name.to_str() {
        Some(".git") if folders.is_empty() => Part::Checked(CheckedFile::Pointer),
        Some("config" | "config.worktree") => Part::Checked(CheckedFile::Config),
        Some("git-rebase-todo") => Part::Checked(CheckedFile::RebasePlan),
        // `commondir` tells git to take its config and its hooks from another folder.
        Some(".git" | "commondir") => Part::Closed,
        _ => Part::Data,
    }
}

/// Returns the content for the `.git` file at `path`, if `content` leads into the `.git` folder of a
/// repository above it.
///
/// The result goes up by `..`, and then down only through a `.git` folder. No command can put a
/// link anywhere on that way.
pub fn safe_pointer(path: &Path, content: &[u8]) -> Option<Vec<u8>> {
    let text = str::from_utf8(content).ok()?;
    let target = Path::new(text.trim_end().strip_prefix("gitdir: ")?);
    let relative = if target.is_absolute() {
        // Git writes the whole path first, and the relative one later.
        relative_from(path.parent()?, target)?
    } else {
        target.to_owned()
    };

    let mut downward = relative.components().skip_while(|part| *part == Component::ParentDir);
    let first_names: PathBuf = downward.by_ref().take(2).collect();
    let enters_git_folder = first_names == Path::new(".git/modules");
    let stays_inside = downward.all(|part| matches!(part, Component::Normal(_)));
    let relative = relative.to_str()?;
    let is_one_line = !relative.contains(['\n', '\r', '\0']);
    let is_safe = enters_git_folder && stays_inside && is_one_line;
    is_safe.then(|| format!("gitdir: {relative}\n").into_bytes())
}

/// Says whether a rebase's plan has a step that runs a command.
pub fn runs_a_command(plan: &[u8]) -> bool {
    let plan = String::from_utf8_lossy(plan);
    let mut actions = plan.lines().filter_map(|line| line.split_whitespace().next());
    actions.any(|action| action == "exec" || action == "x")
}

/// Spells the way from `folder` to `target`, both of which are absolute.
fn relative_from(folder: &Path, target: &Path) -> Option<PathBuf> {
    let mut upward = PathBuf::new();
    for ancestor in folder.ancestors() {
        if let Ok(downward) = target.strip_prefix(ancestor) {
            return Some(upward.join(downward));
        }
        upward.push("..");
    }
    None
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    fn file(path: &str) -> Part {
        part_at(Path::new(path), Kind::File)
    }

    #[test]
    fn what_a_commit_or_a_new_repository_writes_is_data() {
        for path in [".git/HEAD", ".git/index.lock", ".git/config.lock", ".git/hooks/a.sample"] {
            assert_eq!(file(path), Part::Data, "{path}");
        }
    }

    #[test]
    fn hooks_are_closed_at_any_depth_and_in_any_case() {
        for path in [".git/hooks/pre-commit", ".git/modules/a/HOOKS/post-merge", ".git/commondir"] {
            assert_eq!(file(path), Part::Closed, "{path}");
        }
        assert_eq!(part_at(Path::new(".git/logs"), Kind::Link), Part::Closed);
    }

    #[test]
    fn a_pointer_may_lead_only_into_a_git_folder_above_it() {
        let pointer_to = |target: &str| {
            let content = format!("gitdir: {target}\n");
            safe_pointer(Path::new("/work/lib/hal/.git"), content.as_bytes())
        };

        for target in ["../../.git/modules/hal", "/work/.git/modules/hal"] {
            assert_eq!(pointer_to(target).unwrap(), b"gitdir: ../../.git/modules/hal\n");
        }
        for target in [
            "/tmp/.git",
            "../evil",
            "../link/.git",
            "../.git/refs/a",
            "../.git/modules/../a",
            "../.git/modules/a\nb",
        ] {
            assert_eq!(pointer_to(target), None, "{target}");
        }
    }
}
