//! Translates AT-SPI's signals into portable events.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use zbus::Message;
use zbus::message::Type;
use zbus::zvariant::{Structure, Value};

use super::bus::Bus;
use super::client::Client;
use super::protocol::Object;
use super::protocol::interface::ACCESSIBLE;
use super::role::AtspiRole;
use super::timeout::{SHORT_REPLY_TIMEOUT, within};
use crate::{Event, EventKind, NodeId};

/// The interface of the signals about any control.
pub const OBJECT_SIGNALS: &str = "org.a11y.atspi.Event.Object";
/// The interface of the signals about windows.
pub const WINDOW_SIGNALS: &str = "org.a11y.atspi.Event.Window";

/// The state that one watch needs to filter and translate signals.
pub struct Translator {
    bus: Arc<Bus>,
    /// The only process to report on, or `None` to report on all.
    watched_pid: Option<u32>,
    /// The process of each application that has sent a signal.
    pid_by_app: HashMap<String, Option<u32>>,
    /// The windows that are known to be open. Toolkits announce a window in several ways, and this
    /// set lets each opening and closing be reported only once.
    open_windows: HashSet<NodeId>,
}

/// The first two fields of a signal. The others differ between toolkits.
struct Detail {
    /// The name of the state or property that changed.
    name: String,
    /// For a state, whether the control has it after the change.
    is_set: bool,
}

impl Translator {
    /// Creates a translator for a watch that starts while `open_windows` are open.
    pub fn new(bus: Arc<Bus>, watched_pid: Option<u32>, open_windows: HashSet<NodeId>) -> Self {
        Self { bus, watched_pid, pid_by_app: HashMap::new(), open_windows }
    }

    /// Returns the event that a message stands for, or `None` if it is not one to report.
    pub async fn translate(&mut self, message: &Message) -> Option<Event> {
        if message.message_type() != Type::Signal {
            return None;
        }
        let header = message.header();
        let object = Object {
            app: header.sender()?.to_string(),
            path: header.path()?.to_owned().into(),
        };
        let pid = self.pid_of(&object.app).await;
        if self.watched_pid.is_some() && pid != self.watched_pid {
            return None;
        }

        let source = self.bus.id_of(&object);
        let kind = match (header.interface()?.as_str(), header.member()?.as_str()) {
            (WINDOW_SIGNALS, "Create") => self.note_opened(&source)?,
            (WINDOW_SIGNALS, "Destroy" | "Close") => self.note_closed(&source)?,
            (OBJECT_SIGNALS, "ChildrenChanged") => EventKind::Structure,
            (OBJECT_SIGNALS, "TextChanged" | "SelectionChanged") => EventKind::Value,
            (OBJECT_SIGNALS, "PropertyChange") => {
                kind_of_property_change(&Detail::parse(message)?)?
            }
            (OBJECT_SIGNALS, "StateChanged") => {
                let detail = Detail::parse(message)?;
                let special_kind = self.kind_of_state_change(&object, &source, &detail).await;
                special_kind.unwrap_or(EventKind::State)
            }
            _ => return None,
        };
        Some(Event { kind, source, pid })
    }

    /// Recognizes the state changes that have an event of their own.
    async fn kind_of_state_change(
        &mut self,
        object: &Object,
        id: &NodeId,
        detail: &Detail,
    ) -> Option<EventKind> {
        match detail.name.as_str() {
            "focused" if detail.is_set => Some(EventKind::Focus),
            "selected" => Some(EventKind::Value),
            // Qt announces its windows only by their showing and hiding.
            "showing" if detail.is_set => {
                let is_window = self.is_window(object).await;
                if is_window { self.note_opened(id) } else { None }
            }
            "showing" => self.note_closed(id),
            "defunct" if detail.is_set => self.note_closed(id),
            _ => None,
        }
    }

    /// Records that a window is open, and returns the event for that unless it was known.
    fn note_opened(&mut self, window: &NodeId) -> Option<EventKind> {
        let is_new = self.open_windows.insert(window.clone());
        if is_new { Some(EventKind::WindowOpened) } else { None }
    }

    /// Records that a control has gone, and returns the event for that if it was an open window.
    fn note_closed(&mut self, control: &NodeId) -> Option<EventKind> {
        let was_open = self.open_windows.remove(control);
        if was_open { Some(EventKind::WindowClosed) } else { None }
    }

    async fn is_window(&self, object: &Object) -> bool {
        let client = Client::new(&self.bus);
        let request = client.call::<AtspiRole>(object, ACCESSIBLE, "GetRole", &());
        match within(SHORT_REPLY_TIMEOUT, request).await {
            Some(Ok(role)) => role.portable().is_top_level(),
            Some(Err(_)) | None => false,
        }
    }

    async fn pid_of(&mut self, app: &str) -> Option<u32> {
        if let Some(&pid) = self.pid_by_app.get(app) {
            return pid;
        }
        let pid = self.bus.pid_of(app).await;
        self.pid_by_app.insert(app.into(), pid);
        pid
    }
}

fn kind_of_property_change(detail: &Detail) -> Option<EventKind> {
    match detail.name.as_str() {
        "accessible-name" | "accessible-description" => Some(EventKind::Name),
        "accessible-value" => Some(EventKind::Value),
        _ => None,
    }
}

impl Detail {
    fn parse(signal: &Message) -> Option<Self> {
        let body = signal.body();
        let structure: Structure = body.deserialize().ok()?;
        let [Value::Str(name), Value::I32(flag), ..] = structure.fields() else {
            return None;
        };
        Some(Self { name: name.to_string(), is_set: *flag != 0 })
    }
}
