//! The implementation of the portable traits, which hands each call to the module for its subject.

use adom_windows::dpi::{self, ThreadPixels};
use parking_lot::Mutex;

use super::identity::IconStore;
use super::keyboard::TextTypist;
use super::{
    capture, change, clipboard, focus, inspect, keyboard, listing, monitors, pointer, session,
    waiting,
};
use crate::adapter::Adapter;
use crate::os::Detected;
use crate::os::windows_rules::held_keys::HeldKeys;
use crate::{
    Button, Capability, Capture, Clipboard, ClipboardKind, Frame, Input, Key, Monitor, Point,
    Result, Surface, Typist, Window, WindowChange, WindowId, WindowSystem, Windows,
};

/// Returns the Windows adapter, unless this process runs where there is no screen.
pub(crate) fn detect() -> Detected {
    dpi::use_physical_pixels_in_process();
    match session::require_interactive() {
        Ok(()) => (WindowSystem::Windows, Ok(Box::new(Win32::default()))),
        Err(error) => (WindowSystem::Windows, Err(error)),
    }
}

#[derive(Default)]
struct Win32 {
    held_keys: Mutex<HeldKeys>,
    icons: IconStore,
}

/// Runs `work` in physical pixels, even if other code has already set the process to scaled pixels.
fn in_physical_pixels<T>(work: impl FnOnce() -> T) -> T {
    let _pixels = ThreadPixels::physical();
    work()
}

/// Runs `work` in physical pixels, but fails if the session is locked or shows a secure screen.
fn require_unlocked_and_run<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    session::require_unlocked()?;
    in_physical_pixels(work)
}

impl Adapter for Win32 {
    fn capabilities(&self) -> Vec<Capability> {
        match session::require_unlocked() {
            Ok(()) => Capability::ALL.to_vec(),
            Err(_locked) => vec![Capability::Windows],
        }
    }
}

impl Windows for Win32 {
    fn list(&self) -> Result<Vec<Window>> {
        in_physical_pixels(listing::windows)
    }

    fn surfaces(&self) -> Result<Vec<Surface>> {
        in_physical_pixels(listing::surfaces)
    }

    fn focus(&self, id: WindowId) -> Result<()> {
        require_unlocked_and_run(|| focus::activate(inspect::find(id)?))
    }

    fn window_at(&self, point: Point) -> Result<Option<WindowId>> {
        let window = in_physical_pixels(|| inspect::top_level_at(point));
        Ok(window.map(inspect::id_of))
    }

    fn focused(&self) -> Result<Option<WindowId>> {
        Ok(inspect::foreground().map(inspect::id_of))
    }

    fn belongs_to(&self, id: Option<WindowId>, owner: WindowId) -> Result<bool> {
        let owner = inspect::find(owner)?;
        let Some(id) = id else { return Ok(false) };
        let Ok(window) = inspect::find(id) else { return Ok(false) };
        Ok(inspect::belongs_to(window, owner))
    }

    fn is_input_blocked(&self, id: WindowId) -> Result<bool> {
        require_unlocked_and_run(|| inspect::find(id).map(focus::is_behind_foreign_menu))
    }

    fn popups(&self, owner: WindowId) -> Result<Vec<Window>> {
        in_physical_pixels(|| listing::popups(inspect::find(owner)?))
    }

    fn change(&self, id: WindowId, change: &WindowChange) -> Result<()> {
        in_physical_pixels(|| change::apply(inspect::find(id)?, change, &self.icons))
    }
}

impl Capture for Win32 {
    fn monitors(&self) -> Result<Vec<Monitor>> {
        in_physical_pixels(monitors::list)
    }

    fn screen(&self) -> Result<Frame> {
        require_unlocked_and_run(|| capture::screen_area(monitors::virtual_screen()))
    }

    fn window(&self, id: WindowId) -> Result<Frame> {
        require_unlocked_and_run(|| capture::window(inspect::find(id)?))
    }
}

impl Input for Win32 {
    fn move_pointer(&self, to: Point) -> Result<()> {
        require_unlocked_and_run(|| pointer::move_to(to))
    }

    fn press(&self, button: Button) -> Result<()> {
        require_unlocked_and_run(|| pointer::press(button))
    }

    fn release(&self, button: Button) -> Result<()> {
        // This skips the check for a locked session, so that a release is always attempted.
        pointer::release(button)
    }

    fn wait_until_handled(&self) -> Result<()> {
        waiting::wait_for_delivery();
        Ok(())
    }

    fn start_typing(&self) -> Result<Box<dyn Typist>> {
        session::require_unlocked()?;
        Ok(Box::new(TextTypist::default()))
    }

    fn scroll(&self, right: i32, down: i32) -> Result<()> {
        require_unlocked_and_run(|| pointer::scroll(right, down))
    }

    fn press_key(&self, key: Key) -> Result<()> {
        let mut held_keys = self.held_keys.lock();
        require_unlocked_and_run(|| keyboard::press(&mut held_keys, key))
    }

    fn release_key(&self, key: Key) -> Result<()> {
        let mut held_keys = self.held_keys.lock();
        keyboard::send_strokes(&held_keys.release(key))
    }
}

impl Clipboard for Win32 {
    fn read_clipboard(&self, kind: ClipboardKind) -> Result<Option<Vec<u8>>> {
        require_unlocked_and_run(|| clipboard::read(kind))
    }

    fn is_clipboard_secret(&self) -> Result<bool> {
        require_unlocked_and_run(clipboard::is_secret)
    }

    fn write_clipboard(&self, kind: ClipboardKind, content: Vec<u8>) -> Result<()> {
        require_unlocked_and_run(|| clipboard::write(kind, content))
    }
}
