//! Drawing a board's layers as a picture.

mod figures;
mod lettering;
mod pour;

use adom_assembly::{Bounds, Extent, Point};
use adom_protocol::{Code, Error, Result};
pub(crate) use figures::{outline_of, rings_of};
use tiny_skia::{
    Color, FillRule, LineCap, LineJoin, Mask, Paint, Path, PathBuilder, Pixmap, Rect, Stroke,
    Transform,
};

use self::figures::{Figure, Figures};
use crate::board::Board;
use crate::layers::{BOTTOM, TOP};

const MAX_PIXELS: f64 = 64e6;
const MARGIN_MM: f64 = 1.5;

pub struct Options {
    /// Classic numbers. With none, all.
    pub layers: Option<Vec<u16>>,
    pub dpi: f64,
    /// Black on white.
    pub is_monochrome: bool,
    /// As seen from below.
    pub is_mirrored: bool,
}

pub struct Picture {
    pub png: Vec<u8>,
    pub size: [u32; 2],
    pub area: Extent,
}

/// From millimetres to the pixels of a picture, or of part of one.
#[derive(Clone, Copy)]
struct View {
    transform: Transform,
    /// In millimetres.
    pixel: f64,
}

impl View {
    fn path(rings: &[Vec<Point>], is_closed: bool) -> Option<Path> {
        let mut path = PathBuilder::new();
        for ring in rings {
            ring.first()
                .into_iter()
                .for_each(|[x, y]| path.move_to(*x as f32, *y as f32));
            ring.iter()
                .skip(1)
                .for_each(|[x, y]| path.line_to(*x as f32, *y as f32));
            if is_closed {
                path.close();
            }
        }
        path.finish()
    }

    /// Adds a figure to a mask, with `growth` more on every side.
    fn add(self, mask: &mut Mask, figure: &Figure, growth: f64) {
        let Some(path) = Self::path(&figure.rings, figure.is_filled) else { return };
        if figure.is_filled {
            mask.fill_path(&path, FillRule::EvenOdd, true, self.transform);
        }
        let width = figure.width + 2.0 * growth;
        if width > 0.0 || !figure.is_filled {
            let pen = Stroke {
                width: width.max(self.pixel) as f32,
                line_cap: LineCap::Round,
                line_join: LineJoin::Round,
                ..Stroke::default()
            };
            path.stroke(&pen, 1.0 / self.pixel as f32)
                .into_iter()
                .for_each(|edge| mask.fill_path(&edge, FillRule::Winding, true, self.transform));
        }
    }

    fn mask<'a>(
        self,
        size: [u32; 2],
        figures: impl IntoIterator<Item = (&'a Figure<'a>, f64)>,
    ) -> Option<Mask> {
        let mut mask = Mask::new(size[0], size[1])?;
        figures
            .into_iter()
            .for_each(|(figure, growth)| self.add(&mut mask, figure, growth));
        Some(mask)
    }
}

fn erase(mask: &mut Mask, other: &Mask) {
    mask.data_mut()
        .iter_mut()
        .zip(other.data())
        .for_each(|(own, other)| *own = (*own).min(255 - other));
}

/// Near EAGLE's own, on black.
fn colour(layer: u16) -> [u8; 4] {
    match layer {
        TOP => [200, 40, 36, 215],
        BOTTOM => [40, 110, 220, 215],
        2..=15 | 300.. => {
            [[220, 190, 60, 150], [200, 110, 40, 150], [90, 190, 190, 150]][usize::from(layer % 3)]
        }
        17 | 18 => [70, 190, 80, 255],
        19 => [240, 230, 60, 255],
        20 => [240, 200, 70, 255],
        21 | 25 => [245, 245, 245, 255],
        22 | 26 => [250, 215, 150, 255],
        29..=32 => [200, 200, 215, 150],
        39..=43 => [170, 110, 170, 70],
        _ => [165, 165, 165, 170],
    }
}

pub fn picture(board: &Board, options: &Options) -> Result<Picture> {
    let figures = Figures::of(board);
    let is_shown = |layer: &u16| options.layers.as_ref().is_none_or(|shown| shown.contains(layer));
    let mut layers: Vec<_> = figures
        .by_layer
        .keys()
        .copied()
        .chain(board.copper.numbers())
        .filter(is_shown)
        .collect();
    // The far side first, then the near, then pads, and on those what is printed.
    let depth = |layer: &u16| {
        board
            .copper
            .numbers()
            .iter()
            .position(|own| own == layer)
            .map(|at| if options.is_mirrored { at as i32 } else { -(at as i32) })
    };
    layers.sort_by_key(|layer| (depth(layer).unwrap_or(100), matches!(layer, 17..=28), *layer));
    layers.dedup();

    // One board has one frame, whichever layers are shown, so that its pictures can be laid over each other.
    let mut bounds = board.outline()[1];
    let is_bare = bounds.extent().is_none();
    let counted = figures
        .by_layer
        .iter()
        .filter(|(layer, _)| is_bare || (1..=18).contains(*layer))
        .flat_map(|(_, figures)| figures);
    counted
        .flat_map(|figure| figure.rings.iter().flatten())
        .for_each(|point| bounds.add(*point));
    let area = bounds
        .extent()
        .or_else(|| Bounds::from_iter([[0.0; 2]]).extent())
        .map(|area| area.grown(MARGIN_MM));
    let (area, scale) = (area.ok_or_else(|| Error::internal("no frame"))?, options.dpi / 25.4);
    let [width, height] = [area.width, area.height].map(|mm| (mm * scale).ceil());
    let too_large = || {
        Error::new(
            Code::TOO_LARGE,
            format!("The picture would be {width} by {height} pixels, and may have 64 million."),
        )
        .hint("Lower `dpi`.")
    };
    let size = Some([width as u32, height as u32])
        .filter(|_| width * height <= MAX_PIXELS)
        .ok_or_else(too_large)?;
    let mut transform = Transform::from_translate(-area.x as f32, -(area.y + area.height) as f32)
        .post_scale(scale as f32, -scale as f32);
    if options.is_mirrored {
        transform = transform.post_scale(-1.0, 1.0).post_translate(width as f32, 0.0);
    }
    let (view, mut picture) = (
        View { transform, pixel: 1.0 / scale },
        Pixmap::new(size[0], size[1]).ok_or_else(too_large)?,
    );
    picture.fill(if options.is_monochrome {
        Color::WHITE
    } else {
        Color::BLACK
    });

    let whole = Rect::from_xywh(0.0, 0.0, width as f32, height as f32).ok_or_else(too_large)?;
    let holes = view
        .mask(size, figures.drills.iter().map(|hole| (hole, 0.0)))
        .ok_or_else(too_large)?;
    for layer in layers {
        let mut mask = view
            .mask(size, figures.on(layer).map(|figure| (figure, 0.0)))
            .ok_or_else(too_large)?;
        pour::fill(&mut mask, view, board, &figures, layer);
        if depth(&layer).is_some() || matches!(layer, 17 | 18) {
            erase(&mut mask, &holes);
        }
        let ([red, green, blue, alpha], mut paint) = (
            if options.is_monochrome {
                [0, 0, 0, 255]
            } else {
                colour(layer)
            },
            Paint::default(),
        );
        paint.set_color_rgba8(red, green, blue, alpha);
        picture.fill_rect(whole, &paint, Transform::identity(), Some(&mask));
    }
    Ok(Picture { png: picture.encode_png().map_err(Error::internal)?, size, area })
}
