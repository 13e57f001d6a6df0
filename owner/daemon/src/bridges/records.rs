//! What is stored about each bridge: its record in `bridges.json`, and its port.

use std::collections::BTreeMap;
use std::io;
use std::net::{Ipv4Addr, TcpListener};
use std::path::PathBuf;

use adom_os::processes::Identity;
use adom_os::{Home, store};
use adom_protocol::Result;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

const RECORDS_FILE: &str = "bridges.json";
const PORTS_FILE: &str = "bridge-ports.json";
/// Binding this port gets any free one from the system.
const ANY_PORT: u16 = 0;

/// What is stored about one bridge.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Record {
    /// Its installed version. A bridge that is part of the daemon need not have one.
    pub installed: Option<Installed>,
    /// Who has paused it, if anyone has.
    pub paused_by: Option<PausedBy>,
    /// Its last process, which a crash of the daemon may have left running.
    pub process: Option<Identity>,
    /// A random value in the environment of a process that is being started. After a crash, the
    /// daemon uses it to find a process whose id had not been recorded yet.
    pub starting: Option<String>,
}

/// The installed version of a bridge.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Installed {
    /// Its folder, within the folder of bridges' code. Changing this swaps one version for another.
    pub folder: String,
    /// Where it came from.
    pub source: Source,
}

/// Where the owner allowed a bridge to come from.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Source {
    /// The release manifest at this address, from which it is also updated.
    ManifestUrl(String),
    /// This folder. It is never updated from there, since agents may be able to write to it.
    Folder(PathBuf),
}

/// Who has paused a bridge.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum PausedBy {
    /// The owner, who alone can resume it.
    Owner,
    /// An agent.
    Agent,
}

/// The content of `bridges.json`.
#[derive(Clone, Default, Serialize, Deserialize)]
struct RecordsFile {
    bridges: BTreeMap<String, Record>,
}

/// The stored records and ports of all bridges, by name.
pub struct Records {
    home: Home,
    file: Mutex<RecordsFile>,
    ports: Mutex<BTreeMap<String, u16>>,
}

impl Records {
    /// Reads both files from the state folder. A missing file is an empty one.
    pub fn open(home: &Home) -> io::Result<Self> {
        let file = store::load(&home.join(RECORDS_FILE))?.unwrap_or_default();
        let ports = store::load(&home.join(PORTS_FILE))?.unwrap_or_default();
        Ok(Self { home: home.clone(), file: Mutex::new(file), ports: Mutex::new(ports) })
    }

    /// Returns a copy of every record.
    pub fn all(&self) -> BTreeMap<String, Record> {
        self.file.lock().bridges.clone()
    }

    /// Lists the installed versions.
    pub fn installed(&self) -> Vec<Installed> {
        let file = self.file.lock();
        file.bridges
            .values()
            .filter_map(|record| record.installed.clone())
            .collect()
    }

    /// Returns a copy of one bridge's record, which is empty if nothing is stored about it.
    pub fn get(&self, name: &str) -> Record {
        self.file.lock().bridges.get(name).cloned().unwrap_or_default()
    }

    /// Changes one bridge's record. The change takes effect only if it can be saved.
    pub fn edit(&self, name: &str, change: impl FnOnce(&mut Record) -> Result<()>) -> Result<()> {
        let mut file = self.file.lock();
        let mut changed = file.clone();
        change(changed.bridges.entry(name.to_owned()).or_default())?;
        // An empty record is not stored.
        changed.bridges.retain(|_, record| *record != Record::default());

        store::save(&self.home.join(RECORDS_FILE), &changed)?;
        *file = changed;
        Ok(())
    }

    /// Picks a free port for a bridge, and remembers it.
    ///
    /// It prefers the `requested` port. If `requested` is 0, it prefers the port that the bridge
    /// had before. If the preferred port is taken, it picks any other.
    pub fn claim_port(&self, name: &str, requested: u16) -> io::Result<u16> {
        let mut ports = self.ports.lock();
        let previous = ports.get(name).copied();
        let preferred = if requested == ANY_PORT {
            previous.unwrap_or(ANY_PORT)
        } else {
            requested
        };
        let port = match try_port(preferred) {
            Ok(port) => port,
            Err(_) => try_port(ANY_PORT)?,
        };

        if previous != Some(port) {
            ports.insert(name.to_owned(), port);
            store::save(&self.home.join(PORTS_FILE), &*ports)?;
        }
        Ok(port)
    }
}

/// Binds a loopback port for a moment, and returns the port that was bound.
fn try_port(port: u16) -> io::Result<u16> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port))?;
    Ok(listener.local_addr()?.port())
}
