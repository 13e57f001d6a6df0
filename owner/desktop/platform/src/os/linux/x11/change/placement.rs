//! Moves and resizes a window, and puts it behind the others.
//!
//! [`Target`] is the window with its connection. [`SOURCE_PAGER`] marks a request to the window
//! manager as made on the user's behalf, as a taskbar's would be.

use x11rb::NONE;
use x11rb::protocol::xproto::{ConfigureWindowAux, Gravity, StackMode};

use super::state;
use super::target::Target;
use crate::os::linux::x11::errors::unless_gone;
use crate::os::linux::x11::window_manager::{self, SOURCE_PAGER};
use crate::os::linux::x11::{listing, tree};
use crate::{Error, ErrorKind, Rect, Result};

/// The flags by which a `_NET_MOVERESIZE_WINDOW` request says that it sets x, y, width and height.
const SETS_WHOLE_RECT: u32 = 0b1111 << 8;
/// The bit of those flags at which the request's source, such as [`SOURCE_PAGER`], begins.
const SOURCE_SHIFT: u32 = 12;
/// How many pixels a size may be off and still count as reached. A terminal's size is rounded to
/// whole characters.
const SIZE_TOLERANCE: u32 = 32;
/// The widest border in pixels. A window that lands further than this from the wanted position
/// counts as placed there on purpose, and is not moved again.
const MAX_BORDER_WIDTH: i32 = 8;

/// Moves and resizes the window, as near to `wanted` as it and the window manager allow.
pub fn set_bounds(target: Target, wanted: Rect) -> Result<()> {
    check_bounds(wanted)?;
    state::unmaximize(target)?;
    let before = current_bounds(target)?;
    request_bounds(target, wanted)?;

    // Window managers disagree on whether the position counts the window's own border. So a window
    // that lands a border's width off is moved again, by the difference.
    let first_result = current_bounds(target)?;
    let missing_x = wanted.x - first_result.x;
    let missing_y = wanted.y - first_result.y;
    let position_error = missing_x.abs().max(missing_y.abs());
    let is_off_by_a_border = (1..=MAX_BORDER_WIDTH).contains(&position_error);
    if is_off_by_a_border {
        let corrected = Rect { x: wanted.x + missing_x, y: wanted.y + missing_y, ..wanted };
        request_bounds(target, corrected)?;
    }

    // Any change counts as success, because the window or its manager may limit the place and size.
    target.confirm("moved or resized", || {
        let bounds = current_bounds(target)?;
        Ok(bounds != before || is_close_enough(bounds, wanted))
    })
}

/// Puts the window behind all others that it can go behind.
pub fn lower(target: Target) -> Result<()> {
    let restack = target.display.atoms._NET_RESTACK_WINDOW;
    if window_manager::supports(target.display, restack)? {
        // With no sibling named, "below" means below all. The last two arguments are unused.
        let sibling = NONE;
        target.request(restack, [SOURCE_PAGER, sibling, StackMode::BELOW.into(), 0, 0])?;
    } else {
        target.configure(&ConfigureWindowAux::new().stack_mode(StackMode::BELOW))?;
    }

    // A dialog stays above its parent, wherever the parent is, so a dialog's place is not checked.
    let is_dialog = tree::transient_for(target.display, target.window)?.is_some();
    if is_dialog {
        return Ok(());
    }
    target.confirm("put behind the others", || is_lowest(target))
}

/// Fails unless the bounds fit X11's 16-bit coordinates and are not empty.
fn check_bounds(bounds: Rect) -> Result<()> {
    let positions = i32::from(i16::MIN)..=i32::from(i16::MAX);
    let lengths = 1..=i16::MAX as u32;
    let is_position_valid = positions.contains(&bounds.x) && positions.contains(&bounds.y);
    let is_size_valid = lengths.contains(&bounds.w) && lengths.contains(&bounds.h);
    if is_position_valid && is_size_valid {
        return Ok(());
    }
    Err(Error::new(ErrorKind::Failed, "no window can have these bounds")
        .with_remedy("Give a position within 32767 of the origin, and a size from 1 to 32767."))
}

fn current_bounds(target: Target) -> Result<Rect> {
    let window = listing::describe(target.display, target.window)?;
    Ok(window.rect)
}

fn is_close_enough(bounds: Rect, wanted: Rect) -> bool {
    let size_error = bounds.w.abs_diff(wanted.w).max(bounds.h.abs_diff(wanted.h));
    bounds.x == wanted.x && bounds.y == wanted.y && size_error < SIZE_TOLERANCE
}

fn request_bounds(target: Target, Rect { x, y, w, h }: Rect) -> Result<()> {
    let move_resize = target.display.atoms._NET_MOVERESIZE_WINDOW;
    if !window_manager::supports(target.display, move_resize)? {
        let changes = ConfigureWindowAux::new().x(x).y(y).width(w).height(h).border_width(0);
        return target.configure(&changes);
    }
    // Static gravity places the application's own area, whatever the decorations measure.
    let flags = u32::from(Gravity::STATIC) | SETS_WHOLE_RECT | (SOURCE_PAGER << SOURCE_SHIFT);
    target.request(move_resize, [flags, x.cast_unsigned(), y.cast_unsigned(), w, h])
}

/// Returns whether every window below this one is of a kind that may stay there.
fn is_lowest(target: Target) -> Result<bool> {
    for window in listing::bottom_to_top(target.display)? {
        if window == target.window {
            break;
        }
        let may_stay = unless_gone(may_stay_below(Target { window, ..target }))?;
        // A window that has closed is no longer below this one.
        let Some(may_stay) = may_stay else { continue };
        if !may_stay {
            return Ok(false);
        }
    }
    Ok(true)
}

/// Returns whether a window is the desktop's background, is kept below all others, or is hidden.
fn may_stay_below(other: Target) -> Result<bool> {
    let Target { display, window } = other;
    let atoms = &display.atoms;
    let background = atoms._NET_WM_WINDOW_TYPE_DESKTOP;
    if display.property_contains(window, atoms._NET_WM_WINDOW_TYPE, background)? {
        return Ok(true);
    }
    if other.has_state(atoms._NET_WM_STATE_BELOW)? {
        return Ok(true);
    }
    let is_hidden = !tree::is_viewable(display, window)?;
    Ok(is_hidden)
}
