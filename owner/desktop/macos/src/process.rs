//! Facts about running processes and applications.

use std::io;
use std::mem::MaybeUninit;

use objc2::rc::autoreleasepool;
use objc2_app_kit::{NSApplicationActivationPolicy, NSRunningApplication, NSWorkspace};

use crate::private_symbols::GET_RESPONSIBLE_PID;

const MICROSECONDS_PER_SECOND: u64 = 1_000_000;

/// Returns the id of this process, in the type that macOS uses.
pub fn own_pid() -> i32 {
    std::process::id().cast_signed()
}

/// Says whether some process has this id, even one of another user.
pub fn is_running(pid: i32) -> bool {
    // Zero and the negative numbers stand for groups of processes.
    if pid <= 0 {
        return false;
    }
    // SAFETY: signal 0 sends nothing.
    let status = unsafe { libc::kill(pid, 0) };
    // `EPERM` means that the process exists, but that we may not signal it.
    status == 0 || io::Error::last_os_error().raw_os_error() == Some(libc::EPERM)
}

/// Returns when a process started, in microseconds since 1970.
///
/// Returns `None` for a process that has ended or is another user's.
pub fn start_time(pid: i32) -> Option<u64> {
    let mut info = MaybeUninit::<libc::proc_bsdinfo>::zeroed();
    let size = size_of::<libc::proc_bsdinfo>() as i32;
    let unused_argument = 0;
    // SAFETY: the buffer comes with its size.
    let written = unsafe {
        libc::proc_pidinfo(
            pid,
            libc::PROC_PIDTBSDINFO,
            unused_argument,
            info.as_mut_ptr().cast(),
            size,
        )
    };
    if written != size {
        return None;
    }

    // SAFETY: the structure is plain numbers, and has been filled.
    let info = unsafe { info.assume_init() };
    let whole_seconds_in_microseconds = info.pbi_start_tvsec.wrapping_mul(MICROSECONDS_PER_SECOND);
    Some(whole_seconds_in_microseconds.wrapping_add(info.pbi_start_tvusec))
}

/// Returns the path of a process's executable, or `None` if the process has ended.
pub fn executable(pid: i32) -> Option<String> {
    let mut buffer = [0u8; libc::PROC_PIDPATHINFO_MAXSIZE as usize];
    // SAFETY: the buffer comes with its length.
    let length =
        unsafe { libc::proc_pidpath(pid, buffer.as_mut_ptr().cast(), buffer.len() as u32) };
    if length <= 0 {
        return None;
    }
    let path = buffer.get(..length as usize)?;
    Some(String::from_utf8_lossy(path).into_owned())
}

/// Returns the process whose permissions apply to `pid`, such as the terminal that started it.
pub fn responsible_for(pid: i32) -> Option<i32> {
    let get_responsible_pid = (*GET_RESPONSIBLE_PID)?;
    // SAFETY: the function takes any process id.
    Some(unsafe { get_responsible_pid(pid) })
}

/// Says whether a process is an application with a place in the Dock, rather than a service.
pub fn is_regular_application(pid: i32) -> bool {
    autoreleasepool(|_| {
        NSRunningApplication::runningApplicationWithProcessIdentifier(pid)
            .is_some_and(|app| app.activationPolicy() == NSApplicationActivationPolicy::Regular)
    })
}

/// Returns the process of the application whose menu bar is showing.
pub fn frontmost() -> Option<i32> {
    autoreleasepool(|_| {
        let application = NSWorkspace::sharedWorkspace().frontmostApplication()?;
        // An application that has no process says -1.
        let pid = application.processIdentifier();
        if pid > 0 { Some(pid) } else { None }
    })
}
