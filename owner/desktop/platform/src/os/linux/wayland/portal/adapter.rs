//! Captures the screen and sends input through the portal.
//!
//! The portal is a D-Bus service of the desktop. It grants a *session* of remote control once the
//! owner has agreed in a dialog.

use std::collections::HashMap;
use std::thread::sleep;

use adom_log::LogError;
use ashpd::desktop::remote_desktop::{Axis, KeyState};
use async_io::block_on;
use parking_lot::Mutex;

use super::bus::Bus;
use super::consent::Consent;
use super::layouts::Layouts;
use super::pipewire;
use super::remote_input::{PortalKey, RemoteInput, SETTLING_TIME};
use super::typist::PortalTypist;
use crate::os::linux::wayland::client::Client;
use crate::os::linux::wayland::input::named_key;
use crate::os::linux::wayland::outputs::Outputs;
use crate::os::linux::wayland::stitch::stitch;
use crate::{Button, Frame, Input, Key, Point, Result, Typist};

/// What the portal could grant if the owner agreed.
pub struct Support {
    pub has_screenshots: bool,
    pub has_input: bool,
}

/// Finds out what the portal could grant, without showing the owner a dialog.
pub fn support() -> Support {
    let offered = block_on(offers_remote_control()).or_debug("cannot query the desktop portal");
    let has_input = offered == Some(true);
    // Pictures come from the same session as input, and GStreamer fetches them.
    let has_screenshots = has_input && pipewire::require_gstreamer().is_ok();
    Support { has_screenshots, has_input }
}

async fn offers_remote_control() -> Result<bool> {
    let bus = Bus::connect().await?;
    let offered = bus.offers_remote_control().await;
    bus.close().await;
    offered
}

/// The desktop as the portal shows it. The first call that needs the owner's consent asks for it.
#[derive(Default)]
pub struct Portal {
    consent: Consent,
    /// How each key went down, so that it comes up the same way even if the layouts change.
    held_keys: Mutex<HashMap<Key, PortalKey>>,
}

impl Portal {
    /// Captures the monitors that the owner shared, and joins the pictures.
    pub fn capture_screen(&self, client: &mut Client) -> Result<Frame> {
        pipewire::require_gstreamer()?;
        let session = self.consent.obtain_session()?;
        let outputs = Outputs::read(client)?;

        let mut frames = Vec::new();
        for shared in session.shared_outputs(&outputs)? {
            let connection = session.open_pipewire()?;
            // The node is the PipeWire stream that carries the picture of this monitor.
            frames.push(pipewire::capture(connection, shared.node, shared.output.physical)?);
        }
        Ok(stitch(frames))
    }

    /// Returns a pointer and keyboard that are ready for use, asking the owner if need be.
    fn obtain_input(&self) -> Result<RemoteInput> {
        let session = self.consent.obtain_session()?;
        if !session.allows_input() {
            let reason = "the owner shared the screen but did not allow remote interaction";
            // Abandoning ends the session, so that the next call asks the owner afresh.
            return Err(session.abandon(reason));
        }
        let input = RemoteInput { session };
        input.ensure_devices()?;
        Ok(input)
    }

    /// Returns the open session's pointer and keyboard, if any, without asking the owner.
    ///
    /// This is for releases: if the session has ended, there is nothing left to release.
    fn current_input(&self) -> Option<RemoteInput> {
        let session = self.consent.current_session()?;
        Some(RemoteInput { session })
    }
}

impl Input for Portal {
    fn move_pointer(&self, to: Point) -> Result<()> {
        let input = self.obtain_input()?;
        let outputs = Outputs::current()?;
        // A point on an unshared monitor ends the session below. A point that is on no monitor at
        // all should not end it, so that case fails here first.
        outputs.containing(to)?;

        let shared = input.session.shared_outputs(&outputs)?;
        let found = shared.iter().find(|monitor| monitor.output.physical.contains(to));
        let Some(monitor) = found else {
            let reason = format!("{to} is on a monitor that the owner did not share");
            return Err(input.session.abandon(&reason));
        };
        input.move_to(monitor, to)
    }

    fn press(&self, button: Button) -> Result<()> {
        self.obtain_input()?.set_button(button, KeyState::Pressed)
    }

    fn release(&self, button: Button) -> Result<()> {
        let Some(input) = self.current_input() else { return Ok(()) };
        input.set_button(button, KeyState::Released)
    }

    fn wait_until_handled(&self) -> Result<()> {
        // The portal does not say when the compositor has acted, so this waits for a fixed time.
        sleep(SETTLING_TIME);
        Ok(())
    }

    fn start_typing(&self) -> Result<Box<dyn Typist>> {
        let typist = PortalTypist::new(self.obtain_input()?)?;
        Ok(Box::new(typist))
    }

    fn scroll(&self, right: i32, down: i32) -> Result<()> {
        let input = self.obtain_input()?;
        input.turn_wheel(Axis::Horizontal, right)?;
        input.turn_wheel(Axis::Vertical, down)
    }

    fn press_key(&self, key: Key) -> Result<()> {
        let input = self.obtain_input()?;
        let portal_key = to_portal_key(key)?;
        self.held_keys.lock().insert(key, portal_key);
        input.set_key(portal_key, KeyState::Pressed)
    }

    fn release_key(&self, key: Key) -> Result<()> {
        let Some(portal_key) = self.held_keys.lock().remove(&key) else { return Ok(()) };
        let Some(input) = self.current_input() else { return Ok(()) };
        input.set_key(portal_key, KeyState::Released)
    }
}

/// Decides how to name a chord's key to the portal.
fn to_portal_key(key: Key) -> Result<PortalKey> {
    match key {
        Key::Character(character) => character_key(character),
        // F13 and above are named by their key code, because layouts give those keys other
        // meanings.
        Key::Function(13..) => Ok(PortalKey::Code(named_key(key)?.code)),
        _ => Ok(PortalKey::Keysym(named_key(key)?.keysym)),
    }
}

/// Names a character by its keysym if every layout has that keysym, and otherwise by its key code.
fn character_key(character: char) -> Result<PortalKey> {
    let layouts = Layouts::read()?;
    match layouts.keysym_for(character) {
        Ok(keysym) => Ok(PortalKey::Keysym(keysym)),
        Err(untypeable) => match layouts.key_code_for(character) {
            Some(code) => Ok(PortalKey::Code(code)),
            None => Err(untypeable),
        },
    }
}
