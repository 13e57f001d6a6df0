//! `desktop_ui_watch`, `desktop_ui_events` and `desktop_ui_unwatch`.
//!
//! A watch queues the changes that applications announce, until its agent reads them.
//!
//! A *principal* is who a call is proved to come from, such as one relay with all its agents.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use adom_accessibility::{Event, EventKind, Listener, Role, Subscription};
use adom_daemon::{Cx, Principal, Verb};
use adom_log::LogError;
use adom_protocol::text::clipped;
use adom_protocol::{Code, Error, Result};
use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::event_queue::EventQueue;
use crate::controls::{AppWindow, accessibility, read_node};
use crate::errors::Explain;
use crate::reply::{is_false, nonzero};
use crate::spec;
use crate::window_query::WindowQuery;

const MAX_WATCHES_PER_PRINCIPAL: usize = 16;
const MAX_NAME_BYTES: usize = 200;
const MAX_WAIT_MS: u64 = 25_000;
/// A watch that is not read for this long ends.
const IDLE_TIMEOUT: Duration = Duration::from_secs(600);

/// Declares the verbs that this file implements.
pub fn verbs() -> Vec<Verb> {
    vec![watch_verb(), events_verb(), unwatch_verb()]
}

fn watch_verb() -> Verb {
    let summary = "Start recording what changes in a window's application, or in all.";
    let spec = spec::passive("ui", "desktop_ui_watch", summary)
        .notes("A watch that is not read for 10 minutes ends, and so does every watch on a pause.")
        .example(r#"{"window":"KiCad","events":["windowOpened"]}"#);
    Verb::new(spec, start_watch).on_halt(|services| {
        services.shared::<Watches>().running.lock().clear();
        Box::pin(async {})
    })
}

fn events_verb() -> Verb {
    let summary = "Take what a watch has recorded, waiting for something if asked.";
    let spec = spec::passive("ui", "desktop_ui_events", summary).example(r#"{"watchId":7}"#);
    Verb::new(spec, read_events)
}

fn unwatch_verb() -> Verb {
    let spec =
        spec::passive("ui", "desktop_ui_unwatch", "End a watch.").example(r#"{"watchId":7}"#);
    Verb::new(spec, end_watch)
}

#[derive(Deserialize, JsonSchema)]
struct WatchArgs {
    #[serde(flatten)]
    window: WindowQuery,
    /// The kinds of change to record. Default: all.
    events: Option<Vec<Kind>>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct WatchId {
    /// The watch's id, from desktop_ui_watch.
    watch_id: i64,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct EventsArgs {
    #[serde(flatten)]
    id: WatchId,
    /// How long to wait for the first event, up to 25000.
    #[serde(default)]
    wait_ms: u64,
}

#[derive(Serialize, JsonSchema)]
struct EventsReply {
    /// The events, oldest first, and each kind once for each control.
    events: Vec<EventInfo>,
    /// There are more events to take.
    #[serde(skip_serializing_if = "is_false")]
    more: bool,
    /// How many older events there was no room for.
    #[serde(skip_serializing_if = "Option::is_none")]
    dropped: Option<usize>,
}

/// The control is described as it is now, unless it has gone.
#[derive(Serialize, JsonSchema)]
struct EventInfo {
    /// What changed.
    kind: Kind,
    /// The control's role.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>")]
    role: Option<Role>,
    /// The control's name.
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<String>,
    /// The start of the control's text, or its choice.
    #[serde(skip_serializing_if = "Option::is_none")]
    value: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
enum Kind {
    WindowOpened,
    WindowClosed,
    Focus,
    Name,
    Value,
    State,
    Structure,
}

impl From<EventKind> for Kind {
    fn from(kind: EventKind) -> Self {
        match kind {
            EventKind::WindowOpened => Self::WindowOpened,
            EventKind::WindowClosed => Self::WindowClosed,
            EventKind::Focus => Self::Focus,
            EventKind::Name => Self::Name,
            EventKind::Value => Self::Value,
            EventKind::State => Self::State,
            EventKind::Structure => Self::Structure,
        }
    }
}

async fn start_watch(cx: Cx, args: WatchArgs) -> Result<WatchId> {
    let watches = cx.shared::<Watches>();
    if watches.count_of(cx.principal()) >= MAX_WATCHES_PER_PRINCIPAL {
        let message = format!("{MAX_WATCHES_PER_PRINCIPAL} watches are running.");
        return Err(Error::new(Code::BUSY, message).hint("End one with desktop_ui_unwatch."));
    }

    let queue = Arc::new(EventQueue::default());
    let listener = queueing_listener(queue.clone(), args.events);
    let subscription = cx.blocking(move |cx| subscribe(cx, &args.window, listener)).await?;

    // The number of this call in the daemon's journal serves as the watch's id.
    let id = cx.journal_id();
    let watch = Watch {
        id,
        principal: cx.principal(),
        queue: queue.clone(),
        _subscription: subscription,
    };
    watches.running.lock().push(watch);
    tokio::spawn(end_when_idle(watches, id, queue));
    Ok(WatchId { watch_id: id })
}

/// Creates a listener that queues the events of the given kinds, or of all kinds.
fn queueing_listener(queue: Arc<EventQueue>, kinds: Option<Vec<Kind>>) -> Listener {
    Box::new(move |event| {
        let is_wanted = match &kinds {
            Some(kinds) => kinds.contains(&event.kind.into()),
            None => true,
        };
        if is_wanted {
            queue.push(event);
        }
    })
}

fn subscribe(cx: &Cx, query: &WindowQuery, listener: Listener) -> Result<Subscription> {
    let every_application = None;
    let pid = if query.is_given() {
        AppWindow::find(cx, query)?.pid()
    } else {
        every_application
    };
    accessibility(cx).watch(pid, listener).explained()
}

async fn end_when_idle(watches: Arc<Watches>, id: i64, queue: Arc<EventQueue>) {
    queue.wait_until_idle(IDLE_TIMEOUT).await;
    watches.running.lock().retain(|watch| watch.id != id);
}

async fn read_events(cx: Cx, args: EventsArgs) -> Result<EventsReply> {
    let queue = cx.shared::<Watches>().queue_of(&cx, args.id.watch_id)?;
    let max_wait = Duration::from_millis(args.wait_ms.min(MAX_WAIT_MS));
    queue.wait_for_event(max_wait).await;

    cx.blocking(move |cx| {
        let batch = queue.take_batch();
        Ok(EventsReply {
            events: describe_events(cx, batch.events),
            more: batch.has_more,
            dropped: nonzero(batch.dropped),
        })
    })
    .await
}

fn describe_events(cx: &Cx, events: Vec<Event>) -> Vec<EventInfo> {
    let mut described = Vec::new();
    // After one timeout no more controls are read, because each read could time out too.
    let mut is_hung = false;
    let mut visibilities = HashMap::new();
    for event in events {
        let visibility = *visibilities
            .entry(event.pid)
            .or_insert_with(|| Visibility::of(cx, event.pid));
        if visibility == Visibility::Hidden {
            continue;
        }
        let mut info = EventInfo { kind: event.kind.into(), role: None, name: None, value: None };
        if !is_hung && visibility == Visibility::Visible {
            match read_node(cx, &event.source) {
                Ok(node) => {
                    info.role = Some(node.role);
                    info.name = Some(clipped(&node.name, MAX_NAME_BYTES));
                    info.value = node.value;
                }
                Err(error) => is_hung = error.code == Code::APP_NOT_RESPONDING,
            }
        }
        described.push(info);
    }
    described
}

/// Whether agents may see the application that an event came from.
#[derive(Clone, Copy, PartialEq)]
enum Visibility {
    Visible,
    Hidden,
    /// Its process has no window by which to tell, so its controls are not read.
    Unknown,
}

impl Visibility {
    fn of(cx: &Cx, pid: Option<u32>) -> Self {
        let Some(pid) = pid else { return Self::Unknown };
        let names = names_of_process(cx, pid);
        let applications = cx.desktop().applications();
        if names.is_empty() {
            Self::Unknown
        } else if names.iter().any(|name| applications.is_hidden(name)) {
            Self::Hidden
        } else {
            Self::Visible
        }
    }
}

/// Lists the application names that a process's windows have, to the window system or else to the
/// accessibility service.
fn names_of_process(cx: &Cx, pid: u32) -> Vec<String> {
    let listed = cx.desktop().windows().explained();
    let mut windows = listed.or_debug("cannot list the windows").unwrap_or_default();
    windows.retain(|window| window.pid == Some(pid));
    if !windows.is_empty() {
        return windows.into_iter().map(|window| window.app).collect();
    }
    let described = accessibility(cx).top_levels(Some(pid)).explained();
    let top_levels = described
        .or_debug("cannot list a process's windows")
        .unwrap_or_default();
    top_levels.into_iter().map(|top_level| top_level.app).collect()
}

async fn end_watch(cx: Cx, id: WatchId) -> Result<WatchId> {
    let watches = cx.shared::<Watches>();
    let mut running = watches.running.lock();
    let index = running
        .iter()
        .position(|watch| watch.matches_id_and_caller(id.watch_id, &cx));
    running.remove(index.ok_or_else(no_such_watch)?);
    Ok(id)
}

fn no_such_watch() -> Error {
    Error::new(Code::NOT_FOUND, "You have no such watch.").hint("desktop_ui_watch starts one.")
}

/// The watches of all agents. The daemon has one of these for all calls.
#[derive(Default)]
struct Watches {
    running: Mutex<Vec<Watch>>,
}

struct Watch {
    id: i64,
    principal: Principal,
    queue: Arc<EventQueue>,
    _subscription: Subscription,
}

impl Watches {
    fn count_of(&self, principal: Principal) -> usize {
        let running = self.running.lock();
        running.iter().filter(|watch| watch.principal == principal).count()
    }

    fn queue_of(&self, cx: &Cx, id: i64) -> Result<Arc<EventQueue>> {
        let running = self.running.lock();
        let watch = running
            .iter()
            .find(|watch| watch.matches_id_and_caller(id, cx))
            .ok_or_else(no_such_watch)?;
        Ok(watch.queue.clone())
    }
}

impl Watch {
    /// Returns whether the watch has this id and belongs to the caller.
    fn matches_id_and_caller(&self, id: i64, cx: &Cx) -> bool {
        self.id == id && cx.owns(self.principal)
    }
}
