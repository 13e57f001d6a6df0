//! Implements the platform's traits for X11, choosing a connection for each call.
//!
//! Queries share one lasting connection, and screen captures have another. A call that waits for
//! events opens a connection of its own, so that no call takes another call's events. Its
//! subscriptions also end with that connection.

use std::sync::Arc;

use adom_log::LogError;
use parking_lot::Mutex;
use x11rb::protocol::{xproto, xtest};

use super::capture::{self, ScreenCapturer};
use super::display::Display;
use super::keyboard::{self, HeldKeys, X11Typist};
use super::socket::Address;
use super::{
    change, clipboard, errors, focus, listing, monitors, pointer, surfaces, tree, window_capture,
    window_manager,
};
use crate::adapter::Adapter;
use crate::{
    Button, Capability, Capture, Clipboard, ClipboardKind, Frame, Input, Key, Monitor, Point,
    Result, Surface, Typist, Window, WindowChange, WindowId, Windows,
};

/// The desktop of one X display. It connects on first use, and again if the server restarts.
pub struct X11 {
    address: Address,
    shared_connection: Mutex<Option<Arc<Display>>>,
    screen_capturer: Mutex<Option<ScreenCapturer>>,
    /// Lets one window capture run at a time. A capture gives the window storage of its own, and
    /// waits for that to be painted. A second capture at the same time would find the storage
    /// already there, and would not wait for the painting.
    window_capture_lock: Mutex<()>,
    /// This is `None` while no key is down.
    held_keys: Mutex<Option<HeldKeys>>,
}

impl X11 {
    /// Creates the adapter without connecting.
    pub fn new(address: Address) -> Self {
        Self {
            address,
            shared_connection: Mutex::default(),
            screen_capturer: Mutex::default(),
            window_capture_lock: Mutex::default(),
            held_keys: Mutex::default(),
        }
    }

    /// Returns the connection for queries, replacing one that has been lost.
    fn shared_connection(&self) -> Result<Arc<Display>> {
        if let Some(display) = self.shared_connection.lock().as_ref() {
            let is_alive = display.is_alive();
            if is_alive {
                return Ok(Arc::clone(display));
            }
        }
        let display = Arc::new(self.new_connection()?);
        *self.shared_connection.lock() = Some(Arc::clone(&display));
        tracing::debug!(name = self.address.name, "connected to the X display");
        Ok(display)
    }

    fn new_connection(&self) -> Result<Display> {
        Display::open(&self.address)
    }

    fn working_capabilities(&self) -> Result<Vec<Capability>> {
        let display = self.shared_connection()?;
        // Only a round trip detects a hung server, because a hung server keeps its connections
        // open.
        display.sync()?;

        let mut capabilities = vec![Capability::Windows];
        if capture::require_readable_pixels(&display).is_ok() {
            capabilities.push(Capability::Screenshot);
        }
        if window_capture::require_support(&display).is_ok() {
            capabilities.push(Capability::WindowScreenshot);
        }
        if keyboard::require_extensions(&display).is_ok() {
            capabilities.push(Capability::Input);
        }
        capabilities.push(Capability::Clipboard);
        Ok(capabilities)
    }
}

impl Adapter for X11 {
    fn capabilities(&self) -> Vec<Capability> {
        self.working_capabilities()
            .or_debug("cannot reach the X display")
            .unwrap_or_default()
    }
}

impl Windows for X11 {
    fn list(&self) -> Result<Vec<Window>> {
        let display = self.shared_connection()?;
        listing::list(&display)
    }

    fn surfaces(&self) -> Result<Vec<Surface>> {
        let display = self.shared_connection()?;
        surfaces::list(&display)
    }

    fn focus(&self, id: WindowId) -> Result<()> {
        let display = self.new_connection()?;
        focus::activate(&display, to_x_window(id)?)
    }

    fn window_at(&self, point: Point) -> Result<Option<WindowId>> {
        let display = self.shared_connection()?;
        let window = tree::window_at(&display, point)?;
        Ok(window.map(to_window_id))
    }

    fn focused(&self) -> Result<Option<WindowId>> {
        let display = self.shared_connection()?;
        let window = focus::focused(&display)?;
        Ok(window.map(to_window_id))
    }

    fn belongs_to(&self, id: Option<WindowId>, owner: WindowId) -> Result<bool> {
        let display = self.shared_connection()?;
        let window = id.map(to_x_window).transpose()?;
        tree::belongs_to(&display, window, to_x_window(owner)?)
    }

