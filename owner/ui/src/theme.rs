//! The windows' colours, fonts and icons, in a light and a dark theme.

use std::sync::Arc;

use adom_owner_api::Theme;
use eframe::egui::epaint::text::VariationCoords;
use eframe::egui::{
    self, Color32, FontData, FontDefinitions, FontFamily, FontId, Stroke, TextStyle,
    ThemePreference, vec2,
};

const STRONG_FONT: &str = "strong";
const ICON_FONT: &str = "icons";

/// The icons, each a character of the font that [`icons`] returns.
pub mod icon {
    pub const ACTIVITY: &str = "\u{e038}";
    pub const BLOCKS: &str = "\u{e4fa}";
    pub const CHECK: &str = "\u{e06c}";
    pub const CLOSE: &str = "\u{e1b2}";
    pub const EYE: &str = "\u{e0ba}";
    pub const FOLDER: &str = "\u{e0d7}";
    pub const HAND: &str = "\u{e1d7}";
    pub const KEY: &str = "\u{e4a3}";
    pub const LINK: &str = "\u{e102}";
    pub const PAUSE: &str = "\u{e12e}";
    pub const PLAY: &str = "\u{e13c}";
    pub const SETTINGS: &str = "\u{e154}";
    pub const SHIELD: &str = "\u{e1ff}";
    pub const WARNING: &str = "\u{e193}";
}

/// The colours of one theme.
pub struct Palette {
    /// The background of a window.
    pub page: Color32,
    /// The background of the sidebar.
    pub side: Color32,
    /// The background of a card, a button or a field.
    pub card: Color32,
    /// The background of a script or a log.
    pub well: Color32,
    /// The background of whatever is under the pointer.
    pub hover: Color32,
    /// Borders and separators.
    pub line: Color32,
    pub text: Color32,
    /// Text that matters less.
    pub weak: Color32,
    /// The main button and the focus ring.
    pub accent: Color32,
    /// Text on the main button.
    pub on_accent: Color32,
    pub good: Color32,
    pub warn: Color32,
    pub bad: Color32,
}

const fn rgb(value: u32) -> Color32 {
    Color32::from_rgb((value >> 16) as u8, (value >> 8) as u8, value as u8)
}

const LIGHT: Palette = Palette {
    page: rgb(0xfafbfb),
    side: rgb(0xf0f2f3),
    card: rgb(0xffffff),
    well: rgb(0xf3f5f6),
    hover: rgb(0xe4e8ea),
    line: rgb(0xdadfe2),
    text: rgb(0x182024),
    weak: rgb(0x59656c),
    accent: rgb(0x0b7a74),
    on_accent: rgb(0xffffff),
    good: rgb(0x177a42),
    warn: rgb(0x935700),
    bad: rgb(0xbf2f2a),
};
const DARK: Palette = Palette {
    page: rgb(0x171a1c),
    side: rgb(0x111315),
    card: rgb(0x202427),
    well: rgb(0x121416),
    hover: rgb(0x2b3135),
    line: rgb(0x343b40),
    text: rgb(0xe9edef),
    weak: rgb(0x9ba7ae),
    accent: rgb(0x3cc4ba),
    on_accent: rgb(0x06201e),
    good: rgb(0x5bcf8b),
    warn: rgb(0xf0b452),
    bad: rgb(0xff8a82),
};

/// Returns the colours of the theme that is in use.
pub fn of(ui: &egui::Ui) -> &'static Palette {
    if ui.visuals().dark_mode { &DARK } else { &LIGHT }
}

/// Returns the bold font at a size.
pub fn strong(size: f32) -> FontId {
    FontId::new(size, FontFamily::Name(STRONG_FONT.into()))
}

/// Returns the icon font at a size.
pub fn icons(size: f32) -> FontId {
    FontId::new(size, FontFamily::Name(ICON_FONT.into()))
}

/// Switches to the theme that the owner prefers.
pub fn choose(context: &egui::Context, theme: Theme) {
    let wanted = match theme {
        Theme::System => ThemePreference::System,
        Theme::Light => ThemePreference::Light,
        Theme::Dark => ThemePreference::Dark,
    };
    context.options_mut(|options| options.theme_preference = wanted);
}

/// Sets up the fonts and both themes for a new window.
pub fn install(context: &egui::Context) {
    context.set_fonts(fonts());
    context.options_mut(|options| options.fallback_theme = egui::Theme::Light);
    context.style_mut_of(egui::Theme::Light, |style| apply(style, &LIGHT));
    context.style_mut_of(egui::Theme::Dark, |style| apply(style, &DARK));
}

