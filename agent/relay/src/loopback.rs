//! Leases, which let a desktop's browser reach any port on this machine's loopback.
//!
//! A caller takes a lease when it opens a browser session that needs one, and releases it when it
//! closes that session. A desktop can connect for as long as it has at least one lease.

use std::collections::HashMap;
use std::io;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use adom_link::Stream;
use adom_link::tunnel::{self, TunnelEnd};
use adom_os::store;
use adom_protocol::{Code, Error, PublicKey, Result};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tokio::net::TcpStream;

/// A lease ends after this long, even if its caller never closes the session.
const LEASE_DURATION: Duration = Duration::from_secs(12 * 60 * 60);
const MAX_LEASES: usize = 1000;

/// A caller's request to take, renew or release the lease of one browser session.
#[derive(Serialize, Deserialize)]
pub struct LeaseRequest {
    /// The name of the desktop whose browser it is. It may be absent if only one is connected.
    pub target: Option<String>,
    /// The name of the agent's conversation that owns the session.
    pub thread: Option<String>,
    /// The id of the browser session.
    pub session: String,
    /// Whether the lease is released, rather than taken or renewed.
    #[serde(rename = "ends")]
    pub release: bool,
}

#[derive(Clone, Serialize, Deserialize)]
struct Lease {
    desktop: PublicKey,
    thread: Option<String>,
    session: String,
    expires: SystemTime,
}

impl Lease {
    fn is_for(&self, desktop: PublicKey, request: &LeaseRequest) -> bool {
        self.desktop == desktop && self.thread == request.thread && self.session == request.session
    }
}

#[derive(Default, Serialize, Deserialize)]
struct LeasesFile {
    leases: Vec<Lease>,
}

/// All of the relay's leases. They are stored, so that they outlast a restart.
pub(crate) struct Leases {
    file: PathBuf,
    leases: Mutex<Vec<Lease>>,
    /// The tunnel end that holds each desktop's connections. Lock `leases` before this.
    tunnel_ends: Mutex<HashMap<PublicKey, Arc<TunnelEnd>>>,
}

impl Leases {
    pub fn load(file: PathBuf) -> io::Result<Self> {
        let LeasesFile { leases } = store::load(&file)?.unwrap_or_default();
        Ok(Self { file, leases: Mutex::new(leases), tunnel_ends: Mutex::default() })
    }

    /// Takes, renews or releases a lease for `desktop`, and removes the leases that have expired.
    pub fn update(&self, desktop: PublicKey, request: LeaseRequest) -> Result<()> {
        let now = SystemTime::now();
        let mut leases = self.leases.lock();

        let count_before = leases.len();
        leases.retain(|lease| lease.expires >= now);
        // A renewal also removes the session's old lease, and adds a new one below.
        leases.retain(|lease| !lease.is_for(desktop, &request));
        let removed_nothing = leases.len() == count_before;
        if request.release && removed_nothing {
            return Ok(());
        }
        if leases.len() >= MAX_LEASES {
            let message = format!("{MAX_LEASES} browser sessions reach this machine already.");
            return Err(Error::new(Code::BUSY, message));
        }
        if !request.release {
            let LeaseRequest { thread, session, .. } = request;
            leases.push(Lease { desktop, thread, session, expires: now + LEASE_DURATION });
        }

        self.close_connections_without_lease(&leases);
        store::save(&self.file, &LeasesFile { leases: leases.clone() })?;
        Ok(())
    }

    fn close_connections_without_lease(&self, leases: &[Lease]) {
        let has_lease = |desktop: &PublicKey| leases.iter().any(|lease| lease.desktop == *desktop);
        let mut tunnel_ends = self.tunnel_ends.lock();
        for (_desktop, end) in tunnel_ends.extract_if(|desktop, _end| !has_lease(desktop)) {
            end.close();
        }
    }

    /// Joins a desktop's stream to `port` on this machine's loopback, if the desktop has a lease.
    pub async fn serve(&self, desktop: PublicKey, port: u16, stream: Stream) {
        let Some(end) = self.tunnel_end_for(desktop) else {
            return tunnel::refuse(stream, "no caller has opened this machine's loopback").await;
        };
        // A development server may listen on either of these.
        let addresses = [
            SocketAddr::from((Ipv4Addr::LOCALHOST, port)),
            SocketAddr::from((Ipv6Addr::LOCALHOST, port)),
        ];
        end.serve(stream, TcpStream::connect(addresses.as_slice())).await;
    }

    /// Returns the tunnel end for a desktop's connections, or `None` if it has no valid lease.
    fn tunnel_end_for(&self, desktop: PublicKey) -> Option<Arc<TunnelEnd>> {
        let leases = self.leases.lock();
        let now = SystemTime::now();
        let has_lease = leases
            .iter()
            .any(|lease| lease.desktop == desktop && now < lease.expires);
        if !has_lease {
            return None;
        }

        let mut tunnel_ends = self.tunnel_ends.lock();
        // The id is empty, because only a listening end sends its id and this end only dials.
        let end = tunnel_ends
            .entry(desktop)
            .or_insert_with(|| Arc::new(TunnelEnd::new(String::new())));
        Some(end.clone())
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;
    use crate::testing::{TempStore, key};

    fn take(session: &str) -> LeaseRequest {
        LeaseRequest { target: None, thread: None, session: session.into(), release: false }
    }

    fn release(session: &str) -> LeaseRequest {
        LeaseRequest { release: true, ..take(session) }
    }

    fn is_closed(end: &TunnelEnd) -> bool {
        end.closed().now_or_never().is_some()
    }

    #[test]
    fn a_lease_is_for_one_desktop_and_outlasts_a_restart() {
        let temp = TempStore::new();
        let leases = Leases::load(temp.store.leases_file()).unwrap();
        leases.update(key(1), take("docs")).unwrap();

        let restarted = Leases::load(temp.store.leases_file()).unwrap();

        assert!(restarted.tunnel_end_for(key(1)).is_some());
        assert!(restarted.tunnel_end_for(key(2)).is_none());
    }

    #[test]
    fn a_desktops_connections_end_with_its_last_lease() {
        let temp = TempStore::new();
        let leases = Leases::load(temp.store.leases_file()).unwrap();
        leases.update(key(1), take("docs")).unwrap();
        leases.update(key(1), take("app")).unwrap();
        let end = leases.tunnel_end_for(key(1)).unwrap();

        leases.update(key(1), release("docs")).unwrap();
        assert!(!is_closed(&end));

        leases.update(key(1), release("app")).unwrap();
        assert!(is_closed(&end));
        assert!(leases.tunnel_end_for(key(1)).is_none());
    }

    #[test]
    fn an_expired_lease_allows_nothing() {
        let temp = TempStore::new();
        let leases = Leases::load(temp.store.leases_file()).unwrap();
        leases.update(key(1), take("docs")).unwrap();

        leases.leases.lock()[0].expires = SystemTime::UNIX_EPOCH;

        assert!(leases.tunnel_end_for(key(1)).is_none());
    }
}
