//! Keeping up the link to one relay, and serving the streams that the relay opens on it.
//!
//! A relay's `via` setting names a command, such as `ssh vm`, whose pipes carry the link in place
//! of a socket. That command's process is the *carrier*.

use std::process::Stdio;
use std::sync::Arc;
use std::time::{Duration, Instant};

use adom_link::dial::Address;
use adom_link::handshake::{self, Hello, Joined, PROTOCOL};
use adom_link::{Backoff, Incoming, Io, Link, Service, Stream};
use adom_log::LogError;
use adom_os::print_error;
use adom_owner_api::{LinkStatus, Server};
use adom_protocol::VERSION;
use adom_protocol::text::{clipped, visible};
use anyhow::Context;
use tokio::process::{Child, Command};
use tokio::sync::{oneshot, watch};
use tokio::task::JoinSet;

use super::via::via_command;
use crate::dispatch::{Dispatcher, serve_connection};
use crate::gui::Notifier;
use crate::identity::DaemonIdentity;
use crate::principal::Origin;
use crate::support::signals::ChangeSignal;
use crate::support::system::{hostname, os_name};
use crate::support::wait::wait_at_most;
use crate::tunnels::{OwnPorts, Tunnels};

/// A link that lasted this long was working, so losing it resets the delay between attempts.
const STABLE_AFTER: Duration = Duration::from_secs(5);
/// How long the replies that are on their way may take when a relay is removed.
const DRAIN_TIMEOUT: Duration = Duration::from_secs(1);
/// The owner is shown at most this much of any text that may quote a relay.
const MAX_MESSAGE_BYTES: usize = 400;

/// The parts of the daemon that every link uses.
pub struct LinkContext {
    pub identity: Arc<DaemonIdentity>,
    pub dispatcher: Arc<Dispatcher>,
    pub tunnels: Arc<Tunnels>,
    pub own_ports: Arc<OwnPorts>,
    pub notifier: Notifier,
    pub changes: ChangeSignal,
}

/// The state of the link to one relay.
#[derive(Clone, Default)]
pub struct LinkState {
    /// Whether the link is up, or is being dialled.
    pub status: LinkStatus,
    /// Why the last attempt failed, or the last link was lost.
    pub last_error: Option<String>,
}

/// A handle on the task that keeps dialling one relay. Dropping it ends the task and its link.
pub struct Dialler {
    /// The relay, as it was in the config when the task was started.
    pub server: Server,
    /// The state of its link.
    pub state: watch::Receiver<LinkState>,
    _stop_on_drop: oneshot::Sender<()>,
}

impl Dialler {
    /// Starts dialling a relay.
    pub fn start(context: Arc<LinkContext>, server: Server) -> Self {
        let (stop_on_drop, stop) = oneshot::channel();
        let dialling = LinkState { status: LinkStatus::Reconnecting, last_error: None };
        let (state_sender, state) = watch::channel(dialling);

        let origin = Origin::of_relay(&server).or_warn("a relay's token cannot be read");
        if let Some(origin) = origin {
            let task = DialTask { context, server: server.clone(), origin, state: state_sender };
            tokio::spawn(task.run(stop));
        }
        Self { server, state, _stop_on_drop: stop_on_drop }
    }
}

/// A link that has just been made.
struct NewLink {
    link: Link,
    incoming: Incoming,
    /// The `via` command that carries the link, which is killed when this is dropped.
    _carrier: Option<Child>,
}

struct DialTask {
    context: Arc<LinkContext>,
    server: Server,
    origin: Origin,
    state: watch::Sender<LinkState>,
}

impl DialTask {
    /// Connects, serves and reconnects, until `stop` resolves.
    async fn run(self, mut stop: oneshot::Receiver<()>) {
        let mut backoff = Backoff::for_relay();
        loop {
            let attempt = tokio::select! {
                attempt = wait_at_most(handshake::TIMEOUT, self.connect()) => attempt,
                _ = &mut stop => return,
            };
            let failure = match attempt {
                None => format!("no answer in {} s", handshake::TIMEOUT.as_secs()),
                Some(Err(cause)) => format!("{cause:#}"),
                Some(Ok(new_link)) => {
                    let loss = self.serve_until_lost(new_link, &mut backoff, &mut stop).await;
                    let Some(cause) = loss else { return };
                    cause
                }
            };
            self.report_disconnected(&failure);

            tokio::select! {
                () = tokio::time::sleep(backoff.next_delay()) => {}
                _ = &mut stop => return,
            }
        }
    }

