//! Describes everything that is on the screen, including the menus that no window list has.
//!
//! A *top-level* window is a child of the root. It is either a menu or the like, or the frame that
//! the window manager has put around an application's window, which X11 calls a *client*.
//!
//! This runs for every screenshot. So at each step, all requests are sent before any reply is read,
//! and the number of round trips does not grow with the number of windows.

use std::collections::HashMap;

use x11rb::NONE;
use x11rb::protocol::shape::{self, ConnectionExt as _, QueryExtentsReply};
use x11rb::protocol::xproto::{self, ConnectionExt as _, GetGeometryReply, GetPropertyReply};

use super::display::{Display, PendingReply, list_items};
use super::errors::unless_gone;
use super::{listing, tree};
use crate::{Rect, Result, Surface, Window, WindowId};

/// The depth of a window whose pixels may be translucent.
const DEPTH_WITH_ALPHA: u8 = 32;
const FULL_OPACITY: u32 = u32::MAX;
/// How much of a window's opaque region is read: 16 rectangles of four numbers.
const MAX_REGION_WORDS: u32 = 64;

/// Describes what is on the screen, topmost first.
pub fn list(display: &Display) -> Result<Vec<Surface>> {
    let top_levels = tree::visible_top_levels(display)?;
    let clients = clients_by_top_level(display)?;

    let mut queries = Vec::new();
    for top_level in top_levels.iter().rev().filter(|top_level| top_level.is_drawable) {
        let content = match clients.get(&top_level.window) {
            Some(&client) => client,
            None if top_level.is_override_redirect => top_level.window,
            // The window manager shows this frame, but does not list its client.
            None => match unless_gone(tree::client_within(display, top_level.window))? {
                Some(client) => client,
                None => continue,
            },
        };
        queries.push(SurfaceQuery::send(display, top_level.window, content)?);
    }

    let contents: Vec<_> = queries.iter().map(|query| query.content).collect();
    let windows = listing::describe_all(display, &contents)?;
    let mut surfaces = Vec::new();
    for query in queries {
        let id = WindowId(query.content.into());
        let Some(window) = windows.iter().find(|window| window.id == id) else { continue };
        let window = with_application(display, window, &windows);
        surfaces.extend(unless_gone(query.read(window))?);
    }
    Ok(surfaces)
}

/// Finds each client's top-level window, by following its parents.
fn clients_by_top_level(display: &Display) -> Result<HashMap<xproto::Window, xproto::Window>> {
    let mut found = HashMap::new();
    // This maps the highest ancestor that is known so far to its client.
    let mut climbing: Vec<_> = listing::bottom_to_top(display)?
        .into_iter()
        .map(|client| (client, client))
        .collect();

    while !climbing.is_empty() {
        let mut requests = Vec::new();
        for &(ancestor, _client) in &climbing {
            requests.push(display.connection.query_tree(ancestor)?);
        }
        let mut still_climbing = Vec::new();
        for ((ancestor, client), request) in climbing.into_iter().zip(requests) {
            let Some(reply) = unless_gone(request.reply())? else { continue };
            if reply.parent == reply.root || reply.parent == NONE {
                found.insert(ancestor, client);
            } else {
                still_climbing.push((reply.parent, client));
            }
        }
        climbing = still_climbing;
    }
    Ok(found)
}

/// Gives a menu that names no application the name of another window of the same program.
fn with_application(display: &Display, window: &Window, others: &[Window]) -> Window {
    if !window.app.is_empty() {
        return window.clone();
    }
    let is_sibling =
        |other: &&Window| tree::is_same_application(display, window.id.0 as u32, other.id.0 as u32);
    match others.iter().filter(is_sibling).find(|other| !other.app.is_empty()) {
        Some(sibling) => Window { app: sibling.app.clone(), pid: sibling.pid, ..window.clone() },
        None => window.clone(),
    }
}

/// The requests that say where a surface is and what it covers, whose replies are still unread.
struct SurfaceQuery<'a> {
    content: xproto::Window,
    frame: PendingReply<'a, GetGeometryReply>,
    content_geometry: PendingReply<'a, GetGeometryReply>,
    /// Whether the content has an outline other than its rectangle, if the server allows that.
    shape: Option<PendingReply<'a, QueryExtentsReply>>,
    /// How opaque a compositor is to draw the frame and the content.
    opacities: [PendingReply<'a, GetPropertyReply>; 2],
    /// The rectangles in which content with an alpha channel is opaque.
    opaque_region: PendingReply<'a, GetPropertyReply>,
}

impl<'a> SurfaceQuery<'a> {
    fn send(
        display: &'a Display,
        top_level: xproto::Window,
        content: xproto::Window,
    ) -> Result<Self> {
        let atoms = &display.atoms;
        let one_word = 1;
        let opacity_of =
            |window| display.request_property(window, atoms._NET_WM_WINDOW_OPACITY, one_word);
        let shape = if display.has_extension(shape::X11_EXTENSION_NAME)? {
            Some(display.connection.shape_query_extents(content)?)
        } else {
            None
        };
        let region = atoms._NET_WM_OPAQUE_REGION;
        Ok(Self {
            content,
            frame: display.connection.get_geometry(top_level)?,
            content_geometry: display.connection.get_geometry(content)?,
            shape,
            opacities: [opacity_of(top_level)?, opacity_of(content)?],
            opaque_region: display.request_property(content, region, MAX_REGION_WORDS)?,
        })
    }

    fn read(self, window: Window) -> Result<Surface> {
        let geometry = self.frame.reply()?;
        let both_borders = 2 * u32::from(geometry.border_width);
        let frame = Rect {
            x: geometry.x.into(),
            y: geometry.y.into(),
            w: u32::from(geometry.width) + both_borders,
            h: u32::from(geometry.height) + both_borders,
        };

        let mut is_see_through = match self.shape {
            Some(request) => request.reply()?.bounding_shaped,
            None => false,
        };
        for request in self.opacities {
            let opacity = list_items(&request.reply()?);
            is_see_through |= opacity.first().is_some_and(|&opacity| opacity != FULL_OPACITY);
        }

        let has_alpha = self.content_geometry.reply()?.depth == DEPTH_WITH_ALPHA;
        let region = list_items(&self.opaque_region.reply()?);
        let opaque = if is_see_through {
            None
        } else if has_alpha {
            largest_rectangle(&region, window.rect)
        } else {
            Some(frame)
        };
        Ok(Surface { window, frame, opaque })
    }
}

/// Returns the largest rectangle of a region that is measured from the corner of `content`.
fn largest_rectangle(region: &[u32], content: Rect) -> Option<Rect> {
    let (rectangles, _remainder) = region.as_chunks();
    let &[x, y, w, h] = rectangles
        .iter()
        .max_by_key(|&&[_x, _y, w, h]| u64::from(w) * u64::from(h))?;
    let on_screen = Rect {
        x: content.x.saturating_add_unsigned(x),
        y: content.y.saturating_add_unsigned(y),
        w,
        h,
    };
    on_screen.intersect(content)
}
