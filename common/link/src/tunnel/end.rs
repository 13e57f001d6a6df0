//! One end of a tunnel, and the messages that start each of its connections.
//!
//! The *listening* end accepts a TCP connection, opens a stream, and sends the tunnel's id on it.
//! The *dialling* end connects to the service. It answers with an empty message if that worked, and
//! otherwise with the reason. Both ends then *splice*: they copy data between the stream and TCP.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use adom_log::LogError;
use bytes::Bytes;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{Semaphore, SetOnce};
use tokio::task::JoinSet;
use tokio::time::timeout;

use super::sockets::require_same_user;
use super::splice::{Connection, TunnelSide};
use crate::link::Link;
use crate::stream::{Service, Stream};
use crate::transport::{Rx, Tx};

const MAX_CONNECTIONS: usize = 1000;
/// How long a new stream has to say which tunnel it is for.
const TUNNEL_ID_TIMEOUT: Duration = Duration::from_secs(30);
const ACCEPT_RETRY_DELAY: Duration = Duration::from_millis(50);

/// The state that one end keeps of a tunnel while the tunnel is open.
pub struct TunnelEnd {
    /// The id by which both ends know the tunnel.
    pub id: String,
    /// Each open connection holds one of these permits.
    connection_slots: Arc<Semaphore>,
    closed: SetOnce<()>,
}

impl TunnelEnd {
    /// Makes an open end with no connections.
    pub fn new(id: String) -> Self {
        Self {
            id,
            connection_slots: Arc::new(Semaphore::new(MAX_CONNECTIONS)),
            closed: SetOnce::new(),
        }
    }

    /// Returns how many connections the tunnel is carrying.
    pub fn connections(&self) -> usize {
        MAX_CONNECTIONS - self.connection_slots.available_permits()
    }

    /// Closes the tunnel, which stops [`Self::accept`] and ends every connection.
    pub fn close(&self) {
        self.closed.set(()).or_debug("the tunnel was closed already");
    }

    /// Waits until the tunnel is closed.
    pub async fn closed(&self) {
        self.closed.wait().await;
    }

    /// Acts as the listening end until the tunnel is closed.
    ///
    /// For each connection that `listener` accepts, `current_link` is asked which link to use. A
    /// connection from another user of this machine is reset.
    pub async fn accept(&self, listener: &TcpListener, current_link: impl Fn() -> Option<Link>) {
        let mut connections = JoinSet::new();
        loop {
            // While there is no room, new connections wait in the kernel's queue.
            let has_room = connections.len() < MAX_CONNECTIONS;
            let accepted = tokio::select! {
                () = self.closed() => return,
                Some(_finished) = connections.join_next() => continue,
                accepted = listener.accept(), if has_room => accepted,
            };
            let Some((tcp, _peer)) = accepted.or_debug("a tunnel cannot accept a connection")
            else {
                // The process is probably out of file descriptors.
                tokio::time::sleep(ACCEPT_RETRY_DELAY).await;
                continue;
            };

            let link = current_link();
            let id = self.id.clone();
            // The permit only lets `Self::connections` count this connection. The limit is enforced
            // by `has_room`.
            let slot = self.connection_slots.clone().try_acquire_owned();
            connections.spawn(async move {
                let checked = require_same_user(&tcp).await;
                // With no link, `forward` resets the connection.
                let link = checked.or_warn("a tunnel refused a connection").and(link);
                forward(tcp, link, id).await;
                drop(slot);
            });
        }
    }

    /// Acts as the dialling end for one stream, and joins it to the connection that `dial` makes.
    pub async fn serve(&self, stream: Stream, dial: impl Future<Output = io::Result<TcpStream>>) {
        let Ok(_slot) = self.connection_slots.try_acquire() else {
            return refuse(stream, "it has too many connections").await;
        };
        tokio::select! {
            () = dial_and_splice(stream, dial) => {}
            () = self.closed() => {}
        }
    }
}

async fn dial_and_splice(mut stream: Stream, dial: impl Future<Output = io::Result<TcpStream>>) {
    let tcp = match dial.await {
        Ok(tcp) => tcp,
        Err(error) => return refuse(stream, &error.to_string()).await,
    };
    let confirmation = Bytes::new();
    match stream.tx.send(confirmation).await {
        Ok(()) => Connection::new(tcp).splice(stream, TunnelSide::Dialling).await,
        Err(error) => tracing::debug!(%error, "cannot confirm a tunnel's connection"),
    }
}

/// Carries one accepted connection to the other end of the tunnel `id`.
///
/// The connection is reset if there is no link, or if the other end cannot connect.
pub async fn forward(tcp: TcpStream, link: Option<Link>, id: String) {
    // A `Connection` resets when it is dropped. It is made first, so each early return resets it.
    let connection = Connection::new(tcp);
    let Some(link) = link else { return };
    let opened = link.open(Service::Tunnel);
    let Some(mut stream) = opened.or_debug("cannot open a tunnel's stream") else { return };

    match stream.tx.send(id.into()).await {
        Ok(()) => connection.splice(stream, TunnelSide::Listening).await,
        Err(error) => tracing::debug!(%error, "cannot send a tunnel's id"),
    }
}

/// Reads the id of the tunnel that a new stream is for, or returns `None` if no id comes.
pub async fn read_tunnel_id(stream: &mut Stream) -> Option<String> {
    let in_time = timeout(TUNNEL_ID_TIMEOUT, stream.rx.recv()).await;
    let received = in_time.or_debug("a tunnel's id did not come in time")?;
    let id = received.or_debug("a stream closed before it named its tunnel")?;
    String::from_utf8(id.into()).or_debug("a tunnel's id is not text")
}

/// Tells the listening end why its connection cannot be carried, and closes the stream.
pub async fn refuse(mut stream: Stream, reason: &str) {
    let message = Bytes::from(reason.to_owned());
    stream
        .tx
        .send(message)
        .await
        .or_debug("cannot refuse a tunnel's connection");
}
