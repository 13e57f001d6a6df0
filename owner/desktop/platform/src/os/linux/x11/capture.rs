//! The screen's pixels and its monitors.

use std::fs::File;
use std::os::unix::fs::FileExt;

use rustix::fs::{MemfdFlags, memfd_create};
use x11rb::connection::Connection;
use x11rb::protocol::randr::{self, ConnectionExt as _};
use x11rb::protocol::shm::{self, ConnectionExt as _};
use x11rb::protocol::xproto::{ConnectionExt, ImageFormat, ImageOrder, VisualClass};
use x11rb::resource_manager;

use super::display::Display;
use crate::geometry::BYTES_PER_PIXEL;
use crate::{Error, ErrorKind, Frame, Monitor, Rect, Result};

pub const ALL_PLANES: u32 = !0;
const UNSCALED_DPI: f64 = 96.0;

pub struct Camera {
    display: Display,
    can_share_memory: bool,
    /// Kept between captures, because fresh pages cost more than the copy does.
    segment: Option<Segment>,
}

impl Camera {
    pub fn new(display: Display) -> Result<Self> {
        require_readable(&display)?;
        let can_share_memory =
            display.connection.stream().is_local && display.has(shm::X11_EXTENSION_NAME)?;
        Ok(Self { display, can_share_memory, segment: None })
    }

    pub fn is_alive(&self) -> bool {
        self.display.is_alive()
    }

    pub fn shoot(&mut self) -> Result<Frame> {
        let (width, height) = screen_size(&self.display)?;
        let length = usize::from(width) * usize::from(height) * BYTES_PER_PIXEL;
        self.fit_segment(length)?;
        let Display { connection, root, .. } = &self.display;
        let pixels = match &self.segment {
            Some(segment) => {
                let format = ImageFormat::Z_PIXMAP.into();
                connection
                    .shm_get_image(*root, 0, 0, width, height, ALL_PLANES, format, segment.id, 0)?
                    .reply()?;
                segment.read()?
            }
            None => {
                connection
                    .get_image(ImageFormat::Z_PIXMAP, *root, 0, 0, width, height, ALL_PLANES)?
                    .reply()?
                    .data
            }
        };
        if pixels.len() != length {
            return Err(Error::new(
                ErrorKind::Failed,
                "the X server sent an image of the wrong size",
            ));
        }
        Ok(Frame { rect: Rect { x: 0, y: 0, w: width.into(), h: height.into() }, pixels })
    }

    fn fit_segment(&mut self, length: usize) -> Result<()> {
        if let Some(outgrown) = self.segment.take_if(|segment| segment.length != length) {
            self.display.connection.shm_detach(outgrown.id)?;
        }
        if self.can_share_memory && self.segment.is_none() {
            // An old server refuses, and so does one behind a forwarded socket, which drops descriptors.
            self.segment = Segment::attach(&self.display, length);
            self.can_share_memory = self.segment.is_some();
        }
        Ok(())
    }
}

/// Memory that the server draws a capture into.
struct Segment {
    id: shm::Seg,
    memory: File,
    length: usize,
}

impl Segment {
    fn attach(display: &Display, length: usize) -> Option<Self> {
        let memory = File::from(memfd_create("adom-capture", MemfdFlags::CLOEXEC).ok()?);
        memory.set_len(length as u64).ok()?;
        let id = display.connection.generate_id().ok()?;
        display
            .connection
            .shm_attach_fd(id, memory.try_clone().ok()?, false)
            .ok()?
            .check()
            .ok()?;
        Some(Self { id, memory, length })
    }

    fn read(&self) -> Result<Vec<u8>> {
        let mut pixels = vec![0; self.length];
        match self.memory.read_exact_at(&mut pixels, 0) {
            Ok(()) => Ok(pixels),
            Err(error) => {
                Err(Error::new(ErrorKind::Failed, format!("cannot read the capture: {error}")))
            }
        }
    }
}

/// Checks that the server's pixels are laid out as a [`Frame`]'s are.
pub fn require_readable(display: &Display) -> Result<()> {
    let (setup, screen) = (display.connection.setup(), &display.screen);
    let depth = screen.root_depth;
    let has_four_bytes = setup
        .pixmap_formats
        .iter()
        .any(|format| format.depth == depth && format.bits_per_pixel == 32);
    let has_byte_channels =
        screen
            .allowed_depths
            .iter()
            .flat_map(|depth| &depth.visuals)
            .any(|visual| {
                visual.visual_id == screen.root_visual
                    && visual.class == VisualClass::TRUE_COLOR
                    && (visual.red_mask, visual.green_mask, visual.blue_mask)
                        == (0xff_0000, 0xff00, 0xff)
            });
    if has_four_bytes && has_byte_channels && setup.image_byte_order == ImageOrder::LSB_FIRST {
        return Ok(());
    }
    Err(Error::new(
        ErrorKind::Unsupported,
        format!("cannot read this X screen's pixels, of depth {depth}"),
    )
    .with_remedy("Run the X server in 24-bit true colour, or run `adom-bridge --virtual-display`."))
}

pub fn monitors(display: &Display) -> Result<Vec<Monitor>> {
    let scale = scale(display)?;
    let mut monitors = Vec::new();
    for monitor in randr_monitors(display)? {
        let name = display.connection.get_atom_name(monitor.name)?.reply()?.name;
        let rect = Rect {
            x: monitor.x.into(),
            y: monitor.y.into(),
            w: monitor.width.into(),
            h: monitor.height.into(),
        };
        monitors.push(Monitor {
            name: String::from_utf8_lossy(&name).into(),
            rect,
            scale,
            primary: monitor.primary,
        });
    }
    if monitors.is_empty() {
        let (width, height) = screen_size(display)?;
        let rect = Rect { x: 0, y: 0, w: width.into(), h: height.into() };
        monitors.push(Monitor { name: "screen".into(), rect, scale, primary: true });
    }
    // X needs no primary monitor, but every other window system has one.
    if !monitors.iter().any(|monitor| monitor.primary) {
        monitors[0].primary = true;
    }
    Ok(monitors)
}

fn randr_monitors(display: &Display) -> Result<Vec<randr::MonitorInfo>> {
    if display.has(randr::X11_EXTENSION_NAME)? {
        let version = display.connection.randr_query_version(1, 5)?.reply()?;
        if (version.major_version, version.minor_version) >= (1, 5) {
            return Ok(display
                .connection
                .randr_get_monitors(display.root, true)?
                .reply()?
                .monitors);
        }
    }
    Ok(Vec::new())
}

/// X has one scale for all monitors.
fn scale(display: &Display) -> Result<f64> {
    let resources = resource_manager::new_from_resource_manager(&display.connection)?;
    let dpi =
        resources.and_then(|resources| resources.get_value::<f64>("Xft.dpi", "").ok().flatten());
    Ok(dpi
        .filter(|dpi| dpi.is_finite() && *dpi > 0.0)
        .map_or(1.0, |dpi| dpi / UNSCALED_DPI))
}

fn screen_size(display: &Display) -> Result<(u16, u16)> {
    let geometry = display.connection.get_geometry(display.root)?.reply()?;
    Ok((geometry.width, geometry.height))
}
