//! The record of which relays and watchdogs are running.
//!
//! Each holds a lock beside its record, so a process id is used only while that process lives.

use std::io;
use std::path::PathBuf;

use adom_os::{Home, Lock, store};
use adom_protocol::Result;
use adom_relay::Store;
use serde::{Deserialize, Serialize};

use crate::client::endpoint::port_variable;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    Watchdog,
    Relay,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Ports {
    pub ws_port: u16,
    pub http_port: u16,
}

#[derive(Serialize, Deserialize)]
struct Record {
    role: Role,
    pid: u32,
    ports: Ports,
}

pub struct Run {
    path: PathBuf,
    _lock: Lock,
}

fn folder(home: &Home) -> PathBuf {
    Store::folder_in(home).join("run")
}

impl Run {
    pub fn register(home: &Home, role: Role, ports: Ports) -> io::Result<Self> {
        // Also clears away the records of runs that were killed.
        living(home)?;
        let pid = std::process::id();
        let path = home.folder(folder(home))?.join(format!("{pid}.json"));
        let lock = Lock::take(&path.with_extension("lock"))?;
        store::save(&path, &Record { role, pid, ports })?;
        Ok(Self { path, _lock: lock })
    }
}

impl Drop for Run {
    fn drop(&mut self) {
        let _ = std::fs::remove_file(&self.path)
            .and_then(|()| std::fs::remove_file(self.path.with_extension("lock")));
    }
}

fn living(home: &Home) -> io::Result<Vec<(Record, PathBuf)>> {
    let mut records = Vec::new();
    let paths = folder(home)
        .read_dir()
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path());
    for path in paths.filter(|path| path.extension().is_some_and(|extension| extension == "json")) {
        match Lock::try_take(&path.with_extension("lock"))? {
            Some(lock) => drop(Run { path, _lock: lock }),
            None => records.extend(store::load(&path)?.map(|record| (record, path))),
        }
    }
    Ok(records)
}

#[derive(Serialize)]
pub struct Stopped {
    /// False when nothing was running.
    stopped: bool,
}

/// Stops this state folder's relays, or the one on `ADOM_HTTP_PORT`, and waits until they have gone.
pub fn stop(home: &Home) -> Result<Stopped> {
    let port = port_variable("ADOM_HTTP_PORT")?.filter(|port| *port != 0);
    let mut stopped = false;
    // Watchdogs go first, or they would start their relays again.
    for role in [Role::Watchdog, Role::Relay] {
        for (record, path) in living(home)? {
            if record.role == role && port.is_none_or(|port| port == record.ports.http_port) {
                adom_os::terminate(record.pid)?;
                drop(Run { _lock: Lock::take(&path.with_extension("lock"))?, path });
                stopped = true;
            }
        }
    }
    Ok(Stopped { stopped })
}

fn ports_file(home: &Home) -> PathBuf {
    Store::folder_in(home).join("ports.json")
}

/// The ports of this state folder's relay, so that callers need not be told them.
pub fn published(home: &Home) -> Option<Ports> {
    store::load(&ports_file(home)).ok().flatten()
}

pub fn publish(home: &Home, ports: Ports) -> io::Result<()> {
    store::save(&ports_file(home), &ports)
}

pub fn unpublish(home: &Home, ports: Ports) {
    if published(home) == Some(ports) {
        let _ = std::fs::remove_file(ports_file(home));
    }
}
