//! Colours, type and icons.

use std::sync::Arc;

use adom_owner_api::Theme;
use eframe::egui::epaint::text::VariationCoords;
use eframe::egui::{
    self, Color32, FontData, FontDefinitions, FontFamily, FontId, Stroke, TextStyle,
    ThemePreference, vec2,
};

/// Characters of the icon font.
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

pub struct Palette {
    pub page: Color32,
    pub side: Color32,
    pub card: Color32,
    pub well: Color32,
    pub hover: Color32,
    pub line: Color32,
    pub text: Color32,
    pub weak: Color32,
    pub accent: Color32,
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

pub fn of(ui: &egui::Ui) -> &'static Palette {
    if ui.visuals().dark_mode { &DARK } else { &LIGHT }
}

pub fn strong(size: f32) -> FontId {
    FontId::new(size, FontFamily::Name("strong".into()))
}

pub fn icons(size: f32) -> FontId {
    FontId::new(size, FontFamily::Name("icons".into()))
}

pub fn choose(context: &egui::Context, theme: Theme) {
    let wanted = match theme {
        Theme::System => ThemePreference::System,
        Theme::Light => ThemePreference::Light,
        Theme::Dark => ThemePreference::Dark,
    };
    context.options_mut(|options| options.theme_preference = wanted);
}

pub fn install(context: &egui::Context) {
    context.set_fonts(fonts());
    context.options_mut(|options| options.fallback_theme = egui::Theme::Light);
    for (theme, palette) in [(egui::Theme::Light, &LIGHT), (egui::Theme::Dark, &DARK)] {
        context.style_mut_of(theme, |style| dress(style, palette));
    }
}

fn fonts() -> FontDefinitions {
    let mut fonts = FontDefinitions::default();
    let fallbacks = fonts
        .families
        .get(&FontFamily::Proportional)
        .cloned()
        .unwrap_or_default();
    let inter = |weight| {
        let mut font = FontData::from_static(include_bytes!("../assets/inter.ttf"));
        font.tweak.coords = VariationCoords::new([(b"wght", weight)]);
        font
    };
    for (name, family, font) in [
        ("regular", FontFamily::Proportional, inter(420.0)),
        ("strong", strong(0.0).family, inter(600.0)),
        ("icons", icons(0.0).family, FontData::from_static(include_bytes!("../assets/lucide.ttf"))),
    ] {
        fonts.font_data.insert(name.into(), Arc::new(font));
        fonts
            .families
            .insert(family, [vec![name.to_owned()], fallbacks.clone()].concat());
    }
    fonts
}

fn dress(style: &mut egui::Style, palette: &Palette) {
    style.text_styles.extend([
        (TextStyle::Small, FontId::proportional(12.0)),
        (TextStyle::Body, FontId::proportional(13.5)),
        (TextStyle::Button, FontId::proportional(13.5)),
        (TextStyle::Monospace, FontId::monospace(12.5)),
        (TextStyle::Heading, strong(20.0)),
    ]);
    style.interaction.selectable_labels = false;
    let spacing = &mut style.spacing;
    (spacing.item_spacing, spacing.button_padding, spacing.interact_size) =
        (vec2(8.0, 8.0), vec2(12.0, 6.0), vec2(30.0, 18.0));
    spacing.extra_text_line_spacing = 2.0;
    spacing.scroll = egui::style::ScrollStyle::thin();

    let visuals = &mut style.visuals;
    (visuals.panel_fill, visuals.window_fill, visuals.extreme_bg_color) =
        (palette.page, palette.card, palette.well);
    (visuals.text_edit_bg_color, visuals.weak_text_color) =
        (Some(palette.card), Some(palette.weak));
    (visuals.selection.bg_fill, visuals.selection.stroke) =
        (palette.accent.gamma_multiply(0.22), Stroke::new(1.5, palette.accent));
    (visuals.window_stroke, visuals.window_corner_radius) =
        (Stroke::new(1.0, palette.line), 10.into());
    // A blinking cursor would keep an idle window drawing.
    visuals.text_cursor.blink = false;
    let widgets = &mut visuals.widgets;
    for (state, fill) in [
        (&mut widgets.noninteractive, palette.card),
        (&mut widgets.inactive, palette.card),
        (&mut widgets.hovered, palette.hover),
        (&mut widgets.active, palette.hover),
        (&mut widgets.open, palette.hover),
    ] {
        (state.weak_bg_fill, state.bg_fill, state.corner_radius, state.expansion) =
            (fill, palette.line, 7.into(), 0.0);
        (state.bg_stroke, state.fg_stroke.color) = (Stroke::new(1.0, palette.line), palette.text);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn all_text_has_the_contrast_that_wcag_asks_for() {
        let luminance = |colour: Color32| {
            let linear = egui::Rgba::from(colour);
            0.2126 * linear.r() + 0.7152 * linear.g() + 0.0722 * linear.b() + 0.05
        };
        for p in [&LIGHT, &DARK] {
            let inks = [p.text, p.weak, p.accent, p.good, p.warn, p.bad];
            let pairs = inks
                .into_iter()
                .flat_map(|ink| [p.page, p.side, p.card, p.well].map(|paper| (ink, paper)));
            for (ink, paper) in pairs.chain([(p.on_accent, p.accent)]) {
                let ratio = luminance(ink) / luminance(paper);
                assert!(ratio.max(1.0 / ratio) >= 4.5, "{ink:?} on {paper:?}");
            }
        }
    }
}
