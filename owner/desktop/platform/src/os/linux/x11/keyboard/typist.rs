//! Types text, one character at a time.
//!
//! A character that the layout lacks is mapped to a *spare* keycode, one that the layout does not
//! use. An application looks a keycode up only when it reads the event, so the mapping has to stay
//! until then.

use adom_log::LogError;
use x11rb::protocol::xproto::{Keycode, Window};

use super::device::{self, Mapping};
use super::spare_keys::SpareKeys;
use super::takeover::{Takeover, keyboard_in_use};
use crate::os::linux::keysyms::character_keysym;
use crate::os::linux::x11::display::Display;
use crate::os::linux::x11::{focus, responsiveness};
use crate::{Error, ErrorKind, Result, Typist};

/// The keyboard, taken over for one text. Dropping it puts the keyboard back as it was.
pub struct X11Typist {
    keyboard: Takeover,
    spare_keys: SpareKeys,
    /// The windows that were sent a spare keycode, and may not have read it yet.
    pending_readers: Vec<Window>,
    /// Whether the last key was Return or Tab, after which the focus may move.
    focus_may_move: bool,
}

impl X11Typist {
    /// Takes over the keyboard, on a connection that nothing else uses.
    pub fn new(display: Display) -> Result<Self> {
        let keyboard = Takeover::begin(display)?;
        let spare_keys = SpareKeys::new(keyboard.layout.spare_keycodes());
        Ok(Self {
            keyboard,
            spare_keys,
            pending_readers: Vec::new(),
            focus_may_move: false,
        })
    }

    fn has_key_for(&self, character: char) -> bool {
        self.keyboard.layout.keys_for(character).is_some()
            || self.spare_keys.keycode_for(character).is_some()
    }

    /// Gives spare keycodes to the upcoming characters that the layout lacks, as many as fit.
    fn map_spare_keys(&mut self, upcoming: &[char]) -> Result<()> {
        // A spare keycode must not change its meaning while a window has yet to read it.
        self.await_readers()?;

        let layout = &self.keyboard.layout;
        let lacking = upcoming
            .iter()
            .copied()
            .filter(|&character| layout.keys_for(character).is_none());
        let mut mappings = Vec::new();
        for (keycode, character) in self.spare_keys.assign(lacking) {
            mappings.push(Mapping { keycode, keysym: Some(character_keysym(character)) });
        }
        device::remap(&self.keyboard.display, &mappings)
    }

    /// Fails if the keys for a character have changed their meaning since they were looked up.
    fn check_keyboard_unchanged(&self, character: char) -> Result<()> {
        if !self.keyboard.is_layout_in_force()? {
            return Err(keyboard_in_use());
        }
        // A keystroke on a real keyboard brings back that keyboard's own keymap.
        if let Some(keycode) = self.spare_keys.keycode_for(character) {
            let keysym = device::first_keysym(&self.keyboard.display, keycode)?;
            if keysym != Some(character_keysym(character)) {
                return Err(keyboard_in_use());
            }
        }
        Ok(())
    }

    /// Taps a spare keycode, and notes which window has to read it.
    fn tap_spare_key(&mut self, keycode: Keycode) -> Result<()> {
        let display = &self.keyboard.display;
        if let Some(window) = focus::focused(display)?
            && !self.pending_readers.contains(&window)
        {
            self.pending_readers.push(window);
        }
        device::tap(display, &[keycode])
    }

    fn await_readers(&mut self) -> Result<()> {
        for window in self.pending_readers.drain(..) {
            responsiveness::await_keys_read(&self.keyboard.display, window)?;
        }
        Ok(())
    }

    /// Puts the keyboard back as it was. Every step is tried, even after one has failed.
    fn restore(&mut self) -> Result<()> {
        let awaited = self.await_readers();
        let used_spares = self.spare_keys.clear();
        let ended = self.keyboard.end(&used_spares);
        awaited.and(ended)
    }
}

impl Typist for X11Typist {
    fn prepare(&mut self, upcoming: &[char]) -> Result<()> {
        let Some(&next) = upcoming.first() else { return Ok(()) };
        if self.focus_may_move
            && let Some(window) = focus::focused(&self.keyboard.display)?
        {
            responsiveness::allow_to_react(&self.keyboard.display, window)?;
        }
        // Return may close the window or keep it busy. The window could then no longer confirm that
        // it has read the spare keycodes, so this waits for the confirmation first.
        if next == '\n' {
            self.await_readers()?;
        }
        if !self.has_key_for(next) {
            self.map_spare_keys(upcoming)?;
        }
        Ok(())
    }

    fn type_character(&mut self, character: char) -> Result<()> {
        self.check_keyboard_unchanged(character)?;
        self.focus_may_move = matches!(character, '\n' | '\t');

        if let Some(keycodes) = self.keyboard.layout.keys_for(character) {
            return device::tap(&self.keyboard.display, keycodes);
        }
        if let Some(keycode) = self.spare_keys.keycode_for(character) {
            return self.tap_spare_key(keycode);
        }
        let message =
            format!("the keyboard layout has no {character:?}, and no unused key to put it on");
        Err(Error::new(ErrorKind::Untypeable, message)
            .with_remedy("Switch to a layout that has it."))
    }

    fn finish(mut self: Box<Self>) -> Result<()> {
        self.restore()
    }
}

impl Drop for X11Typist {
    fn drop(&mut self) {
        self.restore().or_warn("cannot put the keyboard back after typing");
    }
}
