//! The relay's ends of tunnels. They are stored, so that a restart brings them back on the same ports.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use adom_link::Stream;
use adom_link::tunnel::{self, End};
use adom_protocol::tunnel::{LOOPBACK, Leg, Sub, TunnelArgs, TunnelId, TunnelView, TunnelViews};
use adom_protocol::{Code, Error, PublicKey, Result};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tokio::net::TcpListener;

use crate::Shared;

const MAX_PER_DESKTOP: usize = 64;

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Record {
    id: TunnelId,
    desktop: PublicKey,
    name: String,
    to: String,
    /// The port that the relay listens on. Only a reverse tunnel has one.
    reverse_port: Option<u16>,
}

struct Tunnel {
    record: Record,
    end: End,
    is_listening: AtomicBool,
}

#[derive(Default)]
pub struct Tunnels {
    open: Mutex<BTreeMap<TunnelId, Arc<Tunnel>>>,
    /// Held while one is added, so that two alike do not both bind.
    adding: tokio::sync::Mutex<()>,
}

/// What the CLI asks of the relay, beside what it asks of the desktop.
#[derive(Serialize, Deserialize)]
pub struct Request {
    pub target: Option<String>,
    pub args: TunnelArgs,
}

pub(crate) fn restore(shared: &Arc<Shared>) -> std::io::Result<()> {
    shared
        .fleet
        .store
        .tunnels()?
        .into_iter()
        .for_each(|record| drop(start(shared, record, None)));
    Ok(())
}

pub(crate) async fn answer(
    shared: &Arc<Shared>,
    Request { target, args }: Request,
) -> Result<TunnelViews> {
    let named = || {
        shared
            .tunnels
            .open
            .lock()
            .values()
            .filter(|tunnel| args.tunnel_id.is_none_or(|id| id == tunnel.record.id))
            .cloned()
            .collect::<Vec<_>>()
    };
    let tunnels = match args.sub.unwrap_or_default() {
        Sub::Open | Sub::Rdp => vec![add(shared, target.as_deref(), &args).await?],
        Sub::List | Sub::Check => named(),
        Sub::Close => {
            let doomed = named();
            remove(shared, |record| doomed.iter().any(|tunnel| tunnel.record.id == record.id))?;
            doomed
        }
    };
    let mut views: Vec<_> = tunnels.iter().map(|tunnel| view(shared, tunnel)).collect();
    for view in views
        .iter_mut()
        .filter(|view| args.sub == Some(Sub::Check) && !view.reverse)
    {
        view.upstream_reachable = Some(tunnel::dial(&view.to, |_| true).await.is_ok());
    }
    Ok(TunnelViews { tunnels: views })
}

/// Serves a stream that `desktop` opened. It can name only a tunnel that a caller opened for it.
pub(crate) async fn serve(shared: Arc<Shared>, desktop: PublicKey, mut stream: Stream) {
    let id = tunnel::asked_for(&mut stream).await.unwrap_or_default();
    if let Some(port) = id.strip_prefix(LOOPBACK).and_then(|port| port.parse().ok()) {
        return crate::loopback::serve(&shared, desktop, port, stream).await;
    }
    let known = id
        .parse()
        .ok()
        .and_then(|id| shared.tunnels.open.lock().get(&id).cloned());
    match known
        .filter(|tunnel| tunnel.record.desktop == desktop && tunnel.record.reverse_port.is_none())
    {
        Some(tunnel) => {
            tunnel
                .end
                .serve(stream, tunnel::dial(&tunnel.record.to, |_| true))
                .await
        }
        None => tunnel::refuse(stream, "the relay has no such tunnel").await,
    }
}

pub(crate) fn forget_desktop(shared: &Shared, desktop: PublicKey) -> Result<()> {
    remove(shared, |record| record.desktop == desktop)
}

