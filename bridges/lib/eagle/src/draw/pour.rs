//! Filling copper pours pixel by pixel, for a file that holds only their outlines.
//!
//! The result is close enough to look at, but not to manufacture from.
//!
//! A *pour* is an area that is filled with one net's copper, apart from a gap around other nets. It
//! joins its own pads by *thermals*, which are thin spokes across a gap. A `Mask` says how much of
//! each pixel is covered.

use adom_assembly::Bounds;
use tiny_skia::Mask;

use super::canvas::{Canvas, NO_MARGIN, erase};
use super::figure::{Figure, Figures, Pour, Thermal};
use crate::design_rules;
use crate::layers::numbers::{BOTTOM, BOTTOM_RESTRICT, OUTLINE, PADS, TOP, TOP_RESTRICT, VIAS};
use crate::xml::Element;

/// A pixel with at least this coverage counts as covered.
const HALF_COVERED: u8 = 128;
/// How many pixels the board's edge is thickened by on each side, so that a flood cannot cross it.
const EDGE_MARGIN_PIXELS: f64 = 1.5;
/// How many pixels around a pour's outline are computed with it.
const POUR_MARGIN_PIXELS: f64 = 2.0;
const MIN_SPOKE_WIDTH_MM: f64 = 0.2;

/// Adds the pours on `layer` to `mask`, which has the size of `canvas`.
pub fn fill_pours(mask: &mut Mask, canvas: Canvas, figures: &Figures, rules: &Element, layer: u16) {
    let mut pours: Vec<_> = figures.pours.iter().filter(|pour| pour.layer == layer).collect();
    if pours.is_empty() {
        return;
    }
    // Where two overlap, the one with the lower rank wins.
    // A missing rank reads as 0, and counts as 1.
    pours.sort_by_key(|pour| pour.polygon.number("rank").max(1.0) as u8);
    let Some(is_outside) = pixels_outside_board(canvas, figures) else { return };

    for (index, pour) in pours.iter().enumerate() {
        let Some(tile) = Tile::around(&pour.area, canvas) else { continue };
        let filler = Filler { pour, figures, rules, canvas: tile.canvas };
        let stronger_pours = &pours[..index];
        let Some(copper) = filler.fill(stronger_pours) else { continue };
        tile.copy_into(mask, &copper, &is_outside);
    }
}

/// Returns, for each pixel, whether it lies outside the board's edge.
fn pixels_outside_board(canvas: Canvas, figures: &Figures) -> Option<Vec<bool>> {
    const TOP_LEFT_PIXEL: usize = 0;

    let edge = canvas.mask_of(figures.on(OUTLINE), EDGE_MARGIN_PIXELS * canvas.mm_per_pixel)?;
    let is_clear: Vec<bool> = edge.data().iter().map(|&coverage| coverage < HALF_COVERED).collect();
    // The picture has a margin around the board, so its corner lies outside.
    let mut is_outside = flood(canvas.width as usize, &is_clear, [TOP_LEFT_PIXEL]);

    // If the edge has a gap, the flood has covered the board too. Then nothing counts as outside.
    let inside_count = count_true(&is_clear) - count_true(&is_outside);
    let twentieth_of_picture = is_clear.len() / 20;
    let edge_has_gap = inside_count < twentieth_of_picture;
    if edge_has_gap {
        is_outside.fill(false);
    }
    Some(is_outside)
}

fn count_true(flags: &[bool]) -> usize {
    flags.iter().filter(|&&flag| flag).count()
}

/// Returns, for each pixel, whether it can be reached from one of `seeds` through passable pixels.
/// Pixels are numbered row by row, and a row has `width` of them.
fn flood(width: usize, is_passable: &[bool], seeds: impl IntoIterator<Item = usize>) -> Vec<bool> {
    let mut is_reached = vec![false; is_passable.len()];
    let mut pending = Vec::new();
    for seed in seeds {
        pending.push(seed);
        while let Some(pixel) = pending.pop() {
            let can_enter = is_passable.get(pixel) == Some(&true);
            if !can_enter || is_reached[pixel] {
                continue;
            }
            is_reached[pixel] = true;

            // Above the first row this wraps to an index that is out of range, and is skipped.
            pending.push(pixel.wrapping_sub(width));
            pending.push(pixel + width);
            let column = pixel % width;
            if column > 0 {
                pending.push(pixel - 1);
            }
            if column + 1 < width {
                pending.push(pixel + 1);
            }
        }
    }
    is_reached
}

/// The part of the picture that one pour can cover. Only that part is computed for it.
struct Tile {
    left: usize,
    top: usize,
    canvas: Canvas,
}

impl Tile {
    fn around(area: &Figure, picture: Canvas) -> Option<Self> {
        let bounds: Bounds = area.points().map(|point| picture.to_pixels(point)).collect();
        let margin = POUR_MARGIN_PIXELS + area.width / picture.mm_per_pixel;
        let extent = bounds.extent()?.grown(margin);

        let left = extent.x as usize;
        let top = extent.y as usize;
        let right = ((extent.x + extent.width) as usize).min(picture.width as usize);
        let bottom = ((extent.y + extent.height) as usize).min(picture.height as usize);
        let canvas = Canvas {
            width: right.saturating_sub(left) as u32,
            height: bottom.saturating_sub(top) as u32,
            transform: picture.transform.post_translate(-(left as f32), -(top as f32)),
            ..picture
        };
        Some(Self { left, top, canvas })
    }

