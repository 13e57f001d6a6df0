//! The window server's list of everything that it draws.
//!
//! Each entry is a [`Surface`]: a window, a menu, a shadow or the like.

use adom_macos::window_list::{self, Scope, WindowInfo};

use super::displays::to_whole_points;
use super::errors::window_gone;
use crate::os::macos_rules::stack::Surface;
use crate::{Error, ErrorKind, Result, WindowId};

/// Lists what is on the screen, topmost first.
pub fn on_screen() -> Result<Vec<Surface>> {
    list(Scope::OnScreen)
}

/// Lists minimized windows, windows on other Spaces (virtual desktops), and many windows that were
/// closed or never shown.
pub fn off_screen() -> Result<Vec<Surface>> {
    let mut surfaces = list(Scope::All)?;
    surfaces.retain(|surface| !surface.is_on_screen);
    Ok(surfaces)
}

/// Finds a surface by its id. The short list of what is on the screen is tried first.
pub fn find(id: WindowId) -> Result<Surface> {
    for scope in [Scope::OnScreen, Scope::All] {
        let found = list(scope)?.into_iter().find(|surface| surface.window_id() == id);
        if let Some(surface) = found {
            return Ok(surface);
        }
    }
    Err(window_gone(id))
}

fn list(scope: Scope) -> Result<Vec<Surface>> {
    let entries = window_list::list(scope)
        .ok_or_else(|| Error::new(ErrorKind::NoDisplay, "the window server cannot be reached"))?;
    Ok(entries.iter().filter_map(to_surface).collect())
}

fn to_surface(entry: &WindowInfo) -> Option<Surface> {
    Some(Surface {
        points: to_whole_points(entry.bounds()?),
        id: entry.number()?,
        pid: entry.owner_pid()?,
        app: entry.owner_name().unwrap_or_default(),
        title: entry.title().unwrap_or_default(),
        layer: entry.layer()?,
        is_transparent: entry.alpha() == Some(0.0),
        is_on_screen: entry.is_on_screen(),
    })
}
