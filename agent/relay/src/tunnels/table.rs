//! The table of the relay's tunnels: opening, listing, closing and storing them.
//!
//! A *forward* tunnel listens on the desktop, and the relay connects to the service. A *reverse*
//! tunnel listens here, and the desktop connects. The *upstream* is the `host:port` of that
//! service.

use std::collections::BTreeMap;
use std::io;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;

use adom_link::{Stream, tunnel};
use adom_log::LogError;
use adom_os::store;
use adom_protocol::tunnel::{Leg, TunnelAction, TunnelArgs, TunnelId, TunnelViews};
use adom_protocol::{Code, Error, PublicKey, Result};
use parking_lot::Mutex;
use ring::digest::{SHA256, digest};
use serde::{Deserialize, Serialize};
use tokio::net::TcpListener;

use super::open_tunnel::{OpenTunnel, Record};
use crate::desktops::{Desktop, Desktops};
use crate::routing;

pub(super) const MAX_TUNNELS_PER_DESKTOP: usize = 64;
/// Binding this port makes the system choose a free one.
const ANY_PORT: u16 = 0;

/// The relay's half of a `tunnel` call. The CLI sends the other half to the desktop.
#[derive(Serialize, Deserialize)]
pub struct TunnelRequest {
    /// The name of the desktop at the other end. It may be absent if only one is connected.
    pub target: Option<String>,
    /// The arguments of the `tunnel` verb.
    pub args: TunnelArgs,
}

#[derive(Default, Serialize, Deserialize)]
struct TunnelsFile {
    tunnels: Vec<Record>,
}

/// A tunnel that a caller has asked for.
struct WantedTunnel {
    desktop: Arc<Desktop>,
    upstream: String,
    is_reverse: bool,
    preferred_port: u16,
}

impl WantedTunnel {
    /// Returns the id to try first.
    ///
    /// The same request always gets the same id. So a retry opens no second tunnel, and shows the
    /// owner no second prompt while the first is still open.
    fn preferred_id(&self) -> TunnelId {
        let Self { desktop, upstream, is_reverse, preferred_port } = self;
        let description = format!("{} {upstream} {is_reverse} {preferred_port}", desktop.key);
        let hash = digest(&SHA256, description.as_bytes());
        let bytes = hash.as_ref();
        // The top byte is 0, so that `open` can count up from this id without overflowing.
        TunnelId::from_be_bytes([0, bytes[0], bytes[1], bytes[2]])
    }

    fn matches(&self, record: &Record) -> bool {
        record.desktop == self.desktop.key
            && record.upstream == self.upstream
            && record.is_reverse() == self.is_reverse
    }
}

/// All of the relay's open tunnels.
pub(crate) struct Tunnels {
    file: PathBuf,
    desktops: Arc<Desktops>,
    by_id: Mutex<BTreeMap<TunnelId, Arc<OpenTunnel>>>,
    /// This is held while a tunnel is added, so that two equal requests do not both bind a port.
    adding_lock: tokio::sync::Mutex<()>,
}

impl Tunnels {
    /// Opens the tunnels that are recorded in `file` again.
    pub fn restore(file: PathBuf, desktops: Arc<Desktops>) -> io::Result<Self> {
        let TunnelsFile { tunnels: records } = store::load(&file)?.unwrap_or_default();
        let mut by_id = BTreeMap::new();
        for record in records {
            let no_listener_yet = None;
            by_id.insert(record.id, OpenTunnel::start(record, no_listener_yet, &desktops));
        }
        Ok(Self {
            file,
            desktops,
            by_id: Mutex::new(by_id),
            adding_lock: tokio::sync::Mutex::default(),
        })
    }

    /// Opens, lists, checks or closes tunnels, and describes those that the request was about.
    pub async fn answer(&self, request: TunnelRequest) -> Result<TunnelViews> {
        let TunnelRequest { target, args } = request;
        let action = args.sub.unwrap_or_default();
        let affected = match action {
            TunnelAction::Open | TunnelAction::Rdp => {
                vec![self.open(target.as_deref(), &args).await?]
            }
            TunnelAction::List | TunnelAction::Check => self.select(args.tunnel_id),
            TunnelAction::Close => self.close_selected(args.tunnel_id)?,
        };

        let mut views: Vec<_> = affected.iter().map(|open| open.view(&self.desktops)).collect();
        for view in &mut views {
            // A reverse tunnel's service is on the desktop's side, so the desktop checks that one.
            let is_service_on_this_side = !view.reverse;
            if action == TunnelAction::Check && is_service_on_this_side {
                let connection = tunnel::dial(&view.to, allow_any_address).await;
                view.upstream_reachable = Some(connection.is_ok());
            }
        }
        Ok(TunnelViews { tunnels: views })
    }

    /// Serves a desktop's stream, which may name only a forward tunnel of that same desktop.
    pub async fn serve(&self, desktop: PublicKey, tunnel_id: &str, stream: Stream) {
        let Some(open) = self.forward_tunnel_of(desktop, tunnel_id) else {
            return tunnel::refuse(stream, "the relay has no such tunnel").await;
        };
        let dial = tunnel::dial(&open.record.upstream, allow_any_address);
        open.end.serve(stream, dial).await;
    }

    /// Closes every tunnel of one desktop.
    pub fn close_all_of(&self, desktop: PublicKey) -> Result<()> {
        self.close_where(|record| record.desktop == desktop)
    }

