//! The entry point: one desktop, whichever window system runs it.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use adom_log::LogError;

use crate::adapter::Adapter;
use crate::blanking::{self, Blank, RecentBlanks};
use crate::confinement::ConfinedAdapter;
use crate::input::{drag, keyboard, pointer, typing};
use crate::protection::{ProtectedProcesses, Target};
use crate::{
    Applications, Button, Capability, Chord, ClipboardKind, Confinement, ErrorKind, Frame, Key,
    Monitor, Ownership, Point, Result, Surface, VirtualDisplay, Window, WindowChange, WindowId,
    WindowSystem, os, ownership,
};

/// Returns what is known of applications now. The owner may hide another one at any time.
type ApplicationsSource = dyn Fn() -> Applications + Send + Sync;

/// A desktop to see and control. It connects on first use, and again after the display went away.
///
/// Input methods take an optional `window`. With one, the input reaches that window, its popup or
/// its dialog, or else the call fails. Without a `window`, the input reaches whatever is under the
/// pointer or has the focus.
///
/// A *protected* window is one of the daemon's own, which refuses input and changes so that no
/// agent can approve its own request.
///
/// A *hidden* application, such as a password manager, is listed without its windows' titles, and
/// is a labelled blank in every picture.
///
/// Slow methods take a `stop` function, which they call often. Once it returns true they let go of
/// every key and button, and fail.
#[derive(Clone)]
pub struct Desktop {
    window_system: WindowSystem,
    /// The window system's adapter, or the error that every call gives when there is none.
    adapter: Result<Arc<dyn Adapter>>,
    /// The checks that stand in for the adapter, if this view of the desktop is confined.
    confined: Option<ConfinedAdapter>,
    protected: Arc<ProtectedProcesses>,
    applications: Arc<ApplicationsSource>,
    /// Where hidden windows were a moment ago. Their pixels stay on the screen, as *afterimages*,
    /// until whatever was beneath them has been painted again.
    recent_blanks: Arc<RecentBlanks>,
}

impl Desktop {
    /// Returns the desktop that the environment names. If that is unusable, each method says why.
    pub fn detect() -> Self {
        let (window_system, adapter) = os::detect();
        Self::new(window_system, adapter)
    }

    /// Returns the desktop of a virtual display, whatever the environment names.
    pub fn on(display: &VirtualDisplay) -> Self {
        Self::new(WindowSystem::X11, Ok(display.adapter()))
    }

    fn new(window_system: WindowSystem, adapter: Result<Box<dyn Adapter>>) -> Self {
        Self {
            window_system,
            adapter: adapter.map(Arc::from),
            confined: None,
            protected: Arc::default(),
            applications: Arc::new(Applications::default),
            recent_blanks: Arc::default(),
        }
    }

    /// Makes the desktop ask `source` which applications are hidden, each time that it matters.
    #[must_use]
    pub fn with_applications(
        self,
        source: impl Fn() -> Applications + Send + Sync + 'static,
    ) -> Self {
        Self { applications: Arc::new(source), ..self }
    }

    /// Returns a view of this desktop, for one call, whose input reaches only `confinement`.
    #[must_use]
    pub fn confined_to(&self, confinement: Confinement) -> Self {
        let Ok(adapter) = &self.adapter else { return self.clone() };
        let confined = ConfinedAdapter::new(adapter.clone(), self.applications(), confinement);
        Self { confined: Some(confined), ..self.clone() }
    }

    /// Returns whether this view of the desktop is confined to one application.
    pub fn is_confined(&self) -> bool {
        self.confined.is_some()
    }

    /// Fails if this view is confined, and may not act now on a window with this ownership.
    ///
    /// It is for actions that do not go through the window system, such as those on controls.
    pub fn check_confinement(&self, window: &Ownership) -> Result<()> {
        let Some(confined) = &self.confined else { return Ok(()) };
        confined.check_ownership(window)?;
        confined.check_clipboard()
    }

    /// Returns what is known of applications, including which ones are hidden.
    pub fn applications(&self) -> Applications {
        (self.applications)()
    }

    /// Finds out whose a window or a popup is.
    pub fn ownership(&self, id: WindowId) -> Result<Ownership> {
        ownership::of_window(self.adapter()?, &self.applications(), id)
    }

