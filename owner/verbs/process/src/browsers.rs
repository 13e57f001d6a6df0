//! The owner's own web browsers and their profiles.

use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use adom_daemon::{Cx, Verb};
use adom_os::applications::{self, Bundle};
use adom_protocol::args::Nothing;
use adom_protocol::{Result, VerbSpec};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub struct Kind {
    pub name: &'static str,
    /// Also its bundle's name on macOS.
    display_name: &'static str,
    /// On the PATH, or registered with Windows.
    programs: &'static [&'static str],
    /// Part of what each system calls it as the default browser, in lower case.
    handlers: &'static [&'static str],
    /// Of its profiles on every system: under the home folder, or with `*` the folder for applications' data.
    data_folders: &'static [&'static str],
}

pub const KINDS: [Kind; 6] = [
    Kind {
        name: "chrome",
        display_name: "Google Chrome",
        programs: &["google-chrome", "google-chrome-stable", "chrome.exe"],
        handlers: &["google-chrome", "com.google.chrome", "chromehtml"],
        data_folders: &["*/google-chrome", "*/Google/Chrome", "*/Google/Chrome/User Data"],
    },
    Kind {
        name: "edge",
        display_name: "Microsoft Edge",
        programs: &["microsoft-edge", "microsoft-edge-stable", "msedge.exe"],
        handlers: &["edge"],
        data_folders: &["*/microsoft-edge", "*/Microsoft Edge", "*/Microsoft/Edge/User Data"],
    },
    Kind {
        name: "brave",
        display_name: "Brave Browser",
        programs: &["brave-browser", "brave"],
        handlers: &["brave"],
        data_folders: &["*/BraveSoftware/Brave-Browser", "*/BraveSoftware/Brave-Browser/User Data"],
    },
    Kind {
        name: "chromium",
        display_name: "Chromium",
        programs: &["chromium", "chromium-browser"],
        handlers: &["chromium"],
        data_folders: &[
            "*/chromium",
            "*/Chromium",
            "*/Chromium/User Data",
            "snap/chromium/common/chromium",
        ],
    },
    Kind {
        name: "firefox",
        display_name: "Firefox",
        programs: &["firefox", "firefox-esr"],
        handlers: &["firefox"],
        data_folders: &[
            ".mozilla/firefox",
            "*/mozilla/firefox",
            "*/Firefox",
            "snap/firefox/common/.mozilla/firefox",
        ],
    },
    Kind {
        name: "safari",
        display_name: "Safari",
        programs: &[],
        handlers: &["safari"],
        data_folders: &[],
    },
];

pub fn verb() -> Verb {
    let spec = VerbSpec::new(
        "processes",
        "desktop_list_browsers",
        "List the owner's browsers, with their profiles and the account of each.",
    );
    Verb::new(spec, run)
}

#[derive(Serialize, JsonSchema)]
struct Browsers {
    default: Option<&'static str>,
    browsers: Vec<Browser>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Browser {
    name: &'static str,
    display_name: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    version: Option<String>,
    exe_path: PathBuf,
    /// Absent if it has never been started.
    #[serde(skip_serializing_if = "Option::is_none")]
    data_dir: Option<PathBuf>,
    profiles: Vec<Profile>,
}

#[derive(Debug, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Profile {
    pub id: String,
    pub name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    gaia: Option<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    is_default: bool,
}

impl Kind {
    pub fn program(&self) -> Option<PathBuf> {
        let on_path = self.programs.iter().find_map(|name| which::which(name).ok());
        on_path.or_else(|| {
            applications::find(
                self.programs
                    .last()
                    .filter(|_| cfg!(windows))
                    .unwrap_or(&self.display_name),
            )
        })
    }

    /// Blocks on the disk.
    pub fn profiles(&self) -> Vec<Profile> {
        let parse = if self.name == "firefox" {
            firefox_profiles
        } else {
            chromium_profiles
        };
        let text = self
            .profile_list()
            .and_then(|list| adom_os::store::decode(&std::fs::read(list).ok()?).ok());
        text.and_then(|text| parse(&text)).unwrap_or_default()
    }

    fn profile_list(&self) -> Option<PathBuf> {
        let list = if self.name == "firefox" {
            "profiles.ini"
        } else {
            "Local State"
        };
        // On Windows only Firefox's profiles roam.
        let data = if self.name == "firefox" {
            dirs::config_dir()
        } else {
            dirs::config_local_dir()
        };
        let place = |folder: &str| match folder.strip_prefix("*/") {
            Some(rest) => data.as_ref().map(|data| data.join(rest)),
            None => dirs::home_dir().map(|home| home.join(folder)),
        };
        self.data_folders
            .iter()
            .filter_map(|folder| Some(place(folder)?.join(list)))
            .find(|list| list.is_file())
    }

    /// The arguments that select a profile.
    pub fn choosing(&self, profile: &Profile) -> Vec<String> {
        if self.name == "firefox" {
            vec!["-P".into(), profile.name.clone()]
        } else {
            vec![format!("--profile-directory={}", profile.id)]
        }
    }
}

