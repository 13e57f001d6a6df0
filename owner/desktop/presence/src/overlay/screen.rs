//! What an operating system provides to show overlays.

use adom_platform::Monitor;
use anyhow::Result;

use super::layout::Canvas;
use super::sprite::Sprite;

/// A function that connects to the operating system's [`Screen`] for these monitors.
pub type OpenScreen = fn(&[Monitor]) -> Result<Box<dyn Screen>>;

/// A stack of panes, which are windows or surfaces that lie above all others and take no input.
///
/// Each pane shows one [`Sprite`], a picture with its place. Panes are numbered from 0, which is
/// the lowest.
pub trait Screen {
    /// Returns the area that can be drawn on for each monitor.
    fn canvases(&mut self, monitors: &[Monitor]) -> Result<Vec<Canvas>> {
        Ok(monitors.iter().map(Canvas::of).collect())
    }

    /// Puts a sprite in an existing pane, or in a new one if `pane` is the next number.
    fn put(&mut self, pane: usize, sprite: Sprite) -> Result<()>;

    /// Returns the id of a pane's window, where the window system gives one.
    fn window_id(&self, _pane: usize) -> Option<u64> {
        None
    }

    /// Keeps the lowest `panes_in_use` panes and removes the rest. Returns once the window system
    /// has caught up.
    fn present(&mut self, panes_in_use: usize) -> Result<()>;
}