    /// Returns whether a picture of the screen can leave out hidden applications.
    ///
    /// It cannot where the window system does not say whose each window is.
    pub fn can_hide_applications(&self) -> Result<bool> {
        match self.adapter()?.surfaces() {
            Ok(_surfaces) => Ok(true),
            Err(error) if error.kind == ErrorKind::Unsupported => Ok(false),
            Err(error) => Err(error),
        }
    }

    /// Fails unless some monitor shows this point.
    pub fn check_on_screen(&self, point: Point) -> Result<()> {
        let monitors = self.monitors()?;
        pointer::check_on_screen(&monitors, point)
    }

    /// Fails if a text has a character that is never typed.
    pub fn check_typeable(text: &str) -> Result<()> {
        typing::keystrokes_for(text)?;
        Ok(())
    }

    /// Returns the window system that was detected, whether or not it can be reached.
    pub fn window_system(&self) -> WindowSystem {
        self.window_system
    }

    /// Returns the capabilities that work at the moment.
    pub fn capabilities(&self) -> Vec<Capability> {
        match &self.adapter {
            Ok(adapter) => adapter.capabilities(),
            Err(_no_display) => Vec::new(),
        }
    }

    /// Returns the modifier of everyday shortcuts, such as copy and paste.
    pub fn shortcut_key(&self) -> Key {
        if self.window_system == WindowSystem::MacOs {
            Key::Meta
        } else {
            Key::Control
        }
    }

    /// Returns the applications' windows, topmost first.
    pub fn windows(&self) -> Result<Vec<Window>> {
        let mut windows = self.adapter()?.list()?;
        self.applications().hide_titles(&mut windows);
        Ok(windows)
    }

    /// Restores and raises a window, and returns once it or its dialog has the focus.
    pub fn focus(&self, id: WindowId) -> Result<()> {
        self.note_hidden_windows();
        self.adapter_for(Target::Window(id))?.focus(id)
    }

    /// Returns the window that has the keyboard focus, if any has.
    pub fn focused(&self) -> Result<Option<WindowId>> {
        self.adapter()?.focused()
    }

    /// Returns the window or popup that a click at this point would reach.
    pub fn window_at(&self, point: Point) -> Result<Option<WindowId>> {
        self.adapter()?.window_at(point)
    }

    /// Returns whether `id` is `owner` itself or one of its popups or dialogs.
    ///
    /// Fails if `owner` no longer exists.
    pub fn belongs_to(&self, id: Option<WindowId>, owner: WindowId) -> Result<bool> {
        self.adapter()?.belongs_to(id, owner)
    }

    /// Changes a window without giving it the focus, and returns once the change has happened.
    pub fn change_window(&self, id: WindowId, change: &WindowChange) -> Result<()> {
        self.note_hidden_windows();
        self.adapter_for(Target::Window(id))?.change(id, change)
    }

    /// Returns a window's open menus, tooltips and dialogs, bottom first.
    pub fn popups(&self, id: WindowId) -> Result<Vec<Window>> {
        let mut popups = self.adapter()?.popups(id)?;
        self.applications().hide_titles(&mut popups);
        Ok(popups)
    }

    /// Returns the monitors, of which one is primary.
    pub fn monitors(&self) -> Result<Vec<Monitor>> {
        self.adapter()?.monitors()
    }

    /// Captures the whole desktop, across all monitors.
    ///
    /// Unless [`Self::can_hide_applications`] holds, the picture shows hidden applications too.
    pub fn screen(&self) -> Result<Frame> {
        let afterimages = self.recent_blanks.current();
        self.capture_with_blanks(
            || self.adapter()?.screen(),
            |stack, _frame| self.blanks_on_screen(stack, &afterimages),
        )
    }

    /// Captures one window or popup, even a covered one, without raising it.
    pub fn capture_window(&self, id: WindowId) -> Result<Frame> {
        let applications = self.applications();
        let afterimages = self.recent_blanks.current();
        // Wayland and Windows may cut a window's picture out of the screen's, together with any
        // window that lies over it.
        let may_show_others =
            matches!(self.window_system, WindowSystem::Wayland | WindowSystem::Windows);
        let find_blanks = |stack: &[Surface], frame: &Frame| {
            let captured = stack.iter().find(|surface| surface.window.id == id);
            match captured {
                Some(Surface { window, .. }) if applications.is_hidden(&window.app) => {
                    vec![Blank::whole(&window.app, frame.rect)]
                }
                Some(_) if may_show_others => self.blanks_on_screen(stack, &afterimages),
                Some(_) => Vec::new(),
                // A window that is not on the screen cannot be vouched for.
                None => vec![Blank::whole("window", frame.rect)],
            }
        };
        self.capture_with_blanks(|| self.adapter()?.window(id), find_blanks)
    }