fn chromium_profiles(local_state: &str) -> Option<Vec<Profile>> {
    #[derive(Deserialize)]
    struct State {
        profile: Profiles,
    }
    #[derive(Deserialize)]
    struct Profiles {
        info_cache: std::collections::BTreeMap<String, Info>,
        last_used: Option<String>,
    }
    #[derive(Deserialize)]
    struct Info {
        name: Option<String>,
        user_name: Option<String>,
    }
    let Profiles { info_cache, last_used } =
        serde_json::from_str::<State>(local_state).ok()?.profile;
    let profile = |(id, info): (String, Info)| Profile {
        is_default: id == last_used.as_deref().unwrap_or("Default"),
        name: info.name.unwrap_or_else(|| id.clone()),
        gaia: info.user_name.filter(|account| !account.is_empty()),
        id,
    };
    Some(info_cache.into_iter().map(profile).collect())
}

fn firefox_profiles(profiles_ini: &str) -> Option<Vec<Profile>> {
    let ini = ini::Ini::load_from_str_noescape(profiles_ini).ok()?;
    let sections = |prefix| {
        ini.iter()
            .filter(move |(name, _)| name.is_some_and(|name| name.starts_with(prefix)))
            .map(|(_, section)| section)
    };
    // An installation's own choice wins over the older mark on a profile.
    let chosen = sections("Install").find_map(|install| install.get("Default"));
    let profile = |section: &ini::Properties| {
        let name = section.get("Name")?.to_owned();
        let is_default = chosen
            .map_or(section.get("Default") == Some("1"), |path| section.get("Path") == Some(path));
        Some(Profile { id: name.clone(), name, gaia: None, is_default })
    };
    Some(sections("Profile").filter_map(profile).collect())
}

async fn version_of(program: &Path) -> Option<String> {
    if let Some(bundle) = Bundle::at(program) {
        return bundle.version;
    } else if cfg!(windows) {
        // There `--version` opens a window.
        return version_beside(program.parent()?);
    }
    let mut command = tokio::process::Command::new(program);
    let asking = command
        .arg("--version")
        .stdin(Stdio::null())
        .kill_on_drop(true)
        .output();
    let said = tokio::time::timeout(Duration::from_secs(5), asking)
        .await
        .ok()?
        .ok()?
        .stdout;
    String::from_utf8_lossy(&said)
        .split_whitespace()
        .find(|word| word.starts_with(|c: char| c.is_ascii_digit()))
        .map(str::to_owned)
}

/// Chromium's kin keep their files in a folder named for the version, and Firefox writes it down.
fn version_beside(folder: &Path) -> Option<String> {
    let names = folder
        .read_dir()
        .ok()?
        .flatten()
        .filter_map(|entry| entry.file_name().into_string().ok());
    let numbered = |name: String| {
        Some((
            name.split('.')
                .map(|part| part.parse().ok())
                .collect::<Option<Vec<u32>>>()?,
            name,
        ))
    };
    let written = || {
        Some(
            ini::Ini::load_from_file_noescape(folder.join("application.ini"))
                .ok()?
                .get_from(Some("App"), "Version")?
                .to_owned(),
        )
    };
    names
        .filter_map(numbered)
        .max()
        .map(|(_, name)| name)
        .or_else(written)
}

async fn run(cx: Cx, _: Nothing) -> Result<Browsers> {
    let installed = |kind: &Kind| {
        Some(Browser {
            name: kind.name,
            display_name: kind.display_name,
            version: None,
            exe_path: kind.program()?,
            data_dir: kind.profile_list().and_then(|list| Some(list.parent()?.to_owned())),
            profiles: kind.profiles(),
        })
    };
    let mut browsers: Vec<_> = cx
        .blocking(move |_| Ok(KINDS.iter().filter_map(installed).collect()))
        .await?;
    for browser in &mut browsers {
        browser.version = version_of(&browser.exe_path).await;
    }
    let handler = cx
        .blocking(|_| Ok(applications::default_browser()))
        .await?
        .unwrap_or_default()
        .to_lowercase();
    let default = KINDS
        .iter()
        .find(|kind| kind.handlers.iter().any(|name| handler.contains(name)))
        .map(|kind| kind.name);
    Ok(Browsers { default, browsers })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_windows_browsers_version_is_read_without_starting_it() {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("application.ini"), "[App]\r\nVersion=140.2\r\n")
            .unwrap();
        assert_eq!(version_beside(folder.path()).unwrap(), "140.2");
        for name in ["99.0.1", "146.0.3", "SetupMetrics"] {
            std::fs::create_dir(folder.path().join(name)).unwrap();
        }
        assert_eq!(version_beside(folder.path()).unwrap(), "146.0.3");
    }

    #[test]
    fn profiles_are_read_with_their_accounts_and_the_default() {
        let summary = |profiles: Vec<Profile>| {
            profiles
                .into_iter()
                .map(|profile| (profile.id, profile.gaia, profile.is_default))
                .collect::<Vec<_>>()
        };
        let state = r#"{"profile":{"last_used":"Profile 1","info_cache":{"Default":{"name":"Home","user_name":""},"Profile 1":{"name":"Büro","user_name":"a@example.com"}}}}"#;
        assert_eq!(
            summary(chromium_profiles(state).unwrap()),
            [
                ("Default".into(), None, false),
                ("Profile 1".into(), Some("a@example.com".into()), true)
            ]
        );

        let ini = "[Install4F96]\r\nDefault=b.release\r\n[Profile0]\r\nName=old\r\nPath=a.old\r\nDefault=1\r\n[Profile1]\r\nName=release\r\nPath=b.release\r\n";
        assert_eq!(
            summary(firefox_profiles(ini).unwrap()),
            [("old".into(), None, false), ("release".into(), None, true)]
        );
    }
}
