//! Typing, through XTEST.
//!
//! A key event carries only a keycode, which the application looks up when it gets round to the event. A
//! character that the layout lacks is therefore lent an unused keycode, and the loan must last until the
//! application has read the event.

mod device;
mod held;
mod layout;
mod loans;

use x11rb::protocol::xkb::{self, ConnectionExt as _, GetStateReply, Group};
use x11rb::protocol::xproto::{ModMask, Window};
use x11rb::protocol::xtest;

pub use self::held::HeldKeys;
use self::layout::{Layout, keysym_for};
use self::loans::Loans;
use super::display::Display;
use super::{focus, receipt};
use crate::{Error, ErrorKind, Result, Typist};

/// Num Lock can stay on, as it affects only the keypad.
const NUM_LOCK: ModMask = ModMask::M2;

pub fn require_extensions(display: &Display) -> Result<()> {
    display.require(xtest::X11_EXTENSION_NAME)?;
    display.require(xkb::X11_EXTENSION_NAME)
}

/// Switches Caps Lock and its kin off. Returns the layout then in force, the state before, and the locks to
/// switch on again.
fn take_layout(display: &Display) -> Result<(Layout, GetStateReply, ModMask)> {
    require_extensions(display)?;
    display.connection.xkb_use_extension(1, 0)?.reply()?;
    let map = device::map(display)?;
    let state = device::state(display)?;
    let layout =
        Layout::new(map.first_key_sym, &map.map, state.group.into(), state.locked_mods & NUM_LOCK);
    let suspended_locks = state.locked_mods.remove(NUM_LOCK);
    device::set_locks(display, suspended_locks, ModMask::default())?;
    Ok((layout, state, suspended_locks))
}

fn disturbed() -> Error {
    Error::new(ErrorKind::Interrupted, "a modifier key is held, or the layout was switched")
        .with_remedy("Somebody may be using the keyboard. Type the rest once it is free.")
}

pub struct Keyboard {
    display: Display,
    layout: Layout,
    loans: Loans,
    /// The group and modifiers for which `layout` is true.
    assumed_state: (Group, ModMask),
    /// Caps Lock and its kin, switched off for the duration.
    suspended_locks: ModMask,
    /// Windows that may not yet have read a lent key.
    readers: Vec<Window>,
    focus_may_move: bool,
}

impl Keyboard {
    pub fn take(display: Display) -> Result<Self> {
        let (layout, state, suspended_locks) = take_layout(&display)?;
        Ok(Self {
            loans: Loans::new(layout.unused_keycodes()),
            layout,
            assumed_state: (state.group, state.locked_mods & NUM_LOCK),
            suspended_locks,
            readers: Vec::new(),
            focus_may_move: false,
            display,
        })
    }

    /// Whether the keys still mean what they did. A real keystroke brings that keyboard's own map along.
    fn is_undisturbed(&self, character: char) -> Result<bool> {
        let state = device::state(&self.display)?;
        let loan_holds = match self.loans.keycode_for(character) {
            Some(keycode) => {
                device::keysym_on(&self.display, keycode)? == Some(keysym_for(character))
            }
            None => true,
        };
        Ok(loan_holds && (state.group, state.mods) == self.assumed_state)
    }

    fn await_readers(&mut self) -> Result<()> {
        self.readers
            .drain(..)
            .try_for_each(|window| receipt::await_read(&self.display, window))
    }

    /// Every step is tried, even after one has failed.
    fn put_back(&mut self) -> Result<()> {
        let read = self.await_readers();
        let cleared: Vec<_> = self
            .loans
            .recall()
            .into_iter()
            .map(|keycode| (keycode, None))
            .collect();
        let recalled = if cleared.is_empty() {
            Ok(())
        } else {
            device::remap(&self.display, &cleared)
        };
        let locks = std::mem::take(&mut self.suspended_locks);
        read.and(recalled).and(device::set_locks(&self.display, locks, locks))
    }
}

impl Typist for Keyboard {
    fn prepare(&mut self, upcoming: &[char]) -> Result<()> {
        let Some(&next) = upcoming.first() else { return Ok(()) };
        if self.focus_may_move
            && let Some(window) = focus::focused(&self.display)?
        {
            receipt::allow_to_react(&self.display, window)?;
        }
        // Return may close the window or keep it busy, and then it could no longer confirm anything.
        if next == '\n' {
            self.await_readers()?;
        }
        if self.layout.keys_for(next).is_none() && self.loans.keycode_for(next).is_none() {
            self.await_readers()?;
            let lacking = upcoming
                .iter()
                .copied()
                .filter(|&character| self.layout.keys_for(character).is_none());
            let lent = self.loans.lend(lacking).into_iter();
            let changes: Vec<_> = lent
                .map(|(keycode, character)| (keycode, Some(keysym_for(character))))
                .collect();
            device::remap(&self.display, &changes)?;
        }
        Ok(())
    }

    fn strike(&mut self, character: char) -> Result<()> {
        if !self.is_undisturbed(character)? {
            return Err(disturbed());
        }
        let lent = self.loans.keycode_for(character).map(|keycode| [keycode]);
        let Some(keys) = self
            .layout
            .keys_for(character)
            .or(lent.as_ref().map(|keys| keys.as_slice()))
        else {
            let message =
                format!("the keyboard layout has no {character:?}, and no unused key to put it on");
            return Err(Error::new(ErrorKind::Untypeable, message)
                .with_remedy("Switch to a layout that has it."));
        };
        if lent.is_some() {
            let reader =
                focus::focused(&self.display)?.filter(|window| !self.readers.contains(window));
            self.readers.extend(reader);
        }
        self.focus_may_move = matches!(character, '\n' | '\t');
        device::tap(&self.display, keys)
    }

    fn finish(mut self: Box<Self>) -> Result<()> {
        self.put_back()
    }
}

impl Drop for Keyboard {
    fn drop(&mut self) {
        let _ = self.put_back();
    }
}
