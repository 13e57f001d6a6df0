//! Changes, from the system's accessibility events, to which UI Automation forwards the common ones.
//!
//! UI Automation's handlers are added one at a time for the whole process, each waiting for its application,
//! so one that hung would hold up every watch. These hooks wait for nobody, and carry no content.

use std::cell::RefCell;
use std::sync::mpsc;

use windows::Win32::Foundation::{HWND, LPARAM, WPARAM};
use windows::Win32::System::Threading::GetCurrentThreadId;
use windows::Win32::UI::Accessibility::{HWINEVENTHOOK, SetWinEventHook};
use windows::Win32::UI::WindowsAndMessaging::*;
use windows::core::Owned;

use super::window;
use super::worker::{self, PATIENCE};
use crate::os::windows_rules::events::{OpenWindows, RANGES};
use crate::{Error, ErrorKind, Event, Result};

type Listener = Box<dyn Fn(Event) + Send + Sync>;

thread_local! {
    /// A hook's callback takes no context, and runs on the thread that set the hook.
    static WATCH: RefCell<Option<(OpenWindows, Listener)>> = const { RefCell::new(None) };
}

/// Ends the watch's thread when dropped.
pub struct Guard(u32);

impl Drop for Guard {
    fn drop(&mut self) {
        // SAFETY: the message carries no pointers, and the thread runs until it gets it.
        _ = unsafe { PostThreadMessageW(self.0, WM_QUIT, WPARAM(0), LPARAM(0)) };
    }
}

pub fn watch(pid: Option<u32>, listener: Listener) -> Result<Guard> {
    let (started, guard) = mpsc::sync_channel(1);
    worker::spawn(move || {
        let mut message = MSG::default();
        // SAFETY: the hooks are this thread's, and are removed before it ends. The pointer is to a local.
        unsafe {
            // This creates the queue that the guard posts to.
            _ = PeekMessageW(&raw mut message, None, 0, 0, PM_NOREMOVE);
            let hooks = RANGES.map(|(first, last)| {
                Owned::new(SetWinEventHook(
                    first,
                    last,
                    None,
                    Some(tell),
                    pid.unwrap_or(0),
                    0,
                    WINEVENT_OUTOFCONTEXT,
                ))
            });
            let open =
                OpenWindows(window::top_levels(pid).iter().map(|host| host.window).collect());
            WATCH.set(Some((open, listener)));
            if hooks.iter().all(|hook| !hook.is_invalid())
                && started.send(Guard(GetCurrentThreadId())).is_ok()
            {
                while GetMessageW(&raw mut message, None, 0, 0).0 > 0 {}
            }
        }
        WATCH.set(None);
    })?;
    guard
        .recv_timeout(PATIENCE)
        .map_err(|_| Error::new(ErrorKind::Failed, "Windows refused to report changes"))
}

extern "system" fn tell(
    _: HWINEVENTHOOK,
    event: u32,
    source: HWND,
    object: i32,
    child: i32,
    _: u32,
    _: u32,
) {
    WATCH.with(|watch| {
        // A listener that waits on a window lets the next event in before it has returned.
        let Ok(mut watch) = watch.try_borrow_mut() else { return };
        let Some((open, listener)) = watch.as_mut() else { return };
        let host = window::host(source);
        if let Some((kind, part)) =
            open.classify(event, (host.window, object, child), || window::is_top_level(host.window))
        {
            listener(Event { kind, source: host.id(part) });
        }
    });
}
