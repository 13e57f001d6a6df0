//! The port that desktops connect to.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use adom_link::handshake::{self, Identity};
use adom_link::{Error, Incoming, Service, Stream, tunnel};
use adom_log::LogError;
use adom_protocol::PublicKey;
use adom_protocol::text::{clipped, visible};
use adom_protocol::tunnel::LOOPBACK;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::oneshot;
use tokio::time::timeout;

use crate::admission::Admission;
use crate::desktops::{Desktop, Desktops};
use crate::loopback::Leases;
use crate::tunnels::Tunnels;

/// When more handshakes than this are pending, the oldest is dropped. So idle connections cannot
/// keep a desktop out.
const MAX_PENDING_HANDSHAKES: usize = 1024;
const ACCEPT_RETRY_DELAY: Duration = Duration::from_millis(50);
const MAX_LOGGED_REASON_BYTES: usize = 300;

/// The parts of the relay that a desktop's connection needs.
pub struct LinkPort {
    pub identity: Identity,
    pub admission: Arc<Admission>,
    pub desktops: Arc<Desktops>,
    pub tunnels: Arc<Tunnels>,
    pub leases: Arc<Leases>,
}

/// The handshakes that have not finished, oldest first. Dropping a sender cancels its handshake.
#[derive(Default)]
struct PendingHandshakes {
    cancellers: VecDeque<oneshot::Sender<()>>,
}

impl PendingHandshakes {
    /// Adds a handshake. The receiver resolves if that handshake is dropped to make room.
    fn add(&mut self) -> oneshot::Receiver<()> {
        // A handshake that has finished has dropped its receiver.
        self.cancellers.retain(|canceller| !canceller.is_closed());
        if self.cancellers.len() >= MAX_PENDING_HANDSHAKES {
            self.drop_oldest();
        }
        let (canceller, evicted) = oneshot::channel();
        self.cancellers.push_back(canceller);
        evicted
    }

    fn drop_oldest(&mut self) {
        self.cancellers.pop_front();
    }
}

/// A desktop whose handshake has succeeded.
struct Admitted {
    desktop: Desktop,
    incoming: Incoming,
}

impl LinkPort {
    /// Accepts desktops' connections for ever.
    pub async fn serve(self, listener: TcpListener) {
        let link_port = Arc::new(self);
        let mut pending = PendingHandshakes::default();
        loop {
            let accepted = listener.accept().await;
            let Some((connection, _peer)) = accepted.or_warn("cannot accept a connection") else {
                // The process is probably out of file descriptors, so free one and wait a moment.
                pending.drop_oldest();
                tokio::time::sleep(ACCEPT_RETRY_DELAY).await;
                continue;
            };
            let evicted = pending.add();
            tokio::spawn(link_port.clone().serve_connection(connection, evicted));
        }
    }

    async fn serve_connection(
        self: Arc<Self>,
        connection: TcpStream,
        evicted: oneshot::Receiver<()>,
    ) {
        // The box keeps the handshake's state out of this task, which lives as long as the link.
        let handshake = Box::pin(self.handshake_in_time(connection));
        let admitted = tokio::select! {
            admitted = handshake => admitted,
            _ = evicted => None,
        };
        let Some(Admitted { desktop, incoming }) = admitted else { return };

        tokio::spawn(self.clone().serve_streams(desktop.key, incoming));
        let name = desktop.name().to_owned();
        tracing::info!("{name} connected");
        let reason = self.desktops.list_while_connected(Arc::new(desktop)).await;
        tracing::info!("{name} left: {}", safe_to_log(&reason.to_string()));
    }

    async fn handshake_in_time(&self, connection: TcpStream) -> Option<Admitted> {
        let in_time = timeout(handshake::TIMEOUT, self.handshake(connection)).await;
        let outcome = in_time.or_debug("a handshake timed out")?;
        // The outer `None` is a failure, and the inner one is a refusal.
        outcome.or_debug("a handshake failed").flatten()
    }

    /// Runs the relay's side of the handshake. It returns `None` if the desktop is refused.
    async fn handshake(&self, connection: TcpStream) -> Result<Option<Admitted>, Error> {
        connection.set_nodelay(true)?;
        let request = handshake::receive(Box::new(connection), &self.identity).await?;

        let admission = self.admission.clone();
        let key = request.key;
        let hello = request.hello.clone();
        let secret = request.secret;
        let deciding = tokio::task::spawn_blocking(move || admission.admit(key, &hello, &secret));
        let verdict = deciding.await.map_err(std::io::Error::other)?;

        let welcome = match verdict {
            Ok(welcome) => welcome,
            Err(refusal) => {
                tracing::info!("a desktop was refused: {}", safe_to_log(&refusal.message));
                request.refuse(refusal.to_string()).await?;
                return Ok(None);
            }
        };
        let hello = request.hello.clone();
        let (link, incoming) = request.accept(welcome).await?;
        let desktop = Desktop { key, hello, link, connected_at: jiff::Timestamp::now() };
        Ok(Some(Admitted { desktop, incoming }))
    }

    /// Serves the streams that a desktop opens. A desktop may not make calls, so only the streams
    /// of tunnels are served.
    async fn serve_streams(self: Arc<Self>, desktop: PublicKey, mut incoming: Incoming) {
        while let Some(stream) = incoming.recv().await {
            if stream.service == Service::Tunnel {
                tokio::spawn(self.clone().serve_tunnel_stream(desktop, stream));
            }
        }
    }

    async fn serve_tunnel_stream(self: Arc<Self>, desktop: PublicKey, mut stream: Stream) {
        // If no id comes, the empty one matches no tunnel, and the stream is refused.
        let tunnel_id = tunnel::read_tunnel_id(&mut stream).await.unwrap_or_default();
        match loopback_port(&tunnel_id) {
            Some(port) => self.leases.serve(desktop, port, stream).await,
            None => self.tunnels.serve(desktop, &tunnel_id, stream).await,
        }
    }
}

/// Returns the port in an id of the form `loopback:<port>`, by which a desktop's browser asks for a
/// port of this machine without a tunnel of its own.
fn loopback_port(tunnel_id: &str) -> Option<u16> {
    tunnel_id.strip_prefix(LOOPBACK)?.parse().ok()
}

/// Shortens and escapes a text that may quote what a desktop sent.
fn safe_to_log(text: &str) -> String {
    visible(&clipped(text, MAX_LOGGED_REASON_BYTES))
}

#[cfg(test)]
mod tests {
    use tokio::sync::oneshot::error::TryRecvError;

    use super::*;

    #[test]
    fn only_unfinished_handshakes_count_and_the_oldest_makes_room() {
        let mut pending = PendingHandshakes::default();
        let mut oldest = pending.add();
        let mut others: Vec<_> = (1..MAX_PENDING_HANDSHAKES).map(|_| pending.add()).collect();

        // A finished handshake frees its place, so the oldest still waits (`Empty`).
        let finished = others.pop();
        drop(finished);
        others.push(pending.add());
        assert_eq!(oldest.try_recv(), Err(TryRecvError::Empty));

        others.push(pending.add());
        // That was one too many, so the oldest has been dropped (`Closed`), and no other.
        assert_eq!(oldest.try_recv(), Err(TryRecvError::Closed));
        assert_eq!(others[0].try_recv(), Err(TryRecvError::Empty));
    }
}
