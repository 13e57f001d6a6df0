//! The monitors, and the virtual screen that they make up.

use adom_log::LogError;
use adom_os::win32::text_before_nul;
use windows::Win32::Foundation::{LPARAM, RECT};
use windows::Win32::Graphics::Gdi::{
    EnumDisplayMonitors, GetMonitorInfoW, HDC, HMONITOR, MONITORINFOEXW,
};
use windows::Win32::UI::HiDpi::{GetDpiForMonitor, MDT_EFFECTIVE_DPI};
use windows::Win32::UI::WindowsAndMessaging::{
    GetSystemMetrics, MONITORINFOF_PRIMARY, SM_CXVIRTUALSCREEN, SM_CYVIRTUALSCREEN,
    SM_XVIRTUALSCREEN, SM_YVIRTUALSCREEN, SYSTEM_METRICS_INDEX, USER_DEFAULT_SCREEN_DPI,
};
use windows::core::BOOL;

use crate::geometry::Rect;

/// The dots per inch of a monitor that is not scaled.
pub const UNSCALED_DPI: u32 = USER_DEFAULT_SCREEN_DPI;

/// A monitor that shows a part of the desktop.
pub struct Monitor {
    /// The device's name, such as `\\.\DISPLAY1`.
    pub device: String,
    /// The monitor's place in the virtual screen.
    pub rect: Rect,
    /// The dots per inch that the owner's scale setting amounts to.
    pub dpi: u32,
    /// Whether this monitor holds the origin of the coordinates.
    pub is_primary: bool,
}

/// Lists the monitors. A session that has no screen attached has none.
pub fn list() -> Vec<Monitor> {
    let mut handles = Vec::<HMONITOR>::new();
    let address = LPARAM(&raw mut handles as isize);
    // SAFETY: the callback gets the vector that it expects, and runs only during this call.
    let is_listed = unsafe { EnumDisplayMonitors(None, None, Some(push_monitor), address) };
    is_listed.ok().or_warn("cannot list the monitors");

    handles.into_iter().filter_map(describe).collect()
}

/// Returns the smallest rectangle that holds every monitor.
pub fn virtual_screen() -> Rect {
    Rect {
        x: metric(SM_XVIRTUALSCREEN),
        y: metric(SM_YVIRTUALSCREEN),
        w: metric(SM_CXVIRTUALSCREEN).unsigned_abs(),
        h: metric(SM_CYVIRTUALSCREEN).unsigned_abs(),
    }
}

fn metric(index: SYSTEM_METRICS_INDEX) -> i32 {
    // SAFETY: the call takes only a number.
    unsafe { GetSystemMetrics(index) }
}

/// Adds a monitor to a list, and asks for the next one.
///
/// # Safety
///
/// `list` must be the address of a `Vec<HMONITOR>` that nothing else is using.
unsafe extern "system" fn push_monitor(
    monitor: HMONITOR,
    _context: HDC,
    _rect: *mut RECT,
    list: LPARAM,
) -> BOOL {
    // SAFETY: the caller vouches for the address.
    let list = unsafe { &mut *(list.0 as *mut Vec<HMONITOR>) };
    list.push(monitor);
    true.into()
}

/// Reads a monitor's details, or returns `None` if it has just been unplugged.
fn describe(monitor: HMONITOR) -> Option<Monitor> {
    let mut info = MONITORINFOEXW::default();
    info.monitorInfo.cbSize = size_of::<MONITORINFOEXW>() as u32;
    // SAFETY: the structure is a local, and its `cbSize` says that it is a `MONITORINFOEXW`.
    let is_read = unsafe { GetMonitorInfoW(monitor, (&raw mut info).cast()) };
    if !is_read.as_bool() {
        return None;
    }

    // Windows gives a horizontal and a vertical DPI. They are always equal, so only one is kept.
    let mut dpi = UNSCALED_DPI;
    let mut vertical_dpi = 0;
    // SAFETY: the pointers are to locals.
    unsafe { GetDpiForMonitor(monitor, MDT_EFFECTIVE_DPI, &raw mut dpi, &raw mut vertical_dpi) }
        .or_debug("cannot read a monitor's scale");

    Some(Monitor {
        device: text_before_nul(&info.szDevice),
        rect: Rect::from_edges(info.monitorInfo.rcMonitor),
        dpi,
        is_primary: info.monitorInfo.dwFlags & MONITORINFOF_PRIMARY != 0,
    })
}
