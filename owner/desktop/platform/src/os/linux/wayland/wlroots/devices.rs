//! A virtual pointer and keyboard, which last as long as their connection to the compositor.

use std::collections::HashMap;
use std::os::fd::AsFd;
use std::thread::sleep;
use std::time::Duration;

use rustix::time::{ClockId, clock_gettime};
use wayland_client::protocol::wl_keyboard::{KeyState, KeymapFormat};
use wayland_client::protocol::wl_pointer::{Axis, AxisSource, ButtonState};
use wayland_client::protocol::wl_seat::Capability;
use wayland_protocols_misc::zwp_virtual_keyboard_v1::client::{
    zwp_virtual_keyboard_manager_v1::ZwpVirtualKeyboardManagerV1,
    zwp_virtual_keyboard_v1::ZwpVirtualKeyboardV1,
};
use wayland_protocols_wlr::virtual_pointer::v1::client::{
    zwlr_virtual_pointer_manager_v1::ZwlrVirtualPointerManagerV1,
    zwlr_virtual_pointer_v1::ZwlrVirtualPointerV1,
};

use super::keymap::{Keymap, Keystroke};
use crate::os::linux::errors::could_not;
use crate::os::linux::memory_file;
use crate::os::linux::wayland::client::Client;
use crate::os::linux::wayland::input::{NEW_DEVICE_PAUSE, button_code};
use crate::os::linux::wayland::outputs::LogicalOffset;
use crate::{Button, Key, Rect, Result};

/// The version at which each of the compositor's interfaces is bound.
const PROTOCOL_VERSION: u32 = 1;
/// The protocol takes positions as whole numbers, so each logical unit is split into this many.
const STEPS_PER_UNIT: f64 = 256.0;
/// How far one notch of a real wheel scrolls, in logical units.
const NOTCH_DISTANCE: f64 = 15.0;
/// How long a keymap stays after its last key. An X11 application looks a key up only when it
/// handles the event, which may be later.
const KEYMAP_LINGER: Duration = Duration::from_millis(100);

/// Returns whether the compositor lets a program create a pointer and a keyboard.
pub fn is_offered(client: &Client) -> bool {
    client.offers::<ZwlrVirtualPointerManagerV1>() && client.offers::<ZwpVirtualKeyboardManagerV1>()
}

/// The two devices. Their methods only queue requests, which [`Devices::sync`] then sends.
pub struct Devices {
    client: Client,
    pointer: ZwlrVirtualPointerV1,
    keyboard: ZwpVirtualKeyboardV1,
    /// The keymap that the compositor was last given.
    keymap: Keymap,
    /// The keys that are down, and how each was pressed.
    held: HashMap<Key, Keystroke>,
}

impl Devices {
    /// Adds both devices to the first seat, which is one user's set of devices.
    ///
    /// It returns once applications can hear them.
    pub fn create() -> Result<Self> {
        let mut client = Client::connect()?;
        let seat = client.seat()?;
        let handle = client.handle();
        let pointers: ZwlrVirtualPointerManagerV1 = client.bind(PROTOCOL_VERSION)?;
        let pointer = pointers.create_virtual_pointer(Some(&seat.proxy), &handle, ());
        let keyboards: ZwpVirtualKeyboardManagerV1 = client.bind(PROTOCOL_VERSION)?;
        let keyboard = keyboards.create_virtual_keyboard(&seat.proxy, &handle, ());

        let mut devices = Self {
            client,
            pointer,
            keyboard,
            keymap: Keymap::default(),
            held: HashMap::new(),
        };
        devices.set_keymap(Keymap::default())?;

        let had_both_devices = seat.devices.contains(Capability::Pointer | Capability::Keyboard);
        if !had_both_devices {
            // Applications need time to subscribe to a kind of device that is new to the seat.
            sleep(NEW_DEVICE_PAUSE);
        }
        Ok(devices)
    }

    /// Returns once the compositor has handled every request so far.
    pub fn sync(&mut self) -> Result<()> {
        self.client.sync()?;
        Ok(())
    }

    /// Moves the pointer to an offset from the corner of `desktop`, which is in logical units.
    pub fn move_pointer(&self, to: LogicalOffset, desktop: Rect) {
        let x = to_steps(to.right);
        let y = to_steps(to.down);
        let width = to_steps(desktop.w.into());
        let height = to_steps(desktop.h.into());
        self.pointer.motion_absolute(timestamp(), x, y, width, height);
        self.pointer.frame();
    }

    /// Presses or releases a button.
    pub fn set_button(&self, button: Button, state: ButtonState) {
        self.pointer.button(timestamp(), button_code(button).into(), state);
        self.pointer.frame();
    }

    /// Turns the wheel. `direction` is 1 for right or down, and -1 for left or up.
    pub fn turn_wheel_one_notch(&self, axis: Axis, direction: i32) {
        let distance = NOTCH_DISTANCE * f64::from(direction);
        self.pointer.axis_discrete(timestamp(), axis, distance, direction);
        self.pointer.axis_source(AxisSource::Wheel);
        self.pointer.frame();
    }

    /// Makes sure that the keymap has the first of these characters.
    ///
    /// A new keymap also gets as many of the later ones as fit.
    pub fn prepare_keymap(&mut self, upcoming: &[char]) -> Result<()> {
        let Some(&next) = upcoming.first() else { return Ok(()) };
        if self.keymap.has(next) {
            return Ok(());
        }
        sleep(KEYMAP_LINGER);
        self.set_keymap(Keymap::with_characters(upcoming))
    }

    /// Presses a key that the keymap has, with the modifiers that it needs there.
    pub fn press_key(&mut self, key: Key) -> Result<()> {
        let keystroke = self.keymap.keystroke(key)?;
        self.held.insert(key, keystroke);
        self.send_modifiers();
        self.keyboard
            .key(timestamp(), keystroke.code, KeyState::Pressed.into());
        Ok(())
    }

    /// Releases a key, if it is down.
    pub fn release_key(&mut self, key: Key) {
        let Some(keystroke) = self.held.remove(&key) else { return };
        self.keyboard
            .key(timestamp(), keystroke.code, KeyState::Released.into());
        self.send_modifiers();
    }

    fn set_keymap(&mut self, keymap: Keymap) -> Result<()> {
        let text = keymap.to_xkb_text();
        let file =
            memory_file::with_content(text.as_bytes()).map_err(could_not("hand over a keymap"))?;
        self.keyboard
            .keymap(KeymapFormat::XkbV1.into(), file.as_fd(), text.len() as u32);
        self.keymap = keymap;
        self.sync()
    }

    /// Tells the compositor the modifiers, which it does not work out from a virtual keyboard.
    fn send_modifiers(&self) {
        let mut held_modifiers = 0;
        for keystroke in self.held.values() {
            held_modifiers |= keystroke.modifiers;
        }
        // No modifier is latched or locked, and the keymap has only one layout.
        let latched = 0;
        let locked = 0;
        let layout = 0;
        self.keyboard.modifiers(held_modifiers, latched, locked, layout);
    }
}

fn to_steps(logical_units: f64) -> u32 {
    (logical_units * STEPS_PER_UNIT) as u32
}

/// Returns milliseconds on the clock of real input events, by which applications recognize double
/// clicks. The number wraps around, as the protocol expects.
fn timestamp() -> u32 {
    let time = clock_gettime(ClockId::Monotonic);
    (time.tv_sec * 1000 + time.tv_nsec / 1_000_000) as u32
}
