//! Scrolling a panel at an agent's request, which is answered even while the window is covered or minimised.

use adom_owner_api::window::{FromWindow, Panel, ScrollState};
use eframe::egui::{self, ViewportCommand};

use crate::link;

/// After this many turns of the event loop with no frame, the window is taken to be unable to draw.
const MAX_TURNS_UNDRAWN: u8 = 8;

#[derive(Default)]
pub struct Scrolling {
    request: Option<Request>,
    offset: f32,
    /// The greatest offset. One far beyond it would spring back past the top.
    reach: f32,
}

struct Request {
    /// Pixels down.
    by: f32,
    stage: Stage,
    turns_undrawn: u8,
}

/// Each stage takes at least one frame.
#[derive(Clone, Copy, PartialEq)]
enum Stage {
    /// The panel's height and position are being learnt.
    Measure,
    Move,
    Report,
}

impl Scrolling {
    pub fn request(&mut self, by: f32) {
        self.request = Some(Request { by, stage: Stage::Measure, turns_undrawn: 0 });
    }

    /// Asks for another frame while a request is open. It is called on each turn of the event loop.
    pub fn keep_drawing(&mut self, context: &egui::Context) {
        let Some(request) = &mut self.request else { return };
        request.turns_undrawn += 1;
        if request.turns_undrawn > MAX_TURNS_UNDRAWN {
            self.request = None;
            link::say(&FromWindow::NotDrawn);
            return;
        }
        context.send_viewport_cmd(ViewportCommand::RequestPaintWhileHidden);
        context.request_repaint();
    }

    /// The panel's scroll area. `growth` is how much has been added at the top, under which what is in view stays put.
    pub fn area(&self, panel: Panel, growth: f32) -> egui::ScrollArea {
        let area = egui::ScrollArea::vertical().id_salt(panel as u8).auto_shrink(false);
        let mut by = if self.offset > 0.0 { growth } else { 0.0 };
        if let Some(request) = &self.request
            && request.stage == Stage::Move
        {
            by += request.by;
        }
        if by == 0.0 {
            return area;
        }
        area.vertical_scroll_offset((self.offset + by).min(self.reach + growth).max(0.0))
    }

    /// Takes in how the panel was drawn, and moves a request on. `is_loaded` is false while its rows are on their way.
    pub fn note<R>(&mut self, shown: &egui::scroll_area::ScrollAreaOutput<R>, is_loaded: bool) {
        let whole = shown.content_size.y;
        let view = shown.inner_rect.height();
        self.offset = shown.state.clamped_offset().y;
        self.reach = whole - view;
        let Some(request) = &mut self.request else { return };
        request.turns_undrawn = 0;
        let at_bottom = self.offset + view >= whole - 1.0;
        let seeks_bottom = request.by >= i32::MAX as f32;
        match request.stage {
            Stage::Measure if !is_loaded => {}
            Stage::Measure => request.stage = Stage::Move,
            Stage::Move => request.stage = Stage::Report,
            // The end moves as rows arrive, so it is sought until it is reached.
            Stage::Report if seeks_bottom && !at_bottom => request.stage = Stage::Move,
            Stage::Report => {
                self.request = None;
                let scroll_top = self.offset.round() as u32;
                link::say(&FromWindow::Scrolled(ScrollState {
                    scroll_top,
                    scroll_height: whole.round() as u32,
                    client_height: view.round() as u32,
                    at_top: scroll_top == 0,
                    at_bottom,
                    found: true,
                }));
            }
        }
    }
}
