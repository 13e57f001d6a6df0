//! Carrying TCP connections on a link, one stream for each. The relay and the daemon each play either end.
//!
//! A stream starts with the tunnel's id, never an address: the dialling end looks the address up in its own
//! record. It answers with an empty message, or with why it could not connect.

use std::io::{self, IoSlice};
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use bytes::{Bytes, BytesMut};
use futures_util::FutureExt;
use tokio::io::AsyncWriteExt;
use tokio::net::tcp::{ReadHalf, WriteHalf};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{Semaphore, SetOnce};
use tokio::task::JoinSet;
use tokio::time::timeout;

use crate::frame::MAX_PAYLOAD;
use crate::{Backoff, Closed, Link, Rx, Service, Stream, StreamRx, StreamTx, Tx};

const MAX_CONNECTIONS: usize = 1000;
/// System calls are most of a tunnel's cost, so each moves several messages.
const MESSAGES_AT_ONCE: usize = 4;
const DIAL_PATIENCE: Duration = Duration::from_secs(5);
const PROBE_ATTEMPTS: u32 = 4;
const PROBE_PAUSE: Duration = Duration::from_millis(700);

/// What one end keeps of a tunnel while it is open.
pub struct End {
    pub id: String,
    room: Arc<Semaphore>,
    closed: SetOnce<()>,
}

impl End {
    pub fn new(id: String) -> Self {
        Self {
            id,
            room: Arc::new(Semaphore::new(MAX_CONNECTIONS)),
            closed: SetOnce::new(),
        }
    }

    pub fn connections(&self) -> usize {
        MAX_CONNECTIONS - self.room.available_permits()
    }

    /// Ends its listener and its connections.
    pub fn close(&self) {
        let _ = self.closed.set(());
    }

    pub async fn closed(&self) {
        self.closed.wait().await;
    }

    /// Sends each connection that `listener` accepts down whatever link is up, until the tunnel is closed.
    pub async fn accept(&self, listener: &TcpListener, link: impl Fn() -> Option<Link>) {
        let mut connections = JoinSet::new();
        loop {
            // With no room, new connections wait in the kernel's queue.
            let accepted = tokio::select! {
                () = self.closed() => return,
                Some(_) = connections.join_next() => continue,
                accepted = listener.accept(), if connections.len() < MAX_CONNECTIONS => accepted,
            };
            let Ok((tcp, _)) = accepted else {
                // Out of descriptors, most likely.
                tokio::time::sleep(Duration::from_millis(50)).await;
                continue;
            };
            let (link, id, place) =
                (link(), self.id.clone(), self.room.clone().try_acquire_owned());
            connections.spawn(async move {
                forward(tcp, link, id).await;
                drop(place);
            });
        }
    }

    /// Serves a stream that asked for this tunnel, with the connection that `dial` makes.
    pub async fn serve(
        &self,
        mut stream: Stream,
        dial: impl Future<Output = io::Result<TcpStream>>,
    ) {
        let Ok(_place) = self.room.try_acquire() else {
            return refuse(stream, "it has too many connections").await;
        };
        let carry = async {
            match dial.await {
                Ok(tcp) if stream.tx.send(Bytes::new()).await.is_ok() => {
                    splice(Abortive::new(tcp), stream, false).await
                }
                Ok(_) => {}
                Err(cause) => refuse(stream, &cause.to_string()).await,
            }
        };
        tokio::select! {
            () = carry => {}
            () = self.closed() => {}
        }
    }
}

/// Carries one connection to the other end's tunnel `id`.
pub async fn forward(tcp: TcpStream, link: Option<Link>, id: String) {
    let tcp = Abortive::new(tcp);
    if let Some(mut stream) = link.and_then(|link| link.open(Service::Tunnel).ok())
        && stream.tx.send(id.into()).await.is_ok()
    {
        splice(tcp, stream, true).await;
    }
}

/// The id that a new stream asks for.
pub async fn asked_for(stream: &mut Stream) -> Option<String> {
    let id = timeout(Duration::from_secs(30), stream.rx.recv()).await.ok()?.ok()?;
    String::from_utf8(id.into()).ok()
}

pub async fn refuse(mut stream: Stream, why: &str) {
    let _ = stream.tx.send(Bytes::from(why.to_owned())).await;
}

/// Listens on loopback at the first of `ports` that is free, and proves that a connection gets there.
pub async fn listen(ports: impl IntoIterator<Item = u16>) -> io::Result<TcpListener> {
    let mut failure = io::ErrorKind::AddrNotAvailable.into();
    for port in ports {
        match TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await {
            Ok(listener) => {
                timeout(DIAL_PATIENCE, async {
                    tokio::try_join!(TcpStream::connect(listener.local_addr()?), listener.accept())
                })
                .await??;
                return Ok(listener);
            }
            Err(cause) => failure = cause,
        }
    }
    Err(failure)
}

