//! The traits that each window system implements.
//!
//! An adapter only translates to its window system. The decisions are made in the portable code
//! above it. The default body of a method reports that the window system cannot do the job.

use crate::{
    Button, Capability, ClipboardKind, Error, Frame, Key, Monitor, Point, Result, Surface, Window,
    WindowChange, WindowId,
};

/// Lists and changes the desktop's windows.
pub trait Windows: Send + Sync {
    /// Returns the applications' windows, topmost first.
    fn list(&self) -> Result<Vec<Window>>;

    /// Returns everything that applications show on the screen now, topmost first.
    fn surfaces(&self) -> Result<Vec<Surface>>;

    /// Restores and raises a window, and returns once it or its dialog really has the focus.
    fn focus(&self, id: WindowId) -> Result<()>;

    /// Returns the window or popup that a click at this point would reach.
    fn window_at(&self, point: Point) -> Result<Option<WindowId>>;

    /// Returns the window that has the keyboard focus, if any has.
    fn focused(&self) -> Result<Option<WindowId>>;

    /// Returns whether `id` is `owner` itself or one of its popups or dialogs.
    ///
    /// Fails if `owner` no longer exists.
    fn belongs_to(&self, id: Option<WindowId>, owner: WindowId) -> Result<bool>;

    /// Returns whether input would miss a window even if it had the focus.
    ///
    /// That is the case under a screen lock, and while another application has a menu open.
    fn is_input_blocked(&self, id: WindowId) -> Result<bool>;

    /// Returns whether a window calls itself a dialog, even if it belongs to no other window.
    fn is_dialog(&self, _id: WindowId) -> Result<bool> {
        Ok(false)
    }

    /// Returns a window's open menus, tooltips and dialogs, bottom first.
    fn popups(&self, _owner: WindowId) -> Result<Vec<Window>> {
        Err(Error::unsupported("list a window's popups"))
    }

    /// Changes a window without giving it the focus, and returns once the change has happened.
    fn change(&self, _id: WindowId, _change: &WindowChange) -> Result<()> {
        Err(Error::unsupported("change a window"))
    }
}

/// Reads the desktop's pixels.
pub trait Capture: Send + Sync {
    /// Returns the monitors, of which one is primary.
    fn monitors(&self) -> Result<Vec<Monitor>>;

    /// Captures the whole desktop, across all monitors.
    fn screen(&self) -> Result<Frame>;

    /// Captures one window or popup, even a covered one, without raising it.
    fn window(&self, _id: WindowId) -> Result<Frame> {
        Err(Error::unsupported("capture one window"))
    }
}

/// Synthesizes pointer and keyboard events.
pub trait Input: Send + Sync {
    /// Moves the pointer, and fails if it does not get there.
    fn move_pointer(&self, to: Point) -> Result<()>;

    /// Presses a button where the pointer is, and leaves it down.
    fn press(&self, button: Button) -> Result<()>;

    /// Releases a button where the pointer is.
    fn release(&self, button: Button) -> Result<()>;

    /// Waits until the window system has acted on the input so far.
    ///
    /// The next call then sees, for instance, where a click has put the focus.
    fn wait_until_handled(&self) -> Result<()>;

    /// Takes over the keyboard to type one text.
    fn start_typing(&self) -> Result<Box<dyn Typist>>;

    /// Turns the wheel by a number of notches. Negative numbers scroll left and up.
    fn scroll(&self, _right: i32, _down: i32) -> Result<()> {
        Err(Error::unsupported("scroll"))
    }

    /// Presses one key and leaves it down, whatever the layout. Modifiers are keys of their own.
    fn press_key(&self, _key: Key) -> Result<()> {
        Err(Error::unsupported("press keys"))
    }

    /// Releases a key that [`Input::press_key`] has pressed, or has tried to press.
    fn release_key(&self, _key: Key) -> Result<()> {
        Err(Error::unsupported("press keys"))
    }
}

/// Reads and writes the clipboard.
pub trait Clipboard: Send + Sync {
    /// Returns the clipboard's content, or `None` if it holds nothing of this kind.
    fn read_clipboard(&self, _kind: ClipboardKind) -> Result<Option<Vec<u8>>> {
        Err(Error::unsupported("read the clipboard"))
    }

    /// Returns whether a password manager has marked the clipboard's content as secret.
    fn is_clipboard_secret(&self) -> Result<bool>;

    /// Puts content on the clipboard, until something replaces it or this process ends.
    fn write_clipboard(&self, _kind: ClipboardKind, _content: Vec<u8>) -> Result<()> {
        Err(Error::unsupported("write the clipboard"))
    }
}

/// The keyboard, taken over to type one text. Dropping it puts the keyboard back as it was.
///
/// `'\n'` stands for Return and `'\t'` for Tab. A typist is given no other control characters.
pub trait Typist {
    /// Gets ready to type the first character of `upcoming`, which is the rest of the text.
    ///
    /// All waiting is done here, so that nothing slow comes between the caller's check of the
    /// focus and the keystroke.
    fn prepare(&mut self, upcoming: &[char]) -> Result<()>;

    /// Presses and releases the keys for the character that was just prepared.
    fn type_character(&mut self, character: char) -> Result<()>;

    /// Puts the keyboard back, and fails if that did not work or the text did not arrive.
    fn finish(self: Box<Self>) -> Result<()>;
}

/// Everything that one window system provides.
pub(crate) trait Adapter: Windows + Capture + Input + Clipboard {
    /// Returns the capabilities that work at the moment.
    fn capabilities(&self) -> Vec<Capability>;
}
