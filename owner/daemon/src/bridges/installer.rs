//! Installing and removing bridges.
//!
//! Each version gets a folder of its own, and is put in use only once it has passed its health
//! check. The swap itself is one change to the bridge's record in `bridges.json`.
//!
//! A *bundled* version is one that is part of the daemon's executable. A version that is *retired*
//! has no process, and starts none until it is reinstated.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use adom_log::LogError;
use adom_owner_api::Scope;
use adom_protocol::bridge::Kind;
use adom_protocol::{Class, Code, Error, Result, secret};

use super::bridge::Bridge;
use super::host::{BridgeHost, VERSION_FOLDER_NAME_BYTES};
use super::layout::{CODE_FOLDER, find_entrypoint, read_manifest};
use super::package::{FetchedPackage, Package, check_release_matches};
use super::records::{Installed, Source};
use crate::gate::Gate;
use crate::support::blocking::run_blocking;

/// The error for a version that did not come up quotes this much of what it printed.
const MAX_QUOTED_LOG_BYTES: usize = 1500;
const EXECUTABLE_MODE: u32 = 0o755;

/// The condition on which a package is installed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum InstallMode {
    /// It is installed unless it is older than the version in use.
    Normal,
    /// It is installed whatever its version, unless it is older than a bundled one.
    Force,
    /// It is installed only if a bridge is still installed from the same source.
    Update,
}

/// The result of an installation.
pub struct InstallOutcome {
    /// The version that is in use afterwards.
    pub bridge: Arc<Bridge>,
    /// This is false if that version was in use already.
    pub was_installed: bool,
}

/// Changes which bridges are installed, one change at a time.
pub struct BridgeInstaller {
    /// The bridges that it changes.
    pub host: Arc<BridgeHost>,
    pub(super) gate: Arc<Gate>,
    /// Held through each installation or removal.
    changing: tokio::sync::Mutex<()>,
}

/// A version that has been unpacked and loaded, but not yet started.
struct StagedBridge {
    bridge: Arc<Bridge>,
    /// What is to be recorded if it comes up.
    installed: Installed,
    folder: FolderGuard,
}

impl BridgeInstaller {
    /// Makes an installer for the bridges of `host`.
    pub fn new(host: Arc<BridgeHost>, gate: Arc<Gate>) -> Self {
        Self { host, gate, changing: tokio::sync::Mutex::default() }
    }

    /// Installs a package. If it does not come up, the version that was in use stays.
    pub async fn install(
        self: &Arc<Self>,
        package: Package,
        mode: InstallMode,
    ) -> Result<InstallOutcome> {
        // This is a task of its own, so that a caller who gives up cannot leave it half done.
        let task = tokio::spawn(self.clone().install_to_end(package, mode));
        task.await.map_err(Error::internal)?
    }

    async fn install_to_end(
        self: Arc<Self>,
        package: Package,
        mode: InstallMode,
    ) -> Result<InstallOutcome> {
        let fetched = run_blocking(move || package.fetch()).await?;
        let _changing = self.changing.lock().await;
        if mode == InstallMode::Update && !self.is_installed_from(&fetched.source) {
            return Err(Error::new(Code::CANCELLED, "It was removed meanwhile."));
        }

        let host = self.host.clone();
        let staged = run_blocking(move || stage(&host, fetched)).await?;
        let old = self.host.table.get(staged.bridge.name());
        if let Some(old) = &old {
            self.check_is_no_downgrade(&staged.bridge, old, mode)?;
            if mode != InstallMode::Force && is_up_to_date(old, &staged) {
                return Ok(InstallOutcome { bridge: old.clone(), was_installed: false });
            }
            self.check_is_idle(old)?;
        }

        self.swap(&staged, old.as_ref()).await?;
        staged.folder.keep();
        self.host.remove_unused_versions();

        let bridge = staged.bridge;
        let version = bridge.manifest.version.to_string();
        tracing::info!(bridge = bridge.name(), version, "bridge installed");
        Ok(InstallOutcome { bridge, was_installed: true })
    }

