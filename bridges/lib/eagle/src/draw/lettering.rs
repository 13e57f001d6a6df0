//! Turning text into outlines, with a fixed-width font that is about as wide as EAGLE's own.

use adom_assembly::Point;
use skrifa::instance::{LocationRef, Size};
use skrifa::outline::{DrawSettings, OutlinePen};
use skrifa::{FontRef, MetadataProvider};

use super::figure::Figure;
use crate::geometry::Pose;
use crate::xml::Element;

/// The height of the font's capitals, in ems. EAGLE gives a text's size as that height.
const CAPITAL_HEIGHT: f64 = 0.73;
/// The width of each of the font's characters, in ems.
const CHARACTER_WIDTH: f64 = 0.602;
/// The thickness of the font's own strokes, in percent of a text's size.
const FONT_STROKE_PERCENT: f64 = 11.0;
/// The gap between lines, in percent of a text's size, when the text does not give one.
const DEFAULT_LINE_GAP_PERCENT: f64 = 50.0;
const MAX_CHARACTERS: usize = 2000;
/// The size at which glyphs are drawn before they are scaled to one em.
const GLYPH_SIZE: f32 = 1000.0;
/// The font lacks the ohm sign, but has the Greek letter that looks the same.
const OHM_SIGN: char = '\u{2126}';
const OMEGA: char = '\u{3a9}';

/// Returns the figure of `text` at `pose`, with the size and alignment that `style` gives.
pub fn text_figure<'a>(style: &Element, text: &str, mut pose: Pose) -> Figure<'a> {
    let alignment = style.find_attr("align").unwrap_or("bottom-left");
    let mut anchor_x = anchor_fraction(alignment, "left", "right");
    let mut anchor_y = anchor_fraction(alignment, "bottom", "top");

    // Text that would be upside down covers the same area, but is turned so that it can be read.
    let is_upside_down = pose.angle > 90.0 && pose.angle <= 270.0;
    let keeps_its_angle = pose.is_spun;
    if is_upside_down && !keeps_its_angle {
        pose.angle -= 180.0;
        anchor_x = 1.0 - anchor_x;
        anchor_y = 1.0 - anchor_y;
    }

    let size = style.number("size");
    let em = size / CAPITAL_HEIGHT;
    let gap_percent = match style.find_attr("distance") {
        Some(_) => style.number("distance"),
        None => DEFAULT_LINE_GAP_PERCENT,
    };
    let line_pitch = size * (1.0 + gap_percent / 100.0);
    let text: String = text.chars().take(MAX_CHARACTERS).collect();
    let lines_below_first = text.lines().count().saturating_sub(1);
    let height = size + line_pitch * lines_below_first as f64;
    let top = height * (1.0 - anchor_y);
    let first_baseline = top - size;

    let mut contours = Vec::new();
    for (row, line) in text.lines().enumerate() {
        let baseline = first_baseline - line_pitch * row as f64;
        let anchor_column = anchor_x * line.chars().count() as f64;
        for (column, character) in line.chars().enumerate() {
            let left = (column as f64 - anchor_column) * CHARACTER_WIDTH * em;
            for contour in glyph_contours(character).unwrap_or_default() {
                let scaled = contour.into_iter().map(|[x, y]| [left + x * em, baseline + y * em]);
                contours.push(pose.place_all(scaled));
            }
        }
    }

    // A text's `ratio` is the thickness of its strokes, in percent of its size. One that is bolder
    // than the font gets a stroke around its outlines.
    let extra_width = size * (style.number("ratio") - FONT_STROKE_PERCENT) / 100.0;
    Figure {
        contours,
        is_filled: true,
        width: extra_width.max(0.0),
        ..Figure::default()
    }
}

/// Returns where a text's origin lies along one axis, from 0 at `start_word` to 1 at `end_word`.
fn anchor_fraction(alignment: &str, start_word: &str, end_word: &str) -> f64 {
    if alignment.contains(start_word) {
        0.0
    } else if alignment.contains(end_word) {
        1.0
    } else {
        0.5
    }
}

/// Returns a character's outlines in ems, or `None` if the font cannot draw it.
fn glyph_contours(character: char) -> Option<Vec<Vec<Point>>> {
    let character = if character == OHM_SIGN { OMEGA } else { character };
    let font = FontRef::new(epaint_default_fonts::HACK_REGULAR).ok()?;
    // The default glyph is the font's sign for a character that it lacks.
    let glyph_id = font.charmap().map(character).unwrap_or_default();
    let glyph = font.outline_glyphs().get(glyph_id)?;

    let mut pen = ContourPen::default();
    let settings = DrawSettings::unhinted(Size::new(GLYPH_SIZE), LocationRef::default());
    glyph.draw(settings, &mut pen).ok()?;

    for [x, y] in pen.contours.iter_mut().flatten() {
        *x /= f64::from(GLYPH_SIZE);
        *y /= f64::from(GLYPH_SIZE);
    }
    Some(pen.contours)
}

/// Records a glyph's outlines, with each curve as four straight segments.
#[derive(Default)]
struct ContourPen {
    contours: Vec<Vec<Point>>,
}

impl ContourPen {
    /// Continues the current contour with a Bézier curve. The last of `controls` is its end.
    fn add_curve(&mut self, controls: &[Point]) {
        let Some(contour) = self.contours.last_mut() else { return };
        let Some(&start) = contour.last() else { return };

        let curve = [&[start], controls].concat();
        for fraction in [0.25, 0.5, 0.75, 1.0] {
            contour.push(point_on_bezier(&curve, fraction));
        }
    }
}

impl OutlinePen for ContourPen {
    fn move_to(&mut self, x: f32, y: f32) {
        self.contours.push(vec![point(x, y)]);
    }

    fn line_to(&mut self, x: f32, y: f32) {
        if let Some(contour) = self.contours.last_mut() {
            contour.push(point(x, y));
        }
    }

    fn quad_to(&mut self, control_x: f32, control_y: f32, x: f32, y: f32) {
        self.add_curve(&[point(control_x, control_y), point(x, y)]);
    }

    fn curve_to(&mut self, x1: f32, y1: f32, x2: f32, y2: f32, x: f32, y: f32) {
        self.add_curve(&[point(x1, y1), point(x2, y2), point(x, y)]);
    }

    /// Does nothing, since the contours of a filled figure are closed when it is drawn.
    fn close(&mut self) {}
}

fn point(x: f32, y: f32) -> Point {
    [x.into(), y.into()]
}

/// Returns a point of a Bézier curve, by De Casteljau's algorithm.
fn point_on_bezier(controls: &[Point], fraction: f64) -> Point {
    let mut points = controls.to_vec();
    while points.len() > 1 {
        let pairs = points.array_windows();
        points = pairs.map(|&[from, to]| interpolate(from, to, fraction)).collect();
    }
    points.pop().unwrap_or_default()
}

fn interpolate(from: Point, to: Point, fraction: f64) -> Point {
    [from[0] + (to[0] - from[0]) * fraction, from[1] + (to[1] - from[1]) * fraction]
}
