//! Keeping a link to each relay in the config.

use std::collections::HashMap;
use std::process::Stdio;
use std::sync::Arc;
use std::time::{Duration, Instant};

use adom_link::dial::Address;
use adom_link::handshake::{self, Hello, PATIENCE, PROTOCOL};
use adom_link::{Backoff, Incoming, Io, Link, Service};
use adom_os::say;
use adom_protocol::text::{clipped, visible};
use adom_protocol::{Code, Error, VERSION};
use anyhow::Context;
use notify::{EventKindMask as Kinds, Watcher};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tokio::process::{Child, Command};
use tokio::sync::{oneshot, watch};
use tokio::task::JoinSet;
use tokio::time::timeout;

use crate::config::{Config, Server};
use crate::gate::Holder;
use crate::principal::Origin;
use crate::{Daemon, Principal, call, tunnels};

/// A link that lasted this long was sound, so its loss is retried at once.
const SOUND_AFTER: Duration = Duration::from_secs(5);
/// How long replies already on their way may take when a relay is removed.
const PARTING: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum LinkStatus {
    Connected,
    Reconnecting,
    #[default]
    Disconnected,
}

/// A relay as its owner and agents see it, without its token.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ServerView {
    pub name: String,
    pub url: String,
    pub id: String,
    pub auto_connect: bool,
    pub enabled: bool,
    pub connected: bool,
    pub client_count: u8,
    pub status: LinkStatus,
    /// Why the last attempt failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_error: Option<String>,
}

#[derive(Clone, Default)]
struct Health {
    status: LinkStatus,
    last_error: Option<String>,
}

struct Dialler {
    server: Server,
    health: watch::Receiver<Health>,
    /// Dropping it ends the link.
    _keep: oneshot::Sender<()>,
}

#[derive(Default)]
pub(crate) struct Connections {
    /// `None` until the daemon serves.
    diallers: parking_lot::Mutex<Option<HashMap<String, Dialler>>>,
    /// For this run, in place of each relay's `autoConnect`.
    are_all_wanted: parking_lot::Mutex<Option<bool>>,
}

/// Dials the relays, and follows the config from now on.
pub(crate) fn maintain(daemon: Arc<Daemon>) {
    *daemon.connections.diallers.lock() = Some(HashMap::new());
    let edited = daemon.clone();
    let on_edit = move |event: notify::Result<notify::Event>| {
        let is_config =
            |path: &std::path::PathBuf| path.file_name() == edited.config.path().file_name();
        if event.is_ok_and(|event| event.paths.iter().any(is_config)) {
            // A half-saved file fails here, and is read again when the rest arrives.
            let _ = edited.config.current();
        }
    };
    // The journal is in the same folder, and each write to it would wake the watcher. Linux alone reports a close.
    let saved = if cfg!(target_os = "linux") {
        Kinds::ACCESS_CLOSE
    } else {
        Kinds::ALL_MODIFY
    };
    let kinds = notify::Config::default()
        .with_event_kinds(saved | Kinds::CREATE | Kinds::REMOVE | Kinds::MODIFY_NAME);
    // Without a watcher, an edit is noticed at the next call.
    let watcher = notify::RecommendedWatcher::new(on_edit, kinds).and_then(|mut watcher| {
        watcher
            .watch(daemon.home.root(), notify::RecursiveMode::NonRecursive)
            .map(|()| watcher)
    });
    let mut config = daemon.config.subscribe();
    daemon.follow_config();
    tokio::spawn(async move {
        let _watcher = watcher;
        while config.changed().await.is_ok() {
            daemon.follow_config();
        }
    });
}

impl Daemon {
    /// Brings links, grants and prompts into line with the config.
    pub(crate) fn follow_config(self: &Arc<Self>) {
        let mut diallers = self.connections.diallers.lock();
        let config = self.config.last_good();
        self.forget_removed_relays(&config);
        self.settle_covered_prompts();
        let Some(diallers) = &mut *diallers else { return };
        let wanted: Vec<_> = config
            .servers
            .iter()
            .filter(|server| {
                server.enabled
                    && self.connections.are_all_wanted.lock().unwrap_or(server.auto_connect)
            })
            .collect();
        diallers.retain(|_, dialler| wanted.contains(&&dialler.server));
        for server in wanted {
            diallers.entry(server.name.clone()).or_insert_with(|| {
                let (keep, removed) = oneshot::channel();
                let (report, health) =
                    watch::channel(Health { status: LinkStatus::Reconnecting, last_error: None });
                tokio::spawn(keep_connected(self.clone(), server.clone(), report, removed));
                Dialler { server: server.clone(), health, _keep: keep }
            });
        }
    }

