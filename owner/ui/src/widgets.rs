//! The few parts that every window is made of.

use eframe::egui::{
    self, Align, Button, Color32, Frame, Label, Layout, Margin, Response, RichText, Role, Sense,
    Stroke, StrokeKind, Ui, WidgetInfo, vec2,
};

use crate::theme;

pub const CONTROL_HEIGHT: f32 = 30.0;

pub fn strong(text: impl Into<String>) -> RichText {
    RichText::new(text).font(theme::strong(13.5))
}

pub fn note(text: impl Into<String>) -> RichText {
    RichText::new(text).size(12.5).weak()
}

pub fn one_line(ui: &mut Ui, text: RichText) -> Response {
    ui.add(Label::new(text).truncate())
}

/// It is painted, so that a screen reader passes over it.
pub fn icon(ui: &mut Ui, icon: &str, size: f32, colour: Color32) {
    let (rect, _) = ui.allocate_exact_size(vec2(size, size), Sense::hover());
    ui.painter()
        .text(rect.center(), egui::Align2::CENTER_CENTER, icon, theme::icons(size), colour);
}

pub fn dot(ui: &mut Ui, colour: Color32) {
    let (rect, _) = ui.allocate_exact_size(vec2(10.0, 10.0), Sense::hover());
    ui.painter().circle_filled(rect.center(), 4.5, colour);
}

pub fn logo(ui: &mut Ui, side: f32) {
    let id = egui::Id::unique(("logo", (side * ui.pixels_per_point()) as u32));
    let texture = ui
        .data(|data| data.get_temp::<egui::TextureHandle>(id))
        .unwrap_or_else(|| {
            let pixels = (side * ui.pixels_per_point()) as u32;
            let image = egui::ColorImage::from_rgba_unmultiplied(
                [pixels as usize; 2],
                &adom_presence::app_icon(pixels),
            );
            ui.ctx().load_texture("logo", image, egui::TextureOptions::LINEAR)
        });
    let (rect, _) = ui.allocate_exact_size(vec2(side, side), Sense::hover());
    egui::Image::new(&texture).paint_at(ui, rect);
    ui.data_mut(|data| data.insert_temp(id, texture));
}

/// Rings whatever has the keyboard, and keeps it in view.
pub fn focusable(ui: &Ui, response: Response) -> Response {
    if response.has_focus() {
        ui.painter().rect_stroke(
            response.rect.expand(1.0),
            8.0,
            Stroke::new(2.0, theme::of(ui).accent),
            StrokeKind::Outside,
        );
    }
    if response.gained_focus() {
        response.scroll_to_me(None);
    }
    response
}

fn add_button(ui: &mut Ui, button: Button<'_>) -> Response {
    let response = ui.add(
        button
            .min_size(vec2(64.0, CONTROL_HEIGHT))
            .wrap_mode(egui::TextWrapMode::Extend),
    );
    focusable(ui, response)
}

pub fn button(ui: &mut Ui, text: &str) -> Response {
    add_button(ui, Button::new((egui::Atom::grow(), text, egui::Atom::grow())).gap(0.0))
}

pub fn primary(ui: &mut Ui, text: &str) -> Response {
    let palette = theme::of(ui);
    let label = (egui::Atom::grow(), strong(text).color(palette.on_accent), egui::Atom::grow());
    add_button(
        ui,
        Button::new(label)
            .gap(0.0)
            .fill(palette.accent)
            .stroke(Stroke::new(1.0, palette.accent)),
    )
}

pub fn field(ui: &mut Ui, text: &mut String, name: &str, width: f32) -> Response {
    let edit = egui::TextEdit::singleline(text)
        .hint_text(name)
        .margin(Margin::symmetric(10, 7))
        .desired_width(width);
    ui.add(edit).accessible_name(name)
}

/// Says whether it was flipped.
pub fn switch(ui: &mut Ui, is_on: bool, name: &str) -> bool {
    let ((rect, response), palette) =
        (ui.allocate_exact_size(vec2(36.0, 20.0), Sense::click()), theme::of(ui));
    response.widget_info(|| WidgetInfo::selected(Role::CheckBox, true, is_on, name));
    let travel = ui.ctx().animate_bool(response.id, is_on);
    ui.painter().rect_filled(
        rect,
        10.0,
        if is_on {
            palette.accent
        } else {
            palette.weak.gamma_multiply(0.5)
        },
    );
    ui.painter().circle_filled(
        rect.left_center() + vec2(10.0 + 16.0 * travel, 0.0),
        7.5,
        Color32::WHITE,
    );
    focusable(ui, response).clicked()
}

