//! Captures the monitors by wlr-screencopy.
//!
//! The compositor first says what buffer it needs for a monitor. We give it such a buffer in shared
//! memory, and it says when it has filled the buffer.

use std::fs::File;
use std::os::fd::AsFd;
use std::os::unix::fs::FileExt;
use std::time::Instant;

use wayland_client::WEnum;
use wayland_client::protocol::wl_buffer::WlBuffer;
use wayland_client::protocol::wl_output::Transform;
use wayland_client::protocol::wl_shm::{Format, WlShm};
use wayland_protocols_wlr::screencopy::v1::client::{
    zwlr_screencopy_frame_v1::{Event as CopyEvent, Flags},
    zwlr_screencopy_manager_v1::ZwlrScreencopyManagerV1,
};

use crate::geometry::BYTES_PER_PIXEL;
use crate::os::linux::errors::could_not;
use crate::os::linux::memory_file;
use crate::os::linux::wayland::client::{Client, REQUEST_TIMEOUT};
use crate::os::linux::wayland::events::Event;
use crate::os::linux::wayland::outputs::{Output, Outputs};
use crate::os::linux::wayland::stitch::stitch;
use crate::{Error, ErrorKind, Frame, Rect, Result};

/// The version at which each of the compositor's interfaces is bound.
const PROTOCOL_VERSION: u32 = 1;
/// The argument that leaves the pointer out of a capture.
const WITHOUT_CURSOR: i32 = 0;

/// Returns whether the compositor has this protocol.
pub fn is_offered(client: &Client) -> bool {
    client.offers::<ZwlrScreencopyManagerV1>()
}

/// Captures every monitor, and joins the pictures.
pub fn capture_screen(client: &mut Client) -> Result<Frame> {
    let outputs = Outputs::read(client)?;
    let mut frames = Vec::new();
    for output in outputs.iter() {
        frames.push(capture_output(client, output)?);
    }
    Ok(stitch(frames))
}

/// The buffer that the compositor needs for one monitor.
struct BufferLayout {
    format: Format,
    width: u32,
    height: u32,
    /// The number of bytes from the start of one row to the start of the next.
    stride: u32,
    /// The number of bytes in the whole buffer.
    size: i32,
}

/// Which row the compositor has written first.
#[derive(Clone, Copy)]
enum RowOrder {
    TopFirst,
    BottomFirst,
}

fn capture_output(client: &mut Client, output: &Output) -> Result<Frame> {
    let deadline = Instant::now() + REQUEST_TIMEOUT;
    let manager: ZwlrScreencopyManagerV1 = client.bind(PROTOCOL_VERSION)?;
    let request = manager.capture_output(WITHOUT_CURSOR, &output.proxy, &client.handle(), ());
    let layout = await_buffer_layout(client, deadline)?;

    let memory =
        memory_file::of_length(layout.size as u64).map_err(could_not("make room for a picture"))?;
    let buffer = share(client, &memory, &layout)?;
    request.copy(&buffer);
    let row_order = await_copy(client, deadline)?;

    let mut pixels = read_rows(&memory, &layout, row_order)?;
    convert_to_bgrx(&mut pixels, layout.format)?;
    let rect = Rect { w: layout.width, h: layout.height, ..output.physical };
    Ok(turn_upright(Frame { rect, pixels }, output.transform))
}

fn await_buffer_layout(client: &mut Client, deadline: Instant) -> Result<BufferLayout> {
    let event = next_copy_event(client, deadline)?;
    let CopyEvent::Buffer { format: WEnum::Value(format), width, height, stride } = event else {
        return Err(copy_failed());
    };

    let byte_count = u64::from(stride) * u64::from(height);
    let size = i32::try_from(byte_count).map_err(|_| copy_failed())?;
    let is_empty = size == 0 || width == 0;
    let pixels_that_fit_in_a_row = stride / BYTES_PER_PIXEL as u32;
    if is_empty || pixels_that_fit_in_a_row < width {
        return Err(unknown_format(format));
    }
    Ok(BufferLayout { format, width, height, stride, size })
}

/// Makes a file into a buffer that the compositor can write to.
fn share(client: &Client, memory: &File, layout: &BufferLayout) -> Result<WlBuffer> {
    let handle = client.handle();
    let shared_memory: WlShm = client.bind(PROTOCOL_VERSION)?;
    let pool = shared_memory.create_pool(memory.as_fd(), layout.size, &handle, ());

    let width = layout.width as i32;
    let height = layout.height as i32;
    let stride = layout.stride as i32;
    let offset = 0;
    Ok(pool.create_buffer(offset, width, height, stride, layout.format, &handle, ()))
}

/// Waits until the compositor has filled the buffer.
fn await_copy(client: &mut Client, deadline: Instant) -> Result<RowOrder> {
    let mut row_order = RowOrder::TopFirst;
    loop {
        match next_copy_event(client, deadline)? {
            CopyEvent::Flags { flags } if flags == WEnum::Value(Flags::YInvert) => {
                row_order = RowOrder::BottomFirst;
            }
            CopyEvent::Ready { .. } => return Ok(row_order),
            _ => {}
        }
    }
}

