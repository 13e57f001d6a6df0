//! Scrolling a panel at an agent's request, even while the window is covered or minimised.

use adom_owner_api::window::{FromWindow, Panel, ScrollState};
use eframe::egui::scroll_area::ScrollAreaOutput;
use eframe::egui::{self, ViewportCommand};

use crate::daemon;

/// After this many turns of the event loop with no frame, the window is taken to be unable to draw.
const MAX_TURNS_UNDRAWN: u8 = 8;
/// The daemon asks for at least this distance when the agent wants the very bottom.
const TO_THE_BOTTOM: f32 = i32::MAX as f32;

/// The scroll position of the panel that is on show, and any request to change it.
#[derive(Default)]
pub struct Scrolling {
    request: Option<Request>,
    /// How far the panel is scrolled down from its top, in points.
    offset: f32,
    /// The greatest offset that the panel has. Requests are limited to it, because a far greater
    /// offset would make the panel spring back past the top.
    max_offset: f32,
}

struct Request {
    /// How many points to scroll down. A negative distance scrolls up.
    distance: f32,
    stage: Stage,
    /// How many turns of the event loop have passed since the panel was last drawn.
    turns_undrawn: u8,
}

/// How far a request has got. Each stage takes at least one frame.
#[derive(Clone, Copy, PartialEq)]
enum Stage {
    /// The panel's height and position are being learnt.
    Measure,
    /// The panel is being moved.
    Move,
    /// The panel's final position is being read, to be reported to the daemon.
    Report,
}

/// Whether a panel has all of its content.
#[derive(Clone, Copy, PartialEq)]
pub enum Content {
    /// Its rows are on their way, so its height is about to change.
    Loading,
    Loaded,
}

impl Scrolling {
    /// Starts to scroll by `distance` points.
    pub fn request(&mut self, distance: f32) {
        self.request = Some(Request { distance, stage: Stage::Measure, turns_undrawn: 0 });
    }

    /// Asks for another frame while a request is open. Call it on each turn of the event loop.
    pub fn keep_drawing(&mut self, context: &egui::Context) {
        let Some(request) = &mut self.request else { return };
        request.turns_undrawn += 1;
        if request.turns_undrawn > MAX_TURNS_UNDRAWN {
            self.request = None;
            daemon::tell(&FromWindow::NotDrawn);
            return;
        }
        context.send_viewport_cmd(ViewportCommand::RequestPaintWhileHidden);
        context.request_repaint();
    }

    /// Makes the panel's scroll area for this frame.
    ///
    /// `added_above` is the height of what has been added at its top. Unless the panel is at the
    /// top, it scrolls down by as much, so that what the owner is reading stays put.
    pub fn area(&self, panel: Panel, added_above: f32) -> egui::ScrollArea {
        let area = egui::ScrollArea::vertical().id_salt(panel as u8).auto_shrink(false);
        let is_scrolled_down = self.offset > 0.0;
        let mut distance = if is_scrolled_down { added_above } else { 0.0 };
        if let Some(request) = &self.request
            && request.stage == Stage::Move
        {
            distance += request.distance;
        }
        if distance == 0.0 {
            return area;
        }
        // `self.max_offset` is from the last frame, before anything was added.
        let new_max_offset = self.max_offset + added_above;
        let offset = (self.offset + distance).min(new_max_offset).max(0.0);
        area.vertical_scroll_offset(offset)
    }

    /// Notes how the panel was drawn, and moves an open request on to its next stage.
    pub fn after_drawing<R>(&mut self, shown: &ScrollAreaOutput<R>, content: Content) {
        let content_height = shown.content_size.y;
        let view_height = shown.inner_rect.height();
        self.offset = shown.state.clamped_offset().y;
        self.max_offset = content_height - view_height;

        let Some(request) = &mut self.request else { return };
        request.turns_undrawn = 0;
        // Positions are fractional, so anywhere within one point counts as the bottom.
        let at_bottom = self.offset + view_height >= content_height - 1.0;
        let wants_bottom = request.distance >= TO_THE_BOTTOM;
        match request.stage {
            Stage::Measure if content == Content::Loading => {}
            Stage::Measure => request.stage = Stage::Move,
            Stage::Move => request.stage = Stage::Report,
            // The bottom moves as rows arrive, so the panel scrolls again until it gets there.
            Stage::Report if wants_bottom && !at_bottom => request.stage = Stage::Move,
            Stage::Report => {
                self.request = None;
                let scroll_top = self.offset.round() as u32;
                daemon::tell(&FromWindow::Scrolled(ScrollState {
                    scroll_top,
                    scroll_height: content_height.round() as u32,
                    client_height: view_height.round() as u32,
                    at_top: scroll_top == 0,
                    at_bottom,
                    found: true,
                }));
            }
        }
    }
}