fn fonts() -> FontDefinitions {
    let mut fonts = FontDefinitions::default();
    // egui's own fonts stay, for the characters that ours lack.
    let fallbacks = fonts
        .families
        .get(&FontFamily::Proportional)
        .cloned()
        .unwrap_or_default();
    let mut add = |name: &str, family: FontFamily, font: FontData| {
        fonts.font_data.insert(name.into(), Arc::new(font));
        let mut in_order = vec![name.to_owned()];
        in_order.extend_from_slice(&fallbacks);
        fonts.families.insert(family, in_order);
    };

    let lucide = FontData::from_static(include_bytes!("../assets/lucide.ttf"));
    add("regular", FontFamily::Proportional, inter(420.0));
    add(STRONG_FONT, FontFamily::Name(STRONG_FONT.into()), inter(600.0));
    add(ICON_FONT, FontFamily::Name(ICON_FONT.into()), lucide);
    fonts
}

/// Returns the Inter font at a weight.
fn inter(weight: f32) -> FontData {
    let mut font = FontData::from_static(include_bytes!("../assets/inter.ttf"));
    font.tweak.coords = VariationCoords::new([(b"wght", weight)]);
    font
}

fn apply(style: &mut egui::Style, palette: &Palette) {
    style.text_styles.extend([
        (TextStyle::Small, FontId::proportional(12.0)),
        (TextStyle::Body, FontId::proportional(13.5)),
        (TextStyle::Button, FontId::proportional(13.5)),
        (TextStyle::Monospace, FontId::monospace(12.5)),
        (TextStyle::Heading, strong(20.0)),
    ]);
    style.interaction.selectable_labels = false;

    style.spacing.item_spacing = vec2(8.0, 8.0);
    style.spacing.button_padding = vec2(12.0, 6.0);
    style.spacing.interact_size = vec2(30.0, 18.0);
    style.spacing.extra_text_line_spacing = 2.0;
    style.spacing.scroll = egui::style::ScrollStyle::thin();

    apply_colours(&mut style.visuals, palette);
    // A blinking cursor would keep an idle window drawing.
    style.visuals.text_cursor.blink = false;
}

fn apply_colours(visuals: &mut egui::Visuals, palette: &Palette) {
    let border = Stroke::new(1.0, palette.line);
    visuals.panel_fill = palette.page;
    visuals.window_fill = palette.card;
    visuals.window_stroke = border;
    visuals.window_corner_radius = 10.into();
    visuals.extreme_bg_color = palette.well;
    visuals.text_edit_bg_color = Some(palette.card);
    visuals.weak_text_color = Some(palette.weak);
    visuals.selection.bg_fill = palette.accent.gamma_multiply(0.22);
    visuals.selection.stroke = Stroke::new(1.5, palette.accent);

    let widgets = &mut visuals.widgets;
    for (state, fill) in [
        (&mut widgets.noninteractive, palette.card),
        (&mut widgets.inactive, palette.card),
        (&mut widgets.hovered, palette.hover),
        (&mut widgets.active, palette.hover),
        (&mut widgets.open, palette.hover),
    ] {
        state.weak_bg_fill = fill;
        state.bg_fill = palette.line;
        state.bg_stroke = border;
        state.fg_stroke.color = palette.text;
        state.corner_radius = 7.into();
        state.expansion = 0.0;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns the relative luminance, as the web's accessibility guidelines (WCAG) define it.
    fn luminance(colour: Color32) -> f32 {
        let linear = egui::Rgba::from(colour);
        0.2126 * linear.r() + 0.7152 * linear.g() + 0.0722 * linear.b()
    }

    #[track_caller]
    fn assert_readable(text: Color32, background: Color32) {
        let lighter = luminance(text).max(luminance(background));
        let darker = luminance(text).min(luminance(background));
        // The formula is WCAG's, and its level AA asks for a contrast of at least 4.5 for text.
        let contrast = (lighter + 0.05) / (darker + 0.05);
        assert!(contrast >= 4.5, "{text:?} on {background:?}");
    }

    #[test]
    fn all_text_has_the_contrast_that_wcag_asks_for() {
        for theme in [&LIGHT, &DARK] {
            for text in [theme.text, theme.weak, theme.accent, theme.good, theme.warn, theme.bad] {
                for background in [theme.page, theme.side, theme.card, theme.well] {
                    assert_readable(text, background);
                }
            }
            assert_readable(theme.on_accent, theme.accent);
        }
    }
}
