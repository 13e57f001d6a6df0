//! The guard: the proxy through which a browser of ours reaches anything, and the judge of its `file://` requests.
//!
//! It looks a name up, judges the addresses, and dials those very ones. So redirects, scripts and names that change
//! their answers all meet the same rule.

mod classes;
mod socks;

use std::collections::{BTreeSet, HashSet};
use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, UdpSocket};
use std::sync::{Arc, Weak};
use std::time::Duration;

use adom_bridge_sdk::text::clipped;
use adom_bridge_sdk::{Class, Code, Cx, Error, Host, Nothing, PermissionRequest, Result};
use adom_protocol::bridge::AgentLoopback;
use futures_util::future::select_ok;
use parking_lot::Mutex;
use serde_json::Value;
use tokio::io::AsyncWriteExt;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::SetOnce;
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};
use url::Url;

use self::classes::{Place, place_of};

/// Fusion's MCP server, which runs any code that it is sent.
const FUSION_PORT: u16 = 27182;
const MAX_CONNECTIONS: usize = 1000;
const MAX_REMEMBERED: usize = 200;
const MAX_FAILURES: usize = 10;
const DIALLING: Duration = Duration::from_secs(20);

pub struct Guard {
    pub port: u16,
    host: Host,
    agent: Option<AgentLoopback>,
    /// The addresses that are not public and that the owner has allowed, on any port.
    allowed: Mutex<HashSet<IpAddr>>,
    /// The calls in progress, whose authority a page's `file://` requests may use.
    calls: Mutex<Vec<Weak<Cx>>>,
    /// Every host that has been asked for.
    pub hosts: Mutex<BTreeSet<String>>,
    /// What has been refused or has failed since it was last reported, and why.
    pub failures: Mutex<Vec<String>>,
    closed: SetOnce<()>,
}

/// The ports that this bridge listens on besides its own, which no page may use.
#[derive(Default)]
pub struct OwnPorts(pub Mutex<HashSet<u16>>);

async fn resolve(host: &str, port: u16) -> io::Result<Vec<SocketAddr>> {
    let name = host.trim_matches(['[', ']']).trim_end_matches('.').to_lowercase();
    if name == "localhost" || name.ends_with(".localhost") {
        return Ok(vec![(Ipv4Addr::LOCALHOST, port).into(), (Ipv6Addr::LOCALHOST, port).into()]);
    }
    Ok(tokio::net::lookup_host((name, port)).await?.collect())
}

/// This computer's own public address leads to its services too.
fn is_public(address: &SocketAddr) -> bool {
    place_of(address.ip()) == Place::Public && UdpSocket::bind((address.ip(), 0)).is_err()
}

pub fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(url::Host::Domain(name)) => name == "localhost" || name.ends_with(".localhost"),
        Some(url::Host::Ipv4(address)) => place_of(address.into()) == Place::Loopback,
        Some(url::Host::Ipv6(address)) => place_of(address.into()) == Place::Loopback,
        None => false,
    }
}

fn reading(path: &std::path::Path, quietly: bool) -> PermissionRequest {
    PermissionRequest {
        read: vec![path.to_string_lossy().into_owned()],
        quietly,
        ..PermissionRequest::default()
    }
}

impl Guard {
    pub async fn start(cx: &Cx, from_agent: bool) -> Result<Arc<Self>> {
        let agent = if from_agent {
            Some(cx.call("bridge_agent_loopback", Nothing {}).await?)
        } else {
            None
        };
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        let (port, host) = (listener.local_addr()?.port(), cx.host.clone());
        host.state::<OwnPorts>().0.lock().insert(port);
        let this = Arc::new(Self {
            port,
            host,
            agent,
            allowed: Mutex::default(),
            calls: Mutex::default(),

            hosts: Mutex::default(),
            failures: Mutex::default(),
            closed: SetOnce::new(),
        });
        tokio::spawn(this.clone().listen(listener));
        Ok(this)
    }

    pub fn close(&self) {
        let _ = self.closed.set(());
        self.host.state::<OwnPorts>().0.lock().remove(&self.port);
    }

    pub fn is_from_agent(&self) -> bool {
        self.agent.is_some()
    }

    pub fn lend(&self, call: &Arc<Cx>) {
        let mut calls = self.calls.lock();
        calls.retain(|call| call.strong_count() > 0);
        calls.push(Arc::downgrade(call));
    }

    /// For an address that the agent named: asks the owner if it is not public.
    pub async fn clear(&self, cx: &Cx, url: &Url) -> Result<()> {
        if url.scheme() == "file" {
            let path = url.to_file_path().map_err(|()| {
                Error::invalid("That is not the address of a file on the desktop.")
            })?;
            return cx.need(reading(&path, false)).await.map(drop);
        }
        let Some((host, port)) = url
            .host_str()
            .zip(url.port_or_known_default())
            .filter(|_| !(self.is_from_agent() && is_loopback(url)))
        else {
            return Ok(());
        };
        let mut private = resolve(host, port).await.unwrap_or_default();
        private.retain(|address| !is_public(address));
        if self.leads_to_own_port(&private).await {
            return Err(Error::new(
                Code::HUMAN_ONLY,
                "The browser never reaches the ports of Adom Bridge, its bridges or Fusion.",
            ));
        } else if !private.is_empty() {
            let show = Some(format!(
                "Let this browser's pages reach {}, on any port, until it is closed.\nopen {url}",
                private
                    .iter()
                    .map(|address| address.ip().to_string())
                    .collect::<Vec<_>>()
                    .join(", ")
            ));
            cx.need(PermissionRequest {
                classes: vec![Class::Private],
                show,
                ..PermissionRequest::default()
            })
            .await?;
            self.allowed.lock().extend(private.iter().map(SocketAddr::ip));
        }
        Ok(())
    }