    pub(crate) fn set_links(self: &Arc<Self>, are_wanted: bool) {
        *self.connections.are_all_wanted.lock() = Some(are_wanted);
        self.follow_config();
    }

    fn forget_removed_relays(&self, config: &Config) {
        let known: Vec<_> = config
            .servers
            .iter()
            .filter_map(|server| server.origin().ok())
            .map(|origin| origin.principal)
            .collect();
        let is_removed =
            |principal| matches!(principal, Principal::Relay(_)) && !known.contains(&principal);
        let why = Error::new(Code::CANCELLED, "This relay was removed from the desktop.");
        self.gate
            .prompts
            .withdraw(|prompt| is_removed(prompt.question.origin.principal), &why);
        self.calls.stop(|live| is_removed(live.origin.principal), &why);
        self.tunnels().close(|tunnel| is_removed(tunnel.principal));
        if let Err(cause) = self
            .revoke(|grant| matches!(grant.holder, Holder::One(principal) if is_removed(principal)))
        {
            say(&format!("A removed relay's grants are still on the disk: {cause}"));
        }
    }

    pub(crate) fn server_views(&self) -> Vec<ServerView> {
        self.config
            .last_good()
            .servers
            .iter()
            .map(|server| self.server_view(server))
            .collect()
    }

    pub(crate) fn server_view(&self, server: &Server) -> ServerView {
        let health = self
            .health_of(&server.name)
            .map(|health| health.borrow().clone())
            .unwrap_or_default();
        let connected = health.status == LinkStatus::Connected;
        ServerView {
            name: server.name.clone(),
            url: server.url.clone(),
            id: server.id(),
            auto_connect: server.auto_connect,
            enabled: server.enabled,
            connected,
            client_count: connected.into(),
            status: health.status,
            last_error: health.last_error,
        }
    }

    /// Stores a relay and waits briefly for the first attempt on it. Also says whether it is new.
    pub(crate) async fn add_server(
        self: &Arc<Self>,
        server: Server,
    ) -> adom_protocol::Result<(ServerView, bool)> {
        server.check()?;
        let stored = server.clone();
        self.connections
            .are_all_wanted
            .lock()
            .take_if(|are_wanted| !*are_wanted);
        let is_new = self
            .blocking(move |daemon| daemon.config.edit(|config| Ok(config.put_server(stored))))
            .await?;
        if self.server_view(&server).last_error.is_some() {
            // Asked for again, so it is tried now rather than after its backoff.
            self.connections
                .diallers
                .lock()
                .iter_mut()
                .for_each(|diallers| drop(diallers.remove(&server.name)));
        }
        self.follow_config();
        if let Some(mut health) = self.health_of(&server.name) {
            let is_tried = |health: &Health| {
                health.status == LinkStatus::Connected || health.last_error.is_some()
            };
            let _ = timeout(Duration::from_secs(10), health.wait_for(is_tried)).await;
        }
        Ok((self.server_view(&server), is_new))
    }

    /// Gives the relay as it was, if there was one of that name.
    pub(crate) async fn remove_server(
        self: &Arc<Self>,
        name: String,
    ) -> adom_protocol::Result<Option<ServerView>> {
        let Some(view) = self
            .config
            .current()?
            .server(&name)
            .map(|server| self.server_view(server))
        else {
            return Ok(None);
        };
        let name = view.name.clone();
        let remove = move |config: &mut Config| {
            config.servers.retain(|server| server.name != name);
            Ok(())
        };
        self.blocking(|daemon| daemon.config.edit(remove)).await?;
        self.follow_config();
        Ok(Some(view))
    }

    fn health_of(&self, name: &str) -> Option<watch::Receiver<Health>> {
        Some(self.connections.diallers.lock().as_ref()?.get(name)?.health.clone())
    }
}

