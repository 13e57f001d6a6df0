//! Being managed by Adom Hydrogen, which then stands in for the tray item and sees to updates.

use std::net::Ipv4Addr;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use adom_os::store;
use adom_protocol::Result;
use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Daemon;

pub const PARENT: &str = "Adom Hydrogen";
const GLANCE: Duration = Duration::from_secs(2);
/// A parent may start the daemon before it opens its own port.
const TO_APPEAR: Duration = Duration::from_secs(60);
/// One refused connection may be a parent that is only restarting its server.
const TO_RETURN: Duration = Duration::from_secs(5);

/// What told the daemon that it is embedded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Signal {
    Flag,
    Env,
    Marker,
    Verb,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Entry {
    #[default]
    LaunchFlag,
    RuntimeAdopt,
}

/// What a parent asked for as it started the daemon.
#[derive(Clone, Default)]
pub struct Launch {
    pub signal: Option<Signal>,
    pub start_hidden: bool,
    pub exit_with_parent: bool,
    /// The name and address of a relay that came without a join token.
    pub pending_relay: Option<(String, String)>,
}

#[derive(Clone, Copy)]
pub(crate) struct Embedding {
    pub signal: Signal,
    pub entry: Entry,
    pub exits_with_parent: bool,
    pub parent_answers: bool,
    /// When the parent counts as gone, unless it answers first.
    deadline: Instant,
}

#[derive(Default)]
pub(crate) struct Embedded(Mutex<Option<Embedding>>);

#[derive(Serialize, Deserialize)]
struct Marker {
    #[serde(default)]
    entered_via: Entry,
}

async fn parent_answers() -> bool {
    let Ok(port) = adom_os::hydrogen::control_port() else { return false };
    let connecting = tokio::net::TcpStream::connect((Ipv4Addr::LOCALHOST, port));
    matches!(tokio::time::timeout(GLANCE, connecting).await, Ok(Ok(_)))
}

impl Daemon {
    pub(crate) fn embedding(&self) -> Option<Embedding> {
        *self.embedded.0.lock()
    }

    pub(crate) fn marker_file(&self) -> PathBuf {
        self.home.join("embedded.json")
    }

    /// Follows the launch's signal, or else a marker whose parent still runs.
    pub(crate) async fn resume_embedding(self: &Arc<Self>) -> Result<()> {
        if let Some(signal) = self.settings.launch.signal {
            self.embed(signal, Entry::LaunchFlag)?;
        } else if self.marker_file().exists() && parent_answers().await {
            let marker = store::load::<Marker>(&self.marker_file())?;
            self.embed(
                Signal::Marker,
                marker.map(|marker| marker.entered_via).unwrap_or_default(),
            )?;
        } else {
            self.release()?;
        }
        tokio::spawn(self.clone().watch_parent());
        Ok(())
    }

    /// Changes nothing if it is embedded already.
    pub(crate) fn embed(&self, signal: Signal, entry: Entry) -> Result<()> {
        let mut embedding = self.embedded.0.lock();
        if embedding.is_none() {
            // The marker matters only to the next start, so a full disk does not stop this one.
            if let Err(cause) = store::save(&self.marker_file(), &Marker { entered_via: entry }) {
                adom_os::say(&format!("Being embedded will not outlast a restart: {cause}"));
            }
            let exits_with_parent = self.settings.launch.exit_with_parent && signal != Signal::Verb;
            let deadline = Instant::now() + TO_APPEAR;
            *embedding = Some(Embedding {
                signal,
                entry,
                exits_with_parent,
                parent_answers: false,
                deadline,
            });
            self.note_change();
        }
        Ok(())
    }

    pub(crate) fn tie_to_parent(&self, exits_with_parent: bool) {
        self.embedded
            .0
            .lock()
            .iter_mut()
            .for_each(|embedding| embedding.exits_with_parent = exits_with_parent);
    }

    pub(crate) fn release(&self) -> Result<()> {
        let mut embedding = self.embedded.0.lock();
        if embedding.take().is_some() {
            self.forget_launch_flag();
        }
        self.note_change();
        Ok(store::remove(&self.marker_file()).map(drop)?)
    }

    async fn watch_parent(self: Arc<Self>) {
        let mut changes = self.changes();
        loop {
            while self.embedding().is_none() && changes.changed().await.is_ok() {}
            let answers = parent_answers().await;
            // The call in progress may be the one that is rebuilding the parent.
            let is_busy = self.is_busy(0);
            let noted = self.embedded.0.lock().as_mut().map(|embedding| {
                embedding.parent_answers = answers;
                if answers || is_busy && embedding.exits_with_parent {
                    embedding.deadline =
                        Instant::now() + if answers { TO_RETURN } else { TO_APPEAR };
                }
                *embedding
            });
            if let Some(orphan) = noted.filter(|embedding| embedding.deadline < Instant::now()) {
                adom_os::say(&format!("{PARENT} has gone."));
                self.release().unwrap_or_else(|error| adom_os::say(&error.message));
                if orphan.exits_with_parent {
                    self.quit();
                }
            }
            tokio::time::sleep(GLANCE).await;
        }
    }
}
