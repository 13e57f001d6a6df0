//! Overlays as layered windows, one for each pane.
//!
//! A pane is one place in the stack of overlays, numbered from the lowest. It shows one [`Sprite`],
//! which is a picture with its place on a monitor.

use std::cell::RefCell;

use adom_log::LogError;
use adom_platform::{Monitor, Rect};
use adom_windows::overlay::{self, Overlay};
use anyhow::{Context, Result};

use super::main_thread::on_main_thread;
use crate::overlay::{Screen, Sprite};
use crate::paint;

thread_local! {
    /// The windows, lowest first. Only the main thread may use them.
    static PANES: RefCell<Vec<Overlay>> = const { RefCell::new(Vec::new()) };
}

/// Returns the [`Screen`] that shows overlays on Windows.
pub fn screen(_monitors: &[Monitor]) -> Result<Box<dyn Screen>> {
    Ok(Box::new(LayeredWindows))
}

struct LayeredWindows;

impl Screen for LayeredWindows {
    fn put(&mut self, pane: usize, sprite: Sprite) -> Result<()> {
        on_main_thread(move || {
            let window = find_or_add_pane(pane)?;
            let Rect { x, y, w, h } = sprite.rect;
            let pixels = paint::premultiplied_bgra(&sprite.picture);

            window
                .draw(adom_windows::Rect { x, y, w, h }, &pixels)
                .context("Windows would not draw the overlay")?;
            window.show_on_top()?;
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
            Ok(())
        })?;
        overlay::wait_for_compositor();
        Ok(())
    }
}

fn find_pane(pane: usize) -> Option<Overlay> {
    PANES.with_borrow(|panes| panes.get(pane).cloned())
}

fn find_or_add_pane(pane: usize) -> Result<Overlay> {
    if let Some(window) = find_pane(pane) {
        return Ok(window);
    }
    let window = Overlay::new().context("Windows would not make a window")?;
    PANES.with_borrow_mut(|panes| panes.push(window.clone()));
    Ok(window)
}

fn window_number(pane: usize) -> Option<u64> {
    let window = find_pane(pane)?.window();
    Some(window.number().into())
}
