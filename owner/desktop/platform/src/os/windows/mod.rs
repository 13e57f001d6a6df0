//! Windows 10 and 11, through the Win32 API.
#![allow(unsafe_code)]

mod capture;
mod change;
mod clipboard;
mod focus;
mod handle;
mod identity;
mod keyboard;
mod listing;
mod monitors;
mod pointer;
mod session;
mod waiting;

use parking_lot::Mutex;

use self::handle::Handle;
use self::monitors::PhysicalPixels;
use super::Detected;
use super::windows_rules::keys::Held;
use crate::adapter::Adapter;
use crate::{
    Button, Capture, ClipKind, Clipboard, Error, ErrorKind, Frame, Input, Key, Monitor, Point,
    Result, Typist, Window, WindowChange, WindowId, Windows,
};

pub(crate) fn detect() -> Detected {
    monitors::declare_awareness();
    ("windows", session::require_interactive().map(|()| Box::<Win32>::default() as _))
}

#[derive(Default)]
struct Win32 {
    held: Mutex<Held>,
    icons: identity::Icons,
}

/// `what` completes "Windows could not …".
fn failed(what: &str, cause: windows::core::Error) -> Error {
    Error::new(ErrorKind::Failed, format!("Windows could not {what}: {cause}"))
}

fn in_physical_pixels<T>(work: impl FnOnce() -> T) -> T {
    let _pixels = PhysicalPixels::enter();
    work()
}

/// For whatever needs the owner's desktop to be the one on the screen.
fn unlocked<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    session::require_unlocked()?;
    in_physical_pixels(work)
}

impl Adapter for Win32 {
    fn capabilities(&self) -> Vec<&'static str> {
        match session::require_unlocked() {
            Ok(()) => vec!["windows", "screenshot", "window_screenshot", "input", "clipboard"],
            Err(_) => vec!["windows"],
        }
    }
}

impl Windows for Win32 {
    fn list(&self) -> Result<Vec<Window>> {
        in_physical_pixels(listing::list)
    }

    fn focus(&self, id: WindowId) -> Result<()> {
        unlocked(|| focus::give(Handle::of(id)?))
    }

    fn at(&self, point: Point) -> Result<Option<WindowId>> {
        Ok(in_physical_pixels(|| Handle::at(point)).map(Handle::id))
    }

    fn focused(&self) -> Result<Option<WindowId>> {
        Ok(Handle::foreground().map(Handle::id))
    }

    fn belongs_to(&self, id: Option<WindowId>, owner: WindowId) -> Result<bool> {
        let owner = Handle::of(owner)?;
        Ok(id
            .and_then(|id| Handle::of(id).ok())
            .is_some_and(|window| window.belongs_to(owner)))
    }

    fn is_shut_out(&self, id: WindowId) -> Result<bool> {
        unlocked(|| Handle::of(id).map(focus::is_behind_foreign_menu))
    }

    fn popups(&self, owner: WindowId) -> Result<Vec<Window>> {
        in_physical_pixels(|| listing::popups(Handle::of(owner)?))
    }

    fn change(&self, id: WindowId, change: &WindowChange) -> Result<()> {
        in_physical_pixels(|| change::apply(Handle::of(id)?, change, &self.icons))
    }
}

impl Capture for Win32 {
    fn monitors(&self) -> Result<Vec<Monitor>> {
        in_physical_pixels(monitors::list)
    }

    fn screen(&self) -> Result<Frame> {
        unlocked(|| capture::area(monitors::virtual_screen()))
    }

    fn window(&self, id: WindowId) -> Result<Frame> {
        unlocked(|| capture::window(Handle::of(id)?))
    }
}

impl Input for Win32 {
    fn move_pointer(&self, to: Point) -> Result<()> {
        unlocked(|| pointer::move_to(to))
    }

    fn press(&self, button: Button) -> Result<()> {
        unlocked(|| pointer::press(button))
    }

    fn release(&self, button: Button) -> Result<()> {
        pointer::release(button)
    }

    fn settle(&self) -> Result<()> {
        waiting::settle();
        Ok(())
    }

    fn start_typing(&self) -> Result<Box<dyn Typist>> {
        unlocked(|| Ok(Box::<keyboard::TextTypist>::default() as _))
    }

    fn scroll(&self, right: i32, down: i32) -> Result<()> {
        unlocked(|| pointer::scroll(right, down))
    }

    fn key(&self, key: Key, is_down: bool) -> Result<()> {
        let held = &mut self.held.lock();
        if is_down {
            unlocked(|| keyboard::press(held, key))
        } else {
            keyboard::strike(&held.release(key))
        }
    }
}

impl Clipboard for Win32 {
    fn read_clipboard(&self, kind: ClipKind) -> Result<Option<Vec<u8>>> {
        unlocked(|| clipboard::read(kind))
    }

    fn write_clipboard(&self, kind: ClipKind, content: Vec<u8>) -> Result<()> {
        unlocked(|| clipboard::write(kind, content))
    }
}
