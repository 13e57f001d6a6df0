//! The user that a process runs as.

use std::io;

use windows::Win32::Foundation::{HANDLE, HLOCAL};
use windows::Win32::Security::Authorization::ConvertSidToStringSidW;
use windows::Win32::Security::{GetTokenInformation, TOKEN_QUERY, TOKEN_USER, TokenUser};
use windows::Win32::System::Threading::{OpenProcessToken, PROCESS_QUERY_LIMITED_INFORMATION};
use windows::core::{Owned, PWSTR};

use super::win32::open_process;

/// This many words hold a `TOKEN_USER` and the largest security identifier after it.
const TOKEN_USER_WORDS: usize = 32;

/// Returns the security identifier of this process's user, as text.
pub fn own_user() -> io::Result<String> {
    user_of(std::process::id())
}

/// Returns the security identifier of a process's user, as text such as `S-1-5-21-…`.
pub fn user_of(pid: u32) -> io::Result<String> {
    let token = open_token(pid)?;

    // A buffer of words is aligned for the pointer inside a `TOKEN_USER`.
    let mut buffer = [0usize; TOKEN_USER_WORDS];
    let size = size_of_val(&buffer) as u32;
    let mut written = 0;
    // SAFETY: the token is open, and the buffer comes with its size.
    unsafe {
        let start = buffer.as_mut_ptr().cast();
        GetTokenInformation(*token, TokenUser, Some(start), size, &raw mut written)?;
    }

    let mut text = PWSTR::null();
    // SAFETY: the buffer starts with a `TOKEN_USER`, whose identifier points into the same buffer.
    // Windows allocates the text, which is freed once it has been copied.
    unsafe {
        let user = &*buffer.as_ptr().cast::<TOKEN_USER>();
        ConvertSidToStringSidW(user.User.Sid, &raw mut text)?;
        let _allocation = Owned::new(HLOCAL(text.0.cast()));
        Ok(String::from_utf16_lossy(text.as_wide()))
    }
}

/// Opens a process's *token*, which is Windows's record of its user and its rights.
fn open_token(pid: u32) -> io::Result<Owned<HANDLE>> {
    let process = open_process(pid, PROCESS_QUERY_LIMITED_INFORMATION)?;
    let mut token = HANDLE::default();
    // SAFETY: the process is open. The token's handle is new, so nothing else closes it.
    unsafe {
        OpenProcessToken(*process, TOKEN_QUERY, &raw mut token)?;
        Ok(Owned::new(token))
    }
}
