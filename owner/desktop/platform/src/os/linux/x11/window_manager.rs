//! Talks to the window manager by the Extended Window Manager Hints (EWMH).

use std::time::{Duration, Instant};

use x11rb::protocol::Event;
use x11rb::protocol::xproto::{Atom, ClientMessageEvent, ConnectionExt, EventMask, Window};

use super::display::{Display, FORMAT_32_BITS};
use super::errors::unless_gone;
use super::socket::Address;
use crate::{Error, ErrorKind, Result};

/// The source that marks a request as made on the user's behalf, as a taskbar's would be.
///
/// Such a request is exempt from the window manager's prevention of focus stealing.
pub const SOURCE_PAGER: u32 = 2;
const CATCH_UP_TIMEOUT: Duration = Duration::from_secs(2);
const STARTUP_RETRY_INTERVAL: Duration = Duration::from_millis(50);

/// Returns the window by which the window manager shows that it is running, if one is.
pub fn own_window(display: &Display) -> Result<Option<Window>> {
    let property = display.atoms._NET_SUPPORTING_WM_CHECK;
    let Some(window) = display.first_in_property(display.root, property)? else {
        return Ok(None);
    };

    // The root's property may be left over from a window manager that has crashed. If the window
    // manager is still running, its window has the same property, which holds that window's own id.
    match unless_gone(display.list_property(window, property))? {
        Some(named) if named == [window] => Ok(Some(window)),
        _ => Ok(None),
    }
}

/// Returns whether a window manager is running, and supports a request or property.
pub fn supports(display: &Display, feature: Atom) -> Result<bool> {
    if own_window(display)?.is_none() {
        return Ok(false);
    }
    display.property_contains(display.root, display.atoms._NET_SUPPORTED, feature)
}

/// Asks the window manager to do something to a window, without waiting for it to be done.
pub fn request(display: &Display, window: Window, action: Atom, arguments: [u32; 5]) -> Result<()> {
    let message = ClientMessageEvent::new(FORMAT_32_BITS, window, action, arguments);
    // The window manager listens for these kinds of event on the root window.
    let recipients = EventMask::SUBSTRUCTURE_REDIRECT | EventMask::SUBSTRUCTURE_NOTIFY;
    let propagate = false;
    display
        .connection
        .send_event(propagate, display.root, recipients, message)?
        .check()?;
    Ok(())
}

/// Gives the window manager time to deal with everything that it has been sent.
pub fn catch_up(display: &Display) -> Result<()> {
    // `ping` relies on this request, so without it no answer would come.
    if !supports(display, display.atoms._NET_REQUEST_FRAME_EXTENTS)? {
        return Ok(());
    }
    let answered = ping(display, CATCH_UP_TIMEOUT)?;
    if !answered {
        tracing::debug!("the window manager did not catch up in time");
    }
    Ok(())
}

/// Waits for a window manager that is starting.
///
/// It announces itself before it handles requests, and drops those that come too early, so only
/// an answer proves that it is ready.
pub fn await_window_manager(address: &Address, timeout: Duration) -> Result<()> {
    let display = Display::open(address)?;
    let deadline = Instant::now() + timeout;
    while Instant::now() < deadline {
        let answered = ping(&display, STARTUP_RETRY_INTERVAL)?;
        if answered {
            return Ok(());
        }
    }
    Err(Error::new(ErrorKind::Failed, "the virtual display's window manager did not become ready"))
}

/// Returns whether the window manager answers in time.
///
/// EWMH has no ping for the window manager, but asking for the size of a window's decorations is
/// harmless and is answered in its turn.
fn ping(display: &Display, timeout: Duration) -> Result<bool> {
    let window = display.hidden_window;
    let no_arguments = [0; 5];
    request(display, window, display.atoms._NET_REQUEST_FRAME_EXTENTS, no_arguments)?;

    let answer = display.await_event(timeout, |event| match event {
        Event::PropertyNotify(change) => {
            change.window == window && change.atom == display.atoms._NET_FRAME_EXTENTS
        }
        _ => false,
    })?;
    Ok(answer.is_some())
}
