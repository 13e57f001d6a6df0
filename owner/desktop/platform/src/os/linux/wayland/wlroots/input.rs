//! A virtual pointer and keyboard. They last as long as their connection, so that a key can stay down.

use std::collections::HashMap;
use std::io::Write;
use std::os::fd::AsFd;
use std::sync::Arc;
use std::thread::sleep;
use std::time::Duration;

use parking_lot::Mutex;
use rustix::time::{ClockId, clock_gettime};
use wayland_client::protocol::wl_keyboard::KeymapFormat;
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

use super::super::client::Client;
use super::super::codes::{button_code, key_for};
use super::super::outputs::{Outputs, bounds};
use super::super::{KEY_INTERVAL, NEW_DEVICE_PAUSE, failed, pipe};
use super::keymap::{Keymap, Stroke};
use crate::{Button, Input, Key, Point, Result, Typist};

/// Positions are whole numbers, so they are given in this fraction of a logical unit.
const SUBDIVISIONS: u32 = 256;
/// How far a real wheel's notch scrolls.
const NOTCH: f64 = 15.0;
/// An X11 application looks a key up only when it gets to it, so the old keymap has to last that long.
const KEYMAP_LINGER: Duration = Duration::from_millis(100);

pub fn is_offered(client: &Client) -> bool {
    client.offers::<ZwlrVirtualPointerManagerV1>() && client.offers::<ZwpVirtualKeyboardManagerV1>()
}

#[derive(Clone, Default)]
pub struct VirtualInput(Arc<Mutex<Option<Devices>>>);

impl VirtualInput {
    /// Returns once the compositor has handled what `act` sent.
    fn with(&self, act: impl FnOnce(&mut Devices) -> Result<()>) -> Result<()> {
        let mut slot = self.0.lock();
        let alive = slot
            .take()
            .and_then(|mut devices| devices.client.sync().is_ok().then_some(devices));
        let devices = slot.insert(alive.map_or_else(Devices::plug_in, Ok)?);
        act(devices)?;
        devices.client.sync().map(drop)
    }

    fn button(&self, button: Button, state: ButtonState) -> Result<()> {
        self.with(|Devices { pointer, .. }| {
            pointer.button(now(), button_code(button).into(), state);
            pointer.frame();
            Ok(())
        })
    }
}

impl Input for VirtualInput {
    fn move_pointer(&self, to: Point) -> Result<()> {
        let outputs = Outputs::read(&mut Client::connect()?)?;
        let (output, whole) =
            (outputs.under(to)?, bounds(outputs.iter().map(|output| output.logical)));
        let (right, down) = output.logical_offset(to);
        let fine = |corner: u32, offset: f64| {
            ((f64::from(corner) + offset) * f64::from(SUBDIVISIONS)) as u32
        };
        let x = fine(output.logical.x.abs_diff(whole.x), right);
        let y = fine(output.logical.y.abs_diff(whole.y), down);
        self.with(|Devices { pointer, .. }| {
            pointer.motion_absolute(now(), x, y, fine(whole.w, 0.0), fine(whole.h, 0.0));
            pointer.frame();
            Ok(())
        })
    }

    fn press(&self, button: Button) -> Result<()> {
        self.button(button, ButtonState::Pressed)
    }

    fn release(&self, button: Button) -> Result<()> {
        self.button(button, ButtonState::Released)
    }

    /// The compositor is the window manager too, and each call has already waited for it.
    fn settle(&self) -> Result<()> {
        Ok(())
    }

    fn start_typing(&self) -> Result<Box<dyn Typist>> {
        self.with(|_| Ok(()))?;
        Ok(Box::new(self.clone()))
    }

    fn scroll(&self, right: i32, down: i32) -> Result<()> {
        for (axis, notches) in [(Axis::HorizontalScroll, right), (Axis::VerticalScroll, down)] {
            for _ in 0..notches.unsigned_abs() {
                self.with(|Devices { pointer, .. }| {
                    pointer.axis_discrete(
                        now(),
                        axis,
                        NOTCH * f64::from(notches.signum()),
                        notches.signum(),
                    );
                    pointer.axis_source(AxisSource::Wheel);
                    pointer.frame();
                    Ok(())
                })?;
            }
        }
        Ok(())
    }

