//! One call's conversation with an application: the route, the deadline and the errors.

use std::pin::pin;
use std::time::{Duration, Instant};

use async_io::Timer;
use futures_util::future::{Either, select};
use parking_lot::Mutex;
use serde::Serialize;
use serde::de::DeserializeOwned;
use zbus::connection::Builder;
use zbus::zvariant::{DynamicType, OwnedObjectPath, OwnedValue, Type};
use zbus::{Connection, Message};

use super::bus::Bus;
use super::protocol::interface::{ACCESSIBLE, APPLICATION};
use super::protocol::{Object, PROPERTIES};
use crate::{Error, ErrorKind, Result};

/// How long an application may stay silent.
pub const PATIENCE: Duration = Duration::from_secs(2);
/// Past this, those that offer no connection are asked again, as most have ended.
const MAX_APPLICATIONS: usize = 500;
/// Ends a call to an application that does answer, but at a crawl.
const LONGEST_CALL: Duration = Duration::from_secs(20);
/// An action that takes longer than this may be waiting in a modal dialog.
const PROMPT_ACTION: Duration = Duration::from_millis(100);

/// A connection that bypasses the bus, as applications built on ATK offer.
pub struct Direct {
    connection: Connection,
    app: String,
    is_gtk: bool,
}

pub struct Link<'bus> {
    pub bus: &'bus Bus,
    direct: Mutex<Option<Direct>>,
    last_answer: Mutex<Instant>,
}

impl<'bus> Link<'bus> {
    pub fn new(bus: &'bus Bus) -> Self {
        Self { bus, direct: Mutex::default(), last_answer: Mutex::new(Instant::now()) }
    }

    /// Abandons `work` once nothing has been answered for `patience`.
    pub async fn while_answering<T>(
        &self,
        patience: Duration,
        work: impl Future<Output = Result<T>>,
    ) -> Result<T> {
        let end = Instant::now() + LONGEST_CALL;
        let mut work = pin!(work);
        loop {
            let deadline = end.min(*self.last_answer.lock() + patience);
            let Some(left) = deadline.checked_duration_since(Instant::now()) else {
                return Err(Error::new(ErrorKind::Hung, "the application is not answering"));
            };
            if let Some(outcome) = within(left, work.as_mut()).await {
                return outcome;
            }
        }
    }

    /// Takes a connection of its own to `object`'s application, if that offers one.
    pub async fn go_direct(&self, object: &Object) {
        let idle = {
            let mut known = self.bus.direct.lock();
            if matches!(known.get(&object.app), Some(None)) {
                return;
            }
            known.retain(|_, direct| {
                direct.as_ref().is_none_or(|direct| !direct.connection.is_closed())
            });
            if known.len() > MAX_APPLICATIONS {
                known.retain(|_, direct| direct.is_some());
            }
            known.remove(&object.app).flatten()
        };
        let direct = match idle {
            Some(direct) => Some(direct),
            None => self.open_direct(&object.app).await,
        };
        if direct.is_none() {
            self.bus.direct.lock().insert(object.app.clone(), None);
        }
        *self.direct.lock() = direct;
    }

    async fn open_direct(&self, app: &str) -> Option<Direct> {
        let root = Object::root_of(app);
        let address: String = self
            .call(&root, APPLICATION, "GetApplicationBusAddress", &())
            .await
            .ok()?;
        // Other kinds of address would let an application have us dial a host or run a program.
        if !address.starts_with("unix:path=") {
            return None;
        }
        let toolkit: String = self.property(&root, APPLICATION, "ToolkitName").await.ok()?;
        let connection = Builder::address(address.as_str()).ok()?.p2p().build().await.ok()?;
        Some(Direct {
            connection,
            app: app.into(),
            is_gtk: toolkit.eq_ignore_ascii_case("gtk"),
        })
    }

    /// Leaves the direct connection for the next call.
    pub fn release(&self) {
        let direct = self.direct.lock().take();
        if let Some(direct) = direct {
            self.bus.direct.lock().insert(direct.app.clone(), Some(direct));
        }
    }

    pub fn is_direct_to_gtk(&self) -> bool {
        self.direct.lock().as_ref().is_some_and(|direct| direct.is_gtk)
    }