    fn is_installed_from(&self, source: &Source) -> bool {
        self.host
            .records
            .installed()
            .iter()
            .any(|installed| installed.source == *source)
    }

    fn check_is_no_downgrade(&self, new: &Bridge, old: &Bridge, mode: InstallMode) -> Result<()> {
        let new_version = &new.manifest.version;
        let old_version = &old.manifest.version;
        let is_downgrade = old_version.is_newer_than(new_version);
        let is_unforced_downgrade = is_downgrade && mode != InstallMode::Force;
        // Even `Force` does not allow a version that is older than the bundled one.
        let is_refused = is_unforced_downgrade || self.host.is_older_than_bundled(&new.manifest);
        if !is_refused {
            return Ok(());
        }
        let message =
            format!("{} {new_version} is older than {old_version}, which is in use.", new.name());
        Err(Error::new(Code::BRIDGE_DOWNGRADE, message)
            .hint("`force` installs it, unless it is older than a bundled one."))
    }

    fn check_is_idle(&self, bridge: &Bridge) -> Result<()> {
        if self.host.served.of_bridge(bridge.name()).is_empty() {
            return Ok(());
        }
        let message = format!("The {} bridge is in the middle of a call.", bridge.name());
        Err(Error::new(Code::BUSY, message).hint("Try again."))
    }

    /// Stops the old version, and starts the new one as a trial. The new version is put in use if
    /// it comes up, and otherwise the old one is.
    async fn swap(&self, staged: &StagedBridge, old: Option<&Arc<Bridge>>) -> Result<()> {
        let new = &staged.bridge;
        let was_running = match old {
            Some(old) => old.supervisor.retire().await,
            None => false,
        };

        let log_start = new.log.end_offset();
        let outcome = self.try_and_record(staged).await;
        // The trial's process is ended whether or not it came up.
        new.supervisor.retire().await;

        let working = if outcome.is_ok() { Some(new) } else { old };
        if let Some(working) = working {
            working.supervisor.reinstate();
            self.host.put_in_use(working.clone());
            // A persistent bridge is kept running once it has been used. Any other waits for a
            // call.
            if was_running && working.manifest.spawn.persistent {
                working
                    .supervisor
                    .ensure_running()
                    .await
                    .or_warn("cannot restart a bridge");
            }
        }

        outcome.map_err(|error| {
            tracing::warn!(bridge = new.name(), code = error.code.as_str(), "bridge not installed");
            error
                .with("rolledBack", old.is_some())
                .with("log", printed_since(new, log_start))
        })
    }

    /// Starts a staged version, and records it as the installed one if it comes up.
    async fn try_and_record(&self, staged: &StagedBridge) -> Result<()> {
        staged.bridge.supervisor.ensure_running().await?;
        self.host.records.edit(staged.bridge.name(), |record| {
            record.installed = Some(staged.installed.clone());
            Ok(())
        })
    }

    /// Removes an installed bridge, and returns the bundled version that takes its place, if any.
    ///
    /// The bridge's data folder stays.
    pub async fn uninstall(&self, name: &str) -> Result<Option<Arc<Bridge>>> {
        let _changing = self.changing.lock().await;
        let host = &self.host;
        let name = name.to_lowercase();
        self.check_is_removable(&name)?;

        let replacement = match host.bundled(&name) {
            Some(bundled) => Some(host.load_bundled(bundled)?),
            None => None,
        };
        host.records.edit(&name, |record| {
            record.installed = None;
            if replacement.is_none() {
                // The bridge is gone, so a later bridge of its name must not start out paused.
                record.paused_by = None;
            }
            Ok(())
        })?;
        if let Some(old) = host.table.get(&name) {
            old.supervisor.retire().await;
        }
        host.table.remove(&name);
        if let Some(replacement) = &replacement {
            host.put_in_use(replacement.clone());
        }
        host.remove_unused_versions();
        tracing::info!(bridge = name, "bridge uninstalled");

        if replacement.is_none() {
            self.revoke_grants_for(name).await?;
        }
        Ok(replacement)
    }

