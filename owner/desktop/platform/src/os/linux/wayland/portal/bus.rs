//! Calls to the portal on the session bus.

use std::collections::HashMap;

use serde::Serialize;
use zbus::Message;
use zbus::blocking::{Connection, MessageIterator, connection};
use zbus::zvariant::{DynamicType, ObjectPath, OwnedObjectPath, OwnedValue, Value};

use super::super::client::PATIENCE;
use super::super::failed;
use super::not_allowed;
use crate::{Error, ErrorKind, Result};

pub const REMOTE_DESKTOP: &str = "org.freedesktop.portal.RemoteDesktop";
pub const SCREEN_CAST: &str = "org.freedesktop.portal.ScreenCast";
const PORTAL: &str = "org.freedesktop.portal.Desktop";
const PORTAL_PATH: &str = "/org/freedesktop/portal/desktop";

pub type Options<'a> = HashMap<&'static str, Value<'a>>;
pub type Results = HashMap<String, OwnedValue>;

#[derive(Clone)]
pub struct Bus(Connection);

impl Bus {
    pub fn connect() -> Result<Self> {
        let connection = connection::Builder::session()
            .and_then(|builder| builder.method_timeout(PATIENCE).build());
        connection.map(Self).map_err(|error| no_portal(&error))
    }

    pub fn call(
        &self,
        interface: &str,
        method: &str,
        body: &(impl Serialize + DynamicType),
    ) -> Result<Message> {
        self.0
            .call_method(Some(PORTAL), PORTAL_PATH, Some(interface), method, body)
            .map_err(|error| match &error {
                zbus::Error::MethodError(name, ..) if name.contains("Unknown") => no_portal(&error),
                _ => failed(&format!("call the desktop portal's {method}"))(error),
            })
    }

    pub fn has_flags(&self, interface: &str, property: &str, wanted: u32) -> bool {
        let reply = self
            .call("org.freedesktop.DBus.Properties", "Get", &(interface, property))
            .ok();
        let flags = reply
            .and_then(|reply| u32::try_from(reply.body().deserialize::<OwnedValue>().ok()?).ok());
        flags.is_some_and(|flags| flags & wanted == wanted)
    }

    /// From now on they must be read, or the connection stalls.
    pub fn signals(&self) -> Result<Signals> {
        let (signals, broker) = (Signals(MessageIterator::from(&self.0)), "org.freedesktop.DBus");
        for rule in [
            format!("type='signal',sender='{PORTAL}',interface='org.freedesktop.portal.Request'"),
            format!("type='signal',sender='{PORTAL}',interface='org.freedesktop.portal.Session'"),
            format!("type='signal',sender='{broker}',member='NameOwnerChanged',arg0='{PORTAL}'"),
        ] {
            self.0
                .call_method(Some(broker), "/org/freedesktop/DBus", Some(broker), "AddMatch", &rule)
                .map_err(failed("listen to the desktop portal"))?;
        }
        Ok(signals)
    }

    /// The portal ends a program's sessions when it leaves the bus.
    pub fn leave(&self) {
        let _ = self.0.clone().close();
    }
}

pub struct Signals(MessageIterator);

impl Signals {
    /// Waits for the outcome of the request that `reply` names, for as long as the owner takes.
    pub fn response(&mut self, reply: &Message) -> Result<Results> {
        let request: OwnedObjectPath =
            reply.body().deserialize().map_err(failed("understand the portal"))?;
        let response = self
            .wait_for(&request, "Response")
            .ok_or_else(|| Error::new(ErrorKind::Failed, "the desktop portal went away"))?;
        match response
            .body()
            .deserialize::<(u32, Results)>()
            .map_err(failed("understand the portal"))?
        {
            (0, results) => Ok(results),
            (1, _) => Err(not_allowed("the owner refused remote control")),
            _ => Err(not_allowed("the desktop did not grant remote control")),
        }
    }

    /// `None` when the portal or the bus goes first.
    pub fn wait_for(&mut self, object: &ObjectPath, signal: &str) -> Option<Message> {
        loop {
            let message = self.0.next()?.ok()?;
            let header = message.header();
            let is = |name: &str| header.member().is_some_and(|member| member == name);
            if is(signal) && header.path() == Some(object) {
                return Some(message.clone());
            }
            let had_owner = |(_, former, _): (&str, &str, &str)| !former.is_empty();
            if is("NameOwnerChanged") && message.body().deserialize().is_ok_and(had_owner) {
                return None;
            }
        }
    }
}

/// One of a response's results, if it is there and of this type.
pub fn take<T: TryFrom<OwnedValue>>(results: &mut Results, name: &str) -> Option<T> {
    results.remove(name)?.try_into().ok()
}

fn no_portal(error: &zbus::Error) -> Error {
    Error::new(ErrorKind::Unsupported, format!("this Wayland desktop has no remote control portal: {error}"))
        .with_remedy(
            "Install xdg-desktop-portal with xdg-desktop-portal-gnome or xdg-desktop-portal-kde, or run \
             `adom-bridge --virtual-display`.",
        )
}
