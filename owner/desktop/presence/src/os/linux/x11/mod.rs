//! Overlays as override-redirect windows, which the window manager never sees.

mod keeper;

use std::sync::Arc;

use adom_platform::{Monitor, Rect};
use anyhow::{Context, Result, ensure};
use x11rb::NONE;
use x11rb::connection::{Connection, RequestConnection};
use x11rb::image::{BitsPerPixel, Image, ImageOrder, ScanlinePad};
use x11rb::protocol::randr::ConnectionExt as _;
use x11rb::protocol::shape::{self, ConnectionExt as _, SK, SO};
use x11rb::protocol::xproto::{
    AtomEnum, ChangeWindowAttributesAux, ClipOrdering, ColormapAlloc, ConfigureWindowAux,
    ConnectionExt, CreateGCAux, CreateWindowAux, GcontextWrapper, PixmapWrapper, PropMode,
    Rectangle, StackMode, Window, WindowClass,
};
use x11rb::rust_connection::RustConnection;
use x11rb::wrapper::ConnectionExt as _;

use self::keeper::Keeper;
use crate::overlay::{Canvas, Screen, Sprite};
use crate::paint;

const OPAQUE_DEPTH: u8 = 24;
const TRANSLUCENT_DEPTH: u8 = 32;
const RED_MASK: u32 = 0xff_0000;

pub struct Windows {
    connection: Arc<RustConnection>,
    keeper: Keeper,
    root: Window,
    depth: u8,
    visual: u32,
    colormap: u32,
    is_xwayland: bool,
}

impl Windows {
    pub fn open(is_xwayland: bool) -> Result<Self> {
        let (connection, number) = RustConnection::connect(None)?;
        ensure!(
            connection.extension_information(shape::X11_EXTENSION_NAME)?.is_some(),
            "it lacks XShape"
        );
        let screen = connection
            .setup()
            .roots
            .get(number)
            .context("it has no such screen")?;
        let compositor = atom(&connection, &format!("_NET_WM_CM_S{number}"))?;
        let can_blend =
            is_xwayland || connection.get_selection_owner(compositor)?.reply()?.owner != NONE;
        let visual_of = |depth: u8| {
            let depths = screen.allowed_depths.iter().filter(|allowed| allowed.depth == depth);
            let visual = depths
                .flat_map(|allowed| &allowed.visuals)
                .find(|visual| visual.red_mask == RED_MASK);
            visual.map(|visual| (depth, visual.visual_id))
        };
        let translucent = visual_of(TRANSLUCENT_DEPTH).filter(|_| can_blend);
        let (depth, visual) = translucent
            .or(visual_of(OPAQUE_DEPTH))
            .context("it lacks 24-bit colour")?;
        let (root, colormap) = (screen.root, connection.generate_id()?);
        connection
            .create_colormap(ColormapAlloc::NONE, colormap, root, visual)?
            .check()?;
        let connection = Arc::new(connection);
        let keeper = Keeper::start(connection.clone(), root)?;
        Ok(Self { connection, keeper, root, depth, visual, colormap, is_xwayland })
    }

    fn create(&self) -> Result<Window> {
        let (connection, window) = (&*self.connection, self.connection.generate_id()?);
        let settings = CreateWindowAux::new()
            .override_redirect(1)
            .border_pixel(0)
            .colormap(self.colormap);
        let class = WindowClass::INPUT_OUTPUT;
        connection
            .create_window(
                self.depth,
                window,
                self.root,
                0,
                0,
                1,
                1,
                0,
                class,
                self.visual,
                &settings,
            )?
            .check()?;
        connection
            .shape_rectangles(SO::SET, SK::INPUT, ClipOrdering::UNSORTED, window, 0, 0, &[])?
            .check()?;
        let class = b"adom-overlay\0adom-overlay\0";
        connection.change_property8(
            PropMode::REPLACE,
            window,
            AtomEnum::WM_CLASS,
            AtomEnum::STRING,
            class,
        )?;
        // Compositors give no shadow or animation to what is dragged.
        let (property, kind) = (
            atom(connection, "_NET_WM_WINDOW_TYPE")?,
            atom(connection, "_NET_WM_WINDOW_TYPE_DND")?,
        );
        connection.change_property32(
            PropMode::REPLACE,
            window,
            property,
            AtomEnum::ATOM,
            &[kind],
        )?;
        Ok(window)
    }

