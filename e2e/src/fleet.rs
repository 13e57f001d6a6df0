//! Many desktops in one process. Each has its own key and speaks the real link, but knows only `ping`.

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use adom_link::handshake::{self, Hello, Identity, PROTOCOL, TIMEOUT};
use adom_link::{Backoff, Incoming, Rx, Stream, Tx};
use adom_protocol::conversation::Note;
use adom_protocol::{JoinToken, Reply, ServerConfig, VERSION};
use tokio::net::TcpSocket;
use tokio::runtime::Runtime;

use crate::Agent;

pub struct Fleet {
    runtime: Runtime,
    relay: SocketAddr,
    token: Arc<JoinToken>,
    size: usize,
    connected: Arc<AtomicUsize>,
}

impl Fleet {
    pub fn of(agent: &Agent) -> Self {
        adom_os::raise_open_file_limit(1 << 20);
        Self {
            runtime: tokio::runtime::Builder::new_multi_thread()
                .worker_threads(1)
                .enable_all()
                .build()
                .unwrap(),
            relay: (Ipv4Addr::LOCALHOST, agent.link_port()).into(),
            token: Arc::new(
                agent
                    .code()
                    .parse::<ServerConfig>()
                    .unwrap()
                    .auth_token
                    .parse()
                    .unwrap(),
            ),
            size: 0,
            connected: Arc::default(),
        }
    }

    /// The new ones all dial at once, and retry as a daemon does.
    pub fn grow_to(&mut self, size: usize) {
        for number in std::mem::replace(&mut self.size, size)..size {
            let (relay, token, connected) =
                (self.relay, self.token.clone(), self.connected.clone());
            self.runtime.spawn(async move {
                let (identity, mut backoff) = (Identity::generate().unwrap(), Backoff::for_relay());
                loop {
                    if let Ok(Ok(mut incoming)) = tokio::time::timeout(
                        TIMEOUT,
                        join(relay, number, PROTOCOL, &identity, &token),
                    )
                    .await
                    {
                        connected.fetch_add(1, Ordering::SeqCst);
                        while let Some(stream) = incoming.recv().await {
                            backoff.reset();
                            tokio::spawn(answer(stream));
                        }
                        connected.fetch_sub(1, Ordering::SeqCst);
                    }
                    tokio::time::sleep(backoff.next_delay()).await;
                }
            });
        }
    }

    /// What a desktop that speaks this version of the link is told.
    pub fn refusal_of(&self, protocol: u32) -> String {
        let joined = self.runtime.block_on(join(
            self.relay,
            self.size,
            protocol,
            &Identity::generate().unwrap(),
            &self.token,
        ));
        joined.err().unwrap().to_string()
    }

    pub fn connected(&self) -> usize {
        self.connected.load(Ordering::SeqCst)
    }
}

async fn join(
    relay: SocketAddr,
    number: usize,
    protocol: u32,
    identity: &Identity,
    token: &JoinToken,
) -> Result<Incoming, adom_link::Error> {
    let socket = TcpSocket::new_v4()?;
    // Loopback addresses of their own, so that they do not use up the ports that callers need.
    socket.bind((Ipv4Addr::new(127, 0, 1, 1 + (number % 200) as u8), 0).into())?;
    let connection = socket.connect(relay).await?;
    connection.set_nodelay(true)?;
    let name = format!("desktop-{number}");
    let hello = Hello {
        protocol,
        hostname: name.clone(),
        instance: name.clone(),
        name,
        os: "Linux".into(),
        version: VERSION.into(),
    };
    let joined =
        handshake::join(Box::new(connection), &format!("ws://{relay}/"), identity, token, hello)
            .await;
    joined.map(|joined| joined.incoming)
}

async fn answer(mut stream: Stream) {
    let pong = Note::Reply(Reply::of(serde_json::json!({ "echo": "pong", "connected": true })));
    if stream.rx.recv().await.is_ok() && stream.tx.send(pong.encode()).await.is_ok() {
        let _ = stream.rx.recv().await;
    }
}
