//! Dragging, gradually enough for toolkits to tell it from a click.

use std::time::{Duration, Instant};

use crate::adapter::Adapter;
use crate::pointing::{aim, is_on_screen, pressing, require_on_screen};
use crate::{Button, Error, ErrorKind, Key, Point, Result, WindowId, keys};

/// In pixels. It is about the distance after which toolkits begin a drag.
const STEP_LENGTH: f64 = 8.0;
const STOP_CHECK_INTERVAL: Duration = Duration::from_millis(15);
/// A drop is refused unless its target has had time to accept it, and no event tells an outsider when.
const REST_BEFORE_DROP: Duration = Duration::from_millis(80);

pub(crate) fn drag(
    adapter: &dyn Adapter,
    path: &[Point],
    button: Button,
    modifiers: &[Key],
    duration: Duration,
    window: Option<WindowId>,
    stop: &dyn Fn() -> bool,
) -> Result<()> {
    let &[first, _, ..] = path else {
        return Err(Error::new(ErrorKind::Failed, "a drag needs at least two points"));
    };
    let monitors = adapter.monitors()?;
    path.iter()
        .try_for_each(|&point| require_on_screen(&monitors, point))?;
    let mut steps = steps(path);
    // A straight line may cross a gap between monitors, where the pointer cannot go.
    steps.retain(|&step| is_on_screen(&monitors, step));
    let interval = duration / u32::try_from(steps.len()).unwrap_or(u32::MAX).max(1);

    let travel = || {
        adapter.settle()?;
        let (start, mut due) = (Instant::now(), Duration::ZERO);
        for step in steps {
            due = due.saturating_add(interval);
            wait(due.saturating_sub(start.elapsed()), stop)?;
            adapter.move_pointer(step)?;
        }
        wait(REST_BEFORE_DROP, stop)
    };
    wait(Duration::ZERO, stop)?;
    aim(adapter, first, window)?;
    keys::holding(adapter, modifiers, || pressing(adapter, button, travel))
}

/// Every place that the pointer visits after the first, the path's own corners among them.
fn steps(path: &[Point]) -> Vec<Point> {
    let leg = |(&from, &to): (&Point, &Point)| {
        let (right, down) =
            (f64::from(to.x) - f64::from(from.x), f64::from(to.y) - f64::from(from.y));
        let count = (right.hypot(down) / STEP_LENGTH).ceil() as u32;
        (1..=count).map(move |step| {
            let along = |start: i32, length: f64| {
                (f64::from(start) + length * f64::from(step) / f64::from(count)).round() as i32
            };
            Point { x: along(from.x, right), y: along(from.y, down) }
        })
    };
    path.iter().zip(path.iter().skip(1)).flat_map(leg).collect()
}

fn wait(length: Duration, stop: &dyn Fn() -> bool) -> Result<()> {
    let start = Instant::now();
    while !stop() {
        match length.saturating_sub(start.elapsed()) {
            Duration::ZERO => return Ok(()),
            left => std::thread::sleep(left.min(STOP_CHECK_INTERVAL)),
        }
    }
    Err(Error::new(ErrorKind::Interrupted, "the drag was stopped"))
}
