//! The X11 adapter.
//!
//! Questions share a lasting connection, and captures have another. Whatever waits for events opens a
//! connection of its own, so that nobody takes another's events and subscriptions end with the call.

mod capture;
mod change;
mod clipboard;
mod display;
mod errors;
mod focus;
mod identity;
mod keyboard;
mod listing;
mod manager;
mod pointer;
mod receipt;
mod socket;
mod tree;
mod window_capture;

use std::sync::Arc;

use parking_lot::Mutex;
use x11rb::protocol::xtest;

use self::capture::Camera;
use self::display::Display;
use self::keyboard::{HeldKeys, Keyboard};
pub(super) use self::manager::await_manager;
pub(super) use self::socket::{Address, COOKIE_PROTOCOL, Cookie};
use crate::adapter::Adapter;
use crate::{
    Button, Capture, ClipKind, Clipboard, Frame, Input, Key, Monitor, Point, Result, Typist,
    Window, WindowChange, WindowId, Windows,
};

pub(super) struct X11 {
    address: Address,
    shared: Mutex<Option<Arc<Display>>>,
    camera: Mutex<Option<Camera>>,
    /// A capture that found the window already redirected would not wait for it to be painted.
    window_capture_turn: Mutex<()>,
    held_keys: Mutex<Option<HeldKeys>>,
}

impl X11 {
    pub fn new(address: Address) -> Self {
        Self {
            address,
            shared: Mutex::default(),
            camera: Mutex::default(),
            window_capture_turn: Mutex::default(),
            held_keys: Mutex::default(),
        }
    }

    fn shared(&self) -> Result<Arc<Display>> {
        if let Some(display) = self.shared.lock().clone().filter(|display| display.is_alive()) {
            return Ok(display);
        }
        let display = Arc::new(self.private()?);
        *self.shared.lock() = Some(Arc::clone(&display));
        Ok(display)
    }

    fn private(&self) -> Result<Display> {
        Display::open(&self.address)
    }
}

impl Adapter for X11 {
    fn capabilities(&self) -> Vec<&'static str> {
        let Ok(display) = self.shared() else { return Vec::new() };
        // A round trip, since a server that hangs keeps its connections open.
        if display.sync().is_err() {
            return Vec::new();
        }
        let screenshot = capture::require_readable(&display).is_ok();
        let input = keyboard::require_extensions(&display).is_ok();
        let window_screenshot = window_capture::require_extensions(&display).is_ok();
        [
            ("windows", true),
            ("screenshot", screenshot),
            ("window_screenshot", window_screenshot),
            ("input", input),
            ("clipboard", true),
        ]
        .into_iter()
        .filter_map(|(name, works)| works.then_some(name))
        .collect()
    }
}

impl Windows for X11 {
    fn list(&self) -> Result<Vec<Window>> {
        listing::list(&*self.shared()?)
    }

    fn focus(&self, id: WindowId) -> Result<()> {
        focus::activate(&self.private()?, native(id)?)
    }

    fn at(&self, point: Point) -> Result<Option<WindowId>> {
        Ok(tree::window_at(&*self.shared()?, point)?.map(portable))
    }

    fn focused(&self) -> Result<Option<WindowId>> {
        Ok(focus::focused(&*self.shared()?)?.map(portable))
    }

    fn belongs_to(&self, id: Option<WindowId>, owner: WindowId) -> Result<bool> {
        tree::belongs_to(&*self.shared()?, id.map(native).transpose()?, native(owner)?)
    }

    fn is_shut_out(&self, id: WindowId) -> Result<bool> {
        focus::is_shut_out(&*self.shared()?, native(id)?)
    }

    fn popups(&self, owner: WindowId) -> Result<Vec<Window>> {
        listing::popups(&*self.shared()?, native(owner)?)
    }

    fn change(&self, id: WindowId, change: &WindowChange) -> Result<()> {
        change::apply(&self.private()?, native(id)?, change)
    }
}

impl Capture for X11 {
    fn monitors(&self) -> Result<Vec<Monitor>> {
        capture::monitors(&*self.shared()?)
    }

    fn screen(&self) -> Result<Frame> {
        let mut slot = self.camera.lock();
        let camera = match slot.take().filter(Camera::is_alive) {
            Some(camera) => camera,
            None => Camera::new(self.private()?)?,
        };
        slot.insert(camera).shoot()
    }

    fn window(&self, id: WindowId) -> Result<Frame> {
        let _turn = self.window_capture_turn.lock();
        window_capture::shoot(&self.address, native(id)?)
    }
}

impl Input for X11 {
    fn move_pointer(&self, to: Point) -> Result<()> {
        let display = self.shared()?;
        display.require(xtest::X11_EXTENSION_NAME)?;
        pointer::move_to(&display, to)
    }

    fn press(&self, button: Button) -> Result<()> {
        pointer::press(&*self.shared()?, button)
    }

    fn release(&self, button: Button) -> Result<()> {
        pointer::release(&*self.shared()?, button)
    }

    fn settle(&self) -> Result<()> {
        manager::catch_up(&self.private()?)
    }

    fn start_typing(&self) -> Result<Box<dyn Typist>> {
        Ok(Box::new(Keyboard::take(self.private()?)?))
    }

    fn scroll(&self, right: i32, down: i32) -> Result<()> {
        pointer::scroll(&*self.shared()?, right, down)
    }

    fn key(&self, key: Key, is_down: bool) -> Result<()> {
        let mut slot = self.held_keys.lock();
        let mut keys = match slot.take() {
            Some(keys) => keys,
            None if is_down => HeldKeys::take(self.private()?)?,
            None => return Ok(()),
        };
        // A failure drops `keys`, which releases them all.
        if is_down { keys.press(key) } else { keys.release(key) }?;
        if keys.is_idle() {
            return keys.put_back();
        }
        *slot = Some(keys);
        Ok(())
    }
}

impl Clipboard for X11 {
    fn read_clipboard(&self, kind: ClipKind) -> Result<Option<Vec<u8>>> {
        clipboard::read(&self.private()?, kind)
    }

    fn write_clipboard(&self, kind: ClipKind, content: Vec<u8>) -> Result<()> {
        clipboard::offer(self.private()?, kind, content)
    }
}

fn portable(window: u32) -> WindowId {
    WindowId(window.into())
}

fn native(id: WindowId) -> Result<u32> {
    u32::try_from(id.0).map_err(|_| errors::window_gone(id.0))
}
