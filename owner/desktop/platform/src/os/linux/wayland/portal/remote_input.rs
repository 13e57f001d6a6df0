//! Sends single pointer and keyboard events through a session of the desktop portal.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::thread::sleep;
use std::time::Duration;

use ashpd::desktop::remote_desktop::{Axis, KeyState, RemoteDesktop};
use async_io::block_on;
use xkeysym::Keysym;

use super::errors::call_failed;
use super::session::{Handle, Session, SharedOutput};
use crate::os::linux::wayland::input::{NEW_DEVICE_PAUSE, button_code};
use crate::{Button, Point, Result};

/// The time that the compositor is given to act on input. The portal answers before the compositor
/// has acted, and nothing says when the compositor is done.
pub const SETTLING_TIME: Duration = Duration::from_millis(20);
/// How far a position stays from a monitor's right and bottom edges, because the portal refuses a
/// position on those edges.
const EDGE_MARGIN: f64 = 0.01;

/// A key, in one of the two ways in which a key can be named to the portal.
#[derive(Clone, Copy)]
pub enum PortalKey {
    /// The key that has this meaning on the active layout.
    Keysym(Keysym),
    /// The key in this place, given as the kernel's code.
    Code(u32),
}

/// The pointer and keyboard of a session.
pub struct RemoteInput {
    pub session: Arc<Session>,
}

impl RemoteInput {
    /// Has the compositor create the session's devices, unless it has done so already.
    ///
    /// The compositor creates a device when that device sends its first event, and no application
    /// gets that event. So this sends two harmless events: a move of no distance, and a tap of
    /// Shift.
    pub fn ensure_devices(&self) -> Result<()> {
        if self.session.has_devices.load(Ordering::Relaxed) {
            return Ok(());
        }
        self.move_by(0.0, 0.0)?;
        self.tap(PortalKey::Keysym(Keysym::Shift_L))?;
        sleep(NEW_DEVICE_PAUSE);
        self.session.has_devices.store(true, Ordering::Relaxed);
        Ok(())
    }

    /// Moves the pointer to a pixel of a shared monitor.
    ///
    /// GNOME takes the position in pixels, and other compositors take it in logical units. The
    /// portal refuses any position beyond the monitor's logical size, even on GNOME. So the pointer
    /// is sent as far as the portal allows, and a relative move covers what is left.
    pub fn move_to(&self, monitor: &SharedOutput, pixel: Point) -> Result<()> {
        let output = monitor.output;
        let target = output.logical_offset(pixel);
        let scale = if is_gnome() { output.density() } else { 1.0 };
        let wanted_x = target.right * scale;
        let wanted_y = target.down * scale;

        let x = wanted_x.min(f64::from(output.logical.w) - EDGE_MARGIN);
        let y = wanted_y.min(f64::from(output.logical.h) - EDGE_MARGIN);
        let options = Default::default();
        let call = self.portal().notify_pointer_motion_absolute(
            self.handle(),
            monitor.node,
            x,
            y,
            options,
        );
        block_on(call).map_err(call_failed("NotifyPointerMotionAbsolute"))?;

        let fell_short = x < wanted_x || y < wanted_y;
        if fell_short {
            // A relative move is in logical units even on GNOME, so the scale is divided out.
            let remaining_right = target.right - x / scale;
            let remaining_down = target.down - y / scale;
            self.move_by(remaining_right, remaining_down)?;
        }
        Ok(())
    }

    /// Presses or releases a button.
    pub fn set_button(&self, button: Button, state: KeyState) -> Result<()> {
        let code = button_code(button).into();
        let call =
            self.portal()
                .notify_pointer_button(self.handle(), code, state, Default::default());
        block_on(call).map_err(call_failed("NotifyPointerButton"))
    }

    /// Turns the wheel by notches, one at a time. A negative number turns it left or up.
    pub fn turn_wheel(&self, axis: Axis, notches: i32) -> Result<()> {
        let direction = notches.signum();
        for _ in 0..notches.unsigned_abs() {
            let options = Default::default();
            let call =
                self.portal()
                    .notify_pointer_axis_discrete(self.handle(), axis, direction, options);
            block_on(call).map_err(call_failed("NotifyPointerAxisDiscrete"))?;
        }
        Ok(())
    }

    /// Presses or releases a key.
    pub fn set_key(&self, key: PortalKey, state: KeyState) -> Result<()> {
        let portal = self.portal();
        let handle = self.handle();
        match key {
            PortalKey::Keysym(keysym) => {
                let keysym = keysym.raw().cast_signed();
                let call = portal.notify_keyboard_keysym(handle, keysym, state, Default::default());
                block_on(call).map_err(call_failed("NotifyKeyboardKeysym"))
            }
            PortalKey::Code(code) => {
                let code = code.cast_signed();
                let call = portal.notify_keyboard_keycode(handle, code, state, Default::default());
                block_on(call).map_err(call_failed("NotifyKeyboardKeycode"))
            }
        }
    }

    /// Presses and releases a key.
    pub fn tap(&self, key: PortalKey) -> Result<()> {
        let pressed = self.set_key(key, KeyState::Pressed);
        // A press that reports a failure may still have gone through.
        let released = self.set_key(key, KeyState::Released);
        pressed.and(released)
    }

    /// Moves the pointer by a distance in logical units.
    fn move_by(&self, right: f64, down: f64) -> Result<()> {
        let call =
            self.portal()
                .notify_pointer_motion(self.handle(), right, down, Default::default());
        block_on(call).map_err(call_failed("NotifyPointerMotion"))
    }

    fn portal(&self) -> &RemoteDesktop {
        &self.session.bus.remote_desktop
    }

    fn handle(&self) -> &Handle {
        &self.session.handle
    }
}

fn is_gnome() -> bool {
    std::env::var("XDG_CURRENT_DESKTOP").is_ok_and(|names| names.contains("GNOME"))
}
