//! Facts about processes.

use std::ffi::c_void;

use objc2::rc::autoreleasepool;
use objc2_app_kit::{NSApplicationActivationPolicy, NSRunningApplication, NSWorkspace};

use crate::os::macos_rules::refusals::Grantee;

pub fn executable(pid: i32) -> Option<String> {
    let mut path = [0u8; libc::PROC_PIDPATHINFO_MAXSIZE as usize];
    // SAFETY: the buffer has the length given.
    let length = unsafe { libc::proc_pidpath(pid, path.as_mut_ptr().cast(), path.len() as u32) };
    let path = path
        .get(..usize::try_from(length).ok()?)
        .filter(|path| !path.is_empty())?;
    Some(String::from_utf8_lossy(path).into_owned())
}

pub fn grantee() -> Grantee {
    type Responsible = unsafe extern "C" fn(libc::pid_t) -> libc::pid_t;
    // SAFETY: this private function has that signature, and a null address becomes `None`.
    let responsible = unsafe {
        let address =
            libc::dlsym(libc::RTLD_DEFAULT, c"responsibility_get_pid_responsible_for_pid".as_ptr());
        std::mem::transmute::<*mut c_void, Option<Responsible>>(address)
    };
    let own = std::process::id().cast_signed();
    // SAFETY: it takes any process id.
    let pid = responsible.map(|responsible| unsafe { responsible(own) });
    match pid.and_then(executable) {
        Some(path) if pid == Some(own) => Grantee::Itself(path),
        Some(path) => Grantee::Launcher(path),
        None => Grantee::Unknown,
    }
}

/// Whether it is an application with a place in the Dock, rather than a service.
pub fn is_regular_application(pid: i32) -> bool {
    autoreleasepool(|_| {
        NSRunningApplication::runningApplicationWithProcessIdentifier(pid)
            .is_some_and(|app| app.activationPolicy() == NSApplicationActivationPolicy::Regular)
    })
}

pub fn frontmost() -> Option<i32> {
    autoreleasepool(|_| {
        let application = NSWorkspace::sharedWorkspace().frontmostApplication()?;
        // One that has no process says -1.
        Some(application.processIdentifier()).filter(|&pid| pid > 0)
    })
}
