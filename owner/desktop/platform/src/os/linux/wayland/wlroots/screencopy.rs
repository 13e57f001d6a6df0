//! Pictures of the monitors.

use std::os::fd::AsFd;
use std::os::unix::fs::FileExt;
use std::time::Instant;

use wayland_client::WEnum;
use wayland_client::protocol::wl_output::Transform;
use wayland_client::protocol::wl_shm::{Format, WlShm};
use wayland_protocols_wlr::screencopy::v1::client::zwlr_screencopy_frame_v1::{
    Event as Progress, Flags,
};
use wayland_protocols_wlr::screencopy::v1::client::zwlr_screencopy_manager_v1::ZwlrScreencopyManagerV1;

use super::super::client::{Client, PATIENCE};
use super::super::events::Event;
use super::super::outputs::{Output, Outputs, stitch};
use super::super::{failed, pipe};
use crate::{Error, ErrorKind, Frame, Rect, Result};

pub fn is_offered(client: &Client) -> bool {
    client.offers::<ZwlrScreencopyManagerV1>()
}

pub fn screen(client: &mut Client) -> Result<Frame> {
    let outputs = Outputs::read(client)?;
    outputs
        .iter()
        .map(|output| capture(client, output))
        .collect::<Result<_>>()
        .map(stitch)
}

fn capture(client: &mut Client, output: &Output) -> Result<Frame> {
    let (handle, deadline) = (client.handle(), Instant::now() + PATIENCE);
    let request =
        client
            .bind::<ZwlrScreencopyManagerV1>(1)?
            .capture_output(0, &output.proxy, &handle, ());
    let Progress::Buffer { format: WEnum::Value(format), width, height, stride } =
        progress(client, deadline)?
    else {
        return Err(not_copied());
    };
    let size = i32::try_from(u64::from(stride) * u64::from(height)).map_err(|_| not_copied())?;
    if size == 0 || width == 0 || stride / 4 < width {
        return Err(unknown_format(format));
    }
    let memory = pipe::memory_file()
        .and_then(|file| file.set_len(size as u64).map(|()| file))
        .map_err(failed("make room for a picture"))?;
    let pool = client
        .bind::<WlShm>(1)?
        .create_pool(memory.as_fd(), size, &handle, ());
    request.copy(&pool.create_buffer(
        0,
        width as i32,
        height as i32,
        stride as i32,
        format,
        &handle,
        (),
    ));

    let mut is_inverted = false;
    loop {
        match progress(client, deadline)? {
            Progress::Flags { flags } => is_inverted = flags == WEnum::Value(Flags::YInvert),
            Progress::Ready { .. } => break,
            _ => {}
        }
    }
    let row_length = width as usize * 4;
    let mut pixels = vec![0; row_length * height as usize];
    for (row, y) in pixels.chunks_exact_mut(row_length).zip(0..) {
        let source = if is_inverted { height - 1 - y } else { y };
        memory
            .read_exact_at(row, u64::from(source * stride))
            .map_err(failed("read the picture"))?;
    }
    convert_to_bgrx(&mut pixels, format)?;
    Ok(upright(
        Frame { rect: Rect { w: width, h: height, ..output.physical }, pixels },
        output.transform,
    ))
}

fn progress(client: &mut Client, deadline: Instant) -> Result<Progress> {
    loop {
        match client.next_event(Some(deadline))? {
            Event::Screencopy(_, Progress::Failed) => return Err(not_copied()),
            Event::Screencopy(_, progress) => return Ok(progress),
            _ => {}
        }
    }
}

fn convert_to_bgrx(pixels: &mut [u8], format: Format) -> Result<()> {
    // Where the top eight bits of blue, green and red are.
    let shifts = match format {
        Format::Xrgb8888 | Format::Argb8888 => return Ok(()),
        Format::Xbgr8888 | Format::Abgr8888 => [16, 8, 0, 24],
        Format::Xrgb2101010 | Format::Argb2101010 => [2, 12, 22, 24],
        Format::Xbgr2101010 | Format::Abgr2101010 => [22, 12, 2, 24],
        _ => return Err(unknown_format(format)),
    };
    for pixel in pixels.as_chunks_mut().0 {
        let packed = u32::from_le_bytes(*pixel);
        *pixel = shifts.map(|shift| (packed >> shift) as u8);
    }
    Ok(())
}

/// The compositor copies the picture as the panel has it, which is not how a turned monitor shows it.
fn upright(panel: Frame, transform: Transform) -> Frame {
    let (is_transposed, is_x_reversed, is_y_reversed) = match transform {
        Transform::_90 => (true, false, true),
        Transform::_180 => (false, true, true),
        Transform::_270 => (true, true, false),
        Transform::Flipped => (false, true, false),
        Transform::Flipped90 => (true, false, false),
        Transform::Flipped180 => (false, false, true),
        Transform::Flipped270 => (true, true, true),
        _ => return panel,
    };
    let Rect { w, h, .. } = panel.rect;
    let rect = if is_transposed {
        Rect { w: h, h: w, ..panel.rect }
    } else {
        panel.rect
    };
    let mut pixels = Vec::with_capacity(panel.pixels.len());
    for (x, y) in (0..rect.h).flat_map(|y| (0..rect.w).map(move |x| (x, y))) {
        let (x, y) = if is_transposed { (y, x) } else { (x, y) };
        let (x, y) =
            (if is_x_reversed { w - 1 - x } else { x }, if is_y_reversed { h - 1 - y } else { y });
        pixels.extend_from_slice(&panel.pixels[(y * w + x) as usize * 4..][..4]);
    }
    Frame { rect, pixels }
}

fn not_copied() -> Error {
    Error::new(ErrorKind::Failed, "the compositor could not copy a monitor's picture")
        .with_remedy("The monitor may be asleep. Move the pointer, then try again.")
}

fn unknown_format(format: Format) -> Error {
    Error::new(
        ErrorKind::Unsupported,
        format!("the monitor's pixel format {format:?} cannot be read"),
    )
}
