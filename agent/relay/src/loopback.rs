//! Leave for a desktop's browser to reach this machine's loopback, which a caller gives for one session.

use std::collections::HashMap;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use adom_link::Stream;
use adom_link::tunnel::{self, End};
use adom_protocol::{Code, Error, PublicKey, Result};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tokio::net::TcpStream;

use crate::{Shared, Store};

/// A session that is never closed by its caller does not keep it for ever.
const LASTING: Duration = Duration::from_secs(12 * 3600);
const MAX_LEASES: usize = 1000;

#[derive(Serialize, Deserialize)]
pub struct Request {
    pub target: Option<String>,
    pub thread: Option<String>,
    pub session: String,
    pub ends: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Lease {
    desktop: PublicKey,
    thread: Option<String>,
    session: String,
    expires: SystemTime,
}

pub(crate) struct Leases {
    held: Mutex<Vec<Lease>>,
    /// Each desktop's connections, which end with its last lease.
    ends: Mutex<HashMap<PublicKey, Arc<End>>>,
}

impl Leases {
    pub fn load(store: &Store) -> std::io::Result<Self> {
        Ok(Self { held: Mutex::new(store.leases()?), ends: Mutex::default() })
    }
}

pub(crate) async fn answer(
    shared: &Shared,
    Request { target, thread, session, ends }: Request,
) -> Result<()> {
    let (desktop, now) = (shared.fleet.find(target.as_deref()).await?.key, SystemTime::now());
    let mut held = shared.leases.held.lock();
    let is_over = |lease: &mut Lease| {
        lease.expires < now
            || (lease.desktop, &lease.thread, &lease.session) == (desktop, &thread, &session)
    };
    if held.extract_if(.., is_over).count() == 0 && ends {
        return Ok(());
    } else if held.len() >= MAX_LEASES {
        return Err(Error::new(
            Code::BUSY,
            format!("{MAX_LEASES} browser sessions reach this machine already."),
        ));
    }
    held.extend((!ends).then_some(Lease { desktop, thread, session, expires: now + LASTING }));
    shared
        .leases
        .ends
        .lock()
        .extract_if(|desktop, _| !held.iter().any(|lease| lease.desktop == *desktop))
        .for_each(|(_, end)| end.close());
    Ok(shared.fleet.store.save_leases(held.clone())?)
}

pub(crate) async fn serve(shared: &Shared, desktop: PublicKey, port: u16, stream: Stream) {
    let Leases { held, ends } = &shared.leases;
    let end_of = |_| {
        ends.lock()
            .entry(desktop)
            .or_insert_with(|| Arc::new(End::new(String::new())))
            .clone()
    };
    let end = held
        .lock()
        .iter()
        .find(|lease| lease.desktop == desktop && SystemTime::now() < lease.expires)
        .map(end_of);
    // A dev server may listen on either.
    let addresses: [SocketAddr; 2] =
        [(Ipv4Addr::LOCALHOST, port).into(), (Ipv6Addr::LOCALHOST, port).into()];
    match end {
        Some(end) => end.serve(stream, TcpStream::connect(&addresses[..])).await,
        None => tunnel::refuse(stream, "no caller has opened this machine's loopback").await,
    }
}
