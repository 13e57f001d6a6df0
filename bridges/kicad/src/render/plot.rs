//! Making a PNG from part of an SVG that KiCad plotted.

use std::path::Path;

use adom_assembly::{Extent, Point, rounded};
use adom_bridge_sdk::{Error, Result};
use resvg::tiny_skia::{Color, Paint, PathBuilder, Pixmap, Stroke, Transform};
use resvg::usvg;

/// SVG's own units are 96 to the inch.
const SVG_UNITS_PER_MM: f32 = 96.0 / 25.4;
const RING_RADIUS_PIXELS: f32 = 28.0;
const RING_WIDTH_PIXELS: f32 = 5.0;

/// The colour behind a plot, which matches the editor that it comes from.
#[derive(Clone, Copy)]
pub enum Background {
    DarkBlue,
    White,
}

/// A plotted page, and how to show it.
pub struct Plot {
    pub(super) svg: String,
    /// The part to show in millimetres, or `None` for the whole page.
    pub(super) area: Option<Extent>,
    /// The places to draw rings around.
    pub(super) rings: Vec<Point>,
    pub(super) background: Background,
    /// Whether it is flipped left to right, to show a board from below.
    pub is_mirrored: bool,
}

impl Plot {
    /// Writes a PNG whose longer side has `size` pixels, and returns the area that it shows. It
    /// blocks.
    pub fn save_png(&self, size: u32, path: &Path) -> Result<Extent> {
        let options = usvg::Options::default();
        let tree = usvg::Tree::from_str(&self.svg, &options, &usvg::Resolvers::default());
        let tree = tree.map_err(Error::internal)?;
        let area = self.area.unwrap_or(whole_page(&tree));

        let pixels_per_mm = (f64::from(size) / area.width.max(area.height)) as f32;
        let width = (area.width as f32 * pixels_per_mm).round().max(1.0);
        let height = (area.height as f32 * pixels_per_mm).round().max(1.0);
        let Some(mut picture) = Pixmap::new(width as u32, height as u32) else {
            return Err(Error::invalid("There is nothing to draw."));
        };
        picture.fill(match self.background {
            Background::DarkBlue => Color::from_rgba8(0, 16, 35, 255),
            Background::White => Color::WHITE,
        });

        let mut mm_to_pixels = Transform::from_translate(-area.x as f32, -area.y as f32)
            .post_scale(pixels_per_mm, pixels_per_mm);
        if self.is_mirrored {
            // Flipping x puts everything to the left of the picture, so it is shifted back in.
            mm_to_pixels = mm_to_pixels.post_scale(-1.0, 1.0).post_translate(width, 0.0);
        }
        let svg_to_pixels = mm_to_pixels.pre_scale(1.0 / SVG_UNITS_PER_MM, 1.0 / SVG_UNITS_PER_MM);
        resvg::render(&tree, svg_to_pixels, &mut picture.as_mut());
        self.draw_rings(&mut picture, mm_to_pixels, pixels_per_mm);

        picture.save_png(path).map_err(Error::internal)?;
        Ok(Extent {
            x: rounded(area.x),
            y: rounded(area.y),
            width: rounded(area.width),
            height: rounded(area.height),
        })
    }

    fn draw_rings(&self, picture: &mut Pixmap, mm_to_pixels: Transform, pixels_per_mm: f32) {
        let mut green = Paint::default();
        green.set_color_rgba8(0, 220, 60, 255);
        let stroke = Stroke { width: RING_WIDTH_PIXELS / pixels_per_mm, ..Stroke::default() };
        let radius = RING_RADIUS_PIXELS / pixels_per_mm;

        for &[x, y] in &self.rings {
            if let Some(ring) = PathBuilder::from_circle(x as f32, y as f32, radius) {
                let no_clip_mask = None;
                picture.stroke_path(&ring, &green, &stroke, mm_to_pixels, no_clip_mask);
            }
        }
    }
}

fn whole_page(tree: &usvg::Tree) -> Extent {
    let width = f64::from(tree.size().width() / SVG_UNITS_PER_MM);
    let height = f64::from(tree.size().height() / SVG_UNITS_PER_MM);
    Extent { x: 0.0, y: 0.0, width, height }
}
