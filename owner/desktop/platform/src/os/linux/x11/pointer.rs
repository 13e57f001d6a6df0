//! Moves the pointer and presses its buttons, through the XTEST extension.
//!
//! A *logical* button is the number that applications see. A *physical* one is the number that the
//! device sends, which the owner's settings may map to another.

use x11rb::cookie::VoidCookie;
use x11rb::protocol::xproto::{
    BUTTON_PRESS_EVENT, BUTTON_RELEASE_EVENT, ConnectionExt, MOTION_NOTIFY_EVENT,
};
use x11rb::protocol::xtest::ConnectionExt as _;
use x11rb::rust_connection::RustConnection;
use x11rb::{CURRENT_TIME, NONE};

use super::display::Display;
use super::socket::Socket;
use crate::os::linux::errors::off_screen;
use crate::{Button, Error, ErrorKind, Point, Result};

// The numbers by which applications know the buttons. A notch of the wheel is a click of its own.
const LEFT: u8 = 1;
const MIDDLE: u8 = 2;
const RIGHT: u8 = 3;
const WHEEL_UP: u8 = 4;
const WHEEL_DOWN: u8 = 5;
const WHEEL_LEFT: u8 = 6;
const WHEEL_RIGHT: u8 = 7;

/// The argument that makes a motion event's position absolute, and not relative to the pointer.
const ABSOLUTE: u8 = 0;
/// The argument that names no particular device, so that XTEST uses its own pointer.
const NO_DEVICE: u8 = 0;

/// Moves the pointer, and fails if it does not get there.
pub fn move_to(display: &Display, to: Point) -> Result<()> {
    let x = i16::try_from(to.x).map_err(|_| off_screen(to))?;
    let y = i16::try_from(to.y).map_err(|_| off_screen(to))?;
    let root = display.root;
    display
        .connection
        .xtest_fake_input(MOTION_NOTIFY_EVENT, ABSOLUTE, CURRENT_TIME, root, x, y, NO_DEVICE)?
        .check()?;

    let pointer = display.connection.query_pointer(display.root)?.reply()?;
    if pointer.root_x != x || pointer.root_y != y {
        let message = format!("the pointer did not get to {to}");
        return Err(Error::new(ErrorKind::Interrupted, message).with_remedy(
            "Somebody is moving the mouse, or an application is holding it. Try again.",
        ));
    }
    Ok(())
}

/// Presses a button and leaves it down.
pub fn press(display: &Display, button: Button) -> Result<()> {
    let physical = physical_button(display, logical_button(button))?;
    send_button_event(display, BUTTON_PRESS_EVENT, physical)?.check()?;
    Ok(())
}

/// Releases a button.
pub fn release(display: &Display, button: Button) -> Result<()> {
    let physical = physical_button(display, logical_button(button))?;
    send_button_event(display, BUTTON_RELEASE_EVENT, physical)?.check()?;
    Ok(())
}

/// Turns the wheel by notches. Negative numbers scroll left and up.
pub fn scroll(display: &Display, right: i32, down: i32) -> Result<()> {
    let vertical = if down < 0 { WHEEL_UP } else { WHEEL_DOWN };
    queue_clicks(display, vertical, down.unsigned_abs())?;
    let horizontal = if right < 0 { WHEEL_LEFT } else { WHEEL_RIGHT };
    queue_clicks(display, horizontal, right.unsigned_abs())?;
    display.sync()
}

fn queue_clicks(display: &Display, logical: u8, count: u32) -> Result<()> {
    if count == 0 {
        return Ok(());
    }
    let physical = physical_button(display, logical)?;
    for _ in 0..count {
        send_button_event(display, BUTTON_PRESS_EVENT, physical)?;
        send_button_event(display, BUTTON_RELEASE_EVENT, physical)?;
    }
    Ok(())
}

/// Sends a button's press or release. It happens where the pointer is, so no position is given.
fn send_button_event(
    display: &Display,
    event_type: u8,
    physical: u8,
) -> Result<VoidCookie<'_, RustConnection<Socket>>> {
    Ok(display.connection.xtest_fake_input(
        event_type,
        physical,
        CURRENT_TIME,
        NONE,
        0,
        0,
        NO_DEVICE,
    )?)
}

fn logical_button(button: Button) -> u8 {
    match button {
        Button::Left => LEFT,
        Button::Middle => MIDDLE,
        Button::Right => RIGHT,
    }
}

/// Returns the physical button that applications see as `logical`.
///
/// XTEST presses physical buttons, and a left-handed owner may have swapped left and right.
fn physical_button(display: &Display, logical: u8) -> Result<u8> {
    // The mapping has at most 255 entries, of which the first is for button 1.
    let mapping = display.connection.get_pointer_mapping()?.reply()?.map;
    let Some(index) = mapping.iter().position(|&mapped| mapped == logical) else {
        let message = format!("the pointer has no button {logical}");
        return Err(Error::new(ErrorKind::Unsupported, message)
            .with_remedy("Restore the buttons with `xmodmap -e 'pointer = default'`."));
    };
    Ok((index + 1) as u8)
}
