//! Text, in a font that is about as wide as EAGLE's own.

use adom_assembly::Point;
use skrifa::instance::{LocationRef, Size};
use skrifa::outline::{DrawSettings, OutlinePen};
use skrifa::{FontRef, MetadataProvider};

use super::figures::Figure;
use crate::Element;
use crate::geometry::Pose;

/// In the font's em.
const CAPITAL: f64 = 0.73;
const ADVANCE: f64 = 0.602;
const MAX_LETTERS: usize = 2000;

#[derive(Default)]
struct Outlines(Vec<Vec<Point>>);

impl Outlines {
    fn curve(&mut self, controls: &[Point]) {
        let Some(ring) = self.0.last_mut() else { return };
        let points: Vec<_> = ring.last().into_iter().chain(controls).copied().collect();
        ring.extend([0.25, 0.5, 0.75, 1.0].map(|part| {
            let between = |points: &Vec<Point>| {
                Some(
                    points
                        .array_windows()
                        .map(|[a, b]| [0, 1].map(|axis| a[axis] + (b[axis] - a[axis]) * part))
                        .collect(),
                )
            };
            std::iter::successors(Some(points.clone()), between)
                .find(|points| points.len() <= 1)
                .and_then(|last| last.first().copied())
                .unwrap_or_default()
        }));
    }
}

impl OutlinePen for Outlines {
    fn move_to(&mut self, x: f32, y: f32) {
        self.0.push(vec![[x.into(), y.into()]]);
    }

    fn line_to(&mut self, x: f32, y: f32) {
        self.0
            .last_mut()
            .into_iter()
            .for_each(|ring| ring.push([x.into(), y.into()]));
    }

    fn quad_to(&mut self, cx: f32, cy: f32, x: f32, y: f32) {
        self.curve(&[[cx, cy], [x, y]].map(|point| point.map(f64::from)));
    }

    fn curve_to(&mut self, ax: f32, ay: f32, bx: f32, by: f32, x: f32, y: f32) {
        self.curve(&[[ax, ay], [bx, by], [x, y]].map(|point| point.map(f64::from)));
    }

    fn close(&mut self) {}
}

/// In ems.
fn glyph(letter: char) -> Option<Vec<Vec<Point>>> {
    const SIZE: f32 = 1000.0;
    let (font, mut outlines) =
        (FontRef::new(epaint_default_fonts::HACK_REGULAR).ok()?, Outlines::default());
    let id = font
        .charmap()
        .map(if letter == '\u{2126}' { 'Ω' } else { letter })
        .unwrap_or_default();
    font.outline_glyphs()
        .get(id)?
        .draw(DrawSettings::unhinted(Size::new(SIZE), LocationRef::default()), &mut outlines)
        .ok()?;
    outlines
        .0
        .iter_mut()
        .flatten()
        .flatten()
        .for_each(|unit| *unit /= f64::from(SIZE));
    Some(outlines.0)
}

pub fn figure<'a>(text: &Element, words: &str, mut pose: Pose) -> Figure<'a> {
    let (size, align) = (text.number("size"), text.given("align").unwrap_or("bottom-left"));
    let anchor = |start: &str, end: &str| {
        if align.contains(start) {
            0.0
        } else if align.contains(end) {
            1.0
        } else {
            0.5
        }
    };
    let mut anchor = [anchor("left", "right"), anchor("bottom", "top")];
    // Unless it is spun, text stays where it is but is turned to be read from below or from the right.
    if !pose.is_spun && pose.angle > 90.0 && pose.angle <= 270.0 {
        (pose.angle, anchor) = (pose.angle - 180.0, anchor.map(|part| 1.0 - part));
    }
    let words: String = words.chars().take(MAX_LETTERS).collect();
    let (em, pitch) = (
        size / CAPITAL,
        size * (1.0 + text.given("distance").map_or(50.0, |_| text.number("distance")) / 100.0),
    );
    let (height, mut rings) =
        (size + pitch * (words.lines().count().max(1) - 1) as f64, Vec::new());
    for (line, row) in words.lines().zip(0..) {
        let base = height * (1.0 - anchor[1]) - size - pitch * f64::from(row);
        for (letter, column) in line.chars().zip(0..) {
            let left = (f64::from(column) - anchor[0] * line.chars().count() as f64) * ADVANCE * em;
            let placed = |ring: Vec<Point>| {
                ring.into_iter()
                    .map(|[x, y]| pose.place([left + x * em, base + y * em]))
                    .collect()
            };
            rings.extend(glyph(letter).into_iter().flatten().map(placed));
        }
    }
    // The font's own stroke is about that of a ratio of 11.
    Figure {
        rings,
        is_filled: true,
        width: (size * (text.number("ratio") - 11.0) / 100.0).max(0.0),
        ..Figure::default()
    }
}
