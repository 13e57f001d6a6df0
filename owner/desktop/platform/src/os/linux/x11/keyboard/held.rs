//! Keys that go down and come up one at a time, as chords need.

use x11rb::protocol::xproto::{Keycode, ModMask};
use xkeysym::Keysym;

use super::layout::{Layout, keysym_for};
use super::{device, disturbed, take_layout};
use crate::os::linux::x11::display::Display;
use crate::os::linux::x11::{focus, receipt};
use crate::{Error, ErrorKind, Key, Result};

/// The keyboard, from the first key going down until the last is up. Dropping it puts it back as it was.
pub struct HeldKeys {
    display: Display,
    layout: Layout,
    /// Two keys may need the same keycode, as Shift and `?` do. It stays down until both are up.
    down: Vec<(Key, Vec<Keycode>)>,
    /// Unused keycodes that stand in for keys which the layout lacks, such as `a` on a Russian one.
    lent: Vec<Keycode>,
    suspended_locks: ModMask,
    /// Whether a key other than a modifier was pressed, which the application may act on.
    has_struck: bool,
}

impl HeldKeys {
    pub fn take(display: Display) -> Result<Self> {
        let (layout, state, suspended_locks) = take_layout(&display)?;
        let keys = Self {
            display,
            layout,
            down: Vec::new(),
            lent: Vec::new(),
            suspended_locks,
            has_struck: false,
        };
        // The owner's own modifier would make it a different chord.
        if state.base_mods | state.latched_mods == ModMask::default() {
            Ok(keys)
        } else {
            Err(disturbed())
        }
    }

    pub fn is_idle(&self) -> bool {
        self.down.is_empty()
    }

    pub fn press(&mut self, key: Key) -> Result<()> {
        let keycodes = match self.find(key) {
            Some(keycodes) => keycodes,
            None => vec![self.lend(key)?],
        };
        let fresh: Vec<_> = keycodes
            .iter()
            .copied()
            .filter(|&keycode| !self.is_down(keycode))
            .collect();
        self.down.push((key, keycodes));
        self.has_struck |= !key.is_modifier();
        device::press(&self.display, &fresh)
    }

    pub fn release(&mut self, key: Key) -> Result<()> {
        let released = self.down.extract_if(.., |(held, _)| *held == key);
        let mut keycodes: Vec<_> = released.flat_map(|(_, keycodes)| keycodes).collect();
        keycodes.retain(|&keycode| !self.is_down(keycode));
        device::release(&self.display, &keycodes)
    }

    /// Every step is tried, even after one has failed.
    pub fn put_back(&mut self) -> Result<()> {
        let keycodes: Vec<_> = self.down.drain(..).flat_map(|(_, keycodes)| keycodes).collect();
        let released = device::release(&self.display, &keycodes);
        let read = self.await_reader();
        let cleared: Vec<_> = self.lent.drain(..).map(|keycode| (keycode, None)).collect();
        let recalled = if cleared.is_empty() {
            Ok(())
        } else {
            device::remap(&self.display, &cleared)
        };
        let locks = std::mem::take(&mut self.suspended_locks);
        released
            .and(read)
            .and(recalled)
            .and(device::set_locks(&self.display, locks, locks))
    }

    fn await_reader(&mut self) -> Result<()> {
        if !std::mem::take(&mut self.has_struck) {
            return Ok(());
        }
        match focus::focused(&self.display)? {
            Some(window) if self.lent.is_empty() => receipt::allow_to_react(&self.display, window),
            Some(window) => receipt::await_read(&self.display, window),
            None => Ok(()),
        }
    }

    fn is_down(&self, keycode: Keycode) -> bool {
        self.down.iter().any(|(_, keycodes)| keycodes.contains(&keycode))
    }

    fn find(&self, key: Key) -> Option<Vec<Keycode>> {
        match key {
            Key::Character(character) => self.layout.keys_for(character).map(Vec::from),
            named => self.layout.plain_key(keysym_of(named)?).map(|keycode| vec![keycode]),
        }
    }

    fn lend(&mut self, key: Key) -> Result<Keycode> {
        let is_shifted = self.down.iter().any(|(held, _)| *held == Key::Shift);
        let meant = match key {
            Key::Character(letter) if is_shifted => {
                Key::Character(letter.to_uppercase().next().unwrap_or(letter))
            }
            _ => key,
        };
        // A lent keycode would carry a modifier's name without its effect.
        let keysym = keysym_of(meant).filter(|_| !key.is_modifier());
        let (Some(keysym), Some(&keycode)) =
            (keysym, self.layout.unused_keycodes().get(self.lent.len()))
        else {
            return Err(Error::new(
                ErrorKind::Untypeable,
                format!("the keyboard layout has no {key} key"),
            )
            .with_remedy("Switch to a layout that has it."));
        };
        self.lent.push(keycode);
        device::remap(&self.display, &[(keycode, Some(keysym.raw()))])?;
        Ok(keycode)
    }
}

impl Drop for HeldKeys {
    fn drop(&mut self) {
        let _ = self.put_back();
    }
}

fn keysym_of(key: Key) -> Option<Keysym> {
    Some(match key {
        Key::Control => Keysym::Control_L,
        Key::Shift => Keysym::Shift_L,
        Key::Alt => Keysym::Alt_L,
        Key::Meta => Keysym::Super_L,
        Key::Enter => Keysym::Return,
        Key::Tab => Keysym::Tab,
        Key::Escape => Keysym::Escape,
        Key::Space => Keysym::space,
        Key::Backspace => Keysym::BackSpace,
        Key::Delete => Keysym::Delete,
        Key::Insert => Keysym::Insert,
        Key::Home => Keysym::Home,
        Key::End => Keysym::End,
        Key::PageUp => Keysym::Page_Up,
        Key::PageDown => Keysym::Page_Down,
        Key::Up => Keysym::Up,
        Key::Down => Keysym::Down,
        Key::Left => Keysym::Left,
        Key::Right => Keysym::Right,
        Key::Menu => Keysym::Menu,
        Key::Function(number @ 1..=24) => Keysym::new(Keysym::F1.raw() + u32::from(number - 1)),
        Key::Function(_) => return None,
        Key::Character(character) => Keysym::new(keysym_for(character)),
    })
}
