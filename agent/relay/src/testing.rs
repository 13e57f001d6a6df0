//! Helpers for this crate's tests: a temporary store, and desktops with real links in memory.

use std::path::Path;
use std::sync::Arc;

use adom_link::handshake::{self, Hello, Identity, PROTOCOL, Welcome};
use adom_link::{Incoming, Link};
use adom_os::Home;
use adom_protocol::{JoinToken, PublicKey};
use tempfile::TempDir;

use crate::desktops::{Desktop, Desktops};
use crate::store::{Pairing, Store};

/// A relay's store in a state folder that is removed when this is dropped.
pub struct TempStore {
    pub home: Home,
    pub store: Store,
    _folder: TempDir,
}

impl TempStore {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let home = Home::at(folder.path().join("state"));
        let store = Store::open(&home).unwrap();
        Self { home, store, _folder: folder }
    }
}

pub fn read_json(path: &Path) -> serde_json::Value {
    let bytes = std::fs::read(path).unwrap();
    serde_json::from_slice(&bytes).unwrap()
}

/// Makes a desktop's key. The same number always gives the same key.
pub fn key(number: u8) -> PublicKey {
    PublicKey([number; 32])
}

pub fn hello(name: &str) -> Hello {
    Hello {
        protocol: PROTOCOL,
        name: name.into(),
        hostname: format!("{name}.example"),
        os: "linux".into(),
        version: "1.0.0".into(),
        instance: "first".into(),
    }
}

/// Makes a table in which `names` are paired with `key(0)`, `key(1)` and so on, but not connected.
pub fn paired_desktops(names: &[&str]) -> Arc<Desktops> {
    let mut pairings = Vec::new();
    for (index, name) in names.iter().enumerate() {
        pairings.push(Pairing { name: name.to_string(), key: key(index as u8) });
    }
    Arc::new(Desktops::new(pairings))
}

/// Both ends of a connected desktop's link.
pub struct TestDesktop {
    /// The desktop as the relay's table lists it.
    pub at_relay: Arc<Desktop>,
    /// The desktop's own end of the link.
    pub link: Link,
    /// The streams that the relay opens to the desktop.
    pub incoming: Incoming,
}

/// Connects the paired desktop called `name`, and returns once the table lists it.
pub async fn connect(desktops: &Arc<Desktops>, name: &str) -> TestDesktop {
    connect_with(desktops, hello(name)).await
}

/// Does the same as [`connect`], for a desktop that gives `hostname` as its host name.
pub async fn connect_from_host(
    desktops: &Arc<Desktops>,
    name: &str,
    hostname: &str,
) -> TestDesktop {
    connect_with(desktops, Hello { hostname: hostname.into(), ..hello(name) }).await
}

async fn connect_with(desktops: &Arc<Desktops>, hello: Hello) -> TestDesktop {
    // Nothing here checks the keys of the handshake, so both ends can use one identity.
    let identity = Identity::generate().unwrap();
    let token = JoinToken { relay: identity.public, secret: [0; 16] };
    let buffer_bytes = 64 << 10;
    let (desktop_io, relay_io) = tokio::io::duplex(buffer_bytes);

    let joining =
        handshake::join(Box::new(desktop_io), "ws://relay/", &identity, &token, hello.clone());
    let accepting = async {
        let request = handshake::receive(Box::new(relay_io), &identity).await.unwrap();
        request.accept(Welcome::default()).await
    };
    let (joined, accepted) = tokio::join!(joining, accepting);
    let handshake::Joined { link, incoming, .. } = joined.unwrap();
    let (relay_link, _relay_incoming) = accepted.unwrap();

    let key = desktops.read().key_of(&hello.name).unwrap();
    let connected_at = jiff::Timestamp::now();
    let at_relay = Arc::new(Desktop { key, hello, link: relay_link, connected_at });
    let table = desktops.clone();
    let listed = at_relay.clone();
    tokio::spawn(async move { table.list_while_connected(listed).await });
    // The test's runtime has one thread, so this lets that task add the desktop.
    tokio::task::yield_now().await;

    TestDesktop { at_relay, link, incoming }
}
