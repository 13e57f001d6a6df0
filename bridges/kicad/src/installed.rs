//! The KiCads on this computer, and where each keeps its things.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use adom_bridge_sdk::{Code, Cx, Error, Fields, Health, Host, Result};
use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::cli;

const OLDEST: u32 = 8;
const FLATPAK: &str = "org.kicad.KiCad";

/// Where installers put it, besides the PATH.
pub const PLACES: [(&str, &[&str]); 3] = [
    (
        "linux",
        &[
            "/usr/bin/kicad-cli",
            "/usr/local/bin/kicad-cli",
            "/var/lib/flatpak/app/org.kicad.KiCad",
            "~/.local/share/flatpak/app/org.kicad.KiCad",
        ],
    ),
    (
        "macos",
        &[
            "/Applications/KiCad*/KiCad.app/Contents/MacOS/kicad-cli",
            "/Applications/KiCad*.app/Contents/MacOS/kicad-cli",
            "~/Applications/KiCad*/KiCad.app/Contents/MacOS/kicad-cli",
        ],
    ),
    (
        "windows",
        &[
            "C:/Program Files/KiCad/*/bin/kicad-cli.exe",
            "%LOCALAPPDATA%/Programs/KiCad/*/bin/kicad-cli.exe",
        ],
    ),
];

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Kicad {
    pub version: String,
    /// Its kicad-cli, or its Flatpak's folder.
    pub path: PathBuf,
    /// Its settings folder, which is not there until it has been started.
    pub settings: PathBuf,
    #[serde(skip)]
    pub major: u32,
}

#[derive(Deserialize)]
struct Settings {
    /// In place of looking: one kicad-cli.
    kicad_cli: Option<PathBuf>,
}

#[derive(Default)]
struct Known {
    /// Asking takes a third of a second.
    versions: Mutex<HashMap<(PathBuf, Option<SystemTime>), String>>,
    /// What the last look found.
    facts: Mutex<Fields>,
}

pub fn health(host: &Host) -> Health {
    let app = host.state::<Known>().facts.lock().clone();
    let version = app.get("version").and_then(|version| version.as_str());
    Health {
        summary: version.map(|version| format!("KiCad {version}")).unwrap_or_default(),
        app,
        ..Health::default()
    }
}

pub fn candidates() -> Vec<PathBuf> {
    let listed = adom_bridge_sdk::found_at(&PLACES);
    // The Start Menu knows of an install in a folder of the owner's choice.
    let chosen =
        adom_os::applications::find("kicad").map(|program| adom_os::sibling(&program, "kicad-cli"));
    let all = which::which("kicad-cli")
        .into_iter()
        .chain(listed)
        .chain(chosen.filter(|path| path.is_file()));
    let mut seen = std::collections::HashSet::new();
    all.filter_map(|path| dunce::canonicalize(path).ok())
        .filter(|path| seen.insert(path.clone()))
        .collect()
}

/// Newest first.
pub async fn all(cx: &Cx) -> Result<Vec<Kicad>> {
    let (Settings { kicad_cli }, known, mut found) =
        (cx.settings().await?, cx.host.state::<Known>(), Vec::new());
    for path in cx
        .blocking(|_| Ok(kicad_cli.map_or_else(candidates, |path| vec![path])))
        .await?
    {
        let key = (path.clone(), path.metadata().and_then(|file| file.modified()).ok());
        let mut kicad = Kicad::at(path);
        let remembered = known.versions.lock().get(&key).cloned();
        kicad.version = match remembered {
            Some(version) => version,
            None => {
                match cli::run(cx, &kicad, &["version"], [])
                    .await
                    .and_then(cli::Ended::require_success)
                {
                    Ok(printed) => printed.trim().to_owned(),
                    Err(_) => continue,
                }
            }
        };
        known.versions.lock().insert(key, kicad.version.clone());
        let [major, minor, _] = numbers(&kicad.version);
        found.push(Kicad {
            major,
            settings: kicad.settings_root().join(format!("{major}.{minor}")),
            ..kicad
        });
    }
    found.sort_by_key(|kicad| rank(&kicad.version));
    let version = found
        .first()
        .map(|kicad| ("version".to_owned(), json!(kicad.version)));
    *known.facts.lock() = [("installed".to_owned(), json!(version.is_some()))]
        .into_iter()
        .chain(version)
        .collect();
    Ok(found)
}

pub async fn best(cx: &Cx) -> Result<Kicad> {
    let (usable, old): (Vec<_>, Vec<_>) =
        all(cx).await?.into_iter().partition(|kicad| kicad.major >= OLDEST);
    usable.into_iter().next().ok_or_else(|| {
        let had = old
            .first()
            .map(|kicad| format!(", only {}", kicad.version))
            .unwrap_or_default();
        Error::new(
            Code::KICAD_NOT_INSTALLED,
            format!("The desktop has no KiCad {OLDEST} or later{had}."),
        )
        .hint("Offer to install it: desktop_install_kicad.")
    })
}