/// Returns the next event about the capture, or fails if the event reports that the capture has
/// failed.
fn next_copy_event(client: &mut Client, deadline: Instant) -> Result<CopyEvent> {
    loop {
        match client.next_event(Some(deadline))? {
            Event::Screencopy(_, CopyEvent::Failed) => return Err(copy_failed()),
            Event::Screencopy(_, event) => return Ok(event),
            _ => {}
        }
    }
}

/// Returns the buffer's rows from the top down, without the padding between them.
fn read_rows(memory: &File, layout: &BufferLayout, row_order: RowOrder) -> Result<Vec<u8>> {
    let row_bytes = layout.width as usize * BYTES_PER_PIXEL;
    let row_count = layout.height as usize;
    let mut pixels = vec![0; row_bytes * row_count];
    for (index, row) in pixels.chunks_exact_mut(row_bytes).enumerate() {
        let source_index = match row_order {
            RowOrder::TopFirst => index,
            RowOrder::BottomFirst => row_count - 1 - index,
        };
        let offset = source_index as u64 * u64::from(layout.stride);
        memory
            .read_exact_at(row, offset)
            .map_err(could_not("read the picture"))?;
    }
    Ok(pixels)
}

/// Rearranges each pixel into a [`Frame`]'s blue, green, red and unused bytes.
fn convert_to_bgrx(pixels: &mut [u8], format: Format) -> Result<()> {
    // Each list says at which bit of a source pixel the blue, green, red and unused bytes begin.
    // Where a colour has ten bits, its top eight are taken.
    let shifts = match format {
        Format::Xrgb8888 | Format::Argb8888 => return Ok(()),
        Format::Xbgr8888 | Format::Abgr8888 => [16, 8, 0, 24],
        Format::Xrgb2101010 | Format::Argb2101010 => [2, 12, 22, 24],
        Format::Xbgr2101010 | Format::Abgr2101010 => [22, 12, 2, 24],
        _ => return Err(unknown_format(format)),
    };
    let (pixels, _) = pixels.as_chunks_mut();
    for pixel in pixels {
        let packed = u32::from_le_bytes(*pixel);
        *pixel = shifts.map(|shift| (packed >> shift) as u8);
    }
    Ok(())
}

/// The steps that lead from a position as the owner sees it to the position on the monitor's panel.
/// The two differ when the monitor is rotated or flipped.
struct PanelMapping {
    swap_axes: bool,
    mirror_x: bool,
    mirror_y: bool,
}

impl PanelMapping {
    /// Returns the mapping of a monitor, or `None` if that is neither rotated nor flipped.
    fn of(transform: Transform) -> Option<Self> {
        let mapping = match transform {
            Transform::_90 => Self { swap_axes: true, mirror_x: false, mirror_y: true },
            Transform::_180 => Self { swap_axes: false, mirror_x: true, mirror_y: true },
            Transform::_270 => Self { swap_axes: true, mirror_x: true, mirror_y: false },
            Transform::Flipped => Self { swap_axes: false, mirror_x: true, mirror_y: false },
            Transform::Flipped90 => Self { swap_axes: true, mirror_x: false, mirror_y: false },
            Transform::Flipped180 => Self { swap_axes: false, mirror_x: false, mirror_y: true },
            Transform::Flipped270 => Self { swap_axes: true, mirror_x: true, mirror_y: true },
            _ => return None,
        };
        Some(mapping)
    }

    /// Returns the index of the panel's pixel that the owner sees at `x` and `y`.
    fn pixel_index(&self, panel: Rect, x: u32, y: u32) -> usize {
        let (x, y) = if self.swap_axes { (y, x) } else { (x, y) };
        let x = if self.mirror_x { panel.w - 1 - x } else { x };
        let y = if self.mirror_y { panel.h - 1 - y } else { y };
        (y * panel.w + x) as usize
    }
}

/// Turns a picture the way that the owner sees it. The compositor copies it as the panel has it.
fn turn_upright(panel: Frame, transform: Transform) -> Frame {
    let Some(mapping) = PanelMapping::of(transform) else { return panel };
    let rect = if mapping.swap_axes {
        Rect { w: panel.rect.h, h: panel.rect.w, ..panel.rect }
    } else {
        panel.rect
    };

    let mut pixels = Vec::with_capacity(panel.pixels.len());
    for y in 0..rect.h {
        for x in 0..rect.w {
            let start = mapping.pixel_index(panel.rect, x, y) * BYTES_PER_PIXEL;
            pixels.extend_from_slice(&panel.pixels[start..start + BYTES_PER_PIXEL]);
        }
    }
    Frame { rect, pixels }
}

fn copy_failed() -> Error {
    Error::new(ErrorKind::Failed, "the compositor could not copy a monitor's picture")
        .with_remedy("The monitor may be asleep. Move the pointer, then try again.")
}

fn unknown_format(format: Format) -> Error {
    let message = format!("the monitor's pixel format {format:?} cannot be read");
    Error::new(ErrorKind::Unsupported, message)
}
