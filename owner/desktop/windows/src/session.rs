//! The login session, window station and desktop that this process runs in.
//!
//! A window station holds a session's desktops. A desktop, in Windows's sense, is a set of windows
//! such as the ordinary screen or the sign-in screen, and only one gets input at a time.

use adom_log::LogError;
use adom_os::win32::text_before_nul;
use windows::Win32::Foundation::HANDLE;
use windows::Win32::System::RemoteDesktop::{
    WTS_CURRENT_SESSION, WTS_SESSIONSTATE_LOCK, WTSDisconnected, WTSFreeMemory, WTSINFOEXW,
    WTSQuerySessionInformationW, WTSSessionInfoEx,
};
use windows::Win32::System::StationsAndDesktops::{
    CloseDesktop, DESKTOP_CONTROL_FLAGS, DESKTOP_READOBJECTS, GetProcessWindowStation,
    GetThreadDesktop, GetUserObjectInformationW, OpenInputDesktop, UOI_NAME,
};
use windows::Win32::System::Threading::GetCurrentThreadId;
use windows::core::PWSTR;

const MAX_NAME_UNITS: usize = 128;

/// Whether anybody is at the login session.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SessionState {
    /// The session has no screen, as after a Remote Desktop client has left.
    Disconnected,
    /// The session shows its lock screen.
    Locked,
    /// The session is neither disconnected nor locked.
    Open,
}

/// Reads the state of this process's session, or returns `None` if Windows does not say.
pub fn state() -> Option<SessionState> {
    let info = read_session_info()?;
    // The level is the version of the structure, and Windows defines only the first.
    if info.Level != 1 {
        return None;
    }
    // SAFETY: the level says that this is the member of the union that was filled.
    let details = unsafe { info.Data.WTSInfoExLevel1 };

    if details.SessionState == WTSDisconnected {
        Some(SessionState::Disconnected)
    } else if details.SessionFlags == WTS_SESSIONSTATE_LOCK.cast_signed() {
        Some(SessionState::Locked)
    } else {
        Some(SessionState::Open)
    }
}

fn read_session_info() -> Option<WTSINFOEXW> {
    let mut buffer = PWSTR::null();
    let mut size = 0;
    // SAFETY: the pointers are to locals.
    let outcome = unsafe {
        WTSQuerySessionInformationW(
            None,
            WTS_CURRENT_SESSION,
            WTSSessionInfoEx,
            &raw mut buffer,
            &raw mut size,
        )
    };
    outcome.or_debug("cannot read the session's state")?;

    let mut info = None;
    if size as usize >= size_of::<WTSINFOEXW>() {
        // SAFETY: Windows has filled the buffer with this structure, and it is large enough.
        info = Some(unsafe { buffer.0.cast::<WTSINFOEXW>().read_unaligned() });
    }
    // SAFETY: Windows allocated the buffer, and it is not used again.
    unsafe { WTSFreeMemory(buffer.0.cast()) };
    info
}

/// Returns the name of this process's window station, such as `WinSta0`.
pub fn window_station_name() -> Option<String> {
    // SAFETY: the call takes no arguments, and the handle is not ours to close.
    let station = unsafe { GetProcessWindowStation() }.ok()?;
    object_name(HANDLE(station.0))
}

/// Says whether this thread's desktop is the one that gets the owner's input.
///
/// It is not while Windows shows a secure screen, such as a User Account Control prompt.
pub fn has_input_desktop() -> bool {
    let no_flags = DESKTOP_CONTROL_FLAGS(0);
    let is_inheritable = false;
    // SAFETY: the call takes only constants.
    let opened = unsafe { OpenInputDesktop(no_flags, is_inheritable, DESKTOP_READOBJECTS) };
    let Ok(input_desktop) = opened else { return false };
    let input_name = object_name(HANDLE(input_desktop.0));
    // SAFETY: the handle is ours, and is not used again.
    unsafe { CloseDesktop(input_desktop) }.or_debug("cannot close a desktop's handle");

    // SAFETY: the call takes only a number, and the handle is not ours to close.
    let own_desktop = unsafe { GetThreadDesktop(GetCurrentThreadId()) };
    let Ok(own_desktop) = own_desktop else { return false };
    object_name(HANDLE(own_desktop.0)) == input_name
}

/// Reads the name of a window station or a desktop.
fn object_name(object: HANDLE) -> Option<String> {
    let mut name = [0u16; MAX_NAME_UNITS];
    let size = size_of_val(&name) as u32;
    // SAFETY: the buffer comes with its size in bytes.
    unsafe {
        GetUserObjectInformationW(object, UOI_NAME, Some(name.as_mut_ptr().cast()), size, None)
    }
    .ok()?;
    Some(text_before_nul(&name))
}
