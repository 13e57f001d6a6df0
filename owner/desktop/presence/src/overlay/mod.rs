//! Captions and the agent's pointer. All is laid out and drawn here, and a [`Screen`] only shows the pictures.

mod art;
mod glide;
mod layout;
mod lettering;
mod sprite;
mod stage;

use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use adom_platform::Monitor;
use adom_protocol::presence::Scene;
use anyhow::Result;

pub use self::layout::Canvas;
pub use self::sprite::Sprite;
use self::stage::Stage;
use crate::reports;

const FRAME: Duration = Duration::from_millis(12);

/// A stack of panes above all windows, which take no input. Pane 0 is the lowest.
pub trait Screen {
    fn canvases(&mut self, monitors: &[Monitor]) -> Result<Vec<Canvas>> {
        Ok(monitors.iter().map(Canvas::of).collect())
    }

    /// `pane` is one that exists, or the next.
    fn put(&mut self, pane: usize, sprite: Sprite) -> Result<()>;

    /// The id of a pane's window, where the window system gives one.
    fn window_id(&self, _pane: usize) -> Option<u64> {
        None
    }

    /// Removes all but the lowest `count` panes, and returns once the window system has caught up.
    fn present(&mut self, count: usize) -> Result<()>;
}

pub fn serve(scenes: Receiver<(u64, Scene)>) {
    let mut stage = Stage::default();
    // Those that wait for the glide to end.
    let mut waiting = Vec::new();
    loop {
        let next = if waiting.is_empty() {
            scenes.recv().map_err(Into::into)
        } else {
            scenes.recv_timeout(FRAME)
        };
        let outcome = match next {
            Ok((serial, scene)) => {
                if stage.destination() != scene.cursor.as_ref().map(|cursor| cursor.tip) {
                    waiting
                        .drain(..)
                        .for_each(|overtaken| reports::done(overtaken, &Ok(())));
                }
                waiting.push(serial);
                stage.set(scene)
            }
            Err(RecvTimeoutError::Timeout) => Ok(()),
            Err(RecvTimeoutError::Disconnected) => return,
        };
        let outcome = match outcome.and_then(|()| stage.advance(Instant::now())) {
            Ok(stage::Motion::Gliding) => continue,
            Ok(stage::Motion::AtRest) => Ok(()),
            Err(error) => {
                // What is left might lie where the new scene wants nothing.
                stage.clear();
                Err(error)
            }
        };
        for serial in waiting.drain(..) {
            reports::drawn(serial, &outcome, stage.cursor_window());
        }
    }
}
