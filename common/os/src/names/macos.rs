//! The several paths by which macOS reaches one file.

use std::io;
use std::path::{Path, PathBuf};

use super::refusal;
use crate::folding::{fold, fold_path};

/// macOS shows its data volume both here and at the root.
const DATA_VOLUME: &str = "/System/Volumes/Data";
/// Each of these folders reaches any file of a Mac by a path other than the file's own.
const ALIAS_ROOTS: [&str; 4] = ["/.vol", "/.file", "/.nofollow", "/.resolve"];

/// Rewrites a path through the data volume as one from the root, and refuses other aliases.
pub fn normalize(path: &Path) -> io::Result<PathBuf> {
    let path = without_data_volume(path);
    let folded = fold_path(&path);
    if ALIAS_ROOTS.iter().any(|root| folded.starts_with(root)) {
        return Err(refusal::because("it reaches files by a way that is not their own path"));
    }
    Ok(path)
}

fn without_data_volume(path: &Path) -> PathBuf {
    if !fold_path(path).starts_with(fold(DATA_VOLUME)) {
        return path.to_owned();
    }
    let prefix_length = Path::new(DATA_VOLUME).iter().count();
    let rest: PathBuf = path.iter().skip(prefix_length).collect();
    Path::new("/").join(rest)
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    fn normalized(path: &str) -> Option<PathBuf> {
        normalize(Path::new(path)).ok()
    }

    #[test]
    fn a_path_through_the_data_volume_becomes_one_from_the_root() {
        assert_eq!(normalized("/system/Volumes/Data/Users/o/.adom"), Some("/Users/o/.adom".into()));
        assert_eq!(normalized("/System/Volumes/Database"), Some("/System/Volumes/Database".into()));
    }

    #[test]
    fn other_aliases_of_a_file_are_refused() {
        assert_eq!(normalized("/.vol/1/2"), None);
        assert_eq!(normalized("/System/Volumes/Data/.NOFOLLOW/Users"), None);
    }
}
