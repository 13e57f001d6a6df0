//! The main thread, which owns every window and answers its messages.

use std::sync::{OnceLock, mpsc};

use anyhow::{Context, Result, anyhow};
use parking_lot::Mutex;
use windows::Win32::Foundation::{HWND, LPARAM, LRESULT, WPARAM};
use windows::Win32::System::LibraryLoader::GetModuleHandleW;
use windows::Win32::UI::HiDpi::{
    DPI_AWARENESS_CONTEXT_PER_MONITOR_AWARE_V2, SetProcessDpiAwarenessContext,
};
use windows::Win32::UI::WindowsAndMessaging::*;
use windows::core::{PCWSTR, w};

const CLASS: PCWSTR = w!("AdomOverlay");
const RUN_JOBS: u32 = WM_APP;

/// A window's messages are delivered even while a menu is open, where a thread's would be lost.
static MAILBOX: OnceLock<usize> = OnceLock::new();
/// Each caller waits for its job, so this holds one a thread at most.
static JOBS: Mutex<Vec<Box<dyn FnOnce() + Send>>> = Mutex::new(Vec::new());

pub fn beside_event_loop(work: fn() -> Result<()>) -> Result<()> {
    // SAFETY: the class names a static string and a procedure that takes any message.
    unsafe {
        _ = SetProcessDpiAwarenessContext(DPI_AWARENESS_CONTEXT_PER_MONITOR_AWARE_V2);
        RegisterClassW(&WNDCLASSW {
            lpfnWndProc: Some(procedure),
            hInstance: GetModuleHandleW(None)?.into(),
            lpszClassName: CLASS,
            ..Default::default()
        });
    }
    let mailbox = create_window(WINDOW_EX_STYLE(0), Some(HWND_MESSAGE))?;
    _ = MAILBOX.set(mailbox.0 as usize);
    let worker = std::thread::Builder::new().name("orders".into()).spawn(move || {
        let outcome = std::panic::catch_unwind(work);
        _ = on_main_thread(|| {
            // SAFETY: neither takes a pointer.
            unsafe {
                _ = EndMenu();
                PostQuitMessage(0);
            }
            Ok(())
        });
        outcome.ok()
    })?;
    let mut message = MSG::default();
    // SAFETY: the message is a local, filled in before it is dispatched.
    unsafe {
        while GetMessageW(&raw mut message, None, 0, 0).0 > 0 {
            DispatchMessageW(&raw const message);
        }
    }
    // Windows would show the icon until the mouse next passed over it.
    crate::os::native_tray::remove();
    worker
        .join()
        .ok()
        .flatten()
        .ok_or_else(|| anyhow!("the thread that reads orders failed"))?
}

pub fn on_main_thread<T: Send + 'static>(
    job: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    let mailbox = HWND(*MAILBOX.get().context("The event loop is not running.")? as _);
    let (sender, outcome) = mpsc::channel();
    JOBS.lock().push(Box::new(move || _ = sender.send(job())));
    // SAFETY: the message carries no pointer.
    unsafe { PostMessageW(Some(mailbox), RUN_JOBS, WPARAM(0), LPARAM(0)) }?;
    outcome.recv()?
}

/// Hidden, and with no frame.
pub fn create_window(style: WINDOW_EX_STYLE, parent: Option<HWND>) -> Result<HWND> {
    // SAFETY: the class is registered, and no other pointer is passed.
    let window = unsafe {
        let instance = Some(GetModuleHandleW(None)?.into());
        CreateWindowExW(style, CLASS, None, WS_POPUP, 0, 0, 0, 0, parent, None, instance, None)
    };
    window.context("Windows would not make a window")
}

extern "system" fn procedure(window: HWND, message: u32, first: WPARAM, second: LPARAM) -> LRESULT {
    if message == RUN_JOBS {
        let jobs = std::mem::take(&mut *JOBS.lock());
        jobs.into_iter().for_each(|job| job());
        return LRESULT(0);
    }
    // SAFETY: these are the arguments that the system gave.
    unsafe { DefWindowProcW(window, message, first, second) }
}
