//! The records of the relays and watchdogs that are running, and stopping them.
//!
//! Each process holds a lock beside its record, and the record's process id is trusted only while
//! that lock is held. So an id that the system has given to another process is never used.

use std::io;
use std::path::{Path, PathBuf};

use adom_os::{Home, Lock, store};
use adom_protocol::Result;
use adom_relay::Store;
use serde::{Deserialize, Serialize};

use crate::command_line::ServeRole;
use crate::relay_ports::{ANY_PORT, Ports};
use crate::{env, folders};

#[derive(Serialize, Deserialize)]
struct Record {
    role: ServeRole,
    pid: u32,
    ports: Ports,
}

/// This process's record, which is removed when this is dropped.
pub struct Run {
    record_file: PathBuf,
    _lock: Lock,
}

impl Run {
    /// Records that this process is running as `role`.
    pub fn register(home: &Home, role: ServeRole, ports: Ports) -> io::Result<Self> {
        // Listing the records clears away those of processes that were killed.
        list_running(home)?;

        let pid = std::process::id();
        let record_file = home.create_folder(runs_folder(home))?.join(format!("{pid}.json"));
        let lock = Lock::take(&lock_file(&record_file))?;
        store::save(&record_file, &Record { role, pid, ports })?;
        Ok(Self { record_file, _lock: lock })
    }
}

impl Drop for Run {
    fn drop(&mut self) {
        remove_record(&self.record_file);
    }
}

/// The reply of `serve --stop`.
#[derive(Serialize)]
pub struct Stopped {
    /// This is false if nothing was running.
    stopped: bool,
}

/// Stops this state folder's relays, or only the one on `ADOM_HTTP_PORT`, and waits for them.
pub fn stop(home: &Home) -> Result<Stopped> {
    let chosen_port = env::port("ADOM_HTTP_PORT")?.unwrap_or(ANY_PORT);
    let mut stopped = false;

    // Watchdogs go first, or they would start their relays again.
    for role in [ServeRole::Watchdog, ServeRole::Relay] {
        for (record_file, record) in list_running(home)? {
            let is_chosen = chosen_port == ANY_PORT || chosen_port == record.ports.api;
            if record.role != role || !is_chosen {
                continue;
            }
            adom_os::terminate(record.pid)?;
            // Taking the lock waits for the process to end, because the process holds it till then.
            let _lock = Lock::take(&lock_file(&record_file))?;
            remove_record(&record_file);
            stopped = true;
        }
    }
    Ok(Stopped { stopped })
}

/// Returns the records of the running processes with their paths, and removes all other records.
fn list_running(home: &Home) -> io::Result<Vec<(PathBuf, Record)>> {
    let mut running = Vec::new();
    for record_file in folders::json_files(&runs_folder(home)) {
        let taken_lock = Lock::try_take(&lock_file(&record_file))?;
        let has_process_ended = taken_lock.is_some();
        if has_process_ended {
            remove_record(&record_file);
        } else if let Some(record) = store::load(&record_file)? {
            running.push((record_file, record));
        }
    }
    Ok(running)
}

fn remove_record(record_file: &Path) {
    folders::remove_file(record_file);
    folders::remove_file(&lock_file(record_file));
}

fn runs_folder(home: &Home) -> PathBuf {
    Store::folder_in(home).join("run")
}

fn lock_file(record_file: &Path) -> PathBuf {
    record_file.with_extension("lock")
}
