//! Overlays as layered windows.

use std::cell::RefCell;

use adom_platform::{Monitor, Rect};
use anyhow::{Context, Result};
use windows::Win32::Foundation::{COLORREF, HWND, POINT, SIZE};
use windows::Win32::Graphics::Dwm::DwmFlush;
use windows::Win32::Graphics::Gdi::*;
use windows::Win32::UI::WindowsAndMessaging::*;
use windows::core::Owned;

use super::main_thread::{create_window, on_main_thread};
use crate::overlay::{Screen, Sprite};
use crate::paint;

thread_local! {
    static PANES: RefCell<Vec<HWND>> = const { RefCell::new(Vec::new()) };
}

pub fn screen(_: &[Monitor]) -> Result<Box<dyn Screen>> {
    Ok(Box::new(LayeredWindows))
}

struct LayeredWindows;

impl Screen for LayeredWindows {
    fn put(&mut self, pane: usize, sprite: Sprite) -> Result<()> {
        on_main_thread(move || {
            let window = match PANES.with_borrow(|panes| panes.get(pane).copied()) {
                Some(window) => window,
                None => {
                    let passive = WS_EX_TRANSPARENT | WS_EX_NOACTIVATE | WS_EX_TOOLWINDOW;
                    let window = create_window(WS_EX_LAYERED | WS_EX_TOPMOST | passive, None)?;
                    PANES.with_borrow_mut(|panes| panes.push(window));
                    window
                }
            };
            draw(window, &sprite).context("Windows would not draw the overlay")?;
            let flags = SWP_NOMOVE | SWP_NOSIZE | SWP_NOACTIVATE | SWP_SHOWWINDOW;
            // SAFETY: the window is this thread's.
            Ok(unsafe { SetWindowPos(window, Some(HWND_TOPMOST), 0, 0, 0, 0, flags) }?)
        })
    }

    fn window_id(&self, pane: usize) -> Option<u64> {
        let id =
            move || Ok(PANES.with_borrow(|panes| panes.get(pane).map(|window| window.0 as u64)));
        on_main_thread(id).ok()?
    }

    fn present(&mut self, count: usize) -> Result<()> {
        on_main_thread(move || {
            for window in PANES.with_borrow_mut(|panes| panes.split_off(count.min(panes.len()))) {
                // SAFETY: the window is this thread's, and is not named again.
                _ = unsafe { DestroyWindow(window) };
            }
            Ok(())
        })?;
        // SAFETY: takes no arguments.
        _ = unsafe { DwmFlush() };
        Ok(())
    }
}

fn draw(window: HWND, sprite: &Sprite) -> Result<()> {
    let (Rect { x, y, w, h }, pixels) = (sprite.rect, paint::premultiplied_bgra(&sprite.picture));
    let (corner, size, origin) =
        (POINT { x, y }, SIZE { cx: w as i32, cy: h as i32 }, POINT::default());
    let header = BITMAPINFOHEADER {
        biSize: size_of::<BITMAPINFOHEADER>() as u32,
        biWidth: size.cx,
        // Negative for rows that run from the top.
        biHeight: -size.cy,
        biPlanes: 1,
        biBitCount: 32,
        ..Default::default()
    };
    let format = BITMAPINFO { bmiHeader: header, ..Default::default() };
    let blend = BLENDFUNCTION {
        BlendOp: AC_SRC_OVER as u8,
        BlendFlags: 0,
        SourceConstantAlpha: u8::MAX,
        AlphaFormat: AC_SRC_ALPHA as u8,
    };
    let mut bits = std::ptr::null_mut();
    // SAFETY: the bitmap has four bytes for each of the sprite's pixels, and outlives the context that holds it.
    unsafe {
        let bitmap = Owned::new(CreateDIBSection(
            None,
            &raw const format,
            DIB_RGB_COLORS,
            &raw mut bits,
            None,
            0,
        )?);
        std::ptr::copy_nonoverlapping(pixels.as_ptr(), bits.cast(), pixels.len());
        let context = CreateCompatibleDC(None);
        let former = SelectObject(context, (*bitmap).into());
        let outcome = UpdateLayeredWindow(
            window,
            None,
            Some(&raw const corner),
            Some(&raw const size),
            Some(context),
            Some(&raw const origin),
            COLORREF(0),
            Some(&raw const blend),
            ULW_ALPHA,
        );
        SelectObject(context, former);
        _ = DeleteDC(context);
        Ok(outcome?)
    }
}
