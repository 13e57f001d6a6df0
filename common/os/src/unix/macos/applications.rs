//! Application bundles, and the default browser that Launch Services records.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::application_search::{is_called, list_with_extension};

/// The preferences of Launch Services, relative to the user's home folder.
const PREFERENCES_FILE: &str =
    "Library/Preferences/com.apple.LaunchServices/com.apple.launchservices.secure.plist";
/// The default browser until the owner chooses another.
const SAFARI: &str = "com.apple.safari";

#[derive(Deserialize)]
struct Preferences {
    #[serde(rename = "LSHandlers")]
    handlers: Vec<Handler>,
}

/// The owner's choice of an application for one kind of address or file.
#[derive(Deserialize)]
struct Handler {
    #[serde(rename = "LSHandlerURLScheme")]
    scheme: Option<String>,
    #[serde(rename = "LSHandlerRoleAll")]
    bundle_id: Option<String>,
}

/// Finds a bundle by its name, in the user's applications and in the system's.
pub fn find_application(name: &str) -> Option<PathBuf> {
    let mut folders = Vec::new();
    if let Some(home) = dirs::home_dir() {
        folders.push(home.join("Applications"));
    }
    folders.push("/Applications".into());
    folders.push("/System/Applications".into());

    let bundles = list_with_extension(folders, "app");
    bundles.into_iter().find(|bundle| is_called(bundle, name))
}

/// Returns the bundle id of the application that opens web addresses.
pub fn default_browser() -> Option<String> {
    let preferences = dirs::home_dir()?.join(PREFERENCES_FILE);
    Some(browser_in(&preferences))
}

fn browser_in(preferences: &Path) -> String {
    // There is no such file until the owner has made some choice.
    let Ok(Preferences { handlers }) = plist::from_file(preferences) else { return SAFARI.into() };
    let for_https = handlers
        .into_iter()
        .find(|handler| handler.scheme.as_deref() == Some("https"));
    for_https
        .and_then(|handler| handler.bundle_id)
        .unwrap_or_else(|| SAFARI.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    const PREFERENCES: &str = r#"<?xml version="1.0"?>
        <plist version="1.0"><dict>
            <key>LSHandlers</key>
            <array>
                <dict/>
                <dict>
                    <key>LSHandlerURLScheme</key><string>mailto</string>
                    <key>LSHandlerRoleAll</key><string>mail</string>
                </dict>
                <dict>
                    <key>LSHandlerURLScheme</key><string>https</string>
                    <key>LSHandlerRoleAll</key><string>org.mozilla.firefox</string>
                </dict>
            </array>
        </dict></plist>"#;

    #[test]
    fn the_browser_is_the_handler_of_https_or_else_safari() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("preferences.plist");
        assert_eq!(browser_in(&path), "com.apple.safari");

        std::fs::write(&path, PREFERENCES).unwrap();

        assert_eq!(browser_in(&path), "org.mozilla.firefox");
    }
}
