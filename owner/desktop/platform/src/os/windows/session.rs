//! Whether the owner's desktop is there to be seen and driven.

use windows::Win32::Foundation::HANDLE;
use windows::Win32::System::RemoteDesktop::*;
use windows::Win32::System::StationsAndDesktops::*;
use windows::Win32::System::Threading::GetCurrentThreadId;
use windows::core::PWSTR;

use crate::{Error, ErrorKind, Result};

/// The only window station that has a screen.
const INTERACTIVE_STATION: &str = "WinSta0";

pub fn require_interactive() -> Result<()> {
    // SAFETY: takes no arguments, and the handle is not ours to close.
    let station = unsafe { GetProcessWindowStation() }
        .ok()
        .and_then(|station| name(HANDLE(station.0)));
    if station.is_some_and(|station| !station.eq_ignore_ascii_case(INTERACTIVE_STATION)) {
        return Err(Error::new(ErrorKind::NoDisplay, "a service or an SSH session has no desktop")
            .with_remedy("Start Adom Bridge from the owner's desktop, or at sign-in with `adom-bridge service install`."));
    }
    Ok(())
}

pub fn require_unlocked() -> Result<()> {
    // The lock screen's picture is on the ordinary desktop, so both questions are needed.
    let (message, remedy) = match state() {
        Some(state) if state.SessionState == WTSDisconnected => {
            ("the Windows session is disconnected", "Ask the owner to sign in to it again.")
        }
        Some(state) if state.SessionFlags == WTS_SESSIONSTATE_LOCK.cast_signed() => {
            ("the Windows session is locked", "Ask the owner to unlock it.")
        }
        _ if !has_input_desktop() => (
            "Windows is showing a secure screen, such as a User Account Control prompt",
            "Only the owner can answer it. Ask them to, then try again.",
        ),
        _ => return Ok(()),
    };
    Err(Error::new(ErrorKind::Locked, message).with_remedy(remedy))
}

fn state() -> Option<WTSINFOEX_LEVEL1_W> {
    let (mut buffer, mut size) = (PWSTR::null(), 0);
    // SAFETY: the buffer is read only if it is large enough, as the level that it names, and then freed once.
    unsafe {
        WTSQuerySessionInformationW(
            None,
            WTS_CURRENT_SESSION,
            WTSSessionInfoEx,
            &raw mut buffer,
            &raw mut size,
        )
        .ok()?;
        let info = (size as usize >= size_of::<WTSINFOEXW>())
            .then(|| buffer.0.cast::<WTSINFOEXW>().read_unaligned());
        WTSFreeMemory(buffer.0.cast());
        info.filter(|info| info.Level == 1)
            .map(|info| info.Data.WTSInfoExLevel1)
    }
}

fn has_input_desktop() -> bool {
    // SAFETY: the opened desktop is closed once, and the thread's own is not ours to close.
    unsafe {
        let Ok(input) = OpenInputDesktop(DESKTOP_CONTROL_FLAGS(0), false, DESKTOP_READOBJECTS)
        else {
            return false;
        };
        let shown = name(HANDLE(input.0));
        _ = CloseDesktop(input);
        GetThreadDesktop(GetCurrentThreadId()).is_ok_and(|own| name(HANDLE(own.0)) == shown)
    }
}

fn name(object: HANDLE) -> Option<String> {
    let mut name = [0u16; 128];
    // SAFETY: the buffer is a local of the size given.
    unsafe {
        GetUserObjectInformationW(
            object,
            UOI_NAME,
            Some(name.as_mut_ptr().cast()),
            size_of_val(&name) as u32,
            None,
        )
    }
    .ok()?;
    name.split(|&unit| unit == 0).next().map(String::from_utf16_lossy)
}
