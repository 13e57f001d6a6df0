//! The lists of windows and of popups, in the portable form.
//!
//! `Window` here is Windows's own handle, and `crate::Window` is the portable description.

use adom_windows::process;
use adom_windows::window::Window;

use super::inspect::{self, VisibleWindow};
use crate::os::windows_rules::windows::app_name;
use crate::{Result, Surface};

/// Lists what a person would call the windows, topmost first.
pub fn windows() -> Result<Vec<crate::Window>> {
    let mut listed = inspect::visible_windows()?;
    listed.retain(|entry| entry.properties.is_listed());

    let focused = focused_among(&listed);
    Ok(listed.into_iter().map(|entry| describe(entry, focused)).collect())
}

/// Lists everything that is drawn, topmost first.
pub fn surfaces() -> Result<Vec<Surface>> {
    let focused = inspect::foreground();
    let mut surfaces = Vec::new();
    for entry in inspect::visible_windows()? {
        if !entry.properties.is_drawn() || entry.window.is_minimized() {
            continue;
        }
        let frame = entry.properties.rect;
        // Overlays and shadows let what lies below them show, and have no title bar.
        let is_opaque = entry.properties.has_caption && !entry.properties.is_click_through;
        let opaque = if is_opaque { Some(frame) } else { None };
        surfaces.push(Surface { window: describe(entry, focused), frame, opaque });
    }
    Ok(surfaces)
}

/// Finds the listed window that has the keyboard.
///
/// A floating tool palette is not listed, so the window that owns it stands for it.
fn focused_among(listed: &[VisibleWindow]) -> Option<Window> {
    let foreground = inspect::foreground()?;
    inspect::with_owners(foreground)
        .find(|&candidate| listed.iter().any(|entry| entry.window == candidate))
}

/// Lists a window's menus, tooltips and dialogs, bottom first.
pub fn popups(owner: Window) -> Result<Vec<crate::Window>> {
    let mut popups = Vec::new();
    for entry in inspect::visible_windows()?.into_iter().rev() {
        let window = entry.window;
        let is_candidate = window != owner && entry.properties.can_be_popup();
        if is_candidate && !window.is_minimized() && inspect::belongs_to(window, owner) {
            popups.push(describe(entry, inspect::foreground()));
        }
    }
    Ok(popups)
}

fn describe(entry: VisibleWindow, focused: Option<Window>) -> crate::Window {
    let VisibleWindow { window, properties } = entry;
    let pid = match window.process_id() {
        // The window has closed.
        0 => None,
        pid => Some(pid),
    };
    let app = match pid.and_then(process::executable) {
        Some(path) => app_name(&path).to_owned(),
        None => properties.class.clone(),
    };
    crate::Window {
        id: inspect::id_of(window),
        title: properties.title,
        class: Some(properties.class),
        app,
        pid,
        rect: properties.rect,
        focused: focused == Some(window),
        minimized: window.is_minimized(),
    }
}
