//! Deciding which relays are dialled, and cutting off a relay that has left the config.
//!
//! The config calls a relay a *server*. A [`Dialler`] is the task that keeps up the link to one.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use adom_log::LogError;
use adom_os::Home;
use adom_owner_api::{LinkStatus, Server, ServerView};
use adom_protocol::{Code, Error, Result};
use parking_lot::Mutex;
use tokio::sync::watch;

use super::dialler::{Dialler, LinkContext, LinkState};
use crate::calls::CallTable;
use crate::config::{Config, ConfigFile, check_server};
use crate::gate::Gate;
use crate::permission::{Grant, Holder};
use crate::principal::Principal;
use crate::support::blocking::run_blocking;
use crate::support::wait::wait_at_most;

/// How long adding a relay waits for the first attempt to connect to it.
const FIRST_ATTEMPT_TIMEOUT: Duration = Duration::from_secs(10);

/// Which of the enabled relays are dialled in this run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum AutoConnect {
    /// Those whose `autoConnect` is set in the config.
    AsConfigured,
    /// Every one of them.
    All,
    /// None of them.
    Off,
}

impl AutoConnect {
    fn dials(self, server: &Server) -> bool {
        match self {
            Self::AsConfigured => server.enabled && server.auto_connect,
            Self::All => server.enabled,
            Self::Off => false,
        }
    }
}

/// A relay that has just been stored in the config.
pub struct AddedServer {
    /// The relay, after the first attempt to connect to it.
    pub view: ServerView,
    /// This is false if it replaced a relay with the same name or key.
    pub is_new: bool,
}

/// The links to all relays.
pub struct Connections {
    /// The diallers by relay name. This is `None` until the daemon starts to serve.
    diallers: Mutex<Option<HashMap<String, Dialler>>>,
    auto_connect: Mutex<AutoConnect>,
    /// Held while the config is being applied, so that an older config never follows a newer one.
    applying_config: Mutex<()>,
    link_context: Arc<LinkContext>,
    config: Arc<ConfigFile>,
    gate: Arc<Gate>,
    calls: Arc<CallTable>,
}

impl Connections {
    /// Makes a manager that dials nothing until [`Self::start`].
    pub fn new(
        link_context: LinkContext,
        config: Arc<ConfigFile>,
        gate: Arc<Gate>,
        calls: Arc<CallTable>,
    ) -> Self {
        Self {
            diallers: Mutex::default(),
            auto_connect: Mutex::new(AutoConnect::AsConfigured),
            applying_config: Mutex::default(),
            link_context: Arc::new(link_context),
            config,
            gate,
            calls,
        }
    }

    /// Dials the relays, and follows each change to the config from now on.
    pub async fn start(self: &Arc<Self>, home: &Home) -> Result<()> {
        *self.diallers.lock() = Some(HashMap::new());
        // If the file cannot be watched, an edit by hand is still noticed at the next call.
        let watcher = self
            .config
            .reload_on_save(home.root())
            .or_warn("cannot watch the config");
        let mut configs = self.config.subscribe();
        self.apply_config().await?;

        let connections = self.clone();
        tokio::spawn(async move {
            // The file is watched for as long as this task holds the watcher.
            let _watcher = watcher;
            while configs.changed().await.is_ok() {
                connections.apply_config().await.or_warn("cannot apply the config");
            }
        });
        Ok(())
    }

    /// Chooses which relays are dialled for the rest of this run.
    pub async fn set_auto_connect(self: &Arc<Self>, choice: AutoConnect) -> Result<()> {
        *self.auto_connect.lock() = choice;
        self.apply_config().await
    }

    /// Stores a relay, and waits briefly for the first attempt to connect to it.
    pub async fn add_server(self: &Arc<Self>, server: Server) -> Result<AddedServer> {
        check_server(&server)?;
        let connections = self.clone();
        let stored = server.clone();
        let is_new = run_blocking(move || connections.store_and_dial(stored)).await?;

        if let Some(mut state) = self.link_state_of(&server.name) {
            let has_been_tried = |state: &LinkState| {
                state.status == LinkStatus::Connected || state.last_error.is_some()
            };
            wait_at_most(FIRST_ATTEMPT_TIMEOUT, state.wait_for(has_been_tried)).await;
        }
        Ok(AddedServer { view: self.view(&server), is_new })
    }

