//! How captions and the pointer look. Lengths are in logical pixels.

use adom_protocol::presence::Caption;
use anyhow::{Context, Result};
use tiny_skia::{LineJoin, PathBuilder, Pixmap, Stroke, Transform};

use super::Canvas;
use super::lettering::{Lettering, Paragraph};
use crate::paint::{TEAL, WHITE, fill, rounded_box, solid};
use crate::text;

const CHARCOAL: [u8; 4] = [0x1c, 0x20, 0x24, 0xf0];
/// Sets a caption off from a dark window.
const CAPTION_RIM: [u8; 4] = [0x55, 0x5b, 0x61, 0xf0];
const LONGEST_CAPTION: usize = 2000;
const LONGEST_LABEL: usize = 80;
const LABEL_FONT_SIZE: f32 = 13.0;
const WIDEST_LABEL: f32 = 320.0;
/// From the tip, clockwise.
const ARROW: [[f32; 2]; 4] = [[0.0, 0.0], [17.0, 13.5], [8.0, 15.0], [2.0, 21.5]];
const ARROW_RIM: f32 = 1.5;
const ARROW_SIDE: f32 = 26.0;

pub fn caption(lettering: &mut Lettering, caption: &Caption, canvas: &Canvas) -> Result<Pixmap> {
    let room = canvas.room();
    let font_size = (f32::from(caption.font_size) * canvas.scale)
        .min(room[0].min(room[1]) / 3.0)
        .max(4.0);
    let padding = [font_size * 0.75, font_size * 0.4].map(f32::floor);
    let inner = [0, 1].map(|axis| (room[axis] - 2.0 * padding[axis]).floor());
    let paragraph =
        lettering.set(text::plain(&caption.text, LONGEST_CAPTION).trim(), font_size, inner)?;
    plate(paragraph, padding, font_size * 0.5, [CAPTION_RIM, CHARCOAL], canvas.scale)
}

pub fn label(lettering: &mut Lettering, label: &str, canvas: &Canvas) -> Result<Pixmap> {
    let font_size = LABEL_FONT_SIZE * canvas.scale;
    let room = [canvas.room()[0].min(WIDEST_LABEL * canvas.scale), 0.0];
    let paragraph = lettering.set(text::one_line(label, LONGEST_LABEL).trim(), font_size, room)?;
    plate(paragraph, [font_size * 0.8, font_size * 0.3], f32::MAX, [WHITE, TEAL], canvas.scale)
}

/// The arrow, and how far in its tip lies from the picture's top and left edges.
pub fn pointer(scale: f32) -> Result<(Pixmap, i32)> {
    let (side, inset) = ((ARROW_SIDE * scale).ceil() as u32, (ARROW_RIM * scale).ceil());
    let mut picture = Pixmap::new(side, side).context("The monitor has no scale.")?;
    let mut path = PathBuilder::new();
    ARROW.iter().for_each(|&[x, y]| path.line_to(x, y));
    path.close();
    let path = path.finish().context("The pointer has no shape.")?;
    let transform = Transform::from_translate(inset, inset).pre_scale(scale, scale);
    let rim = Stroke {
        width: 2.0 * ARROW_RIM,
        line_join: LineJoin::Round,
        ..Stroke::default()
    };
    picture.stroke_path(&path, &solid(WHITE), &rim, transform, None);
    fill(&mut picture, Some(path), &solid(TEAL), transform);
    Ok((picture, inset as i32))
}

fn plate(
    paragraph: Paragraph,
    padding: [f32; 2],
    radius: f32,
    [rim, ground]: [[u8; 4]; 2],
    scale: f32,
) -> Result<Pixmap> {
    let [width, height] = [0, 1].map(|axis| (paragraph.size[axis] + 2.0 * padding[axis]).round());
    let mut picture = Pixmap::new(width as u32, height as u32).context("The text has no size.")?;
    for (inset, colour) in [(0.0, rim), (scale.round().max(1.0), ground)] {
        let shape =
            rounded_box([inset, inset, width - 2.0 * inset, height - 2.0 * inset], radius - inset);
        let paint = tiny_skia::Paint { blend_mode: tiny_skia::BlendMode::Source, ..solid(colour) };
        fill(&mut picture, shape, &paint, Transform::identity());
    }
    paragraph.draw_centred(&mut picture);
    Ok(picture)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::overlay::layout::tests::canvas;

    fn size(lettering: &mut Lettering, text: &str, font_size: u16, scale: f64) -> [u32; 2] {
        let words = Caption { id: String::new(), text: text.into(), font_size, middle: [0.5; 2] };
        let picture = caption(lettering, &words, &canvas(0, scale)).unwrap();
        [picture.width(), picture.height()]
    }

    #[test]
    fn a_caption_grows_with_the_scale_and_wraps() {
        let lettering = &mut Lettering::default();
        let (single, double) =
            (size(lettering, "Routing", 20, 1.0), size(lettering, "Routing", 20, 2.0));
        assert!(
            double[0].abs_diff(2 * single[0]) <= 3 && double[1] == 2 * single[1],
            "{single:?} {double:?}"
        );
        assert!(size(lettering, &"Routing ".repeat(20), 20, 1.0)[1] > single[1]);
    }

    #[test]
    fn any_text_at_any_size_fits_the_monitor() {
        let lettering = &mut Lettering::default();
        let texts = [
            "x".repeat(9000),
            "a\n".repeat(500),
            "שלום\u{2029}a\u{1c}مرحبا\0 你好 👩‍🔧 ".repeat(30),
            "\0".into(),
        ];
        for text in texts {
            for font_size in [0, 40, u16::MAX] {
                let [width, height] = size(lettering, &text, font_size, 1.0);
                assert!(width <= 968 && height <= 768, "{width}x{height} at {font_size}");
            }
            assert!(label(lettering, &text, &canvas(0, 1.0)).unwrap().height() < 30);
        }
    }
}
