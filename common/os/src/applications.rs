//! Applications that are not on the PATH: a Mac's bundles, and what Windows lists in its Start Menu.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::names::fold;
use crate::native;

/// Makers put their applications in a folder, and sometimes a version's folder in that.
const LEVELS: usize = 3;

/// The bundle or program that people know by this name, with or without its ending.
pub fn find(name: &str) -> Option<PathBuf> {
    native::find_application(name)
}

/// What is in these folders with this ending, shallowest first. A bundle is not looked into.
#[cfg_attr(
    all(target_os = "linux", not(test)),
    expect(dead_code, reason = "Linux has only the PATH")
)]
pub(crate) fn listed(mut folders: Vec<PathBuf>, ending: &str) -> Vec<PathBuf> {
    let mut found = Vec::new();
    for _ in 0..LEVELS {
        let entries = folders
            .iter()
            .flat_map(|folder| folder.read_dir().into_iter().flatten().flatten());
        let (mut fitting, others): (Vec<_>, Vec<_>) = entries
            .map(|entry| entry.path())
            .partition(|path| has_ending(path, ending));
        // Of several versions, the last in name order is likely the newest.
        fitting.sort_by(|a, b| b.cmp(a));
        found.extend(fitting);
        folders = others;
    }
    found
}

#[cfg_attr(
    all(target_os = "linux", not(test)),
    expect(dead_code, reason = "Linux has only the PATH")
)]
pub(crate) fn is_called(path: &Path, name: &str) -> bool {
    [path.file_name(), path.file_stem()]
        .into_iter()
        .flatten()
        .any(|own| fold(&own.to_string_lossy()) == fold(name))
}

fn has_ending(path: &Path, ending: &str) -> bool {
    path.extension().is_some_and(|own| own.eq_ignore_ascii_case(ending))
}

#[derive(Deserialize)]
pub struct Bundle {
    #[serde(rename = "CFBundleExecutable")]
    pub executable: PathBuf,
    #[serde(rename = "CFBundleShortVersionString")]
    pub version: Option<String>,
}

impl Bundle {
    /// `None` unless the path is a Mac's application.
    pub fn at(path: &Path) -> Option<Self> {
        let contents = has_ending(path, "app").then(|| path.join("Contents"))?;
        let bundle: Self = plist::from_file(contents.join("Info.plist")).ok()?;
        Some(Self {
            executable: contents.join("MacOS").join(bundle.executable.file_name()?),
            ..bundle
        })
    }
}

/// The system's own name for what opens web addresses, such as `com.google.chrome` or `ChromeHTML`.
pub fn default_browser() -> Option<String> {
    native::default_browser()
}

/// From a Mac's Launch Services preferences, where no entry means Safari.
#[cfg(any(test, target_os = "macos"))]
pub(crate) fn web_handler(preferences: &Path) -> String {
    #[derive(Deserialize)]
    struct Preferences {
        #[serde(rename = "LSHandlers")]
        handlers: Vec<Handler>,
    }
    #[derive(Deserialize)]
    struct Handler {
        #[serde(rename = "LSHandlerURLScheme")]
        scheme: Option<String>,
        #[serde(rename = "LSHandlerRoleAll")]
        bundle: Option<String>,
    }
    let handlers = plist::from_file(preferences)
        .map(|all: Preferences| all.handlers)
        .unwrap_or_default();
    let web = handlers
        .into_iter()
        .find(|handler| handler.scheme.as_deref() == Some("https"));
    web.and_then(|handler| handler.bundle)
        .unwrap_or_else(|| "com.apple.safari".into())
}

/// What matches a glob, which may start with `~` or one of Windows's names for a folder of the user's.
pub fn found_at(pattern: &str) -> Vec<PathBuf> {
    let bases = [
        ("~", dirs::home_dir()),
        ("%USERPROFILE%", dirs::home_dir()),
        ("%APPDATA%", dirs::config_dir()),
        ("%LOCALAPPDATA%", dirs::data_local_dir()),
    ];
    let under = |(mark, folder): (&str, Option<PathBuf>)| {
        let (_, rest) = pattern
            .split_at_checked(mark.len())
            .filter(|(start, _)| start.eq_ignore_ascii_case(mark))?;
        Some(glob::Pattern::escape(folder?.to_str()?) + rest)
    };
    let pattern = bases.into_iter().find_map(under).unwrap_or(pattern.to_owned());
    glob::glob(&pattern).into_iter().flatten().flatten().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn write_plist(path: &Path, body: &str) {
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(
            path,
            format!(r#"<?xml version="1.0"?><plist version="1.0"><dict>{body}</dict></plist>"#),
        )
        .unwrap();
    }

    #[test]
    fn a_bundle_is_found_in_its_makers_folder_and_names_its_executable() {
        let root = tempfile::tempdir().unwrap();
        let bundle = root.path().join("KiCad/KiCad.app");
        write_plist(
            &bundle.join("Contents/Info.plist"),
            "<key>CFBundleExecutable</key><string>kicad</string>",
        );
        std::fs::create_dir(bundle.join("Inner.app")).unwrap();
        assert_eq!(listed(vec![root.path().into()], "app"), std::slice::from_ref(&bundle));
        assert!(
            is_called(&bundle, "kicad")
                && is_called(&bundle, "KICAD.app")
                && !is_called(&bundle, "ki")
        );
        assert_eq!(Bundle::at(&bundle).unwrap().executable, bundle.join("Contents/MacOS/kicad"));
        assert!(Bundle::at(&bundle.join("Inner.app")).is_none());
    }

    #[test]
    fn a_macs_browser_is_the_one_for_https() {
        let root = tempfile::tempdir().unwrap();
        let path = root.path().join("preferences.plist");
        assert_eq!(web_handler(&path), "com.apple.safari");
        let handler = |scheme, bundle| {
            format!(
                "<dict><key>LSHandlerURLScheme</key><string>{scheme}</string><key>LSHandlerRoleAll</key><string>{bundle}</string></dict>"
            )
        };
        write_plist(
            &path,
            &format!(
                "<key>LSHandlers</key><array><dict/>{}{}</array>",
                handler("mailto", "mail"),
                handler("https", "org.mozilla.firefox")
            ),
        );
        assert_eq!(web_handler(&path), "org.mozilla.firefox");
    }
}
