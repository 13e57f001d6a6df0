//! The browsers that there are to drive.

use std::path::{Path, PathBuf};

use adom_bridge_sdk::{Code, Error, Host, Nothing, Result};
use adom_fetch::Limits;
use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::Value;

use crate::cdp::text;

const PREFERRED: [&str; 4] = ["chrome", "chromium", "edge", "brave"];
const FETCHED: &str = "chrome-for-testing";
const VERSIONS: &str = "https://googlechromelabs.github.io/chrome-for-testing/last-known-good-versions-with-downloads.json";
const LIMITS: Limits = Limits { bytes: 2 << 30, entries: 20_000, allows_links: true };

#[derive(Clone, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Installed {
    pub name: String,
    pub version: Option<String>,
    pub exe_path: PathBuf,
    pub data_dir: Option<PathBuf>,
    pub profiles: Vec<Profile>,
}

#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Profile {
    pub id: String,
    #[serde(default)]
    pub is_default: bool,
}

impl Installed {
    /// On macOS `exe_path` is a bundle.
    pub fn program(&self) -> PathBuf {
        match self.exe_path.file_stem().filter(|_| self.exe_path.is_dir()) {
            Some(name) => self.exe_path.join("Contents/MacOS").join(name),
            None => self.exe_path.clone(),
        }
    }

    pub fn speaks_cdp(&self) -> bool {
        PREFERRED.contains(&self.name.as_str())
    }
}

/// Listing them runs each, so the choice is kept.
#[derive(Default)]
struct Chosen(Mutex<Option<Installed>>);

pub async fn all(host: &Host) -> Result<Vec<Installed>> {
    #[derive(Deserialize)]
    struct Listed {
        browsers: Vec<Installed>,
    }
    host.call("desktop_list_browsers", Nothing {})
        .await
        .map(|Listed { browsers }| browsers)
}

/// For a browser of our own.
pub async fn best(host: &Host) -> Result<Installed> {
    let chosen = host.state::<Chosen>();
    let known = fetched(host)
        .or_else(|| chosen.0.lock().clone())
        .filter(|browser| browser.exe_path.exists());
    if let Some(browser) = known {
        return Ok(browser);
    }
    let all = all(host).await?;
    let best = PREFERRED
        .iter()
        .find_map(|name| all.iter().find(|browser| browser.name == *name))
        .cloned();
    *chosen.0.lock() = best.clone();
    best.ok_or_else(|| {
        Error::new(
            Code::BROWSER_NOT_INSTALLED,
            "The desktop has no Chrome, Chromium, Edge or Brave.",
        )
        .hint("browser_install fetches Chrome for Testing, once the owner agrees.")
    })
}

/// Chrome for Testing's name for this system, and where its archive has the program.
fn platform() -> Option<(&'static str, &'static str)> {
    const BUNDLE: &str = "Google Chrome for Testing.app";
    match (std::env::consts::OS, std::env::consts::ARCH) {
        ("linux", "x86_64") => Some(("linux64", "chrome")),
        ("macos", "aarch64") => Some(("mac-arm64", BUNDLE)),
        ("macos", _) => Some(("mac-x64", BUNDLE)),
        ("windows", _) => Some(("win64", "chrome.exe")),
        _ => None,
    }
}

fn program_in(folder: &Path) -> Option<PathBuf> {
    platform()
        .map(|(platform, program)| folder.join(format!("chrome-{platform}")).join(program))
        .filter(|path| path.exists())
}

fn fetched(host: &Host) -> Option<Installed> {
    let folder = host.data_folder().join(FETCHED);
    Some(Installed {
        name: FETCHED.into(),
        exe_path: program_in(&folder)?,
        version: std::fs::read_to_string(folder.join("version")).ok(),
        ..Installed::default()
    })
}

/// Google publishes no checksum for it, so it is trusted by its https address. It blocks.
pub fn fetch(host: &Host) -> Result<()> {
    let list = adom_fetch::address(
        &std::env::var("ADOM_CHROME_VERSIONS").unwrap_or(VERSIONS.into()),
        None,
    )?;
    let versions: Value = adom_protocol::args::parse_json(&String::from_utf8_lossy(
        &adom_fetch::get(&list, 1 << 20)?,
    ))?;
    let stable = &versions["channels"]["Stable"];
    let is_ours =
        |build: &&Value| platform().is_some_and(|(platform, _)| build["platform"] == platform);
    let build = stable["downloads"]["chrome"]
        .as_array()
        .into_iter()
        .flatten()
        .find(is_ours);
    let build = build.ok_or_else(|| {
        Error::new(Code::NOT_FOUND, "There is no Chrome for Testing for this system.")
            .hint("Ask the owner to install Chromium.")
    })?;
    let archive = adom_fetch::download(
        &adom_fetch::address(text(&build["url"]), Some(&list))?,
        None,
        LIMITS.bytes,
    )?;

    let staging = tempfile::tempdir_in(host.data_folder())?;
    let (new, place) = (staging.path().join("new"), host.data_folder().join(FETCHED));
    std::fs::create_dir(&new)?;
    adom_fetch::unpack_zip(archive, &new, LIMITS)?;
    program_in(&new)
        .ok_or_else(|| Error::new(Code::INVALID_ARCHIVE, "The archive holds no browser."))?;
    std::fs::write(new.join("version"), text(&stable["version"]))?;
    if place.exists() {
        std::fs::rename(&place, staging.path().join("old"))?;
    }
    Ok(std::fs::rename(new, place)?)
}
