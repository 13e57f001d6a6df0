//! Finds the accessibility bus and holds what all calls share.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use zbus::Connection;
use zbus::connection::Builder;
use zbus::zvariant::{OwnedObjectPath, OwnedValue, Value};

use super::link::{Direct, PATIENCE, within};
use super::protocol::{Object, PROPERTIES};
use crate::{Error, ErrorKind, NodeId, Result};

const LAUNCHER: &str = "org.a11y.Bus";
const LAUNCHER_PATH: &str = "/org/a11y/bus";
const STATUS: &str = "org.a11y.Status";
pub const DAEMON: &str = "org.freedesktop.DBus";
pub const DAEMON_PATH: &str = "/org/freedesktop/DBus";
/// The first use may have to start the service.
const START_TIMEOUT: Duration = Duration::from_secs(5);

pub struct Bus {
    pub connection: Connection,
    pub address: String,
    /// When accessibility was switched on, unless it was on already.
    pub enabled_at: Option<Instant>,
    /// By application: an idle connection straight to it, or `None` if it offers none.
    pub direct: Mutex<HashMap<String, Option<Direct>>>,
    /// A restarted bus hands out the same names again, so ids say which bus they are from.
    id_prefix: String,
}

impl Bus {
    pub async fn connect(session_address: Option<&str>) -> Result<Self> {
        let reason = match within(START_TIMEOUT, Self::enable_and_connect(session_address)).await {
            Some(Ok(bus)) => return Ok(bus),
            Some(Err(error)) => error.to_string(),
            None => "it does not answer".into(),
        };
        let message =
            format!("cannot reach the accessibility service (package at-spi2-core): {reason}");
        Err(Error::new(ErrorKind::Unavailable, message))
    }

    async fn enable_and_connect(session_address: Option<&str>) -> zbus::Result<Self> {
        let session = session(session_address).await?;
        let launcher = Some(LAUNCHER);
        let reply = session
            .call_method(launcher, LAUNCHER_PATH, launcher, "GetAddress", &())
            .await?;
        let address: String = reply.body().deserialize()?;
        let connection = Builder::address(address.as_str())?.build().await?;
        // A sandbox may forbid the switch, and GTK applications can be read without it.
        let enabled_at = enable(&session).await.unwrap_or(false).then(Instant::now);
        let id_prefix = connection.server_guid().chars().take(8).collect();
        Ok(Self { connection, address, enabled_at, direct: Mutex::default(), id_prefix })
    }

    pub fn id(&self, object: &Object) -> NodeId {
        NodeId(format!("{}{}{}", self.id_prefix, object.app, object.path.as_str()))
    }

    pub fn object(&self, id: &NodeId) -> Result<Object> {
        let parse = || {
            let address = id.0.strip_prefix(&self.id_prefix)?;
            let (app, path) = address.split_at(address.find('/')?);
            Object { app: app.into(), path: OwnedObjectPath::try_from(path).ok()? }.existing()
        };
        parse()
            .ok_or_else(|| Error::new(ErrorKind::Gone, "there is no such control on this desktop"))
    }

    /// Asks the bus, so the application itself need not be answering.
    pub async fn pid_of(&self, app: &str) -> Option<u32> {
        let method = "GetConnectionUnixProcessID";
        let call =
            self.connection
                .call_method(Some(DAEMON), DAEMON_PATH, Some(DAEMON), method, &app);
        within(PATIENCE, call).await?.ok()?.body().deserialize().ok()
    }
}

/// Whether the service is running or would start on demand. It is not started.
pub async fn is_offered(session_address: Option<&str>) -> bool {
    let search = async {
        let session = session(session_address).await?;
        for method in ["ListNames", "ListActivatableNames"] {
            let reply = session
                .call_method(Some(DAEMON), DAEMON_PATH, Some(DAEMON), method, &())
                .await?;
            if reply.body().deserialize::<Vec<&str>>()?.contains(&LAUNCHER) {
                return Ok(true);
            }
        }
        zbus::Result::Ok(false)
    };
    matches!(within(PATIENCE, search).await, Some(Ok(true)))
}

async fn session(address: Option<&str>) -> zbus::Result<Connection> {
    address.map_or_else(Builder::session, Builder::address)?.build().await
}

/// Qt, Chromium and AccessKit expose nothing until this is set. Returns whether it had been off.
async fn enable(session: &Connection) -> zbus::Result<bool> {
    let (launcher, properties) = (Some(LAUNCHER), Some(PROPERTIES));
    let reply = session
        .call_method(launcher, LAUNCHER_PATH, properties, "Get", &(STATUS, "IsEnabled"))
        .await?;
    if bool::try_from(reply.body().deserialize::<OwnedValue>()?)? {
        return Ok(false);
    }
    let setting = (STATUS, "IsEnabled", Value::from(true));
    session
        .call_method(launcher, LAUNCHER_PATH, properties, "Set", &setting)
        .await?;
    Ok(true)
}
