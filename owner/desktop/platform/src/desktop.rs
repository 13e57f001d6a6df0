//! The entrance: one desktop, whichever window system runs it.

use std::time::Duration;

use crate::adapter::Adapter;
use crate::protection::Protected;
use crate::{
    Button, Chord, ClipKind, Frame, Key, Monitor, Point, Result, VirtualDisplay, Window,
    WindowChange, WindowId, drag, keys, os, pointing, typing,
};

/// Connects on first use, and again after the display went away.
pub struct Desktop {
    session: &'static str,
    adapter: Result<Box<dyn Adapter>>,
    protected: Protected,
}

impl Desktop {
    /// The desktop that the environment names. If it cannot be used, each method says why.
    pub fn detect() -> Self {
        let (session, adapter) = os::detect();
        Self { session, adapter, protected: Protected::default() }
    }

    pub fn on(display: &VirtualDisplay) -> Self {
        Self {
            session: "x11",
            adapter: Ok(display.adapter()),
            protected: Protected::default(),
        }
    }

    /// `x11`, `wayland`, `macos`, `windows` or `none`.
    pub fn session(&self) -> &'static str {
        self.session
    }

    /// Those of `windows`, `screenshot`, `window_screenshot`, `input` and `clipboard` that work right now.
    pub fn capabilities(&self) -> Vec<&'static str> {
        self.adapter().map(Adapter::capabilities).unwrap_or_default()
    }

    /// The modifier of everyday shortcuts, such as copy and paste.
    pub fn shortcut_key(&self) -> Key {
        if self.session == "macos" {
            Key::Meta
        } else {
            Key::Control
        }
    }

    /// Topmost first.
    pub fn windows(&self) -> Result<Vec<Window>> {
        self.adapter()?.list()
    }

    /// Restores and raises the window, and returns once it or its dialog has the focus.
    pub fn focus(&self, id: WindowId) -> Result<()> {
        self.adapter_for(|_| Ok(Some(id)))?.focus(id)
    }

    pub fn focused(&self) -> Result<Option<WindowId>> {
        self.adapter()?.focused()
    }

    /// The window or popup that a click at this point would reach.
    pub fn window_at(&self, point: Point) -> Result<Option<WindowId>> {
        self.adapter()?.at(point)
    }

    /// Whether `id` is `owner` itself, or one of its popups or dialogs. Fails when `owner` is gone.
    pub fn belongs_to(&self, id: Option<WindowId>, owner: WindowId) -> Result<bool> {
        self.adapter()?.belongs_to(id, owner)
    }

    /// Returns once it has happened.
    pub fn change_window(&self, id: WindowId, change: &WindowChange) -> Result<()> {
        self.adapter_for(|_| Ok(Some(id)))?.change(id, change)
    }

    /// The window's open menus, tooltips and dialogs, bottom first.
    pub fn popups(&self, id: WindowId) -> Result<Vec<Window>> {
        self.adapter()?.popups(id)
    }

    pub fn monitors(&self) -> Result<Vec<Monitor>> {
        self.adapter()?.monitors()
    }

    pub fn screen(&self) -> Result<Frame> {
        self.adapter()?.screen()
    }

    /// One window or popup, even a covered one, without raising it.
    pub fn capture_window(&self, id: WindowId) -> Result<Frame> {
        self.adapter()?.window(id)
    }

    /// With `window`, the clicks go to that window, its popup or its dialog, or the call fails.
    pub fn click(
        &self,
        at: Point,
        button: Button,
        count: u8,
        modifiers: &[Key],
        window: Option<WindowId>,
    ) -> Result<()> {
        pointing::click(self.adapter_at(Some(at), window)?, at, button, count, modifiers, window)
    }

    pub fn hover(&self, at: Point, window: Option<WindowId>) -> Result<()> {
        pointing::aim(self.adapter_at(None, window)?, at, window)
    }

    /// With `window`, the drag begins in that window; it may end anywhere. A stop lets go where the pointer is.
    pub fn drag(
        &self,
        path: &[Point],
        button: Button,
        modifiers: &[Key],
        duration: Duration,
        window: Option<WindowId>,
        stop: &dyn Fn() -> bool,
    ) -> Result<()> {
        drag::drag(
            self.adapter_at(path.first().copied(), window)?,
            path,
            button,
            modifiers,
            duration,
            window,
            stop,
        )
    }

    /// Turns the wheel by notches, a thousand at most.
    pub fn scroll(
        &self,
        at: Point,
        right: i32,
        down: i32,
        modifiers: &[Key],
        window: Option<WindowId>,
    ) -> Result<()> {
        pointing::scroll(self.adapter_at(Some(at), window)?, at, right, down, modifiers, window)
    }

    /// A button stays down until the caller releases it. A press aimed at `window` needs a point. A release
    /// goes to the window that got the press, and happens even when the call fails.
    pub fn set_button(
        &self,
        at: Option<Point>,
        button: Button,
        is_down: bool,
        window: Option<WindowId>,
    ) -> Result<()> {
        if is_down {
            pointing::button_down(self.adapter_at(at, window)?, at, button, window)
        } else {
            pointing::button_up(self.adapter()?, at, button)
        }
    }

    /// Presses the chords in turn, each for `hold`. An error says how many were finished.
    pub fn press_chords(
        &self,
        chords: &[Chord],
        hold: Duration,
        window: Option<WindowId>,
        stop: &dyn Fn() -> bool,
    ) -> Result<()> {
        self.at_keyboard(window, stop, |adapter, stop| {
            keys::press_chords(adapter, chords, hold, window, stop)
        })
    }

    /// With `window`, the text goes to that window, its popup or its dialog, or the call fails. Without, it
    /// follows the focus. `stop` is asked before each character, and an error says how many were typed.
    pub fn type_text(
        &self,
        text: &str,
        window: Option<WindowId>,
        stop: &dyn Fn() -> bool,
    ) -> Result<()> {
        self.at_keyboard(window, stop, |adapter, stop| {
            typing::type_text(adapter, text, window, stop)
        })
    }

    /// `None` when it holds nothing of that kind.
    pub fn read_clipboard(&self, kind: ClipKind) -> Result<Option<Vec<u8>>> {
        self.adapter()?.read_clipboard(kind)
    }

    /// The content stays available until something replaces it or this process ends.
    pub fn write_clipboard(&self, kind: ClipKind, content: Vec<u8>) -> Result<()> {
        self.adapter()?.write_clipboard(kind, content)
    }

    /// While it is protected, input and changes refuse the windows of this process.
    pub fn protect(&self, pid: u32, is_protected: bool) {
        self.protected.set(pid, is_protected);
    }

    pub fn refuse_protected(&self, pid: Option<u32>) -> Result<()> {
        self.protected.refuse_process(pid)
    }

    fn adapter_for(
        &self,
        target: impl FnOnce(&dyn Adapter) -> Result<Option<WindowId>>,
    ) -> Result<&dyn Adapter> {
        let adapter = self.adapter()?;
        self.protected.refuse(adapter, || target(adapter)).map(|()| adapter)
    }

    /// Input that is aimed at a window reaches no other.
    fn adapter_at(&self, at: Option<Point>, window: Option<WindowId>) -> Result<&dyn Adapter> {
        self.adapter_for(|adapter| {
            at.filter(|_| window.is_none())
                .map_or(Ok(window), |at| adapter.at(at))
        })
    }

    /// Keys that follow the focus are stopped when it comes to a protected window.
    fn at_keyboard(
        &self,
        window: Option<WindowId>,
        stop: &dyn Fn() -> bool,
        send: impl FnOnce(&dyn Adapter, &dyn Fn() -> bool) -> Result<()>,
    ) -> Result<()> {
        let check = || {
            self.adapter_for(|adapter| {
                window.map_or_else(|| adapter.focused(), |window| Ok(Some(window)))
            })
        };
        send(check()?, &|| stop() || window.is_none() && check().is_err())
    }

    fn adapter(&self) -> Result<&dyn Adapter> {
        self.adapter.as_deref().map_err(Clone::clone)
    }
}

impl std::fmt::Debug for Desktop {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Desktop")
            .field("session", &self.session)
            .finish_non_exhaustive()
    }
}
