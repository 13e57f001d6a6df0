//! Draws the pictures of a caption, the cursor's arrow and the cursor's label.
//!
//! A [`Canvas`] is the pixels that are drawn for one monitor. Its `scale` is the number of those
//! *drawn* pixels in a *logical* pixel, the unit in which things look the same size on every
//! monitor. The constants' lengths are in logical pixels unless they say otherwise.

use adom_protocol::presence::Caption;
use anyhow::{Context, Result};
use tiny_skia::{BlendMode, LineJoin, Paint, PathBuilder, Pixmap, Stroke, Transform};

use super::layout::{Canvas, Size};
use super::typesetter::{Paragraph, Typesetter};
use crate::paint::{Rgba, RoundedRect, TEAL, WHITE, fill, solid};
use crate::text;

const CAPTION_BACKGROUND: Rgba = [0x1c, 0x20, 0x24, 0xf0];
/// A lighter grey, which sets a caption off from a dark window.
const CAPTION_BORDER: Rgba = [0x55, 0x5b, 0x61, 0xf0];
const MAX_CAPTION_CHARACTERS: usize = 2000;
/// The smallest font of a caption, in drawn pixels.
const MIN_CAPTION_FONT_SIZE: f32 = 4.0;

const MAX_LABEL_CHARACTERS: usize = 80;
const MAX_LABEL_WIDTH: f32 = 320.0;
const LABEL_FONT_SIZE: f32 = 13.0;

/// The corners of the arrow, clockwise from its tip.
const ARROW_CORNERS: [[f32; 2]; 4] = [[0.0, 0.0], [17.0, 13.5], [8.0, 15.0], [2.0, 21.5]];
const ARROW_BORDER_WIDTH: f32 = 1.5;
const ARROW_PICTURE_SIDE: f32 = 26.0;

/// The picture of the cursor.
pub struct Arrow {
    pub picture: Pixmap,
    /// How many pixels the tip lies from the picture's top and left edges.
    pub tip_inset: i32,
}

/// The look of a rounded box with text in it. Its lengths are in drawn pixels.
struct BoxStyle {
    /// The space on each side of the text.
    padding: Size,
    corner_radius: f32,
    border_width: f32,
    border: Rgba,
    background: Rgba,
}

/// Draws a caption, wrapped and shortened to fit the canvas.
pub fn caption(typesetter: &mut Typesetter, caption: &Caption, canvas: &Canvas) -> Result<Pixmap> {
    let usable = canvas.usable_size();
    let wanted_font_size = f32::from(caption.font_size) * canvas.scale;
    // A font of a third of the shorter side leaves room for a line of text with its padding.
    let max_font_size = usable.width.min(usable.height) / 3.0;
    let font_size = wanted_font_size.min(max_font_size).max(MIN_CAPTION_FONT_SIZE);

    let padding = Size { width: (font_size * 0.75).floor(), height: (font_size * 0.4).floor() };
    let max_text_size = Size {
        width: (usable.width - 2.0 * padding.width).floor(),
        height: (usable.height - 2.0 * padding.height).floor(),
    };
    let text = text::plain(&caption.text, MAX_CAPTION_CHARACTERS);
    let paragraph = typesetter.lay_out(text.trim(), font_size, max_text_size)?;

    let style = BoxStyle {
        padding,
        corner_radius: font_size * 0.5,
        border_width: hairline_width(canvas),
        border: CAPTION_BORDER,
        background: CAPTION_BACKGROUND,
    };
    text_box(paragraph, &style)
}

/// Draws the cursor's label, a pill with one line of text.
pub fn label(typesetter: &mut Typesetter, label: &str, canvas: &Canvas) -> Result<Pixmap> {
    let font_size = LABEL_FONT_SIZE * canvas.scale;
    let max_width = canvas.usable_size().width.min(MAX_LABEL_WIDTH * canvas.scale);
    // A height of 0 gives exactly one line, which is the least that the typesetter lays out.
    let max_text_size = Size { width: max_width, height: 0.0 };
    let text = text::one_line(label, MAX_LABEL_CHARACTERS);
    let paragraph = typesetter.lay_out(text.trim(), font_size, max_text_size)?;

    let style = BoxStyle {
        padding: Size { width: font_size * 0.8, height: font_size * 0.3 },
        // The radius is cut to half the box's height, which makes a pill.
        corner_radius: f32::MAX,
        border_width: hairline_width(canvas),
        border: WHITE,
        background: TEAL,
    };
    text_box(paragraph, &style)
}

