//! The finding of top-level windows, and what can be learned of them without asking their programs.
//!
//! A window's *owner* is the window that it is a dialog or popup of.

use adom_windows::window::{Window, WindowText};

use super::errors::failed;
use super::monitors::from_native;
use crate::os::windows_rules::windows::{WindowProperties, handle_number, ownership_chain};
use crate::{Error, ErrorKind, Point, Rect, Result, WindowId};

/// A window that is shown, with its properties at the time of the listing.
pub struct VisibleWindow {
    pub window: Window,
    pub properties: WindowProperties,
}

/// Finds the window that has an id, and fails if there is none.
pub fn find(id: WindowId) -> Result<Window> {
    match handle_number(id.0).map(Window::from_number) {
        Some(window) if window.exists() => Ok(window),
        _ => Err(Error::new(ErrorKind::WindowGone, format!("window {id} does not exist"))
            .with_remedy("List the windows again.")),
    }
}

/// Fails if the window has closed.
pub fn require_open(window: Window) -> Result<()> {
    find(id_of(window))?;
    Ok(())
}

pub fn id_of(window: Window) -> WindowId {
    WindowId(window.number().into())
}

/// Returns the top-level window that the user is working in.
pub fn foreground() -> Option<Window> {
    Window::foreground()?.root()
}

/// Returns the top-level window that a click at `point` would reach.
pub fn top_level_at(point: Point) -> Option<Window> {
    let innermost = Window::at(adom_windows::Point { x: point.x, y: point.y })?;
    if innermost == Window::desktop() {
        None
    } else {
        innermost.root()
    }
}

/// Lists the top-level windows that are shown, topmost first.
pub fn visible_windows() -> Result<Vec<VisibleWindow>> {
    let all = Window::top_levels().map_err(|cause| failed("list the windows", cause))?;
    let visible = all
        .into_iter()
        .filter(|window| window.is_visible())
        .map(|window| VisibleWindow { window, properties: properties(window) });
    Ok(visible.collect())
}

pub fn properties(window: Window) -> WindowProperties {
    let style = window.extended_style();
    WindowProperties {
        class: with_ellipsis_if_cut(window.class_name()),
        title: title(window),
        rect: visible_rect(window),
        is_visible: window.is_visible(),
        is_cloaked: window.is_cloaked(),
        is_tool: style.is_tool,
        is_app: style.is_app,
        has_caption: window.has_caption(),
        is_click_through: style.is_click_through,
    }
}

pub fn title(window: Window) -> String {
    with_ellipsis_if_cut(window.title())
}

fn with_ellipsis_if_cut(WindowText { text, is_cut }: WindowText) -> String {
    if is_cut { text + "…" } else { text }
}

/// Returns the visible area of a window. For a minimized window, it returns roughly the area that
/// the window will have once it is restored.
pub fn visible_rect(window: Window) -> Rect {
    if window.is_minimized() {
        return from_native(window.restored_rect());
    }
    let outer = outer_rect(window);
    // The drawn frame leaves out the invisible borders. It is empty where there is no compositor,
    // and the outer rectangle then stands in.
    from_native(window.frame_rect()).intersect(outer).unwrap_or(outer)
}

/// Returns a window's place with the invisible borders by which it is resized.
pub fn outer_rect(window: Window) -> Rect {
    from_native(window.outer_rect())
}

/// Says whether `window` is `owner` itself, or one of its popups or dialogs at any depth.
pub fn belongs_to(window: Window, owner: Window) -> bool {
    with_owners(window).any(|candidate| candidate == owner)
}

/// Returns the window, then its owner, then that one's owner, and so on.
pub fn with_owners(window: Window) -> impl Iterator<Item = Window> {
    ownership_chain(window, |&window| owner_of(window))
}

fn owner_of(window: Window) -> Option<Window> {
    let named_owner = window.owner().and_then(Window::root);
    let owner = named_owner.or_else(|| implied_owner(window))?;
    if owner == window { None } else { Some(owner) }
}

/// Finds the owner of a menu or a tooltip that names no owner, by the state of its thread.
fn implied_owner(window: Window) -> Option<Window> {
    if !properties(window).is_transient() {
        return None;
    }
    let thread = window.thread_state()?;
    // The owner is the window whose menu is open, or else the thread's active window.
    let menu_owner = thread.menu_owner.and_then(Window::root);
    menu_owner.or_else(|| thread.active?.root())
}
