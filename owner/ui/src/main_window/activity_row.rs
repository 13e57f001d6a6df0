//! One call in the Activity panel.
//!
//! ```text
//! icon  verb  reason                [Undo]        outcome
//!       caller  first line of detail      duration · time
//! ```

use std::ops::RangeInclusive;

use adom_owner_api::{Activity, ActivityRow, Request};
use adom_protocol::Code;
use eframe::egui::{
    self, Align, Align2, Color32, Layout, Rect, Response, RichText, Role, Sense, Ui, UiBuilder,
    WidgetInfo, vec2,
};

use crate::daemon::Daemon;
use crate::format;
use crate::theme::{self, Palette, icon};
use crate::widgets::{self, note, one_line, strong};

pub const ROW_HEIGHT: f32 = 56.0;

/// The vertical extents of a row's cells, in points from its top.
const FIRST_LINE: RangeInclusive<f32> = 9.0..=27.0;
const SECOND_LINE: RangeInclusive<f32> = 29.0..=47.0;
const BOTH_LINES: RangeInclusive<f32> = 13.0..=43.0;

const ICON_WIDTH: f32 = 38.0;
const UNDO_WIDTH: f32 = 84.0;
const OUTCOME_WIDTH: f32 = 150.0;
const RIGHT_MARGIN: f32 = 14.0;

const MAX_OUTCOME_BYTES: usize = 20;
const MAX_SUMMARY_CHARACTERS: usize = 300;

/// A call that ended with one of these was stopped on purpose, so it is not shown as a fault.
const REFUSALS: [Code; 7] = [
    Code::DENIED,
    Code::PAUSED,
    Code::HUMAN_ONLY,
    Code::REASON_REQUIRED,
    Code::INPUT_NOT_APPROVED,
    Code::APPROVAL_EXPIRED,
    Code::CANCELLED,
];

/// How a call's outcome is shown.
struct Outcome {
    label: String,
    symbol: &'static str,
    colour: Color32,
}

impl Outcome {
    /// `outcome` is `ok`, `running`, `waiting` or an error code.
    fn of(outcome: &str, palette: &Palette) -> Self {
        let is_refusal = REFUSALS.iter().any(|code| code.as_str() == outcome);
        let shown_as = |label: &str, symbol, colour| Self { label: label.into(), symbol, colour };
        match outcome {
            "ok" => shown_as("Done", icon::CHECK, palette.good),
            "running" => shown_as("Running", icon::PLAY, palette.accent),
            "waiting" => shown_as("Waiting for you", icon::HAND, palette.warn),
            code if is_refusal => shown_as(&format::as_words(code), icon::CLOSE, palette.weak),
            code => shown_as(&format::as_words(code), icon::WARNING, palette.bad),
        }
    }
}

/// Draws a row in `rect`. The response is clicked when the owner opens or closes its details.
pub fn show(
    ui: &mut Ui,
    rect: Rect,
    row: &ActivityRow,
    is_selected: bool,
    daemon: &mut Daemon,
) -> Response {
    let call = &row.activity;
    let palette = theme::of(ui);
    let outcome = Outcome::of(&call.outcome, palette);

    let id = egui::Id::unique(("call", row.row));
    let response = ui.interact(rect.shrink(3.0), id, Sense::click());
    response.widget_info(|| {
        let name = format!("{} by {}: {}", call.verb, call.caller, outcome.label);
        let is_enabled = true;
        WidgetInfo::selected(Role::Button, is_enabled, is_selected, name)
    });
    if is_selected || response.hovered() {
        paint_highlight(ui, rect, is_selected);
    }
    paint_separator(ui, rect);
    paint_icon(ui, rect, &outcome);

    let mut cells = Cells::of(ui, rect, row);
    cells.show_description(call);
    cells.show_outcome(call, outcome);
    cells.show_undo(row, daemon);
    widgets::focusable(ui, response)
}

fn paint_highlight(ui: &Ui, rect: Rect, is_selected: bool) {
    let strength = if is_selected { 1.0 } else { 0.5 };
    let colour = theme::of(ui).hover.gamma_multiply(strength);
    let corner_radius: f32 = 8.0;
    ui.painter()
        .rect_filled(rect.shrink2(vec2(0.0, 2.0)), corner_radius, colour);
}

