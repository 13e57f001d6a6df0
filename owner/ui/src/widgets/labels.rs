//! Text and pictures, which take no input.

use eframe::egui::{self, Align2, Color32, Label, Response, RichText, Sense, Ui, vec2};

use crate::theme;

/// Makes bold text, for a title.
pub fn strong(text: impl Into<String>) -> RichText {
    RichText::new(text).font(theme::strong(13.5))
}

/// Makes small, faint text, for an explanation.
pub fn note(text: impl Into<String>) -> RichText {
    RichText::new(text).size(12.5).weak()
}

/// Shows text on one line, with an ellipsis if it does not fit.
pub fn one_line(ui: &mut Ui, text: RichText) -> Response {
    ui.add(Label::new(text).truncate())
}

/// Shows one of [`theme::icon`]. It is only painted, so that a screen reader passes over it.
pub fn icon(ui: &mut Ui, symbol: &str, size: f32, colour: Color32) {
    let (rect, _) = ui.allocate_exact_size(vec2(size, size), Sense::hover());
    ui.painter()
        .text(rect.center(), Align2::CENTER_CENTER, symbol, theme::icons(size), colour);
}

/// Shows a status light.
pub fn dot(ui: &mut Ui, colour: Color32) {
    let (rect, _) = ui.allocate_exact_size(vec2(10.0, 10.0), Sense::hover());
    ui.painter().circle_filled(rect.center(), 4.5, colour);
}

/// Shows the application's icon, as a square with sides of `size`.
pub fn logo(ui: &mut Ui, size: f32) {
    let pixels = (size * ui.pixels_per_point()) as u32;
    let texture = logo_texture(ui, pixels);
    let (rect, _) = ui.allocate_exact_size(vec2(size, size), Sense::hover());
    egui::Image::new(&texture).paint_at(ui, rect);
}

/// Returns the icon at a size in pixels. Each size is drawn once, and then kept.
fn logo_texture(ui: &Ui, pixels: u32) -> egui::TextureHandle {
    let id = egui::Id::unique(("logo", pixels));
    if let Some(kept) = ui.data(|data| data.get_temp(id)) {
        return kept;
    }
    let rgba = adom_presence::app_icon(pixels);
    let image = egui::ColorImage::from_rgba_unmultiplied([pixels as usize; 2], &rgba);
    let texture = ui.ctx().load_texture("logo", image, egui::TextureOptions::LINEAR);
    ui.data_mut(|data| data.insert_temp(id, texture.clone()));
    texture
}
