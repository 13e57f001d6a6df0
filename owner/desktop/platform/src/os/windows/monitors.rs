//! The monitors, and having Windows speak of them in physical pixels.

use windows::Win32::Foundation::{LPARAM, RECT};
use windows::Win32::Graphics::Gdi::{
    EnumDisplayMonitors, GetMonitorInfoW, HDC, HMONITOR, MONITORINFOEXW,
};
use windows::Win32::UI::HiDpi::*;
use windows::Win32::UI::WindowsAndMessaging::*;
use windows::core::BOOL;

use super::handle::Handle;
use crate::os::windows_rules::coordinates::between;
use crate::{Error, ErrorKind, Monitor, Rect, Result};

pub fn declare_awareness() {
    // SAFETY: takes a constant. It fails if the process has chosen already, which `PhysicalPixels` makes up for.
    _ = unsafe { SetProcessDpiAwarenessContext(DPI_AWARENESS_CONTEXT_PER_MONITOR_AWARE_V2) };
}

/// While it lives, this thread's coordinates are not scaled.
pub struct PhysicalPixels(DPI_AWARENESS_CONTEXT);

impl PhysicalPixels {
    pub fn enter() -> Self {
        // SAFETY: takes a constant.
        Self(unsafe { SetThreadDpiAwarenessContext(DPI_AWARENESS_CONTEXT_PER_MONITOR_AWARE_V2) })
    }
}

impl Drop for PhysicalPixels {
    fn drop(&mut self) {
        // SAFETY: this is what Windows returned, and a null one is refused.
        unsafe { SetThreadDpiAwarenessContext(self.0) };
    }
}

/// The window as its own program measures it, which is smaller where Windows scales it up.
pub fn unscaled_rect(window: Handle) -> Rect {
    // SAFETY: takes any handle, and then what Windows returned for it.
    let _restore = PhysicalPixels(unsafe {
        SetThreadDpiAwarenessContext(GetWindowDpiAwarenessContext(window.raw()))
    });
    window.outer_rect()
}

pub fn portable(rect: RECT) -> Rect {
    between(rect.left, rect.top, rect.right, rect.bottom)
}

pub fn virtual_screen() -> Rect {
    let metrics = [SM_XVIRTUALSCREEN, SM_YVIRTUALSCREEN, SM_CXVIRTUALSCREEN, SM_CYVIRTUALSCREEN];
    // SAFETY: takes a constant.
    let [x, y, w, h] = metrics.map(|metric| unsafe { GetSystemMetrics(metric) });
    Rect { x, y, w: w.unsigned_abs(), h: h.unsigned_abs() }
}

pub fn list() -> Result<Vec<Monitor>> {
    unsafe extern "system" fn collect(
        monitor: HMONITOR,
        _: HDC,
        _: *mut RECT,
        all: LPARAM,
    ) -> BOOL {
        // SAFETY: `all` is the vector below, which nothing else touches meanwhile.
        unsafe { &mut *(all.0 as *mut Vec<HMONITOR>) }.push(monitor);
        true.into()
    }
    let mut all = Vec::<HMONITOR>::new();
    // SAFETY: the callback runs only during this call.
    _ = unsafe { EnumDisplayMonitors(None, None, Some(collect), LPARAM(&raw mut all as isize)) };
    let monitors: Vec<_> = all.into_iter().filter_map(describe).collect();
    if monitors.is_empty() {
        return Err(Error::new(ErrorKind::NoDisplay, "Windows reports no monitor")
            .with_remedy("Ask the owner to connect one, or to connect by Remote Desktop."));
    }
    Ok(monitors)
}

fn describe(monitor: HMONITOR) -> Option<Monitor> {
    let mut info = MONITORINFOEXW::default();
    info.monitorInfo.cbSize = size_of::<MONITORINFOEXW>() as u32;
    let (mut dpi, mut vertical_dpi) = (USER_DEFAULT_SCREEN_DPI, 0);
    // SAFETY: the pointers are to locals, and the structure states that it is the longer kind.
    unsafe {
        GetMonitorInfoW(monitor, (&raw mut info).cast()).ok().ok()?;
        _ = GetDpiForMonitor(monitor, MDT_EFFECTIVE_DPI, &raw mut dpi, &raw mut vertical_dpi);
    }
    let device = String::from_utf16_lossy(info.szDevice.split(|&unit| unit == 0).next()?);
    Some(Monitor {
        name: device.trim_start_matches(r"\\.\").to_owned(),
        rect: portable(info.monitorInfo.rcMonitor),
        scale: f64::from(dpi.max(USER_DEFAULT_SCREEN_DPI)) / f64::from(USER_DEFAULT_SCREEN_DPI),
        primary: info.monitorInfo.dwFlags & MONITORINFOF_PRIMARY != 0,
    })
}
