//! Cards, rows and banners, which lay out other widgets.

use eframe::egui::{Align, Color32, Frame, Label, Layout, Margin, Stroke, Ui, vec2};

use super::controls::CONTROL_HEIGHT;
use super::labels::{dot, icon, note, one_line, strong};
use crate::theme;

const ROW_HEIGHT: f32 = 38.0;

/// Shows a heading, with space above it.
pub fn section(ui: &mut Ui, title: &str) {
    ui.add_space(14.0);
    ui.label(strong(title).weak());
}

/// Shows `content` in a rounded box of the full width, and returns what it returns.
pub fn card<R>(ui: &mut Ui, content: impl FnOnce(&mut Ui) -> R) -> R {
    let palette = theme::of(ui);
    let frame = Frame::new()
        .fill(palette.card)
        .stroke(Stroke::new(1.0, palette.line))
        .corner_radius(10)
        .inner_margin(Margin::symmetric(16, 12));
    let shown = frame.show(ui, |ui| {
        ui.take_available_width();
        content(ui)
    });
    shown.inner
}

/// A title over a subtitle, with an optional mark at the left and controls at the right.
pub struct Row<'a> {
    title: &'a str,
    subtitle: &'a str,
    mark: Option<Mark<'a>>,
}

enum Mark<'a> {
    Dot(Color32),
    Icon(&'a str, Color32),
}

impl<'a> Row<'a> {
    pub fn new(title: &'a str, subtitle: &'a str) -> Self {
        Self { title, subtitle, mark: None }
    }

    /// Puts a status light at the left.
    pub fn dot(mut self, colour: Color32) -> Self {
        self.mark = Some(Mark::Dot(colour));
        self
    }

    /// Puts one of [`theme::icon`] at the left.
    pub fn icon(mut self, symbol: &'a str, colour: Color32) -> Self {
        self.mark = Some(Mark::Icon(symbol, colour));
        self
    }

    /// Shows the row, and returns what `controls` returns. The controls are added from right to
    /// left.
    pub fn show<R>(self, ui: &mut Ui, controls: impl FnOnce(&mut Ui) -> R) -> R {
        let size = vec2(ui.available_width(), ROW_HEIGHT);
        let row = ui.allocate_ui_with_layout(size, Layout::left_to_right(Align::Center), |ui| {
            self.show_mark(ui);
            // The controls come before the text, which then gets the width that they leave.
            let rest = ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                let outcome = controls(ui);
                ui.add_space(8.0);
                self.show_text(ui);
                outcome
            });
            rest.inner
        });
        row.inner
    }

    fn show_mark(&self, ui: &mut Ui) {
        match self.mark {
            Some(Mark::Dot(colour)) => dot(ui, colour),
            Some(Mark::Icon(symbol, colour)) => {
                icon(ui, symbol, 18.0, colour);
                ui.add_space(4.0);
            }
            None => {}
        }
    }

    fn show_text(&self, ui: &mut Ui) {
        ui.with_layout(Layout::top_down(Align::Min), |ui| {
            ui.spacing_mut().item_spacing.y = 2.0;
            one_line(ui, strong(self.title));
            ui.add(Label::new(note(self.subtitle)).wrap());
        });
    }
}

/// Shows a tinted band with an icon, a sentence and controls, and returns what `controls` returns.
pub fn banner<R>(
    ui: &mut Ui,
    colour: Color32,
    symbol: &str,
    text: &str,
    controls: impl FnOnce(&mut Ui) -> R,
) -> R {
    let frame = Frame::new()
        .fill(colour.gamma_multiply(0.12))
        .corner_radius(8)
        .inner_margin(Margin::symmetric(12, 8));
    let band = frame.show(ui, |ui| {
        let size = vec2(ui.available_width(), CONTROL_HEIGHT);
        let from_right = Layout::right_to_left(Align::Center);
        let content = ui.allocate_ui_with_layout(size, from_right, |ui| {
            // The controls come before the text, which then gets the width that they leave.
            let outcome = controls(ui);
            ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
                icon(ui, symbol, 16.0, colour);
                ui.add(Label::new(text).wrap());
            });
            outcome
        });
        content.inner
    });
    band.inner
}

/// Shows an icon and an explanation in place of a list that has nothing in it.
pub fn empty_state(ui: &mut Ui, symbol: &str, title: &str, explanation: &str) {
    ui.vertical_centered(|ui| {
        ui.add_space(20.0);
        icon(ui, symbol, 28.0, theme::of(ui).weak);
        ui.label(strong(title));
        ui.label(note(explanation));
        ui.add_space(16.0);
    });
}
