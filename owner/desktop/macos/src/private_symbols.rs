//! The two private functions of macOS that have no public equivalent.
//!
//! They are looked up while the program runs, so that it still starts if a later macOS drops them.

use std::ffi::{CStr, c_void};
use std::sync::LazyLock;

use libc::pid_t;
use objc2_application_services::{AXError, AXUIElement};

pub type GetWindow = unsafe extern "C" fn(element: &AXUIElement, number: &mut u32) -> AXError;
pub type GetResponsiblePid = unsafe extern "C" fn(pid: pid_t) -> pid_t;

/// The function that ties an accessibility element to its window's number.
pub static GET_WINDOW: LazyLock<Option<GetWindow>> = LazyLock::new(|| {
    let address = look_up(c"_AXUIElementGetWindow");
    // SAFETY: the function has this signature, and a null address becomes `None`.
    unsafe { std::mem::transmute::<*mut c_void, Option<GetWindow>>(address) }
});

/// The function that finds, for a given process, the process whose permissions apply to it.
pub static GET_RESPONSIBLE_PID: LazyLock<Option<GetResponsiblePid>> = LazyLock::new(|| {
    let address = look_up(c"responsibility_get_pid_responsible_for_pid");
    // SAFETY: the function has this signature, and a null address becomes `None`.
    unsafe { std::mem::transmute::<*mut c_void, Option<GetResponsiblePid>>(address) }
});

fn look_up(name: &CStr) -> *mut c_void {
    // SAFETY: the name ends in NUL.
    unsafe { libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr()) }
}
