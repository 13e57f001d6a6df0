//! Finds the application that input to a window, a dialog or a menu would drive.

use adom_log::LogError;

use crate::adapter::Adapter;
use crate::{Applications, Error, ErrorKind, Restriction, Result, Window, WindowId};

/// Whose a window is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Ownership {
    /// The application's name, in lower case. A dialog counts for the window that it belongs to,
    /// even if another program draws it.
    pub application: String,
    /// Whether the window is a dialog or a menu.
    pub is_dialog: bool,
    /// Why input to the window takes full control, if it does.
    pub restriction: Option<Restriction>,
    /// The process that draws the window, if that is known.
    pub pid: Option<u32>,
}

/// Finds out whose a window or a popup is.
pub(crate) fn of_window(
    adapter: &dyn Adapter,
    applications: &Applications,
    id: WindowId,
) -> Result<Ownership> {
    let listed = adapter.list()?;
    let window = match listed.iter().find(|window| window.id == id) {
        Some(window) => window.clone(),
        None => find_popup(adapter, id)?,
    };
    let own_restriction = applications.restriction_of_process(&window.app, window.pid);

    let Some(parent) = find_parent(adapter, &listed, id) else {
        return Ok(Ownership {
            application: window.app.trim().to_lowercase(),
            is_dialog: adapter.is_dialog(id)?,
            restriction: own_restriction,
            pid: window.pid,
        });
    };
    // A file chooser is its parent's to use, but a dialog that asks for a password is not.
    let restriction = match own_restriction {
        None | Some(Restriction::Anonymous) => {
            applications.restriction_of_process(&parent.app, parent.pid)
        }
        restricted => restricted,
    };
    Ok(Ownership {
        application: parent.app.trim().to_lowercase(),
        is_dialog: true,
        restriction,
        pid: window.pid,
    })
}

fn find_popup(adapter: &dyn Adapter, id: WindowId) -> Result<Window> {
    let surfaces = adapter.surfaces()?;
    match surfaces.into_iter().find(|surface| surface.window.id == id) {
        Some(surface) => Ok(surface.window),
        None => Err(Error::new(ErrorKind::WindowGone, format!("there is no window {id}"))),
    }
}

/// Finds the lowest of the windows that `id` belongs to, which is the first in a chain of dialogs.
fn find_parent<'a>(
    adapter: &dyn Adapter,
    topmost_first: &'a [Window],
    id: WindowId,
) -> Option<&'a Window> {
    for candidate in topmost_first.iter().rev() {
        if candidate.id == id {
            continue;
        }
        let belongs = adapter.belongs_to(Some(id), candidate.id);
        if belongs.or_debug("cannot tell whether a window has a dialog") == Some(true) {
            return Some(candidate);
        }
    }
    None
}
