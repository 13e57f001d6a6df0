//! What the window system itself knows of windows, which no hung application can hold up.
//!
//! Windows checks every window handle that it is given, so a stale one makes a call fail and no worse.

use std::path::Path;
use std::time::Duration;

use windows::Win32::Foundation::{ERROR_ACCESS_DENIED, HWND, LPARAM, RECT, WPARAM};
use windows::Win32::Graphics::Dwm::{DWMWA_CLOAKED, DwmGetWindowAttribute};
use windows::Win32::System::Threading::{
    OpenProcess, PROCESS_NAME_WIN32, PROCESS_QUERY_LIMITED_INFORMATION, QueryFullProcessImageNameW,
};
use windows::Win32::UI::WindowsAndMessaging::*;
use windows::core::{BOOL, Owned, PWSTR, w};

use super::errors::gone;
use crate::os::windows_rules::address::{Host, Part};
use crate::os::windows_rules::control::unsupported;
use crate::{Error, ErrorKind, Rect, Result, TopLevel};

/// Only 32 bits of a window handle count, on every kind of Windows, which widens it with its sign.
pub fn raw(window: u32) -> HWND {
    HWND(window.cast_signed() as isize as _)
}

/// The process is 0 if the window has gone.
pub fn host(window: HWND) -> Host {
    let mut pid = 0;
    // SAFETY: the pointer is to a local.
    unsafe { GetWindowThreadProcessId(window, Some(&raw mut pid)) };
    Host { window: window.0 as usize as u32, pid }
}

pub fn portable(RECT { left, top, right, bottom }: RECT) -> Option<Rect> {
    (right > left && bottom > top).then(|| Rect {
        x: left,
        y: top,
        w: right.abs_diff(left),
        h: bottom.abs_diff(top),
    })
}

fn has_style(window: u32, style: WINDOW_STYLE) -> bool {
    // SAFETY: takes any handle.
    WINDOW_STYLE(unsafe { GetWindowLongW(raw(window), GWL_STYLE) }.cast_unsigned()).contains(style)
}

fn is_tool(window: u32) -> bool {
    // SAFETY: takes any handle.
    let style =
        WINDOW_EX_STYLE(unsafe { GetWindowLongW(raw(window), GWL_EXSTYLE) }.cast_unsigned());
    style.contains(WS_EX_TOOLWINDOW) && !style.contains(WS_EX_APPWINDOW)
}

/// Not a control, a menu, a tooltip or a palette.
pub fn is_top_level(window: u32) -> bool {
    !has_style(window, WS_CHILD) && !is_tool(window)
}

pub fn is_framed(window: u32) -> bool {
    is_top_level(window) && has_style(window, WS_CAPTION)
}

fn is_cloaked(window: u32) -> bool {
    let mut cloaked = 0u32;
    // SAFETY: the pointer is to a local of the size given.
    _ = unsafe {
        DwmGetWindowAttribute(
            raw(window),
            DWMWA_CLOAKED,
            (&raw mut cloaked).cast(),
            size_of::<u32>() as u32,
        )
    };
    cloaked != 0
}

pub fn top_levels(pid: Option<u32>) -> Vec<Host> {
    unsafe extern "system" fn collect(window: HWND, all: LPARAM) -> BOOL {
        // SAFETY: `all` is the vector below, which nothing else touches meanwhile.
        unsafe { &mut *(all.0 as *mut Vec<Host>) }.push(host(window));
        true.into()
    }
    let mut all = Vec::<Host>::new();
    // SAFETY: the callback runs only during this call.
    _ = unsafe { EnumWindows(Some(collect), LPARAM(&raw mut all as isize)) };
    all.retain(|&Host { window, pid: own }| {
        pid.is_none_or(|pid| pid == own)
            && has_style(window, WS_VISIBLE)
            && is_top_level(window)
            && !is_cloaked(window)
    });
    all
}

pub fn describe(host: Host) -> TopLevel {
    let (window, mut title, mut rect) = (raw(host.window), [0; 1025], RECT::default());
    // SAFETY: the pointers are to locals, and the buffer's length goes with it.
    let (length, foreground) = unsafe {
        _ = GetWindowRect(window, &raw mut rect);
        (InternalGetWindowText(window, &mut title), GetForegroundWindow())
    };
    TopLevel {
        id: host.id(Part::Window),
        window: Some(host.window.into()),
        title: String::from_utf16_lossy(title.get(..length as usize).unwrap_or_default()),
        app: app(host.pid).unwrap_or_default(),
        pid: Some(host.pid),
        rect: portable(rect).filter(|_| !has_style(host.window, WS_MINIMIZE)),
        active: foreground == window,
    }
}

fn app(pid: u32) -> Option<String> {
    let mut path = [0; 1024];
    let mut length = path.len() as u32;
    // SAFETY: the process handle is ours to close, and `length` is the buffer's.
    unsafe {
        let process = Owned::new(OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION, false, pid).ok()?);
        QueryFullProcessImageNameW(
            *process,
            PROCESS_NAME_WIN32,
            PWSTR(path.as_mut_ptr()),
            &raw mut length,
        )
        .ok()?;
    }
    Some(
        Path::new(&String::from_utf16_lossy(path.get(..length as usize)?))
            .file_stem()?
            .to_str()?
            .to_owned(),
    )
}

pub fn require_existing(expected: Host) -> Result<()> {
    if expected.pid != 0 && host(raw(expected.window)) == expected {
        Ok(())
    } else {
        Err(gone())
    }
}

/// Of a program with more rights, UI Automation shows an empty frame and no error. A message that means
/// nothing to any program is refused outright.
pub fn require_within_reach(host: Host) -> Result<()> {
    require_existing(host)?;
    // SAFETY: the name is a constant.
    match post(raw(host.window), unsafe { RegisterWindowMessageW(w!("AdomBridgeProbe")) }, 0, 0) {
        Err(error) if error.kind == ErrorKind::Elevated => Err(error),
        _ => Ok(()),
    }
}

/// A posted command would get past the modal dialog that stops a person's click.
pub fn require_no_dialog(host: Host) -> Result<()> {
    if has_style(host.window, WS_DISABLED) {
        return Err(unsupported("the window is waiting for an answer to a dialog"));
    }
    Ok(())
}

/// For messages that carry no pointers.
pub fn post(window: HWND, message: u32, first: usize, second: isize) -> Result<()> {
    // SAFETY: nothing of this process is read or written.
    match unsafe { PostMessageW(Some(window), message, WPARAM(first), LPARAM(second)) } {
        Err(error) if error.code() == ERROR_ACCESS_DENIED.to_hresult() => {
            Err(Error::new(ErrorKind::Elevated, "the application has more rights than Adom Bridge"))
        }
        posted => Ok(posted?),
    }
}

/// For messages that carry no pointers. Says whether it was answered in time.
pub fn send(host: Host, message: u32, first: usize, second: isize, patience: Duration) -> bool {
    let (window, milliseconds) = (raw(host.window), patience.as_millis() as u32);
    // SAFETY: nothing of this process is read or written.
    unsafe {
        SendMessageTimeoutW(
            window,
            message,
            WPARAM(first),
            LPARAM(second),
            SMTO_ABORTIFHUNG,
            milliseconds,
            None,
        )
    }
    .0 != 0
}

pub fn answers_within(host: Host, patience: Duration) -> bool {
    send(host, WM_NULL, 0, 0, patience)
}
