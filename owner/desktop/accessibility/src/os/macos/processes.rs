//! Which processes have windows, and whether one is still the same.

use std::collections::BTreeSet;
use std::mem::MaybeUninit;

use objc2_core_foundation::{CFDictionary, CFNumber, CFString, CFType};
use objc2_core_graphics::{CGWindowListCopyWindowInfo, CGWindowListOption};

use super::values;

const MOST_APPLICATIONS: usize = 128;
/// Ordinary windows, palettes and modal panels lie below it.
const DOCK_LAYER: i32 = 20;

/// Other than this one, which has no controls and would wait on itself.
pub fn with_windows() -> Vec<i32> {
    let owner = |window: &CFType| {
        // SAFETY: the window server's dictionaries have strings for keys and objects for values.
        let facts = unsafe {
            window
                .downcast_ref::<CFDictionary>()?
                .cast_unchecked::<CFString, CFType>()
        };
        let number = |key| {
            facts
                .get(&CFString::from_static_str(key))?
                .downcast::<CFNumber>()
                .ok()?
                .as_i32()
        };
        let is_window = (0..DOCK_LAYER).contains(&number("kCGWindowLayer")?);
        number("kCGWindowOwnerPID").filter(|&pid| is_window && !is_own(pid))
    };
    let windows = CGWindowListCopyWindowInfo(CGWindowListOption::ExcludeDesktopElements, 0);
    let windows = windows.map(|windows| values::items(&windows)).unwrap_or_default();
    let pids: BTreeSet<_> = windows.iter().filter_map(|window| owner(window)).collect();
    pids.into_iter().take(MOST_APPLICATIONS).collect()
}

/// For an id from a caller. The bindings panic if macOS makes no element for it, and a request to this very
/// process is served on the asking thread, which AppKit does not allow.
pub fn can_be_asked(pid: i32) -> bool {
    is_running(pid) && !is_own(pid)
}

fn is_own(pid: i32) -> bool {
    pid.cast_unsigned() == std::process::id()
}

pub fn is_running(pid: i32) -> bool {
    // SAFETY: signal 0 sends nothing.
    pid > 0
        && (unsafe { libc::kill(pid, 0) } == 0
            || std::io::Error::last_os_error().raw_os_error() == Some(libc::EPERM))
}

/// In microseconds. `None` for a process that has ended or is another user's.
pub fn start_time(pid: i32) -> Option<u64> {
    let (mut facts, size) =
        (MaybeUninit::<libc::proc_bsdinfo>::zeroed(), size_of::<libc::proc_bsdinfo>() as i32);
    // SAFETY: the buffer has that size, and the structure is plain numbers, valid as zeros.
    let (written, facts) = unsafe {
        (
            libc::proc_pidinfo(pid, libc::PROC_PIDTBSDINFO, 0, facts.as_mut_ptr().cast(), size),
            facts.assume_init(),
        )
    };
    (written == size).then(|| {
        facts
            .pbi_start_tvsec
            .wrapping_mul(1_000_000)
            .wrapping_add(facts.pbi_start_tvusec)
    })
}
