//! The overlays' thread, which draws each scene and reports once its cursor has arrived.
//!
//! A [`Scene`] is all the captions and the agent's cursor. It also lists the areas to keep clear,
//! so that nothing hides the indicator which tells the owner of a recording. The cursor glides to
//! its new place over several frames, and the daemon's order counts as done only when it is there.

use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use adom_protocol::presence::Scene;
use anyhow::Result;

use super::renderer::{Motion, Renderer};
use super::screen::OpenScreen;
use crate::reports;

/// The time between two frames while the cursor glides.
const FRAME_INTERVAL: Duration = Duration::from_millis(12);

/// The daemon's order to replace all overlays with those of a scene.
pub struct SceneOrder {
    /// The number that the report on this order carries.
    pub serial: u64,
    pub scene: Scene,
}

/// Draws the scenes that are ordered, until the queue is closed.
pub fn serve(orders: Receiver<SceneOrder>, open_screen: OpenScreen) {
    let mut service = Service { renderer: Renderer::new(open_screen), unreported: Vec::new() };
    loop {
        // An order stays unreported for as long as its cursor glides.
        let is_gliding = !service.unreported.is_empty();
        let next = if is_gliding {
            orders.recv_timeout(FRAME_INTERVAL)
        } else {
            orders.recv().map_err(RecvTimeoutError::from)
        };
        let motion = match next {
            Ok(order) => service.begin(order),
            Err(RecvTimeoutError::Timeout) => service.renderer.draw_frame(Instant::now()),
            Err(RecvTimeoutError::Disconnected) => return,
        };

        match motion {
            Ok(Motion::Gliding) => {}
            Ok(Motion::AtRest) => service.report(&Ok(())),
            Err(error) => {
                // What is left on the screen might lie in an area that the new scene wants kept
                // clear.
                service.renderer.clear();
                service.report(&Err(error));
            }
        }
    }
}

struct Service {
    renderer: Renderer,
    /// The serial numbers of the orders whose cursor has not arrived yet.
    unreported: Vec<u64>,
}

impl Service {
    /// Switches to a new scene, and draws its first frame.
    fn begin(&mut self, SceneOrder { serial, scene }: SceneOrder) -> Result<Motion> {
        let destination = scene.cursor.as_ref().map(|cursor| cursor.tip);
        if destination != self.renderer.cursor_destination() {
            // The cursor will never arrive where the earlier orders sent it, so those orders are
            // reported as done now. The report of the new scene will name the cursor's window.
            for superseded in self.unreported.drain(..) {
                reports::done(superseded, &Ok(()));
            }
        }
        self.unreported.push(serial);

        self.renderer.set_scene(scene)?;
        self.renderer.draw_frame(Instant::now())
    }

    /// Reports this result for every order that has not been reported yet.
    fn report(&mut self, result: &Result<()>) {
        for serial in self.unreported.drain(..) {
            reports::scene_done(serial, result, self.renderer.cursor_window());
        }
    }
}
