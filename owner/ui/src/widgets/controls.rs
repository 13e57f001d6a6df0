//! Buttons, fields and switches. Each works from the keyboard, and has a name for screen readers.

use eframe::egui::style::ScrollAnimation;
use eframe::egui::{
    self, Atom, Button, Color32, Key, Margin, Rect, Response, Role, Sense, Stroke, StrokeKind, Ui,
    WidgetInfo, vec2,
};

use super::labels::{note, strong};
use crate::theme;

/// The height of a button or a field.
pub const CONTROL_HEIGHT: f32 = 30.0;

const SWITCH_SIZE: egui::Vec2 = egui::vec2(36.0, 20.0);

/// A scroll by this much reaches the end of any list.
const ALL_THE_WAY: f32 = 1e9;

/// Draws a ring round a widget while it has the keyboard focus, and scrolls to the widget when it
/// gains the focus.
pub fn focusable(ui: &Ui, response: Response) -> Response {
    if response.has_focus() {
        let ring = Stroke::new(2.0, theme::of(ui).accent);
        ui.painter()
            .rect_stroke(response.rect.expand(1.0), 8.0, ring, StrokeKind::Outside);
    }
    if response.gained_focus() {
        response.scroll_to_me(None);
    }
    response
}

/// Shows an ordinary button.
pub fn button(ui: &mut Ui, text: &str) -> Response {
    let centred = (Atom::grow(), text, Atom::grow());
    add_button(ui, Button::new(centred))
}

/// Shows the button that the owner most likely wants, in the accent colour.
pub fn primary(ui: &mut Ui, text: &str) -> Response {
    let palette = theme::of(ui);
    let centred = (Atom::grow(), strong(text).color(palette.on_accent), Atom::grow());
    let outline = Stroke::new(1.0, palette.accent);
    add_button(ui, Button::new(centred).fill(palette.accent).stroke(outline))
}

/// Shows a button that gives much away, in the colour of a warning.
pub fn danger(ui: &mut Ui, text: &str) -> Response {
    let colour = theme::of(ui).bad;
    let centred = (Atom::grow(), strong(text).color(colour), Atom::grow());
    add_button(ui, Button::new(centred).stroke(Stroke::new(1.0, colour)))
}

/// Shows a button that should not draw the eye, as small underlined text.
pub fn quiet_button(ui: &mut Ui, text: &str) -> Response {
    let response = ui.add(Button::new(note(text).underline()).frame(false));
    focusable(ui, response)
}

/// Shows a [`primary`] button that is greyed out unless `is_enabled`.
pub fn primary_if(ui: &mut Ui, is_enabled: bool, text: &str) -> Response {
    ui.add_enabled_ui(is_enabled, |ui| primary(ui, text)).inner
}

fn add_button(ui: &mut Ui, button: Button<'_>) -> Response {
    let button = button
        .gap(0.0)
        .min_size(vec2(64.0, CONTROL_HEIGHT))
        .wrap_mode(egui::TextWrapMode::Extend);
    let response = ui.add(button);
    focusable(ui, response)
}

/// Shows a field for one line of text. `name` is its placeholder and its spoken name.
pub fn field(ui: &mut Ui, text: &mut String, name: &str, width: f32) -> Response {
    ui.add(text_edit(text, name, width)).accessible_name(name)
}

/// Shows a [`field`] whose text is masked, on the screen and to screen readers.
pub fn password_field(ui: &mut Ui, text: &mut String, name: &str, width: f32) -> Response {
    ui.add(text_edit(text, name, width).password(true))
        .accessible_name(name)
}

fn text_edit<'a>(text: &'a mut String, placeholder: &str, width: f32) -> egui::TextEdit<'a> {
    egui::TextEdit::singleline(text)
        .hint_text(placeholder.to_owned())
        .margin(Margin::symmetric(10, 7))
        .desired_width(width)
}

/// Says whether the owner has just pressed Enter in a field.
pub fn is_submitted(ui: &Ui, field: &Response) -> bool {
    field.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter))
}

/// Shows an on-off switch. The caller flips its own state when the switch is clicked.
pub fn switch(ui: &mut Ui, is_on: bool, name: &str) -> Response {
    let (rect, response) = ui.allocate_exact_size(SWITCH_SIZE, Sense::click());
    let is_enabled = true;
    response.widget_info(|| WidgetInfo::selected(Role::CheckBox, is_enabled, is_on, name));

    let palette = theme::of(ui);
    let track_colour = if is_on {
        palette.accent
    } else {
        palette.weak.gamma_multiply(0.5)
    };
    let end_radius = SWITCH_SIZE.y / 2.0;
    ui.painter().rect_filled(rect, end_radius, track_colour);

    // This goes from 0 to 1 as the knob slides from off to on.
    let progress = ui.ctx().animate_bool(response.id, is_on);
    let slide_length = SWITCH_SIZE.x - 2.0 * end_radius;
    let knob = rect.left_center() + vec2(end_radius + slide_length * progress, 0.0);
    ui.painter().circle_filled(knob, 7.5, Color32::WHITE);
    focusable(ui, response)
}

/// Shows a few labelled options side by side, and sets `current` to the one that is clicked.
pub fn choice<T: Copy + PartialEq>(ui: &mut Ui, current: &mut T, options: &[(T, &str)]) {
    const LABEL_PADDING: f32 = 22.0;
    const BORDER: f32 = 2.0;

    let palette = theme::of(ui);
    let mut labels = Vec::new();
    let mut width = 2.0 * BORDER;
    for &(_, name) in options {
        let font = egui::FontId::proportional(13.0);
        let label = ui.painter().layout_no_wrap(name.into(), font, Color32::PLACEHOLDER);
        width += label.size().x + LABEL_PADDING;
        labels.push(label);
    }
    let (track_rect, track) = ui.allocate_exact_size(vec2(width, CONTROL_HEIGHT), Sense::hover());
    ui.painter().rect_filled(track_rect, 8.0, palette.hover);

    // A click changes `current` inside the loop, but one frame must show only one option as chosen.
    let shown_as_chosen = *current;
    let mut corner = track_rect.min + vec2(BORDER, BORDER);
    for (&(value, name), label) in options.iter().zip(labels) {
        let is_chosen = value == shown_as_chosen;
        let size = vec2(label.size().x + LABEL_PADDING, CONTROL_HEIGHT - 2.0 * BORDER);
        let rect = Rect::from_min_size(corner, size);
        corner = rect.right_top();

        let response = ui.interact(rect, track.id.with(name), Sense::click());
        let is_enabled = true;
        response
            .widget_info(|| WidgetInfo::selected(Role::RadioButton, is_enabled, is_chosen, name));
        if is_chosen {
            ui.painter().rect_filled(rect, 6.0, palette.card);
        }
        let colour = if is_chosen || response.hovered() {
            palette.text
        } else {
            palette.weak
        };
        ui.painter().galley(rect.center() - label.size() / 2.0, label, colour);
        if focusable(ui, response).clicked() {
            *current = value;
        }
    }
}

/// Lets Page Up, Page Down, Home and End move the scroll area that this is called in.
pub fn scroll_by_keys(ui: &Ui, page_height: f32) {
    // Each distance is how far the content moves down, so scrolling down is negative.
    let moves = [
        (Key::PageDown, -page_height),
        (Key::PageUp, page_height),
        (Key::End, -ALL_THE_WAY),
        (Key::Home, ALL_THE_WAY),
    ];
    for (key, distance) in moves {
        if ui.input(|input| input.key_pressed(key)) {
            ui.scroll_with_delta_animation(vec2(0.0, distance), ScrollAnimation::none());
        }
    }
}
