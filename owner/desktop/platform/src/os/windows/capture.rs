//! Pictures of the screen and of single windows.

use std::ptr::null_mut;

use windows::Win32::Graphics::Gdi::*;
use windows::Win32::Storage::Xps::{PRINT_WINDOW_FLAGS, PrintWindow};
use windows::Win32::UI::WindowsAndMessaging::{
    GetWindowDisplayAffinity, PW_RENDERFULLCONTENT, WS_VISIBLE,
};

use super::handle::Handle;
use super::waiting::{self, PATIENCE};
use super::{failed, listing, monitors};
use crate::geometry::BYTES_PER_PIXEL;
use crate::os::windows_rules::coordinates::stretched;
use crate::{Error, ErrorKind, Frame, Rect, Result};

const MAX_PIXELS: u64 = 256 << 20;
/// What a canvas is filled with, to tell a window that drew nothing from one that is black.
const UNDRAWN: u8 = 0x5A;

pub fn area(rect: Rect) -> Result<Frame> {
    // SAFETY: the screen's context is released once, after its last use.
    draw(rect, |canvas| unsafe {
        let (screen, w, h) = (GetDC(None), rect.w.cast_signed(), rect.h.cast_signed());
        let copied = BitBlt(canvas, 0, 0, w, h, Some(screen), rect.x, rect.y, SRCCOPY | CAPTUREBLT);
        ReleaseDC(None, screen);
        copied
    })
}

pub fn window(window: Handle) -> Result<Frame> {
    if window.is_minimized() || !window.has_style(WS_VISIBLE) {
        return Err(Error::new(
            ErrorKind::Failed,
            format!("{window} is minimized or hidden, and has no picture"),
        )
        .with_remedy("Show it first, which does not take the focus."));
    }
    let mut affinity = 0;
    // SAFETY: the pointer is to a local.
    if unsafe { GetWindowDisplayAffinity(window.raw(), &raw mut affinity) }.is_ok() && affinity != 0
    {
        return Err(Error::new(
            ErrorKind::Unsupported,
            format!("the program of {window} forbids pictures of it"),
        )
        .with_remedy("Read its controls instead."));
    }
    let printed = if window.answers_within(PATIENCE) {
        waiting::aside(&window.to_string(), move || print(window))
    } else {
        Err(waiting::not_responding(&window.to_string()))
    };
    printed.or_else(|error| {
        Handle::of(window.id())?;
        if is_in_plain_sight(window)? {
            return area(window.rect());
        }
        window.require_within_reach().and(Err(error))
    })
}

fn print(window: Handle) -> Result<Frame> {
    let (outer, visible) = (window.outer_rect(), window.rect());
    // SAFETY: takes any window, and a context that outlives the call.
    let picture = draw(monitors::unscaled_rect(window), |canvas| unsafe {
        PrintWindow(window.raw(), canvas, PRINT_WINDOW_FLAGS(PW_RENDERFULLCONTENT)).ok()
    })?;
    let is_drawn = picture.pixels.iter().any(|&byte| byte != UNDRAWN);
    is_drawn
        .then(|| stretched(picture, outer).crop(visible))
        .flatten()
        .ok_or_else(|| {
            Error::new(
                ErrorKind::Unsupported,
                format!("{window} cannot be captured while it is covered or off the screen"),
            )
            .with_remedy("Bring it to the front, then try again.")
        })
}

/// Whether the screen shows all of the window, under nothing but its own popups.
fn is_in_plain_sight(window: Handle) -> Result<bool> {
    let own = window.facts();
    let mut above = listing::visible()?
        .into_iter()
        .take_while(|(other, _)| *other != window);
    Ok(own.is_drawn()
        && monitors::virtual_screen().contains(own.rect.center())
        && !above.any(|(other, facts)| {
            facts.hides(own.rect) && !other.is_minimized() && !other.belongs_to(window)
        }))
}

/// What `paint` draws on a canvas of the size of `rect`.
fn draw(rect: Rect, paint: impl FnOnce(HDC) -> windows::core::Result<()>) -> Result<Frame> {
    let pixels = u64::from(rect.w) * u64::from(rect.h);
    if !(1..=MAX_PIXELS).contains(&pixels) {
        return Err(Error::new(
            ErrorKind::Failed,
            format!("{} by {} pixels cannot be captured", rect.w, rect.h),
        ));
    }
    let length = pixels as usize * BYTES_PER_PIXEL;
    let header = BITMAPINFOHEADER {
        biSize: size_of::<BITMAPINFOHEADER>() as u32,
        biWidth: rect.w.cast_signed(),
        // Negative puts the top row first.
        biHeight: -rect.h.cast_signed(),
        biPlanes: 1,
        biBitCount: 32,
        ..Default::default()
    };
    let (info, mut bits) = (BITMAPINFO { bmiHeader: header, ..Default::default() }, null_mut());
    // SAFETY: the bitmap has `length` bytes at `bits` until it is deleted, after the context that holds it.
    // They are read only once GDI has finished drawing.
    let pixels = unsafe {
        CreateDIBSection(None, &raw const info, DIB_RGB_COLORS, &raw mut bits, None, 0).and_then(
            |bitmap| {
                bits.cast::<u8>().write_bytes(UNDRAWN, length);
                let canvas = CreateCompatibleDC(None);
                SelectObject(canvas, bitmap.into());
                let painted = paint(canvas);
                _ = GdiFlush();
                let pixels = painted
                    .map(|()| std::slice::from_raw_parts(bits.cast::<u8>(), length).to_vec());
                _ = DeleteDC(canvas);
                _ = DeleteObject(bitmap.into());
                pixels
            },
        )
    };
    Ok(Frame {
        rect,
        pixels: pixels.map_err(|cause| failed("take the picture", cause))?,
    })
}