    /// The picture becomes the background, which the server itself repaints whenever it is exposed.
    fn paint(&self, window: Window, sprite: &Sprite) -> Result<()> {
        let connection = &*self.connection;
        let (pixels, least_alpha) = if self.depth == TRANSLUCENT_DEPTH {
            (paint::premultiplied_bgra(&sprite.picture), 1)
        } else {
            let mut pixels = paint::straight_rgba(&sprite.picture);
            pixels.chunks_exact_mut(4).for_each(|pixel| pixel.swap(0, 2));
            (pixels, 128)
        };
        let Rectangle { width, height, .. } = rectangle(sprite.rect);
        let (pad, bits, order) = (ScanlinePad::Pad32, BitsPerPixel::B32, ImageOrder::LsbFirst);
        let image = Image::new(width, height, pad, self.depth, bits, order, pixels.into())?;
        let pixmap = PixmapWrapper::create_pixmap(connection, self.depth, window, width, height)?;
        let context = GcontextWrapper::create_gc(connection, window, &CreateGCAux::new())?;
        image.put(connection, pixmap.pixmap(), context.gcontext(), 0, 0)?;
        let background = ChangeWindowAttributesAux::new().background_pixmap(pixmap.pixmap());
        connection.change_window_attributes(window, &background)?.check()?;
        let outline: Vec<_> = sprite.outline(least_alpha).into_iter().map(rectangle).collect();
        connection.shape_rectangles(
            SO::SET,
            SK::BOUNDING,
            ClipOrdering::YX_SORTED,
            window,
            0,
            0,
            &outline,
        )?;
        Ok(())
    }
}

impl Screen for Windows {
    /// XWayland has the same monitors in the same arrangement, on a grid of its own.
    fn canvases(&mut self, monitors: &[Monitor]) -> Result<Vec<Canvas>> {
        if !self.is_xwayland {
            return Ok(monitors.iter().map(Canvas::of).collect());
        }
        let mut twins = self.connection.randr_get_monitors(self.root, true)?.reply()?.monitors;
        ensure!(
            twins.len() == monitors.len(),
            "XWayland and the desktop disagree about the monitors."
        );
        twins.sort_by_key(|twin| (twin.x, twin.y));
        let canvas = |monitor: &Monitor| {
            let is_before =
                |other: &&Monitor| (other.rect.x, other.rect.y) < (monitor.rect.x, monitor.rect.y);
            let twin = twins.get(monitors.iter().filter(is_before).count())?;
            let area = Rect {
                x: twin.x.into(),
                y: twin.y.into(),
                w: twin.width.into(),
                h: twin.height.into(),
            };
            Some(Canvas::stretched(monitor, area))
        };
        Ok(monitors.iter().filter_map(canvas).collect())
    }

    fn put(&mut self, pane: usize, sprite: Sprite) -> Result<()> {
        let mut windows = self.keeper.windows();
        let window = match windows.get(pane) {
            Some(&window) => window,
            None => *windows.push_mut(self.create()?),
        };
        self.paint(window, &sprite)?;
        let Rect { x, y, w, h } = sprite.rect;
        let place = ConfigureWindowAux::new()
            .x(x)
            .y(y)
            .width(w)
            .height(h)
            .stack_mode(StackMode::ABOVE);
        self.connection.configure_window(window, &place)?;
        self.connection.clear_area(false, window, 0, 0, 0, 0)?;
        self.connection.map_window(window)?;
        Ok(())
    }

    fn window_id(&self, pane: usize) -> Option<u64> {
        self.keeper.windows().get(pane).map(|window| u64::from(*window))
    }

    fn present(&mut self, count: usize) -> Result<()> {
        let mut windows = self.keeper.windows();
        let count = count.min(windows.len());
        for window in windows.drain(count..) {
            self.connection.destroy_window(window)?;
        }
        Ok(self.connection.sync()?)
    }
}

fn atom(connection: &RustConnection, name: &str) -> Result<u32> {
    Ok(connection.intern_atom(false, name.as_bytes())?.reply()?.atom)
}

/// A sprite lies within the screen, whose sides fit in 16 bits.
fn rectangle(Rect { x, y, w, h }: Rect) -> Rectangle {
    Rectangle { x: x as i16, y: y as i16, width: w as u16, height: h as u16 }
}
