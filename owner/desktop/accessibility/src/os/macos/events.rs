//! Events, from a thread whose run loop has an observer for each application that is watched.
//!
//! A watch is one subscription to events. An observer is macOS's listener to one application, and
//! its notifications become the events.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use adom_log::LogError;
use adom_macos::accessibility::Observer;
use adom_macos::process;
use adom_macos::run_loop::{self, Turn};
use parking_lot::Mutex;

use super::element::{AxElement, REQUEST_TIMEOUT};
use super::{processes, top_levels};
use crate::os::failures::{hung, unsupported};
use crate::os::macos_rules::ids::IdTable;
use crate::os::macos_rules::notifications::{NOTIFICATIONS, OpenWindows};
use crate::{Error, ErrorKind, Event, EventKind, Listener, Result};

/// How often the thread checks which applications have started or ended, and whether to stop.
const POLL_INTERVAL: Duration = Duration::from_millis(500);
const START_TIMEOUT: Duration = Duration::from_millis(2500);
/// How many attempts to observe an application may fail. Several are needed, because an application
/// that is still starting does not listen yet. They are limited, because a background service never
/// listens.
const MAX_FAILURES: u8 = 10;
/// A hang counts for several failures, since each wait holds up every other application's events.
const FAILURES_PER_HANG: u8 = MAX_FAILURES / 2;

/// Ends a watch when it is dropped.
pub struct StopGuard(Arc<Reporter>);

impl Drop for StopGuard {
    fn drop(&mut self) {
        self.0.is_stopped.store(true, Ordering::SeqCst);
    }
}

/// Starts to report the events of the process `pid`, or of every application, to `listener`.
pub fn watch(
    ids: Arc<IdTable<AxElement>>,
    pid: Option<i32>,
    listener: Listener,
) -> Result<StopGuard> {
    let reporter = Arc::new(Reporter {
        ids,
        listener,
        open_windows: Mutex::new(OpenWindows::new()),
        is_stopped: AtomicBool::new(false),
    });
    let guard = StopGuard(reporter.clone());

    let (started_sender, started) = mpsc::channel();
    std::thread::Builder::new()
        .name("accessibility events".into())
        .spawn(move || Watcher::new(reporter, pid).run(&started_sender))
        .map_err(|error| {
            Error::new(ErrorKind::Failed, format!("cannot start a thread: {error}"))
        })?;

    match started.recv_timeout(START_TIMEOUT) {
        Ok(Ok(())) => Ok(guard),
        Ok(Err(error)) => Err(error),
        // When all applications are watched, one that hangs does not make the watch fail.
        Err(_) if pid.is_none() => Ok(guard),
        Err(_) => Err(hung()),
    }
}

/// Turns notifications into events for the listener.
struct Reporter {
    ids: Arc<IdTable<AxElement>>,
    listener: Listener,
    open_windows: Mutex<OpenWindows<AxElement>>,
    is_stopped: AtomicBool,
}

impl Reporter {
    fn is_stopped(&self) -> bool {
        self.is_stopped.load(Ordering::SeqCst)
    }

    fn handle_notification(&self, name: &str, source: &AxElement) {
        let kind = self.open_windows.lock().translate(name, source);
        if let Some(kind) = kind {
            self.report(kind, source);
        }
    }

    /// Reports a new application's first windows, which it opens before it can be observed.
    fn report_first_windows(&self, pid: i32) {
        let windows = top_levels::window_elements(&AxElement::of_process(pid))
            .or_debug("a new application did not list its windows");
        for window in windows.unwrap_or_default() {
            self.report(EventKind::WindowOpened, &window);
        }
    }

    /// Reports the windows of an application that has ended, which sends no notification for them.
    fn report_last_windows(&self, pid: i32) {
        let closed = self
            .open_windows
            .lock()
            .remove_where(|window| window.pid() == Some(pid));
        for window in closed {
            self.report(EventKind::WindowClosed, &window);
        }
    }

    fn report(&self, kind: EventKind, source: &AxElement) {
        if !self.is_stopped() {
            let pid = source.pid().map(i32::cast_unsigned);
            (self.listener)(Event { kind, source: self.ids.id_of_element(source), pid });
        }
    }
}

