//! Shows each overlay in an override-redirect window, which the window manager never sees.
//!
//! A [`Sprite`] is one picture with its place on a monitor, and a *pane* is the number of the
//! window that shows it, counted from the lowest. A [`Canvas`] is a monitor's area in this X
//! server's pixels.

use std::sync::Arc;

use adom_platform::{Monitor, Rect};
use anyhow::{Context, Result, ensure};
use x11rb::NONE;
use x11rb::connection::{Connection, RequestConnection};
use x11rb::image::{BitsPerPixel, Image, ImageOrder, ScanlinePad};
use x11rb::protocol::randr::{ConnectionExt as _, MonitorInfo};
use x11rb::protocol::shape::{self, ConnectionExt as _, SK, SO};
use x11rb::protocol::xproto::{
    self, Atom, AtomEnum, ChangeWindowAttributesAux, ClipOrdering, Colormap, ColormapAlloc,
    ConfigureWindowAux, ConnectionExt, CreateGCAux, CreateWindowAux, GcontextWrapper,
    PixmapWrapper, PropMode, Rectangle, StackMode, Visualid, Window, WindowClass,
};
use x11rb::rust_connection::RustConnection;
use x11rb::wrapper::ConnectionExt as _;

use super::stacking::TopmostWindows;
use crate::overlay::{Canvas, Screen, Sprite};
use crate::paint::{self, BYTES_PER_PIXEL};

const OPAQUE_DEPTH: u8 = 24;
const TRANSLUCENT_DEPTH: u8 = 32;
/// Where red lies in a pixel whose bytes are blue, green, red and alpha.
const RED_MASK: u32 = 0xff_0000;
/// The value of `WM_CLASS`: a name for the window and one for its application, each ended by a NUL.
const WINDOW_CLASS: &[u8] = b"adom-overlay\0adom-overlay\0";

/// Which kind of X server the overlays are shown on.
#[derive(Clone, Copy, PartialEq)]
pub enum ServerKind {
    /// The X server is the desktop.
    Native,
    /// The X server is a client of a Wayland compositor.
    XWayland,
}

/// The overlays' windows on an X server.
pub struct X11Screen {
    connection: Arc<RustConnection>,
    windows: TopmostWindows,
    root: Window,
    visual: Visual,
    colormap: Colormap,
    server_kind: ServerKind,
}

/// The pixel format of the overlays' windows.
#[derive(Clone, Copy)]
struct Visual {
    id: Visualid,
    depth: u8,
}

impl X11Screen {
    /// Connects to the display that the environment names.
    pub fn open(server_kind: ServerKind) -> Result<Self> {
        let display_from_environment = None;
        let (connection, screen_number) = RustConnection::connect(display_from_environment)?;
        let shape_extension = connection.extension_information(shape::X11_EXTENSION_NAME)?;
        ensure!(shape_extension.is_some(), "it lacks XShape");
        let screens = &connection.setup().roots;
        let screen = screens.get(screen_number).context("it has no such screen")?;
        let root = screen.root;

        // Only a compositor can blend a translucent window with what lies below it.
        let can_blend = match server_kind {
            ServerKind::Native => has_compositor(&connection, screen_number)?,
            ServerKind::XWayland => true,
        };
        let visual = match find_visual(screen, TRANSLUCENT_DEPTH) {
            Some(translucent) if can_blend => translucent,
            _ => find_visual(screen, OPAQUE_DEPTH).context("it lacks 24-bit colour")?,
        };
        let colormap = connection.generate_id()?;
        connection
            .create_colormap(ColormapAlloc::NONE, colormap, root, visual.id)?
            .check()?;

        let connection = Arc::new(connection);
        let windows = TopmostWindows::start(Arc::clone(&connection), root)?;
        Ok(Self { connection, windows, root, visual, colormap, server_kind })
    }

