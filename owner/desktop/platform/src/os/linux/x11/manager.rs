//! Talking to the window manager, by the EWMH conventions.

use std::time::{Duration, Instant};

use x11rb::protocol::Event;
use x11rb::protocol::xproto::{Atom, ClientMessageEvent, ConnectionExt, EventMask, Window};

use super::display::Display;
use super::errors::unless_gone;
use super::socket::Address;
use crate::{Error, ErrorKind, Result};

/// Marks a request as made on the user's behalf, which exempts it from focus-stealing prevention.
pub const FROM_PAGER: u32 = 2;
const CATCH_UP_TIMEOUT: Duration = Duration::from_secs(2);
const STARTUP_RETRY: Duration = Duration::from_millis(50);

/// The running window manager's own window. One that crashed leaves its properties on the root behind.
pub fn own_window(display: &Display) -> Result<Option<Window>> {
    let check = display.atoms._NET_SUPPORTING_WM_CHECK;
    let Some(&window) = display.list_property(display.root, check)?.first() else {
        return Ok(None);
    };
    let confirmed =
        unless_gone(display.list_property(window, check))?.is_some_and(|named| named == [window]);
    Ok(confirmed.then_some(window))
}

pub fn supports(display: &Display, feature: Atom) -> Result<bool> {
    Ok(own_window(display)?.is_some()
        && display
            .list_property(display.root, display.atoms._NET_SUPPORTED)?
            .contains(&feature))
}

pub fn request(display: &Display, window: Window, action: Atom, arguments: [u32; 5]) -> Result<()> {
    let audience = EventMask::SUBSTRUCTURE_REDIRECT | EventMask::SUBSTRUCTURE_NOTIFY;
    let message = ClientMessageEvent::new(32, window, action, arguments);
    Ok(display
        .connection
        .send_event(false, display.root, audience, message)?
        .check()?)
}

/// Gives the window manager the chance to deal with everything that it has been sent.
pub fn catch_up(display: &Display) -> Result<()> {
    if supports(display, display.atoms._NET_REQUEST_FRAME_EXTENTS)? {
        answers(display, CATCH_UP_TIMEOUT)?;
    }
    Ok(())
}

/// Waits for a window manager that is starting. It announces itself before it handles requests, and
/// drops those that come too early, so only an answer proves it ready.
pub fn await_manager(address: &Address, timeout: Duration) -> Result<()> {
    let display = Display::open(address)?;
    let deadline = Instant::now() + timeout;
    while Instant::now() < deadline {
        if answers(&display, STARTUP_RETRY)? {
            return Ok(());
        }
    }
    Err(Error::new(ErrorKind::Failed, "the virtual display's window manager did not become ready"))
}

/// EWMH has no ping for the window manager, but this request is harmless and is answered in its turn.
fn answers(display: &Display, timeout: Duration) -> Result<bool> {
    request(display, display.scratch, display.atoms._NET_REQUEST_FRAME_EXTENTS, [0; 5])?;
    display.await_event(timeout, |event| {
        Ok(matches!(event, Event::PropertyNotify(change)
            if change.window == display.scratch && change.atom == display.atoms._NET_FRAME_EXTENTS))
    })
}
