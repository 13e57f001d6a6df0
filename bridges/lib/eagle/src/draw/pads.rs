//! The figures of pads, vias and holes, whose sizes depend on the design rules.
//!
//! Lengths are in millimetres. EAGLE calls a surface-mount pad an `smd`, the solder mask "stop",
//! and the solder paste "cream".

use adom_assembly::Point;

use super::figure::{Figure, Figures, Thermal};
use crate::board::{Board, PlacedPart, Via};
use crate::design_rules;
use crate::geometry::{Pose, circle, octagon, rounded_box};
use crate::layers::numbers::{
    BOTTOM, BOTTOM_CREAM, BOTTOM_STOP, DRILLS, HOLES, OUTLINE, PADS, TOP, TOP_CREAM, TOP_STOP, VIAS,
};
use crate::xml::Element;

/// Each outer copper layer, and the layer of the solder mask that covers it.
const MASK_LAYERS: [(u16, u16); 2] = [(TOP, TOP_STOP), (BOTTOM, BOTTOM_STOP)];
/// How much longer than wide a long pad is, in percent, when the design rules do not say.
const DEFAULT_ELONGATION: f64 = 100.0;

/// The names of three design rules that together give a length as a limited share of some size.
struct ShareRule {
    ratio: &'static str,
    min: &'static str,
    max: &'static str,
}

/// The width of the copper ring around a pad's hole.
const PAD_RING: ShareRule = ShareRule { ratio: "rvPadTop", min: "rlMinPadTop", max: "rlMaxPadTop" };
/// The width of the copper ring around a via's hole.
const VIA_RING: ShareRule =
    ShareRule { ratio: "rvViaOuter", min: "rlMinViaOuter", max: "rlMaxViaOuter" };
/// How far the opening in the solder mask extends beyond the copper.
const MASK_MARGIN: ShareRule =
    ShareRule { ratio: "mvStopFrame", min: "mlMinStopFrame", max: "mlMaxStopFrame" };
/// How far the solder paste stays inside the copper.
const PASTE_INSET: ShareRule =
    ShareRule { ratio: "mvCreamFrame", min: "mlMinCreamFrame", max: "mlMaxCreamFrame" };

impl ShareRule {
    fn length_for(&self, size: f64, rules: &Element) -> f64 {
        let share = size * design_rules::value(rules, self.ratio);
        let min = design_rules::value(rules, self.min);
        let max = design_rules::value(rules, self.max);
        // Unlike `clamp`, this copes with a minimum that is above the maximum.
        share.min(max).max(min)
    }
}

/// The copper of a pad or a via, around the origin.
struct Land {
    outline: Vec<Point>,
    /// The width across its shorter axis.
    size: f64,
}

/// Adds a `pad` or an `smd` of `part`, with its mask opening, paste and hole. `smd_layer` is the
/// copper layer that it is on if it is an `smd`.
pub fn add_pad<'a>(
    figures: &mut Figures<'a>,
    board: &Board<'a>,
    part: &PlacedPart<'a>,
    pad: &'a Element,
    smd_layer: u16,
) {
    let rules = board.rules();
    let pose = part.pose.compose(Pose::of(pad));
    let is_smd = pad.name == "smd";
    let Land { outline, size } = if is_smd {
        let no_inset = 0.0;
        smd_land(pad, no_inset)
    } else {
        drilled_land(pad, &PAD_RING, rules)
    };

    let reach = reach_along_longer_axis(&outline);
    let mut copper = Figure::filled(pose, outline);
    copper.net = board.net_of(part, pad);
    if pad.attr("thermals") != "no" {
        // A thermal is the set of spokes that connect a pad to the copper poured around it.
        copper.thermal = Some(Thermal { pose, reach });
    }

    let has_mask_opening = pad.attr("stop") != "no" && pad.attr("solderMask") != "off";
    for (side, mask_layer) in MASK_LAYERS {
        let is_on_side = !is_smd || side == smd_layer;
        if has_mask_opening && is_on_side {
            figures.add(mask_layer, mask_opening(&copper, size, rules));
        }
    }

    if !is_smd {
        figures.add_drill(DRILLS, pose, pad.number("drill"));
        figures.add(PADS, copper);
        return;
    }
    let has_paste = pad.attr("cream") != "no" && pad.attr("solderPaste") != "off";
    if has_paste {
        let paste = smd_land(pad, PASTE_INSET.length_for(size, rules));
        let paste_layer = if smd_layer == BOTTOM { BOTTOM_CREAM } else { TOP_CREAM };
        figures.add(paste_layer, Figure::filled(pose, paste.outline));
    }
    figures.add(smd_layer, copper);
}

