//! Mirrors: a detached process for each, which pulls a desktop's folder whenever it changes.

use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Duration;

use adom_link::Backoff;
use adom_os::{Home, Lock, path_text, store};
use adom_protocol::{Call, Caller, Error, Reply, Result};
use adom_transfer::Problems;
use schemars::JsonSchema;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::client::call_desktop;
use crate::invocation::Request;

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Mirror {
    pub path: String,
    pub save_to: PathBuf,
    /// `None` for the daemon on this computer.
    pub target: Option<String>,
    #[schemars(skip)]
    pub caller: Caller,
}

/// What a mirror's process last said of itself.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Health {
    pid: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    last_sync: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    last_error: Option<String>,
    #[serde(flatten)]
    pub last_round: Round,
}

/// What a mirror's pull left alone. The mirror goes on in spite of these.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Round {
    /// Files that were edited on this machine, and so no longer follow the desktop's.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub conflicts: Vec<String>,
    /// Files on the desktop that are private, and so are not mirrored.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub skipped: Vec<String>,
}

fn folder(home: &Home) -> PathBuf {
    home.join("mirrors")
}

impl Mirror {
    pub fn all(home: &Home) -> Result<Vec<Self>> {
        let paths = folder(home)
            .read_dir()
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.path());
        let mut mirrors = Vec::new();
        for path in
            paths.filter(|path| path.extension().is_some_and(|extension| extension == "json"))
        {
            mirrors.extend(store::load::<Self>(&path)?);
        }
        mirrors.sort_by(|a, b| a.save_to.cmp(&b.save_to));
        Ok(mirrors)
    }

    /// There is one mirror for each local folder.
    fn file(&self, home: &Home, extension: &str) -> PathBuf {
        let digest = ring::digest::digest(
            &ring::digest::SHA256,
            self.save_to.as_os_str().as_encoded_bytes(),
        );
        folder(home)
            .join(hex::encode(&digest.as_ref()[..8]))
            .with_extension(extension)
    }

    /// `None` when its process is not running.
    pub fn health(&self, home: &Home) -> Result<Option<Health>> {
        let lock = self.file(home, "lock");
        if !lock.exists() || Lock::try_take(&lock)?.is_some() {
            return Ok(None);
        }
        Ok(store::load(&self.file(home, "health"))?)
    }

    /// Records it, and returns once its process is running.
    pub fn start(&self, home: &Home) -> Result<()> {
        home.folder(folder(home))?;
        store::save(&self.file(home, "json"), self)?;
        let mut command = Command::new(std::env::current_exe()?);
        command
            .arg("mirror")
            .arg(self.file(home, "json"))
            .env("ADOM_HOME", home.root())
            .current_dir(home.root());
        adom_os::detach(
            command
                .stdin(Stdio::null())
                .stdout(Stdio::piped())
                .stderr(Stdio::null()),
        );
        let ready = command
            .spawn()?
            .stdout
            .map(|mut out| std::io::Read::read(&mut out, &mut [0]))
            .transpose()?;
        ready
            .filter(|count| *count > 0)
            .map(drop)
            .ok_or_else(|| Error::internal("The mirror's process did not start."))
    }

    /// Ends its process and forgets it. The files stay.
    pub fn stop(&self, home: &Home) -> Result<()> {
        let files =
            ["lock", "health", "json", "syncing"].map(|extension| self.file(home, extension));
        if let Some(health) = self.health(home)? {
            adom_os::terminate(health.pid)?;
            Lock::take(&files[0])?;
        }
        files.iter().for_each(|file| drop(std::fs::remove_file(file)));
        Ok(())
    }

    /// Pulls what has changed, and removes what the owner has removed, as far as this mirror brought it.
    pub fn sync(&self, home: &Home) -> Result<Round> {
        #[derive(Deserialize)]
        struct LeftAlone {
            #[serde(default)]
            conflicts: Vec<String>,
            #[serde(default)]
            skipped: Problems,
            #[serde(default)]
            errors: Problems,
        }
        // Two pulls at once would each take the other's files for edits.
        home.folder(folder(home))?;
        let _lock = Lock::take(&self.file(home, "syncing"))?;
        let local_path = path_text::to_text(&self.save_to);
        let args = json!({ "direction": "pull", "path": self.path, "localPath": local_path, "delete": true });
        let reply =
            call_desktop(&Request { is_mirror: true, ..self.request(home, "sync_dir", args) })?;
        let Err(error) = reply.into_result::<IgnoredAny>() else { return Ok(Round::default()) };

        let left: LeftAlone =
            serde_json::from_value((*error.fields).clone().into()).map_err(Error::internal)?;
        if !left.errors.is_empty() || left.conflicts.is_empty() && left.skipped.is_empty() {
            return Err(error);
        }
        Ok(Round { conflicts: left.conflicts, skipped: left.skipped.paths() })
    }

    fn request(&self, home: &Home, verb: &str, args: serde_json::Value) -> Request {
        let call = Call {
            caller: self.caller.clone(),
            streams: true,
            ..Call::new(verb, Reply::of(args).fields)
        };
        Request::new(home.clone(), self.target.clone(), call)
    }
}

/// The mirror's own process. It runs until it is stopped or its record is removed.
pub fn run(home: &Home, record: &std::path::Path) -> Result<()> {
    let Some(mirror) = store::load::<Mirror>(record)? else { return Ok(()) };
    let _lock = Lock::take(&record.with_extension("lock"))?;
    let mut health = Health { pid: std::process::id(), ..Health::default() };
    store::save(&record.with_extension("health"), &health)?;
    adom_os::print("");

    let mut synced_state = None;
    let mut backoff = Backoff::new(Duration::from_millis(250), Duration::from_secs(30));
    while record.exists() {
        let outcome = follow_one_change(home, &mirror, synced_state.take(), &mut health);
        health.last_error = outcome.as_ref().err().map(Error::to_string);
        store::save(&record.with_extension("health"), &health)?;
        match outcome {
            Ok(state) => {
                synced_state = Some(state);
                backoff.reset();
            }
            Err(_) => std::thread::sleep(backoff.wait()),
        }
    }
    Ok(())
}

/// Waits until the desktop's folder is no longer in `synced_state`, pulls it, and gives the state that it then had.
fn follow_one_change(
    home: &Home,
    mirror: &Mirror,
    synced_state: Option<String>,
    health: &mut Health,
) -> Result<String> {
    #[derive(Deserialize)]
    struct Changes {
        state: String,
    }
    let waiting = mirror.request(
        home,
        "project_changes",
        json!({ "path": mirror.path, "state": synced_state }),
    );
    let Changes { state } = call_desktop(&waiting)?.into_result()?;
    if Some(&state) != synced_state.as_ref() {
        health.last_round = mirror.sync(home)?;
        health.last_sync = Some(format!("{:.0}", jiff::Timestamp::now()));
    }
    Ok(state)
}
