//! The Secret Service, which GNOME Keyring, KWallet and KeePassXC offer on the session bus.
//!
//! It keeps its items in *collections*, each of which is locked or unlocked as a whole. When it
//! needs the owner, it answers with a *prompt*, an object that shows a dialog when it is told to.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use zbus::blocking::{Connection, Proxy};
use zbus::zvariant::{
    DynamicDeserialize, DynamicType, ObjectPath, OwnedObjectPath, OwnedValue, Type, Value,
};

use crate::error::KeychainError;

/// A process belongs to a login session, and so may have a bus, only if it has one of these.
const SESSION_VARIABLES: [&str; 2] = ["DBUS_SESSION_BUS_ADDRESS", "XDG_RUNTIME_DIR"];
const BUS_NAME: &str = "org.freedesktop.secrets";
const SERVICE_PATH: &str = "/org/freedesktop/secrets";
/// The path that stands for no object.
const NOTHING: &str = "/";

type Paths = Vec<OwnedObjectPath>;

/// A secret as it travels on the bus.
#[derive(Serialize, Deserialize, Type)]
struct Secret {
    session: OwnedObjectPath,
    /// The parameters of the session's cipher, if it has one.
    parameters: Vec<u8>,
    value: Vec<u8>,
    content_type: String,
}

/// How a prompt has ended.
#[derive(Deserialize, Type)]
struct Completion {
    is_dismissed: bool,
    _result: OwnedValue,
}

pub fn check(may_ask: bool) -> Result<(), KeychainError> {
    let service = Service::connect()?;
    if may_ask {
        service.unlock("Collection", &service.collection)?;
    }
    if service.is_locked("Collection", &service.collection)? {
        return Err(KeychainError::Locked);
    }
    Ok(())
}

pub fn read(name: &str) -> Result<Option<String>, KeychainError> {
    let service = Service::connect()?;
    let Some(item) = service.find_and_unlock(name)?.pop() else { return Ok(None) };
    let request = (service.open_session()?,);
    let (secret,): (Secret,) = service.call("Item", &item, "GetSecret", &request)?;
    String::from_utf8(secret.value)
        .map(Some)
        .map_err(|_| KeychainError::Refused)
}

pub fn write(name: &str, secret: &str) -> Result<(), KeychainError> {
    let service = Service::connect()?;
    service.unlock("Collection", &service.collection)?;

    let properties = HashMap::from([
        ("org.freedesktop.Secret.Item.Label", Value::from(format!("Adom Bridge: {name}"))),
        ("org.freedesktop.Secret.Item.Attributes", Value::from(attributes(name))),
    ]);
    let secret = Secret {
        session: service.open_session()?,
        parameters: Vec::new(),
        value: secret.into(),
        content_type: "text/plain".into(),
    };
    let replaces = true;
    let (_item, prompt): (OwnedObjectPath, OwnedObjectPath) = service.call(
        "Collection",
        &service.collection,
        "CreateItem",
        &(properties, secret, replaces),
    )?;
    service.complete(&prompt)
}

pub fn delete(name: &str) -> Result<(), KeychainError> {
    let service = Service::connect()?;
    for item in service.find_and_unlock(name)? {
        let prompt: OwnedObjectPath = service.call("Item", &item, "Delete", &())?;
        service.complete(&prompt)?;
    }
    Ok(())
}

/// A connection to a Secret Service that has somewhere to keep secrets.
struct Service {
    bus: Connection,
    /// The owner's default collection.
    collection: OwnedObjectPath,
}

impl Service {
    fn connect() -> Result<Self, KeychainError> {
        let is_in_session = SESSION_VARIABLES.iter().any(|name| std::env::var_os(name).is_some());
        if !is_in_session {
            return Err(KeychainError::Absent);
        }
        let service = Self::find().map_err(|cause| {
            tracing::debug!(%cause, "cannot reach the Secret Service");
            KeychainError::Absent
        })?;
        if service.collection.as_str() == NOTHING {
            return Err(KeychainError::Absent);
        }
        Ok(service)
    }

    fn find() -> zbus::Result<Self> {
        let bus = Connection::session()?;
        let collection = proxy(&bus, "Service", SERVICE_PATH)?.call("ReadAlias", &("default",))?;
        Ok(Self { bus, collection })
    }

    fn call<Output: for<'de> DynamicDeserialize<'de>>(
        &self,
        interface: &str,
        path: &str,
        method: &str,
        request: &(impl Serialize + DynamicType),
    ) -> Result<Output, KeychainError> {
        let object = proxy(&self.bus, interface, path).map_err(refused)?;
        object.call(method, request).map_err(refused)
    }

    /// Opens a session in which secrets travel as they are. Only the owner's user can use the bus,
    /// and any program of that user could ask for the secrets itself.
    fn open_session(&self) -> Result<OwnedObjectPath, KeychainError> {
        let request = ("plain", Value::from(""));
        let (_output, session): (OwnedValue, OwnedObjectPath) =
            self.call("Service", SERVICE_PATH, "OpenSession", &request)?;
        Ok(session)
    }

    /// Searches every collection, since the default one may have changed after an item was stored.
    fn find_and_unlock(&self, name: &str) -> Result<Paths, KeychainError> {
        // A locked collection may hide its items, which must not be taken for their absence.
        self.unlock("Collection", &self.collection)?;
        let (mut items, locked): (Paths, Paths) =
            self.call("Service", SERVICE_PATH, "SearchItems", &(attributes(name),))?;
        for item in locked {
            self.unlock("Item", &item)?;
            items.push(item);
        }
        Ok(items)
    }

    fn is_locked(&self, interface: &str, path: &str) -> Result<bool, KeychainError> {
        let object = proxy(&self.bus, interface, path).map_err(refused)?;
        object.get_property("Locked").map_err(refused)
    }

    fn unlock(&self, interface: &str, path: &ObjectPath<'_>) -> Result<(), KeychainError> {
        if !self.is_locked(interface, path)? {
            return Ok(());
        }
        let (_unlocked, prompt): (Paths, OwnedObjectPath) =
            self.call("Service", SERVICE_PATH, "Unlock", &(vec![path],))?;
        self.complete(&prompt)?;
        if self.is_locked(interface, path)? {
            return Err(KeychainError::Locked);
        }
        Ok(())
    }

    /// Shows a prompt, if there is one, and waits for the owner's answer.
    fn complete(&self, prompt: &str) -> Result<(), KeychainError> {
        if prompt == NOTHING {
            return Ok(());
        }
        let object = proxy(&self.bus, "Prompt", prompt).map_err(refused)?;
        let mut answers = object.receive_signal("Completed").map_err(refused)?;
        let no_parent_window = "";
        let () = object.call("Prompt", &(no_parent_window,)).map_err(refused)?;

        let answer = answers.next().ok_or(KeychainError::Locked)?;
        let completion: Completion = answer.body().deserialize().map_err(refused)?;
        if completion.is_dismissed {
            Err(KeychainError::Locked)
        } else {
            Ok(())
        }
    }
}

fn proxy(bus: &Connection, interface: &str, path: &str) -> zbus::Result<Proxy<'static>> {
    Proxy::new(bus, BUS_NAME, path.to_owned(), format!("org.freedesktop.Secret.{interface}"))
}

fn attributes(name: &str) -> HashMap<&str, &str> {
    HashMap::from([("service", "adom-bridge"), ("username", name)])
}

fn refused(cause: zbus::Error) -> KeychainError {
    tracing::warn!(%cause, "the Secret Service failed");
    KeychainError::Refused
}
