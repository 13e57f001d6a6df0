//! The daemon on the owner's computer. It alone decides what runs.
//!
//! Calls come in by a relay's link ([`connections`]) or the direct API, and all go through one dispatcher, which
//! validates them, takes them to the gate, journals them and runs their verb under a deadline.

pub mod bridges;
mod call;
pub mod config;
pub mod connections;
mod direct;
pub mod embedded;
pub mod files;
pub mod front;
mod gate;
mod journal;
pub mod owner;
mod principal;
mod spool;
mod startup;
mod tunnels;
pub mod update;
mod verb;
mod verbs;

use std::any::{Any, TypeId};
use std::collections::HashMap;
use std::net::SocketAddr;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use adom_link::handshake::Identity;
use adom_os::{Home, Lock, published, store};
use adom_platform::Desktop;
use adom_protocol::bridge::AppProbe;
use adom_protocol::{Code, Error, Result, VerbSpec, secret};
use anyhow::Context;
pub use call::{Cx, Inbound, Outlasting, Plan};
pub use gate::{Lasting, Scope};
pub use journal::{Activity, Filter, Kind, Logged};
use parking_lot::Mutex;
pub use principal::Principal;
pub use spool::Spool;
pub use verb::Verb;

use crate::bridges::{Bridges, Bundled};
use crate::call::Calls;
use crate::config::ConfigFile;
use crate::connections::Connections;
use crate::front::Front;
use crate::gate::Gate;
use crate::journal::Journal;
use crate::verb::Registry;

/// What one run of the daemon is started with.
#[derive(Default)]
pub struct Settings {
    /// Wins over the config and the host name.
    pub client_name: Option<String>,
    /// A grant of everything to every agent, for this run only.
    pub shell_approval: Option<Lasting>,
    /// Added to the environment of commands, to reach a virtual display.
    pub virtual_display_env: Vec<(String, String)>,
    /// Show the tray item, the prompt and the main window.
    pub has_windows: bool,
    pub bundled_bridges: Vec<Bundled>,
    /// What `status` asks about each bundled bridge's application, by the bridge's name.
    pub app_probes: HashMap<&'static str, AppProbe>,
    pub launch: embedded::Launch,
}

pub struct Daemon {
    home: Home,
    settings: Settings,
    /// Differs each time the daemon starts.
    instance: String,
    identity: Identity,
    owner_token: String,
    config: ConfigFile,
    journal: Journal,
    history: files::History,
    gate: Gate,
    registry: Registry,
    bridges: Bridges,
    calls: Calls,
    connections: Connections,
    desktop: Arc<Desktop>,
    front: Front,
    embedded: embedded::Embedded,
    updates: update::Updates,
    quit: tokio::sync::Notify,
    /// Set when it begins to shut down, after which it must not publish its address again.
    is_ending: Mutex<bool>,
    direct_port: OnceLock<u16>,
    shared: Mutex<HashMap<TypeId, Arc<dyn Any + Send + Sync>>>,
}

/// The right to use a state folder, which one process has at a time.
pub struct Tenancy {
    home: Home,
    _lock: Lock,
}

impl Tenancy {
    /// `None` while another process has it.
    pub fn try_take(home: &Home) -> std::io::Result<Option<Self>> {
        let lock = Lock::try_take(&home.folder("")?.join("daemon.lock"))?;
        if lock.is_some() {
            // A daemon that was killed leaves its address, where anything may be listening by now.
            published::withdraw(&home.direct_api_file());
        }
        Ok(lock.map(|lock| Self { home: home.clone(), _lock: lock }))
    }
}

/// Every verb of a daemon that was given these.
pub fn catalog(verbs: Vec<Verb>, bridges: &[Bundled]) -> Result<Vec<VerbSpec>> {
    let bridged = bridges
        .iter()
        .map(|bundled| bundled.whole()?.specs())
        .collect::<Result<Vec<_>>>()?;
    Ok(Registry::new(verbs)
        .specs()
        .cloned()
        .chain(bridged.concat())
        .collect())
}

impl Daemon {
    /// Reads the state folder. Nothing listens or dials until [`Self::serve`].
    pub fn open(
        tenancy: &Tenancy,
        mut settings: Settings,
        verbs: Vec<Verb>,
        desktop: Desktop,
    ) -> anyhow::Result<Arc<Self>> {
        let home = tenancy.home.clone();
        let config = ConfigFile::open(home.join("config.json"))?;
        let journal = Journal::open(&home)?;
        let identity_file = home.join("identity.json");
        let identity = match store::load(&identity_file)? {
            Some(identity) => identity,
            None => {
                let identity = Identity::generate()?;
                store::save(&identity_file, &identity)?;
                identity
            }
        };
        Ok(Arc::new(Self {
            history: files::History::new(&home, &journal)?,
            gate: Gate::new(&journal, settings.shell_approval)?,
            bridges: Bridges::open(&home, std::mem::take(&mut settings.bundled_bridges))?,
            home,
            settings,
            instance: secret::random_hex::<8>(),
            identity,
            owner_token: secret::random_hex::<32>(),
            config,
            journal,
            registry: Registry::new(verbs),
            calls: Calls::default(),
            connections: Connections::default(),
            desktop: Arc::new(desktop),
            front: Front::default(),
            embedded: embedded::Embedded::default(),
            updates: update::Updates::default(),
            quit: tokio::sync::Notify::new(),
            is_ending: Mutex::new(false),
            direct_port: OnceLock::new(),
            shared: Mutex::default(),
        }))
    }

