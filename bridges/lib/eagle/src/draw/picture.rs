//! Framing a board and painting its layers one over another.
//!
//! A *mask* here is a grid that says how much of each pixel a layer covers.

use adom_assembly::{Bounds, Extent};
use adom_protocol::{Code, Error, Result};
use tiny_skia::{Color, Paint, Pixmap, Rect, Transform};

use super::canvas::{Canvas, NO_MARGIN, erase};
use super::collect::figures_of;
use super::figure::Figures;
use super::pour::fill_pours;
use crate::board::Board;
use crate::layers::numbers::{
    BOTTOM, BOTTOM_CREAM, BOTTOM_NAMES, BOTTOM_PLACE, BOTTOM_VALUES, EXTRA_COPPER_BASE, OUTLINE,
    PADS, TOP, TOP_KEEPOUT, TOP_NAMES, TOP_PLACE, TOP_STOP, UNROUTED, VIA_RESTRICT, VIAS,
};

const MAX_PIXELS: f64 = 64e6;
const MARGIN_MM: f64 = 1.5;
const MM_PER_INCH: f64 = 25.4;

/// Red, green, blue and opacity.
type Rgba = [u8; 4];

const BLACK: Rgba = [0, 0, 0, 255];
/// The inner copper layers take these colours in turn.
const INNER_COPPER_COLOURS: [Rgba; 3] =
    [[220, 190, 60, 150], [200, 110, 40, 150], [90, 190, 190, 150]];

/// What to draw, and how.
pub struct Options {
    /// The classic numbers of the layers to draw, or `None` for all of them.
    pub layers: Option<Vec<u16>>,
    /// The resolution, in pixels per inch of the board.
    pub dpi: f64,
    /// Whether to draw in black on white, and not in colour on black.
    pub is_monochrome: bool,
    /// Whether to show the board from below.
    pub is_mirrored: bool,
}

/// A drawn board.
pub struct Picture {
    /// The content of the PNG file.
    pub png: Vec<u8>,
    /// The width and height in pixels.
    pub size: [u32; 2],
    /// The part of the board's plane that it shows, in millimetres.
    pub area: Extent,
}

/// Draws `board`. Fails if the picture would have too many pixels.
pub fn picture(board: &Board, options: &Options) -> Result<Picture> {
    let figures = figures_of(board);
    let area = framed_area(board, &figures);

    let pixels_per_mm = options.dpi / MM_PER_INCH;
    let width = (area.width * pixels_per_mm).ceil();
    let height = (area.height * pixels_per_mm).ceil();
    if width * height > MAX_PIXELS {
        return Err(too_large(width, height));
    }

    // The board's y runs upwards, and the picture's downwards.
    let top = area.y + area.height;
    let mut transform = Transform::from_translate(-area.x as f32, -top as f32)
        .post_scale(pixels_per_mm as f32, -pixels_per_mm as f32);
    if options.is_mirrored {
        // Flipping puts the board left of the picture, so it is then moved back in.
        let flipped = transform.post_scale(-1.0, 1.0);
        transform = flipped.post_translate(width as f32, 0.0);
    }
    let canvas = Canvas {
        width: width as u32,
        height: height as u32,
        transform,
        mm_per_pixel: 1.0 / pixels_per_mm,
    };

    let pixmap = paint(canvas, board, &figures, options).ok_or_else(|| too_large(width, height))?;
    let png = pixmap.encode_png().map_err(Error::internal)?;
    Ok(Picture { png, size: [canvas.width, canvas.height], area })
}

fn too_large(width: f64, height: f64) -> Error {
    let message =
        format!("The picture would be {width} by {height} pixels, and may have 64 million.");
    Error::new(Code::TOO_LARGE, message).hint("Lower `dpi`.")
}

