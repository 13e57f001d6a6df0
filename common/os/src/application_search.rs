//! The search of folders for macOS's application bundles and for Windows's shortcuts.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use crate::folding::fold;
use crate::probe::paths_in;

/// A vendor puts its applications in a folder, and sometimes in a version's folder inside that.
const MAX_DEPTH: usize = 3;

/// Lists what has the given extension in `folders` and their subfolders, shallowest first.
///
/// The search does not look inside a match, so a bundle inside another bundle is left out.
pub fn list_with_extension(mut folders: Vec<PathBuf>, extension: &str) -> Vec<PathBuf> {
    let mut found = Vec::new();
    for _ in 0..MAX_DEPTH {
        let mut matches = Vec::new();
        let mut subfolders = Vec::new();
        for path in folders.iter().flat_map(|folder| paths_in(folder)) {
            if has_extension(&path, extension) {
                matches.push(path);
            } else {
                // A plain file lands here too, which is harmless because `paths_in` finds
                // nothing in it.
                subfolders.push(path);
            }
        }

        // Of several versions, the last in name order is likely the newest, so it goes first.
        matches.sort();
        matches.reverse();
        found.extend(matches);
        folders = subfolders;
    }
    found
}

fn has_extension(path: &Path, wanted: &str) -> bool {
    path.extension()
        .is_some_and(|actual| actual.eq_ignore_ascii_case(wanted))
}

/// Says whether the file at `path` is called `name`, with or without its extension, in any case.
pub fn is_called(path: &Path, name: &str) -> bool {
    let is_wanted = |candidate: &OsStr| fold(&candidate.to_string_lossy()) == fold(name);
    path.file_name().is_some_and(is_wanted) || path.file_stem().is_some_and(is_wanted)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bundle_is_found_in_its_vendors_folder_and_is_not_entered() {
        let root = tempfile::tempdir().unwrap();
        let bundle = root.path().join("KiCad/KiCad.app");
        std::fs::create_dir_all(bundle.join("Inner.app")).unwrap();

        assert_eq!(list_with_extension(vec![root.path().into()], "app"), [bundle]);
    }

    #[test]
    fn a_whole_name_matches_in_any_case_with_or_without_its_extension() {
        let bundle = Path::new("KiCad/KiCad.app");

        assert!(is_called(bundle, "kicad"));
        assert!(is_called(bundle, "KICAD.app"));
        assert!(!is_called(bundle, "ki"));
    }
}
