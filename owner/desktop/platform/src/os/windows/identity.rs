//! The title, application and icon that the taskbar shows for a window.

use adom_log::LogError;
use adom_windows::taskbar::{self, ShellProperties};
use adom_windows::window::Window;
use parking_lot::Mutex;

use super::errors::failed;
use super::inspect;
use super::waiting::{self, RESPONSE_TIMEOUT};
use crate::geometry::BYTES_PER_PIXEL;
use crate::{Error, ErrorKind, Icon, Result};

const MAX_ICON_SIDE: u32 = 1024;
const MAX_ICONS: usize = 256;

struct AssignedIcon {
    window: Window,
    _icon: taskbar::Icon,
}

/// The icons that windows have been given, oldest first. A window only borrows its icon, so the
/// icon is kept alive here.
#[derive(Default)]
pub struct IconStore(Mutex<Vec<AssignedIcon>>);

impl IconStore {
    /// Keeps a window's new icon, and frees its old one and those of the windows that have closed.
    fn keep(&self, window: Window, icon: taskbar::Icon) {
        let mut icons = self.0.lock();
        icons.retain(|assigned| assigned.window != window && assigned.window.exists());
        if icons.len() == MAX_ICONS {
            icons.remove(0);
        }
        icons.push(AssignedIcon { window, _icon: icon });
    }
}

/// Changes those parts of a window's identity that are given.
pub fn set(
    window: Window,
    title: Option<&str>,
    app_id: Option<&str>,
    icon: Option<&Icon>,
    icons: &IconStore,
) -> Result<()> {
    // The icon is made first, so that a bad one changes nothing.
    let icon = icon.map(make_icon).transpose()?;

    if let Some(app_id) = app_id {
        let app_id = app_id.to_owned();
        waiting::run_with_timeout(window, move || set_app_id(window, &app_id))?;
    }
    if let Some(icon) = icon {
        let has_answered = icon.send_to(window, RESPONSE_TIMEOUT);
        // Even a window that has not answered may take the icon later.
        icons.keep(window, icon);
        if !has_answered {
            return Err(refused(window, "icon"));
        }
    }
    if let Some(title) = title {
        set_title(window, title)?;
    }
    Ok(())
}

fn set_title(window: Window, title: &str) -> Result<()> {
    let old_title = inspect::title(window);
    let has_answered = window.send_title(title, RESPONSE_TIMEOUT);
    if !has_answered {
        return Err(refused(window, "title"));
    }

    let was_ignored = old_title != title && inspect::title(window) == old_title;
    if was_ignored {
        return Err(refused(window, "title"));
    }
    Ok(())
}

fn set_app_id(window: Window, app_id: &str) -> Result<()> {
    let shell = ShellProperties::open().map_err(|cause| failed("start COM", cause))?;
    let stored = shell
        .set_app_id(window, app_id)
        .or_debug("cannot set a window's application id");
    if stored.as_deref() == Some(app_id) {
        return Ok(());
    }

    let message = format!("the taskbar did not take that application id for {window}");
    Err(Error::new(ErrorKind::Unsupported, message)
        .with_remedy("Give at most 128 characters with no spaces, or leave it out."))
}

fn make_icon(icon: &Icon) -> Result<taskbar::Icon> {
    if !is_well_formed(icon) {
        let message = format!(
            "an icon needs sides of 1 to {MAX_ICON_SIDE} pixels, and four bytes for each pixel"
        );
        return Err(Error::new(ErrorKind::Failed, message));
    }

    let (pixels, _) = icon.rgba.as_chunks();
    let bgra: Vec<_> = pixels
        .iter()
        .flat_map(|&[red, green, blue, alpha]| [blue, green, red, alpha])
        .collect();
    taskbar::Icon::from_bgra(icon.width, icon.height, &bgra)
        .map_err(|cause| failed("make the icon", cause))
}

fn is_well_formed(icon: &Icon) -> bool {
    let valid_sides = 1..=MAX_ICON_SIDE;
    valid_sides.contains(&icon.width)
        && valid_sides.contains(&icon.height)
        && icon.rgba.len() == (icon.width * icon.height) as usize * BYTES_PER_PIXEL
}

fn refused(window: Window, part: &str) -> Error {
    Error::new(ErrorKind::Unsupported, format!("{window} did not accept the {part}"))
        .with_remedy("Try again if it was busy, or leave that out.")
}
