//! The running process itself: its console and the requests to end it.
//!
//! The functions that tune a Unix process have nothing to do on Windows.

use std::io;

use adom_log::LogError;
use tokio::signal::windows::{ctrl_break, ctrl_c, ctrl_close, ctrl_shutdown};
use windows::Win32::System::Console::{FlushConsoleInputBuffer, GetStdHandle, STD_INPUT_HANDLE};

/// Returns `false`, since Windows has no superuser.
pub fn is_root() -> bool {
    false
}

/// Returns a future that resolves when this process is asked to end.
///
/// It listens from the moment of this call, even before the future is polled.
pub fn stop_requested() -> io::Result<impl Future<Output = ()>> {
    let mut interrupt = ctrl_c()?;
    let mut break_key = ctrl_break()?;
    let mut close = ctrl_close()?;
    let mut shutdown = ctrl_shutdown()?;
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = break_key.recv() => {}
            _ = close.recv() => {}
            _ = shutdown.recv() => {}
        }
    })
}

/// Throws away what was typed at the terminal and not yet read.
pub fn discard_typed_ahead() {
    flush_console_input().or_debug("cannot discard the terminal's input");
}

fn flush_console_input() -> windows::core::Result<()> {
    // SAFETY: the handle is the process's own, and if it is not a console, the call merely fails.
    unsafe {
        let input = GetStdHandle(STD_INPUT_HANDLE)?;
        FlushConsoleInputBuffer(input)
    }
}

/// Does nothing, since Windows has no limit on open files.
pub fn raise_open_file_limit(_wanted: u64) {}

/// Does nothing, since Windows's heap keeps enough freed memory by itself.
pub fn keep_freed_memory() {}

/// Does nothing, like [`keep_freed_memory`].
pub fn release_freed_memory() {}