/// Returns how far an outline extends from the origin in x or in y, whichever is farther.
fn reach_along_longer_axis(outline: &[Point]) -> f64 {
    outline.iter().map(|[x, y]| x.abs().max(y.abs())).fold(0.0, f64::max)
}

/// Adds a via, with its hole and any mask openings.
pub fn add_via<'a>(figures: &mut Figures<'a>, board: &Board, via: Via, net: &'a str) {
    let rules = board.rules();
    let pose = Pose { at: via.at, ..Pose::default() };
    let Land { outline, size } = drilled_land(via.element, &VIA_RING, rules);
    let span = board.copper.span(via.element.attr("extent"));
    let copper = Figure { net, span: Some(span.clone()), ..Figure::filled(pose, outline) };

    if via_has_mask_opening(via.element, rules) {
        for (side, mask_layer) in MASK_LAYERS {
            if span.contains(&side) {
                figures.add(mask_layer, mask_opening(&copper, size, rules));
            }
        }
    }
    figures.add_drill(DRILLS, pose, via.element.number("drill"));
    figures.add(VIAS, copper);
}

/// Adds a hole that is not plated. Its rim is part of the board's edge.
pub fn add_hole(figures: &mut Figures, board: &Board, hole: &Element, parent: Pose) {
    let diameter = hole.number("drill");
    let disc = figures.add_drill(HOLES, parent.compose(Pose::of(hole)), diameter);
    figures.add(OUTLINE, Figure { is_filled: false, ..disc.clone() });
    for (_, mask_layer) in MASK_LAYERS {
        figures.add(mask_layer, mask_opening(&disc, diameter, board.rules()));
    }
}

fn via_has_mask_opening(via: &Element, rules: &Element) -> bool {
    if let Some(fusion_setting) = via.find_attr("solderMask") {
        return fusion_setting != "off";
    }
    let is_always_open = via.attr("alwaysstop") == "yes";
    let largest_covered_drill = design_rules::value(rules, "mlViaStopLimit");
    is_always_open || via.number("drill") > largest_covered_drill
}

/// Returns the opening in the solder mask over a figure that is `size` across.
fn mask_opening<'a>(figure: &Figure<'a>, size: f64, rules: &Element) -> Figure<'a> {
    // Half of a stroke lies outside the outline that it follows.
    let width = 2.0 * MASK_MARGIN.length_for(size, rules);
    Figure { width, ..figure.clone() }
}

/// Returns the shape of a surface-mount pad, with its outline moved in by `inset` on every side.
fn smd_land(smd: &Element, inset: f64) -> Land {
    let width = smd.number("dx");
    let height = smd.number("dy");
    let size = width.min(height);
    // The roundness is in percent of the largest possible radius, which is half the size.
    let radius = size * smd.number("roundness") / 200.0;
    let outline = rounded_box(width - 2.0 * inset, height - 2.0 * inset, radius - inset);
    Land { outline, size }
}

/// Returns the shape of a through-hole pad or a via. Its ring is at least as wide as `ring` asks.
fn drilled_land(item: &Element, ring: &ShareRule, rules: &Element) -> Land {
    let drill = item.number("drill");
    let min_size = drill + 2.0 * ring.length_for(drill, rules);
    let size = item.number("diameter").max(min_size);

    let sharp_corners = 0.0;
    // `rounded_box` limits a radius to half the shorter side, so this one makes semicircular ends.
    let round_ends = size;
    let outline = match item.attr("shape") {
        "square" => rounded_box(size, size, sharp_corners),
        "octagon" => octagon(size),
        "long" => {
            let length = elongated(size, "psElongationLong", rules);
            rounded_box(length, size, round_ends)
        }
        "offset" => {
            // The hole is at one end of the pad, not in its middle.
            let length = elongated(size, "psElongationOffset", rules);
            let shift = (length - size) / 2.0;
            let centered = rounded_box(length, size, round_ends);
            centered.into_iter().map(|[x, y]| [x + shift, y]).collect()
        }
        _ => circle(size),
    };
    Land { outline, size }
}

/// Returns the length of a pad that is `size` wide, given the rule that says how much longer it is.
fn elongated(size: f64, rule_name: &str, rules: &Element) -> f64 {
    let stated = design_rules::value(rules, rule_name);
    let percent = if stated > 0.0 { stated } else { DEFAULT_ELONGATION };
    size * (1.0 + percent / 100.0)
}
