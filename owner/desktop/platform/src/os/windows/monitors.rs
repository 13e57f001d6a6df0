//! The monitors, and the conversion between Windows's rectangles and the portable ones.

use adom_windows::monitors::{self, UNSCALED_DPI};

use crate::{Error, ErrorKind, Monitor, Rect, Result};

/// What Windows puts before a monitor's name, as in `\\.\DISPLAY1`.
const DEVICE_PREFIX: &str = r"\\.\";

pub fn list() -> Result<Vec<Monitor>> {
    let found = monitors::list();
    if found.is_empty() {
        return Err(Error::new(ErrorKind::NoDisplay, "Windows reports no monitor")
            .with_remedy("Ask the owner to connect one, or to connect by Remote Desktop."));
    }
    Ok(found.iter().map(describe).collect())
}

fn describe(monitor: &monitors::Monitor) -> Monitor {
    let dpi = monitor.dpi.max(UNSCALED_DPI);
    Monitor {
        name: monitor.device.trim_start_matches(DEVICE_PREFIX).to_owned(),
        rect: from_native(monitor.rect),
        scale: f64::from(dpi) / f64::from(UNSCALED_DPI),
        primary: monitor.is_primary,
    }
}

/// Returns the smallest rectangle that holds every monitor.
pub fn virtual_screen() -> Rect {
    from_native(monitors::virtual_screen())
}

pub fn from_native(rect: adom_windows::Rect) -> Rect {
    Rect { x: rect.x, y: rect.y, w: rect.w, h: rect.h }
}

pub fn to_native(rect: Rect) -> adom_windows::Rect {
    adom_windows::Rect { x: rect.x, y: rect.y, w: rect.w, h: rect.h }
}