fn paint_separator(ui: &Ui, rect: Rect) {
    let stroke = egui::Stroke::new(1.0_f32, theme::of(ui).line.gamma_multiply(0.6));
    ui.painter().hline(rect.x_range().shrink(8.0), rect.bottom(), stroke);
}

fn paint_icon(ui: &Ui, rect: Rect, outcome: &Outcome) {
    let centre = rect.left_center() + vec2(18.0, 0.0);
    let font = theme::icons(16.0);
    ui.painter()
        .text(centre, Align2::CENTER_CENTER, outcome.symbol, font, outcome.colour);
}

/// Places the parts of one row.
struct Cells<'a> {
    ui: &'a mut Ui,
    rect: Rect,
    row_id: i64,
    /// Where the description ends, and the Undo button, if the row has one, begins.
    description_end: f32,
    outcome_start: f32,
}

impl<'a> Cells<'a> {
    fn of(ui: &'a mut Ui, rect: Rect, row: &ActivityRow) -> Self {
        let outcome_start = rect.right() - OUTCOME_WIDTH;
        // `is_undone` is `None` for a call that changed no file.
        let has_undo_cell = row.is_undone.is_some();
        let undo_width = if has_undo_cell { UNDO_WIDTH } else { 0.0 };
        let description_end = outcome_start - undo_width;
        Self { ui, rect, row_id: row.row, description_end, outcome_start }
    }

    fn show_description(&mut self, call: &Activity) {
        let span = self.rect.left() + ICON_WIDTH..=self.description_end;
        let from_left = Layout::left_to_right(Align::Center);

        let mut first = self.cell("title", span.clone(), FIRST_LINE, from_left);
        one_line(&mut first, strong(&call.verb));
        one_line(&mut first, RichText::new(call.reason.as_deref().unwrap_or_default()));

        let mut second = self.cell("about", span, SECOND_LINE, from_left);
        one_line(&mut second, note(&call.caller));
        one_line(&mut second, RichText::new(summary(&call.detail)).monospace().size(11.5).weak());
    }

    fn show_outcome(&mut self, call: &Activity, outcome: Outcome) {
        let end = self.rect.right() - RIGHT_MARGIN;
        let from_right = Layout::right_to_left(Align::Center);

        let mut first = self.cell("outcome", self.outcome_start..=end, FIRST_LINE, from_right);
        // An error code that is too long for the cell is shown as a plain failure.
        let fits = outcome.label.len() <= MAX_OUTCOME_BYTES;
        let label = if fits { &outcome.label } else { "Failed" };
        one_line(&mut first, note(label).color(outcome.colour));

        let mut timing = format::local_time(&call.at);
        if let Some(milliseconds) = call.duration_ms {
            timing = format!("{}  ·  {timing}", format::call_duration(milliseconds));
        }
        let span = self.outcome_start - RIGHT_MARGIN..=end;
        let mut second = self.cell("time", span, SECOND_LINE, from_right);
        one_line(&mut second, note(timing).size(12.0));
    }

    fn show_undo(&mut self, row: &ActivityRow, daemon: &mut Daemon) {
        // A call that changed no file has nothing to undo.
        let Some(is_undone) = row.is_undone else { return };
        let span = self.description_end..=self.outcome_start - 12.0;
        let mut cell = self.cell("undo", span, BOTH_LINES, Layout::right_to_left(Align::Center));
        if is_undone {
            cell.label(note("Undone"));
        } else if widgets::button(&mut cell, "Undo").clicked() {
            daemon.request(Request::Undo { row: row.row });
        }
    }

    /// Makes a cell. `span` is its extent across the window, and `line` its extent down the row.
    fn cell(
        &mut self,
        name: &str,
        span: RangeInclusive<f32>,
        line: RangeInclusive<f32>,
        layout: Layout,
    ) -> Ui {
        let top = self.rect.top();
        let area = Rect::from_x_y_ranges(span, top + line.start()..=top + line.end());
        let builder = UiBuilder::new()
            .id_salt((self.row_id, name))
            .max_rect(area)
            .layout(layout);
        self.ui.new_child(builder)
    }
}

/// Returns the start of the first line of a call's detail, passing over notes such as `# in ~/a`.
fn summary(detail: &str) -> String {
    let line = detail
        .lines()
        .find(|line| !line.starts_with("# "))
        .unwrap_or_default();
    let start: String = line.chars().take(MAX_SUMMARY_CHARACTERS).collect();
    format::with_tilde(&start)
}
