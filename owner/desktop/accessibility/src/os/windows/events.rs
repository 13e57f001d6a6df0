//! Reports changes through WinEvents, which are Windows's older accessibility events. UI Automation
//! forwards its common events to them.
//!
//! UI Automation's own handlers are added one at a time for the whole process, and each waits for
//! its application. A hung application would hold up every watch, so those handlers are not used.

use std::sync::mpsc::{self, SyncSender};

use adom_log::LogError;
use adom_windows::events::{EventHooks, StopGuard, WinEvent};

use super::window;
use super::worker::{self, RESPONSE_TIMEOUT};
use crate::os::windows_rules::address::EventTarget;
use crate::os::windows_rules::events::{OpenWindows, SystemEvent, WATCHED_CODES};
use crate::{Error, ErrorKind, Event, Listener, Result};

/// Starts a thread that reports the events of the process `pid`, or of all, to `listener`.
pub fn watch(pid: Option<u32>, listener: Listener) -> Result<StopGuard> {
    let (guard_sender, guard_receiver) = mpsc::sync_channel(1);
    worker::spawn(move || serve(pid, listener, &guard_sender))?;
    guard_receiver
        .recv_timeout(RESPONSE_TIMEOUT)
        .map_err(|_| Error::new(ErrorKind::Failed, "Windows refused to report changes"))
}

/// Subscribes, sends a [`StopGuard`] to the caller, and reports events until that guard is dropped.
fn serve(pid: Option<u32>, listener: Listener, guard_sender: &SyncSender<StopGuard>) {
    let Some(hooks) = EventHooks::install(&WATCHED_CODES, pid) else { return };
    let already_open = window::top_levels(pid).into_iter().map(|host| host.window);
    let mut open_windows = OpenWindows::new(already_open);

    let sent = guard_sender
        .send(hooks.stop_guard())
        .or_debug("a watch started too late");
    if sent.is_none() {
        return;
    }
    hooks.run(move |native| {
        if let Some(event) = translate(native, &mut open_windows) {
            listener(event);
        }
    });
}

fn translate(native: WinEvent, open_windows: &mut OpenWindows) -> Option<Event> {
    let host = window::host_of(native.window);
    let target = EventTarget { object: native.object, child: native.child };
    let event = SystemEvent { code: native.code, window: host.window, target };

    let change = open_windows.classify(event, || window::is_top_level(native.window))?;
    Some(Event { kind: change.kind, source: host.id(change.part), pid: Some(host.pid) })
}
