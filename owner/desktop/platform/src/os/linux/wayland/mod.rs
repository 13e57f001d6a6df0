//! Wayland. Each call takes the compositor's own protocols where it offers them, and otherwise the portal.

mod client;
mod codes;
mod events;
mod outputs;
mod pipe;
mod portal;
mod sway;
mod wlroots;

use std::fmt::Display;
use std::time::Duration;

use self::client::Client;
use self::outputs::Outputs;
use self::portal::Portal;
use self::wlroots::input::{self, VirtualInput};
use self::wlroots::{clipboard, screencopy};
use crate::adapter::Adapter;
use crate::{
    Button, Capture, ClipKind, Clipboard, Error, ErrorKind, Frame, Input, Key, Monitor, Point,
    Result, Typist, WindowId,
};

/// Applications hear nothing from a seat's first pointer or keyboard until they have asked for it, and
/// nobody is told when they have.
const NEW_DEVICE_PAUSE: Duration = Duration::from_millis(300);
/// A compositor disconnects an application that falls too far behind with its events.
const KEY_INTERVAL: Duration = Duration::from_millis(2);

#[derive(Default)]
pub struct Wayland {
    virtual_input: VirtualInput,
    portal: Portal,
}

impl Wayland {
    fn input(&self) -> Result<&dyn Input> {
        Ok(if input::is_offered(&Client::connect()?) {
            &self.virtual_input
        } else {
            &self.portal
        })
    }
}

impl Adapter for Wayland {
    fn capabilities(&self) -> Vec<&'static str> {
        let Ok(client) = Client::connect() else { return Vec::new() };
        let portal = std::cell::LazyCell::new(portal::abilities);
        [
            ("windows", sway::is_running()),
            ("screenshot", screencopy::is_offered(&client) || portal.can_see),
            ("input", input::is_offered(&client) || portal.can_act),
            ("clipboard", clipboard::is_offered(&client)),
        ]
        .into_iter()
        .filter_map(|(name, works)| works.then_some(name))
        .collect()
    }
}

impl Capture for Wayland {
    fn monitors(&self) -> Result<Vec<Monitor>> {
        Ok(Outputs::read(&mut Client::connect()?)?.monitors())
    }

    fn screen(&self) -> Result<Frame> {
        let mut client = Client::connect()?;
        if screencopy::is_offered(&client) {
            screencopy::screen(&mut client)
        } else {
            self.portal.screen(&mut client)
        }
    }

    /// A compositor draws only what can be seen, so a covered window has no picture.
    fn window(&self, id: WindowId) -> Result<Frame> {
        let area = sway::uncovered_area(id)?;
        self.screen()?.crop(area).ok_or_else(|| {
            Error::new(ErrorKind::OffScreen, format!("window {id} is on no monitor"))
        })
    }
}

impl Input for Wayland {
    fn move_pointer(&self, to: Point) -> Result<()> {
        self.input()?.move_pointer(to)
    }

    fn press(&self, button: Button) -> Result<()> {
        self.input()?.press(button)
    }

    fn release(&self, button: Button) -> Result<()> {
        self.input()?.release(button)
    }

    fn settle(&self) -> Result<()> {
        self.input()?.settle()
    }

    fn start_typing(&self) -> Result<Box<dyn Typist>> {
        self.input()?.start_typing()
    }

    fn scroll(&self, right: i32, down: i32) -> Result<()> {
        self.input()?.scroll(right, down)
    }

    fn key(&self, key: Key, is_down: bool) -> Result<()> {
        self.input()?.key(key, is_down)
    }
}

impl Clipboard for Wayland {
    fn read_clipboard(&self, kind: ClipKind) -> Result<Option<Vec<u8>>> {
        clipboard::read(kind)
    }

    fn write_clipboard(&self, kind: ClipKind, content: Vec<u8>) -> Result<()> {
        clipboard::write(kind, content)
    }
}

/// `what` completes "could not …".
fn failed<E: Display>(what: &str) -> impl FnOnce(E) -> Error {
    move |error| Error::new(ErrorKind::Failed, format!("could not {what}: {error}"))
}
