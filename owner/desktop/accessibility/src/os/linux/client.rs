//! Sends the requests of one call to an application, and notices when it stops answering.
//!
//! A call is one use of the adapter, such as the reading of a tree, and takes many D-Bus requests.
//! They go over the shared bus, or over a direct connection to the application's own socket. Such a
//! socket is offered by ATK, the accessibility library of GTK 3 and some other toolkits.

use std::pin::pin;
use std::time::{Duration, Instant};

use adom_log::LogError;
use futures_util::future::{Either, select};
use parking_lot::Mutex;
use serde::Serialize;
use serde::de::DeserializeOwned;
use zbus::connection::Builder;
use zbus::zvariant::{DynamicType, OwnedObjectPath, OwnedValue, Type};
use zbus::{Connection, Message};

use super::bus::Bus;
use super::direct::{DirectConnection, PoolEntry};
use super::errors::from_dbus;
use super::protocol::Object;
use super::protocol::interface::{ACCESSIBLE, APPLICATION, PROPERTIES};
use super::timeout::within;
use crate::os::failures::unsupported;
use crate::{Error, ErrorKind, Result};

/// The limit on a whole call, for an application that does answer but very slowly.
const CALL_TIMEOUT: Duration = Duration::from_secs(20);
/// An action that takes longer than this may be waiting in a modal dialog.
const QUICK_ACTION_TIME: Duration = Duration::from_millis(100);

/// The state of one call: which connection it uses, and when it last got a reply.
///
/// Many requests may be in flight through it at once.
pub struct Client<'bus> {
    /// The bus, which carries every request that has no direct connection.
    pub bus: &'bus Bus,
    direct: Mutex<Option<DirectConnection>>,
    last_reply: Mutex<Instant>,
}

impl<'bus> Client<'bus> {
    /// Starts a call that sends its requests over the bus.
    pub fn new(bus: &'bus Bus) -> Self {
        Self { bus, direct: Mutex::default(), last_reply: Mutex::new(Instant::now()) }
    }

    /// Awaits `work`, and abandons it once no request has been answered for `reply_timeout`.
    pub async fn while_answering<T>(
        &self,
        reply_timeout: Duration,
        work: impl Future<Output = Result<T>>,
    ) -> Result<T> {
        let call_deadline = Instant::now() + CALL_TIMEOUT;
        let mut work = pin!(work);
        loop {
            // Each reply moves the deadline, so it is worked out again whenever it is reached.
            let reply_deadline = *self.last_reply.lock() + reply_timeout;
            let deadline = reply_deadline.min(call_deadline);
            let Some(time_left) = deadline.checked_duration_since(Instant::now()) else {
                return Err(Error::new(ErrorKind::Hung, "the application is not answering"));
            };
            if let Some(outcome) = within(time_left, work.as_mut()).await {
                return outcome;
            }
        }
    }

    /// Sends this call's further requests to `app` over a direct connection, if `app` offers one.
    pub async fn acquire_direct_connection(&self, app: &str) {
        let direct = match self.bus.direct_pool.take(app) {
            Some(PoolEntry::NotOffered) => return,
            Some(PoolEntry::Idle(direct)) => Some(direct),
            None => self.connect_directly(app).await,
        };
        if direct.is_none() {
            self.bus.direct_pool.note_not_offered(app);
        }
        *self.direct.lock() = direct;
    }

    async fn connect_directly(&self, app: &str) -> Option<DirectConnection> {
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

        let builder =
            Builder::address(address.as_str()).or_debug("cannot parse an application's address")?;
        let connection = builder
            .p2p()
            .build()
            .await
            .or_debug("cannot connect directly to an application")?;
        Some(DirectConnection {
            connection,
            app: app.into(),
            is_gtk: toolkit.eq_ignore_ascii_case("gtk"),
        })
    }

    /// Returns this call's direct connection, if it has one, to the pool.
    pub fn release_direct_connection(&self) {
        let direct = self.direct.lock().take();
        if let Some(direct) = direct {
            self.bus.direct_pool.put_back(direct);
        }
    }

    /// Returns whether this call has a direct connection to a GTK application.
    pub fn is_direct_to_gtk(&self) -> bool {
        self.direct.lock().as_ref().is_some_and(|direct| direct.is_gtk)
    }

