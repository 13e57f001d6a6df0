//! Captures the whole screen, through shared memory where the server allows that.
//!
//! `Z_PIXMAP` is X11's name for an image that is stored pixel after pixel. A *visual* says which
//! bits of a pixel hold which colour.

use std::fs::File;
use std::os::unix::fs::FileExt;

use x11rb::connection::Connection;
use x11rb::protocol::shm::{self, ConnectionExt as _};
use x11rb::protocol::xproto::{
    ConnectionExt, Drawable, ImageFormat, ImageOrder, Rectangle, VisualClass, Visualtype,
};

use super::display::Display;
use crate::geometry::BYTES_PER_PIXEL;
use crate::os::linux::errors::could_not;
use crate::os::linux::memory_file;
use crate::{Error, ErrorKind, Frame, Rect, Result};

/// The mask that asks for every bit of each pixel.
const ALL_PLANES: u32 = !0;

/// A connection for capturing the screen, with the memory that it reuses.
pub struct ScreenCapturer {
    display: Display,
    /// This turns false for good once the server has refused shared memory.
    can_share_memory: bool,
    /// This is kept between captures, because fresh pages cost more than the copy does.
    shared_memory: Option<SharedMemory>,
}

impl ScreenCapturer {
    /// Takes over a connection. Fails if the screen's pixels are in a format that cannot be read.
    pub fn new(display: Display) -> Result<Self> {
        require_readable_pixels(&display)?;
        let is_local = display.connection.stream().is_local;
        let can_share_memory = is_local && display.has_extension(shm::X11_EXTENSION_NAME)?;
        Ok(Self { display, can_share_memory, shared_memory: None })
    }

    /// Returns whether the connection is still open.
    pub fn is_alive(&self) -> bool {
        self.display.is_alive()
    }

    /// Captures the screen at its present size.
    pub fn capture(&mut self) -> Result<Frame> {
        let root = self.display.root;
        let size = self.display.geometry(root)?;
        let area = Rectangle { x: 0, y: 0, width: size.width, height: size.height };
        self.resize_shared_memory(byte_length(area))?;

        let pixels = match &self.shared_memory {
            Some(memory) => memory.capture(&self.display, area)?,
            None => get_image(&self.display, root, area)?.pixels,
        };
        if pixels.len() != byte_length(area) {
            let message = "the X server sent an image of the wrong size";
            return Err(Error::new(ErrorKind::Failed, message));
        }
        let rect = Rect { x: 0, y: 0, w: area.width.into(), h: area.height.into() };
        Ok(Frame { rect, pixels })
    }

    /// Leaves `shared_memory` with exactly this length, or `None` if the server refuses it.
    fn resize_shared_memory(&mut self, length: usize) -> Result<()> {
        let wrong_size = self.shared_memory.take_if(|memory| memory.length != length);
        if let Some(memory) = wrong_size {
            self.display.connection.shm_detach(memory.segment)?;
        }
        let has_right_size = self.shared_memory.is_some();
        if has_right_size || !self.can_share_memory {
            return Ok(());
        }

        match SharedMemory::attach(&self.display, length) {
            Ok(memory) => self.shared_memory = Some(memory),
            // An old server refuses. So does a server behind a forwarded socket, because forwarding
            // drops file descriptors.
            Err(error) => {
                tracing::info!(%error, "capturing the screen without shared memory");
                self.can_share_memory = false;
            }
        }
        Ok(())
    }
}

/// Memory that the server writes a capture into.
struct SharedMemory {
    /// The server's id for the memory.
    segment: shm::Seg,
    file: File,
    length: usize,
}

impl SharedMemory {
    fn attach(display: &Display, length: usize) -> Result<Self> {
        let file =
            memory_file::of_length(length as u64).map_err(could_not("make room for a picture"))?;
        let servers_copy = file.try_clone().map_err(could_not("share memory"))?;

        let segment = display.connection.generate_id()?;
        let read_only = false;
        display
            .connection
            .shm_attach_fd(segment, servers_copy, read_only)?
            .check()?;
        Ok(Self { segment, file, length })
    }

    fn capture(&self, display: &Display, area: Rectangle) -> Result<Vec<u8>> {
        let written = display.connection.shm_get_image(
            display.root,
            area.x,
            area.y,
            area.width,
            area.height,
            ALL_PLANES,
            ImageFormat::Z_PIXMAP.into(),
            self.segment,
            0, // offset in the memory
        )?;
        written.reply()?;

        let mut pixels = vec![0; self.length];
        self.file.read_exact_at(&mut pixels, 0).map_err(|error| {
            Error::new(ErrorKind::Failed, format!("cannot read the capture: {error}"))
        })?;
        Ok(pixels)
    }
}

/// Pixels in the server's own format.
pub struct Image {
    /// The number of bits in a pixel that carry colour or alpha.
    pub depth: u8,
    pub pixels: Vec<u8>,
}

/// Fetches an area of a window or pixmap over the connection.
pub fn get_image(display: &Display, drawable: Drawable, area: Rectangle) -> Result<Image> {
    let Rectangle { x, y, width, height } = area;
    let reply = display
        .connection
        .get_image(ImageFormat::Z_PIXMAP, drawable, x, y, width, height, ALL_PLANES)?
        .reply()?;
    Ok(Image { depth: reply.depth, pixels: reply.data })
}

/// Returns how many bytes a [`Frame`] of this area holds.
pub fn byte_length(area: Rectangle) -> usize {
    usize::from(area.width) * usize::from(area.height) * BYTES_PER_PIXEL
}

/// Fails unless the server's pixels are laid out as a [`Frame`]'s are.
pub fn require_readable_pixels(display: &Display) -> Result<()> {
    let setup = display.connection.setup();
    let screen = &display.screen;
    let depth = screen.root_depth;

    let has_four_bytes = setup
        .pixmap_formats
        .iter()
        .any(|format| format.depth == depth && format.bits_per_pixel == 32);
    let has_byte_channels = screen
        .allowed_depths
        .iter()
        .flat_map(|allowed| &allowed.visuals)
        .filter(|visual| visual.visual_id == screen.root_visual)
        .any(has_byte_per_colour);
    let has_blue_first = setup.image_byte_order == ImageOrder::LSB_FIRST;
    if has_four_bytes && has_byte_channels && has_blue_first {
        return Ok(());
    }

    let message = format!("cannot read this X screen's pixels, of depth {depth}");
    Err(Error::new(ErrorKind::Unsupported, message).with_remedy(
        "Run the X server in 24-bit true colour, or run `adom-bridge --virtual-display`.",
    ))
}

fn has_byte_per_colour(visual: &Visualtype) -> bool {
    visual.class == VisualClass::TRUE_COLOR
        && visual.red_mask == 0xff_0000
        && visual.green_mask == 0x00_ff00
        && visual.blue_mask == 0x00_00ff
}