    /// Clicks `count` times at a point, with the modifiers held down.
    pub fn click(
        &self,
        at: Point,
        button: Button,
        count: u8,
        modifiers: &[Key],
        window: Option<WindowId>,
    ) -> Result<()> {
        let adapter = self.adapter_for_pointer(Some(at), window)?;
        pointer::click(adapter, at, button, count, modifiers, window)
    }

    /// Moves the pointer to a point without clicking.
    pub fn hover(&self, at: Point, window: Option<WindowId>) -> Result<()> {
        // Merely passing over a protected window does no harm, so the point is not checked.
        let point_to_check = None;
        let adapter = self.adapter_for_pointer(point_to_check, window)?;
        pointer::aim(adapter, at, window)
    }

    /// Drags along a path of at least two points, taking about `duration`.
    ///
    /// With `window`, the drag begins in that window, but it may end anywhere. A drag that is
    /// stopped lets go wherever the pointer is.
    pub fn drag(
        &self,
        path: &[Point],
        button: Button,
        modifiers: &[Key],
        duration: Duration,
        window: Option<WindowId>,
        stop: &dyn Fn() -> bool,
    ) -> Result<()> {
        let adapter = self.adapter_for_pointer(path.first().copied(), window)?;
        drag::drag(adapter, path, button, modifiers, duration, window, stop)
    }

    /// Turns the wheel at a point, by at most a thousand notches. Negative is left and up.
    pub fn scroll(
        &self,
        at: Point,
        right: i32,
        down: i32,
        modifiers: &[Key],
        window: Option<WindowId>,
    ) -> Result<()> {
        let adapter = self.adapter_for_pointer(Some(at), window)?;
        pointer::scroll(adapter, at, right, down, modifiers, window)
    }

    /// Presses a button, after moving the pointer to `at` if that is given.
    ///
    /// The button stays down until the caller releases it. A press aimed at `window` needs a point.
    pub fn press_button(
        &self,
        at: Option<Point>,
        button: Button,
        window: Option<WindowId>,
    ) -> Result<()> {
        let adapter = self.adapter_for_pointer(at, window)?;
        pointer::button_down(adapter, at, button, window)
    }

    /// Releases a button, after moving the pointer to `at` if that is given.
    ///
    /// The release goes to the window that got the press, and happens even when the call fails.
    pub fn release_button(&self, at: Option<Point>, button: Button) -> Result<()> {
        pointer::button_up(self.adapter()?, at, button)
    }

    /// Presses the chords in turn, holding each for `hold`. An error says how many were finished.
    pub fn press_chords(
        &self,
        chords: &[Chord],
        hold: Duration,
        window: Option<WindowId>,
        stop: &dyn Fn() -> bool,
    ) -> Result<()> {
        let adapter = self.adapter_for_keyboard(window)?;
        let should_stop = || stop() || self.would_keys_reach_protected(window);
        keyboard::press_chords(adapter, chords, hold, window, &should_stop)
    }

    /// Types a text. An error says how many characters were typed.
    ///
    /// Without `window`, the text follows the focus. `stop` is called before each character.
    pub fn type_text(
        &self,
        text: &str,
        window: Option<WindowId>,
        stop: &dyn Fn() -> bool,
    ) -> Result<()> {
        let adapter = self.adapter_for_keyboard(window)?;
        let should_stop = || stop() || self.would_keys_reach_protected(window);
        typing::type_text(adapter, text, window, &should_stop)
    }

    /// Returns the clipboard's content, or `None` if it holds nothing of this kind.
    pub fn read_clipboard(&self, kind: ClipboardKind) -> Result<Option<Vec<u8>>> {
        self.adapter()?.read_clipboard(kind)
    }

