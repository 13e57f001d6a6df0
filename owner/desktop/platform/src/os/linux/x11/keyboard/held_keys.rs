//! Presses and releases keys one at a time, as chords need.
//!
//! A keycode is a key's place, and a keysym is what it means. A *spare* keycode is one that the
//! layout does not use, and that can be given any meaning for a while.

use std::mem;

use adom_log::LogError;
use x11rb::protocol::xproto::Keycode;
use xkeysym::Keysym;

use super::device::{self, Mapping};
use super::takeover::{Takeover, keyboard_in_use};
use crate::os::linux::keysyms::{character_keysym, find_named_key};
use crate::os::linux::x11::display::Display;
use crate::os::linux::x11::{focus, responsiveness};
use crate::{Error, ErrorKind, Key, Result};

/// The keyboard, from the first key going down until the last is up.
///
/// Dropping it releases the keys, and puts the keyboard back as it was.
pub struct HeldKeys {
    keyboard: Takeover,
    /// The keys that are down, in the order in which they were pressed.
    held: Vec<HeldKey>,
    /// The spare keycodes that stand in for keys that the layout lacks, such as `a` on a Russian
    /// one.
    used_spares: Vec<Keycode>,
    /// Whether a key other than a modifier was pressed, which the application may act on.
    has_pressed_main_key: bool,
}

struct HeldKey {
    key: Key,
    /// The keycodes that make the key. Two keys may share one, as Shift and `?` do, and it then
    /// stays down until both are up.
    keycodes: Vec<Keycode>,
}

impl HeldKeys {
    /// Takes over the keyboard, on a connection that nothing else uses.
    pub fn new(display: Display) -> Result<Self> {
        let held_keys = Self {
            keyboard: Takeover::begin(display)?,
            held: Vec::new(),
            used_spares: Vec::new(),
            has_pressed_main_key: false,
        };
        // A modifier that the owner is holding down would make a different chord. Returning drops
        // `held_keys`, which ends the takeover.
        if held_keys.keyboard.began_with_modifier_held() {
            return Err(keyboard_in_use());
        }
        Ok(held_keys)
    }

    /// Returns whether no key is down.
    pub fn is_empty(&self) -> bool {
        self.held.is_empty()
    }

    /// Presses a key, with any modifiers that the layout needs for it.
    pub fn press(&mut self, key: Key) -> Result<()> {
        let keycodes = match self.find_in_layout(key) {
            Some(keycodes) => keycodes,
            None => vec![self.map_to_spare_keycode(key)?],
        };
        let mut newly_down = keycodes.clone();
        newly_down.retain(|&keycode| !self.is_down(keycode));

        self.held.push(HeldKey { key, keycodes });
        if !key.is_modifier() {
            self.has_pressed_main_key = true;
        }
        device::press(&self.keyboard.display, &newly_down)
    }

    /// Releases a key, apart from the keycodes that another held key needs.
    pub fn release(&mut self, key: Key) -> Result<()> {
        let released = self.held.extract_if(.., |held| held.key == key);
        let mut keycodes: Vec<_> = released.flat_map(|held| held.keycodes).collect();
        keycodes.retain(|&keycode| !self.is_down(keycode));
        device::release(&self.keyboard.display, &keycodes)
    }

    /// Releases all keys and puts the keyboard back. Every step is tried, even after a failure.
    pub fn restore(&mut self) -> Result<()> {
        let keycodes: Vec<_> = self.held.drain(..).flat_map(|held| held.keycodes).collect();
        let released = device::release(&self.keyboard.display, &keycodes);
        let awaited = self.await_application();
        let used_spares = mem::take(&mut self.used_spares);
        let ended = self.keyboard.end(&used_spares);
        released.and(awaited).and(ended)
    }

    /// Lets the focused application act on the chord, and makes sure that it read any spare key.
    fn await_application(&mut self) -> Result<()> {
        if !self.has_pressed_main_key {
            return Ok(());
        }
        self.has_pressed_main_key = false;

        let display = &self.keyboard.display;
        let Some(window) = focus::focused(display)? else { return Ok(()) };
        if self.used_spares.is_empty() {
            responsiveness::allow_to_react(display, window)
        } else {
            responsiveness::await_keys_read(display, window)
        }
    }

    fn is_down(&self, keycode: Keycode) -> bool {
        self.held.iter().any(|held| held.keycodes.contains(&keycode))
    }

    /// Returns the keycodes that make a key on the active layout, or `None` if the layout lacks the
    /// key.
    fn find_in_layout(&self, key: Key) -> Option<Vec<Keycode>> {
        let layout = &self.keyboard.layout;
        if let Key::Character(character) = key {
            return layout.keys_for(character).map(Vec::from);
        }
        let keycode = layout.unmodified_key(find_named_key(key)?.keysym)?;
        Some(vec![keycode])
    }

    /// Makes the next spare keycode stand for a key that the layout lacks.
    fn map_to_spare_keycode(&mut self, key: Key) -> Result<Keycode> {
        let keysym = self.keysym_for_spare(key).ok_or_else(|| missing_key(key))?;
        let spares = self.keyboard.layout.spare_keycodes();
        let next_unused = spares.get(self.used_spares.len());
        let keycode = *next_unused.ok_or_else(|| missing_key(key))?;

        self.used_spares.push(keycode);
        device::remap(&self.keyboard.display, &[Mapping { keycode, keysym: Some(keysym) }])?;
        Ok(keycode)
    }

    /// Returns the keysym that a spare keycode needs to act as this key, or `None` if a spare
    /// keycode cannot do so.
    fn keysym_for_spare(&self, key: Key) -> Option<Keysym> {
        // A spare keycode could be given a modifier's keysym, but would not act as that modifier.
        if key.is_modifier() {
            return None;
        }
        let Key::Character(character) = key else {
            return Some(find_named_key(key)?.keysym);
        };

        // Shift has no effect on a spare keycode, so under Shift the keycode is given the capital.
        let is_shifted = self.held.iter().any(|held| held.key == Key::Shift);
        let capital = character.to_uppercase().next().unwrap_or(character);
        Some(character_keysym(if is_shifted { capital } else { character }))
    }
}

impl Drop for HeldKeys {
    fn drop(&mut self) {
        self.restore().or_warn("cannot put the keyboard back after a chord");
    }
}

fn missing_key(key: Key) -> Error {
    Error::new(ErrorKind::Untypeable, format!("the keyboard layout has no {key} key"))
        .with_remedy("Switch to a layout that has it.")
}
