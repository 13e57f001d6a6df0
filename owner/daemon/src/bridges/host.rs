//! The set of bridges: loading them, finding their verbs, and pausing them.
//!
//! A *bundled* bridge is part of the daemon's executable. An *installed* one is a folder of code,
//! and may stand in for the bundled one of its name. The version *in use* gets the calls.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use adom_log::LogError;
use adom_os::{Home, processes};
use adom_protocol::bridge::{AppProbe, Manifest};
use adom_protocol::{Code, Error, Result};
use futures_util::future::join_all;
use parking_lot::Mutex;

use super::bridge::Bridge;
use super::bundled::Bundled;
use super::forward::Forwarder;
use super::launcher::{BridgeProgram, Launcher};
use super::layout::{self, CODE_FOLDER};
use super::log::BridgeLog;
use super::names;
use super::records::{Installed, PausedBy, Records};
use super::served::ServedCalls;
use super::table::BridgeTable;
use crate::scratch::SCRATCH_FOLDER;
use crate::services::Services;
use crate::support::signals::ChangeSignal;
use crate::support::system::entries_of;
use crate::verb::{Registry, Verb};

/// The folder of each installed version is named with this many random bytes, in hexadecimal.
pub const VERSION_FOLDER_NAME_BYTES: usize = 6;

/// What the bridge host starts with.
pub struct BridgeSetup {
    /// The bridges that are part of the daemon's executable.
    pub bundled: Vec<Bundled>,
    /// The functions that tell `status` about each bundled bridge's application, by bridge name.
    pub app_probes: HashMap<&'static str, AppProbe>,
    /// What earlier runs have stored about the bridges.
    pub records: Records,
    /// The port of the direct API, which is known once the daemon listens.
    pub direct_port: Arc<OnceLock<u16>>,
}

/// Every bridge that the daemon has, bundled or installed.
pub struct BridgeHost {
    /// The bridges that are in use.
    pub table: Arc<BridgeTable>,
    pub(super) home: Home,
    pub(super) records: Arc<Records>,
    pub(super) served: Arc<ServedCalls>,
    pub(super) app_probes: HashMap<&'static str, AppProbe>,
    bundled: Vec<Bundled>,
    /// Each bridge's log, by name. It outlasts the bridge's versions.
    logs: Mutex<BTreeMap<String, Arc<BridgeLog>>>,
    /// The daemon's own verbs, whose names no bridge may take.
    registry: Arc<Registry>,
    forwarder: Arc<Forwarder>,
    launcher: Arc<Launcher>,
    changes: ChangeSignal,
}

impl BridgeHost {
    /// Makes a host with no bridge in use. [`Self::load_all`] loads the bridges.
    pub fn new(setup: BridgeSetup, services: &Services, registry: Arc<Registry>) -> Self {
        let table = Arc::new(BridgeTable::new(services.shared()));
        let records = Arc::new(setup.records);
        let served = Arc::new(ServedCalls::default());
        let forwarder = Forwarder::new(&table, records.clone(), served.clone());
        let launcher = Launcher {
            home: services.home.clone(),
            records: records.clone(),
            desktop: services.desktop.clone(),
            desktop_env: services.desktop_env.clone(),
            direct_port: setup.direct_port,
            changes: services.changes.clone(),
        };
        Self {
            table,
            home: services.home.clone(),
            records,
            served,
            app_probes: setup.app_probes,
            bundled: setup.bundled,
            logs: Mutex::default(),
            registry,
            forwarder: Arc::new(forwarder),
            launcher: Arc::new(launcher),
            changes: services.changes.clone(),
        }
    }

