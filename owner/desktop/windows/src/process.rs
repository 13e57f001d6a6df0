//! Facts about other processes.

use adom_os::win32::open_process;
use windows::Win32::System::Threading::{
    PROCESS_NAME_WIN32, PROCESS_QUERY_LIMITED_INFORMATION, QueryFullProcessImageNameW,
};
use windows::core::PWSTR;

const MAX_PATH_UNITS: usize = 1024;

/// Returns the path of a process's executable, or `None` if it has ended or may not be opened.
pub fn executable(pid: u32) -> Option<String> {
    let process = open_process(pid, PROCESS_QUERY_LIMITED_INFORMATION).ok()?;

    let mut units = [0; MAX_PATH_UNITS];
    let mut length = units.len() as u32;
    let buffer = PWSTR(units.as_mut_ptr());
    // SAFETY: the process is open, and `length` is the buffer's.
    unsafe { QueryFullProcessImageNameW(*process, PROCESS_NAME_WIN32, buffer, &raw mut length) }
        .ok()?;

    let path = units.get(..length as usize)?;
    Some(String::from_utf16_lossy(path))
}
