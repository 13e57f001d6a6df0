//! What applications announce: as a sign of life for those who wait, and as a record for agents who watch.

use std::collections::VecDeque;
use std::sync::{Arc, mpsc};
use std::time::Duration;

use adom_accessibility::{Event, EventKind, Limits};
use adom_daemon::{Cx, Principal, Verb};
use adom_protocol::{Code, Error, Result};
use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tokio::sync::Notify;

use super::{Surface, TOPIC, service};
use crate::aim::Aim;
use crate::{Explain, is_false, looking};

const MAX_WATCHES: usize = 16;
const MAX_BUFFERED: usize = 500;
const MAX_READ: usize = 50;
const IDLE_LIFETIME: Duration = Duration::from_secs(600);

type Subscription = Box<dyn Send + Sync>;

/// Says when an application has announced anything at all.
pub struct Stirrings {
    stirred: mpsc::Receiver<()>,
    /// Keeps the channel open when there is no subscription, so that a wait still takes its time.
    _sender: mpsc::SyncSender<()>,
    subscription: Result<Subscription>,
}

impl Stirrings {
    /// For a blocking thread.
    pub fn of(cx: &Cx, pid: Option<u32>) -> Self {
        let (sender, stirred) = mpsc::sync_channel(1);
        let tell = sender.clone();
        let listener = move |_| {
            // A full channel has the news already.
            let _ = tell.try_send(());
        };
        Self {
            stirred,
            _sender: sender,
            subscription: service(cx).watch(pid, Box::new(listener)).explained(),
        }
    }

    /// Whether anything stirred since the last wait, or does within `patience`.
    pub fn wait(&self, patience: Duration) -> bool {
        self.stirred.recv_timeout(patience).is_ok()
    }

    pub fn failure(&self) -> Option<Error> {
        self.subscription.as_ref().err().cloned()
    }
}

