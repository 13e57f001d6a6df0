//! Windows.
#![allow(unsafe_code)]

mod applications;
mod files;
mod spawn;
mod trees;
mod users;

use std::io;

pub use applications::reveal;
pub(crate) use applications::{default_browser, find_application};
pub(crate) use files::{apply_extras, mapped_shares, path_from_bytes, read_extras};
pub use files::{
    check_folder_writable, copy_access_list, create_unnamed_file, exchange, has_writer, make_link,
    mode_of, name_open_file, open_for_writing, set_mode, status_changed,
};
pub use spawn::{
    ask_to_end, detach, inheritable_handles, new_session, replace_process, shell, signal_of,
    system_program, terminate,
};
use tokio::signal::windows::{ctrl_break, ctrl_c, ctrl_close, ctrl_shutdown};
pub use trees::enclose;
pub(crate) use trees::{kill_enclosed, relatives};
pub use users::is_same_user;
pub(crate) use users::make_private_folder;
use windows::Win32::Globalization::{CP_OEMCP, MultiByteToWideChar};
use windows::Win32::System::Console::{FlushConsoleInputBuffer, GetStdHandle, STD_INPUT_HANDLE};

/// Puts `new` at `path`, and what was there at `old`. A running executable can be moved, but not overwritten.
pub fn replace(
    path: &std::path::Path,
    new: &std::path::Path,
    old: &std::path::Path,
) -> io::Result<()> {
    std::fs::rename(path, old)?;
    std::fs::rename(new, path).inspect_err(|_| drop(std::fs::rename(old, path)))
}

/// Windows has no such user.
pub fn is_root() -> bool {
    false
}

/// Resolves when this process is asked to end. It listens from the moment of this call.
pub fn stop_requested() -> io::Result<impl Future<Output = ()>> {
    let (mut interrupt, mut broken, mut close, mut shutdown) =
        (ctrl_c()?, ctrl_break()?, ctrl_close()?, ctrl_shutdown()?);
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = broken.recv() => {}
            _ = close.recv() => {}
            _ = shutdown.recv() => {}
        }
    })
}

/// Throws away what was typed at the terminal and not yet read.
pub fn discard_typed_ahead() {
    // SAFETY: the handle is the process's own, and one that is no console only makes the call fail.
    let _ =
        unsafe { GetStdHandle(STD_INPUT_HANDLE).and_then(|input| FlushConsoleInputBuffer(input)) };
}

pub(crate) fn decode_console(bytes: &[u8]) -> String {
    // No byte gives more than one unit.
    let mut wide = vec![0; bytes.len()];
    // SAFETY: both buffers come with their lengths.
    let count =
        unsafe { MultiByteToWideChar(CP_OEMCP, Default::default(), bytes, Some(&mut wide)) };
    wide.truncate(usize::try_from(count).unwrap_or(0));
    String::from_utf16_lossy(&wide)
}

/// Windows has no such limit.
pub fn raise_open_file_limit(_wanted: u64) {}

/// Its heap keeps enough by itself.
pub fn keep_freed_memory() {}

pub fn release_freed_memory() {}

/// Every program of a user gets the same PATH.
pub fn adopt_login_path() {}

/// The text in a buffer, up to its first NUL.
fn text_in(buffer: &[u16]) -> String {
    String::from_utf16_lossy(buffer.split(|unit| *unit == 0).next().unwrap_or_default())
}