/// Draws the cursor, a teal arrow with a white border, at `scale` drawn pixels per logical pixel.
pub fn arrow(scale: f32) -> Result<Arrow> {
    let side = (ARROW_PICTURE_SIDE * scale).ceil() as u32;
    let mut picture = Pixmap::new(side, side).context("The monitor has no scale.")?;

    // A path begins at (0, 0), which is the arrow's tip.
    let mut outline = PathBuilder::new();
    for [x, y] in ARROW_CORNERS {
        outline.line_to(x, y);
    }
    outline.close();
    let outline = outline.finish().context("The pointer has no shape.")?;

    // The stroke is centred on the outline, and the fill then covers its inner half.
    let border = Stroke {
        width: 2.0 * ARROW_BORDER_WIDTH,
        line_join: LineJoin::Round,
        ..Stroke::default()
    };
    let inset = (ARROW_BORDER_WIDTH * scale).ceil();
    let transform = Transform::from_translate(inset, inset).pre_scale(scale, scale);
    picture.stroke_path(&outline, &solid(WHITE), &border, transform, None);
    fill(&mut picture, Some(outline), &solid(TEAL), transform);
    Ok(Arrow { picture, tip_inset: inset as i32 })
}

/// Returns the width of one logical pixel, rounded to whole drawn pixels.
fn hairline_width(canvas: &Canvas) -> f32 {
    canvas.scale.round().max(1.0)
}

fn text_box(paragraph: Paragraph, style: &BoxStyle) -> Result<Pixmap> {
    let width = (paragraph.size.width + 2.0 * style.padding.width).round();
    let height = (paragraph.size.height + 2.0 * style.padding.height).round();
    let mut picture = Pixmap::new(width as u32, height as u32).context("The text has no size.")?;

    let outer = RoundedRect { left: 0.0, top: 0.0, width, height, radius: style.corner_radius };
    let inner = RoundedRect {
        left: style.border_width,
        top: style.border_width,
        width: width - 2.0 * style.border_width,
        height: height - 2.0 * style.border_width,
        radius: style.corner_radius - style.border_width,
    };
    overwrite(&mut picture, outer, style.border);
    overwrite(&mut picture, inner, style.background);
    paragraph.draw_centred(&mut picture);
    Ok(picture)
}

/// Fills a shape without blending, so that a translucent colour hides the one below it.
fn overwrite(picture: &mut Pixmap, shape: RoundedRect, colour: Rgba) {
    let paint = Paint { blend_mode: BlendMode::Source, ..solid(colour) };
    fill(picture, shape.path(), &paint, Transform::identity());
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::overlay::layout::tests::canvas;

    /// Draws a caption for the test canvas, which is 1000 by 800 pixels.
    fn draw(typesetter: &mut Typesetter, text: &str, font_size: u16, scale: f64) -> Pixmap {
        let wanted = Caption { id: String::new(), text: text.into(), font_size, middle: [0.5; 2] };
        caption(typesetter, &wanted, &canvas(0, scale)).unwrap()
    }

    #[test]
    fn a_caption_grows_with_the_scale_and_wraps() {
        let typesetter = &mut Typesetter::default();
        let single = draw(typesetter, "Routing", 20, 1.0);
        let double = draw(typesetter, "Routing", 20, 2.0);
        let rounding_error = 3;
        assert!(
            double.width().abs_diff(2 * single.width()) <= rounding_error,
            "{single:?} {double:?}"
        );
        assert_eq!(double.height(), 2 * single.height());

        let long = draw(typesetter, &"Routing ".repeat(20), 20, 1.0);
        assert!(long.height() > single.height());
    }

    #[test]
    fn any_text_at_any_size_fits_the_monitor() {
        let typesetter = &mut Typesetter::default();
        // The canvas keeps a margin of 16 pixels free along each edge.
        let max_width = 1000 - 2 * 16;
        let max_height = 800 - 2 * 16;
        let texts = [
            "x".repeat(9000),
            "a\n".repeat(500),
            "שלום\u{2029}a\u{1c}مرحبا\0 你好 👩‍🔧 ".repeat(30),
            "\0".into(),
        ];
        for text in texts {
            for font_size in [0, 40, u16::MAX] {
                let picture = draw(typesetter, &text, font_size, 1.0);
                assert!(picture.width() <= max_width, "{picture:?} at {font_size}");
                assert!(picture.height() <= max_height, "{picture:?} at {font_size}");
            }
            let picture = label(typesetter, &text, &canvas(0, 1.0)).unwrap();
            assert!(picture.height() < 30, "a label has only one line");
        }
    }
}