pub fn verbs() -> Vec<Verb> {
    let id = r#"{"watchId":7}"#;
    vec![
        Verb::new(
            looking(
                TOPIC,
                "desktop_ui_watch",
                "Start recording what changes in a window's application, or in all.",
            )
            .notes(
                "A watch that is not read for 10 minutes ends, and so does every watch on a pause.",
            )
            .example(r#"{"window":"KiCad","events":["windowOpened"]}"#),
            watch,
        )
        .on_halt(|daemon| {
            daemon.shared::<Watches>().0.lock().clear();
            Box::pin(async {})
        }),
        Verb::new(
            looking(
                TOPIC,
                "desktop_ui_events",
                "Take what a watch has recorded, waiting for something if asked.",
            )
            .example(id),
            events,
        ),
        Verb::new(looking(TOPIC, "desktop_ui_unwatch", "End a watch.").example(id), unwatch),
    ]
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

#[derive(Default)]
struct Record {
    /// The events, and how many older ones there was no room for.
    buffer: Mutex<(VecDeque<Event>, usize)>,
    arrived: Notify,
    read: Notify,
}

struct Watch {
    id: i64,
    principal: Principal,
    record: Arc<Record>,
    _subscription: Subscription,
}

#[derive(Default)]
struct Watches(Mutex<Vec<Watch>>);

#[derive(Deserialize, JsonSchema)]
struct Watching {
    #[serde(flatten)]
    aim: Aim,
    /// Default: all.
    events: Option<Vec<Kind>>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct WatchId {
    watch_id: i64,
}

async fn watch(cx: Cx, Watching { aim, events }: Watching) -> Result<WatchId> {
    let (watches, record, id) = (cx.shared::<Watches>(), Arc::new(Record::default()), cx.number());
    if watches
        .0
        .lock()
        .iter()
        .filter(|watch| watch.principal == cx.principal())
        .count()
        >= MAX_WATCHES
    {
        return Err(Error::new(Code::BUSY, format!("{MAX_WATCHES} watches are running."))
            .hint("End one with desktop_ui_unwatch."));
    }
    let recording = record.clone();
    let listener = move |event: Event| {
        let (buffer, dropped) = &mut *recording.buffer.lock();
        if events.as_ref().is_none_or(|kinds| kinds.contains(&event.kind.into()))
            && !buffer.contains(&event)
        {
            *dropped += buffer
                .drain(..(buffer.len() + 1).saturating_sub(MAX_BUFFERED))
                .count();
            buffer.push_back(event);
            recording.arrived.notify_one();
        }
    };
    let subscribe = move |cx: &Cx| {
        let pid = aim
            .is_given()
            .then(|| Surface::find(cx, &aim))
            .transpose()?
            .and_then(|surface| surface.pid());
        service(cx).watch(pid, Box::new(listener)).explained()
    };
    let subscription = cx.blocking(subscribe).await?;
    watches.0.lock().push(Watch {
        id,
        principal: cx.principal(),
        record: record.clone(),
        _subscription: subscription,
    });
    tokio::spawn(async move {
        while tokio::time::timeout(IDLE_LIFETIME, record.read.notified())
            .await
            .is_ok()
        {}
        watches.0.lock().retain(|watch| watch.id != id);
    });
    Ok(WatchId { watch_id: id })
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Taking {
    #[serde(flatten)]
    id: WatchId,
    /// Wait this long for the first one, up to 25000.
    #[serde(default)]
    wait_ms: u64,
}

#[derive(Serialize, JsonSchema)]
struct Taken {
    /// Oldest first, and each kind once for each control.
    events: Vec<Happening>,
    /// There are more to take.
    #[serde(skip_serializing_if = "is_false")]
    more: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    dropped: Option<usize>,
}

/// The control is described as it is now, unless it has gone.
#[derive(Serialize, JsonSchema)]
struct Happening {
    kind: Kind,
    #[serde(skip_serializing_if = "Option::is_none")]
    role: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    value: Option<String>,
}

fn no_such_watch() -> Error {
    Error::new(Code::NOT_FOUND, "You have no such watch.").hint("desktop_ui_watch starts one.")
}

async fn events(cx: Cx, Taking { id, wait_ms }: Taking) -> Result<Taken> {
    let watches = cx.shared::<Watches>();
    let record = watches
        .0
        .lock()
        .iter()
        .find(|watch| watch.id == id.watch_id && cx.owns(watch.principal))
        .map(|watch| watch.record.clone());
    let record = record.ok_or_else(no_such_watch)?;
    record.read.notify_one();
    let first = async {
        while record.buffer.lock().0.is_empty() {
            record.arrived.notified().await;
        }
    };
    let _ = tokio::time::timeout(Duration::from_millis(wait_ms.min(25_000)), first).await;
    cx.blocking(move |cx| {
        let (taken, more, dropped) = {
            let (buffer, dropped) = &mut *record.buffer.lock();
            (
                buffer.drain(..buffer.len().min(MAX_READ)).collect::<Vec<_>>(),
                !buffer.is_empty(),
                std::mem::take(dropped),
            )
        };
        let mut is_hung = false;
        let describe = |event: Event| {
            let read = (!is_hung).then(|| {
                service(cx).tree(&event.source, Limits { max_nodes: 1, max_depth: 0, hidden: true })
            });
            is_hung |= matches!(&read, Some(Err(error)) if error.kind == adom_accessibility::ErrorKind::Hung);
            let node = read.and_then(Result::ok).map(|tree| tree.root);
            Happening {
                kind: event.kind.into(),
                role: node.as_ref().map(|node| node.role.name()),
                name: node.as_ref().map(|node| adom_protocol::text::clipped(&node.name, 200)),
                value: node.and_then(|node| node.value),
            }
        };
        Ok(Taken {
            events: taken.into_iter().map(describe).collect(),
            more,
            dropped: Some(dropped).filter(|dropped| *dropped > 0),
        })
    })
    .await
}

async fn unwatch(cx: Cx, id: WatchId) -> Result<WatchId> {
    let ended = cx
        .shared::<Watches>()
        .0
        .lock()
        .extract_if(.., |watch| watch.id == id.watch_id && cx.owns(watch.principal))
        .count();
    if ended > 0 { Ok(id) } else { Err(no_such_watch()) }
}