    fn key(&self, key: Key, is_down: bool) -> Result<()> {
        self.with(|devices| {
            if !is_down {
                devices.release(key);
                return Ok(());
            }
            if let Key::Character(character) = key {
                devices.make_room(&[character])?;
            }
            devices.press(key)
        })
    }
}

impl Typist for VirtualInput {
    fn prepare(&mut self, upcoming: &[char]) -> Result<()> {
        sleep(KEY_INTERVAL);
        self.with(|devices| devices.make_room(upcoming))
    }

    fn strike(&mut self, character: char) -> Result<()> {
        let key = key_for(character);
        self.with(|devices| devices.press(key).map(|()| devices.release(key)))
    }

    /// Nothing to put back: the owner's keyboard brings its own keymap with its next key.
    fn finish(self: Box<Self>) -> Result<()> {
        Ok(())
    }
}

struct Devices {
    client: Client,
    pointer: ZwlrVirtualPointerV1,
    keyboard: ZwpVirtualKeyboardV1,
    keymap: Keymap,
    held: HashMap<Key, Stroke>,
}

impl Devices {
    fn plug_in() -> Result<Self> {
        let mut client = Client::connect()?;
        let ((seat, present), handle) = (client.seat()?, client.handle());
        let pointer = client.bind::<ZwlrVirtualPointerManagerV1>(1)?.create_virtual_pointer(
            Some(&seat),
            &handle,
            (),
        );
        let keyboard = client
            .bind::<ZwpVirtualKeyboardManagerV1>(1)?
            .create_virtual_keyboard(&seat, &handle, ());
        let mut devices = Self {
            client,
            pointer,
            keyboard,
            keymap: Keymap::default(),
            held: HashMap::new(),
        };
        devices.upload(Keymap::default())?;
        if !present.contains(Capability::Pointer | Capability::Keyboard) {
            sleep(NEW_DEVICE_PAUSE);
        }
        Ok(devices)
    }

    fn make_room(&mut self, upcoming: &[char]) -> Result<()> {
        if upcoming.first().is_none_or(|&next| self.keymap.has(next)) {
            return Ok(());
        }
        sleep(KEYMAP_LINGER);
        self.upload(Keymap::hosting(upcoming))
    }

    fn upload(&mut self, keymap: Keymap) -> Result<()> {
        let text = keymap.text();
        let file = pipe::memory_file()
            .and_then(|mut file| file.write_all(text.as_bytes()).map(|()| file))
            .map_err(failed("hand over a keymap"))?;
        self.keyboard
            .keymap(KeymapFormat::XkbV1.into(), file.as_fd(), text.len() as u32);
        self.keymap = keymap;
        self.client.sync().map(drop)
    }

    fn press(&mut self, key: Key) -> Result<()> {
        let stroke = self.keymap.stroke(key)?;
        self.held.insert(key, stroke);
        self.announce_modifiers();
        self.keyboard.key(now(), stroke.code, 1);
        Ok(())
    }

    fn release(&mut self, key: Key) {
        if let Some(stroke) = self.held.remove(&key) {
            self.keyboard.key(now(), stroke.code, 0);
            self.announce_modifiers();
        }
    }

    /// The compositor does not work them out from a virtual keyboard's keys.
    fn announce_modifiers(&self) {
        self.keyboard.modifiers(
            self.held.values().fold(0, |all, stroke| all | stroke.modifiers),
            0,
            0,
            0,
        );
    }
}

/// Wrapping milliseconds on the clock of real input events, by which applications tell double clicks.
fn now() -> u32 {
    let time = clock_gettime(ClockId::Monotonic);
    (time.tv_sec * 1000 + time.tv_nsec / 1_000_000) as u32
}
