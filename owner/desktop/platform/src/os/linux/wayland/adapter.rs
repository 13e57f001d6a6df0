//! Implements the platform's traits for Wayland.
//!
//! Each call uses the compositor's own protocols where it offers them. Otherwise it uses the
//! desktop portal, a D-Bus service that asks the owner first. Only sway says where its windows are.

use std::cell::LazyCell;

use adom_log::LogError;

use super::client::Client;
use super::outputs::Outputs;
use super::portal::{self, Portal};
use super::sway;
use super::wlroots::virtual_input::VirtualInput;
use super::wlroots::{clipboard, devices, screencopy};
use crate::adapter::Adapter;
use crate::{
    Button, Capability, Capture, Clipboard, ClipboardKind, Error, ErrorKind, Frame, Input, Key,
    Monitor, Point, Result, Surface, Typist, Window, WindowChange, WindowId, Windows,
};

/// The desktop of the Wayland compositor that the environment names.
#[derive(Default)]
pub struct Wayland {
    virtual_input: VirtualInput,
    portal: Portal,
}

impl Wayland {
    /// Returns the way of sending input that works with the compositor that is running now.
    fn input(&self) -> Result<&dyn Input> {
        let client = Client::connect()?;
        if devices::is_offered(&client) {
            Ok(&self.virtual_input)
        } else {
            Ok(&self.portal)
        }
    }
}

impl Adapter for Wayland {
    fn capabilities(&self) -> Vec<Capability> {
        let Some(client) = Client::connect().or_debug("cannot reach the Wayland compositor") else {
            return Vec::new();
        };
        // The portal is asked only if the compositor's own protocols fall short.
        let portal_support = LazyCell::new(portal::support);

        let mut capabilities = Vec::new();
        if sway::is_running() {
            capabilities.push(Capability::Windows);
        }
        if screencopy::is_offered(&client) || portal_support.has_screenshots {
            capabilities.push(Capability::Screenshot);
        }
        if devices::is_offered(&client) || portal_support.has_input {
            capabilities.push(Capability::Input);
        }
        if clipboard::is_offered(&client) {
            capabilities.push(Capability::Clipboard);
        }
        capabilities
    }
}

impl Windows for Wayland {
    fn list(&self) -> Result<Vec<Window>> {
        sway::list()
    }

    fn surfaces(&self) -> Result<Vec<Surface>> {
        sway::surfaces()
    }

    fn focus(&self, id: WindowId) -> Result<()> {
        sway::focus(id)
    }

    fn window_at(&self, point: Point) -> Result<Option<WindowId>> {
        sway::window_at(point)
    }

    fn focused(&self) -> Result<Option<WindowId>> {
        sway::focused()
    }

    /// A window belongs only to itself here. sway does not say which window owns a dialog, and a
    /// guess could send input to the wrong window.
    fn belongs_to(&self, id: Option<WindowId>, owner: WindowId) -> Result<bool> {
        sway::require_exists(owner)?;
        Ok(id == Some(owner))
    }

    /// sway shows no window as focused while a screen lock or a launcher has the keyboard.
    fn is_input_blocked(&self, _id: WindowId) -> Result<bool> {
        Ok(sway::focused()?.is_none())
    }

    fn change(&self, id: WindowId, change: &WindowChange) -> Result<()> {
        sway::apply_change(id, change)
    }
}

impl Capture for Wayland {
    fn monitors(&self) -> Result<Vec<Monitor>> {
        Ok(Outputs::current()?.monitors())
    }

    fn screen(&self) -> Result<Frame> {
        let mut client = Client::connect()?;
        if screencopy::is_offered(&client) {
            screencopy::capture_screen(&mut client)
        } else {
            self.portal.capture_screen(&mut client)
        }
    }

    /// A compositor draws only what can be seen, so a covered window has no picture.
    fn window(&self, id: WindowId) -> Result<Frame> {
        let area = sway::uncovered_area(id)?;
        let screen = self.screen()?;
        screen.crop(area).ok_or_else(|| {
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

    fn wait_until_handled(&self) -> Result<()> {
        self.input()?.wait_until_handled()
    }

    fn start_typing(&self) -> Result<Box<dyn Typist>> {
        self.input()?.start_typing()
    }

    fn scroll(&self, right: i32, down: i32) -> Result<()> {
        self.input()?.scroll(right, down)
    }

    fn press_key(&self, key: Key) -> Result<()> {
        self.input()?.press_key(key)
    }

    fn release_key(&self, key: Key) -> Result<()> {
        self.input()?.release_key(key)
    }
}

impl Clipboard for Wayland {
    fn read_clipboard(&self, kind: ClipboardKind) -> Result<Option<Vec<u8>>> {
        clipboard::read(kind)
    }

    fn is_clipboard_secret(&self) -> Result<bool> {
        clipboard::is_secret()
    }

    fn write_clipboard(&self, kind: ClipboardKind, content: Vec<u8>) -> Result<()> {
        clipboard::write(kind, content)
    }
}
