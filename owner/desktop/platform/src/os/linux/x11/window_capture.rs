//! Captures one window, whatever lies above it.
//!
//! Without a compositor, X11 keeps no pixels for the parts of a window that are out of sight.
//! So we *redirect* the window, which is X11's word for giving it storage of its own. The
//! application then paints those parts too, while the screen looks the same.
//!
//! X11 says that a window is *exposed* when it asks the application to paint it, and reports
//! *damage* whenever pixels have changed.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use adom_log::LogError;
use x11rb::connection::Connection;
use x11rb::protocol::Event;
use x11rb::protocol::composite::{self, ConnectionExt as _, Redirect};
use x11rb::protocol::damage::{self, ConnectionExt as _, ReportLevel};
use x11rb::protocol::xproto::{ConnectionExt, EventMask, Rectangle, Window};

use super::capture::{byte_length, get_image, require_readable_pixels};
use super::display::Display;
use super::errors::unless_gone;
use super::socket::Address;
use super::{listing, responsiveness, tree};
use crate::{Error, ErrorKind, Frame, Rect, Result};

/// How long the application has to read the request to paint before it counts as hung.
const HANG_TIMEOUT: Duration = Duration::from_secs(2);
/// How long to wait for painting to begin. A window that is all background never paints.
const FIRST_PAINT_TIMEOUT: Duration = Duration::from_secs(1);
/// A pause of this length means that painting has ended. It is a few frames long, since an
/// application may paint in stages.
const QUIET_PERIOD: Duration = Duration::from_millis(60);
/// How long painting may go on. An animated window never pauses.
const MAX_PAINTING_TIME: Duration = Duration::from_millis(400);
/// How many of a window's descendants are watched for exposure.
const MAX_WATCHED_WINDOWS: usize = 256;
/// The size of the largest window that is captured, which is four times an 8K screen.
const MAX_PIXELS: u64 = 1 << 27;

/// Fails unless the server has what it takes to capture a window.
pub fn require_support(display: &Display) -> Result<()> {
    require_readable_pixels(display)?;
    display.require_extension(composite::X11_EXTENSION_NAME)?;
    display.require_extension(damage::X11_EXTENSION_NAME)
}

/// Captures a window without raising it. It fails if the window is hidden or cannot paint.
pub fn capture(address: &Address, window: Window) -> Result<Frame> {
    let display = Display::open(address)?;
    require_support(&display)?;
    // A client has to agree on a major and minor version before it may use these extensions.
    display.connection.composite_query_version(0, 4)?.reply()?;
    display.connection.damage_query_version(1, 1)?.reply()?;
    // This call is only here to fail early. The bounds that are used are read after the painting.
    capturable_bounds(&display, window)?;
    watch_exposures(&display, window)?;

    let needs_repaint = redirect(&display, window)?;
    let repainted = if needs_repaint {
        await_repaint(&display, address, window)
    } else {
        Ok(())
    };
    let frame = match repainted {
        Ok(()) => read_pixels(&display, window),
        Err(error) => Err(error),
    };

    // Closing the connection would end the redirection too, but perhaps only after the next capture
    // has begun.
    let unredirected = display
        .connection
        .composite_unredirect_window(window, Redirect::AUTOMATIC)?;
    unredirected
        .check()
        .or_debug("cannot end the redirection of a captured window");
    frame
}

/// Returns a window's bounds, or fails if it is hidden or too large to capture.
fn capturable_bounds(display: &Display, window: Window) -> Result<Rect> {
    let described = listing::describe(display, window)?;
    if described.minimized {
        return Err(has_no_picture(window, "minimized"));
    }
    if !tree::is_viewable(display, window)? {
        return Err(has_no_picture(window, "hidden or on another workspace"));
    }

    let bounds = described.rect;
    if u64::from(bounds.w) * u64::from(bounds.h) > MAX_PIXELS {
        let message = format!("window {window} is too large to capture");
        return Err(Error::new(ErrorKind::Failed, message)
            .with_remedy("Make it smaller, or capture the screen."));
    }
    Ok(bounds)
}

