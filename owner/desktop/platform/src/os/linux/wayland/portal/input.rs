//! The pointer and the keyboard, through the portal.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::thread::sleep;
use std::time::Duration;

use xkeysym::Keysym;

use super::super::client::Client;
use super::super::codes::{button_code, key_for, named_key};
use super::super::outputs::{Output, Outputs};
use super::super::{KEY_INTERVAL, NEW_DEVICE_PAUSE};
use super::Portal;
use super::bus::Options;
use super::layouts::Layouts;
use super::session::Session;
use crate::{Button, Input, Key, Point, Result, Typist};

/// The portal answers before the compositor has acted, and nothing says when it has.
const SETTLING_TIME: Duration = Duration::from_millis(20);
const VERTICAL: u32 = 0;
const HORIZONTAL: u32 = 1;

#[derive(Clone, Copy)]
pub enum Stroke {
    Symbol(Keysym),
    Code(u32),
}

/// How each key went down, so that it comes up the same way even if the layouts change meanwhile.
pub type Held = HashMap<Key, Stroke>;

impl Portal {
    fn controller(&self) -> Result<Arc<Session>> {
        let session = self.session()?;
        if !session.allows_input {
            return Err(
                session.give_up("the owner shared the screen but did not allow remote interaction")
            );
        }
        // The compositor makes each device at its first event, which no application hears.
        if !session.has_devices.load(Ordering::Relaxed) {
            session.move_by(0.0, 0.0)?;
            session.tap(Stroke::Symbol(Keysym::Shift_L))?;
            sleep(NEW_DEVICE_PAUSE);
            session.has_devices.store(true, Ordering::Relaxed);
        }
        Ok(session)
    }
}

impl Input for Portal {
    fn move_pointer(&self, to: Point) -> Result<()> {
        let (session, outputs) = (self.controller()?, Outputs::read(&mut Client::connect()?)?);
        outputs.under(to)?;
        match session
            .shared(&outputs)?
            .into_iter()
            .find(|(_, output)| output.physical.contains(to))
        {
            Some((node, output)) => session.move_to(node, output, to),
            None => {
                Err(session.give_up(&format!("{to} is on a monitor that the owner did not share")))
            }
        }
    }

    fn press(&self, button: Button) -> Result<()> {
        self.controller()?.button(button, true)
    }

    fn release(&self, button: Button) -> Result<()> {
        self.open_session()
            .map_or(Ok(()), |session| session.button(button, false))
    }

    fn settle(&self) -> Result<()> {
        sleep(SETTLING_TIME);
        Ok(())
    }

    fn start_typing(&self) -> Result<Box<dyn Typist>> {
        Ok(Box::new(PortalTypist {
            session: self.controller()?,
            layouts: Layouts::read()?,
            is_checked: false,
        }))
    }

    fn scroll(&self, right: i32, down: i32) -> Result<()> {
        let session = self.controller()?;
        for (axis, notches) in [(HORIZONTAL, right), (VERTICAL, down)] {
            for _ in 0..notches.unsigned_abs() {
                session.notify(
                    "NotifyPointerAxisDiscrete",
                    &(&session.handle, Options::new(), axis, notches.signum()),
                )?;
            }
        }
        Ok(())
    }

    fn key(&self, key: Key, is_down: bool) -> Result<()> {
        if !is_down {
            let stroke = self.held_keys.lock().remove(&key);
            return self
                .open_session()
                .zip(stroke)
                .map_or(Ok(()), |(session, stroke)| session.key(stroke, false));
        }
        let session = self.controller()?;
        let stroke = match key {
            Key::Character(character) => {
                let layouts = Layouts::read()?;
                let by_place = |error| layouts.code(character).map(Stroke::Code).ok_or(error);
                layouts.keysym(character).map(Stroke::Symbol).or_else(by_place)?
            }
            // Layouts give these keys other symbols than F13 to F24.
            Key::Function(13..) => Stroke::Code(named_key(key)?.1),
            _ => Stroke::Symbol(named_key(key)?.0),
        };
        self.held_keys.lock().insert(key, stroke);
        session.key(stroke, true)
    }
}

struct PortalTypist {
    session: Arc<Session>,
    layouts: Layouts,
    is_checked: bool,
}

impl PortalTypist {
    fn keysym(&self, character: char) -> Result<Keysym> {
        match key_for(character) {
            Key::Character(_) => self.layouts.keysym(character),
            key => Ok(named_key(key)?.0),
        }
    }
}

impl Typist for PortalTypist {
    /// Refuses the whole text before its first key, rather than leave a part of it behind.
    fn prepare(&mut self, upcoming: &[char]) -> Result<()> {
        if !std::mem::replace(&mut self.is_checked, true) {
            upcoming
                .iter()
                .try_for_each(|&character| self.keysym(character).map(drop))?;
        }
        sleep(KEY_INTERVAL);
        Ok(())
    }

    fn strike(&mut self, character: char) -> Result<()> {
        self.session.tap(Stroke::Symbol(self.keysym(character)?))
    }

    fn finish(self: Box<Self>) -> Result<()> {
        sleep(SETTLING_TIME);
        Ok(())
    }
}

impl Session {
    /// GNOME takes a position in pixels and others in logical units, while the portal between refuses any
    /// beyond the logical size. A relative move covers what is left.
    fn move_to(&self, node: u32, output: &Output, to: Point) -> Result<()> {
        let is_gnome =
            std::env::var("XDG_CURRENT_DESKTOP").is_ok_and(|names| names.contains("GNOME"));
        let unit = if is_gnome { output.density() } else { 1.0 };
        let (x, y) = output.logical_offset(to);
        let allowed = |offset: f64, size: u32| (offset * unit).min(f64::from(size) - 0.01);
        let (near_x, near_y) = (allowed(x, output.logical.w), allowed(y, output.logical.h));
        self.notify(
            "NotifyPointerMotionAbsolute",
            &(&self.handle, Options::new(), node, near_x, near_y),
        )?;
        if near_x < x * unit || near_y < y * unit {
            self.move_by(x - near_x / unit, y - near_y / unit)?;
        }
        Ok(())
    }

    fn move_by(&self, right: f64, down: f64) -> Result<()> {
        self.notify("NotifyPointerMotion", &(&self.handle, Options::new(), right, down))
    }

    fn button(&self, button: Button, is_down: bool) -> Result<()> {
        let code = i32::from(button_code(button));
        self.notify(
            "NotifyPointerButton",
            &(&self.handle, Options::new(), code, u32::from(is_down)),
        )
    }

    fn key(&self, stroke: Stroke, is_down: bool) -> Result<()> {
        let (method, number) = match stroke {
            Stroke::Symbol(keysym) => ("NotifyKeyboardKeysym", keysym.raw()),
            Stroke::Code(code) => ("NotifyKeyboardKeycode", code),
        };
        self.notify(
            method,
            &(&self.handle, Options::new(), number.cast_signed(), u32::from(is_down)),
        )
    }

    fn tap(&self, stroke: Stroke) -> Result<()> {
        // A press that reports failure may still have gone through.
        let pressed = self.key(stroke, true);
        pressed.and(self.key(stroke, false))
    }
}
