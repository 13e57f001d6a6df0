//! Being managed by a parent application, Adom Hydrogen.
//!
//! While the daemon is *embedded*, the parent stands in for its tray item and sees to its updates.
//! The daemon watches the parent's control port, and stands alone again when the parent has gone.

use std::net::Ipv4Addr;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use adom_log::LogError;
use adom_os::{print_error, store};
use adom_protocol::Result;
use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tokio::net::TcpStream;

use crate::calls::Workload;
use crate::gate::Gate;
use crate::services::Services;
use crate::support::signals::{ChangeSignal, QuitSignal};
use crate::support::wait::wait_at_most;

/// The name of the parent application, as the owner knows it.
pub(crate) const PARENT_NAME: &str = "Adom Hydrogen";

/// This file tells the daemon's next run that it was embedded.
const MARKER_FILE: &str = "embedded.json";
const PROBE_INTERVAL: Duration = Duration::from_secs(2);
const PROBE_TIMEOUT: Duration = Duration::from_secs(2);
/// How long the daemon waits for a parent's first answer. The parent may start the daemon before it
/// opens its own port.
const PARENT_START_TIMEOUT: Duration = Duration::from_secs(60);
/// How long a parent may be silent after it has once answered. A short silence may only mean that
/// it is restarting its server.
const PARENT_SILENCE_TIMEOUT: Duration = Duration::from_secs(5);

/// What told the daemon that it is embedded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum EmbedSignal {
    /// The `--embedded` flag.
    Flag,
    /// The `ADOM_EMBEDDED` variable.
    Env,
    /// The marker file of an earlier run.
    Marker,
    /// A call of `desktop_embedded_enter`.
    Verb,
}

/// How the daemon first came to be embedded, which the marker file remembers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum EnteredVia {
    /// The parent started it.
    #[default]
    LaunchFlag,
    /// The parent took it over while it was running.
    RuntimeAdopt,
}

/// What a parent application asked for as it started the daemon.
#[derive(Clone, Default)]
pub struct LaunchOptions {
    /// What says that the daemon is embedded, if anything does.
    pub signal: Option<EmbedSignal>,
    /// Whether to open no window at launch.
    pub start_hidden: bool,
    /// Whether to end when the parent has gone, instead of standing alone.
    pub exit_with_parent: bool,
    /// A relay that the parent named, but gave no join token for.
    pub pending_relay: Option<PendingRelay>,
}

/// A relay that cannot be dialled until `server_add` gives its join token.
#[derive(Clone)]
pub struct PendingRelay {
    /// The name that it is to have.
    pub name: String,
    /// Its address.
    pub url: String,
}

/// The state of a daemon that is embedded.
#[derive(Clone, Copy)]
pub(crate) struct EmbeddedState {
    /// What told this run that it is embedded.
    pub signal: EmbedSignal,
    /// How the daemon first came to be embedded.
    pub entered_via: EnteredVia,
    /// Whether the parent answered the last probe.
    pub is_parent_alive: bool,
    exits_with_parent: bool,
    /// When the parent counts as gone, unless it answers first.
    parent_deadline: Instant,
}

/// The content of the marker file.
#[derive(Serialize, Deserialize)]
struct Marker {
    #[serde(default)]
    entered_via: EnteredVia,
}

/// Whether the daemon is embedded, and the watch on its parent.
pub(crate) struct Embedding {
    /// What the parent asked for at launch.
    pub launch: LaunchOptions,
    /// The path of the marker file.
    pub marker_file: PathBuf,
    state: Mutex<Option<EmbeddedState>>,
    gate: Arc<Gate>,
    workload: Arc<Workload>,
    changes: ChangeSignal,
    quit: QuitSignal,
}

impl Embedding {
    /// Makes the state of a daemon that stands alone until [`Self::start`] finds otherwise.
    pub fn new(launch: LaunchOptions, services: &Services) -> Self {
        Self {
            launch,
            marker_file: services.home.join(MARKER_FILE),
            state: Mutex::default(),
            gate: services.gate.clone(),
            workload: services.workload.clone(),
            changes: services.changes.clone(),
            quit: services.quit.clone(),
        }
    }

    /// Embeds the daemon if its launch says to, or if it was embedded and its parent still runs.
    pub async fn start(self: &Arc<Self>) -> Result<()> {
        if let Some(signal) = self.launch.signal {
            self.enter(signal, EnteredVia::LaunchFlag);
        } else if let Some(entered_via) = self.earlier_embedding().await? {
            self.enter(EmbedSignal::Marker, entered_via);
        } else {
            // This removes any marker file that an earlier run left.
            self.release()?;
        }
        tokio::spawn(self.clone().watch_parent());
        Ok(())
    }

