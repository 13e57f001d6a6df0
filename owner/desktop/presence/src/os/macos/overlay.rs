//! Overlays as borderless windows, one for each pane.
//!
//! A pane is one place in the stack of overlays, numbered from the lowest. It shows one [`Sprite`],
//! which is a picture with its place on a monitor.

use std::cell::RefCell;

use adom_log::LogError;
use adom_macos::overlay::{self, Image, Overlay};
use adom_macos::{MainThreadMarker, Point, Rect, Size};
use adom_platform::Monitor;
use anyhow::{Context, Result};

use super::main_thread::{on_main_thread, require_main_thread};
use crate::overlay::{Screen, Sprite};

thread_local! {
    /// The windows, lowest first. Only the main thread may use them.
    static PANES: RefCell<Vec<Overlay>> = const { RefCell::new(Vec::new()) };
}

/// Returns the [`Screen`] that shows overlays on these monitors.
pub fn screen(monitors: &[Monitor]) -> Result<Box<dyn Screen>> {
    Ok(Box::new(BorderlessWindows { monitors: monitors.to_vec() }))
}

struct BorderlessWindows {
    monitors: Vec<Monitor>,
}

impl Screen for BorderlessWindows {
    fn put(&mut self, pane: usize, sprite: Sprite) -> Result<()> {
        let (place, picture) = sprite.in_points(&self.monitors)?;
        let origin = Point::new(place.left, place.bottom);
        let frame = Rect::new(origin, Size::new(place.width, place.height));

        on_main_thread(move || {
            let window = find_or_add_pane(pane, frame, require_main_thread()?);
            let image =
                Image::from_rgba(picture.data(), picture.width(), picture.height(), frame.size)
                    .context("macOS would not make an image.")?;
            window.show(&image, frame);
            Ok(())
        })
    }

    fn window_id(&self, pane: usize) -> Option<u64> {
        let number = on_main_thread(move || Ok(window_number(pane)));
        number.or_warn("cannot identify an overlay").flatten()
    }

    fn present(&mut self, panes_in_use: usize) -> Result<()> {
        on_main_thread(move || {
            let unused = PANES.with_borrow_mut(|panes| {
                let kept = panes_in_use.min(panes.len());
                panes.split_off(kept)
            });
            for window in unused {
                window.close();
            }
            overlay::flush(require_main_thread()?);
            Ok(())
        })
    }
}

fn find_or_add_pane(pane: usize, frame: Rect, main: MainThreadMarker) -> Overlay {
    PANES.with_borrow_mut(|panes| {
        if let Some(window) = panes.get(pane) {
            return window.clone();
        }
        let window = Overlay::new(main, frame);
        panes.push(window.clone());
        window
    })
}

fn window_number(pane: usize) -> Option<u64> {
    PANES.with_borrow(|panes| panes.get(pane)?.window_number())
}