async fn add(shared: &Arc<Shared>, target: Option<&str>, args: &TunnelArgs) -> Result<Arc<Tunnel>> {
    let ((to, _), preferred) = (args.upstream()?, args.preferred_port()?);
    let desktop = shared.fleet.find(target).await.map_err(|error| {
        match error.code == Code::AMBIGUOUS_TARGET {
            true => error.hint("A tunnel is to one desktop. Add --target NAME."),
            false => error.with("failedLeg", Leg::RelayToAd),
        }
    })?;
    if !args.reverse {
        tunnel::probe(&to, |_| true)
            .await
            .map_err(|cause| Leg::UpstreamRefused.failed(format_args!("{to}: {cause}")))?;
    }

    let _adding = shared.tunnels.adding.lock().await;
    // The same request gets the same id, so that a retry joins its prompt and opens nothing twice.
    let digest = ring::digest::digest(
        &ring::digest::SHA256,
        format!("{} {to} {} {preferred}", desktop.key, args.reverse).as_bytes(),
    );
    let mut id = digest
        .as_ref()
        .iter()
        .take(3)
        .fold(0, |id, byte| id << 8 | u32::from(*byte));
    while let Some(existing) = shared.tunnels.open.lock().get(&id) {
        let Record { desktop: key, to: its_to, reverse_port, .. } = &existing.record;
        if (*key, its_to, reverse_port.is_some()) == (desktop.key, &to, args.reverse) {
            return Ok(existing.clone());
        }
        id += 1;
    }
    if shared
        .tunnels
        .open
        .lock()
        .values()
        .filter(|tunnel| tunnel.record.desktop == desktop.key)
        .count()
        >= MAX_PER_DESKTOP
    {
        return Err(Error::new(
            Code::BUSY,
            format!("A desktop may have {MAX_PER_DESKTOP} tunnels."),
        )
        .hint("Close one first."));
    }
    let listener = if args.reverse {
        Some(
            tunnel::listen([preferred, 0])
                .await
                .map_err(|cause| Leg::LocalBind.failed(cause))?,
        )
    } else {
        None
    };
    let reverse_port = listener
        .as_ref()
        .map(TcpListener::local_addr)
        .transpose()?
        .map(|address| address.port());
    let tunnel = start(
        shared,
        Record {
            id,
            desktop: desktop.key,
            name: desktop.hello.name.clone(),
            to,
            reverse_port,
        },
        listener,
    );
    save(shared).inspect_err(|_| drop(remove(shared, |record| record.id == id)))?;
    Ok(tunnel)
}

fn start(shared: &Arc<Shared>, record: Record, listener: Option<TcpListener>) -> Arc<Tunnel> {
    let tunnel = Arc::new(Tunnel {
        end: End::new(record.id.to_string()),
        is_listening: listener.is_some().into(),
        record,
    });
    shared.tunnels.open.lock().insert(tunnel.record.id, tunnel.clone());
    if let Some(port) = tunnel.record.reverse_port {
        let (shared, tunnel) = (shared.clone(), tunnel.clone());
        tokio::spawn(async move {
            let listener = match listener {
                Some(listener) => listener,
                None => tokio::select! {
                    listener = tunnel::listen_again(port) => listener,
                    () = tunnel.end.closed() => return,
                },
            };
            tunnel.is_listening.store(true, Ordering::SeqCst);
            tunnel
                .end
                .accept(&listener, || shared.fleet.link_of(tunnel.record.desktop))
                .await;
        });
    }
    tunnel
}

fn remove(shared: &Shared, fits: impl Fn(&Record) -> bool) -> Result<()> {
    let removed = shared
        .tunnels
        .open
        .lock()
        .extract_if(.., |_, tunnel| fits(&tunnel.record))
        .inspect(|(_, tunnel)| tunnel.end.close())
        .count();
    if removed > 0 { save(shared) } else { Ok(()) }
}

fn save(shared: &Shared) -> Result<()> {
    let open = shared.tunnels.open.lock();
    Ok(shared
        .fleet
        .store
        .save_tunnels(open.values().map(|tunnel| tunnel.record.clone()).collect())?)
}

fn view(shared: &Shared, Tunnel { record, end, is_listening }: &Tunnel) -> TunnelView {
    TunnelView {
        tunnel_id: record.id,
        target: record.name.clone(),
        to: record.to.clone(),
        reverse: record.reverse_port.is_some(),
        local_port: record.reverse_port,
        listening: record.reverse_port.map(|_| is_listening.load(Ordering::SeqCst)),
        relay_connected: shared.fleet.link_of(record.desktop).is_some(),
        conn_count: end.connections(),
        ..TunnelView::default()
    }
}
