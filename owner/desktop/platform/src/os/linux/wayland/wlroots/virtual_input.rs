//! Sends input through a virtual pointer and keyboard, which it creates when they are first needed.

use std::sync::Arc;
use std::thread::sleep;

use adom_log::LogError;
use parking_lot::Mutex;
use wayland_client::protocol::wl_pointer::{Axis, ButtonState};

use super::devices::Devices;
use crate::os::linux::wayland::input::{KEY_INTERVAL, key_for};
use crate::os::linux::wayland::outputs::{LogicalOffset, Outputs};
use crate::{Button, Input, Key, Point, Result, Typist};

/// A handle to the virtual devices. They are kept between calls, so that a key can stay down.
#[derive(Clone, Default)]
pub struct VirtualInput(Arc<Mutex<Option<Devices>>>);

impl VirtualInput {
    /// Runs `action` on the devices, and returns once the compositor has handled what it sent.
    ///
    /// The devices are created first if there are none, or if their compositor has gone.
    fn with_devices(&self, action: impl FnOnce(&mut Devices) -> Result<()>) -> Result<()> {
        let mut slot = self.0.lock();
        let devices = match slot.take().and_then(still_connected) {
            Some(devices) => devices,
            None => Devices::create()?,
        };
        let devices = slot.insert(devices);
        action(devices)?;
        devices.sync()
    }

    fn set_button(&self, button: Button, state: ButtonState) -> Result<()> {
        self.with_devices(|devices| {
            devices.set_button(button, state);
            Ok(())
        })
    }

    fn turn_wheel(&self, axis: Axis, notches: i32) -> Result<()> {
        for _ in 0..notches.unsigned_abs() {
            self.with_devices(|devices| {
                devices.turn_wheel_one_notch(axis, notches.signum());
                Ok(())
            })?;
        }
        Ok(())
    }
}

/// Returns the devices if their compositor still answers.
fn still_connected(mut devices: Devices) -> Option<Devices> {
    devices.sync().or_warn("lost the virtual pointer and keyboard")?;
    Some(devices)
}

impl Input for VirtualInput {
    fn move_pointer(&self, to: Point) -> Result<()> {
        // `to` is in pixels, but the device takes logical units from the corner of all monitors.
        let outputs = Outputs::current()?;
        let output = outputs.containing(to)?;
        let desktop = outputs.logical_bounds();

        let on_monitor = output.logical_offset(to);
        let on_desktop = LogicalOffset {
            right: f64::from(output.logical.x.abs_diff(desktop.x)) + on_monitor.right,
            down: f64::from(output.logical.y.abs_diff(desktop.y)) + on_monitor.down,
        };
        self.with_devices(|devices| {
            devices.move_pointer(on_desktop, desktop);
            Ok(())
        })
    }

    fn press(&self, button: Button) -> Result<()> {
        self.set_button(button, ButtonState::Pressed)
    }

    fn release(&self, button: Button) -> Result<()> {
        self.set_button(button, ButtonState::Released)
    }

    /// The compositor is the window manager too, and each call has already waited for it.
    fn wait_until_handled(&self) -> Result<()> {
        Ok(())
    }

    fn start_typing(&self) -> Result<Box<dyn Typist>> {
        // This creates the devices, if they do not exist yet.
        self.with_devices(|_| Ok(()))?;
        Ok(Box::new(self.clone()))
    }

    fn scroll(&self, right: i32, down: i32) -> Result<()> {
        self.turn_wheel(Axis::HorizontalScroll, right)?;
        self.turn_wheel(Axis::VerticalScroll, down)
    }

    fn press_key(&self, key: Key) -> Result<()> {
        self.with_devices(|devices| {
            if let Key::Character(character) = key {
                devices.prepare_keymap(&[character])?;
            }
            devices.press_key(key)
        })
    }

    fn release_key(&self, key: Key) -> Result<()> {
        self.with_devices(|devices| {
            devices.release_key(key);
            Ok(())
        })
    }
}

impl Typist for VirtualInput {
    fn prepare(&mut self, upcoming: &[char]) -> Result<()> {
        sleep(KEY_INTERVAL);
        self.with_devices(|devices| devices.prepare_keymap(upcoming))
    }

    fn type_character(&mut self, character: char) -> Result<()> {
        let key = key_for(character);
        self.with_devices(|devices| {
            devices.press_key(key)?;
            devices.release_key(key);
            Ok(())
        })
    }

    /// There is nothing to put back. The compositor returns to the owner's keymap as soon as the
    /// owner presses a key.
    fn finish(self: Box<Self>) -> Result<()> {
        Ok(())
    }
}