async fn keep_connected(
    daemon: Arc<Daemon>,
    server: Server,
    health: watch::Sender<Health>,
    mut removed: oneshot::Receiver<()>,
) {
    let Ok(origin) = server.origin() else { return };
    let mut backoff = Backoff::for_relay();
    loop {
        let attempt = tokio::select! {
            attempt = timeout(PATIENCE, connect(&daemon, &server)) => attempt,
            _ = &mut removed => return,
        };
        let why = match attempt {
            Err(_) => format!("no answer in {} s", PATIENCE.as_secs()),
            Ok(Err(cause)) => format!("{cause:#}"),
            Ok(Ok((link, incoming, _command))) => {
                health.send_replace(Health { status: LinkStatus::Connected, last_error: None });
                daemon.note_change();
                say(&format!("Connected to {} as {}.", server.name, daemon.name()));
                daemon.tunnels().link_is_up(origin.principal, link.clone());
                let (since, mut streams) = (Instant::now(), JoinSet::new());
                tokio::select! {
                    () = serve(&daemon, &origin, incoming, &mut streams, &mut backoff) => {}
                    _ = &mut removed => {
                        let _ = timeout(PARTING, streams.join_all()).await;
                        return link.close();
                    }
                }
                if since.elapsed() > SOUND_AFTER {
                    backoff.reset();
                }
                link.ended().await.to_string()
            }
        };
        let why = visible(&clipped(&why, 400));
        let before = health.send_replace(Health {
            status: LinkStatus::Reconnecting,
            last_error: Some(why.clone()),
        });
        if before.last_error.as_ref() != Some(&why) {
            daemon.note_change();
            say(&format!("Not connected to {}: {why}. Retrying.", server.name));
        }
        tokio::select! {
            () = tokio::time::sleep(backoff.wait()) => {}
            _ = &mut removed => return,
        }
    }
}

async fn serve(
    daemon: &Arc<Daemon>,
    origin: &Origin,
    mut incoming: Incoming,
    streams: &mut JoinSet<()>,
    backoff: &mut Backoff,
) {
    loop {
        tokio::select! {
            Some(_) = streams.join_next() => {}
            stream = incoming.recv() => {
                let Some(stream) = stream else { return };
                // However short its life, a link that is in use is worth remaking at once.
                backoff.reset();
                match stream.service {
                    Service::Call => streams.spawn(call::attend(daemon.clone(), origin.clone(), stream.tx, stream.rx)),
                    Service::Tunnel => streams.spawn(tunnels::answer(daemon.clone(), origin.principal, stream)),
                };
            }
        }
    }
}

/// Also gives the command that carries the link, which ends when it is dropped.
async fn connect(
    daemon: &Arc<Daemon>,
    server: &Server,
) -> anyhow::Result<(Link, Incoming, Option<Child>)> {
    let address: Address = server.url.parse()?;
    let (io, command): (Box<dyn Io>, _) = match &server.via {
        None => (address.connect().await?, None),
        Some(via) => {
            let mut command = Command::from(via_command(via, &["link"])?);
            let child = command
                .stdin(Stdio::piped())
                .stdout(Stdio::piped())
                .kill_on_drop(true)
                .spawn();
            let mut child = child.with_context(|| format!("cannot run {via:?}"))?;
            let (from, to) = child
                .stdout
                .take()
                .zip(child.stdin.take())
                .context("the command has no pipes")?;
            (Box::new(tokio::io::join(from, to)), Some(child))
        }
    };
    let hello = Hello {
        protocol: PROTOCOL,
        name: daemon.name(),
        hostname: crate::hostname(),
        os: crate::os_name().into(),
        version: VERSION.into(),
        instance: daemon.instance.clone(),
    };
    let (link, incoming, welcome) =
        handshake::join(io, &address.url, &daemon.identity, &server.token()?, hello).await?;
    if let Some(notice) = welcome.notice {
        let notice = visible(&clipped(&notice, 400));
        say(&format!("{} says: {notice}", server.name));
        daemon.announce(format!("{} is back", server.name), format!("It says: {notice}."));
    }
    Ok((link, incoming, command))
}

/// The command that runs `adom-desktop` with `args` on the machine that `via` reaches.
///
/// A `via` that ends in the program's own path is used as it is, for machines where that is not on the PATH.
pub fn via_command(via: &str, args: &[&str]) -> anyhow::Result<std::process::Command> {
    // A backslash parts folders on Windows, and escapes nothing.
    let via = if cfg!(windows) {
        via.replace('\\', r"\\")
    } else {
        via.to_owned()
    };
    let mut words = shlex::split(&via)
        .filter(|words| !words.is_empty())
        .context("--via is empty or has an unclosed quote")?;
    if !words
        .last()
        .is_some_and(|last| last.trim_end_matches(".exe").ends_with("adom-desktop"))
    {
        words.push("adom-desktop".into());
    }
    let mut command = std::process::Command::new(words.remove(0));
    command.args(words).args(args);
    Ok(command)
}
