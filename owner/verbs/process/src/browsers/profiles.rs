//! Parsing the files in which browsers list their profiles.

use std::collections::BTreeMap;

use adom_log::LogError;
use ini::{Ini, Properties};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// One of a browser's user profiles.
#[derive(Debug, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Profile {
    /// The id to give desktop_open_url.
    pub id: String,
    /// The name that the browser shows.
    pub name: String,
    /// The signed-in account.
    #[serde(rename = "gaia", skip_serializing_if = "Option::is_none")]
    account: Option<String>,
    /// Whether the browser starts with this profile.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    is_default: bool,
}

/// The `Local State` file of a browser that is built on Chromium.
#[derive(Deserialize)]
struct LocalState {
    profile: ChromiumProfiles,
}

#[derive(Deserialize)]
struct ChromiumProfiles {
    /// The profiles, by the names of their folders.
    info_cache: BTreeMap<String, ChromiumProfile>,
    last_used: Option<String>,
}

#[derive(Deserialize)]
struct ChromiumProfile {
    name: Option<String>,
    user_name: Option<String>,
}

/// Parses Chromium's `Local State`, or returns `None` if it is malformed.
pub fn parse_chromium(text: &str) -> Option<Vec<Profile>> {
    let state: LocalState =
        serde_json::from_str(text).or_warn("cannot parse Chromium's profile list")?;
    // `Default` is the folder of the first profile that Chromium makes.
    let default_id = state.profile.last_used.as_deref().unwrap_or("Default");

    let mut profiles = Vec::new();
    for (id, info) in state.profile.info_cache {
        profiles.push(Profile {
            is_default: id == default_id,
            name: info.name.unwrap_or_else(|| id.clone()),
            account: info.user_name.filter(|account| !account.is_empty()),
            id,
        });
    }
    Some(profiles)
}

/// Parses Firefox's `profiles.ini`, or returns `None` if it is malformed.
pub fn parse_firefox(text: &str) -> Option<Vec<Profile>> {
    let ini = Ini::load_from_str_noescape(text).or_warn("cannot parse Firefox's profile list")?;
    let default_path = sections(&ini, "Install").find_map(|install| install.get("Default"));

    let mut profiles = Vec::new();
    for section in sections(&ini, "Profile") {
        let Some(name) = section.get("Name") else { continue };
        // The default in an `Install` section overrides the older `Default=1` on a profile.
        let is_default = match default_path {
            Some(path) => section.get("Path") == Some(path),
            None => section.get("Default") == Some("1"),
        };
        profiles.push(Profile { id: name.into(), name: name.into(), account: None, is_default });
    }
    Some(profiles)
}

/// Returns the sections whose names start with `prefix`.
fn sections<'a>(ini: &'a Ini, prefix: &'a str) -> impl Iterator<Item = &'a Properties> {
    ini.iter()
        .filter(move |(name, _)| name.is_some_and(|name| name.starts_with(prefix)))
        .map(|(_, section)| section)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn profile(id: &str, name: &str) -> Profile {
        Profile { id: id.into(), name: name.into(), account: None, is_default: false }
    }

    #[test]
    fn chromiums_profiles_have_their_accounts_and_the_last_used_is_the_default() {
        let local_state = r#"{"profile": {
            "last_used": "Profile 1",
            "info_cache": {
                "Default": {"name": "Home", "user_name": ""},
                "Profile 1": {"name": "Büro", "user_name": "a@example.com"}
            }
        }}"#;

        let work = Profile {
            account: Some("a@example.com".into()),
            is_default: true,
            ..profile("Profile 1", "Büro")
        };
        assert_eq!(parse_chromium(local_state).unwrap(), [profile("Default", "Home"), work]);
    }

    #[test]
    fn firefoxs_installation_chooses_the_default_profile() {
        let ini = "[Install4F96]\r\nDefault=b.release\r\n\
                   [Profile0]\r\nName=old\r\nPath=a.old\r\nDefault=1\r\n\
                   [Profile1]\r\nName=release\r\nPath=b.release\r\n";

        let release = Profile { is_default: true, ..profile("release", "release") };
        assert_eq!(parse_firefox(ini).unwrap(), [profile("old", "old"), release]);
    }
}
