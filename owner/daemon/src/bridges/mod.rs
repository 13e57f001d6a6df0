//! The bridge host: programs that add verbs, which it installs, starts, watches and calls.

mod apps;
mod artifacts;
mod callback;
mod forward;
mod http;
mod install;
mod log;
mod process;
mod records;
pub(crate) mod runtimes;
mod updates;
mod view;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use adom_protocol::bridge::Manifest;
use adom_protocol::text::clipped;
use adom_protocol::{Code, Error, Result, VerbSpec};
pub(crate) use apps::App;
pub(crate) use callback::Served;
pub(crate) use install::{Folder, Intent, Package};
pub use log::Excerpt;
use parking_lot::Mutex;
pub(crate) use records::{Pauser, Source};
use serde::{Deserialize, Serialize};
pub(crate) use updates::{Update, keep_current};
pub use view::{BridgeView, Provenance};

use self::log::Log;
use self::records::Records;
use crate::{Daemon, Verb};

/// `bridge-ports.json` has this key beside the bridges' names.
const RESERVED_NAME: &str = "version";
/// Holds a folder of data for each bridge.
const DATA_FOLDER: &str = "bridge-data";

/// A bridge that is part of this executable, which serves it when given `bridge NAME --port N`.
#[derive(Serialize, Deserialize)]
pub struct Bundled {
    /// Without its declarations, which take many times the room of their text.
    manifest: Manifest,
    declarations: String,
    skill: String,
}

impl Bundled {
    pub fn new(mut manifest: Manifest, skill: &str) -> Result<Self> {
        let declarations = serde_json::to_string(&std::mem::take(&mut manifest.declarations))
            .map_err(Error::internal)?;
        Ok(Self { manifest, declarations, skill: skill.into() })
    }

    pub(crate) fn whole(&self) -> Result<Manifest> {
        Ok(Manifest {
            declarations: serde_json::from_str(&self.declarations).map_err(Error::internal)?,
            ..self.manifest.clone()
        })
    }
}

/// One version of one bridge.
pub(crate) struct Bridge {
    /// Its declarations have become `verbs`.
    pub manifest: Manifest,
    /// `None` for a bundled one.
    folder: Option<PathBuf>,
    verbs: Vec<Arc<Verb>>,
    log: Arc<Log>,
    life: Mutex<process::Life>,
}

pub(crate) struct Bridges {
    bundled: Vec<Bundled>,
    in_use: Mutex<BTreeMap<String, Arc<Bridge>>>,
    /// Why each installed bridge that is not in use is not.
    broken: Mutex<BTreeMap<String, String>>,
    records: Records,
    logs: Mutex<BTreeMap<String, Arc<Log>>>,
    served: Mutex<Vec<Arc<Served>>>,
    /// One install or removal at a time.
    rearranging: tokio::sync::Mutex<()>,
}

impl Bridges {
    pub fn open(home: &adom_os::Home, bundled: Vec<Bundled>) -> std::io::Result<Self> {
        Ok(Self {
            bundled,
            in_use: Mutex::default(),
            broken: Mutex::default(),
            records: Records::open(home)?,
            logs: Mutex::default(),
            served: Mutex::default(),
            rearranging: tokio::sync::Mutex::default(),
        })
    }

    pub fn all(&self) -> Vec<Arc<Bridge>> {
        self.in_use.lock().values().cloned().collect()
    }

    pub fn named(&self, name: &str) -> Result<Arc<Bridge>> {
        let name = name.to_lowercase();
        self.in_use
            .lock()
            .get(&name)
            .cloned()
            .ok_or_else(|| match self.broken.lock().get(&name) {
                Some(why) => Error::new(Code::BRIDGE_BROKEN, why)
                    .hint("Install it again, or remove it with bridge_uninstall."),
                None => Error::new(
                    Code::BRIDGE_NOT_FOUND,
                    format!("No bridge is named {:?}.", clipped(&name, 80)),
                )
                .hint("bridge_list names them."),
            })
    }

    /// A bridge that lists its verbs may still have others under its prefix, unless it declares them.
    fn find_verb(&self, name: &str) -> Option<Arc<Verb>> {
        let bridges = self.all();
        let listed = bridges
            .iter()
            .flat_map(|bridge| &bridge.verbs)
            .find(|verb| verb.spec.answers_to(name));
        listed.cloned().or_else(|| {
            let is_open = |bridge: &&Arc<Bridge>| bridge.specs().all(|spec| spec.takes_any_args);
            let bridge = bridges
                .iter()
                .filter(is_open)
                .find(|bridge| bridge.manifest.claims(name))?;
            Some(Arc::new(forward::verb(bridge.manifest.undeclared(name))))
        })
    }

    pub fn listen_on(&self, port: u16) -> bool {
        self.all()
            .iter()
            .filter_map(|bridge| bridge.process())
            .any(|process| process.address().port == port)
    }

    fn bundled(&self, name: &str) -> Option<&Bundled> {
        self.bundled.iter().find(|bundled| bundled.manifest.name == name)
    }

    /// Its `SKILL.md`.
    pub fn skill(&self, bridge: &Bridge) -> Option<String> {
        match &bridge.folder {
            None => self.bundled(bridge.name()).map(|bundled| bundled.skill.clone()),
            Some(folder) => install::read_text(folder, "skill.md").ok().flatten(),
        }
    }
}

impl Bridge {
    pub fn name(&self) -> &str {
        &self.manifest.name
    }

    pub fn specs(&self) -> impl Iterator<Item = &VerbSpec> {
        self.verbs.iter().map(|verb| &verb.spec)
    }

    pub fn read_log(&self, since: Option<u64>, most_bytes: usize) -> Result<Excerpt> {
        Ok(self.log.read(since, most_bytes)?)
    }
}

