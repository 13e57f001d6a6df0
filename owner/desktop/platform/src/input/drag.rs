//! Drags the pointer, gradually enough for toolkits to tell the drag from a click.

use std::thread::sleep;
use std::time::{Duration, Instant};

use super::keyboard::with_keys_down;
use super::pointer::{aim, check_on_screen, is_on_screen, with_button_down};
use crate::adapter::Adapter;
use crate::{Button, Error, ErrorKind, Key, Point, Result, WindowId};

/// The longest step in pixels, which is about the distance after which toolkits begin a drag.
const STEP_LENGTH: f64 = 8.0;
const STOP_CHECK_INTERVAL: Duration = Duration::from_millis(15);
/// A drop is refused unless its target has had time to accept it, and no event tells us when.
const PAUSE_BEFORE_DROP: Duration = Duration::from_millis(80);

/// Presses the button at the path's first point, follows the path, and releases the button.
///
/// With `window`, the press must land in that window. It gives up once `stop` returns true.
pub(crate) fn drag(
    adapter: &dyn Adapter,
    path: &[Point],
    button: Button,
    modifiers: &[Key],
    duration: Duration,
    window: Option<WindowId>,
    stop: &dyn Fn() -> bool,
) -> Result<()> {
    let &[start, _second, ..] = path else {
        return Err(Error::new(ErrorKind::Failed, "a drag needs at least two points"));
    };
    let monitors = adapter.monitors()?;
    for &point in path {
        check_on_screen(&monitors, point)?;
    }
    let mut steps = steps_along(path);
    // A straight line may cross a gap between monitors, where the pointer cannot go.
    steps.retain(|&step| is_on_screen(&monitors, step));

    check_not_stopped(stop)?;
    aim(adapter, start, window)?;
    with_keys_down(adapter, modifiers, || {
        with_button_down(adapter, button, || move_through(adapter, &steps, duration, stop))
    })
}

/// Moves the pointer to each step at an even pace, and pauses at the last.
fn move_through(
    adapter: &dyn Adapter,
    steps: &[Point],
    duration: Duration,
    stop: &dyn Fn() -> bool,
) -> Result<()> {
    let step_count = u32::try_from(steps.len()).unwrap_or(u32::MAX);
    let interval = duration / step_count.max(1);
    // The press of the button is handled before the pointer starts to move.
    adapter.wait_until_handled()?;

    let start = Instant::now();
    let mut step_due_after = Duration::ZERO;
    for &step in steps {
        step_due_after = step_due_after.saturating_add(interval);
        let time_until_due = step_due_after.saturating_sub(start.elapsed());
        sleep_unless_stopped(time_until_due, stop)?;
        adapter.move_pointer(step)?;
    }
    sleep_unless_stopped(PAUSE_BEFORE_DROP, stop)
}

/// Returns every point that the pointer visits after the start, including the points of `path`.
fn steps_along(path: &[Point]) -> Vec<Point> {
    let mut steps = Vec::new();
    for &[from, to] in path.array_windows() {
        let right = f64::from(to.x) - f64::from(from.x);
        let down = f64::from(to.y) - f64::from(from.y);
        let step_count = (right.hypot(down) / STEP_LENGTH).ceil() as u32;
        for step in 1..=step_count {
            let x = f64::from(from.x) + right * f64::from(step) / f64::from(step_count);
            let y = f64::from(from.y) + down * f64::from(step) / f64::from(step_count);
            steps.push(Point { x: x.round() as i32, y: y.round() as i32 });
        }
    }
    steps
}

/// Sleeps for `duration`, and fails as soon as the drag is stopped.
fn sleep_unless_stopped(duration: Duration, stop: &dyn Fn() -> bool) -> Result<()> {
    let start = Instant::now();
    loop {
        check_not_stopped(stop)?;
        let remaining = duration.saturating_sub(start.elapsed());
        if remaining.is_zero() {
            return Ok(());
        }
        sleep(remaining.min(STOP_CHECK_INTERVAL));
    }
}

fn check_not_stopped(stop: &dyn Fn() -> bool) -> Result<()> {
    if stop() {
        return Err(Error::new(ErrorKind::Interrupted, "the drag was stopped"));
    }
    Ok(())
}