    /// Creates a hidden window of one pixel, through which all input passes.
    fn create_window(&self) -> Result<Window> {
        let window = self.connection.generate_id()?;
        let attributes = CreateWindowAux::new()
            .override_redirect(u32::from(true))
            .border_pixel(0)
            .colormap(self.colormap);
        let created = self.connection.create_window(
            self.visual.depth,
            window,
            self.root,
            0, // x
            0, // y
            1, // width
            1, // height
            0, // border width
            WindowClass::INPUT_OUTPUT,
            self.visual.id,
            &attributes,
        )?;
        created.check()?;

        // A window whose input shape is empty lets every click through.
        let nowhere = [];
        self.connection
            .shape_rectangles(SO::SET, SK::INPUT, ClipOrdering::UNSORTED, window, 0, 0, &nowhere)?
            .check()?;
        self.set_class_and_type(window)?;
        Ok(window)
    }

    fn set_class_and_type(&self, window: Window) -> Result<()> {
        self.connection.change_property8(
            PropMode::REPLACE,
            window,
            AtomEnum::WM_CLASS,
            AtomEnum::STRING,
            WINDOW_CLASS,
        )?;

        // The window is marked as something that is being dragged, because compositors give such a
        // window no shadow or animation.
        let window_type = intern_atom(&self.connection, "_NET_WM_WINDOW_TYPE")?;
        let drag_and_drop = intern_atom(&self.connection, "_NET_WM_WINDOW_TYPE_DND")?;
        self.connection.change_property32(
            PropMode::REPLACE,
            window,
            window_type,
            AtomEnum::ATOM,
            &[drag_and_drop],
        )?;
        Ok(())
    }

    /// Makes the sprite the window's background, which the server itself repaints when exposed.
    fn set_background(&self, window: Window, sprite: &Sprite) -> Result<()> {
        let connection = &*self.connection;
        let depth = self.visual.depth;
        let Rectangle { width, height, .. } = to_x_rectangle(sprite.rect);
        let image = Image::new(
            width,
            height,
            ScanlinePad::Pad32,
            depth,
            BitsPerPixel::B32,
            ImageOrder::LsbFirst,
            self.pixels(sprite).into(),
        )?;

        let pixmap = PixmapWrapper::create_pixmap(connection, depth, window, width, height)?;
        let context = GcontextWrapper::create_gc(connection, window, &CreateGCAux::new())?;
        image.put(connection, pixmap.pixmap(), context.gcontext(), 0, 0)?;
        let background = ChangeWindowAttributesAux::new().background_pixmap(pixmap.pixmap());
        connection.change_window_attributes(window, &background)?.check()?;
        Ok(())
    }

    /// Returns the sprite's pixels as blue, green, red and alpha.
    fn pixels(&self, sprite: &Sprite) -> Vec<u8> {
        if self.is_translucent() {
            return paint::premultiplied_bgra(&sprite.picture);
        }
        // An opaque window's pixels are not blended, so premultiplied colours would look too dark.
        let mut pixels = paint::straight_rgba(&sprite.picture);
        for pixel in pixels.chunks_exact_mut(BYTES_PER_PIXEL) {
            // Red and blue change places.
            pixel.swap(0, 2);
        }
        pixels
    }

    /// Cuts the window to the sprite's outline.
    ///
    /// A translucent window keeps every pixel that shows at all. An opaque one keeps those that are
    /// at least half opaque.
    fn set_shape(&self, window: Window, sprite: &Sprite) -> Result<()> {
        let min_alpha = if self.is_translucent() { 1 } else { 128 };
        // A run is a stretch of such pixels within one row.
        let runs: Vec<_> = sprite
            .opaque_runs(min_alpha)
            .into_iter()
            .map(to_x_rectangle)
            .collect();
        let ordering = ClipOrdering::YX_SORTED;
        self.connection
            .shape_rectangles(SO::SET, SK::BOUNDING, ordering, window, 0, 0, &runs)?;
        Ok(())
    }

    fn is_translucent(&self) -> bool {
        self.visual.depth == TRANSLUCENT_DEPTH
    }

