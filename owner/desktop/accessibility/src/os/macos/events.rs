//! Notifications, received by a thread whose run loop has an `AXObserver` for each application.

use std::collections::HashMap;
use std::ffi::c_void;
use std::ptr::{self, NonNull};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use objc2_application_services::{AXError, AXObserver, AXUIElement};
use objc2_core_foundation::{
    CFRetained, CFRunLoop, CFRunLoopRunResult, CFString, Type, kCFRunLoopDefaultMode,
};
use parking_lot::Mutex;

use super::element::Ax;
use super::{processes, top_levels, values};
use crate::os::macos_rules::names::Names;
use crate::os::macos_rules::notices::{KINDS, OpenWindows};
use crate::os::macos_rules::status::unsupported;
use crate::{Error, ErrorKind, Event, EventKind, Result};

/// How often the thread looks for applications that have come or gone, and for its own end.
const TURN: Duration = Duration::from_millis(500);
const PATIENCE: Duration = Duration::from_millis(2500);
/// An application that is still starting does not listen yet; a service never will.
const MOST_ATTEMPTS: u8 = 10;

struct Watch {
    names: Arc<Names<Ax>>,
    listener: Box<dyn Fn(Event) + Send + Sync>,
    windows: Mutex<OpenWindows<Ax>>,
    is_over: AtomicBool,
}

pub struct Guard(Arc<Watch>);

impl Drop for Guard {
    fn drop(&mut self) {
        self.0.is_over.store(true, Ordering::SeqCst);
    }
}

pub fn watch(
    names: Arc<Names<Ax>>,
    pid: Option<i32>,
    listener: Box<dyn Fn(Event) + Send + Sync>,
) -> Result<Guard> {
    let watch = Arc::new(Watch {
        names,
        listener,
        windows: Mutex::new(OpenWindows::new()),
        is_over: false.into(),
    });
    let (guard, (ready, readiness)) = (Guard(watch.clone()), mpsc::channel());
    std::thread::Builder::new()
        .name("accessibility events".into())
        .spawn(move || watch.run(pid, ready))
        .map_err(|error| {
            Error::new(ErrorKind::Failed, format!("cannot start a thread: {error}"))
        })?;
    match readiness.recv_timeout(PATIENCE) {
        Ok(outcome) => outcome.map(|()| guard),
        // One hung application is no reason not to hear the others.
        Err(_) if pid.is_none() => Ok(guard),
        Err(_) => Err(Error::new(ErrorKind::Hung, "the application did not answer in time")),
    }
}

enum Subscription {
    /// Releasing it takes it out of the run loop.
    Live(#[expect(dead_code)] CFRetained<AXObserver>),
    Failed(u8),
}

impl Watch {
    fn run(&self, only: Option<i32>, ready: mpsc::Sender<Result<()>>) {
        let mut subscriptions = HashMap::new();
        match only
            .map(|pid| self.observe(pid).map(|observer| (pid, Subscription::Live(observer))))
            .transpose()
        {
            Ok(first) => subscriptions.extend(first),
            Err(error) => {
                _ = ready.send(Err(error));
                return;
            }
        }
        if only.is_none() {
            self.observe_newcomers(&mut subscriptions, false);
        }
        _ = ready.send(Ok(()));
        while !self.is_over.load(Ordering::SeqCst) {
            // SAFETY: a constant of Core Foundation.
            let mode = unsafe { kCFRunLoopDefaultMode };
            // A loop with no observer in it returns at once.
            if CFRunLoop::run_in_mode(mode, TURN.as_secs_f64(), false)
                == CFRunLoopRunResult::Finished
            {
                std::thread::sleep(TURN);
            }
            for (ended, _) in subscriptions.extract_if(|&pid, _| !processes::is_running(pid)) {
                let closed = self.windows.lock().take(|window| window.pid() == Some(ended));
                closed
                    .iter()
                    .for_each(|window| self.tell(EventKind::WindowClosed, window));
            }
            if only.is_none() {
                self.observe_newcomers(&mut subscriptions, true);
            }
        }
    }

    /// A newcomer opens its first windows before it can be observed, so with `announce` those are told of here.
    fn observe_newcomers(&self, subscriptions: &mut HashMap<i32, Subscription>, announce: bool) {
        for pid in processes::with_windows()
            .into_iter()
            .take_while(|_| !self.is_over.load(Ordering::SeqCst))
        {
            let subscription = subscriptions.entry(pid).or_insert(Subscription::Failed(0));
            let Subscription::Failed(attempts @ ..MOST_ATTEMPTS) = *subscription else { continue };
            *subscription = match self.observe(pid) {
                Ok(observer) => Subscription::Live(observer),
                // Each wait for a hung application holds up every other's events.
                Err(error) if error.kind == ErrorKind::Hung => {
                    Subscription::Failed(attempts + MOST_ATTEMPTS / 2)
                }
                Err(_) => Subscription::Failed(attempts + 1),
            };
            if announce && matches!(subscription, Subscription::Live(_)) {
                let windows = top_levels::windows(&Ax::of_process(pid)).unwrap_or_default();
                windows
                    .iter()
                    .for_each(|window| self.tell(EventKind::WindowOpened, window));
            }
        }
    }

    /// The observer must be dropped on this thread, and before `self`.
    fn observe(&self, pid: i32) -> Result<CFRetained<AXObserver>> {
        let cannot = || unsupported("the application cannot be watched");
        if !processes::can_be_asked(pid) {
            return Err(cannot());
        }
        let (application, mut observer) = (Ax::of_process(pid), ptr::null_mut());
        // SAFETY: `observer` is writable, and what a Create function leaves in it is ours to release.
        let observer = unsafe {
            let is_made = AXObserver::create(pid, Some(notified), NonNull::from(&mut observer))
                == AXError::Success;
            CFRetained::from_raw(NonNull::new(observer).filter(|_| is_made).ok_or_else(cannot)?)
        };
        let (context, mut is_heard) = (ptr::from_ref(self).cast_mut().cast(), false);
        for (name, _) in KINDS {
            let name = CFString::from_static_str(name);
            // SAFETY: the context is used only by this thread's run loop, while `run` borrows `self`.
            is_heard |= application
                .ask(|| unsafe { observer.add_notification(application.raw(), &name, context) })?;
        }
        let run_loop = CFRunLoop::current().filter(|_| is_heard).ok_or_else(cannot)?;
        top_levels::windows(&application)?
            .iter()
            .for_each(|window| self.windows.lock().note(window));
        // SAFETY: the observer is valid, and the mode is a constant of Core Foundation.
        unsafe { run_loop.add_source(Some(&observer.run_loop_source()), kCFRunLoopDefaultMode) };
        Ok(observer)
    }

    fn tell(&self, kind: EventKind, source: &Ax) {
        if !self.is_over.load(Ordering::SeqCst) {
            (self.listener)(Event { kind, source: self.names.of_element(source) });
        }
    }
}

unsafe extern "C-unwind" fn notified(
    _: NonNull<AXObserver>,
    element: NonNull<AXUIElement>,
    notification: NonNull<CFString>,
    context: *mut c_void,
) {
    // SAFETY: the context is the `Watch` that `observe` gave, and the others are lent for the call.
    let (watch, element, notification) =
        unsafe { (&*context.cast::<Watch>(), element.as_ref(), notification.as_ref()) };
    let source = Ax::new(element.retain());
    let kind = watch.windows.lock().translate(&values::text(notification), &source);
    if let Some(kind) = kind {
        watch.tell(kind, &source);
    }
}
