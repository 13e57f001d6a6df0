//! Prepares the keyboard for synthetic keys, and puts it back as it was afterwards.
//!
//! A *lock* is a modifier that stays on, such as Caps Lock. A *spare* keycode is one that the
//! layout does not use, and that the caller has mapped to a character for a while.

use std::mem;

use x11rb::protocol::xkb::{self, ConnectionExt as _, GetStateReply};
use x11rb::protocol::xproto::{Keycode, ModMask};
use x11rb::protocol::xtest;

use super::device::{self, Mapping};
use super::layout::Layout;
use crate::os::linux::x11::display::Display;
use crate::{Error, ErrorKind, Result};

/// The one lock that can stay on, since it affects only the keypad.
const NUM_LOCK: ModMask = ModMask::M2;

/// Fails unless the server has what it takes to press keys.
pub fn require_extensions(display: &Display) -> Result<()> {
    display.require_extension(xtest::X11_EXTENSION_NAME)?;
    display.require_extension(xkb::X11_EXTENSION_NAME)
}

/// Returns the error for a keyboard whose keys would not mean what the layout says.
pub fn keyboard_in_use() -> Error {
    Error::new(ErrorKind::Interrupted, "a modifier key is held, or the layout was switched")
        .with_remedy("Somebody may be using the keyboard. Type the rest once it is free.")
}

/// The keyboard with its locks switched off, and the layout that is then in force.
pub struct Takeover {
    pub display: Display,
    pub layout: Layout,
    /// The keyboard's state before its locks were switched off.
    initial_state: GetStateReply,
    /// The locks, such as Caps Lock, that have yet to be switched on again.
    suspended_locks: ModMask,
}

impl Takeover {
    /// Reads the layout, and switches off every lock but Num Lock.
    pub fn begin(display: Display) -> Result<Self> {
        require_extensions(&display)?;
        let major_version = 1;
        let minor_version = 0;
        display
            .connection
            .xkb_use_extension(major_version, minor_version)?
            .reply()?;
        let keymap = device::keymap(&display)?;
        let initial_state = device::state(&display)?;

        let kept_locks = initial_state.locked_mods & NUM_LOCK;
        let layout = Layout::new(&keymap, initial_state.group.into(), kept_locks);
        let suspended_locks = initial_state.locked_mods.remove(NUM_LOCK);
        device::unlock(&display, suspended_locks)?;
        Ok(Self { display, layout, initial_state, suspended_locks })
    }

    /// Returns whether a modifier key was held when the takeover began.
    ///
    /// A *latched* modifier counts too. That is one which stays on for just the next key.
    pub fn began_with_modifier_held(&self) -> bool {
        let held = self.initial_state.base_mods | self.initial_state.latched_mods;
        held != ModMask::default()
    }

    /// Returns whether the active layout and modifiers are those that `layout` was made for.
    pub fn is_layout_in_force(&self) -> Result<bool> {
        let state = device::state(&self.display)?;
        let kept_locks = self.initial_state.locked_mods & NUM_LOCK;
        Ok(state.group == self.initial_state.group && state.mods == kept_locks)
    }

    /// Clears the spare keycodes that were used, and switches the locks on again.
    ///
    /// The second step is tried even if the first fails.
    pub fn end(&mut self, used_spares: &[Keycode]) -> Result<()> {
        let cleared = self.clear_keycodes(used_spares);
        let locks = mem::take(&mut self.suspended_locks);
        let relocked = device::lock(&self.display, locks);
        cleared.and(relocked)
    }

    fn clear_keycodes(&self, keycodes: &[Keycode]) -> Result<()> {
        if keycodes.is_empty() {
            return Ok(());
        }
        let mappings: Vec<_> = keycodes
            .iter()
            .map(|&keycode| Mapping { keycode, keysym: None })
            .collect();
        device::remap(&self.display, &mappings)
    }
}
