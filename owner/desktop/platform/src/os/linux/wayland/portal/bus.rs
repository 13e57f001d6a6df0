//! A connection to the portal on the session bus.
//!
//! The portal ends a program's session when its connection closes, so each session has its own
//! connection.

use std::io;
use std::sync::atomic::{AtomicBool, Ordering};

use adom_log::LogError;
use ashpd::desktop::remote_desktop::{DeviceType, RemoteDesktop};
use ashpd::desktop::screencast::{Screencast, SourceType};
use ashpd::enumflags2::{BitFlags, make_bitflags};
use async_io::Timer;
use futures_lite::{StreamExt, future};

use super::errors::{call_failed, no_portal};
use crate::os::linux::errors::could_not;
use crate::os::linux::wayland::client::REQUEST_TIMEOUT;
use crate::{Error, ErrorKind, Result};

/// The devices that a session needs to control.
pub const POINTER_AND_KEYBOARD: BitFlags<DeviceType> =
    make_bitflags!(DeviceType::{Pointer | Keyboard});

/// The two interfaces of the portal that remote control needs, on a connection of their own.
pub struct Bus {
    pub remote_desktop: RemoteDesktop,
    pub screencast: Screencast,
    is_open: AtomicBool,
}

impl Bus {
    /// Joins the session bus and finds the portal. This starts the portal if it is not running.
    pub async fn connect() -> Result<Self> {
        // Method calls have a timeout of their own, but joining and reading properties do not.
        let timeout = async {
            Timer::after(REQUEST_TIMEOUT).await;
            Err(could_not("reach the desktop portal")(io::ErrorKind::TimedOut))
        };
        future::or(Self::connect_without_timeout(), timeout).await
    }

    /// Returns whether the portal could grant a pointer, a keyboard and pictures of the monitors.
    pub async fn offers_remote_control(&self) -> Result<bool> {
        let devices = self.remote_desktop.available_device_types().await;
        let devices = devices.map_err(call_failed("AvailableDeviceTypes"))?;
        let sources = self.screencast.available_source_types().await;
        let sources = sources.map_err(call_failed("AvailableSourceTypes"))?;
        Ok(devices.contains(POINTER_AND_KEYBOARD) && sources.contains(SourceType::Monitor))
    }

    /// Waits until the portal or the bus goes away, and then fails.
    ///
    /// A portal that has crashed never answers. So a caller that waits for an answer also waits for
    /// this function, and takes whichever finishes first.
    pub async fn fail_when_portal_exits(&self) -> Result<()> {
        // Here "owner" is D-Bus's word for the process that holds the portal's name on the bus.
        let subscribed = self.remote_desktop.receive_owner_changed().await;
        let mut owner_changes = subscribed.map_err(could_not("listen to the desktop portal"))?;
        owner_changes.next().await;
        Err(Error::new(ErrorKind::Failed, "the desktop portal went away"))
    }

    /// Returns whether [`Bus::close`] has yet to be called.
    pub fn is_open(&self) -> bool {
        self.is_open.load(Ordering::Relaxed)
    }

    /// Leaves the bus, which ends the session that was started on this connection.
    pub async fn close(&self) {
        self.is_open.store(false, Ordering::Relaxed);
        let connection = self.remote_desktop.connection().clone();
        connection.close().await.or_debug("cannot leave the session bus");
    }

    async fn connect_without_timeout() -> Result<Self> {
        let builder = zbus::connection::Builder::session().map_err(no_portal)?;
        let connection = builder
            .method_timeout(REQUEST_TIMEOUT)
            .build()
            .await
            .map_err(no_portal)?;

        let remote_desktop = RemoteDesktop::with_connection(connection.clone())
            .await
            .map_err(no_portal)?;
        let screencast = Screencast::with_connection(connection).await.map_err(no_portal)?;
        Ok(Self { remote_desktop, screencast, is_open: AtomicBool::new(true) })
    }
}
