//! Turns applications' signals into events.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use futures_util::StreamExt;
use futures_util::future::join_all;
use futures_util::stream::{AbortHandle, abortable};
use zbus::connection::Builder;
use zbus::message::Type;
use zbus::zvariant::{Structure, Value};
use zbus::{Message, MessageStream};

use super::bus::{Bus, DAEMON, DAEMON_PATH};
use super::link::{Link, PATIENCE, within};
use super::protocol::interface::ACCESSIBLE;
use super::protocol::{Object, REGISTRY};
use super::role::AtspiRole;
use super::top_levels::{self, BRIEF_PATIENCE};
use crate::{Error, ErrorKind, Event, EventKind, NodeId, Result, Role};

const OBJECT_EVENTS: &str = "org.a11y.atspi.Event.Object";
const WINDOW_EVENTS: &str = "org.a11y.atspi.Event.Window";
/// Applications send only what somebody has registered for.
const REGISTERED: [&str; 7] = [
    "window:",
    "object:state-changed",
    "object:children-changed",
    "object:property-change",
    "object:text-changed",
    "object:selection-changed",
    "object:value-changed",
];
const QUEUED_SIGNALS: usize = 4096;

/// Dropping it ends the thread and its connection, at which the registry forgets the registrations.
pub struct Watch(AbortHandle);

impl Drop for Watch {
    fn drop(&mut self) {
        self.0.abort();
    }
}

pub async fn watch(
    bus: Arc<Bus>,
    pid: Option<u32>,
    listener: Box<dyn Fn(Event) + Send + Sync>,
) -> Result<Watch> {
    let failed = |reason: String| {
        Error::new(ErrorKind::Failed, format!("cannot listen for changes: {reason}"))
    };
    let signals = within(PATIENCE, subscribe(&bus.address))
        .await
        .ok_or_else(|| failed("the registry does not answer".into()))?
        .map_err(|error| failed(error.to_string()))?;
    // An application that has answered this has also seen the registrations, which came before.
    let apps = top_levels::applications(&bus, pid).await?;
    let windows = join_all(
        apps.iter()
            .map(|(app, pid)| top_levels::windows(&bus, app, *pid, BRIEF_PATIENCE)),
    )
    .await;
    let open_windows = windows
        .into_iter()
        .flatten()
        .flatten()
        .map(|window| window.id)
        .collect();

    let mut translator = Translator { bus, pid, pids: HashMap::new(), open_windows };
    let (mut signals, handle) = abortable(signals);
    let deliver = async move {
        while let Some(Ok(signal)) = signals.next().await {
            if let Some(event) = translator.translate(&signal).await
                && !signals.is_aborted()
            {
                listener(event);
            }
        }
    };
    let thread = std::thread::Builder::new().name("accessibility events".into());
    thread
        .spawn(move || async_io::block_on(deliver))
        .map_err(|error| failed(error.to_string()))?;
    Ok(Watch(handle))
}

/// On a connection of its own, so that a flood of signals or a slow listener delays no other call.
async fn subscribe(address: &str) -> zbus::Result<MessageStream> {
    let connection = Builder::address(address)?.max_queued(QUEUED_SIGNALS).build().await?;
    for event in REGISTERED {
        let (registry, path) = (Some(REGISTRY), "/org/a11y/atspi/registry");
        let from_any_application = (event, Vec::<&str>::new(), "");
        if connection
            .call_method(registry, path, registry, "RegisterEvent", &from_any_application)
            .await
            .is_err()
        {
            // Older registries take the name alone.
            connection
                .call_method(registry, path, registry, "RegisterEvent", &event)
                .await?;
        }
    }
    let signals = MessageStream::from(&connection);
    for interface in [OBJECT_EVENTS, WINDOW_EVENTS] {
        let rule = format!("type='signal',interface='{interface}'");
        connection
            .call_method(Some(DAEMON), DAEMON_PATH, Some(DAEMON), "AddMatch", &rule)
            .await?;
    }
    Ok(signals)
}

struct Translator {
    bus: Arc<Bus>,
    pid: Option<u32>,
    pids: HashMap<String, Option<u32>>,
    /// Toolkits announce a window in several ways, and it is reported once.
    open_windows: HashSet<NodeId>,
}

impl Translator {
    async fn translate(&mut self, signal: &Message) -> Option<Event> {
        let header = signal.header();
        if signal.message_type() != Type::Signal {
            return None;
        }
        let object = Object {
            app: header.sender()?.to_string(),
            path: header.path()?.to_owned().into(),
        };
        if !self.is_watched(&object.app).await {
            return None;
        }
        let source = self.bus.id(&object);
        let kind = match (header.interface()?.as_str(), header.member()?.as_str()) {
            (WINDOW_EVENTS, "Create") => self
                .open_windows
                .insert(source.clone())
                .then_some(EventKind::WindowOpened)?,
            (WINDOW_EVENTS, "Destroy" | "Close") => {
                self.open_windows.remove(&source).then_some(EventKind::WindowClosed)?
            }
            (OBJECT_EVENTS, "ChildrenChanged") => EventKind::Structure,
            (OBJECT_EVENTS, "TextChanged" | "SelectionChanged") => EventKind::Value,
            (OBJECT_EVENTS, "PropertyChange") => match detail(signal)?.0.as_str() {
                "accessible-name" | "accessible-description" => EventKind::Name,
                "accessible-value" => EventKind::Value,
                _ => return None,
            },
            (OBJECT_EVENTS, "StateChanged") => {
                let (state, is_set) = detail(signal)?;
                self.state_change(&object, &source, &state, is_set).await
            }
            _ => return None,
        };
        Some(Event { kind, source })
    }

    /// Qt tells of its windows only by their showing and hiding.
    async fn state_change(
        &mut self,
        object: &Object,
        id: &NodeId,
        state: &str,
        is_set: bool,
    ) -> EventKind {
        match (state, is_set) {
            ("focused", true) => EventKind::Focus,
            ("selected", _) => EventKind::Value,
            ("showing", true)
                if self.is_window(object).await && self.open_windows.insert(id.clone()) =>
            {
                EventKind::WindowOpened
            }
            ("showing", false) | ("defunct", true) if self.open_windows.remove(id) => {
                EventKind::WindowClosed
            }
            _ => EventKind::State,
        }
    }

    async fn is_window(&self, object: &Object) -> bool {
        let link = Link::new(&self.bus);
        let role =
            within(BRIEF_PATIENCE, link.call::<AtspiRole>(object, ACCESSIBLE, "GetRole", &()))
                .await;
        matches!(role, Some(Ok(role)) if matches!(role.portable(), Role::Window | Role::Dialog))
    }

    async fn is_watched(&mut self, app: &str) -> bool {
        if self.pid.is_none() {
            return true;
        }
        if !self.pids.contains_key(app) {
            self.pids.insert(app.into(), self.bus.pid_of(app).await);
        }
        self.pids.get(app) == Some(&self.pid)
    }
}

/// What changed, and whether it is now set. The fields after these differ between toolkits.
fn detail(signal: &Message) -> Option<(String, bool)> {
    let body = signal.body();
    match body.deserialize::<Structure>().ok()?.fields() {
        [Value::Str(name), Value::I32(flag), ..] => Some((name.to_string(), *flag != 0)),
        _ => None,
    }
}
