//! Installed applications that are not on the `PATH`, such as macOS's bundles and the entries of
//! Windows's Start Menu.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::{native, wildcard};

/// Finds the bundle or program that people know by `name`, with or without its extension.
pub fn find(name: &str) -> Option<PathBuf> {
    native::find_application(name)
}

/// Returns the system's name for the default browser, such as `com.google.chrome` or `ChromeHTML`.
pub fn default_browser() -> Option<String> {
    native::default_browser()
}

/// Lists the existing paths that match a glob.
///
/// The glob may start with `~`, `%USERPROFILE%`, `%APPDATA%` or `%LOCALAPPDATA%`, in any case.
pub fn matching_glob(pattern: &str) -> Vec<PathBuf> {
    let user_folders = [
        ("~", dirs::home_dir()),
        ("%USERPROFILE%", dirs::home_dir()),
        ("%APPDATA%", dirs::config_dir()),
        ("%LOCALAPPDATA%", dirs::data_local_dir()),
    ];
    for (placeholder, folder) in user_folders {
        let Some(rest) = strip_prefix_ignoring_case(pattern, placeholder) else { continue };
        let Some(folder) = folder.as_deref().and_then(Path::to_str) else { continue };
        return wildcard::paths_matching_glob(folder, rest).collect();
    }
    let no_literal_start = "";
    wildcard::paths_matching_glob(no_literal_start, pattern).collect()
}

fn strip_prefix_ignoring_case<'a>(text: &'a str, prefix: &str) -> Option<&'a str> {
    let (start, rest) = text.split_at_checked(prefix.len())?;
    if start.eq_ignore_ascii_case(prefix) {
        Some(rest)
    } else {
        None
    }
}

/// What a macOS application bundle says about itself in its `Info.plist`.
#[derive(Deserialize)]
pub struct Bundle {
    /// The path of the program that runs when the bundle is opened.
    #[serde(rename = "CFBundleExecutable")]
    pub executable: PathBuf,
    /// The version that people see, if the bundle states one.
    #[serde(rename = "CFBundleShortVersionString")]
    pub version: Option<String>,
}

impl Bundle {
    /// Reads the bundle at `path`, or returns `None` if that is not a macOS application.
    pub fn at(path: &Path) -> Option<Self> {
        if !path.extension()?.eq_ignore_ascii_case("app") {
            return None;
        }
        let contents = path.join("Contents");
        let stated: Self = plist::from_file(contents.join("Info.plist")).ok()?;

        // `Info.plist` gives only the name of the program, which is in `Contents/MacOS`.
        let executable = contents.join("MacOS").join(stated.executable.file_name()?);
        Some(Self { executable, version: stated.version })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const INFO_PLIST: &str = r#"<?xml version="1.0"?>
        <plist version="1.0">
            <dict><key>CFBundleExecutable</key><string>kicad</string></dict>
        </plist>"#;

    #[test]
    fn a_bundle_names_its_executable_and_an_empty_folder_is_no_bundle() {
        let root = tempfile::tempdir().unwrap();
        let bundle = root.path().join("KiCad.app");
        let empty_folder = bundle.join("Inner.app");
        std::fs::create_dir_all(&empty_folder).unwrap();
        std::fs::create_dir(bundle.join("Contents")).unwrap();
        std::fs::write(bundle.join("Contents/Info.plist"), INFO_PLIST).unwrap();

        assert_eq!(Bundle::at(&bundle).unwrap().executable, bundle.join("Contents/MacOS/kicad"));
        assert!(Bundle::at(&empty_folder).is_none());
    }
}
