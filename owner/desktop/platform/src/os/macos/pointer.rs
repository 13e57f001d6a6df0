//! The mouse. Each event carries the modifiers that this program is holding on the keyboard.
//!
//! A [`Point`] is in the desktop's pixels, and a [`Position`] is in macOS's points.

use std::thread::sleep;
use std::time::{Duration, Instant};

use adom_macos::input::{self, ButtonPhase, Event, MouseButton};
use parking_lot::Mutex;

use super::errors::no_input_event;
use super::keyboard::Keyboard;
use super::timing::{EVENT_GAP, poll_until};
use super::{consent, displays, session};
use crate::os::macos_rules::coordinates::Position;
use crate::os::macos_rules::mouse::{Click, MouseState, wheel_steps};
use crate::{Button, Consent, Error, ErrorKind, Point, Result};

const ARRIVAL_TIMEOUT: Duration = Duration::from_millis(500);

#[derive(Default)]
pub struct Pointer {
    state: Mutex<MouseState>,
}

impl Pointer {
    /// Moves the pointer to a pixel, and waits until it is there.
    pub fn move_to(&self, pixel: Point, keyboard: &Keyboard) -> Result<()> {
        session::require_access(Consent::Accessibility)?;
        let start = current_position()?;
        let target = displays::layout()?.to_position(pixel)?;

        let held_click = self.state.lock().move_to(target);
        let mut event = match held_click {
            Some(click) => button_event(click, ButtonPhase::Dragged, target)?,
            None => Event::pointer_move(to_native(target)).ok_or_else(no_input_event)?,
        };
        // A view that orbits or pans reads how far the pointer went, rather than where it is.
        let right = target.x.round() - start.x.round();
        let down = target.y.round() - start.y.round();
        event.set_distance(right as i64, down as i64);
        event.post(keyboard.modifier_flags());

        let has_arrived = poll_until(ARRIVAL_TIMEOUT, || Ok(current_position()?.is_near(target)))?;
        if !has_arrived {
            let message = format!("the pointer did not get to {pixel}");
            return Err(Error::new(ErrorKind::Interrupted, message).with_remedy(
                "Somebody may be using the mouse, or an application may be holding the pointer.",
            ));
        }
        Ok(())
    }

    pub fn press(&self, button: Button, keyboard: &Keyboard) -> Result<()> {
        session::require_access(Consent::Accessibility)?;
        let mut state = self.state.lock();
        let position = state.exact_position(current_position()?);
        let click = state.press(button, position, Instant::now());

        button_event(click, ButtonPhase::Down, position)?.post(keyboard.modifier_flags());
        sleep(EVENT_GAP);
        Ok(())
    }

    /// Releases a button, even if the screen has locked since it was pressed.
    pub fn release(&self, button: Button, keyboard: &Keyboard) -> Result<()> {
        let mut state = self.state.lock();
        // The release is recorded first, so that a refusal does not turn later moves into drags.
        let click = state.release(button);
        consent::require(Consent::Accessibility)?;

        let position = state.exact_position(current_position()?);
        button_event(click, ButtonPhase::Up, position)?.post(keyboard.modifier_flags());
        Ok(())
    }

    /// Turns the wheel by notches to the right and down.
    pub fn scroll(&self, right: i32, down: i32, keyboard: &Keyboard) -> Result<()> {
        session::require_access(Consent::Accessibility)?;
        for step in wheel_steps(right, down) {
            let event = Event::wheel(step.lines_up, step.lines_left).ok_or_else(no_input_event)?;
            event.post(keyboard.modifier_flags());
            sleep(EVENT_GAP);
        }
        Ok(())
    }
}

fn current_position() -> Result<Position> {
    let point = input::pointer_position().ok_or_else(no_input_event)?;
    Ok(Position { x: point.x, y: point.y })
}

fn button_event(click: Click, phase: ButtonPhase, position: Position) -> Result<Event> {
    let button = match click.button {
        Button::Left => MouseButton::Left,
        Button::Middle => MouseButton::Middle,
        Button::Right => MouseButton::Right,
    };
    Event::button(button, phase, to_native(position), click.count).ok_or_else(no_input_event)
}

fn to_native(position: Position) -> adom_macos::Point {
    adom_macos::Point::new(position.x, position.y)
}