    /// Reads how an earlier run was embedded, if one was and its parent still answers.
    async fn earlier_embedding(&self) -> Result<Option<EnteredVia>> {
        if !self.marker_file.exists() {
            return Ok(None);
        }
        if !is_parent_answering().await {
            return Ok(None);
        }
        let marker = store::load::<Marker>(&self.marker_file)?;
        Ok(Some(marker.map(|marker| marker.entered_via).unwrap_or_default()))
    }

    /// Returns the state, or `None` while the daemon stands alone.
    pub fn state(&self) -> Option<EmbeddedState> {
        *self.state.lock()
    }

    /// Says whether a parent manages the daemon.
    pub fn is_embedded(&self) -> bool {
        self.state().is_some()
    }

    /// Hands the daemon to the parent, unless it is embedded already.
    pub fn enter(&self, signal: EmbedSignal, entered_via: EnteredVia) {
        let mut state = self.state.lock();
        if state.is_some() {
            return;
        }
        // The marker matters only to the next run, so a full disk does not stop this one.
        if let Err(cause) = store::save(&self.marker_file, &Marker { entered_via }) {
            print_error(&format!("Being embedded will not outlast a restart: {cause}"));
        }
        // `--exit-with-parent` is about the parent that launched the daemon, and not about one that
        // has adopted it since.
        let is_adopted = signal == EmbedSignal::Verb;
        *state = Some(EmbeddedState {
            signal,
            entered_via,
            is_parent_alive: false,
            exits_with_parent: self.launch.exit_with_parent && !is_adopted,
            parent_deadline: Instant::now() + PARENT_START_TIMEOUT,
        });
        tracing::info!(?signal, "embedded in a parent application");
        self.changes.notify();
    }

    /// Sets whether an embedded daemon ends when its parent has gone.
    pub fn set_exits_with_parent(&self, exits_with_parent: bool) {
        if let Some(state) = &mut *self.state.lock() {
            state.exits_with_parent = exits_with_parent;
        }
    }

    /// Makes the daemon stand alone. The grant that the parent gave with `--shell-approval` ends.
    pub fn release(&self) -> Result<()> {
        let mut state = self.state.lock();
        if state.is_some() {
            *state = None;
            self.gate.grants.clear_launch_grant();
            tracing::info!("no longer embedded");
        }
        self.changes.notify();
        store::remove(&self.marker_file)?;
        Ok(())
    }

    /// Probes the parent for as long as the daemon is embedded, and acts when it has gone.
    async fn watch_parent(self: Arc<Self>) {
        let mut changes = self.changes.subscribe();
        loop {
            while !self.is_embedded() {
                changes.changed().await;
            }
            let is_alive = is_parent_answering().await;
            if let Some(state) = self.record_probe(is_alive)
                && state.parent_deadline < Instant::now()
            {
                self.on_parent_gone(state);
            }
            tokio::time::sleep(PROBE_INTERVAL).await;
        }
    }

    /// Notes whether the parent answered, and returns the new state.
    fn record_probe(&self, is_alive: bool) -> Option<EmbeddedState> {
        let is_busy = self.workload.has_anything_in_progress();
        let mut guard = self.state.lock();
        let state = guard.as_mut()?;
        state.is_parent_alive = is_alive;
        if is_alive {
            state.parent_deadline = Instant::now() + PARENT_SILENCE_TIMEOUT;
        } else if is_busy && state.exits_with_parent {
            // The work in progress may be the very call that is rebuilding the parent. Exiting
            // would cut that call short, so the parent is given the time to start again.
            state.parent_deadline = Instant::now() + PARENT_START_TIMEOUT;
        }
        Some(*state)
    }

    fn on_parent_gone(&self, state: EmbeddedState) {
        print_error(&format!("{PARENT_NAME} has gone."));
        if let Err(error) = self.release() {
            print_error(&error.message);
        }
        if state.exits_with_parent {
            self.quit.request();
        }
    }
}

async fn is_parent_answering() -> bool {
    let port = adom_os::hydrogen::control_port().or_debug("the parent has no control port");
    let Some(port) = port else { return false };
    let connection = wait_at_most(PROBE_TIMEOUT, TcpStream::connect((Ipv4Addr::LOCALHOST, port)));
    matches!(connection.await, Some(Ok(_)))
}