    /// Clears away what an earlier run left, and puts every bridge in use. None is started.
    pub fn load_all(&self) -> Result<()> {
        self.kill_leftover_processes()?;
        let scratch = self.home.join(SCRATCH_FOLDER);
        std::fs::remove_dir_all(scratch).or_debug("no bridge's scratch folder was removed");
        self.remove_unused_versions();

        for bundled in &self.bundled {
            self.put_in_use(self.load_bundled(bundled)?);
        }
        for (name, record) in self.records.all() {
            let Some(installed) = record.installed else { continue };
            match self.load_installed(&installed) {
                // An update of the daemon has brought a newer bundled version, which stays in use.
                Ok(bridge) if self.is_older_than_bundled(&bridge.manifest) => {}
                Ok(bridge) => self.put_in_use(bridge),
                Err(error) => {
                    tracing::warn!(bridge = name, code = error.code.as_str(), "bridge not loaded");
                    self.table.mark_broken(name, error.message);
                }
            }
        }
        Ok(())
    }

    /// Ends every bridge's process, and starts no more.
    pub async fn retire_all(&self) {
        let bridges = self.table.all();
        join_all(bridges.iter().map(|bridge| bridge.supervisor.retire())).await;
    }

    /// Finds a bridge's verb by its name or an alias, even one that no manifest lists.
    pub fn find_verb(&self, name: &str) -> Option<Arc<Verb>> {
        let bridges = self.table.all();
        if let Some(verb) = bridges.iter().find_map(|bridge| bridge.listed_verb(name)) {
            return Some(verb);
        }
        let bridge = bridges.iter().find(|bridge| bridge.may_have_unlisted_verb(name))?;
        Some(Arc::new(self.forwarder.verb(bridge.manifest.undeclared(name))))
    }

    /// Says whether any bridge's process listens on this loopback port.
    pub fn listens_on(&self, port: u16) -> bool {
        self.table
            .all()
            .iter()
            .filter_map(|bridge| bridge.supervisor.process())
            .any(|process| process.endpoint().port == port)
    }

    /// Returns the text of a bridge's `SKILL.md`, if it has one. It blocks.
    pub fn skill_of(&self, bridge: &Bridge) -> Option<String> {
        match &bridge.folder {
            Some(folder) => layout::read_text(folder, "skill.md").or_warn("cannot read a skill")?,
            None => Some(self.bundled(bridge.name())?.skill().to_owned()),
        }
    }

    /// Makes a bridge's verbs fail until it is resumed. It blocks.
    pub fn pause(&self, bridge: &Bridge, by: PausedBy) -> Result<()> {
        self.records.edit(bridge.name(), |record| {
            // The owner's pause is never replaced by an agent's, which an agent could end.
            if record.paused_by != Some(PausedBy::Owner) {
                record.paused_by = Some(by);
            }
            Ok(())
        })?;
        self.changes.notify();
        Ok(())
    }

    /// Ends a bridge's pause. An agent cannot end a pause that the owner began. It blocks.
    pub fn resume(&self, bridge: &Bridge, by: PausedBy) -> Result<()> {
        self.records.edit(bridge.name(), |record| {
            check_may_end_pause(record.paused_by, by)?;
            record.paused_by = None;
            Ok(())
        })?;
        self.changes.notify();
        Ok(())
    }

    /// Fails if [`Self::resume`] would.
    pub fn check_may_resume(&self, bridge: &Bridge, by: PausedBy) -> Result<()> {
        check_may_end_pause(self.records.get(bridge.name()).paused_by, by)
    }

    /// Finds the bundled bridge with this name.
    pub(super) fn bundled(&self, name: &str) -> Option<&Bundled> {
        self.bundled.iter().find(|bundled| bundled.name() == name)
    }

    /// Says whether the daemon has a newer version of this bridge built in.
    pub(super) fn is_older_than_bundled(&self, manifest: &Manifest) -> bool {
        let bundled = self.bundled(&manifest.name);
        bundled.is_some_and(|bundled| bundled.version().is_newer_than(&manifest.version))
    }

    /// Makes a version of a bridge the one that calls go to.
    pub(super) fn put_in_use(&self, bridge: Arc<Bridge>) {
        self.table.insert(bridge);
        self.changes.notify();
    }