/// Returns the area to show: the board's edge and its copper, or everything if it has no edge.
///
/// It does not depend on the layers that are shown, so one board's pictures can be overlaid.
fn framed_area(board: &Board, figures: &Figures) -> Extent {
    let mut bounds: Bounds = board.outline_bounds().with_packages;
    let has_edge = bounds.extent().is_some();
    for (layer, on_layer) in &figures.by_layer {
        let is_copper = (TOP..=VIAS).contains(layer);
        if is_copper || !has_edge {
            bounds.extend(on_layer.iter().flat_map(|figure| figure.points()));
        }
    }

    let origin = Extent { x: 0.0, y: 0.0, width: 0.0, height: 0.0 };
    bounds.extent().unwrap_or(origin).grown(MARGIN_MM)
}

/// Paints the chosen layers. Returns `None` if no picture of the canvas's size can be made.
fn paint(canvas: Canvas, board: &Board, figures: &Figures, options: &Options) -> Option<Pixmap> {
    let mut pixmap = Pixmap::new(canvas.width, canvas.height)?;
    let background = if options.is_monochrome {
        Color::WHITE
    } else {
        Color::BLACK
    };
    pixmap.fill(background);

    let whole_picture = Rect::from_xywh(0.0, 0.0, canvas.width as f32, canvas.height as f32)?;
    let holes = canvas.mask_of(&figures.drills, NO_MARGIN)?;
    let copper_layers = board.copper.numbers();
    for layer in layers_in_painting_order(&copper_layers, figures, options) {
        let mut mask = canvas.mask_of(figures.on(layer), NO_MARGIN)?;
        fill_pours(&mut mask, canvas, figures, board.rules(), layer);
        let is_copper = copper_layers.contains(&layer) || matches!(layer, PADS | VIAS);
        if is_copper {
            erase(&mut mask, &holes);
        }

        let [red, green, blue, alpha] = if options.is_monochrome { BLACK } else { colour(layer) };
        let mut paint = Paint::default();
        paint.set_color_rgba8(red, green, blue, alpha);
        pixmap.fill_rect(whole_picture, &paint, Transform::identity(), Some(&mask));
    }
    Some(pixmap)
}

/// Returns the layers to show: first the copper, from the far side to the near one, then solder
/// masks and notes, and last the pads and what is printed over them.
fn layers_in_painting_order(
    copper_layers: &[u16],
    figures: &Figures,
    options: &Options,
) -> Vec<u16> {
    let mut layers = copper_layers.to_vec();
    // The copper is listed from top to bottom. Seen from above, the bottom is the far side.
    if !options.is_mirrored {
        layers.reverse();
    }

    let others = figures
        .by_layer
        .keys()
        .copied()
        .filter(|layer| !copper_layers.contains(layer));
    let (pads_and_print, solder_masks_and_notes): (Vec<_>, Vec<_>) =
        others.partition(|layer| (PADS..=BOTTOM_VALUES).contains(layer));
    layers.extend(solder_masks_and_notes);
    layers.extend(pads_and_print);

    if let Some(shown) = &options.layers {
        layers.retain(|layer| shown.contains(layer));
    }
    layers
}

/// Returns a layer's colour, which is close to the one that EAGLE shows on a black background.
fn colour(layer: u16) -> Rgba {
    const FIRST_INNER_LAYER: u16 = TOP + 1;

    match layer {
        TOP => [200, 40, 36, 215],
        BOTTOM => [40, 110, 220, 215],
        FIRST_INNER_LAYER..BOTTOM | EXTRA_COPPER_BASE.. => {
            INNER_COPPER_COLOURS[usize::from(layer) % INNER_COPPER_COLOURS.len()]
        }
        PADS | VIAS => [70, 190, 80, 255],
        UNROUTED => [240, 230, 60, 255],
        OUTLINE => [240, 200, 70, 255],
        TOP_PLACE | TOP_NAMES => [245, 245, 245, 255],
        BOTTOM_PLACE | BOTTOM_NAMES => [250, 215, 150, 255],
        TOP_STOP..=BOTTOM_CREAM => [200, 200, 215, 150],
        TOP_KEEPOUT..=VIA_RESTRICT => [170, 110, 170, 70],
        _ => [165, 165, 165, 170],
    }
}
