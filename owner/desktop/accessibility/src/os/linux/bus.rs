//! Connects to the accessibility bus, and holds what all calls share.
//!
//! The accessibility bus is separate from the session bus. A launcher service on the session bus
//! starts it on demand, and knows its address.

use std::time::{Duration, Instant};

use adom_log::LogError;
use zbus::Connection;
use zbus::connection::Builder;
use zbus::zvariant::{OwnedObjectPath, OwnedValue, Value};

use super::direct::DirectPool;
use super::protocol::interface::PROPERTIES;
use super::protocol::{DBUS, DBUS_PATH, Object};
use super::timeout::{REPLY_TIMEOUT, within};
use crate::{Error, ErrorKind, NodeId, Result};

const LAUNCHER: &str = "org.a11y.Bus";
const LAUNCHER_PATH: &str = "/org/a11y/bus";
const STATUS_INTERFACE: &str = "org.a11y.Status";
/// The first connection may have to wait for the service to start.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
const ID_PREFIX_LENGTH: usize = 8;

/// A connection to the accessibility bus.
pub struct Bus {
    /// The connection that all calls share.
    pub connection: Connection,
    /// The bus's address, for making further connections.
    pub address: String,
    /// When this program switched accessibility on, or `None` if it did not have to or could not.
    pub enabled_at: Option<Instant>,
    /// The idle connections to applications' own sockets, which bypass the bus.
    pub direct_pool: DirectPool,
    /// The start of the bus's own id, with which every [`NodeId`] begins. A restarted bus hands out
    /// the same names again, and this prefix keeps an old id from naming a new control.
    id_prefix: String,
}

impl Bus {
    /// Connects, and starts the service and switches accessibility on if need be.
    pub async fn connect(session_address: Option<&str>) -> Result<Self> {
        let reason = match within(CONNECT_TIMEOUT, Self::try_connect(session_address)).await {
            Some(Ok(bus)) => {
                tracing::info!("connected to the accessibility bus");
                return Ok(bus);
            }
            Some(Err(error)) => error.to_string(),
            None => "it does not answer".into(),
        };
        let message =
            format!("cannot reach the accessibility service (package at-spi2-core): {reason}");
        Err(Error::new(ErrorKind::Unavailable, message))
    }

    async fn try_connect(session_address: Option<&str>) -> zbus::Result<Self> {
        let session = connect_to_session(session_address).await?;
        let reply = session
            .call_method(Some(LAUNCHER), LAUNCHER_PATH, Some(LAUNCHER), "GetAddress", &())
            .await?;
        let address: String = reply.body().deserialize()?;
        let connection = Builder::address(address.as_str())?.build().await?;

        // A sandbox may forbid switching accessibility on. That is not an error, because GTK
        // applications can be read while it is off.
        let enabled_at = enable_accessibility(&session)
            .await
            .or_warn("cannot switch accessibility on")
            .flatten();
        let id_prefix = connection.server_guid().chars().take(ID_PREFIX_LENGTH).collect();
        Ok(Self {
            connection,
            address,
            enabled_at,
            direct_pool: DirectPool::default(),
            id_prefix,
        })
    }

    /// Returns the portable identifier of an object on this bus.
    pub fn id_of(&self, object: &Object) -> NodeId {
        NodeId(format!("{}{}{}", self.id_prefix, object.app, object.path.as_str()))
    }

    /// Returns the object that an identifier from [`Self::id_of`] stands for.
    pub fn object_of(&self, id: &NodeId) -> Result<Object> {
        self.parse_id(id)
            .ok_or_else(|| Error::new(ErrorKind::Gone, "there is no such control on this desktop"))
    }

    fn parse_id(&self, id: &NodeId) -> Option<Object> {
        let app_and_path = id.0.strip_prefix(&self.id_prefix)?;
        let path_start = app_and_path.find('/')?;
        let (app, path) = app_and_path.split_at(path_start);
        let path = OwnedObjectPath::try_from(path).ok()?;
        Object { app: app.into(), path }.non_null()
    }

    /// Returns an application's process. The bus answers this, even for a hung application.
    pub async fn pid_of(&self, app: &str) -> Option<u32> {
        let method = "GetConnectionUnixProcessID";
        let call = self
            .connection
            .call_method(Some(DBUS), DBUS_PATH, Some(DBUS), method, &app);
        let reply = within(REPLY_TIMEOUT, call)
            .await?
            .or_debug("cannot find an application's process")?;
        reply
            .body()
            .deserialize()
            .or_debug("cannot read an application's process id")
    }
}

/// Returns whether the accessibility service is running or would start, without starting it.
pub async fn is_offered(session_address: Option<&str>) -> bool {
    let outcome = within(REPLY_TIMEOUT, session_has_launcher(session_address)).await;
    matches!(outcome, Some(Ok(true)))
}

async fn session_has_launcher(session_address: Option<&str>) -> zbus::Result<bool> {
    let session = connect_to_session(session_address).await?;
    for method in ["ListNames", "ListActivatableNames"] {
        let reply = session
            .call_method(Some(DBUS), DBUS_PATH, Some(DBUS), method, &())
            .await?;
        let body = reply.body();
        let names: Vec<&str> = body.deserialize()?;
        if names.contains(&LAUNCHER) {
            return Ok(true);
        }
    }
    Ok(false)
}

async fn connect_to_session(address: Option<&str>) -> zbus::Result<Connection> {
    let builder = match address {
        Some(address) => Builder::address(address)?,
        None => Builder::session()?,
    };
    builder.build().await
}

/// Switches accessibility on, and returns the time of that, or `None` if it was on already.
///
/// Qt, Chromium and AccessKit expose no controls while it is off.
async fn enable_accessibility(session: &Connection) -> zbus::Result<Option<Instant>> {
    let property = (STATUS_INTERFACE, "IsEnabled");
    let reply = session
        .call_method(Some(LAUNCHER), LAUNCHER_PATH, Some(PROPERTIES), "Get", &property)
        .await?;
    let value: OwnedValue = reply.body().deserialize()?;
    let is_enabled = bool::try_from(value)?;
    if is_enabled {
        return Ok(None);
    }

    let setting = (STATUS_INTERFACE, "IsEnabled", Value::from(true));
    session
        .call_method(Some(LAUNCHER), LAUNCHER_PATH, Some(PROPERTIES), "Set", &setting)
        .await?;
    tracing::info!("switched the desktop's accessibility on");
    Ok(Some(Instant::now()))
}