    /// Loads a bundled bridge, without putting it in use.
    pub(super) fn load_bundled(&self, bundled: &Bundled) -> Result<Arc<Bridge>> {
        let no_folder = None;
        self.load(bundled.full_manifest()?, no_folder)
    }

    fn load_installed(&self, installed: &Installed) -> Result<Arc<Bridge>> {
        let folder = self.home.join(CODE_FOLDER).join(&installed.folder);
        self.load(layout::read_manifest(&folder)?, Some(folder))
    }

    /// Makes a bridge of a manifest, without putting it in use. It fails if its names are taken.
    pub(super) fn load(
        &self,
        mut manifest: Manifest,
        folder: Option<PathBuf>,
    ) -> Result<Arc<Bridge>> {
        let specs = manifest.specs()?;
        // `specs` now describes the verbs, so the manifest keeps only their names and aliases.
        manifest.declarations = Vec::new();
        manifest.verbs = Vec::new();
        for spec in &specs {
            manifest.verbs.extend_from_slice(&spec.aliases);
            manifest.verbs.push(spec.name.clone());
        }

        names::check_against_daemon(&manifest, &self.registry)?;
        for other in self.table.all() {
            names::check_against_bridge(&manifest, &other.manifest)?;
        }
        let is_installed = folder.is_some();
        if is_installed {
            // A bundled bridge keeps its names even while an installed version stands in for it.
            for bundled in &self.bundled {
                names::check_against_bridge(&manifest, bundled.short_manifest())?;
            }
        }

        let verbs = specs.into_iter().map(|spec| self.forwarder.verb(spec)).collect();
        let log = self.log_of(&manifest.name);
        let program = BridgeProgram { manifest: Arc::new(manifest), folder, log };
        Ok(Arc::new(Bridge::new(program, verbs, self.launcher.clone())))
    }

    /// Removes the folder of each version that no record names. It blocks.
    pub(super) fn remove_unused_versions(&self) {
        let installed = self.records.installed();
        for entry in entries_of(&self.home.join(CODE_FOLDER)) {
            let name = entry.file_name();
            // A record may name a subfolder of the version's folder, so only the start is compared.
            let is_used = installed
                .iter()
                .any(|used| Path::new(&used.folder).starts_with(&name));
            let is_version_folder = name.to_str().is_some_and(is_version_folder_name);
            if is_version_folder && !is_used {
                std::fs::remove_dir_all(entry.path()).or_warn("cannot remove an unused bridge");
            }
        }
    }

    /// Kills the bridges' processes that an earlier run of the daemon left.
    ///
    /// A process that was still starting has no recorded id. It is found by its *mark*, which is a
    /// random value in its environment.
    fn kill_leftover_processes(&self) -> Result<()> {
        let mut starting_marks = Vec::new();
        for record in self.records.all().into_values() {
            if let Some(identity) = record.process {
                self.launcher.kill_family(identity);
            }
            starting_marks.extend(record.starting);
        }
        if !starting_marks.is_empty() {
            let session_leader = None;
            processes::kill_marked(&starting_marks, session_leader)?;
        }
        Ok(())
    }

    fn log_of(&self, name: &str) -> Arc<BridgeLog> {
        let mut logs = self.logs.lock();
        let log = logs
            .entry(name.to_owned())
            .or_insert_with(|| Arc::new(BridgeLog::new(self.home.clone(), name)));
        log.clone()
    }
}

fn check_may_end_pause(paused_by: Option<PausedBy>, resumed_by: PausedBy) -> Result<()> {
    if paused_by == Some(PausedBy::Owner) && resumed_by == PausedBy::Agent {
        let message = "The owner paused this bridge, and only they can resume it.";
        return Err(Error::new(Code::HUMAN_ONLY, message));
    }
    Ok(())
}

/// Says whether the daemon could have given a folder this name. No other folder is ever removed.
fn is_version_folder_name(name: &str) -> bool {
    hex::decode(name).is_ok_and(|bytes| bytes.len() == VERSION_FOLDER_NAME_BYTES)
}
