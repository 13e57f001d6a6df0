//! The message loop of the thread that owns this program's own windows.

use std::marker::PhantomData;

use adom_log::LogError;
use parking_lot::Mutex;
use windows::Win32::Foundation::{HINSTANCE, HWND, LPARAM, LRESULT, WPARAM};
use windows::Win32::System::LibraryLoader::GetModuleHandleW;
use windows::Win32::UI::WindowsAndMessaging::{
    CreateWindowExW, DefWindowProcW, DispatchMessageW, EndMenu, HWND_MESSAGE, PostQuitMessage,
    RegisterClassW, WINDOW_EX_STYLE, WM_APP, WNDCLASSW, WS_POPUP,
};
use windows::core::{PCWSTR, Result, w};

use crate::message_queue;
use crate::window::Window;

const WINDOW_CLASS: PCWSTR = w!("AdomOverlay");
/// The message that has the loop's thread run the waiting [`JOBS`].
const RUN_JOBS: u32 = WM_APP;

type Job = Box<dyn FnOnce() + Send>;

static JOBS: Mutex<Vec<Job>> = Mutex::new(Vec::new());

/// The process's one message loop, which belongs to the thread that made it.
pub struct EventLoop {
    mailbox: Mailbox,
    _thread_bound: PhantomData<*const ()>,
}

impl EventLoop {
    /// Prepares the loop on the current thread. Jobs can be posted from then on.
    pub fn new() -> Result<Self> {
        let class = WNDCLASSW {
            lpfnWndProc: Some(window_procedure),
            hInstance: this_module()?,
            lpszClassName: WINDOW_CLASS,
            ..Default::default()
        };
        // SAFETY: the class names a static string, and a procedure that takes any message.
        unsafe { RegisterClassW(&raw const class) };

        // With `HWND_MESSAGE` as its parent, a window is never shown and only takes messages.
        let window = create_window(WINDOW_EX_STYLE(0), Some(HWND_MESSAGE))?;
        Ok(Self { mailbox: Mailbox(Window::from_raw(window)), _thread_bound: PhantomData })
    }

    /// Returns the handle through which other threads give this one work.
    pub fn mailbox(&self) -> Mailbox {
        self.mailbox
    }

    /// Handles messages and jobs until one of them calls [`quit`].
    pub fn run(self) {
        while let Some(message) = message_queue::next() {
            // SAFETY: the message is one that Windows has just delivered to this thread.
            unsafe { DispatchMessageW(&raw const message) };
        }
    }
}

/// A hidden window that takes jobs for the loop's thread.
///
/// Messages to a window are delivered even while a menu is open. Messages that are posted to the
/// thread itself would be lost then.
#[derive(Clone, Copy)]
pub struct Mailbox(Window);

impl Mailbox {
    /// Queues a job, without waiting for it to run.
    pub fn post(self, job: impl FnOnce() + Send + 'static) -> Result<()> {
        JOBS.lock().push(Box::new(job));
        // SAFETY: this message has no arguments.
        unsafe { self.0.post(RUN_JOBS, 0, 0) }
    }
}

/// Closes any open menu, and ends the current thread's [`EventLoop::run`].
pub fn quit() {
    // SAFETY: the call takes no arguments.
    unsafe { EndMenu() }.or_debug("cannot close the open menu");
    // SAFETY: the call takes only a number.
    unsafe { PostQuitMessage(0) };
}

/// Makes a hidden window with no frame. It fails unless an [`EventLoop`] has been made.
pub(crate) fn create_window(style: WINDOW_EX_STYLE, parent: Option<HWND>) -> Result<HWND> {
    let module = Some(this_module()?);
    // SAFETY: the class's name is a static string, and no other pointer is passed.
    unsafe {
        CreateWindowExW(style, WINDOW_CLASS, None, WS_POPUP, 0, 0, 0, 0, parent, None, module, None)
    }
}

fn this_module() -> Result<HINSTANCE> {
    // SAFETY: no name is passed, and the handle is not ours to close.
    let module = unsafe { GetModuleHandleW(None) }?;
    Ok(module.into())
}

/// Handles a message for any window of our class.
///
/// # Safety
///
/// The arguments must be those of a real message, as they are when Windows calls this.
unsafe extern "system" fn window_procedure(
    window: HWND,
    message: u32,
    wparam: WPARAM,
    lparam: LPARAM,
) -> LRESULT {
    if message != RUN_JOBS {
        // SAFETY: the caller vouches for the arguments.
        return unsafe { DefWindowProcW(window, message, wparam, lparam) };
    }

    let jobs = std::mem::take(&mut *JOBS.lock());
    for job in jobs {
        job();
    }
    LRESULT(0)
}
