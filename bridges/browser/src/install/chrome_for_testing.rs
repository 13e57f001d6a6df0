//! Downloading Chrome for Testing into the bridge's data folder.

use std::fs::File;
use std::path::{Path, PathBuf};

use adom_bridge_sdk::desktop::InstalledBrowser;
use adom_bridge_sdk::{Code, Error, Result};
use adom_fetch::Limits;
use adom_protocol::args::parse_json;
use serde::Deserialize;
use url::Url;

/// The browser's name in replies, and the name of its folder.
const NAME: &str = "chrome-for-testing";
const VERSION_FILE: &str = "version";
const MAC_BUNDLE: &str = "Google Chrome for Testing.app";

const RELEASES_URL: &str = "https://googlechromelabs.github.io/chrome-for-testing/\
                            last-known-good-versions-with-downloads.json";
/// The environment variable that gives an address to use in place of [`RELEASES_URL`].
const RELEASES_VARIABLE: &str = "ADOM_CHROME_VERSIONS";
const MAX_RELEASES_BYTES: u64 = 1 << 20;
const ARCHIVE_LIMITS: Limits = Limits { bytes: 2 << 30, entries: 20_000, allows_links: true };

/// Google's list of the latest releases.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Releases {
    channels: Channels,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Channels {
    stable: Release,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Release {
    version: String,
    downloads: ReleaseDownloads,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ReleaseDownloads {
    chrome: Vec<Build>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Build {
    platform: String,
    url: String,
}

/// A system that Chrome for Testing is built for.
struct Platform {
    /// Google's name for the system.
    name: &'static str,
    /// The name of the executable or the bundle in that system's archive.
    program: &'static str,
}

impl Platform {
    fn current() -> Option<Self> {
        match (std::env::consts::OS, std::env::consts::ARCH) {
            ("linux", "x86_64") => Some(Self { name: "linux64", program: "chrome" }),
            ("macos", "aarch64") => Some(Self { name: "mac-arm64", program: MAC_BUNDLE }),
            ("macos", _) => Some(Self { name: "mac-x64", program: MAC_BUNDLE }),
            ("windows", _) => Some(Self { name: "win64", program: "chrome.exe" }),
            _ => None,
        }
    }
}

impl Release {
    fn build_for_this_system(&self) -> Option<&Build> {
        let platform = Platform::current()?;
        self.downloads
            .chrome
            .iter()
            .find(|build| build.platform == platform.name)
    }
}

/// Returns the copy that [`install`] has put in the data folder, if there is one.
pub fn installed(data_folder: &Path) -> Option<InstalledBrowser> {
    let folder = data_folder.join(NAME);
    Some(InstalledBrowser {
        name: NAME.to_owned(),
        exe_path: program_in(&folder)?,
        version: std::fs::read_to_string(folder.join(VERSION_FILE)).ok(),
        data_dir: None,
        profiles: Vec::new(),
    })
}

/// Downloads the latest stable release, in place of any earlier one. It blocks.
///
/// Google publishes no checksum for the archive, so only HTTPS protects the download.
pub fn install(data_folder: &Path) -> Result<()> {
    let releases_url = releases_url()?;
    let json = adom_fetch::get(&releases_url, MAX_RELEASES_BYTES)?;
    let releases: Releases = parse_json(&String::from_utf8_lossy(&json))?;

    let release = releases.channels.stable;
    let Some(build) = release.build_for_this_system() else {
        let error = Error::new(Code::NOT_FOUND, "There is no Chrome for Testing for this system.");
        return Err(error.hint("Ask the owner to install Chromium."));
    };
    let archive_url = adom_fetch::address(&build.url, Some(&releases_url))?;
    let no_checksum = None;
    let archive = adom_fetch::download(&archive_url, no_checksum, ARCHIVE_LIMITS.bytes)?;

    unpack_and_replace(archive, &release.version, data_folder)?;
    tracing::info!("installed Chrome for Testing");
    Ok(())
}

fn releases_url() -> Result<Url> {
    let mirror = std::env::var(RELEASES_VARIABLE);
    let relative_to = None;
    adom_fetch::address(mirror.as_deref().unwrap_or(RELEASES_URL), relative_to)
}

/// Unpacks an archive in a temporary folder. If it holds a browser, that replaces the earlier one.
fn unpack_and_replace(archive: File, version: &str, data_folder: &Path) -> Result<()> {
    let staging = tempfile::tempdir_in(data_folder)?;
    let unpacked = staging.path().join("new");
    std::fs::create_dir(&unpacked)?;
    adom_fetch::unpack_zip(archive, &unpacked, ARCHIVE_LIMITS)?;
    if program_in(&unpacked).is_none() {
        return Err(Error::new(Code::INVALID_ARCHIVE, "The archive holds no browser."));
    }
    std::fs::write(unpacked.join(VERSION_FILE), version)?;

    // The earlier release is deleted along with the staging folder.
    let destination = data_folder.join(NAME);
    if destination.exists() {
        std::fs::rename(&destination, staging.path().join("old"))?;
    }
    std::fs::rename(unpacked, destination)?;
    Ok(())
}

/// Returns the browser's program in an unpacked archive, if it is there.
fn program_in(folder: &Path) -> Option<PathBuf> {
    let platform = Platform::current()?;
    let program = folder
        .join(format!("chrome-{}", platform.name))
        .join(platform.program);
    if program.exists() { Some(program) } else { None }
}
