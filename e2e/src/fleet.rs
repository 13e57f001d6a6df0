//! Many simulated desktops in one process, for loading a relay.
//!
//! Each has its own key and speaks the real link protocol, but answers every call as a `ping`.

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use adom_link::handshake::{self, Hello, Identity, PROTOCOL};
use adom_link::{Backoff, Closed, Incoming, Rx, Stream, Tx};
use adom_log::LogError;
use adom_protocol::conversation::Note;
use adom_protocol::{JoinToken, Reply, ServerConfig, VERSION};
use serde_json::json;
use tokio::net::TcpSocket;
use tokio::runtime::Runtime;

use crate::agent::Agent;

const MAX_OPEN_FILES: u64 = 1 << 20;
/// How many loopback addresses the desktops connect from.
const SOURCE_ADDRESS_COUNT: usize = 200;

/// A set of simulated desktops that all connect to one relay.
pub struct Fleet {
    runtime: Runtime,
    shared: Arc<Shared>,
    size: usize,
}

/// What all the desktops of a fleet have in common.
struct Shared {
    relay_address: SocketAddr,
    token: JoinToken,
    connected_count: AtomicUsize,
}

impl Fleet {
    /// Makes an empty fleet for an agent's relay.
    pub fn new(agent: &Agent) -> Self {
        adom_os::raise_open_file_limit(MAX_OPEN_FILES);
        let runtime = tokio::runtime::Builder::new_multi_thread()
            .worker_threads(1)
            .enable_all()
            .build()
            .unwrap();

        let pairing: ServerConfig = agent.reusable_code().parse().unwrap();
        let shared = Shared {
            relay_address: (Ipv4Addr::LOCALHOST, agent.link_port()).into(),
            token: pairing.auth_token.parse().unwrap(),
            connected_count: AtomicUsize::new(0),
        };
        Self { runtime, shared: Arc::new(shared), size: 0 }
    }

    /// Adds desktops until there are `size`. The new ones all start to connect at once.
    pub fn grow_to(&mut self, size: usize) {
        for index in self.size..size {
            self.runtime.spawn(run_desktop(self.shared.clone(), index));
        }
        self.size = size;
    }

    /// Connects with a version of the link protocol that the relay refuses, and returns the error.
    pub fn join_error_for_protocol(&self, protocol: u32) -> String {
        let identity = Identity::generate().unwrap();
        let unused_index = self.size;
        let attempt = join_relay(&self.shared, unused_index, protocol, &identity);
        match self.runtime.block_on(attempt) {
            Ok(_) => panic!("the relay accepted protocol {protocol}"),
            Err(refusal) => refusal.to_string(),
        }
    }

    /// Returns how many desktops are connected at present.
    pub fn connected(&self) -> usize {
        self.shared.connected_count.load(Ordering::SeqCst)
    }
}

/// Runs one desktop for ever. It reconnects with the same backoff as a real daemon.
async fn run_desktop(shared: Arc<Shared>, index: usize) {
    let identity = Identity::generate().unwrap();
    let mut backoff = Backoff::for_relay();
    loop {
        let attempt = join_relay(&shared, index, PROTOCOL, &identity);
        match tokio::time::timeout(handshake::TIMEOUT, attempt).await {
            Ok(Ok(incoming)) => serve_calls(&shared, incoming, &mut backoff).await,
            Ok(Err(error)) => tracing::debug!(%error, "cannot join the relay"),
            Err(_elapsed) => tracing::debug!("joining the relay timed out"),
        }
        tokio::time::sleep(backoff.next_delay()).await;
    }
}

/// Connects to the relay and completes the handshake, and returns the calls that will arrive.
async fn join_relay(
    shared: &Shared,
    index: usize,
    protocol: u32,
    identity: &Identity,
) -> Result<Incoming, adom_link::Error> {
    // The desktops connect from their own loopback addresses. On `127.0.0.1` they would use up the
    // ports that callers need.
    let host = 1 + (index % SOURCE_ADDRESS_COUNT) as u8;
    let any_port = 0;
    let source_address = SocketAddr::from((Ipv4Addr::new(127, 0, 1, host), any_port));
    let socket = TcpSocket::new_v4()?;
    socket.bind(source_address)?;
    let connection = socket.connect(shared.relay_address).await?;
    connection.set_nodelay(true)?;

    let name = format!("desktop-{index}");
    let hello = Hello {
        protocol,
        hostname: name.clone(),
        instance: name.clone(),
        name,
        os: "Linux".into(),
        version: VERSION.into(),
    };
    let url = format!("ws://{}/", shared.relay_address);
    let joined =
        handshake::join(Box::new(connection), &url, identity, &shared.token, hello).await?;
    Ok(joined.incoming)
}

/// Answers calls until the link closes, and counts the desktop as connected meanwhile.
async fn serve_calls(shared: &Shared, mut incoming: Incoming, backoff: &mut Backoff) {
    shared.connected_count.fetch_add(1, Ordering::SeqCst);
    while let Some(stream) = incoming.recv().await {
        backoff.reset();
        tokio::spawn(async move {
            answer_ping(stream).await.or_debug("cannot answer a call");
        });
    }
    shared.connected_count.fetch_sub(1, Ordering::SeqCst);
}

async fn answer_ping(mut stream: Stream) -> Result<(), Closed> {
    let _request = stream.rx.recv().await?;

    let pong = Reply::of(json!({ "echo": "pong", "connected": true }));
    stream.tx.send(Note::Reply(pong).encode()).await?;

    // The stream stays open until the relay has taken the reply.
    let _acknowledgement = stream.rx.recv().await?;
    Ok(())
}