    /// Puts content on the clipboard, until something replaces it or this process ends.
    pub fn write_clipboard(&self, kind: ClipboardKind, content: Vec<u8>) -> Result<()> {
        self.adapter()?.write_clipboard(kind, content)
    }

    /// Protects a process, so that its windows refuse input and changes.
    pub fn protect(&self, pid: u32) {
        self.protected.add(pid);
    }

    /// Ends the protection of a process.
    pub fn unprotect(&self, pid: u32) {
        self.protected.remove(pid);
    }

    /// Fails if this process is protected. A `pid` of `None`, for an unknown process, passes.
    pub fn check_not_protected(&self, pid: Option<u32>) -> Result<()> {
        self.protected.check_process(pid)
    }

    /// Returns the blanks that these windows need, on top of those that were needed a moment ago.
    fn blanks_on_screen(&self, stack: &[Surface], afterimages: &[Blank]) -> Vec<Blank> {
        let present = blanking::blanks_in(stack, &self.applications());
        self.recent_blanks.note(&present);
        let mut blanks = afterimages.to_vec();
        blanks.retain(|blank| !present.contains(blank));
        blanks.extend(present);
        blanks
    }

    /// Notes where hidden windows are, before an action that may cover, move or close them.
    fn note_hidden_windows(&self) {
        let stack = self.adapter().and_then(|adapter| adapter.surfaces());
        if let Some(stack) = stack.or_debug("cannot tell where hidden windows are") {
            self.recent_blanks
                .note(&blanking::blanks_in(&stack, &self.applications()));
        }
    }

    /// Takes a picture, and paints the blanks that `find_blanks` finds among the windows.
    ///
    /// The windows are read both before and after, because one may open, move or close meanwhile.
    fn capture_with_blanks(
        &self,
        capture: impl FnOnce() -> Result<Frame>,
        find_blanks: impl Fn(&[Surface], &Frame) -> Vec<Blank>,
    ) -> Result<Frame> {
        let adapter = self.adapter()?;
        let before = match adapter.surfaces() {
            Err(error) if error.kind == ErrorKind::Unsupported => return capture(),
            outcome => outcome?,
        };
        let mut frame = capture()?;
        let after = adapter.surfaces()?;

        let mut blanks = find_blanks(&before, &frame);
        let later_blanks = find_blanks(&after, &frame);
        if later_blanks != blanks {
            blanks.extend(later_blanks);
        }
        for blank in blanks {
            blank.paint(&mut frame);
        }
        Ok(frame)
    }

    fn adapter(&self) -> Result<&dyn Adapter> {
        if let Some(confined) = &self.confined {
            return Ok(confined);
        }
        self.adapter.as_deref().map_err(Clone::clone)
    }

    /// Returns the adapter, unless the target is a protected window.
    fn adapter_for(&self, target: Target) -> Result<&dyn Adapter> {
        let adapter = self.adapter()?;
        self.protected.check_target(adapter, target)?;
        Ok(adapter)
    }

    /// Returns the adapter, but fails if the target is protected. The target is `window` if that is
    /// given, and otherwise the window at the point.
    fn adapter_for_pointer(
        &self,
        at: Option<Point>,
        window: Option<WindowId>,
    ) -> Result<&dyn Adapter> {
        self.note_hidden_windows();
        match (window, at) {
            (Some(id), _) => self.adapter_for(Target::Window(id)),
            (None, Some(point)) => self.adapter_for(Target::Point(point)),
            // With neither a window nor a point, there is no target to check.
            (None, None) => self.adapter(),
        }
    }

    /// Returns the adapter, but fails if the target is protected. The target is `window` if that is
    /// given, and otherwise the focused window.
    fn adapter_for_keyboard(&self, window: Option<WindowId>) -> Result<&dyn Adapter> {
        self.note_hidden_windows();
        match window {
            Some(id) => self.adapter_for(Target::Window(id)),
            None => self.adapter_for(Target::Focus),
        }
    }

    /// Returns whether the next keys could land in a protected window.
    fn would_keys_reach_protected(&self, window: Option<WindowId>) -> bool {
        let keys_follow_focus = window.is_none();
        keys_follow_focus && self.adapter_for(Target::Focus).is_err()
    }
}

impl fmt::Debug for Desktop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Desktop")
            .field("window_system", &self.window_system)
            .finish_non_exhaustive()
    }
}
