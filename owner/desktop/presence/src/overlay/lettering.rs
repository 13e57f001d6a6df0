//! Sets text in the system's fonts.

use anyhow::{Result, ensure};
use cosmic_text::{
    Align, Attrs, Buffer, Color, Ellipsize, EllipsizeHeightLimit, Family, FontSystem, Metrics,
    Shaping, SwashCache, Wrap,
};
use tiny_skia::{ColorU8, Pixmap, PremultipliedColorU8};
use unicode_properties::{EmojiStatus, UnicodeEmoji};
use unicode_segmentation::UnicodeSegmentation;

const LINE_SPACING: f32 = 1.3;
const TEXT_FAMILIES: [&str; 8] = [
    "Segoe UI",
    "Helvetica Neue",
    "Adwaita Sans",
    "Noto Sans",
    "Cantarell",
    "Ubuntu",
    "DejaVu Sans",
    "Arial",
];
const EMOJI_FAMILIES: [&str; 3] = ["Apple Color Emoji", "Segoe UI Emoji", "Noto Color Emoji"];
const EMOJI_SELECTOR: char = '\u{fe0f}';

/// Finds the fonts on first use.
#[derive(Default)]
pub struct Lettering(Option<FontSystem>);

/// Centred lines, ready to be drawn in white.
pub struct Paragraph<'a> {
    fonts: &'a mut FontSystem,
    buffer: Buffer,
    pub size: [f32; 2],
}

impl Lettering {
    /// Wraps to the room's width, and ends in an ellipsis where its height runs out.
    pub fn set(&mut self, text: &str, font_size: f32, room: [f32; 2]) -> Result<Paragraph<'_>> {
        let fonts = match self.0.take() {
            Some(fonts) => self.0.insert(fonts),
            None => self.0.insert(system_fonts()?),
        };
        let line_height = (font_size * LINE_SPACING).ceil().max(1.0);
        let most_lines = ((room[1] / line_height) as usize).max(1);
        let plain = Attrs::new().family(installed(fonts, &TEXT_FAMILIES));
        // Text fonts have colourless forms of many emoji, which would otherwise come first.
        let emoji = Attrs::new().family(installed(fonts, &EMOJI_FAMILIES));
        let spans = text
            .graphemes(true)
            .map(|sign| (sign, if is_emoji(sign) { &emoji } else { &plain }.clone()));

        let mut buffer = Buffer::new_empty(Metrics::new(font_size, line_height));
        buffer.set_wrap(Wrap::WordOrGlyph);
        buffer.set_ellipsize(Ellipsize::End(EllipsizeHeightLimit::Lines(most_lines)));
        buffer.set_size(Some(room[0].max(font_size)), Some(most_lines as f32 * line_height - 0.5));
        buffer.set_rich_text(spans, &plain, Shaping::Advanced, Some(Align::Center));
        buffer.shape_until_scroll(fonts, false);
        let width = buffer.layout_runs().map(|line| line.line_w).fold(0.0, f32::max);
        let lines = buffer.layout_runs().count().min(most_lines);
        Ok(Paragraph { fonts, buffer, size: [width.ceil(), lines as f32 * line_height] })
    }
}

impl Paragraph<'_> {
    pub fn draw_centred(mut self, picture: &mut Pixmap) {
        let (width, height) = (picture.width() as i32, picture.height() as i32);
        let left = ((width as f32 - self.buffer.size().0.unwrap_or_default()) / 2.0).round() as i32;
        let top = ((height as f32 - self.size[1]) / 2.0).round() as i32;
        let pixels = picture.pixels_mut();
        // A cache that lasted would grow with every size and script.
        self.buffer.draw(
            self.fonts,
            &mut SwashCache::new(),
            Color::rgb(255, 255, 255),
            |x, y, _, _, ink| {
                let (x, y) = (left + x, top + y);
                if (0..width).contains(&x) && (0..height).contains(&y) {
                    let pixel = &mut pixels[y as usize * width as usize + x as usize];
                    *pixel = over(ink, *pixel);
                }
            },
        );
    }
}

fn over(ink: Color, ground: PremultipliedColorU8) -> PremultipliedColorU8 {
    let ink = ColorU8::from_rgba(ink.r(), ink.g(), ink.b(), ink.a()).premultiply();
    let mix = |above: u8, below: u8| {
        above + (u16::from(below) * u16::from(255 - ink.alpha()) / 255) as u8
    };
    let (red, green) = (mix(ink.red(), ground.red()), mix(ink.green(), ground.green()));
    let (blue, alpha) = (mix(ink.blue(), ground.blue()), mix(ink.alpha(), ground.alpha()));
    PremultipliedColorU8::from_rgba(red, green, blue, alpha).unwrap_or(ground)
}

fn system_fonts() -> Result<FontSystem> {
    let fonts = FontSystem::new();
    ensure!(
        !fonts.db().is_empty(),
        "No font is installed. Install one, such as the package fonts-dejavu-core."
    );
    Ok(fonts)
}

fn installed(fonts: &FontSystem, wanted: &[&'static str]) -> Family<'static> {
    let families = || fonts.db().faces().flat_map(|face| &face.families);
    let found = wanted
        .iter()
        .find(|wanted| families().any(|(name, _)| name == *wanted));
    found.map_or(Family::SansSerif, |name| Family::Name(name))
}

fn is_emoji(sign: &str) -> bool {
    use EmojiStatus::*;
    sign.chars().any(|character| {
        character == EMOJI_SELECTOR
            || matches!(
                character.emoji_status(),
                EmojiPresentation
                    | EmojiPresentationAndModifierBase
                    | EmojiPresentationAndEmojiComponent
                    | EmojiPresentationAndModifierAndEmojiComponent
            )
    })
}
