//! Changes windows. The window manager decides on most changes, so each change is requested and
//! then confirmed.
//!
//! `state` maximizes, minimizes and closes, `placement` moves and restacks, and `identity` sets the
//! title and icon. `target` holds the steps that they share.

mod identity;
mod placement;
mod state;
mod target;

use x11rb::protocol::xproto::{EventMask, Window};

use self::target::Target;
use super::display::Display;
use super::window_manager;
use crate::{Result, WindowChange};

/// Changes a window, and returns once the change has happened.
pub fn apply(display: &Display, window: Window, change: &WindowChange) -> Result<()> {
    // To confirm a change, we look at the window again after each event. So we subscribe to the
    // events about this window's state and place, and to those about the other windows.
    display.subscribe(window, EventMask::PROPERTY_CHANGE | EventMask::STRUCTURE_NOTIFY)?;
    display.subscribe(display.root, EventMask::PROPERTY_CHANGE | EventMask::SUBSTRUCTURE_NOTIFY)?;

    let target = Target { display, window };
    match change {
        WindowChange::Maximize => {
            state::show(target)?;
            state::maximize(target)?;
        }
        WindowChange::Restore => {
            state::show(target)?;
            state::unmaximize(target)?;
        }
        WindowChange::Minimize | WindowChange::Hide => state::minimize(target)?,
        WindowChange::Show => state::show(target)?,
        // The application gets this request directly, so there is no window manager to wait for.
        WindowChange::Close => return state::close(target),
        WindowChange::Attention(true) => state::demand_attention(target)?,
        WindowChange::Attention(false) => state::stop_demanding_attention(target)?,
        WindowChange::Bottom => placement::lower(target)?,
        WindowChange::Bounds(bounds) => placement::set_bounds(target, *bounds)?,
        WindowChange::Identity { title, app_id, icon } => {
            identity::set(target, title.as_deref(), app_id.as_deref(), icon.as_ref())?;
        }
    }

    // A window manager may announce a state before it has moved the window to match.
    window_manager::catch_up(display)
}