/// Sorts the newest release first. A nightly build is x.99, and comes last, since no release opens its files.
pub fn rank(version: &str) -> (bool, std::cmp::Reverse<[u32; 3]>) {
    let numbers = numbers(version);
    (numbers[1] == 99, std::cmp::Reverse(numbers))
}

fn numbers(version: &str) -> [u32; 3] {
    let mut parts = version.split(|c: char| !c.is_ascii_digit());
    [(); 3].map(|()| parts.next().and_then(|part| part.parse().ok()).unwrap_or(0))
}

fn flatpak_home() -> PathBuf {
    dirs::home_dir().unwrap_or_default().join(".var/app").join(FLATPAK)
}

impl Kicad {
    /// One whose version has yet to be asked.
    pub fn at(path: PathBuf) -> Self {
        Self { version: String::new(), path, settings: PathBuf::new(), major: 0 }
    }

    fn is_flatpak(&self) -> bool {
        self.path.ends_with(FLATPAK)
    }

    fn settings_root(&self) -> PathBuf {
        let usual = || match self.is_flatpak() {
            true => Some(flatpak_home().join("config")),
            false => dirs::preference_dir(),
        };
        std::env::var_os("KICAD_CONFIG_HOME")
            .map_or_else(|| usual().unwrap_or_default().join("kicad"), PathBuf::from)
    }

    /// How to run one of its programs: kicad-cli, kicad, pcbnew or eeschema.
    pub fn command_line(&self, program: &str) -> Vec<OsString> {
        if self.is_flatpak() {
            return ["flatpak", "run", &format!("--command={program}"), FLATPAK]
                .map(OsString::from)
                .into();
        }
        let bundle = self
            .path
            .ancestors()
            .nth(3)
            .filter(|_| cfg!(target_os = "macos") && program != "kicad-cli");
        match bundle {
            // As our child it would share our permissions to see and control the screen.
            Some(bundle) => {
                let app = if program == "kicad" {
                    bundle.into()
                } else {
                    bundle.join(format!("Contents/Applications/{program}.app"))
                };
                vec!["/usr/bin/open".into(), "-n".into(), "-a".into(), app.into(), "--args".into()]
            }
            None => vec![adom_os::sibling(&self.path, program).into()],
        }
    }

    /// Like 9.0.
    pub fn series(&self) -> String {
        let [major, minor, _] = numbers(&self.version);
        format!("{major}.{minor}")
    }

    /// How to run the Python that has its `pcbnew` module.
    pub fn python(&self) -> Vec<OsString> {
        if self.is_flatpak() {
            return self.command_line("python3");
        }
        let in_bundle = "../Frameworks/Python.framework/Versions/Current/bin/python3";
        let own = [
            self.path.with_file_name("").join(in_bundle),
            adom_os::sibling(&self.path, "python3"),
            adom_os::sibling(&self.path, "python"),
        ];
        let python = own.into_iter().find(|path| path.is_file());
        vec![python.unwrap_or_else(|| "/usr/bin/python3".into()).into()]
    }

    /// The folder that holds its `symbols`, `footprints`, `3dmodels` and `template`.
    pub fn stock(&self) -> PathBuf {
        let prefix = self.path.ancestors().nth(2).unwrap_or(Path::new("/"));
        match (self.is_flatpak(), cfg!(target_os = "macos")) {
            (true, _) => self.path.join("current/active/files/share/kicad"),
            (_, true) => prefix.join("SharedSupport"),
            _ => prefix.join("share/kicad"),
        }
    }

    /// Where KiCad suggests that people keep their own libraries.
    pub fn documents(&self) -> PathBuf {
        let root = match (self.is_flatpak(), cfg!(target_os = "linux")) {
            (true, _) => Some(flatpak_home().join("data/kicad")),
            (_, true) => dirs::data_dir().map(|data| data.join("kicad")),
            _ => dirs::document_dir().map(|documents| documents.join("KiCad")),
        };
        root.unwrap_or_default()
            .join(self.settings.file_name().unwrap_or_default())
    }

    pub fn socket_folder(&self) -> PathBuf {
        match (self.is_flatpak(), cfg!(target_os = "macos")) {
            (true, _) => flatpak_home().join("cache/tmp/kicad"),
            (_, true) => "/tmp/kicad".into(),
            _ => std::env::temp_dir().join("kicad"),
        }
    }

    /// One of its settings files; null if it has none that can be read.
    pub fn setting(&self, file: &str) -> serde_json::Value {
        let text = std::fs::read(self.settings.join(file))
            .and_then(|bytes| adom_os::store::decode(&bytes));
        text.ok()
            .and_then(|text| serde_json::from_str(&text).ok())
            .unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn ten_comes_after_nine() {
        assert!(super::numbers("10.0.1-rc1") > super::numbers("9.0.8+dfsg-1"));
    }
}