    /// For a request that a page made. Nobody is asked.
    pub async fn admits_file(&self, url: &str) -> bool {
        let Some(path) = Url::parse(url).ok().and_then(|url| url.to_file_path().ok()) else {
            return false;
        };
        let call = self.calls.lock().iter().rev().find_map(Weak::upgrade);
        let is_cleared = match call {
            Some(cx) => cx.need(reading(&path, true)).await.is_ok(),
            None => false,
        };
        if !is_cleared {
            self.note_failure(url, "it is not shared");
        }
        is_cleared
    }

    fn note_failure(&self, what: &str, why: impl std::fmt::Display) {
        let (failure, mut failures) =
            (format!("{}: {why}", clipped(what, 200)), self.failures.lock());
        if failures.len() <= MAX_FAILURES && !failures.contains(&failure) {
            let is_full = failures.len() == MAX_FAILURES;
            failures.push(if is_full { "…".into() } else { failure });
        }
    }

    fn note_host(&self, host: String) {
        let mut hosts = self.hosts.lock();
        let fits = hosts.len() < MAX_REMEMBERED || hosts.contains(&host);
        hosts.insert(if fits { host } else { "…".into() });
    }

    /// When in doubt, it does.
    async fn leads_to_own_port(&self, addresses: &[SocketAddr]) -> bool {
        let Some(port) = addresses
            .iter()
            .find(|address| place_of(address.ip()) == Place::Loopback)
            .map(SocketAddr::port)
        else {
            return false;
        };
        let is_known =
            port == FUSION_PORT || self.host.state::<OwnPorts>().0.lock().contains(&port);
        is_known
            || self
                .host
                .call::<Value>("bridge_owns_port", serde_json::json!({ "port": port }))
                .await
                .map_or(true, |answer| answer["owned"] != false)
    }

    async fn listen(self: Arc<Self>, listener: TcpListener) {
        let mut connections = JoinSet::new();
        loop {
            tokio::select! {
                _ = self.closed.wait() => return,
                Some(_) = connections.join_next() => {}
                accepted = listener.accept(), if connections.len() < MAX_CONNECTIONS => match accepted {
                    Ok((client, _)) => drop(connections.spawn(self.clone().serve(client))),
                    Err(_) => sleep(Duration::from_millis(50)).await,
                },
            }
        }
    }

    async fn serve(self: Arc<Self>, mut client: TcpStream) -> io::Result<()> {
        client.set_nodelay(true)?;
        let (host, port) = timeout(DIALLING, socks::request(&mut client)).await??;
        if host.ends_with(".invalid") {
            return socks::answer(&mut client, false).await;
        }
        self.note_host(format!("{host}:{port}"));
        let dialled = timeout(DIALLING, self.dial(&client, &host, port))
            .await
            .unwrap_or_else(|late| Err(late.into()));
        let dialled =
            dialled.inspect_err(|cause| self.note_failure(&format!("{host}:{port}"), cause));
        socks::answer(&mut client, dialled.is_ok()).await?;
        let mut server = dialled?;
        server.set_nodelay(true)?;
        tokio::io::copy_bidirectional_with_sizes(&mut client, &mut server, 64 << 10, 64 << 10)
            .await
            .map(drop)
    }

    async fn dial(&self, client: &TcpStream, host: &str, port: u16) -> io::Result<TcpStream> {
        let (addresses, refused) = (resolve(host, port).await?, |why| {
            Err(io::Error::new(io::ErrorKind::PermissionDenied, why))
        });
        let private: Vec<_> = addresses
            .iter()
            .copied()
            .filter(|address| !is_public(address))
            .collect();
        // A browser gives a proxy no password, so other users of this computer are told apart by their sockets.
        let (peer, local) = (client.peer_addr()?, client.local_addr()?);
        if !private.is_empty()
            && !tokio::task::spawn_blocking(move || adom_os::is_same_user(peer, local)).await??
        {
            return refused("another user asked for it");
        }
        // By its name alone, since any site can give its own name a loopback address.
        let is_named_loopback = Url::parse(&format!("http://{host}"))
            .or_else(|_| Url::parse(&format!("http://[{host}]")))
            .is_ok_and(|url| is_loopback(&url));
        if let Some(AgentLoopback { port: door, secret }) =
            self.agent.as_ref().filter(|_| is_named_loopback)
        {
            let mut server = TcpStream::connect((Ipv4Addr::LOCALHOST, *door)).await?;
            return server
                .write_all(&[secret.as_bytes(), &port.to_be_bytes()].concat())
                .await
                .map(|()| server);
        } else if !private
            .iter()
            .all(|address| self.allowed.lock().contains(&address.ip()))
        {
            return refused("it is not public; browser_navigate to it asks the owner");
        } else if self.leads_to_own_port(&private).await {
            return refused("that port is Adom Bridge's own");
        } else if addresses.is_empty() {
            return Err(io::ErrorKind::NotFound.into());
        }
        // One family that is unreachable must not hold up the other.
        let attempt = |(address, place): (SocketAddr, u64)| {
            Box::pin(async move {
                if place > 0 {
                    sleep(Duration::from_millis(200 * place)).await;
                }
                TcpStream::connect(address).await
            })
        };
        select_ok(addresses.into_iter().zip(0..16).map(attempt))
            .await
            .map(|(server, _)| server)
    }
}
