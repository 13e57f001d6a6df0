//! The pointer, through XTEST.

use x11rb::protocol::xproto::{
    BUTTON_PRESS_EVENT, BUTTON_RELEASE_EVENT, ConnectionExt, MOTION_NOTIFY_EVENT,
};
use x11rb::protocol::xtest::ConnectionExt as _;
use x11rb::{CURRENT_TIME, NONE};

use super::display::Display;
use crate::{Button, Error, ErrorKind, Point, Result};

const WHEEL_UP: u8 = 4;
const WHEEL_DOWN: u8 = 5;
const WHEEL_LEFT: u8 = 6;
const WHEEL_RIGHT: u8 = 7;

pub fn move_to(display: &Display, to: Point) -> Result<()> {
    let (Ok(x), Ok(y)) = (to.x.try_into(), to.y.try_into()) else {
        return Err(Error::new(ErrorKind::OffScreen, format!("{to} is on no monitor")));
    };
    display
        .connection
        .xtest_fake_input(MOTION_NOTIFY_EVENT, 0, CURRENT_TIME, display.root, x, y, 0)?
        .check()?;
    let pointer = display.connection.query_pointer(display.root)?.reply()?;
    if (pointer.root_x, pointer.root_y) != (x, y) {
        return Err(Error::new(ErrorKind::Interrupted, format!("the pointer did not get to {to}"))
            .with_remedy(
                "Somebody is moving the mouse, or an application is holding it. Try again.",
            ));
    }
    Ok(())
}

pub fn press(display: &Display, button: Button) -> Result<()> {
    send(display, BUTTON_PRESS_EVENT, button)
}

pub fn release(display: &Display, button: Button) -> Result<()> {
    send(display, BUTTON_RELEASE_EVENT, button)
}

/// To X, a notch of the wheel is a click of one of four further buttons.
pub fn scroll(display: &Display, right: i32, down: i32) -> Result<()> {
    for (notches, back, forth) in [(down, WHEEL_UP, WHEEL_DOWN), (right, WHEEL_LEFT, WHEEL_RIGHT)] {
        if notches == 0 {
            continue;
        }
        let button = physical(display, if notches < 0 { back } else { forth })?;
        for event in
            (0..notches.unsigned_abs()).flat_map(|_| [BUTTON_PRESS_EVENT, BUTTON_RELEASE_EVENT])
        {
            display
                .connection
                .xtest_fake_input(event, button, CURRENT_TIME, NONE, 0, 0, 0)?;
        }
    }
    display.sync()
}

fn send(display: &Display, event: u8, button: Button) -> Result<()> {
    let logical = match button {
        Button::Left => 1,
        Button::Middle => 2,
        Button::Right => 3,
    };
    let button = physical(display, logical)?;
    Ok(display
        .connection
        .xtest_fake_input(event, button, CURRENT_TIME, NONE, 0, 0, 0)?
        .check()?)
}

fn physical(display: &Display, logical: u8) -> Result<u8> {
    // XTEST presses physical buttons, which a left-handed owner has swapped.
    let mapping = display.connection.get_pointer_mapping()?.reply()?.map;
    let Some((physical, _)) = (1..=u8::MAX).zip(mapping).find(|&(_, meaning)| meaning == logical)
    else {
        return Err(Error::new(
            ErrorKind::Unsupported,
            format!("the pointer has no button {logical}"),
        )
        .with_remedy("Restore the buttons with `xmodmap -e 'pointer = default'`."));
    };
    Ok(physical)
}