impl Daemon {
    pub(crate) fn find_verb(&self, name: &str) -> Result<Arc<Verb>> {
        let found = self.registry.find(name).or_else(|| self.bridges.find_verb(name));
        found.ok_or_else(|| adom_protocol::catalog::unknown_verb(name, &self.specs()))
    }

    /// Of the core verbs and every bridge's.
    pub(crate) fn specs(&self) -> Vec<VerbSpec> {
        let bridges = self.bridges.all();
        self.registry
            .specs()
            .chain(bridges.iter().flat_map(|bridge| bridge.specs()))
            .cloned()
            .collect()
    }

    /// Ends what an earlier run left, and takes up the bridges. None is started.
    pub(crate) fn load_bridges(&self) -> Result<()> {
        let records = self.bridges.records.all();
        for identity in records.values().filter_map(|record| record.process) {
            adom_os::processes::kill_family(identity, || self.processes_with_windows());
        }
        let unnamed: Vec<_> = records
            .values()
            .filter_map(|record| record.starting.clone())
            .collect();
        if !unnamed.is_empty() {
            adom_os::processes::kill_marked(&unnamed, None)?;
        }
        let _ = std::fs::remove_dir_all(self.home.join(artifacts::SCRATCH));
        self.discard_unused_versions();
        for bundled in &self.bridges.bundled {
            self.take_up(self.admit(bundled.whole()?, None)?);
        }
        for (name, installed) in records
            .into_iter()
            .filter_map(|(name, record)| Some((name, record.installed?)))
        {
            let folder = self.home.join(install::FOLDER).join(installed.folder);
            match install::read_manifest(&folder)
                .and_then(|manifest| self.admit(manifest, Some(folder)))
            {
                Ok(bridge) if self.is_outdone_by_bundled(&bridge.manifest) => {}
                Ok(bridge) => self.take_up(bridge),
                Err(why) => drop(self.bridges.broken.lock().insert(name, why.message)),
            }
        }
        Ok(())
    }

    fn is_outdone_by_bundled(&self, manifest: &Manifest) -> bool {
        self.bridges
            .bundled(&manifest.name)
            .is_some_and(|bundled| bundled.manifest.version.is_newer_than(&manifest.version))
    }

    fn take_up(&self, bridge: Arc<Bridge>) {
        self.bridges.broken.lock().remove(bridge.name());
        self.bridges.in_use.lock().insert(bridge.name().to_owned(), bridge);
        self.note_change();
    }

    /// Refuses a bridge whose names are not its own.
    fn admit(&self, mut manifest: Manifest, folder: Option<PathBuf>) -> Result<Arc<Bridge>> {
        let specs = manifest.specs()?;
        manifest.verbs = specs
            .iter()
            .flat_map(|spec| spec.aliases.iter().chain([&spec.name]))
            .cloned()
            .collect();
        manifest.declarations = Vec::new();
        let (name, own) = (&manifest.name, &manifest.verbs);
        let taken = |what: &str, by: &str| {
            Err(Error::new(
                Code::BRIDGE_CONFLICT,
                format!("The {name} bridge claims {what}, which belongs to {by}."),
            ))
        };
        if name == RESERVED_NAME || self.registry.own_topics().contains(name) {
            return taken("its name", "the daemon");
        }
        let mut others = vec![("the daemon".to_owned(), self.registry.names(), Vec::new())];
        // A bundled bridge keeps its names while another version stands in for it.
        let in_use = self.bridges.all();
        for other in in_use
            .iter()
            .map(|bridge| &bridge.manifest)
            .chain(
                self.bridges
                    .bundled
                    .iter()
                    .map(|bundled| &bundled.manifest)
                    .filter(|_| folder.is_some()),
            )
            .filter(|other| other.name != *name)
        {
            others.push((
                format!("the {} bridge", other.name),
                other.verbs.clone(),
                other.verb_prefixes.clone(),
            ));
        }
        for (owner, verbs, prefixes) in others {
            if let Some(verb) = own.iter().find(|verb| {
                verbs.contains(verb) || prefixes.iter().any(|prefix| verb.starts_with(prefix))
            }) {
                return taken(verb, &owner);
            }
            let overlaps = |prefix: &&String| {
                verbs
                    .iter()
                    .chain(&prefixes)
                    .any(|theirs| theirs.starts_with(*prefix))
                    || prefixes.iter().any(|theirs| prefix.starts_with(theirs))
            };
            if let Some(prefix) = manifest.verb_prefixes.iter().find(overlaps) {
                return taken(&format!("the prefix {prefix}"), &owner);
            }
        }
        let log = self
            .bridges
            .logs
            .lock()
            .entry(name.clone())
            .or_insert_with(|| Arc::new(Log::at(self.home.clone(), name)))
            .clone();
        let verbs = specs.into_iter().map(forward::verb).map(Arc::new).collect();
        Ok(Arc::new(Bridge { manifest, folder, verbs, log, life: Mutex::default() }))
    }

    /// The owner's pause is not an agent's to end.
    pub(crate) fn pause_bridge(&self, bridge: &Bridge, by: Pauser, is_paused: bool) -> Result<()> {
        self.bridges.records.edit(bridge.name(), |record| {
            match (record.paused_by, by) {
                (Some(Pauser::Owner), Pauser::Agent) if is_paused => {}
                (Some(Pauser::Owner), Pauser::Agent) => {
                    return Err(Error::new(
                        Code::HUMAN_ONLY,
                        "The owner paused this bridge, and only they can resume it.",
                    ));
                }
                _ => record.paused_by = is_paused.then_some(by),
            }
            Ok(())
        })?;
        self.note_change();
        Ok(())
    }
}