    fn connection_to(&self, app: &str) -> Connection {
        match &*self.direct.lock() {
            Some(direct) if direct.app == app => direct.connection.clone(),
            _ => self.bus.connection.clone(),
        }
    }

    async fn send(
        &self,
        object: &Object,
        interface: &str,
        method: &str,
        arguments: &(impl Serialize + DynamicType),
    ) -> Result<Message> {
        let app = object.app.as_str();
        let connection = self.connection_to(app);
        let reply = connection
            .call_method(Some(app), &object.path, Some(interface), method, arguments)
            .await;
        *self.last_reply.lock() = Instant::now();
        reply.map_err(|error| from_dbus(method, &error))
    }

    /// Calls a method that only reads, and decodes its reply.
    pub async fn call<T: DeserializeOwned + Type>(
        &self,
        object: &Object,
        interface: &str,
        method: &str,
        arguments: &(impl Serialize + DynamicType),
    ) -> Result<T> {
        let reply = self.send(object, interface, method, arguments).await?;
        reply.body().deserialize().map_err(|error| from_dbus(method, &error))
    }

    /// Reads one property. Asking Qt 5 for all of an interface's properties at once crashes it.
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

    /// Reads the name that the toolkit gives an object, which may be empty.
    pub async fn name(&self, object: &Object) -> Result<String> {
        self.property(object, ACCESSIBLE, "Name").await
    }

    /// Reads an object's parent, or returns `None` if it has none or is gone.
    pub async fn parent(&self, object: &Object) -> Option<Object> {
        let (app, path): (String, OwnedObjectPath) =
            self.property(object, ACCESSIBLE, "Parent").await.ok()?;
        Object { app, path }.non_null()
    }

    /// Calls a method that runs the application's own code, and returns once it is accepted.
    ///
    /// The application may stay in a modal dialog or quit before it replies. Both count as success.
    pub async fn command(
        &self,
        object: &Object,
        interface: &str,
        method: &str,
        arguments: &(impl Serialize + DynamicType),
    ) -> Result<()> {
        let request = self.send(object, interface, method, arguments);
        let Some(reply) = self.reply_unless_in_dialog(&object.app, request).await else {
            return Ok(());
        };
        let is_accepted = match reply {
            // Some methods return nothing, which is not a refusal.
            Ok(reply) => reply.body().deserialize::<bool>().unwrap_or(true),
            // Either the command made the application quit, or only the control is gone. A ping
            // tells which.
            Err(error) if error.kind == ErrorKind::Gone => {
                let has_quit = self.ping(&object.app).await.is_err();
                return if has_quit { Ok(()) } else { Err(error) };
            }
            Err(error) => return Err(error),
        };

        self.drop_direct_connection_if_busy(&object.app).await;
        if !is_accepted {
            return Err(unsupported("the control refused"));
        }
        Ok(())
    }

    /// Awaits the reply to `request`, or returns `None` if a later request is answered first.
    ///
    /// Qt replies to an action that opens a modal dialog only when the dialog closes. It takes
    /// requests in order, so the answer to a later request shows that it has accepted `request`.
    async fn reply_unless_in_dialog(
        &self,
        app: &str,
        request: impl Future<Output = Result<Message>>,
    ) -> Option<Result<Message>> {
        let mut request = pin!(request);
        if let Some(reply) = within(QUICK_ACTION_TIME, request.as_mut()).await {
            return Some(reply);
        }

        // ATK serves nothing more on a connection whose request is still running. So the direct
        // connection is taken out of use, which sends the ping and all later requests over the bus.
        let _busy_connection = self.direct.lock().take();
        match select(request, pin!(self.ping(app))).await {
            Either::Left((reply, _ping)) => Some(reply),
            Either::Right(_ping_answered) => None,
        }
    }

    /// Gives up the direct connection unless it answers a ping. ATK replies before it acts, so the
    /// action may still be occupying the connection.
    async fn drop_direct_connection_if_busy(&self, app: &str) {
        let has_direct_connection = self.direct.lock().is_some();
        if !has_direct_connection {
            return;
        }
        let answer = within(QUICK_ACTION_TIME, self.ping(app)).await;
        if answer.is_none() {
            *self.direct.lock() = None;
        }
    }

    /// Sends a request that has no effect, to see whether the application answers.
    async fn ping(&self, app: &str) -> Result<Message> {
        self.send(&Object::root_of(app), ACCESSIBLE, "GetRole", &()).await
    }
}