    /// Fails unless a bridge of this name has been installed.
    pub fn check_is_removable(&self, name: &str) -> Result<()> {
        let name = name.to_lowercase();
        if self.host.records.get(&name).installed.is_some() {
            return Ok(());
        }
        // An unknown name fails here, so what is left is a bundled bridge.
        self.host.table.require(&name)?;
        let message = format!("The {name} bridge is part of the daemon.");
        Err(Error::new(Code::BRIDGE_BUNDLED, message).hint("bridge_pause turns it off."))
    }

    /// Ends the grants for a removed bridge, so that a later bridge of its name does not get them.
    async fn revoke_grants_for(&self, name: String) -> Result<()> {
        let gate = self.gate.clone();
        let scope = Scope::Class(Class::App(name));
        run_blocking(move || gate.grants.revoke(|grant| grant.scope == scope)).await?;
        Ok(())
    }
}

/// Says whether the version in use is at least as new as the staged one.
fn is_up_to_date(in_use: &Bridge, staged: &StagedBridge) -> bool {
    // A package that comes from a folder always counts as newer.
    if matches!(staged.installed.source, Source::Folder(_)) {
        return false;
    }
    !staged.bridge.manifest.version.is_newer_than(&in_use.manifest.version)
}

/// Unpacks a package into a new folder, and loads the bridge that is in it. It blocks.
fn stage(host: &BridgeHost, package: FetchedPackage) -> Result<StagedBridge> {
    let mut folder_name = secret::random_hex::<VERSION_FOLDER_NAME_BYTES>();
    let top = host.home.create_folder(Path::new(CODE_FOLDER).join(&folder_name))?;
    let guard = FolderGuard { folder_to_remove: Some(top.clone()) };
    package.content.unpack_into(&top)?;

    // An archive that was made by zipping a folder has all of its files inside that folder.
    if let Some(inner_name) = only_subfolder(&top)? {
        folder_name = format!("{folder_name}/{inner_name}");
    }
    let folder = host.home.join(CODE_FOLDER).join(&folder_name);
    let manifest = read_manifest(&folder)?;
    if let Some(release) = &package.release {
        check_release_matches(release, &manifest)?;
    }

    let entrypoint = find_entrypoint(&folder, &manifest)?;
    if cfg!(unix) && manifest.spawn.kind == Kind::Exe {
        // An archive that was made on Windows has no modes.
        adom_os::set_mode(&std::fs::File::open(entrypoint)?, EXECUTABLE_MODE)?;
    }
    Ok(StagedBridge {
        bridge: host.load(manifest, Some(folder))?,
        installed: Installed { folder: folder_name, source: package.source },
        folder: guard,
    })
}

/// Returns the name of a folder's only entry, if that is itself a folder.
fn only_subfolder(folder: &Path) -> Result<Option<String>> {
    let entries: Vec<_> = folder.read_dir()?.flatten().collect();
    Ok(match &entries[..] {
        [only] if only.path().is_dir() => Some(only.file_name().to_string_lossy().into_owned()),
        _ => None,
    })
}

/// Returns the last of what a bridge has printed since the offset `start` of its log.
fn printed_since(bridge: &Bridge, start: u64) -> String {
    let tail_start = bridge.log.end_offset().saturating_sub(MAX_QUOTED_LOG_BYTES as u64);
    let quote_start = start.max(tail_start);
    let excerpt = bridge.log.read(Some(quote_start), MAX_QUOTED_LOG_BYTES);
    excerpt.or_warn("cannot read a bridge's log").unwrap_or_default().text
}

/// Removes a staged version's folder when it is dropped, unless the folder is kept.
struct FolderGuard {
    folder_to_remove: Option<PathBuf>,
}

impl FolderGuard {
    fn keep(mut self) {
        self.folder_to_remove = None;
    }
}

impl Drop for FolderGuard {
    fn drop(&mut self) {
        if let Some(folder) = &self.folder_to_remove {
            std::fs::remove_dir_all(folder)
                .or_warn("cannot remove a bridge that was not installed");
        }
    }
}
