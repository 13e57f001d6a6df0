//! Answers questions about sway's windows, in the desktop's physical pixels.
//!
//! sway calls a window a [`View`], and places it in logical units. [`Outputs`] describes the
//! monitors, and converts those units to pixels.

use super::ipc::Ipc;
use super::tree::{self, View};
use crate::os::linux::wayland::outputs::Outputs;
use crate::{Error, ErrorKind, Point, Rect, Result, Surface, Window, WindowId};

/// Returns whether the compositor is sway, and answers on its control socket.
pub fn is_running() -> bool {
    Ipc::connect().is_ok()
}

/// Describes the windows, topmost first.
pub fn list() -> Result<Vec<Window>> {
    let views = Ipc::connect()?.views()?;
    let outputs = Outputs::current()?;
    Ok(views.into_iter().map(|view| describe(view, &outputs)).collect())
}

/// Describes the windows that are on the screen, topmost first. sway does not list their menus.
pub fn surfaces() -> Result<Vec<Surface>> {
    let mut views = Ipc::connect()?.views()?;
    views.retain(|view| view.is_visible);
    let outputs = Outputs::current()?;

    let mut surfaces = Vec::new();
    for view in views {
        let frame = outputs.to_physical(view.frame);
        let window = describe(view, &outputs);
        surfaces.push(Surface { opaque: Some(window.rect), window, frame });
    }
    Ok(surfaces)
}

/// Returns the topmost window whose frame holds a point.
pub fn window_at(point: Point) -> Result<Option<WindowId>> {
    let views = Ipc::connect()?.views()?;
    let outputs = Outputs::current()?;
    let topmost = views
        .iter()
        .filter(|view| view.is_visible)
        .find(|view| outputs.to_physical(view.frame).contains(point));
    Ok(topmost.map(|view| view.id))
}

/// Returns the window that has the keyboard focus, if any has.
pub fn focused() -> Result<Option<WindowId>> {
    Ipc::connect()?.focused()
}

/// Fails if there is no window with this id.
pub fn require_exists(id: WindowId) -> Result<()> {
    Ipc::connect()?.view(id)?;
    Ok(())
}

/// Returns the area of a window's content, or fails unless all of that can be seen.
pub fn uncovered_area(id: WindowId) -> Result<Rect> {
    let views = Ipc::connect()?.views()?;
    let index = views
        .iter()
        .position(|view| view.id == id)
        .ok_or_else(|| tree::window_gone(id))?;
    let view = &views[index];
    let views_above = &views[..index];

    let is_covered = views_above
        .iter()
        .any(|above| above.frame.intersect(view.content).is_some());
    if is_covered || !view.is_visible {
        let message =
            format!("window {id} is covered or out of sight, and Wayland has no picture of it");
        return Err(Error::new(ErrorKind::Covered, message)
            .with_remedy("Bring it to the front, or read it with desktop_snapshot."));
    }
    Ok(Outputs::current()?.to_physical(view.content))
}

fn describe(view: View, outputs: &Outputs) -> Window {
    Window {
        id: view.id,
        title: view.title,
        class: Some(view.app.clone()),
        app: view.app,
        pid: view.pid,
        rect: outputs.to_physical(view.content),
        focused: view.is_focused,
        minimized: view.is_in_scratchpad,
    }
}