    /// Pairs each of the desktop's monitors with XWayland's description of it.
    ///
    /// XWayland has other coordinates but the same arrangement. So both sets of monitors are ranked
    /// by their top left corners, and those of equal rank are paired.
    fn xwayland_canvases(&self, monitors: &[Monitor]) -> Result<Vec<Canvas>> {
        let only_active = true;
        let reply = self.connection.randr_get_monitors(self.root, only_active)?.reply()?;
        let mut x_monitors = reply.monitors;
        ensure!(
            x_monitors.len() == monitors.len(),
            "XWayland and the desktop disagree about the monitors."
        );
        x_monitors.sort_by_key(|x_monitor| (x_monitor.x, x_monitor.y));

        let mut canvases = Vec::new();
        for monitor in monitors {
            let rank = monitors
                .iter()
                .filter(|other| corner(other) < corner(monitor))
                .count();
            if let Some(x_monitor) = x_monitors.get(rank) {
                canvases.push(Canvas::stretched(monitor, area_of(x_monitor)));
            }
        }
        Ok(canvases)
    }
}

impl Screen for X11Screen {
    fn canvases(&mut self, monitors: &[Monitor]) -> Result<Vec<Canvas>> {
        match self.server_kind {
            ServerKind::Native => Ok(monitors.iter().map(Canvas::of).collect()),
            ServerKind::XWayland => self.xwayland_canvases(monitors),
        }
    }

    fn put(&mut self, pane: usize, sprite: Sprite) -> Result<()> {
        let mut windows = self.windows.lock();
        let window = match windows.get(pane) {
            Some(&window) => window,
            None => {
                let window = self.create_window()?;
                windows.push(window);
                window
            }
        };
        self.set_background(window, &sprite)?;
        self.set_shape(window, &sprite)?;

        let placement = ConfigureWindowAux::new()
            .x(sprite.rect.x)
            .y(sprite.rect.y)
            .width(sprite.rect.w)
            .height(sprite.rect.h)
            .stack_mode(StackMode::ABOVE);
        self.connection.configure_window(window, &placement)?;
        // Clearing an area of no size repaints the whole window with its new background.
        let send_exposures = false;
        self.connection.clear_area(send_exposures, window, 0, 0, 0, 0)?;
        self.connection.map_window(window)?;
        Ok(())
    }

    fn window_id(&self, pane: usize) -> Option<u64> {
        let window = *self.windows.lock().get(pane)?;
        Some(window.into())
    }

    fn present(&mut self, panes_in_use: usize) -> Result<()> {
        let mut windows = self.windows.lock();
        let kept = panes_in_use.min(windows.len());
        for window in windows.drain(kept..) {
            self.connection.destroy_window(window)?;
        }
        self.connection.sync()?;
        Ok(())
    }
}

fn has_compositor(connection: &RustConnection, screen_number: usize) -> Result<bool> {
    // A compositor announces itself by owning this selection.
    let selection = intern_atom(connection, &format!("_NET_WM_CM_S{screen_number}"))?;
    let owner = connection.get_selection_owner(selection)?.reply()?.owner;
    Ok(owner != NONE)
}

/// Returns a visual of this depth whose pixels are in the usual byte order, if there is one.
fn find_visual(screen: &xproto::Screen, depth: u8) -> Option<Visual> {
    let visual = screen
        .allowed_depths
        .iter()
        .filter(|allowed| allowed.depth == depth)
        .flat_map(|allowed| &allowed.visuals)
        .find(|visual| visual.red_mask == RED_MASK)?;
    Some(Visual { id: visual.visual_id, depth })
}

fn intern_atom(connection: &RustConnection, name: &str) -> Result<Atom> {
    let only_if_exists = false;
    let reply = connection.intern_atom(only_if_exists, name.as_bytes())?.reply()?;
    Ok(reply.atom)
}

fn corner(monitor: &Monitor) -> (i32, i32) {
    (monitor.rect.x, monitor.rect.y)
}

fn area_of(monitor: &MonitorInfo) -> Rect {
    Rect {
        x: monitor.x.into(),
        y: monitor.y.into(),
        w: monitor.width.into(),
        h: monitor.height.into(),
    }
}

/// Converts a rectangle on the screen, whose coordinates all fit in 16 bits.
fn to_x_rectangle(Rect { x, y, w, h }: Rect) -> Rectangle {
    Rectangle { x: x as i16, y: y as i16, width: w as u16, height: h as u16 }
}