    async fn connect(&self) -> anyhow::Result<NewLink> {
        let address: Address = self.server.url.parse()?;
        let (io, carrier) = match &self.server.via {
            None => (address.connect().await?, None),
            Some(via) => {
                let (io, carrier) = start_carrier(via)?;
                (io, Some(carrier))
            }
        };

        let identity = &self.context.identity;
        let hello = Hello {
            protocol: PROTOCOL,
            name: identity.name(),
            hostname: hostname(),
            os: os_name().into(),
            version: VERSION.into(),
            instance: identity.instance.clone(),
        };
        let token = self.server.token()?;
        let Joined { link, incoming, welcome } =
            handshake::join(io, &address.url, &identity.keys, &token, hello).await?;
        if let Some(notice) = welcome.notice {
            self.show_notice(&notice);
        }
        Ok(NewLink { link, incoming, _carrier: carrier })
    }

    /// Serves a link until it is lost, and returns the cause. It returns `None` if `stop` resolves.
    async fn serve_until_lost(
        &self,
        new_link: NewLink,
        backoff: &mut Backoff,
        stop: &mut oneshot::Receiver<()>,
    ) -> Option<String> {
        let NewLink { link, incoming, _carrier } = new_link;
        self.report_connected();
        self.context.tunnels.set_link(self.origin.principal, link.clone());

        let connected_at = Instant::now();
        let mut tasks = JoinSet::new();
        tokio::select! {
            () = self.accept_streams(incoming, &mut tasks, backoff) => {}
            _ = stop => {
                tracing::info!(relay = self.server.name, "link closed");
                wait_at_most(DRAIN_TIMEOUT, tasks.join_all()).await;
                link.close();
                return None;
            }
        }

        let uptime = connected_at.elapsed();
        if uptime > STABLE_AFTER {
            backoff.reset();
        }
        let cause = link.ended().await;
        tracing::warn!(relay = self.server.name, ?uptime, cause = cause.kind(), "link lost");
        Some(cause.to_string())
    }

    /// Serves each stream that the relay opens, in a task of its own, until the link is lost.
    async fn accept_streams(
        &self,
        mut incoming: Incoming,
        tasks: &mut JoinSet<()>,
        backoff: &mut Backoff,
    ) {
        loop {
            tokio::select! {
                // This only clears finished tasks out of the set.
                Some(_finished) = tasks.join_next() => {}
                stream = incoming.recv() => {
                    let Some(stream) = stream else { return };
                    // However short its life, a link that is in use is worth remaking at once.
                    backoff.reset();
                    self.serve_stream(stream, tasks);
                }
            }
        }
    }

    fn serve_stream(&self, stream: Stream, tasks: &mut JoinSet<()>) {
        let context = self.context.clone();
        let origin = self.origin.clone();
        match stream.service {
            Service::Call => {
                let dispatcher = context.dispatcher.clone();
                tasks.spawn(serve_connection(dispatcher, origin, stream.tx, stream.rx));
            }
            Service::Tunnel => {
                tasks.spawn(async move {
                    // A tunnel must not let a relay reach the daemon's own ports.
                    let is_allowed = |address| !context.own_ports.contains(address);
                    context
                        .tunnels
                        .serve_stream(origin.principal, stream, is_allowed)
                        .await;
                });
            }
        }
    }

    fn report_connected(&self) {
        self.state
            .send_replace(LinkState { status: LinkStatus::Connected, last_error: None });
        self.context.changes.notify();
        tracing::info!(relay = self.server.name, "link connected");
        print_error(&format!(
            "Connected to {} as {}.",
            self.server.name,
            self.context.identity.name()
        ));
    }

    /// Notes why there is no link. The same cause twice in a row is reported only once.
    fn report_disconnected(&self, cause: &str) {
        let cause = visible(&clipped(cause, MAX_MESSAGE_BYTES));
        let state = LinkState { status: LinkStatus::Reconnecting, last_error: Some(cause.clone()) };
        let previous = self.state.send_replace(state);
        if previous.last_error.as_ref() == Some(&cause) {
            return;
        }
        self.context.changes.notify();
        // The cause is not logged, since it can quote the relay's URL or the `via` command.
        tracing::info!(relay = self.server.name, "no link; retrying");
        print_error(&format!("Not connected to {}: {cause}. Retrying.", self.server.name));
    }

    /// Shows the owner what a relay said as it welcomed the daemon, such as why it restarted.
    fn show_notice(&self, notice: &str) {
        let name = &self.server.name;
        let notice = visible(&clipped(notice, MAX_MESSAGE_BYTES));
        print_error(&format!("{name} says: {notice}"));
        self.context
            .notifier
            .announce(format!("{name} is back"), format!("It says: {notice}."));
    }
}

/// Starts a `via` command, and returns its pipes as one connection, with its process.
fn start_carrier(via: &str) -> anyhow::Result<(Box<dyn Io>, Child)> {
    // This runs `adom-desktop link`, which joins its standard input and output to the relay.
    let mut command = Command::from(via_command(via, &["link"])?);
    command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .kill_on_drop(true);
    let mut child = command.spawn().with_context(|| format!("cannot run {via:?}"))?;

    let output = child.stdout.take().context("the command has no pipes")?;
    let input = child.stdin.take().context("the command has no pipes")?;
    Ok((Box::new(tokio::io::join(output, input)), child))
}
