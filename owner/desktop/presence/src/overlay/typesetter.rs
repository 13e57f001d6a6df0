//! Lays out and draws text in the system's fonts.

use anyhow::{Result, ensure};
use cosmic_text::{
    Align, Attrs, Buffer, Color, Ellipsize, EllipsizeHeightLimit, Family, FontSystem, Metrics,
    Shaping, SwashCache, Wrap,
};
use tiny_skia::{ColorU8, Pixmap, PremultipliedColorU8};
use unicode_properties::{EmojiStatus, UnicodeEmoji};
use unicode_segmentation::UnicodeSegmentation;

use super::layout::Size;

/// The height of a line, as a multiple of the font size.
const LINE_SPACING: f32 = 1.3;
const TEXT_COLOUR: Color = Color::rgb(255, 255, 255);
/// The font families for text, best first.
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
/// The font families for emoji, best first.
const EMOJI_FAMILIES: [&str; 3] = ["Apple Color Emoji", "Segoe UI Emoji", "Noto Color Emoji"];
/// The variation selector that asks for the character before it to be shown as an emoji.
const EMOJI_SELECTOR: char = '\u{fe0f}';

/// Lays out paragraphs. It loads the system's fonts for the first one, and keeps them.
#[derive(Default)]
pub struct Typesetter {
    fonts: Option<FontSystem>,
}

/// Centred lines of text that are ready to be drawn.
pub struct Paragraph<'a> {
    fonts: &'a mut FontSystem,
    buffer: Buffer,
    /// The width of the longest line, and the height of all lines.
    pub size: Size,
}

impl Typesetter {
    /// Wraps text to the width of `max_size`, and ends it in an ellipsis where the height runs out.
    ///
    /// There is always room for one line, however small the height.
    pub fn lay_out(&mut self, text: &str, font_size: f32, max_size: Size) -> Result<Paragraph<'_>> {
        let fonts = self.fonts()?;
        let line_height = (font_size * LINE_SPACING).ceil().max(1.0);
        let max_lines = ((max_size.height / line_height) as usize).max(1);

        let mut buffer = Buffer::new_empty(Metrics::new(font_size, line_height));
        buffer.set_wrap(Wrap::WordOrGlyph);
        buffer.set_ellipsize(Ellipsize::End(EllipsizeHeightLimit::Lines(max_lines)));
        let buffer_width = max_size.width.max(font_size);
        // Half a pixel is taken off to keep out the next line, whose top would otherwise lie
        // exactly on the buffer's edge.
        let buffer_height = max_lines as f32 * line_height - 0.5;
        buffer.set_size(Some(buffer_width), Some(buffer_height));
        set_text(&mut buffer, fonts, text);
        let prune_hidden_lines = false;
        buffer.shape_until_scroll(fonts, prune_hidden_lines);

        let width = buffer.layout_runs().map(|line| line.line_w).fold(0.0, f32::max);
        let line_count = buffer.layout_runs().count().min(max_lines);
        let size = Size { width: width.ceil(), height: line_count as f32 * line_height };
        Ok(Paragraph { fonts, buffer, size })
    }

    fn fonts(&mut self) -> Result<&mut FontSystem> {
        let fonts = match self.fonts.take() {
            Some(fonts) => fonts,
            None => load_system_fonts()?,
        };
        Ok(self.fonts.insert(fonts))
    }
}

impl Paragraph<'_> {
    /// Draws the text in white over the middle of a picture.
    pub fn draw_centred(mut self, picture: &mut Pixmap) {
        // The lines are centred within the buffer's width, which may exceed the picture's.
        let (buffer_width, _) = self.buffer.size();
        let left = (picture.width() as f32 - buffer_width.unwrap_or_default()) / 2.0;
        let top = (picture.height() as f32 - self.size.height) / 2.0;
        let left = left.round() as i32;
        let top = top.round() as i32;

        // The cache is new for each drawing, because a lasting one would grow with every font size
        // and script.
        let mut glyph_cache = SwashCache::new();
        self.buffer.draw(
            self.fonts,
            &mut glyph_cache,
            TEXT_COLOUR,
            |x, y, _width, _height, colour| {
                draw_pixel(picture, left + x, top + y, colour);
            },
        );
    }
}

fn load_system_fonts() -> Result<FontSystem> {
    let fonts = FontSystem::new();
    ensure!(
        !fonts.db().is_empty(),
        "No font is installed. Install one, such as the package fonts-dejavu-core."
    );
    Ok(fonts)
}

/// Fills the buffer with centred text, whose emoji are in an emoji font.
fn set_text(buffer: &mut Buffer, fonts: &FontSystem, text: &str) {
    let text_font = Attrs::new().family(first_installed(fonts, &TEXT_FAMILIES));
    // The emoji font has to be named, or the text font's colourless emoji would be used.
    let emoji_font = Attrs::new().family(first_installed(fonts, &EMOJI_FAMILIES));

    let extended_clusters = true;
    let spans = text.graphemes(extended_clusters).map(|grapheme| {
        let font = if is_emoji(grapheme) { &emoji_font } else { &text_font };
        (grapheme, font.clone())
    });
    buffer.set_rich_text(spans, &text_font, Shaping::Advanced, Some(Align::Center));
}

/// Returns the first of these font families that is installed, or else any without serifs.
fn first_installed(fonts: &FontSystem, families: &[&'static str]) -> Family<'static> {
    match families.iter().find(|family| is_installed(fonts, family)) {
        Some(family) => Family::Name(family),
        None => Family::SansSerif,
    }
}

fn is_installed(fonts: &FontSystem, family: &str) -> bool {
    let mut installed = fonts.db().faces().flat_map(|face| &face.families);
    installed.any(|(name, _language)| name == family)
}

fn is_emoji(grapheme: &str) -> bool {
    grapheme.contains(EMOJI_SELECTOR) || grapheme.chars().any(is_emoji_by_default)
}

fn is_emoji_by_default(character: char) -> bool {
    matches!(
        character.emoji_status(),
        EmojiStatus::EmojiPresentation
            | EmojiStatus::EmojiPresentationAndModifierBase
            | EmojiStatus::EmojiPresentationAndEmojiComponent
            | EmojiStatus::EmojiPresentationAndModifierAndEmojiComponent
    )
}

/// Blends a colour over one pixel, unless that lies outside the picture.
fn draw_pixel(picture: &mut Pixmap, x: i32, y: i32, colour: Color) {
    let width = picture.width() as i32;
    let height = picture.height() as i32;
    if (0..width).contains(&x) && (0..height).contains(&y) {
        let pixel = &mut picture.pixels_mut()[y as usize * width as usize + x as usize];
        *pixel = blend(colour, *pixel);
    }
}

/// Composites a colour over a background, by the usual "source over" rule.
fn blend(colour: Color, background: PremultipliedColorU8) -> PremultipliedColorU8 {
    let source = ColorU8::from_rgba(colour.r(), colour.g(), colour.b(), colour.a()).premultiply();
    let transparency = u16::from(255 - source.alpha());
    let mix = |above: u8, below: u8| above + (u16::from(below) * transparency / 255) as u8;

    let red = mix(source.red(), background.red());
    let green = mix(source.green(), background.green());
    let blue = mix(source.blue(), background.blue());
    let alpha = mix(source.alpha(), background.alpha());
    PremultipliedColorU8::from_rgba(red, green, blue, alpha).unwrap_or(background)
}