fn has_no_picture(window: Window, state: &str) -> Error {
    Error::new(ErrorKind::Failed, format!("window {window} is {state}, so it has no picture"))
        .with_remedy("Restore it or bring it to the front, then capture it.")
}

/// Subscribes to the events by which the server asks a window and its descendants to paint.
///
/// Older toolkits build a window out of many child windows, and each is exposed separately.
fn watch_exposures(display: &Display, window: Window) -> Result<()> {
    let mut queue = VecDeque::from([window]);
    for _ in 0..MAX_WATCHED_WINDOWS {
        let Some(next) = queue.pop_front() else { break };
        unless_gone(display.subscribe(next, EventMask::EXPOSURE))?;
        if let Some(children) = unless_gone(display.children(next))? {
            queue.extend(children);
        }
    }
    Ok(())
}

/// Gives a window its own storage, and returns whether its application now has to paint parts of
/// it.
fn redirect(display: &Display, window: Window) -> Result<bool> {
    let connection = &display.connection;
    // Grabbing the server holds back all other clients, so the damage until the grab ends comes
    // from the server itself. All damage that follows is then the application's painting.
    connection.grab_server()?;
    connection
        .composite_redirect_window(window, Redirect::AUTOMATIC)?
        .check()?;
    let damage = connection.generate_id()?;
    connection
        .damage_create(damage, window, ReportLevel::RAW_RECTANGLES)?
        .check()?;

    // Reading the events so far also discards the server's own damage.
    let mut was_exposed = false;
    while let Some(event) = connection.poll_for_event()? {
        if matches!(event, Event::Expose(_)) {
            was_exposed = true;
        }
    }
    connection.ungrab_server()?.check()?;
    Ok(was_exposed)
}

fn await_repaint(display: &Display, address: &Address, window: Window) -> Result<()> {
    require_responsive(address, window)?;

    let mut is_painting = paints_within(display, FIRST_PAINT_TIMEOUT)?;
    let start = Instant::now();
    while is_painting && start.elapsed() < MAX_PAINTING_TIME {
        is_painting = paints_within(display, QUIET_PERIOD)?;
    }
    Ok(())
}

fn require_responsive(address: &Address, window: Window) -> Result<()> {
    // This has a connection of its own, because waiting for the answer discards other events.
    let display = Display::open(address)?;
    let responded = responsiveness::catches_up(&display, window, HANG_TIMEOUT)?;
    if responded {
        return Ok(());
    }
    let message =
        format!("window {window} is not responding, so its covered parts cannot be captured");
    Err(Error::new(ErrorKind::Failed, message).with_remedy("Capture the screen, or try later."))
}

fn paints_within(display: &Display, timeout: Duration) -> Result<bool> {
    let damage = display.await_event(timeout, |event| matches!(event, Event::DamageNotify(_)))?;
    Ok(damage.is_some())
}

/// Reads the storage of a window that is redirected.
fn read_pixels(display: &Display, window: Window) -> Result<Frame> {
    // The window may have moved, or been minimized, while it was painting.
    let rect = capturable_bounds(display, window)?;
    let border = display.geometry(window)?.border_width as i16;
    let storage = display.connection.generate_id()?;
    display
        .connection
        .composite_name_window_pixmap(window, storage)?
        .check()?;

    // The storage includes the window's border, which the capture leaves out.
    let area = Rectangle { x: border, y: border, width: rect.w as u16, height: rect.h as u16 };
    let image = get_image(display, storage, area)?;
    // A depth of 24 bits is one byte for each colour. A depth of 32 adds a byte of alpha.
    let has_byte_per_colour = matches!(image.depth, 24 | 32);
    let has_expected_length = image.pixels.len() == byte_length(area);
    let is_readable = has_byte_per_colour && has_expected_length;
    if !is_readable {
        let depth = image.depth;
        let message = format!("cannot read the pixels of window {window}, of depth {depth}");
        let error = Error::new(ErrorKind::Unsupported, message);
        return Err(error.with_remedy("Capture the screen instead."));
    }
    Ok(Frame { rect, pixels: image.pixels })
}
