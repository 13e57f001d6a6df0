//! Finding the installed KiCads with their versions, and choosing the one to use.

use std::collections::BTreeMap;
use std::path::PathBuf;

use adom_bridge_sdk::{Code, Cx, Error, Fields, Health, Host, Result};
use adom_log::LogError;
use parking_lot::Mutex;
use serde::Deserialize;

use super::kicad::Kicad;
use super::process::run_cli;
use super::search::installation_paths;
use super::version::{Version, VersionKey};

/// Before this major version, `kicad-cli` cannot check a design.
const OLDEST_SUPPORTED: u32 = 8;

/// The bridge's keys in the owner's config.
#[derive(Deserialize)]
pub(super) struct Settings {
    /// The one `kicad-cli` to use, in place of a search.
    pub kicad_cli: Option<PathBuf>,
}

/// The version of each installation that has been asked for it.
#[derive(Default)]
struct VersionCache {
    versions: Mutex<BTreeMap<VersionKey, String>>,
}

/// What the latest search found.
#[derive(Clone, Default)]
enum LatestSearch {
    #[default]
    NotRun,
    NothingInstalled,
    /// The version of the preferred KiCad.
    Found(String),
}

/// Reports what the latest search found. It starts no search of its own.
pub fn health(host: &Host) -> Health {
    let latest = host.state::<Mutex<LatestSearch>>().lock().clone();

    let mut summary = String::new();
    let mut app = Fields::new();
    match latest {
        LatestSearch::NotRun => {}
        LatestSearch::NothingInstalled => {
            app.insert("installed".into(), false.into());
        }
        LatestSearch::Found(version) => {
            summary = format!("KiCad {version}");
            app.insert("installed".into(), true.into());
            app.insert("version".into(), version.into());
        }
    }
    Health { summary, app, ..Health::default() }
}

/// Returns every KiCad that runs, with the newest release first.
pub async fn all(cx: &Cx) -> Result<Vec<Kicad>> {
    let settings: Settings = cx.settings().await?;
    let paths = cx.blocking(|_| Ok(installation_paths(settings.kicad_cli))).await?;

    let mut installed = Vec::new();
    for path in paths {
        let kicad = Kicad::of_unknown_version(path);
        let version = version_of(cx, &kicad).await;
        if let Some(version) = version.or_warn("cannot ask a kicad-cli for its version") {
            installed.push(kicad.with_version(version));
        }
    }
    installed.sort_by_key(|kicad| Version::parse(&kicad.version).preference());

    let latest = match installed.first() {
        Some(kicad) => LatestSearch::Found(kicad.version.clone()),
        None => LatestSearch::NothingInstalled,
    };
    *cx.host.state::<Mutex<LatestSearch>>().lock() = latest;
    Ok(installed)
}

/// Returns the KiCad that the bridge works with. Fails if none is installed that is new enough.
pub async fn preferred(cx: &Cx) -> Result<Kicad> {
    let installed = all(cx).await?;
    if let Some(kicad) = installed.iter().find(|kicad| kicad.major() >= OLDEST_SUPPORTED) {
        return Ok(kicad.clone());
    }
    Err(not_installed_error(installed.first()))
}

/// Makes the error for a desktop with no KiCad, or with only one that is `too_old`.
pub(super) fn not_installed_error(too_old: Option<&Kicad>) -> Error {
    let message = match too_old {
        Some(too_old) => format!(
            "The desktop has no KiCad {OLDEST_SUPPORTED} or later, only {}.",
            too_old.version
        ),
        None => format!("The desktop has no KiCad {OLDEST_SUPPORTED} or later."),
    };
    Error::new(Code::KICAD_NOT_INSTALLED, message)
        .hint("Offer to install it: desktop_install_kicad.")
}

async fn version_of(cx: &Cx, kicad: &Kicad) -> Result<String> {
    let cache = cx.host.state::<VersionCache>();
    let key = VersionKey::of(&kicad.path);
    let cached = cache.versions.lock().get(&key).cloned();
    if let Some(version) = cached {
        return Ok(version);
    }

    let no_args = [];
    let output = run_cli(cx, kicad, &["version"], no_args).await?;
    let version = output.require_success()?.trim().to_owned();
    tracing::info!(version, "found KiCad");
    cache.versions.lock().insert(key, version.clone());
    Ok(version)
}