    /// Adds this tile's `copper` to the mask of the whole picture, except outside the board.
    fn copy_into(&self, picture: &mut Mask, copper: &Mask, is_outside: &[bool]) {
        let picture_width = picture.width() as usize;
        let pixels = picture.data_mut();
        for (row_index, row) in copper.data().chunks(self.canvas.width as usize).enumerate() {
            let row_start = (self.top + row_index) * picture_width + self.left;
            for (column, &coverage) in row.iter().enumerate() {
                let pixel = row_start + column;
                if !is_outside[pixel] {
                    pixels[pixel] = pixels[pixel].max(coverage);
                }
            }
        }
    }
}

/// Computes the copper of one pour.
struct Filler<'a> {
    pour: &'a Pour<'a>,
    figures: &'a Figures<'a>,
    rules: &'a Element,
    canvas: Canvas,
}

impl<'a> Filler<'a> {
    /// Returns the pour's copper. It keeps clear of `stronger_pours` that are on other nets.
    fn fill(&self, stronger_pours: &[&'a Pour<'a>]) -> Option<Mask> {
        let net = self.pour.area.net;
        let (same_net, mut other_nets): (Vec<_>, Vec<_>) =
            self.copper_on_layer().partition(|figure| figure.net == net);
        let stronger_areas = stronger_pours.iter().map(|pour| &pour.area);
        other_nets.extend(stronger_areas.filter(|area| area.net != net));

        let mut copper = self.canvas.mask_of([&self.pour.area], NO_MARGIN)?;
        if self.pour.polygon.attr("thermals") != "no" {
            erase(&mut copper, &self.thermal_gaps(&same_net)?);
        }
        erase(&mut copper, &self.forbidden_areas(&other_nets)?);
        let keeps_islands = self.pour.polygon.attr("orphans") == "yes";
        if !keeps_islands {
            self.remove_islands(&mut copper, &same_net)?;
        }
        Some(copper)
    }

    /// Returns the wires, shapes, pads and vias that have copper on the pour's layer.
    fn copper_on_layer(&self) -> impl Iterator<Item = &'a Figure<'a>> {
        let layer = self.pour.layer;
        let vias = self.figures.on(VIAS).iter().filter(move |via| match &via.span {
            Some(span) => span.contains(&layer),
            None => false,
        });
        self.figures.on(layer).iter().chain(self.figures.on(PADS)).chain(vias)
    }

    /// Returns the gaps around the pads of the pour's own net, less the spokes that bridge them.
    fn thermal_gaps(&self, same_net: &[&Figure]) -> Option<Mask> {
        let gap = design_rules::value(self.rules, "slThermalIsolate");
        let mut gaps = self.canvas.empty_mask()?;
        let mut spokes = Vec::new();
        for &pad in same_net {
            let Some(thermal) = pad.thermal else { continue };
            self.canvas.draw(&mut gaps, [pad], gap);
            spokes.push(self.spokes(thermal, gap));
        }
        erase(&mut gaps, &self.canvas.mask_of(&spokes, NO_MARGIN)?);
        Some(gaps)
    }

    /// Returns the cross that connects a pad to the pour across `gap`.
    fn spokes(&self, thermal: Thermal, gap: f64) -> Figure<'a> {
        let length = thermal.reach + gap;
        let horizontal = thermal.pose.place_all([[-length, 0.0], [length, 0.0]]);
        let vertical = thermal.pose.place_all([[0.0, -length], [0.0, length]]);
        Figure {
            contours: vec![horizontal, vertical],
            width: self.pour.area.width.max(MIN_SPOKE_WIDTH_MM),
            ..Figure::default()
        }
    }

    /// Returns where the pour may not go: near other nets, in restricted areas and cutouts, and
    /// near the board's edge.
    fn forbidden_areas(&self, other_nets: &[&Figure]) -> Option<Mask> {
        // The gap is the pour's own `isolate`, but at least the rules' distance between two wires.
        let min_clearance = design_rules::value(self.rules, "mdWireWire");
        let clearance = self.pour.polygon.number("isolate").max(min_clearance);
        let mut forbidden = self.canvas.mask_of(other_nets.iter().copied(), clearance)?;

        let restricted = match self.pour.layer {
            TOP => self.figures.on(TOP_RESTRICT),
            BOTTOM => self.figures.on(BOTTOM_RESTRICT),
            _ => &[],
        };
        self.canvas.draw(&mut forbidden, restricted, NO_MARGIN);

        let cutouts = self
            .figures
            .cutouts
            .iter()
            .filter(|cutout| cutout.layer == self.pour.layer);
        self.canvas
            .draw(&mut forbidden, cutouts.map(|cutout| &cutout.area), NO_MARGIN);

        let edge_clearance = design_rules::value(self.rules, "mdCopperDimension");
        self.canvas
            .draw(&mut forbidden, self.figures.on(OUTLINE), edge_clearance);
        Some(forbidden)
    }

    /// Erases the parts of `copper` that touch nothing of the pour's own net.
    fn remove_islands(&self, copper: &mut Mask, same_net: &[&Figure]) -> Option<()> {
        let width = self.canvas.width as usize;
        let contacts = self.canvas.mask_of(same_net.iter().copied(), NO_MARGIN)?;
        let contacts = contacts.data();
        let seeds = (0..contacts.len()).filter(|&pixel| contacts[pixel] >= HALF_COVERED);
        let is_copper: Vec<bool> = copper
            .data()
            .iter()
            .map(|&coverage| coverage >= HALF_COVERED)
            .collect();
        let is_connected = flood(width, &is_copper, seeds);

        for (pixel, coverage) in copper.data_mut().iter_mut().enumerate() {
            // The partly covered pixels along the edge of connected copper stay with it.
            let nearby =
                [pixel, pixel.wrapping_sub(1), pixel + 1, pixel.wrapping_sub(width), pixel + width];
            let is_kept = nearby.iter().any(|&near| is_connected.get(near) == Some(&true));
            if !is_kept {
                *coverage = 0;
            }
        }
        Some(())
    }
}
