//! Turning figures into masks, which hold for each pixel how much of it is covered.

use adom_assembly::Point;
use tiny_skia::{FillRule, LineCap, LineJoin, Mask, Path, PathBuilder, Stroke, Transform};

use super::figure::Figure;

const ANTI_ALIAS: bool = true;
/// The margin that draws figures at their own size.
pub const NO_MARGIN: f64 = 0.0;

/// A rectangle of pixels, and where the board lies on it.
#[derive(Clone, Copy)]
pub struct Canvas {
    pub width: u32,
    pub height: u32,
    /// Converts the board's millimetres to pixels.
    pub transform: Transform,
    pub mm_per_pixel: f64,
}

impl Canvas {
    /// Returns a mask that covers nothing, or `None` if the canvas has no pixels.
    pub fn empty_mask(self) -> Option<Mask> {
        Mask::new(self.width, self.height)
    }

    /// Returns a mask that covers `figures`, each grown by `margin` millimetres on every side.
    pub fn mask_of<'a, 'board: 'a>(
        self,
        figures: impl IntoIterator<Item = &'a Figure<'board>>,
        margin: f64,
    ) -> Option<Mask> {
        let mut mask = self.empty_mask()?;
        self.draw(&mut mask, figures, margin);
        Some(mask)
    }

    /// Adds `figures` to a mask, each grown by `margin` millimetres on every side.
    pub fn draw<'a, 'board: 'a>(
        self,
        mask: &mut Mask,
        figures: impl IntoIterator<Item = &'a Figure<'board>>,
        margin: f64,
    ) {
        for figure in figures {
            self.draw_figure(mask, figure, margin);
        }
    }

    fn draw_figure(self, mask: &mut Mask, figure: &Figure, margin: f64) {
        let Some(path) = path_of(figure) else { return };
        if figure.is_filled {
            mask.fill_path(&path, FillRule::EvenOdd, ANTI_ALIAS, self.transform);
        }

        let stroke_width = figure.width + 2.0 * margin;
        if figure.is_filled && stroke_width <= 0.0 {
            return;
        }
        let stroke = Stroke {
            // A thinner line would fade from the picture.
            width: stroke_width.max(self.mm_per_pixel) as f32,
            line_cap: LineCap::Round,
            line_join: LineJoin::Round,
            ..Stroke::default()
        };
        let pixels_per_mm = 1.0 / self.mm_per_pixel as f32;
        if let Some(stroked) = path.stroke(&stroke, pixels_per_mm) {
            mask.fill_path(&stroked, FillRule::Winding, ANTI_ALIAS, self.transform);
        }
    }

    /// Converts a point of the board to pixels.
    pub fn to_pixels(self, [x, y]: Point) -> Point {
        let mut point = tiny_skia::Point::from_xy(x as f32, y as f32);
        self.transform.map_point(&mut point);
        [point.x.into(), point.y.into()]
    }
}

/// Returns a figure's contours as a path, or `None` if there is nothing to draw.
fn path_of(figure: &Figure) -> Option<Path> {
    let mut path = PathBuilder::new();
    for contour in &figure.contours {
        let Some((&[x, y], rest)) = contour.split_first() else { continue };
        path.move_to(x as f32, y as f32);
        for &[x, y] in rest {
            path.line_to(x as f32, y as f32);
        }
        if figure.is_filled {
            path.close();
        }
    }
    path.finish()
}

/// Removes from `mask` what `eraser` covers. Both have the same size.
pub fn erase(mask: &mut Mask, eraser: &Mask) {
    for (coverage, erased) in mask.data_mut().iter_mut().zip(eraser.data()) {
        *coverage = (*coverage).min(u8::MAX - erased);
    }
}
