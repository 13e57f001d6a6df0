//! Lists the monitors that make up an X screen.

use adom_log::LogError;
use x11rb::protocol::randr::{self, ConnectionExt as _, MonitorInfo};
use x11rb::protocol::xproto::ConnectionExt;
use x11rb::resource_manager;

use super::display::Display;
use crate::{Monitor, Rect, Result};

/// The resolution that desktops set for a scale of 1, in dots per inch.
const UNSCALED_DPI: f64 = 96.0;
/// The first version of the RandR extension that lists monitors.
const RANDR_WITH_MONITORS: (u32, u32) = (1, 5);

/// Returns at least one monitor, of which at least one is primary.
pub fn list(display: &Display) -> Result<Vec<Monitor>> {
    let scale = scale(display)?;
    let mut monitors = Vec::new();
    for info in randr_monitors(display)? {
        monitors.push(describe(display, &info, scale)?);
    }

    // If the server lists no monitors, the whole screen counts as one.
    if monitors.is_empty() {
        let size = display.geometry(display.root)?;
        let rect = Rect { x: 0, y: 0, w: size.width.into(), h: size.height.into() };
        monitors.push(Monitor { name: "screen".into(), rect, scale, primary: true });
    }
    // X11 need not have a primary monitor, but callers are promised one.
    if !monitors.iter().any(|monitor| monitor.primary) {
        monitors[0].primary = true;
    }
    Ok(monitors)
}

fn describe(display: &Display, info: &MonitorInfo, scale: f64) -> Result<Monitor> {
    let name = display.connection.get_atom_name(info.name)?.reply()?.name;
    let rect = Rect {
        x: info.x.into(),
        y: info.y.into(),
        w: info.width.into(),
        h: info.height.into(),
    };
    Ok(Monitor {
        name: String::from_utf8_lossy(&name).into(),
        rect,
        scale,
        primary: info.primary,
    })
}

/// Returns the monitors that RandR lists, or none if the server cannot list them.
fn randr_monitors(display: &Display) -> Result<Vec<MonitorInfo>> {
    if !display.has_extension(randr::X11_EXTENSION_NAME)? {
        return Ok(Vec::new());
    }
    let (major, minor) = RANDR_WITH_MONITORS;
    let version = display.connection.randr_query_version(major, minor)?.reply()?;
    if (version.major_version, version.minor_version) < RANDR_WITH_MONITORS {
        return Ok(Vec::new());
    }

    let only_active = true;
    let reply = display
        .connection
        .randr_get_monitors(display.root, only_active)?
        .reply()?;
    Ok(reply.monitors)
}

/// Returns the one scale that X11 has for all monitors, which desktops set as a font resolution.
fn scale(display: &Display) -> Result<f64> {
    let Some(resources) = resource_manager::new_from_resource_manager(&display.connection)? else {
        return Ok(1.0);
    };
    let no_class = "";
    let dpi = resources
        .get_value::<f64>("Xft.dpi", no_class)
        .or_debug("cannot read Xft.dpi");
    match dpi.flatten() {
        Some(dpi) if dpi.is_finite() && dpi > 0.0 => Ok(dpi / UNSCALED_DPI),
        _ => Ok(1.0),
    }
}
