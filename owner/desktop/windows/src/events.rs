//! The system's accessibility events, which Windows calls WinEvents.
//!
//! They arrive through hooks. A hook is a callback that Windows calls for each event in a range of
//! event codes. The hooks here wait for no application, and the events carry no content.

use std::cell::RefCell;
use std::ops::RangeInclusive;

use adom_log::LogError;
use windows::Win32::Foundation::{HWND, LPARAM, WPARAM};
use windows::Win32::System::Threading::GetCurrentThreadId;
use windows::Win32::UI::Accessibility::{HWINEVENTHOOK, SetWinEventHook};
use windows::Win32::UI::WindowsAndMessaging::{PostThreadMessageW, WINEVENT_OUTOFCONTEXT, WM_QUIT};
use windows::core::Owned;

use crate::message_queue;
use crate::window::Window;

/// The process id that stands for every process.
const ALL_PROCESSES: u32 = 0;
const ALL_THREADS: u32 = 0;

type Handler = Box<dyn FnMut(WinEvent)>;

thread_local! {
    /// A hook's callback takes no context, but it runs on the thread that set the hook.
    static HANDLER: RefCell<Option<Handler>> = const { RefCell::new(None) };
}

/// A change to a window or to something inside it.
#[derive(Debug, Clone, Copy)]
pub struct WinEvent {
    /// The kind of change, which is one of Windows's `EVENT_` constants.
    pub code: u32,
    /// The window in which it happened. Its number is 0 for an event outside any window.
    pub window: Window,
    /// The part of the window: one of the `OBJID_` constants, or a number of the application's.
    pub object: i32,
    /// The element within that object, or 0 for the object itself.
    pub child: i32,
}

/// The current thread's subscription to events, which ends when it is dropped.
pub struct EventHooks {
    _hooks: Vec<Owned<HWINEVENTHOOK>>,
}

impl EventHooks {
    /// Subscribes to ranges of event codes, in the process `pid` or else in all processes.
    ///
    /// It returns `None` if Windows refuses a hook.
    pub fn install(codes: &[RangeInclusive<u32>], pid: Option<u32>) -> Option<Self> {
        // A `StopGuard` posts to this thread's queue, and may do so before `run` has started.
        message_queue::create();

        let mut hooks = Vec::new();
        for range in codes {
            // SAFETY: the callback takes any arguments, and nothing else owns the new hook.
            let hook = unsafe {
                Owned::new(SetWinEventHook(
                    *range.start(),
                    *range.end(),
                    None,
                    Some(on_event),
                    pid.unwrap_or(ALL_PROCESSES),
                    ALL_THREADS,
                    WINEVENT_OUTOFCONTEXT,
                ))
            };
            if hook.is_invalid() {
                return None;
            }
            hooks.push(hook);
        }
        Some(Self { _hooks: hooks })
    }

    /// Returns a guard that ends [`Self::run`] when it is dropped, on whatever thread.
    pub fn stop_guard(&self) -> StopGuard {
        // SAFETY: the call takes no arguments.
        StopGuard { thread_id: unsafe { GetCurrentThreadId() } }
    }

    /// Passes each event to `handler`, until the [`StopGuard`] is dropped.
    pub fn run(self, handler: impl FnMut(WinEvent) + 'static) {
        HANDLER.set(Some(Box::new(handler)));
        // Windows calls the hooks while this thread waits for a message.
        while message_queue::next().is_some() {}
        drop(self);
        HANDLER.set(None);
    }
}

/// Ends an [`EventHooks::run`] when it is dropped.
pub struct StopGuard {
    thread_id: u32,
}

impl Drop for StopGuard {
    fn drop(&mut self) {
        // SAFETY: this message has no pointers.
        unsafe { PostThreadMessageW(self.thread_id, WM_QUIT, WPARAM(0), LPARAM(0)) }
            .or_warn("cannot stop the thread that receives accessibility events");
    }
}

extern "system" fn on_event(
    _hook: HWINEVENTHOOK,
    code: u32,
    window: HWND,
    object: i32,
    child: i32,
    _thread_id: u32,
    _time: u32,
) {
    HANDLER.with(|handler| {
        // If the handler waits on a window, the next event can arrive before the handler has
        // returned. Such an event is dropped.
        let Ok(mut handler) = handler.try_borrow_mut() else { return };
        if let Some(handler) = handler.as_mut() {
            handler(WinEvent { code, window: Window::from_raw(window), object, child });
        }
    });
}
