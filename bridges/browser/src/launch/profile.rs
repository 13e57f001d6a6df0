//! The folders in which isolated browsers keep their cookies and settings.
//!
//! An *isolated* browser is one that the bridge launched, as opposed to the owner's everyday one.
//! Its *guard* is the proxy that decides what its pages may reach.

use std::io;
use std::path::{Path, PathBuf};

use adom_bridge_sdk::Cx;
use adom_log::LogError;
use serde_json::{Value, json};

/// A caller's identity is its *principal*. This many characters of it name its profiles' folder.
const PRINCIPAL_PREFIX_LENGTH: usize = 16;
/// The link schemes that would start the owner's mail program.
const MAIL_SCHEMES: [&str; 3] = ["mailto", "news", "snews"];
/// The value of `network_prediction_options` with which no page is loaded ahead of time.
const NEVER_PRELOAD: u8 = 2;

/// Returns the folder that holds the caller's named profiles.
///
/// Each relay has its own, so that one relay's agents never get another's sign-ins.
pub fn profiles_folder(cx: &Cx) -> PathBuf {
    let principal: String = cx.principal().chars().take(PRINCIPAL_PREFIX_LENGTH).collect();
    cx.host.data_folder().join("profiles").join(principal)
}

/// Returns the names of the caller's profiles.
pub fn list_profiles(cx: &Cx) -> Vec<String> {
    // The folder is made along with the first profile.
    let Ok(entries) = profiles_folder(cx).read_dir() else {
        return Vec::new();
    };
    let mut names = Vec::new();
    for entry in entries {
        if let Some(entry) = entry.or_warn("cannot list a profile") {
            names.push(entry.file_name().to_string_lossy().into_owned());
        }
    }
    names
}

/// Readies a browser's data folder for a launch, and creates it if it is new.
pub fn prepare(user_data_folder: &Path) -> io::Result<()> {
    let profile = user_data_folder.join("Default");
    std::fs::create_dir_all(&profile)?;

    // The browser is started with `--restore-last-session`, to keep its session cookies. That flag
    // would bring back the saved tabs too, so they are deleted.
    std::fs::remove_dir_all(profile.join("Sessions")).or_debug("cannot remove the saved tabs");

    let preferences = profile.join("Preferences");
    if !preferences.exists() {
        std::fs::write(preferences, initial_preferences().to_string())?;
    }
    Ok(())
}

/// Returns Chrome's settings for a new profile, which switch off the features that contact an
/// online service.
fn initial_preferences() -> Value {
    // A click on a mail link goes to a host that the guard refuses, so no program starts.
    let handlers = MAIL_SCHEMES.map(|scheme| {
        json!({ "default": true, "protocol": scheme, "url": "https://browser.invalid/?%s" })
    });
    json!({
        "custom_handlers": { "enabled": true, "registered_protocol_handlers": handlers },
        "credentials_enable_service": false,
        "alternate_error_pages": { "enabled": false },
        "browser": { "enable_spellchecking": false },
        "net": { "network_prediction_options": NEVER_PRELOAD },
        "profile": { "password_manager_leak_detection": false },
        "safebrowsing": { "enabled": false },
        "search": { "suggest_enabled": false },
        "spellcheck": { "dictionaries": [], "dictionary": "" },
    })
}
