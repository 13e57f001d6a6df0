//! Finds out which window has the keyboard, and gives the keyboard to another window.
//!
//! A [`Surface`] is anything that the window server draws, and an [`Element`] is a window or
//! control as its application offers it through accessibility. A *sheet* is a dialog that is
//! attached to a window.

use std::time::Duration;

use adom_log::LogError;
use adom_macos::process;

use super::ax::Element;
use super::errors::window_gone;
use super::timing::poll_until;
use super::{change, descriptions, session, surfaces};
use crate::os::macos_rules::coordinates::Position;
use crate::os::macos_rules::stack::{self, Surface};
use crate::{Consent, Error, ErrorKind, Result, WindowId};

const FOCUS_TIMEOUT: Duration = Duration::from_secs(3);
const RAISE_TIMEOUT: Duration = Duration::from_millis(500);
const MAX_NESTED_SHEETS: usize = 4;

/// Finds the window that has the keyboard.
pub fn focused_window() -> Result<Option<WindowId>> {
    let Some(pid) = focused_process() else { return Ok(None) };
    let application = Element::application(pid);

    let answer = focused_window_number(&application).or_debug("cannot ask for the focused window");
    if let Some(focused_number) = answer {
        if let Some(number) = focused_number {
            return Ok(Some(WindowId(number.into())));
        }
        // If the application lists windows but names none as focused, none has the keyboard. This
        // happens when Finder's desktop has the keyboard.
        if has_windows(&application) {
            return Ok(None);
        }
    }

    // The application does not say, so its topmost window is the best guess.
    let on_screen = surfaces::on_screen()?;
    Ok(stack::front_window(&on_screen, pid).map(Surface::window_id))
}

fn focused_process() -> Option<i32> {
    // Only accessibility knows of a panel like Spotlight's, which takes the keyboard without
    // coming to the front.
    let answer = Element::system_wide().element("AXFocusedApplication");
    let application = answer.or_debug("cannot ask for the focused application").flatten();
    application
        .and_then(|application| application.pid())
        .or_else(process::frontmost)
}

fn has_windows(application: &Element) -> bool {
    application.windows().is_ok_and(|windows| !windows.is_empty())
}

/// Asks for the focused window. A sheet is not listed, so the window that holds it stands for it.
fn focused_window_number(application: &Element) -> Result<Option<u32>> {
    let Some(mut window) = application.element("AXFocusedWindow")? else { return Ok(None) };
    for _ in 0..MAX_NESTED_SHEETS {
        let role = window.text("AXRole")?;
        if role != "AXSheet" {
            break;
        }
        let Some(parent) = window.element("AXParent")? else { break };
        window = parent;
    }
    window.window_number()
}

/// Restores and raises a window, and waits until it or its dialog has the keyboard.
pub fn activate(id: WindowId) -> Result<()> {
    session::require_access(Consent::Accessibility)?;
    let surface = surfaces::find(id)?;
    let application = Element::application(surface.pid);

    match descriptions::element_of(&surface)? {
        Some(window) => {
            change::show(&surface, &window)?;
            // A panel cannot be the main window, and some toolkits cannot raise one.
            window.turn_on("AXMain").or_debug("cannot make a window the main one");
            window.perform("AXRaise").or_debug("cannot raise a window");
        }
        // A window that its application does not list can only come forward with the application.
        None if surface.is_on_screen => {}
        None => return Err(window_gone(id)),
    }

    // This goes through accessibility and not AppKit. Since macOS 14, a background process's
    // request to activate an application through AppKit may be ignored.
    let request_outcome = application.turn_on("AXFrontmost");
    let has_focus = poll_until(FOCUS_TIMEOUT, || descriptions::belongs_to(focused_window()?, id))?;
    if !has_focus {
        // A refusal of the request matters only now, when it explains why the focus did not come.
        request_outcome?;
        return Err(Error::new(
            ErrorKind::FocusLost,
            format!("window {id} would not take the focus"),
        )
        .with_remedy("Take a screenshot to see whether a dialog is in the way."));
    }

    // The order on the screen lags behind the focus.
    poll_until(RAISE_TIMEOUT, || Ok(stack::is_raised(&surfaces::on_screen()?, &surface)))?;
    Ok(())
}

/// Says whether another application has a menu open, which takes all input.
pub fn is_behind_foreign_menu(id: WindowId) -> Result<bool> {
    session::require_access(Consent::Accessibility)?;
    let on_screen = surfaces::on_screen()?;
    let window = on_screen.iter().find(|surface| surface.window_id() == id);
    let window_pid = window.map(|window| window.pid);

    for surface in &on_screen {
        let is_foreign = Some(surface.pid) != window_pid;
        if is_foreign && surface.may_be_menu() && is_real_menu(surface) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Asks the application whether a surface is a menu. Some utilities keep panels in the same layer
/// as menus, and those panels block no input.
fn is_real_menu(surface: &Surface) -> bool {
    let center = surface.points.center();
    let Some(control) = Element::at(Position { x: center.x.into(), y: center.y.into() }) else {
        return false;
    };
    // Another process's control says nothing about this surface.
    if control.pid() != Some(surface.pid) {
        return false;
    }
    let role = control.text("AXRole").or_debug("cannot ask for a control's role");
    matches!(role.as_deref(), Some("AXMenu" | "AXMenuItem"))
}
