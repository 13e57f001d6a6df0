//! What a window system provides. An adapter translates; the decisions are made above it.

use crate::{
    Button, ClipKind, Error, Frame, Key, Monitor, Point, Result, Window, WindowChange, WindowId,
};

pub trait Windows: Send + Sync {
    /// Topmost first.
    fn list(&self) -> Result<Vec<Window>>;

    /// Restores and raises the window, and returns once it or its dialog really has the focus.
    fn focus(&self, id: WindowId) -> Result<()>;

    /// The window or popup that a click at this point would reach.
    fn at(&self, point: Point) -> Result<Option<WindowId>>;

    fn focused(&self) -> Result<Option<WindowId>>;

    /// Whether `id` is `owner` itself, or one of its popups or dialogs. Fails when `owner` is gone.
    fn belongs_to(&self, id: Option<WindowId>, owner: WindowId) -> Result<bool>;

    /// Whether input would miss the window even if it had the focus, as under a screen lock or another
    /// application's open menu.
    fn is_shut_out(&self, id: WindowId) -> Result<bool>;

    /// The window's open menus, tooltips and dialogs, bottom first.
    fn popups(&self, _owner: WindowId) -> Result<Vec<Window>> {
        Err(Error::unsupported("list a window's popups"))
    }

    /// Returns once it has happened. None of these takes the focus.
    fn change(&self, _id: WindowId, _change: &WindowChange) -> Result<()> {
        Err(Error::unsupported("change a window"))
    }
}

pub trait Capture: Send + Sync {
    fn monitors(&self) -> Result<Vec<Monitor>>;

    /// The whole desktop.
    fn screen(&self) -> Result<Frame>;

    /// One window or popup, even a covered one, without raising it.
    fn window(&self, _id: WindowId) -> Result<Frame> {
        Err(Error::unsupported("capture one window"))
    }
}

pub trait Input: Send + Sync {
    /// Fails if the pointer does not get there.
    fn move_pointer(&self, to: Point) -> Result<()>;

    fn press(&self, button: Button) -> Result<()>;

    fn release(&self, button: Button) -> Result<()>;

    /// Lets the window system act on the input so far, so that the next call sees where a click put the focus.
    fn settle(&self) -> Result<()>;

    fn start_typing(&self) -> Result<Box<dyn Typist>>;

    /// Turns the wheel by notches. Positive is right and down.
    fn scroll(&self, _right: i32, _down: i32) -> Result<()> {
        Err(Error::unsupported("scroll"))
    }

    /// Presses or releases one key, whatever the layout. Modifiers come as keys of their own.
    fn key(&self, _key: Key, _is_down: bool) -> Result<()> {
        Err(Error::unsupported("press keys"))
    }
}

pub trait Clipboard: Send + Sync {
    /// `None` when it holds nothing of that kind.
    fn read_clipboard(&self, _kind: ClipKind) -> Result<Option<Vec<u8>>> {
        Err(Error::unsupported("read the clipboard"))
    }

    /// The content stays available until something replaces it or this process ends.
    fn write_clipboard(&self, _kind: ClipKind, _content: Vec<u8>) -> Result<()> {
        Err(Error::unsupported("write the clipboard"))
    }
}

/// The keyboard, taken over for one text. Dropping it puts the keyboard back as it was.
///
/// `'\n'` stands for Return and `'\t'` for Tab; it is given no other control characters.
pub trait Typist {
    /// Does whatever waiting the first of `upcoming` needs, so that nothing slow comes between the
    /// caller's focus check and the keystroke.
    fn prepare(&mut self, upcoming: &[char]) -> Result<()>;

    /// Presses and releases the keys for the character just prepared.
    fn strike(&mut self, character: char) -> Result<()>;

    /// Like dropping, but says whether the text arrived and the keyboard was put back.
    fn finish(self: Box<Self>) -> Result<()>;
}

pub(crate) trait Adapter: Windows + Capture + Input + Clipboard {
    /// Those of `windows`, `screenshot`, `window_screenshot`, `input` and `clipboard` that work right now.
    fn capabilities(&self) -> Vec<&'static str>;
}
