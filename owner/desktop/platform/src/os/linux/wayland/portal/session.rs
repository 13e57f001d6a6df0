//! One remote control session with its screen casts, from the owner's consent to its end.

use std::io;
use std::os::fd::OwnedFd;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver};

use serde::Serialize;
use zbus::zvariant::{self, DynamicType, ObjectPath};

use super::super::failed;
use super::super::outputs::{Output, Outputs};
use super::bus::{Bus, Options, REMOTE_DESKTOP, Results, SCREEN_CAST, Signals, take};
use super::{not_allowed, token};
use crate::{Error, ErrorKind, Result};

pub const POINTER_AND_KEYBOARD: u32 = 0b11;
pub const MONITORS: u32 = 1;
const UNTIL_REVOKED: u32 = 2;

/// A shared monitor, in logical coordinates.
struct Stream {
    node: u32,
    position: Option<(i32, i32)>,
    size: Option<(i32, i32)>,
}

impl Stream {
    fn shows(&self, Output { logical, .. }: &Output) -> bool {
        self.position
            .is_none_or(|position| position == (logical.x, logical.y))
            && self
                .size
                .is_none_or(|(w, h)| (w.unsigned_abs(), h.unsigned_abs()) == (logical.w, logical.h))
    }
}

pub struct Session {
    bus: Bus,
    pub handle: ObjectPath<'static>,
    pub allows_input: bool,
    /// Whether the compositor has made its pointer and keyboard for this session.
    pub has_devices: AtomicBool,
    streams: Vec<Stream>,
    is_open: AtomicBool,
}

/// Asks on a thread of its own, which outlasts any caller's patience and then watches for the session's end.
pub fn ask() -> io::Result<Receiver<Result<Arc<Session>>>> {
    let (sender, answer) = mpsc::channel();
    std::thread::Builder::new().name("portal".into()).spawn(move || {
        let started = Bus::connect().and_then(|bus| {
            let mut signals = bus.signals()?;
            Ok((Arc::new(Session::start(bus, &mut signals)?), signals))
        });
        match started {
            Ok((session, mut signals)) => {
                if sender.send(Ok(Arc::clone(&session))).is_ok() {
                    signals.wait_for(&session.handle, "Closed");
                }
                drop(signals);
                session.close();
            }
            Err(error) => drop(sender.send(Err(error))),
        }
    })?;
    Ok(answer)
}

impl Session {
    fn start(bus: Bus, signals: &mut Signals) -> Result<Self> {
        let named = |request: &'static str| Options::from([("handle_token", request.into())]);

        let mut options = named("create");
        options.insert("session_handle_token", "adom".into());
        let mut created =
            signals.response(&bus.call(REMOTE_DESKTOP, "CreateSession", &(options,))?)?;
        let handle = ObjectPath::try_from(
            take::<String>(&mut created, "session_handle").unwrap_or_default(),
        )
        .map_err(failed("understand the portal"))?;

        // A portal that is too old to remember consent ignores the options for it.
        let mut options = named("devices");
        options.extend([
            ("types", POINTER_AND_KEYBOARD.into()),
            ("persist_mode", UNTIL_REVOKED.into()),
        ]);
        options.extend(token::take().map(|token| ("restore_token", token.into())));
        signals.response(&bus.call(REMOTE_DESKTOP, "SelectDevices", &(&handle, options))?)?;

        let mut options = named("sources");
        options.extend([("types", MONITORS.into()), ("multiple", true.into())]);
        signals.response(&bus.call(SCREEN_CAST, "SelectSources", &(&handle, options))?)?;

        let mut granted = signals.response(&bus.call(
            REMOTE_DESKTOP,
            "Start",
            &(&handle, "", named("start")),
        )?)?;
        if let Some(token) = take::<String>(&mut granted, "restore_token") {
            // Without it the owner is asked again next time, which is no reason to fail now.
            let _ = token::keep(&token);
        }
        let stream = |(node, mut about): (u32, Results)| Stream {
            node,
            position: take(&mut about, "position"),
            size: take(&mut about, "size"),
        };
        Ok(Self {
            bus,
            handle,
            allows_input: take(&mut granted, "devices")
                .is_some_and(|devices: u32| devices & POINTER_AND_KEYBOARD == POINTER_AND_KEYBOARD),
            has_devices: AtomicBool::new(false),
            streams: take::<Vec<_>>(&mut granted, "streams")
                .into_iter()
                .flatten()
                .map(stream)
                .collect(),
            is_open: AtomicBool::new(true),
        })
    }

    pub fn is_open(&self) -> bool {
        self.is_open.load(Ordering::Relaxed)
    }

    pub fn close(&self) {
        self.is_open.store(false, Ordering::Relaxed);
        self.bus.leave();
    }

    /// Ends a session that grants too little, so that the next call asks the owner afresh.
    pub fn give_up(&self, reason: &str) -> Error {
        token::take();
        self.close();
        not_allowed(reason)
    }

    /// Each shared monitor with its PipeWire node.
    pub fn shared<'a>(&self, outputs: &'a Outputs) -> Result<Vec<(u32, &'a Output)>> {
        if self.streams.is_empty() {
            return Err(self.give_up("the owner shared no monitor"));
        }
        let mut unmatched: Vec<_> = outputs.iter().collect();
        let pair = |stream: &Stream| {
            let index = unmatched.iter().position(|output| stream.shows(output))?;
            Some((stream.node, unmatched.remove(index)))
        };
        self.streams.iter().map(pair).collect::<Option<_>>().ok_or_else(|| {
            self.close();
            Error::new(ErrorKind::Failed, "the monitors have changed since they were shared")
                .with_remedy("Try again.")
        })
    }

    pub fn open_pipewire(&self) -> Result<OwnedFd> {
        let reply =
            self.bus
                .call(SCREEN_CAST, "OpenPipeWireRemote", &(&self.handle, Options::new()))?;
        reply
            .body()
            .deserialize::<zvariant::OwnedFd>()
            .map(Into::into)
            .map_err(failed("reach PipeWire"))
    }

    pub fn notify(&self, method: &str, body: &(impl Serialize + DynamicType)) -> Result<()> {
        self.bus.call(REMOTE_DESKTOP, method, body).map(drop)
    }
}