/// Gets back the port that a tunnel had, waiting for as long as something else holds it.
pub async fn listen_again(port: u16) -> TcpListener {
    let mut backoff = Backoff::new(Duration::from_millis(100), Duration::from_secs(5));
    loop {
        match TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await {
            Ok(listener) => return listener,
            Err(_) => tokio::time::sleep(backoff.wait()).await,
        }
    }
}

/// Connects to `to`, unless it names any address that is not allowed.
pub async fn dial(to: &str, is_allowed: impl Fn(SocketAddr) -> bool) -> io::Result<TcpStream> {
    let connect = async {
        let addresses: Vec<_> = tokio::net::lookup_host(to).await?.collect();
        if !addresses.iter().copied().all(is_allowed) {
            return Err(io::Error::new(
                io::ErrorKind::PermissionDenied,
                "that port is Adom Bridge's own",
            ));
        }
        TcpStream::connect(&addresses[..]).await
    };
    timeout(DIAL_PATIENCE, connect).await?
}

/// Whether a service is there, allowing it a moment to finish starting.
pub async fn probe(to: &str, is_allowed: impl Fn(SocketAddr) -> bool) -> io::Result<()> {
    for _ in 1..PROBE_ATTEMPTS {
        match dial(to, &is_allowed).await {
            Err(cause) if cause.kind() == io::ErrorKind::ConnectionRefused => {
                tokio::time::sleep(PROBE_PAUSE).await
            }
            outcome => return outcome.map(drop),
        }
    }
    dial(to, is_allowed).await.map(drop)
}

/// A connection that is reset when dropped, so that its peer never takes a broken tunnel for the end of the data.
struct Abortive {
    tcp: TcpStream,
    is_complete: bool,
}

impl Abortive {
    fn new(tcp: TcpStream) -> Self {
        // From the start, so that it holds when this process is killed too.
        let _ = (tcp.set_nodelay(true), tcp.set_zero_linger());
        Self { tcp, is_complete: false }
    }
}

impl Drop for Abortive {
    fn drop(&mut self) {
        if self.is_complete {
            #[allow(deprecated, reason = "it is a linger time that blocks, and this sets none")]
            let _ = self.tcp.set_linger(None);
        }
    }
}

/// Copies both ways until both have ended. Each direction ends by itself, as TCP's half-close does.
async fn splice(mut connection: Abortive, Stream { tx, rx, .. }: Stream, awaits_verdict: bool) {
    let (from_tcp, to_tcp) = connection.tcp.split();
    connection.is_complete =
        tokio::try_join!(up(from_tcp, tx), down(rx, to_tcp, awaits_verdict)).is_ok();
}

/// Ends well when the peer has closed the stream, since what it sent before may still be on its way down.
async fn up(tcp: ReadHalf<'_>, mut tx: StreamTx) -> Result<(), Closed> {
    let mut wanted = MAX_PAYLOAD;
    loop {
        tokio::select! {
            ready = tcp.readable() => ready.map_err(|_| Closed)?,
            () = tx.gone() => return Ok(()),
        }
        // An idle connection holds no buffer, and only one that fills its buffer gets a larger one.
        let mut buffer = BytesMut::with_capacity(wanted);
        let count = match tcp.try_read_buf(&mut buffer) {
            Err(cause) if cause.kind() == io::ErrorKind::WouldBlock => continue,
            count => count.map_err(|_| Closed)?,
        };
        if count == 0 {
            tx.finish();
            return Ok(());
        }
        let mut data = if count < wanted / 4 {
            Bytes::copy_from_slice(&buffer)
        } else {
            buffer.freeze()
        };
        wanted = MAX_PAYLOAD * if count >= MAX_PAYLOAD { MESSAGES_AT_ONCE } else { 1 };
        while !data.is_empty() {
            if tx.send(data.split_to(data.len().min(MAX_PAYLOAD))).await.is_err() {
                return Ok(());
            }
        }
    }
}

async fn down(
    mut rx: StreamRx,
    mut tcp: WriteHalf<'_>,
    awaits_verdict: bool,
) -> Result<(), Closed> {
    if awaits_verdict && !rx.recv().await?.is_empty() {
        return Err(Closed);
    }
    let mut next = rx.next().await;
    while let Some(first) = next? {
        let mut batch = vec![first];
        let after = loop {
            match (batch.len() < MESSAGES_AT_ONCE)
                .then(|| rx.next().now_or_never())
                .flatten()
            {
                Some(Ok(Some(data))) => batch.push(data),
                other => break other,
            }
        };
        let mut slices: Vec<_> = batch
            .iter()
            .filter(|data| !data.is_empty())
            .map(|data| IoSlice::new(data))
            .collect();
        let mut unwritten = &mut slices[..];
        while !unwritten.is_empty() {
            let count = tcp.write_vectored(unwritten).await.map_err(|_| Closed)?;
            IoSlice::advance_slices(&mut unwritten, count);
        }
        next = match after {
            Some(end) => end,
            None => rx.next().await,
        };
    }
    tcp.shutdown().await.map_err(|_| Closed)
}
