//! The implementation of the portable traits, which hands each call to the module for its subject.

use adom_macos::capture::ScreenCaptureKit;
use parking_lot::Mutex;

use super::keyboard::{Keyboard, TextTypist};
use super::pointer::Pointer;
use super::timing::DELIVERY_TIME;
use super::{capture, change, clipboard, consent, descriptions, displays, focus, listing, session};
use crate::adapter::Adapter;
use crate::os::Detected;
use crate::os::macos_rules::placement::SavedFrames;
use crate::{
    Button, Capability, Capture, Clipboard, ClipboardKind, Consent, Frame, Input, Key, Monitor,
    Point, Result, Surface, Typist, Window, WindowChange, WindowId, WindowSystem, Windows,
};

/// Returns the macOS adapter. Whether there is a desktop is checked at each call.
pub(crate) fn detect() -> Detected {
    (WindowSystem::MacOs, Ok(Box::new(MacOs::default())))
}

#[derive(Default)]
struct MacOs {
    pointer: Pointer,
    keyboard: Keyboard,
    /// The places and sizes that windows had before they were maximized.
    saved_frames: Mutex<SavedFrames>,
}

impl Adapter for MacOs {
    fn capabilities(&self) -> Vec<Capability> {
        let Ok(session) = session::current() else { return Vec::new() };
        let may_record = consent::is_given(Consent::ScreenRecording);
        let may_control = consent::is_given(Consent::Accessibility);
        let has_monitor = displays::layout().is_ok();
        let is_usable = has_monitor && !session::is_locked(&session);

        let mut capabilities = Vec::new();
        // Either permission is enough to list the windows, and listing works on a locked screen.
        if has_monitor && (may_record || may_control) {
            capabilities.push(Capability::Windows);
        }
        // ScreenCaptureKit takes the pictures, which needs macOS 14 or later.
        if is_usable && may_record && ScreenCaptureKit::get().is_some() {
            capabilities.push(Capability::Screenshot);
            capabilities.push(Capability::WindowScreenshot);
        }
        if is_usable && may_control {
            capabilities.push(Capability::Input);
        }
        capabilities.push(Capability::Clipboard);
        capabilities
    }
}

impl Windows for MacOs {
    fn list(&self) -> Result<Vec<Window>> {
        listing::windows()
    }

    fn surfaces(&self) -> Result<Vec<Surface>> {
        listing::all_surfaces()
    }

    fn focus(&self, id: WindowId) -> Result<()> {
        focus::activate(id)
    }

    fn window_at(&self, point: Point) -> Result<Option<WindowId>> {
        listing::window_at(point)
    }

    fn focused(&self) -> Result<Option<WindowId>> {
        // This fails if there is no login session, because then nothing can have the focus.
        session::current()?;
        focus::focused_window()
    }

    fn belongs_to(&self, id: Option<WindowId>, owner: WindowId) -> Result<bool> {
        descriptions::belongs_to(id, owner)
    }

    fn is_input_blocked(&self, id: WindowId) -> Result<bool> {
        focus::is_behind_foreign_menu(id)
    }

    fn popups(&self, owner: WindowId) -> Result<Vec<Window>> {
        listing::popups(owner)
    }

    fn change(&self, id: WindowId, change: &WindowChange) -> Result<()> {
        change::apply(id, change, &self.saved_frames)
    }
}

impl Capture for MacOs {
    fn monitors(&self) -> Result<Vec<Monitor>> {
        Ok(displays::layout()?.monitors())
    }

    fn screen(&self) -> Result<Frame> {
        capture::screen()
    }

    fn window(&self, id: WindowId) -> Result<Frame> {
        capture::window(id)
    }
}

impl Input for MacOs {
    fn move_pointer(&self, to: Point) -> Result<()> {
        self.pointer.move_to(to, &self.keyboard)
    }

    fn press(&self, button: Button) -> Result<()> {
        self.pointer.press(button, &self.keyboard)
    }

    fn release(&self, button: Button) -> Result<()> {
        self.pointer.release(button, &self.keyboard)
    }

    fn wait_until_handled(&self) -> Result<()> {
        std::thread::sleep(DELIVERY_TIME);
        Ok(())
    }

    fn start_typing(&self) -> Result<Box<dyn Typist>> {
        Ok(Box::new(TextTypist::start()?))
    }

    fn scroll(&self, right: i32, down: i32) -> Result<()> {
        self.pointer.scroll(right, down, &self.keyboard)
    }

    fn press_key(&self, key: Key) -> Result<()> {
        self.keyboard.press(key)
    }

    fn release_key(&self, key: Key) -> Result<()> {
        self.keyboard.release(key)
    }
}

impl Clipboard for MacOs {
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
