//! The comparison of names without regard to letter case or to how accents are composed.

use std::path::{Path, PathBuf};

use unicode_normalization::UnicodeNormalization;

/// Whether this system's usual disks treat two names with the same [`fold`] as one name.
pub const IS_CASE_INSENSITIVE: bool = cfg!(any(windows, target_os = "macos"));

/// Returns a form of `name` that is the same whatever its letter case and its accents' composition.
pub fn fold(name: &str) -> String {
    if name.is_ascii() {
        return name.to_ascii_lowercase();
    }
    // `nfd` separates each accent from its letter. Some letters have several forms in one case,
    // and it takes three changes of case to make them all the same: ẞ becomes ß, then SS, then ss.
    name.nfd()
        .flat_map(char::to_lowercase)
        .flat_map(char::to_uppercase)
        .flat_map(char::to_lowercase)
        .nfd()
        .collect()
}

/// Applies [`fold`] to a whole path.
pub fn fold_path(path: &Path) -> PathBuf {
    fold(&path.to_string_lossy()).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn case_and_composition_fold_away() {
        // U+0308 puts two dots on the letter before it. `ſ` is a long s, and `ẞ` is a capital ß.
        assert_eq!(fold("BÜRO"), fold("bu\u{308}ro"));
        assert_eq!(fold(".ſSH"), fold(".ssh"));
        assert_eq!(fold(".ẞh"), fold(".ssh"));
        assert_ne!(fold("büro"), fold("buro"));
    }
}
