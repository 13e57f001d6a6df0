//! Who has the keyboard, and handing it to a window.

use std::time::Duration;

use super::ax::Element;
use super::session::Session;
use super::windows::{belongs_to, id_of};
use super::{change, comes_true, process, surfaces};
use crate::os::macos_rules::stack;
use crate::{Consent, Error, ErrorKind, Result, WindowId};

const FOCUS_TIMEOUT: Duration = Duration::from_secs(3);
const RAISE_TIMEOUT: Duration = Duration::from_millis(500);
const MOST_NESTED_SHEETS: usize = 4;

pub fn focused() -> Result<Option<WindowId>> {
    // Only accessibility knows of a panel like Spotlight's, which takes the keys without coming to the front.
    let application = Element::system().element("AXFocusedApplication").ok().flatten();
    let Some(pid) = application
        .and_then(|application| application.pid())
        .or_else(process::frontmost)
    else {
        return Ok(None);
    };
    let application = Element::application(pid);
    match key_window(&application) {
        Ok(Some(number)) => Ok(Some(WindowId(number.into()))),
        // It has windows and none has the keys, as when Finder's desktop does.
        Ok(None) if application.windows().is_ok_and(|windows| !windows.is_empty()) => Ok(None),
        _ => Ok(stack::front_window(&surfaces::on_screen()?, pid).map(id_of)),
    }
}

/// A sheet is not listed, so the window that it hangs from stands for it.
fn key_window(application: &Element) -> Result<Option<u32>> {
    let Some(mut window) = application.element("AXFocusedWindow")? else { return Ok(None) };
    for _ in 0..MOST_NESTED_SHEETS {
        if window.text("AXRole")? != "AXSheet" {
            break;
        }
        let Some(parent) = window.element("AXParent")? else { break };
        window = parent;
    }
    window.window_number()
}

pub fn activate(id: WindowId) -> Result<()> {
    Session::open_to(Consent::Accessibility)?;
    let surface = surfaces::find(id)?;
    let application = Element::application(surface.pid);
    match change::element_of(&surface)? {
        Some(window) => {
            change::show(&surface, &window)?;
            // A panel cannot be the main window, and some toolkits cannot raise. The outcome is what counts.
            _ = window.set("AXMain", true);
            _ = window.perform("AXRaise");
        }
        None if surface.is_on_screen => {}
        None => return Err(surfaces::gone(id)),
    }
    // Since macOS 14 AppKit's own activation may be ignored when a background process asks.
    let asked = application.set("AXFrontmost", true);
    if !comes_true(FOCUS_TIMEOUT, || belongs_to(focused()?, id))? {
        asked?;
        return Err(Error::new(
            ErrorKind::FocusLost,
            format!("window {id} would not take the focus"),
        )
        .with_remedy("Take a screenshot to see whether a dialog is in the way."));
    }
    // The order on the screen trails the focus.
    comes_true(RAISE_TIMEOUT, || Ok(stack::is_raised(&surfaces::on_screen()?, &surface))).map(drop)
}
