//! The mouse.

use std::time::Duration;

use windows::Win32::Foundation::POINT;
use windows::Win32::UI::Input::KeyboardAndMouse::*;
use windows::Win32::UI::WindowsAndMessaging::{
    GetCursorPos, GetSystemMetrics, SM_SWAPBUTTON, SetCursorPos, WHEEL_DELTA,
};

use super::handle::Handle;
use super::{keyboard, monitors, waiting};
use crate::os::windows_rules::coordinates::mouse_steps;
use crate::{Button, Error, ErrorKind, Point, Result};

const ARRIVAL_TIME: Duration = Duration::from_millis(100);

pub fn move_to(to: Point) -> Result<()> {
    let arrives = || waiting::until(ARRIVAL_TIME, || position() == Some(to));
    let absolute = MOUSEEVENTF_MOVE | MOUSEEVENTF_ABSOLUTE | MOUSEEVENTF_VIRTUALDESK;
    send(absolute, mouse_steps(to, monitors::virtual_screen()), 0)?;
    // Across monitors of different scales, Windows can land a pixel off.
    // SAFETY: takes only numbers.
    if arrives() || unsafe { SetCursorPos(to.x, to.y) }.is_ok() && arrives() {
        return Ok(());
    }
    Handle::foreground().map_or(Ok(()), Handle::require_within_reach)?;
    Err(Error::new(ErrorKind::Interrupted, format!("the pointer did not get to {to}"))
        .with_remedy("Somebody is moving the mouse, or a program confines it. Try again."))
}

pub fn press(button: Button) -> Result<()> {
    require_target_within_reach()?;
    send(events(button).0, (0, 0), 0)
}

pub fn release(button: Button) -> Result<()> {
    send(events(button).1, (0, 0), 0)
}

/// A notch at a time, since many programs count events and ignore their size.
pub fn scroll(right: i32, down: i32) -> Result<()> {
    require_target_within_reach()?;
    for (wheel, notches) in
        [(MOUSEEVENTF_HWHEEL, right), (MOUSEEVENTF_WHEEL, down.saturating_neg())]
    {
        for _ in 0..notches.unsigned_abs() {
            send(wheel, (0, 0), notches.signum() * WHEEL_DELTA.cast_signed())?;
        }
    }
    Ok(())
}

pub fn send(flags: MOUSE_EVENT_FLAGS, (dx, dy): (i32, i32), wheel: i32) -> Result<()> {
    let mi = MOUSEINPUT {
        dx,
        dy,
        mouseData: wheel.cast_unsigned(),
        dwFlags: flags,
        ..Default::default()
    };
    keyboard::inject(&[INPUT { r#type: INPUT_MOUSE, Anonymous: INPUT_0 { mi } }])
}

fn position() -> Option<Point> {
    let mut point = POINT::default();
    // SAFETY: the pointer is to a local.
    unsafe { GetCursorPos(&raw mut point) }
        .ok()
        .map(|()| Point { x: point.x, y: point.y })
}

/// Windows drops mouse input both over a program with more rights, and while one is in the foreground.
fn require_target_within_reach() -> Result<()> {
    [position().and_then(Handle::at), Handle::foreground()]
        .into_iter()
        .flatten()
        .try_for_each(Handle::require_within_reach)
}

/// Down and up. Input names physical buttons, which a left-handed owner has swapped.
fn events(button: Button) -> (MOUSE_EVENT_FLAGS, MOUSE_EVENT_FLAGS) {
    // SAFETY: takes a constant.
    match (button, unsafe { GetSystemMetrics(SM_SWAPBUTTON) } != 0) {
        (Button::Middle, _) => (MOUSEEVENTF_MIDDLEDOWN, MOUSEEVENTF_MIDDLEUP),
        (Button::Left, false) | (Button::Right, true) => (MOUSEEVENTF_LEFTDOWN, MOUSEEVENTF_LEFTUP),
        (Button::Right, false) | (Button::Left, true) => {
            (MOUSEEVENTF_RIGHTDOWN, MOUSEEVENTF_RIGHTUP)
        }
    }
}
