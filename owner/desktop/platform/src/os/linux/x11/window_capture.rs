//! One window's pixels, whatever lies above it.
//!
//! Without a compositor, X keeps no pixels for the parts of a window that are out of sight. Redirecting the
//! window gives it storage of its own, and has the application paint those parts, while the screen looks
//! the same.

use std::time::{Duration, Instant};

use x11rb::connection::Connection;
use x11rb::protocol::Event;
use x11rb::protocol::composite::{self, ConnectionExt as _, Redirect};
use x11rb::protocol::damage::{self, ConnectionExt as _, ReportLevel};
use x11rb::protocol::xproto::{ConnectionExt, EventMask, ImageFormat, Window};

use super::capture::{ALL_PLANES, require_readable};
use super::display::Display;
use super::errors::unless_gone;
use super::socket::Address;
use super::{focus, listing, receipt};
use crate::geometry::BYTES_PER_PIXEL;
use crate::{Error, ErrorKind, Frame, Rect, Result};

const HANG_TIMEOUT: Duration = Duration::from_secs(2);
/// A window that is all background never paints.
const FIRST_PAINT_TIMEOUT: Duration = Duration::from_secs(1);
/// Longer than a few frames, since an application may paint in stages.
const QUIET_PERIOD: Duration = Duration::from_millis(60);
/// An animated window never falls quiet.
const MAX_PAINTING: Duration = Duration::from_millis(400);
const MAX_WATCHED_PARTS: usize = 256;
/// Four times an 8K screen.
const MAX_PIXELS: u64 = 1 << 27;

pub fn require_extensions(display: &Display) -> Result<()> {
    require_readable(display)?;
    display.require(composite::X11_EXTENSION_NAME)?;
    display.require(damage::X11_EXTENSION_NAME)
}

pub fn shoot(address: &Address, window: Window) -> Result<Frame> {
    let display = Display::open(address)?;
    require_extensions(&display)?;
    display.connection.composite_query_version(0, 4)?.reply()?;
    display.connection.damage_query_version(1, 1)?.reply()?;
    require_capturable(&display, window)?;
    watch_exposures(&display, window)?;

    let painted = if redirect(&display, window)? {
        await_repaint(&display, address, window)
    } else {
        Ok(())
    };
    let frame = painted.and_then(|()| read(&display, window));
    // Closing the connection would do it too, but perhaps only after the next capture has begun.
    let _ = display
        .connection
        .composite_unredirect_window(window, Redirect::AUTOMATIC)?
        .check();
    frame
}

fn require_capturable(display: &Display, window: Window) -> Result<Rect> {
    let crate::Window { rect, minimized, .. } = listing::describe(display, window)?;
    if minimized || !focus::is_viewable(display, window)? {
        let state = if minimized {
            "minimized"
        } else {
            "hidden or on another workspace"
        };
        return Err(Error::new(
            ErrorKind::Failed,
            format!("window {window} is {state}, so it has no picture"),
        )
        .with_remedy("Restore it or bring it to the front, then capture it."));
    }
    if u64::from(rect.w) * u64::from(rect.h) > MAX_PIXELS {
        return Err(Error::new(
            ErrorKind::Failed,
            format!("window {window} is too large to capture"),
        )
        .with_remedy("Make it smaller, or capture the screen."));
    }
    Ok(rect)
}

/// Older toolkits build a window out of many, and each is exposed separately.
fn watch_exposures(display: &Display, window: Window) -> Result<()> {
    let mut parts = vec![window];
    for index in 0..MAX_WATCHED_PARTS {
        let Some(&part) = parts.get(index) else { break };
        unless_gone(display.subscribe(part, EventMask::EXPOSURE))?;
        let tree = unless_gone(display.connection.query_tree(part)?.reply())?;
        parts.extend(tree.into_iter().flat_map(|tree| tree.children));
    }
    Ok(())
}

/// Whether the application now has something to paint.
fn redirect(display: &Display, window: Window) -> Result<bool> {
    let connection = &display.connection;
    // With other clients held back, the damage so far is the server's and all that follows the application's.
    connection.grab_server()?;
    connection
        .composite_redirect_window(window, Redirect::AUTOMATIC)?
        .check()?;
    connection
        .damage_create(connection.generate_id()?, window, ReportLevel::RAW_RECTANGLES)?
        .check()?;
    let mut is_exposed = false;
    while let Some(event) = connection.poll_for_event()? {
        is_exposed |= matches!(event, Event::Expose(_));
    }
    connection.ungrab_server()?.check()?;
    Ok(is_exposed)
}

fn await_repaint(display: &Display, address: &Address, window: Window) -> Result<()> {
    // On another connection, because waiting for the answer would discard the damage events.
    if !receipt::catches_up(&Display::open(address)?, window, HANG_TIMEOUT)? {
        let message =
            format!("window {window} is not responding, so its covered parts cannot be captured");
        return Err(
            Error::new(ErrorKind::Failed, message).with_remedy("Capture the screen, or try later.")
        );
    }
    let paints_within =
        |timeout| display.await_event(timeout, |event| Ok(matches!(event, Event::DamageNotify(_))));
    if paints_within(FIRST_PAINT_TIMEOUT)? {
        let start = Instant::now();
        while start.elapsed() < MAX_PAINTING && paints_within(QUIET_PERIOD)? {}
    }
    Ok(())
}

fn read(display: &Display, window: Window) -> Result<Frame> {
    let connection = &display.connection;
    // The window may have moved, or been minimized, while it was painting.
    let rect = require_capturable(display, window)?;
    let border = connection.get_geometry(window)?.reply()?.border_width as i16;
    let storage = connection.generate_id()?;
    connection.composite_name_window_pixmap(window, storage)?.check()?;
    let (width, height) = (rect.w as u16, rect.h as u16);
    let image = connection
        .get_image(ImageFormat::Z_PIXMAP, storage, border, border, width, height, ALL_PLANES)?
        .reply()?;
    let length = usize::from(width) * usize::from(height) * BYTES_PER_PIXEL;
    if !matches!(image.depth, 24 | 32) || image.data.len() != length {
        let message =
            format!("cannot read the pixels of window {window}, of depth {}", image.depth);
        return Err(
            Error::new(ErrorKind::Unsupported, message).with_remedy("Capture the screen instead.")
        );
    }
    Ok(Frame { rect, pixels: image.data })
}
