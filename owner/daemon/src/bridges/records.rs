//! What is remembered of each bridge: `bridges.json`, and its port in `bridge-ports.json`.

use std::collections::BTreeMap;
use std::io;
use std::net::{Ipv4Addr, TcpListener};
use std::path::PathBuf;

use adom_os::processes::Identity;
use adom_os::{Home, store};
use adom_protocol::Result;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

const RECORDS: &str = "bridges.json";
const PORTS: &str = "bridge-ports.json";

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Record {
    pub installed: Option<Installed>,
    pub paused_by: Option<Pauser>,
    /// Its last process, which a crash of the daemon may have left running.
    pub process: Option<Identity>,
    /// The mark of a process that is being started, which finds it until its identity is known.
    pub starting: Option<String>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Installed {
    /// Changing this is what swaps one version for another.
    pub folder: String,
    pub source: Source,
}

/// Where the owner allowed a bridge to come from.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Source {
    ManifestUrl(String),
    /// It is never updated from there, since agents may be able to write to it.
    Folder(PathBuf),
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Pauser {
    Owner,
    Agent,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Stored {
    bridges: BTreeMap<String, Record>,
}

pub struct Records {
    home: Home,
    stored: Mutex<Stored>,
    ports: Mutex<BTreeMap<String, u16>>,
}

impl Records {
    pub fn open(home: &Home) -> io::Result<Self> {
        let (stored, ports) = (store::load(&home.join(RECORDS))?, store::load(&home.join(PORTS))?);
        Ok(Self {
            home: home.clone(),
            stored: Mutex::new(stored.unwrap_or_default()),
            ports: Mutex::new(ports.unwrap_or_default()),
        })
    }

    pub fn all(&self) -> BTreeMap<String, Record> {
        self.stored.lock().bridges.clone()
    }

    pub fn get(&self, name: &str) -> Record {
        self.stored.lock().bridges.get(name).cloned().unwrap_or_default()
    }

    pub fn edit(&self, name: &str, change: impl FnOnce(&mut Record) -> Result<()>) -> Result<()> {
        let mut stored = self.stored.lock();
        let mut changed = stored.clone();
        change(changed.bridges.entry(name.to_owned()).or_default())?;
        changed.bridges.retain(|_, record| *record != Record::default());
        store::save(&self.home.join(RECORDS), &changed)?;
        *stored = changed;
        Ok(())
    }

    /// The one that it asks for, or had before, unless something else has taken that.
    pub fn claim_port(&self, name: &str, asked: u16) -> io::Result<u16> {
        let mut ports = self.ports.lock();
        let bind = |port| {
            TcpListener::bind((Ipv4Addr::LOCALHOST, port))?
                .local_addr()
                .map(|address| address.port())
        };
        let usual = Some(asked).filter(|port| *port != 0).or(ports.get(name).copied());
        let port = bind(usual.unwrap_or(0)).or_else(|_| bind(0))?;
        if ports.insert(name.to_owned(), port) != Some(port) {
            store::save(&self.home.join(PORTS), &*ports)?;
        }
        Ok(port)
    }
}