/// How far the observing of one application has got.
enum Observation {
    Active { _observer: Observer },
    Failed { failures: u8 },
}

/// Whether an application was running before the watch began.
#[derive(Clone, Copy, PartialEq)]
enum Arrival {
    BeforeWatch,
    DuringWatch,
}

/// The state of the watch's thread.
struct Watcher {
    reporter: Arc<Reporter>,
    /// The one process to watch, or `None` for every application.
    only_pid: Option<i32>,
    observations: HashMap<i32, Observation>,
}

impl Watcher {
    fn new(reporter: Arc<Reporter>, only_pid: Option<i32>) -> Self {
        Self { reporter, only_pid, observations: HashMap::new() }
    }

    /// Tells `started` whether the watch could begin, and then serves it until it is stopped.
    fn run(mut self, started: &mpsc::Sender<Result<()>>) {
        let outcome = self.start();
        let has_started = outcome.is_ok();
        started
            .send(outcome)
            .or_debug("a watch started after its caller had stopped waiting");
        if !has_started {
            return;
        }

        while !self.reporter.is_stopped() {
            let turn = run_loop::run_for(POLL_INTERVAL);
            // With no observer the run loop returns at once, so this loop would spin.
            if turn == Turn::NoSources {
                std::thread::sleep(POLL_INTERVAL);
            }
            self.forget_ended_applications();
            if self.only_pid.is_none() {
                self.observe_all(Arrival::DuringWatch);
            }
        }
    }

    fn start(&mut self) -> Result<()> {
        match self.only_pid {
            Some(pid) => self.observe(pid)?,
            None => self.observe_all(Arrival::BeforeWatch),
        }
        Ok(())
    }

    fn forget_ended_applications(&mut self) {
        for (pid, _) in self.observations.extract_if(|&pid, _| !process::is_running(pid)) {
            self.reporter.report_last_windows(pid);
        }
    }

    /// Tries to observe each application that is not observed yet and has not failed too often.
    fn observe_all(&mut self, arrival: Arrival) {
        for pid in processes::with_windows() {
            if self.reporter.is_stopped() {
                return;
            }
            let earlier_failures = match self.observations.get(&pid) {
                None => 0,
                Some(&Observation::Failed { failures }) if failures < MAX_FAILURES => failures,
                // It is observed already, or has failed too often.
                Some(_) => continue,
            };

            if let Err(error) = self.observe(pid) {
                tracing::debug!(pid, kind = ?error.kind, "cannot watch an application");
                let new_failures = if error.kind == ErrorKind::Hung {
                    FAILURES_PER_HANG
                } else {
                    1
                };
                let failures = earlier_failures + new_failures;
                self.observations.insert(pid, Observation::Failed { failures });
            } else if arrival == Arrival::DuringWatch {
                self.reporter.report_first_windows(pid);
            }
        }
    }

    fn observe(&mut self, pid: i32) -> Result<()> {
        if !processes::can_be_asked(pid) {
            return Err(cannot_be_watched());
        }
        let application = AxElement::of_process(pid);
        let reporter = self.reporter.clone();
        let observer = Observer::new(pid, REQUEST_TIMEOUT, move |name, source| {
            reporter.handle_notification(name, &AxElement(source));
        });
        let observer = observer.ok_or_else(cannot_be_watched)?;

        subscribe_to_all(&observer, &application)?;
        for window in top_levels::window_elements(&application)? {
            self.reporter.open_windows.lock().add(&window);
        }
        let has_started = observer.start();
        if !has_started {
            return Err(cannot_be_watched());
        }
        self.observations
            .insert(pid, Observation::Active { _observer: observer });
        Ok(())
    }
}

/// Asks for every kind of notification, and fails unless the application offers at least one.
fn subscribe_to_all(observer: &Observer, application: &AxElement) -> Result<()> {
    let mut is_subscribed = false;
    for (name, _kind) in NOTIFICATIONS {
        let answer = application.ask(|element| observer.subscribe(element, name))?;
        is_subscribed |= answer.is_some();
    }
    if is_subscribed {
        Ok(())
    } else {
        Err(cannot_be_watched())
    }
}

fn cannot_be_watched() -> Error {
    unsupported("the application cannot be watched")
}