    fn is_input_blocked(&self, id: WindowId) -> Result<bool> {
        let display = self.shared_connection()?;
        focus::is_keyboard_grabbed_by_another(&display, to_x_window(id)?)
    }

    fn is_dialog(&self, id: WindowId) -> Result<bool> {
        let display = self.shared_connection()?;
        let dialog_type = display.atoms._NET_WM_WINDOW_TYPE_DIALOG;
        display.property_contains(to_x_window(id)?, display.atoms._NET_WM_WINDOW_TYPE, dialog_type)
    }

    fn popups(&self, owner: WindowId) -> Result<Vec<Window>> {
        let display = self.shared_connection()?;
        listing::popups(&display, to_x_window(owner)?)
    }

    fn change(&self, id: WindowId, change: &WindowChange) -> Result<()> {
        let display = self.new_connection()?;
        change::apply(&display, to_x_window(id)?, change)
    }
}

impl Capture for X11 {
    fn monitors(&self) -> Result<Vec<Monitor>> {
        let display = self.shared_connection()?;
        monitors::list(&display)
    }

    fn screen(&self) -> Result<Frame> {
        let mut slot = self.screen_capturer.lock();
        let connected = slot.take().filter(ScreenCapturer::is_alive);
        let capturer = match connected {
            Some(capturer) => capturer,
            None => ScreenCapturer::new(self.new_connection()?)?,
        };
        slot.insert(capturer).capture()
    }

    fn window(&self, id: WindowId) -> Result<Frame> {
        let _guard = self.window_capture_lock.lock();
        window_capture::capture(&self.address, to_x_window(id)?)
    }
}

impl Input for X11 {
    fn move_pointer(&self, to: Point) -> Result<()> {
        let display = self.shared_connection()?;
        display.require_extension(xtest::X11_EXTENSION_NAME)?;
        pointer::move_to(&display, to)
    }

    fn press(&self, button: Button) -> Result<()> {
        let display = self.shared_connection()?;
        pointer::press(&display, button)
    }

    fn release(&self, button: Button) -> Result<()> {
        let display = self.shared_connection()?;
        pointer::release(&display, button)
    }

    fn wait_until_handled(&self) -> Result<()> {
        let display = self.new_connection()?;
        window_manager::catch_up(&display)
    }

    fn start_typing(&self) -> Result<Box<dyn Typist>> {
        let typist = X11Typist::new(self.new_connection()?)?;
        Ok(Box::new(typist))
    }

    fn scroll(&self, right: i32, down: i32) -> Result<()> {
        let display = self.shared_connection()?;
        pointer::scroll(&display, right, down)
    }

    fn press_key(&self, key: Key) -> Result<()> {
        let mut slot = self.held_keys.lock();
        let mut held_keys = match slot.take() {
            Some(held_keys) => held_keys,
            None => HeldKeys::new(self.new_connection()?)?,
        };
        // A failure drops `held_keys`, which releases them all.
        held_keys.press(key)?;
        *slot = Some(held_keys);
        Ok(())
    }

    fn release_key(&self, key: Key) -> Result<()> {
        let mut slot = self.held_keys.lock();
        let Some(mut held_keys) = slot.take() else { return Ok(()) };
        // A failure drops `held_keys`, which releases them all.
        held_keys.release(key)?;
        if held_keys.is_empty() {
            return held_keys.restore();
        }
        *slot = Some(held_keys);
        Ok(())
    }
}

impl Clipboard for X11 {
    fn read_clipboard(&self, kind: ClipboardKind) -> Result<Option<Vec<u8>>> {
        let display = self.new_connection()?;
        clipboard::read(&display, kind)
    }

    fn is_clipboard_secret(&self) -> Result<bool> {
        let display = self.new_connection()?;
        clipboard::is_secret(&display)
    }

    fn write_clipboard(&self, kind: ClipboardKind, content: Vec<u8>) -> Result<()> {
        let display = self.new_connection()?;
        clipboard::write(display, kind, content)
    }
}

fn to_window_id(window: xproto::Window) -> WindowId {
    WindowId(window.into())
}

/// Converts an id to X11's 32 bits. A larger id names no window, so it is reported as gone.
fn to_x_window(id: WindowId) -> Result<xproto::Window> {
    u32::try_from(id.0).map_err(|_| errors::window_gone(id.0))
}
