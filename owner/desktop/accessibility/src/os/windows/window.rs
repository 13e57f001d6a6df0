//! What the window system itself knows of windows. A hung application cannot delay these answers.
//!
//! A [`Host`] is a window's handle together with its process, since Windows reuses handles.

use std::path::Path;

use adom_log::LogError;
use adom_windows::process;
use adom_windows::window::Window;

use super::errors::elevated;
use crate::os::failures::{gone, unsupported};
use crate::os::windows_rules::address::{Host, Part};
use crate::{Rect, Result, TopLevel};

/// Pairs a window with its process, whose id is 0 if the window has closed.
pub fn host_of(window: Window) -> Host {
    Host { window: window.number(), pid: window.process_id() }
}

pub fn of_host(host: Host) -> Window {
    Window::from_number(host.window)
}

/// Converts a rectangle, or returns `None` if it is empty.
pub fn non_empty_rect(rect: adom_windows::Rect) -> Option<Rect> {
    let adom_windows::Rect { x, y, w, h } = rect;
    if w > 0 && h > 0 {
        Some(Rect { x, y, w, h })
    } else {
        None
    }
}

/// Says whether this is a window in its own right, and not a control, menu, tooltip or palette.
pub fn is_top_level(window: Window) -> bool {
    let style = window.extended_style();
    if window.is_child() {
        return false;
    }
    // A tool window, such as a palette, counts only if it asks for a taskbar button.
    let asks_for_taskbar_button = style.is_app;
    asks_for_taskbar_button || !style.is_tool
}

/// Lists the visible top-level windows of the process `pid`, or of every process.
pub fn top_levels(pid: Option<u32>) -> Vec<Host> {
    let all_windows = Window::top_levels().or_warn("cannot list the windows");
    let mut hosts = Vec::new();
    for window in all_windows.unwrap_or_default() {
        let host = host_of(window);
        let is_wanted = pid.is_none() || pid == Some(host.pid);
        // A cloaked window is one that the compositor hides, as on another virtual desktop.
        if is_wanted && window.is_visible() && is_top_level(window) && !window.is_cloaked() {
            hosts.push(host);
        }
    }
    hosts
}

pub fn describe(host: Host) -> TopLevel {
    let window = of_host(host);
    let rect = if window.is_minimized() {
        None
    } else {
        non_empty_rect(window.outer_rect())
    };
    TopLevel {
        id: host.id(Part::Window),
        window: Some(host.window.into()),
        title: window.title().text,
        app: app_name(host.pid).unwrap_or_default(),
        pid: Some(host.pid),
        rect,
        active: Window::foreground() == Some(window),
    }
}

fn app_name(pid: u32) -> Option<String> {
    let executable = process::executable(pid)?;
    let name = Path::new(&executable).file_stem()?.to_str()?;
    Some(name.to_owned())
}

/// Fails if the window has closed, even if its handle now belongs to a window of another process.
pub fn require_open(host: Host) -> Result<()> {
    let is_open = host.pid != 0 && of_host(host).process_id() == host.pid;
    if is_open { Ok(()) } else { Err(gone()) }
}

/// Fails if the window has closed, or its program has more rights than this one.
///
/// For a program with more rights, UI Automation would show an empty frame and report no error.
pub fn require_accessible(host: Host) -> Result<()> {
    require_open(host)?;
    if of_host(host).is_elevated() {
        Err(elevated())
    } else {
        Ok(())
    }
}

/// Fails while the window has a modal dialog. Such a dialog blocks a real click, but it would not
/// block a command that we post.
pub fn require_no_dialog(host: Host) -> Result<()> {
    if of_host(host).is_disabled() {
        return Err(unsupported("the window is waiting for an answer to a dialog"));
    }
    Ok(())
}
