//! The mouse.

use std::time::Duration;

use adom_log::LogError;
use adom_windows::input::{self, Direction, InputEvent, MouseButton, Wheel};

use super::{inspect, monitors, rights, waiting};
use crate::os::windows_rules::coordinates::to_absolute_mouse_units;
use crate::{Button, Error, ErrorKind, Point, Result};

const ARRIVAL_TIMEOUT: Duration = Duration::from_millis(100);

/// Moves the pointer to a pixel, and waits until it is there.
pub fn move_to(target: Point) -> Result<()> {
    let units = to_absolute_mouse_units(target, monitors::virtual_screen());
    rights::send_input(&[InputEvent::absolute_move(units.x, units.y)])?;
    if wait_for_arrival(target) {
        return Ok(());
    }

    // Across monitors of different scales, that input can land a pixel off.
    let corrected = input::set_pointer_position(adom_windows::Point { x: target.x, y: target.y })
        .or_debug("cannot set the pointer's position");
    if corrected.is_some() && wait_for_arrival(target) {
        return Ok(());
    }

    // A foreground program with more rights would explain the failure, so that error goes first.
    rights::require_foreground_not_elevated()?;
    Err(Error::new(ErrorKind::Interrupted, format!("the pointer did not get to {target}"))
        .with_remedy("Somebody is moving the mouse, or a program confines it. Try again."))
}

pub fn press(button: Button) -> Result<()> {
    require_mouse_input_accepted()?;
    rights::send_input(&[InputEvent::button(physical_button(button), Direction::Down)])
}

pub fn release(button: Button) -> Result<()> {
    rights::send_input(&[InputEvent::button(physical_button(button), Direction::Up)])
}

/// Turns the wheel by notches to the right and down.
pub fn scroll(right: i32, down: i32) -> Result<()> {
    require_mouse_input_accepted()?;
    turn_wheel(Wheel::Horizontal, right)?;
    // Windows counts the vertical wheel upwards.
    turn_wheel(Wheel::Vertical, down.saturating_neg())
}

/// Sends a notch at a time, since many programs count events and ignore their size.
fn turn_wheel(wheel: Wheel, notches: i32) -> Result<()> {
    for _ in 0..notches.unsigned_abs() {
        rights::send_input(&[InputEvent::wheel(wheel, notches.signum())])?;
    }
    Ok(())
}

fn wait_for_arrival(target: Point) -> bool {
    waiting::poll_until(ARRIVAL_TIMEOUT, || position() == Some(target))
}

fn position() -> Option<Point> {
    let point = input::pointer_position()?;
    Some(Point { x: point.x, y: point.y })
}

/// Fails if a program with more rights than this one is under the pointer or in the foreground.
///
/// Windows would drop the input in both cases.
fn require_mouse_input_accepted() -> Result<()> {
    if let Some(under_pointer) = position().and_then(inspect::top_level_at) {
        rights::require_not_elevated(under_pointer)?;
    }
    rights::require_foreground_not_elevated()
}

/// Returns the physical button that has this meaning. The owner may have swapped left and right.
fn physical_button(button: Button) -> MouseButton {
    let are_swapped = input::are_buttons_swapped();
    match button {
        Button::Left if are_swapped => MouseButton::Right,
        Button::Right if are_swapped => MouseButton::Left,
        Button::Left => MouseButton::Left,
        Button::Right => MouseButton::Right,
        Button::Middle => MouseButton::Middle,
    }
}