/// One of a few, side by side. Gives the one that was newly chosen.
pub fn choice<T: Copy + PartialEq>(ui: &mut Ui, current: T, options: &[(T, &str)]) -> Option<T> {
    let (palette, font) = (theme::of(ui), egui::FontId::proportional(13.0));
    let labels: Vec<_> = options
        .iter()
        .map(|(_, name)| {
            ui.painter()
                .layout_no_wrap((*name).into(), font.clone(), Color32::PLACEHOLDER)
        })
        .collect();
    let width = labels.iter().map(|label| label.size().x + 22.0).sum::<f32>() + 4.0;
    let (whole, track) = ui.allocate_exact_size(vec2(width, CONTROL_HEIGHT), Sense::hover());
    ui.painter().rect_filled(whole, 8.0, palette.hover);
    let (mut corner, mut chosen) = (whole.min + vec2(2.0, 2.0), None);
    for (&(value, name), label) in options.iter().zip(labels) {
        let rect =
            egui::Rect::from_min_size(corner, vec2(label.size().x + 22.0, CONTROL_HEIGHT - 4.0));
        let response = ui.interact(rect, track.id.with(name), Sense::click());
        response
            .widget_info(|| WidgetInfo::selected(Role::RadioButton, true, value == current, name));
        if value == current {
            ui.painter().rect_filled(rect, 6.0, palette.card);
        }
        let ink = if value == current || response.hovered() {
            palette.text
        } else {
            palette.weak
        };
        ui.painter().galley(rect.center() - label.size() / 2.0, label, ink);
        chosen =
            chosen.or((focusable(ui, response).clicked() && value != current).then_some(value));
        corner = rect.right_top();
    }
    chosen
}

pub fn card<R>(ui: &mut Ui, content: impl FnOnce(&mut Ui) -> R) -> R {
    let palette = theme::of(ui);
    let frame = Frame::new()
        .fill(palette.card)
        .stroke(Stroke::new(1.0, palette.line))
        .corner_radius(10)
        .inner_margin(Margin::symmetric(16, 12));
    frame
        .show(ui, |ui| {
            ui.take_available_width();
            content(ui)
        })
        .inner
}

/// A title over a note, with controls at the right, which are added from right to left.
pub fn row<R>(
    ui: &mut Ui,
    lead: impl FnOnce(&mut Ui),
    title: &str,
    about: RichText,
    controls: impl FnOnce(&mut Ui) -> R,
) -> R {
    ui.allocate_ui_with_layout(
        vec2(ui.available_width(), 38.0),
        Layout::left_to_right(Align::Center),
        |ui| {
            lead(ui);
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                let outcome = controls(ui);
                ui.add_space(8.0);
                ui.with_layout(Layout::top_down(Align::Min), |ui| {
                    ui.spacing_mut().item_spacing.y = 2.0;
                    one_line(ui, strong(title));
                    ui.add(Label::new(about).wrap());
                });
                outcome
            })
            .inner
        },
    )
    .inner
}

pub fn section(ui: &mut Ui, title: &str) {
    ui.add_space(14.0);
    ui.label(strong(title).weak());
}

/// A tinted band with a sentence, and controls at its right.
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
    frame
        .show(ui, |ui| {
            ui.allocate_ui_with_layout(
                vec2(ui.available_width(), CONTROL_HEIGHT),
                Layout::right_to_left(Align::Center),
                |ui| {
                    let outcome = controls(ui);
                    ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
                        icon(ui, symbol, 16.0, colour);
                        ui.add(Label::new(text).wrap());
                    });
                    outcome
                },
            )
            .inner
        })
        .inner
}

pub fn empty(ui: &mut Ui, symbol: &str, title: &str, about: &str) {
    ui.vertical_centered(|ui| {
        ui.add_space(20.0);
        icon(ui, symbol, 28.0, theme::of(ui).weak);
        ui.label(strong(title));
        ui.label(note(about));
        ui.add_space(16.0);
    });
}

/// Lets the keyboard scroll the area that this is called in, while `has_focus`.
pub fn scroll_by_keys(ui: &Ui, has_focus: bool, page: f32) {
    use egui::Key::{End, Home, PageDown, PageUp};
    for (key, by) in [(PageDown, -page), (PageUp, page), (End, -1e9), (Home, 1e9)] {
        if has_focus && ui.input(|input| input.key_pressed(key)) {
            ui.scroll_with_delta_animation(vec2(0.0, by), egui::style::ScrollAnimation::none());
        }
    }
}
