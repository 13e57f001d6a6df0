//! Keeps one call's input inside one application.
//!
//! The checks sit directly above the window system's adapter. So each movement, press and keystroke
//! is judged as it is sent, by the window that would receive it at that moment. Releases always
//! pass, because nothing may stay down.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use adom_log::LogError;

use crate::adapter::Adapter;
use crate::{
    Applications, Button, Capability, Capture, Clipboard, ClipboardKind, Error, ErrorKind, Frame,
    Input, Key, Monitor, Ownership, Point, Result, Surface, Typist, Window, WindowChange, WindowId,
    Windows, ownership,
};

/// The windows that one call's input may reach. The default reaches none.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Confinement {
    /// The names that the application's windows have, in lower case.
    pub names: Vec<String>,
    /// Which of its windows are included.
    pub extent: Extent,
}

/// How much of an application a [`Confinement`] includes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Extent {
    /// It includes the windows, with their dialogs and menus.
    #[default]
    AllWindows,
    /// It includes only the dialogs and menus.
    Dialogs,
}

impl Confinement {
    /// Returns whether input may reach a window with this ownership.
    pub fn includes(&self, window: &Ownership) -> bool {
        let is_in_extent = self.extent == Extent::AllWindows || window.is_dialog;
        window.restriction.is_none() && is_in_extent && self.names.contains(&window.application)
    }
}

/// An adapter that passes on only the input that its confinement allows. Clones share their state.
#[derive(Clone)]
pub(crate) struct ConfinedAdapter {
    inner: Arc<dyn Adapter>,
    applications: Applications,
    confinement: Confinement,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    /// Where this call has put the pointer.
    pointer: Option<Point>,
    /// The window that last passed. It is not examined again, which keeps typing fast.
    allowed_window: Option<WindowId>,
    is_clipboard_checked: bool,
}

impl ConfinedAdapter {
    pub fn new(
        inner: Arc<dyn Adapter>,
        applications: Applications,
        confinement: Confinement,
    ) -> Self {
        Self { inner, applications, confinement, state: Arc::default() }
    }

    /// Fails unless input may reach this window. `None` is the desktop's background.
    pub fn check_window(&self, id: Option<WindowId>) -> Result<()> {
        let Some(id) = id else { return Err(self.refusal("no window")) };
        if self.state().allowed_window == Some(id) {
            return Ok(());
        }
        let ownership = ownership::of_window(&*self.inner, &self.applications, id)?;
        self.check_ownership(&ownership)?;
        self.state().allowed_window = Some(id);
        Ok(())
    }

    /// Fails unless input may reach a window with this ownership.
    pub fn check_ownership(&self, window: &Ownership) -> Result<()> {
        if self.confinement.includes(window) {
            return Ok(());
        }
        Err(self.refusal("another window"))
    }

    /// Fails while a password is on the clipboard, since any click or key might paste it.
    pub fn check_clipboard(&self) -> Result<()> {
        if self.state().is_clipboard_checked {
            return Ok(());
        }
        let is_secret = self.inner.is_clipboard_secret();
        if is_secret.or_debug("cannot tell whether the clipboard is secret") == Some(true) {
            let message = "the clipboard holds a password, which this input could paste";
            return Err(Error::new(ErrorKind::Confined, message)
                .with_remedy("Try again once the password manager has cleared it."));
        }
        self.state().is_clipboard_checked = true;
        Ok(())
    }

    /// Fails unless a press where this call has put the pointer stays inside the application.
    fn check_pointer(&self) -> Result<()> {
        self.check_clipboard()?;
        let Some(pointer) = self.state().pointer else { return Err(self.refusal("any window")) };
        let window = self.inner.window_at(pointer)?;
        self.check_receiver(window)
    }

    /// Fails unless a key that is pressed now stays inside the application.
    fn check_keyboard(&self) -> Result<()> {
        self.check_clipboard()?;
        let window = self.inner.focused()?;
        self.check_receiver(window)
    }

    /// Fails unless the window is allowed, and nothing else has taken the input for itself.
    fn check_receiver(&self, window: Option<WindowId>) -> Result<()> {
        self.check_window(window)?;
        let Some(id) = window else { return Ok(()) };
        if self.inner.is_input_blocked(id)? {
            return Err(self.refusal("another program's menu or a screen lock"));
        }
        Ok(())
    }