    pub(super) fn forward_tunnel_of(
        &self,
        desktop: PublicKey,
        tunnel_id: &str,
    ) -> Option<Arc<OpenTunnel>> {
        let open = self.get(tunnel_id.parse().ok()?)?;
        if open.record.desktop != desktop || open.record.is_reverse() {
            return None;
        }
        Some(open)
    }

    fn get(&self, id: TunnelId) -> Option<Arc<OpenTunnel>> {
        self.by_id.lock().get(&id).cloned()
    }

    /// Returns the tunnel that has `id`, or every tunnel if there is no `id`.
    fn select(&self, id: Option<TunnelId>) -> Vec<Arc<OpenTunnel>> {
        match id {
            Some(id) => self.get(id).into_iter().collect(),
            None => self.by_id.lock().values().cloned().collect(),
        }
    }

    /// Opens a tunnel, or returns the one that the same request has opened before.
    async fn open(&self, target: Option<&str>, args: &TunnelArgs) -> Result<Arc<OpenTunnel>> {
        let upstream = args.upstream()?;
        let preferred_port = args.preferred_port()?;
        let desktop = routing::find(&self.desktops, target)
            .await
            .map_err(explain_routing_error)?;
        if !args.reverse {
            let probed = tunnel::probe(&upstream, allow_any_address).await;
            probed.map_err(|error| Leg::UpstreamRefused.failed(format!("{upstream}: {error}")))?;
        }
        let wanted = WantedTunnel { desktop, upstream, is_reverse: args.reverse, preferred_port };

        let _lock = self.adding_lock.lock().await;
        let mut id = wanted.preferred_id();
        while let Some(existing) = self.get(id) {
            if wanted.matches(&existing.record) {
                return Ok(existing);
            }
            // Another tunnel has this id by chance.
            id += 1;
        }
        self.add(id, wanted).await
    }

    async fn add(&self, id: TunnelId, wanted: WantedTunnel) -> Result<Arc<OpenTunnel>> {
        self.check_room_for(wanted.desktop.key)?;
        let mut record = Record {
            id,
            desktop: wanted.desktop.key,
            desktop_name: wanted.desktop.name().to_owned(),
            upstream: wanted.upstream,
            reverse_port: None,
        };
        let mut reverse_listener = None;
        if wanted.is_reverse {
            let listener = listen_preferring(wanted.preferred_port).await?;
            record.reverse_port = Some(listener.local_addr()?.port());
            reverse_listener = Some(listener);
        }

        let open = OpenTunnel::start(record, reverse_listener, &self.desktops);
        self.by_id.lock().insert(id, open.clone());
        if let Err(error) = self.save() {
            // A tunnel that is not stored would silently vanish at the next restart.
            self.close_where(|record| record.id == id)
                .or_warn("cannot store the tunnels");
            return Err(error);
        }
        tracing::info!(id, desktop = open.record.desktop_name, "a tunnel was opened");
        Ok(open)
    }

    fn check_room_for(&self, desktop: PublicKey) -> Result<()> {
        let by_id = self.by_id.lock();
        let count = by_id.values().filter(|open| open.record.desktop == desktop).count();
        if count < MAX_TUNNELS_PER_DESKTOP {
            return Ok(());
        }
        let message = format!("A desktop may have {MAX_TUNNELS_PER_DESKTOP} tunnels.");
        Err(Error::new(Code::BUSY, message).hint("Close one first."))
    }

    /// Closes the tunnels that [`Self::select`] gives, and returns them.
    fn close_selected(&self, id: Option<TunnelId>) -> Result<Vec<Arc<OpenTunnel>>> {
        let selected = self.select(id);
        self.close_where(|record| selected.iter().any(|open| open.record.id == record.id))?;
        Ok(selected)
    }

    fn close_where(&self, should_close: impl Fn(&Record) -> bool) -> Result<()> {
        let mut by_id = self.by_id.lock();
        let closing: Vec<_> =
            by_id.extract_if(.., |_id, open| should_close(&open.record)).collect();
        drop(by_id);
        if closing.is_empty() {
            return Ok(());
        }

        for (id, open) in closing {
            open.end.close();
            tracing::info!(id, "a tunnel was closed");
        }
        self.save()
    }

    fn save(&self) -> Result<()> {
        // The lock is held while writing, so that an older list cannot overwrite a newer one.
        let by_id = self.by_id.lock();
        let tunnels = by_id.values().map(|open| open.record.clone()).collect();
        store::save(&self.file, &TunnelsFile { tunnels })?;
        Ok(())
    }
}

/// Allows every address: a caller on this machine chose it, and could connect there by itself.
fn allow_any_address(_address: SocketAddr) -> bool {
    true
}

async fn listen_preferring(port: u16) -> Result<TcpListener> {
    let listener = tunnel::listen([port, ANY_PORT]).await;
    listener.map_err(|error| Leg::LocalBind.failed(error))
}

fn explain_routing_error(error: Error) -> Error {
    if error.code == Code::AMBIGUOUS_TARGET {
        error.hint("A tunnel is to one desktop. Add --target NAME.")
    } else {
        // The leg is the part of the path that failed: here, the link from relay to desktop.
        error.with("failedLeg", Leg::RelayToAd)
    }
}
