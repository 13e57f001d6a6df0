//! Pictures of the screen and of single windows.

use adom_windows::capture::{self, UNDRAWN};
use adom_windows::dpi::ThreadPixels;
use adom_windows::window::Window;

use super::errors::{failed, not_responding};
use super::inspect::{self, VisibleWindow};
use super::waiting::{self, RESPONSE_TIMEOUT};
use super::{monitors, rights};
use crate::os::windows_rules::coordinates::stretch;
use crate::{Error, ErrorKind, Frame, Rect, Result};

const MAX_PIXELS: u64 = 256 << 20;

pub fn screen_area(rect: Rect) -> Result<Frame> {
    require_reasonable_size(rect)?;
    let pixels = capture::screen_area(monitors::to_native(rect))
        .map_err(|cause| failed("take the picture", cause))?;
    Ok(Frame { rect, pixels })
}

/// Has a window draw itself. If that fails and nothing covers the window, this copies its area from
/// the screen.
pub fn window(window: Window) -> Result<Frame> {
    require_capturable(window)?;
    let error = match ask_to_draw(window) {
        Ok(frame) => return Ok(frame),
        Err(error) => error,
    };

    inspect::require_open(window)?;
    if is_uncovered(window)? {
        return screen_area(inspect::visible_rect(window));
    }
    // If the window's program has more rights than this one, that is the better explanation.
    rights::require_not_elevated(window)?;
    Err(error)
}

fn require_capturable(window: Window) -> Result<()> {
    if window.is_minimized() || !window.is_visible() {
        let message = format!("{window} is minimized or hidden, and has no picture");
        return Err(Error::new(ErrorKind::Failed, message)
            .with_remedy("Show it first, which does not take the focus."));
    }
    if window.forbids_capture() {
        let message = format!("the program of {window} forbids pictures of it");
        return Err(
            Error::new(ErrorKind::Unsupported, message).with_remedy("Read its controls instead.")
        );
    }
    Ok(())
}

fn require_reasonable_size(rect: Rect) -> Result<()> {
    let pixel_count = u64::from(rect.w) * u64::from(rect.h);
    if !(1..=MAX_PIXELS).contains(&pixel_count) {
        let message = format!("{} by {} pixels cannot be captured", rect.w, rect.h);
        return Err(Error::new(ErrorKind::Failed, message));
    }
    Ok(())
}

fn ask_to_draw(window: Window) -> Result<Frame> {
    if !window.answers_within(RESPONSE_TIMEOUT) {
        return Err(not_responding(window));
    }
    waiting::run_with_timeout(window, move || draw(window))
}

fn draw(window: Window) -> Result<Frame> {
    let outer = inspect::outer_rect(window);
    let visible = inspect::visible_rect(window);
    let unscaled = unscaled_rect(window);
    require_reasonable_size(unscaled)?;

    let pixels = capture::window_content(window, unscaled.w, unscaled.h)
        .map_err(|cause| failed("take the picture", cause))?;
    if pixels.iter().all(|&byte| byte == UNDRAWN) {
        return Err(nothing_drawn(window));
    }

    // The picture is scaled as on the screen, and then loses the window's invisible borders.
    let as_on_screen = stretch(Frame { rect: unscaled, pixels }, outer);
    as_on_screen.crop(visible).ok_or_else(|| nothing_drawn(window))
}

/// Measures a window as its own program does. The result is smaller than on the screen if Windows
/// scales the window up.
fn unscaled_rect(window: Window) -> Rect {
    let _pixels = ThreadPixels::as_seen_by(window);
    inspect::outer_rect(window)
}

fn nothing_drawn(window: Window) -> Error {
    let message = format!("{window} cannot be captured while it is covered or off the screen");
    Error::new(ErrorKind::Unsupported, message)
        .with_remedy("Bring it to the front, then try again.")
}

/// Says whether the screen shows the window with nothing on top of it but its own popups.
fn is_uncovered(window: Window) -> Result<bool> {
    let own = inspect::properties(window);
    let topmost_first = inspect::visible_windows()?;
    let is_on_screen = own.is_drawn() && monitors::virtual_screen().contains(own.rect.center());
    if !is_on_screen {
        return Ok(false);
    }

    for VisibleWindow { window: other, properties } in topmost_first {
        if other == window {
            break;
        }
        let is_in_the_way = properties.covers(own.rect) && !other.is_minimized();
        if is_in_the_way && !inspect::belongs_to(other, window) {
            return Ok(false);
        }
    }
    Ok(true)
}