    fn refusal(&self, receiver: &str) -> Error {
        let name = self
            .confinement
            .names
            .first()
            .map_or("no application", String::as_str);
        let allowed = match self.confinement.extent {
            Extent::AllWindows => name.to_owned(),
            Extent::Dialogs => format!("the dialogs of {name}"),
        };
        let message = format!("this input is allowed for {allowed}, but would reach {receiver}");
        Error::new(ErrorKind::Confined, message)
            .with_remedy("Take a screenshot to see what is in the way.")
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Input for ConfinedAdapter {
    fn move_pointer(&self, to: Point) -> Result<()> {
        let window = self.inner.window_at(to)?;
        self.check_window(window)?;
        self.inner.move_pointer(to)?;
        self.state().pointer = Some(to);
        Ok(())
    }

    fn press(&self, button: Button) -> Result<()> {
        self.check_pointer()?;
        self.inner.press(button)
    }

    fn release(&self, button: Button) -> Result<()> {
        self.inner.release(button)
    }

    fn wait_until_handled(&self) -> Result<()> {
        self.inner.wait_until_handled()
    }

    fn start_typing(&self) -> Result<Box<dyn Typist>> {
        let inner = self.inner.start_typing()?;
        Ok(Box::new(ConfinedTypist { inner, adapter: self.clone() }))
    }

    fn scroll(&self, right: i32, down: i32) -> Result<()> {
        self.check_pointer()?;
        self.inner.scroll(right, down)
    }

    fn press_key(&self, key: Key) -> Result<()> {
        // A modifier that is held for a click or a scroll acts where the pointer is.
        let is_for_pointer = key.is_modifier() && self.state().pointer.is_some();
        if is_for_pointer {
            self.check_pointer()?;
        } else {
            self.check_keyboard()?;
        }
        self.inner.press_key(key)
    }

    fn release_key(&self, key: Key) -> Result<()> {
        self.inner.release_key(key)
    }
}

struct ConfinedTypist {
    inner: Box<dyn Typist>,
    adapter: ConfinedAdapter,
}

impl Typist for ConfinedTypist {
    fn prepare(&mut self, upcoming: &[char]) -> Result<()> {
        self.inner.prepare(upcoming)
    }

    fn type_character(&mut self, character: char) -> Result<()> {
        self.adapter.check_keyboard()?;
        self.inner.type_character(character)
    }

    fn finish(self: Box<Self>) -> Result<()> {
        self.inner.finish()
    }
}

impl Windows for ConfinedAdapter {
    fn focus(&self, id: WindowId) -> Result<()> {
        self.check_window(Some(id))?;
        self.inner.focus(id)
    }

    fn change(&self, id: WindowId, change: &WindowChange) -> Result<()> {
        self.check_window(Some(id))?;
        self.inner.change(id, change)
    }

    fn list(&self) -> Result<Vec<Window>> {
        self.inner.list()
    }

    fn surfaces(&self) -> Result<Vec<Surface>> {
        self.inner.surfaces()
    }

    fn window_at(&self, point: Point) -> Result<Option<WindowId>> {
        self.inner.window_at(point)
    }

    fn focused(&self) -> Result<Option<WindowId>> {
        self.inner.focused()
    }

    fn belongs_to(&self, id: Option<WindowId>, owner: WindowId) -> Result<bool> {
        self.inner.belongs_to(id, owner)
    }

    fn is_input_blocked(&self, id: WindowId) -> Result<bool> {
        self.inner.is_input_blocked(id)
    }

    fn is_dialog(&self, id: WindowId) -> Result<bool> {
        self.inner.is_dialog(id)
    }

    fn popups(&self, owner: WindowId) -> Result<Vec<Window>> {
        self.inner.popups(owner)
    }
}

impl Capture for ConfinedAdapter {
    fn monitors(&self) -> Result<Vec<Monitor>> {
        self.inner.monitors()
    }

    fn screen(&self) -> Result<Frame> {
        self.inner.screen()
    }

    fn window(&self, id: WindowId) -> Result<Frame> {
        self.inner.window(id)
    }
}

impl Clipboard for ConfinedAdapter {
    fn read_clipboard(&self, kind: ClipboardKind) -> Result<Option<Vec<u8>>> {
        self.inner.read_clipboard(kind)
    }

    fn is_clipboard_secret(&self) -> Result<bool> {
        self.inner.is_clipboard_secret()
    }

    fn write_clipboard(&self, kind: ClipboardKind, content: Vec<u8>) -> Result<()> {
        self.inner.write_clipboard(kind, content)
    }
}

impl Adapter for ConfinedAdapter {
    fn capabilities(&self) -> Vec<Capability> {
        self.inner.capabilities()
    }
}
