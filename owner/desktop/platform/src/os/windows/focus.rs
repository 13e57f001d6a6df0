//! Bringing a window to the front.
//!
//! Windows grants that only to the program that the user last dealt with, so there are several ways
//! to ask, from the most discreet to the most intrusive.

use std::time::Duration;

use adom_log::LogError;
use adom_windows::input::InputEvent;
use adom_windows::window::{SharedInput, StackPosition, Window};

use super::errors::not_responding;
use super::inspect::{self, VisibleWindow};
use super::waiting::{self, RESPONSE_TIMEOUT};
use super::{keyboard, rights, show};
use crate::os::windows_rules::key_codes::{ALT, KeyCode, Stroke};
use crate::{Error, ErrorKind, Result};

const ATTEMPT_TIMEOUT: Duration = Duration::from_millis(400);
/// No keyboard has this key. Pressed while Alt is down, it keeps Alt's release from opening a menu.
const UNASSIGNED_KEY: KeyCode = KeyCode::Virtual(0xE8);

/// One way of asking Windows to bring a window to the front.
type Request = fn(Window) -> Result<()>;

const REQUESTS: [Request; 4] =
    [ask_plainly, ask_after_input, ask_as_foreground_thread, ask_holding_alt];

/// Restores and raises a window, and waits until it or its dialog has the keyboard.
pub fn activate(window: Window) -> Result<()> {
    // A window that does not answer may belong to a program with more rights, or may have closed.
    // Those errors are reported in preference to a hang.
    if !window.answers_within(RESPONSE_TIMEOUT) {
        rights::require_not_elevated(window)?;
        inspect::require_open(window)?;
        return Err(Error { kind: ErrorKind::FocusLost, ..not_responding(window) });
    }

    // A dialog is hidden while the window that owns it is minimized, so owners are restored too.
    for relative in inspect::with_owners(window) {
        if relative.is_minimized() {
            rights::require_not_elevated(relative)?;
            show::unminimize(relative)?;
        }
    }

    let target = modal_dialog_of(window).unwrap_or(window);
    for request in REQUESTS {
        let has_focus = try_request(request, window, target);
        if has_focus {
            return Ok(());
        }
        inspect::require_open(window)?;
    }

    rights::require_not_elevated(window)?;
    rights::require_foreground_not_elevated()?;
    Err(Error::new(ErrorKind::FocusLost, format!("Windows did not give {window} the focus"))
        .with_remedy("Close the Start menu or any other open menu with Escape, then try again."))
}

/// Requests the focus for `target`, which is `window` or its dialog. Says whether `window` or its
/// dialog then has the keyboard.
fn try_request(request: Request, window: Window, target: Window) -> bool {
    let asked = waiting::run_with_timeout(window, move || request(target));
    if asked.or_debug("a request for the focus failed").is_none() {
        return false;
    }
    let came_to_front = waiting::poll_until(ATTEMPT_TIMEOUT, || has_keyboard(window));
    if !came_to_front {
        return false;
    }

    // A window that was sent to the back while it had the focus is not raised by the request, so it
    // is raised here.
    target.restack(StackPosition::Top).or_debug("cannot raise a window");
    waiting::wait_for_delivery();
    has_keyboard(window)
}

/// Says whether another program has a menu open, which takes all input.
pub fn is_behind_foreign_menu(window: Window) -> bool {
    let Some(menu_owner) = owner_of_open_menu() else { return false };
    // Toolkits often give their menus to a hidden window of the same program.
    let is_own_menu =
        inspect::belongs_to(menu_owner, window) || menu_owner.process_id() == window.process_id();
    !is_own_menu
}

fn owner_of_open_menu() -> Option<Window> {
    let thread = inspect::foreground()?.thread_state()?;
    if thread.is_in_menu {
        thread.menu_owner?.root()
    } else {
        None
    }
}

/// Finds the modal dialog that has disabled `window`, and takes the keyboard in its place.
fn modal_dialog_of(window: Window) -> Option<Window> {
    if !window.is_disabled() {
        return None;
    }
    let topmost_first = inspect::visible_windows().or_debug("cannot list the windows")?;
    for VisibleWindow { window: other, properties } in topmost_first {
        let takes_keys =
            properties.is_drawn() && !properties.is_transient() && !other.is_disabled();
        if takes_keys && inspect::belongs_to(other, window) {
            return Some(other);
        }
    }
    None
}

fn has_keyboard(window: Window) -> bool {
    let Some(foreground) = inspect::foreground() else { return false };
    inspect::belongs_to(foreground, window) && !foreground.is_minimized()
}

fn ask_plainly(window: Window) -> Result<()> {
    window.request_foreground();
    Ok(())
}

/// Uses the rule that the source of the latest input may choose the foreground.
fn ask_after_input(window: Window) -> Result<()> {
    rights::send_input(&[InputEvent::empty_move()])?;
    window.request_foreground();
    Ok(())
}

/// Uses the rule that a thread which shares the foreground's input may choose the foreground.
fn ask_as_foreground_thread(window: Window) -> Result<()> {
    // Sharing a hung thread's input would hang this thread too.
    let _shared_input = match inspect::foreground() {
        Some(foreground) if foreground.answers_within(ATTEMPT_TIMEOUT) => {
            Some(SharedInput::with(foreground))
        }
        _ => None,
    };
    window.request_foreground();
    Ok(())
}

/// Uses the rule that Alt lifts the restriction for everyone. Programs see that key press, so this
/// way is tried last.
fn ask_holding_alt(window: Window) -> Result<()> {
    let alt = KeyCode::Virtual(ALT);
    let pressed = keyboard::send_strokes(&[
        Stroke::Down(alt),
        Stroke::Down(UNASSIGNED_KEY),
        Stroke::Up(UNASSIGNED_KEY),
    ]);
    if pressed.is_ok() {
        window.request_foreground();
    }
    // A press that reports failure may have gone through in part, so Alt is always released.
    let released = keyboard::send_strokes(&[Stroke::Up(alt)]);
    pressed.and(released)
}
