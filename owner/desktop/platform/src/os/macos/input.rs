//! The mouse and the keyboard. What is down can always come up, even under a lock.

use std::thread::sleep;
use std::time::{Duration, Instant};

use super::events::{Event, Phase, pointer};
use super::session::Session;
use super::{MacOs, comes_true, consent, displays, layout};
use crate::os::macos_rules::clicks::wheel_steps;
use crate::os::macos_rules::keyboard::Layout;
use crate::{Button, Consent, Error, ErrorKind, Input, Key, Point, Result, Typist};

const ARRIVAL_TIMEOUT: Duration = Duration::from_millis(500);
/// macOS gives no receipt for an event, so time has to stand in for one.
const SETTLING_TIME: Duration = Duration::from_millis(30);
/// Events that come faster are merged or dropped.
const EVENT_GAP: Duration = Duration::from_millis(4);

impl MacOs {
    fn post(&self, event: Event) {
        event.post(self.held.lock().flags());
    }
}

impl Input for MacOs {
    fn move_pointer(&self, to: Point) -> Result<()> {
        Session::open_to(Consent::Accessibility)?;
        let (from, spot) = (pointer()?, displays::grid()?.spot(to)?);
        let dragging = self.mouse.lock().move_to(spot);
        let event = match dragging {
            Some((button, count)) => Event::button(button, Phase::Dragged, spot, count)?,
            None => Event::moved(spot)?,
        };
        self.post(event.travelling(from, spot));
        if comes_true(ARRIVAL_TIMEOUT, || Ok(pointer()?.is_near(spot)))? {
            return Ok(());
        }
        Err(Error::new(ErrorKind::Interrupted, format!("the pointer did not get to {to}"))
            .with_remedy(
                "Somebody may be using the mouse, or an application may be holding the pointer.",
            ))
    }

    fn press(&self, button: Button) -> Result<()> {
        Session::open_to(Consent::Accessibility)?;
        let mut mouse = self.mouse.lock();
        let at = mouse.position(pointer()?);
        self.post(Event::button(button, Phase::Down, at, mouse.press(button, at, Instant::now()))?);
        sleep(EVENT_GAP);
        Ok(())
    }

    fn release(&self, button: Button) -> Result<()> {
        let mut mouse = self.mouse.lock();
        let count = mouse.release(button);
        consent::require(Consent::Accessibility)?;
        self.post(Event::button(button, Phase::Up, mouse.position(pointer()?), count)?);
        Ok(())
    }

    fn settle(&self) -> Result<()> {
        sleep(SETTLING_TIME);
        Ok(())
    }

    fn start_typing(&self) -> Result<Box<dyn Typist>> {
        Session::open_to(Consent::Accessibility)?.require_keyboard()?;
        // Each event spells its character out, so the layout only helps applications that read key codes.
        Ok(Box::new(Speller(layout::current().map(|[current, _]| current).unwrap_or_default())))
    }

    fn scroll(&self, right: i32, down: i32) -> Result<()> {
        Session::open_to(Consent::Accessibility)?;
        for (up, left) in wheel_steps(right, down) {
            self.post(Event::wheel(up, left)?);
            sleep(EVENT_GAP);
        }
        Ok(())
    }

    fn key(&self, key: Key, is_down: bool) -> Result<()> {
        let stroke = if is_down {
            let session = Session::open_to(Consent::Accessibility)?;
            // A modifier may be for a click.
            if !key.is_modifier() {
                session.require_keyboard()?;
            }
            Some(self.held.lock().press(key, layout::current)?)
        } else {
            self.held.lock().release(key)
        };
        if let Some(stroke) = stroke {
            Event::key(stroke, is_down)?.post(stroke.flags);
            sleep(EVENT_GAP);
        }
        Ok(())
    }
}

struct Speller(Layout);

impl Typist for Speller {
    fn prepare(&mut self, _: &[char]) -> Result<()> {
        sleep(EVENT_GAP);
        Session::open_to(Consent::Accessibility)?.require_keyboard()
    }

    fn strike(&mut self, character: char) -> Result<()> {
        let (stroke, is_spelt) = self.0.for_text(character);
        let event = |is_down| {
            Event::key(stroke, is_down)
                .map(|event| if is_spelt { event.spelling(character) } else { event })
        };
        let (down, up) = (event(true)?, event(false)?);
        down.post(stroke.flags);
        // The last event's flags linger, and must not leave Shift on.
        up.post(0);
        // These move the focus, which the next character's check has to see.
        if matches!(character, '\n' | '\t') {
            sleep(SETTLING_TIME);
        }
        Ok(())
    }

    fn finish(self: Box<Self>) -> Result<()> {
        sleep(SETTLING_TIME);
        Ok(())
    }
}