    /// Puts a relay in the config and starts to dial it, and says whether it is new. It blocks.
    fn store_and_dial(&self, server: Server) -> Result<bool> {
        {
            // Whoever adds a relay wants it dialled, even if dialling had been turned off.
            let mut auto_connect = self.auto_connect.lock();
            if *auto_connect == AutoConnect::Off {
                *auto_connect = AutoConnect::AsConfigured;
            }
        }
        let name = server.name.clone();
        let is_new = self.config.edit(|config| Ok(config.put_server(server)))?;

        if let Some(diallers) = &mut *self.diallers.lock() {
            // A failing relay that is added again should not wait out its backoff. So its dialler
            // is removed here, and applying the config then starts a new one.
            let is_failing = |dialler: &Dialler| dialler.state.borrow().last_error.is_some();
            if diallers.get(&name).is_some_and(is_failing) {
                diallers.remove(&name);
            }
        }
        self.apply_config_blocking();
        Ok(is_new)
    }

    /// Removes the relay with this name, and returns it as it was if there was one.
    pub async fn remove_server(self: &Arc<Self>, name: &str) -> Result<Option<ServerView>> {
        let config = self.config.current()?;
        let Some(server) = config.server(name) else { return Ok(None) };
        let view = self.view(server);

        let connections = self.clone();
        let stored_name = server.name.clone();
        run_blocking(move || {
            connections.config.edit(|config| {
                config.servers.retain(|server| server.name != stored_name);
                Ok(())
            })?;
            connections.apply_config_blocking();
            Ok(Some(view))
        })
        .await
    }

    /// Describes each relay in the config.
    pub fn views(&self) -> Vec<ServerView> {
        let config = self.config.last_good();
        config.servers.iter().map(|server| self.view(server)).collect()
    }

    fn view(&self, server: &Server) -> ServerView {
        let state = match self.link_state_of(&server.name) {
            Some(state) => state.borrow().clone(),
            None => LinkState::default(),
        };
        let connected = state.status == LinkStatus::Connected;
        ServerView {
            name: server.name.clone(),
            url: server.url.clone(),
            id: server.id(),
            auto_connect: server.auto_connect,
            enabled: server.enabled,
            connected,
            client_count: u8::from(connected),
            status: state.status,
            last_error: state.last_error,
        }
    }

    fn link_state_of(&self, name: &str) -> Option<watch::Receiver<LinkState>> {
        let diallers = self.diallers.lock();
        Some(diallers.as_ref()?.get(name)?.state.clone())
    }

    /// Brings the links, the grants and the prompts into line with the config.
    pub async fn apply_config(self: &Arc<Self>) -> Result<()> {
        let connections = self.clone();
        run_blocking(move || {
            connections.apply_config_blocking();
            Ok(())
        })
        .await
    }

    fn apply_config_blocking(&self) {
        let _applying = self.applying_config.lock();
        let config = self.config.last_good();
        self.cut_off_removed_relays(&config);
        // The new config may share a folder or allow everything, which answers some prompts.
        self.gate.resolve_covered_prompts();
        self.update_diallers(&config);
        self.link_context.changes.notify();
    }

    /// Ends the prompts, calls, tunnels and grants of every relay that is not in `config`.
    fn cut_off_removed_relays(&self, config: &Config) {
        let paired: Vec<_> = config.relay_origins().map(|origin| origin.principal).collect();
        let is_removed = |principal: Principal| {
            matches!(principal, Principal::Relay(_)) && !paired.contains(&principal)
        };

        let error = Error::new(Code::CANCELLED, "This relay was removed from the desktop.");
        self.gate
            .prompts
            .withdraw(|prompt| is_removed(prompt.question.origin.principal), &error);
        self.calls.stop(is_removed, &error);
        self.link_context.tunnels.close(|tunnel| is_removed(tunnel.principal));

        let is_held_by_removed =
            |grant: &Grant| matches!(grant.holder, Holder::One(principal) if is_removed(principal));
        if let Err(cause) = self.gate.grants.revoke(is_held_by_removed) {
            adom_os::print_error(&format!(
                "A removed relay's grants are still on the disk: {cause}"
            ));
        }
    }

    fn update_diallers(&self, config: &Config) {
        let auto_connect = *self.auto_connect.lock();
        let mut diallers = self.diallers.lock();
        let Some(diallers) = &mut *diallers else { return };

        let wanted: Vec<_> = config
            .servers
            .iter()
            .filter(|server| auto_connect.dials(server))
            .collect();
        // A relay whose entry has changed in any way is dialled afresh.
        diallers.retain(|_, dialler| wanted.contains(&&dialler.server));
        for server in wanted {
            if !diallers.contains_key(&server.name) {
                let dialler = Dialler::start(self.link_context.clone(), server.clone());
                diallers.insert(server.name.clone(), dialler);
            }
        }
    }
}
