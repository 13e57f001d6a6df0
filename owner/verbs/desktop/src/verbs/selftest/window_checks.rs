//! The checks of listing, arranging and capturing windows.
//!
//! The test window's *pad* is a rectangle of one colour, which can be found in a screenshot.

use adom_platform::{Frame, Rect, WindowChange, WindowId, WindowSystem};
use adom_protocol::{Code, Error, Result};

use super::test_window::{PadColour, Raised, TestWindow, check_failed, is_near};
use crate::errors::Explain;
use crate::geometry::scaled;
use crate::monitors;

/// Checks that the window is listed with its process, and on some monitor.
pub fn is_listed(test: &TestWindow<'_>) -> Result<()> {
    let window = test.describe()?;
    let monitors = test.desktop().monitors().explained()?;
    let pid = test.pid();

    let is_on_a_monitor = monitors
        .iter()
        .any(|monitor| monitor.rect.intersect(window.rect).is_some());
    let is_listed_correctly = window.pid == Some(pid) && is_on_a_monitor;
    if !is_listed_correctly {
        return Err(check_failed(format!("{window:?} is not of process {pid} on {monitors:?}.")));
    }
    Ok(())
}

/// Checks that the window takes exactly the bounds that it is given.
pub fn move_and_resize(test: &TestWindow<'_>) -> Result<()> {
    let all_monitors = test.desktop().monitors().explained()?;
    let monitor =
        monitors::primary(&all_monitors).ok_or_else(|| check_failed("There is no monitor."))?;
    // These lengths are in logical pixels, which the scale turns into physical ones.
    let margin = scaled(120, monitor.scale);
    let bounds = Rect {
        x: monitor.rect.x.saturating_add_unsigned(margin),
        y: monitor.rect.y.saturating_add_unsigned(margin),
        w: scaled(420, monitor.scale),
        h: scaled(380, monitor.scale),
    };

    test.change(&WindowChange::Bounds(bounds))?;
    test.wait_until("the new bounds", || Ok(test.describe()?.rect == bounds))
}

/// Checks that the window shows in a screenshot.
pub fn screenshot(test: &TestWindow<'_>) -> Result<()> {
    // Raising waits until a screenshot shows the pad.
    test.raise()?;
    Ok(())
}

/// Checks that the window can be captured while another covers it, without being raised.
pub fn capture_while_covered(test: &TestWindow<'_>) -> Result<()> {
    let Raised { window, pad } = test.raise()?;
    let cover = TestWindow::open(test.cx, PadColour::PINK)?;
    cover.change(&WindowChange::Bounds(window.rect))?;
    let cover_id = cover.raise()?.window.id;

    test.wait_until("a picture of the window as it was", || {
        let frame = capture_covered(test, window.id)?;
        Ok(test.find_pad(&frame).is_some_and(|seen| is_near(seen, pad)))
    })?;

    let topmost = test.desktop().window_at(pad).explained()?;
    if topmost != Some(cover_id) {
        return Err(check_failed("The window was raised."));
    }
    Ok(())
}

fn capture_covered(test: &TestWindow<'_>, id: WindowId) -> Result<Frame> {
    match test.desktop().capture_window(id).explained() {
        // Wayland draws only what can be seen, so a failure there is a limit and not a fault.
        Err(error) if test.desktop().window_system() == WindowSystem::Wayland => {
            Err(Error { code: Code::UNSUPPORTED, ..error })
        }
        outcome => outcome,
    }
}

/// Checks that the window list follows a window that is minimized and restored.
pub fn minimize_and_restore(test: &TestWindow<'_>) -> Result<()> {
    test.change(&WindowChange::Minimize)?;
    test.wait_until("the new state", || Ok(test.describe()?.minimized))?;

    test.change(&WindowChange::Restore)?;
    test.wait_until("the new state", || Ok(!test.describe()?.minimized))
}

/// Checks that the window closes when it is asked to.
pub fn close(test: &TestWindow<'_>) -> Result<()> {
    test.change(&WindowChange::Close)?;
    test.wait_until("the window to close", || {
        let matches = test.query.all_matches(test.cx)?;
        Ok(matches.is_empty())
    })
}