    /// Takes up the stored state and opens the direct API. `direct_port` 0 means any.
    pub async fn listen(self: &Arc<Self>, direct_port: Option<u16>) -> anyhow::Result<SocketAddr> {
        adom_protocol::check_name(&self.name())
            .context("this computer needs another name; give --client-name")?;
        startup::end_orphans(self)?;
        startup::settle_earlier_run(self);
        self.load_bridges()?;
        startup::publish_token(self);
        let address = direct::serve(self.clone(), direct_port).await?;
        self.direct_port.get_or_init(|| address.port());
        Ok(address)
    }

    /// [`Self::listen`], and then it says where it is, dials the relays and shows itself.
    pub async fn serve(self: &Arc<Self>, direct_port: Option<u16>) -> anyhow::Result<SocketAddr> {
        let address = self.listen(direct_port).await?;
        self.resume_embedding().await?;
        startup::publish_address(self, address);
        connections::maintain(self.clone());
        front::maintain(self.clone());
        bridges::keep_current(self.clone());
        update::keep_current(self.clone());
        tokio::spawn(shrink_when_idle(self.changes()));
        Ok(address)
    }

    /// Ends running calls, and gives their replies a moment to leave.
    pub async fn shut_down(&self) {
        *self.is_ending.lock() = true;
        published::withdraw(&self.home.direct_api_file());
        let why = Error::new(Code::CANCELLED, "The desktop's daemon is shutting down.");
        self.calls.stop(|_| true, &why);
        self.gate.prompts.withdraw(|_| true, &why);
        tokio::join!(self.registry.halt(self), self.retire_bridges());
        let _ = tokio::time::timeout(Duration::from_secs(4), self.calls.drained()).await;
    }

    /// What agents call this computer.
    pub fn name(&self) -> String {
        let configured = || self.config.last_good().preferences.client_name.clone();
        self.settings
            .client_name
            .clone()
            .or_else(configured)
            .unwrap_or_else(hostname)
    }

    /// Resolves each time anything that the owner can see may have changed.
    pub fn changes(&self) -> tokio::sync::watch::Receiver<()> {
        self.gate.prompts.changed.subscribe()
    }

    fn note_change(&self) {
        self.gate.prompts.changed.send_replace(());
    }

    fn quit(&self) {
        self.quit.notify_one();
    }

    /// Resolves when the tray item or a verb has asked the daemon to end.
    pub async fn quit_requested(&self) {
        self.quit.notified().await;
    }

    /// Whether an agent has had the mouse or keyboard at any time since `moment`.
    pub fn agent_input_since(&self, moment: Instant) -> bool {
        self.calls.input.used_since(moment)
    }

    /// State that a family of verbs keeps between calls.
    pub fn shared<T: Default + Send + Sync + 'static>(&self) -> Arc<T> {
        let mut shared = self.shared.lock();
        let kept = shared
            .entry(TypeId::of::<T>())
            .or_insert_with(|| Arc::new(T::default()));
        kept.clone().downcast().unwrap_or_default()
    }

    fn desktop_env(&self) -> impl Iterator<Item = (&str, Option<&str>)> {
        let display = &self.settings.virtual_display_env;
        let not_wayland = [
            ("WAYLAND_DISPLAY", None),
            ("XDG_SESSION_TYPE", Some("x11")),
            ("GDK_BACKEND", Some("x11")),
        ];
        let display_env = display
            .iter()
            .map(|(name, value)| (name.as_str(), Some(value.as_str())));
        // These toolkits describe their controls only if asked to as they start.
        let accessible =
            [("QT_LINUX_ACCESSIBILITY_ALWAYS_ON", Some("1")), ("ACCESSIBILITY_ENABLED", Some("1"))];
        let accessible = accessible.into_iter().filter(|_| cfg!(target_os = "linux"));
        display_env
            .chain(not_wayland.into_iter().filter(|_| !display.is_empty()))
            .chain(accessible)
    }

    /// Runs blocking work off the threads that serve calls.
    async fn blocking<T: Send + 'static>(
        self: &Arc<Self>,
        work: impl FnOnce(&Arc<Self>) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let daemon = self.clone();
        tokio::task::spawn_blocking(move || work(&daemon))
            .await
            .map_err(Error::internal)?
    }
}

async fn shrink_when_idle(mut changes: tokio::sync::watch::Receiver<()>) {
    loop {
        while let Ok(Ok(())) = tokio::time::timeout(Duration::from_secs(2), changes.changed()).await
        {
        }
        adom_os::release_freed_memory();
        if changes.changed().await.is_err() {
            return;
        }
    }
}

fn hostname() -> String {
    gethostname::gethostname().to_string_lossy().into_owned()
}

fn os_name() -> &'static str {
    match std::env::consts::OS {
        "linux" => "Linux",
        "macos" => "macOS",
        "windows" => "Windows",
        other => other,
    }
}