    pub async fn send(
        &self,
        object: &Object,
        interface: &str,
        method: &str,
        arguments: &(impl Serialize + DynamicType),
    ) -> Result<Message> {
        let connection = match &*self.direct.lock() {
            Some(direct) if direct.app == object.app => direct.connection.clone(),
            _ => self.bus.connection.clone(),
        };
        let app = Some(object.app.as_str());
        let reply = connection
            .call_method(app, &object.path, Some(interface), method, arguments)
            .await;
        *self.last_answer.lock() = Instant::now();
        reply.map_err(|error| translate(method, &error))
    }

    pub async fn call<T: DeserializeOwned + Type>(
        &self,
        object: &Object,
        interface: &str,
        method: &str,
        arguments: &(impl Serialize + DynamicType),
    ) -> Result<T> {
        let reply = self.send(object, interface, method, arguments).await?;
        reply.body().deserialize().map_err(|error| translate(method, &error))
    }

    /// One at a time, because asking Qt 5 for all of an interface's properties crashes it.
    pub async fn property<T: TryFrom<OwnedValue>>(
        &self,
        object: &Object,
        interface: &str,
        name: &str,
    ) -> Result<T> {
        let value: OwnedValue = self.call(object, PROPERTIES, "Get", &(interface, name)).await?;
        T::try_from(value)
            .map_err(|_| Error::new(ErrorKind::Failed, format!("{name} has an unexpected type")))
    }

    pub async fn name(&self, object: &Object) -> Result<String> {
        self.property(object, ACCESSIBLE, "Name").await
    }

    pub async fn parent(&self, object: &Object) -> Option<Object> {
        let (app, path): (String, OwnedObjectPath) =
            self.property(object, ACCESSIBLE, "Parent").await.ok()?;
        Object { app, path }.existing()
    }

    /// Sends a request that runs the application's own code, which may stay in a modal dialog or quit.
    pub async fn command(
        &self,
        object: &Object,
        interface: &str,
        method: &str,
        arguments: &(impl Serialize + DynamicType),
    ) -> Result<()> {
        let root = Object::root_of(&object.app);
        let ping = || self.send(&root, ACCESSIBLE, "GetRole", &());
        let mut reply = pin!(self.send(object, interface, method, arguments));
        let reply = match within(PROMPT_ACTION, reply.as_mut()).await {
            Some(reply) => reply,
            // Qt replies only when the dialog closes. It takes requests in order, so a later answer shows
            // that it took this one. ATK serves nothing more on a connection whose request is still running.
            None => {
                let _busy_connection = self.direct.lock().take();
                match select(reply, pin!(ping())).await {
                    Either::Left((reply, _)) => reply,
                    Either::Right(_) => return Ok(()),
                }
            }
        };
        let accepted = match reply {
            Ok(reply) => reply.body().deserialize::<bool>().unwrap_or(true),
            Err(error) if error.kind == ErrorKind::Gone && ping().await.is_err() => return Ok(()),
            Err(error) => return Err(error),
        };
        // ATK replies before it acts, so the connection is fit for reuse only if it answers again.
        if self.direct.lock().is_some() && within(PROMPT_ACTION, ping()).await.is_none() {
            *self.direct.lock() = None;
        }
        if accepted {
            Ok(())
        } else {
            Err(unsupported("the control refused"))
        }
    }
}

pub async fn within<T>(limit: Duration, work: impl Future<Output = T>) -> Option<T> {
    match select(pin!(work), Timer::after(limit)).await {
        Either::Left((outcome, _)) => Some(outcome),
        Either::Right(_) => None,
    }
}

pub fn unsupported(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Unsupported, message)
}

pub fn gone() -> Error {
    Error::new(ErrorKind::Gone, "the control no longer exists")
}

fn translate(method: &str, error: &zbus::Error) -> Error {
    let name = match error {
        zbus::Error::MethodError(name, ..) => {
            name.trim_start_matches("org.freedesktop.DBus.Error.")
        }
        zbus::Error::InputOutput(_) => return gone(),
        _ => "",
    };
    match name {
        "ServiceUnknown" | "NameHasNoOwner" | "NoReply" | "Disconnected" | "UnknownObject" => {
            gone()
        }
        "UnknownMethod" | "UnknownInterface" | "UnknownProperty" | "NotSupported" => {
            unsupported(format!("the control does not support {method}"))
        }
        _ => Error::new(ErrorKind::Failed, format!("{method} failed: {error}")),
    }
}
