//! Where a part is placed and which way it faces, as an assembler measures them.

use std::collections::{BTreeMap, BTreeSet};

use adom_assembly::{Anchor, Bounds, Point, Side, part_numbers};
use adom_bridge_sdk::text::nearest;
use adom_bridge_sdk::{Error, Result};
use schemars::JsonSchema;
use serde::Deserialize;
use wildmatch::WildMatch;

use crate::board::{Part, placed};
use crate::sexpr::INVALID;

#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
enum BottomRotation {
    /// 180 less KiCad's angle, as JLCPCB takes it.
    #[default]
    FromBelow,
    AsInKicad,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Rules {
    /// The point of a part that is listed. Default origin.
    pub position: Anchor,
    /// Degrees to add, by reference or footprint name, which may hold * and ?. A reference wins, and then the longest.
    /// One that matches no part is an error.
    corrections: BTreeMap<String, f64>,
    bottom_rotation: BottomRotation,
}

/// One of a part's fields that adjust its placement, such as `FT Rotation Offset`.
struct Adjustment<'a> {
    part: &'a Part,
    name: &'a str,
    text: &'a str,
}

impl<'a> Adjustment<'a> {
    fn of(part: &'a Part, what: &str) -> Option<Self> {
        let names = [format!("FT {what}"), format!("JLCPCB {what}")];
        let mut filled = part.fields.iter().filter(|(_, text)| !text.is_empty());
        let (name, text) =
            filled.find(|(own, _)| names.iter().any(|name| own.eq_ignore_ascii_case(name)))?;
        Some(Self { part, name, text })
    }

    fn misread(&self) -> Error {
        let Self { part, name, text } = self;
        Error::new(INVALID, format!("{}'s field {name} cannot be read: {text:?}.", part.reference))
    }

    fn number(&self, text: &str) -> Result<f64> {
        text.trim()
            .parse()
            .ok()
            .filter(|number: &f64| number.is_finite())
            .ok_or_else(|| self.misread())
    }
}

fn side_of(part: &Part) -> Result<Side> {
    let Some(field) = Adjustment::of(part, "Layer Override") else { return Ok(part.side) };
    match field.text.to_lowercase().as_str() {
        "top" | "t" => Ok(Side::Top),
        "bottom" | "b" => Ok(Side::Bottom),
        _ => Err(field.misread()),
    }
}

fn matches(pattern: &str, name: &str) -> bool {
    WildMatch::new_case_insensitive(pattern).matches(name)
}

/// What a correction may call a part, in order of precedence.
fn names_of(part: &Part) -> [&str; 3] {
    [&part.reference, part.footprint_name(), &part.footprint]
}

impl Rules {
    /// A misspelt correction would leave a part turned the wrong way.
    pub fn require_corrections_match(&self, parts: &[Part]) -> Result<()> {
        let names = || parts.iter().flat_map(names_of);
        for pattern in self.corrections.keys() {
            if !names().any(|name| matches(pattern, name)) {
                let message =
                    format!("The correction {pattern:?} matches no reference or footprint.");
                let distinct = BTreeSet::from_iter(names());
                return Err(Error::invalid(message).with("nearest", nearest(pattern, distinct)));
            }
        }
        Ok(())
    }

    fn correction(&self, part: &Part) -> f64 {
        let longest_for = |name| {
            let matching = self.corrections.iter().filter(|(pattern, _)| matches(pattern, name));
            matching
                .max_by_key(|(pattern, _)| pattern.len())
                .map(|(_, degrees)| *degrees)
        };
        names_of(part).into_iter().find_map(longest_for).unwrap_or_default()
    }

    /// The point that is listed, in the footprint's own coordinates.
    fn point(&self, part: &Part, side: Side) -> Result<Point> {
        let anchor = match Adjustment::of(part, "Origin") {
            None => self.position,
            Some(field) => match field.text.to_lowercase().as_str() {
                "anchor" => Anchor::Origin,
                "center" | "centre" => Anchor::PadCenter,
                _ => return Err(field.misread()),
            },
        };
        let contacts = part
            .pads
            .iter()
            .filter(|pad| pad.is_contact)
            .map(|pad| pad.in_footprint);
        let [x, y] = match anchor {
            Anchor::Origin => [0.0, 0.0],
            Anchor::PadCenter => Bounds::from_iter(contacts).middle().unwrap_or_default(),
        };
        let Some(field) = Adjustment::of(part, "Position Offset") else { return Ok([x, y]) };
        let (right, up) = field.text.split_once(',').ok_or_else(|| field.misread())?;
        // It is given with y upwards, for the part as it lies on top.
        let downwards = if side == Side::Top { -1.0 } else { 1.0 };
        Ok([x + field.number(right)?, y + downwards * field.number(up)?])
    }

    /// The part as both lists give it. `origin` is the board's drill/place origin.
    pub fn listed(&self, part: &Part, origin: Point) -> Result<adom_assembly::Part> {
        let side = side_of(part)?;
        let [x, y] = placed(self.point(part, side)?, part.at, part.rotation);
        let mut rotation = match (side, self.bottom_rotation) {
            (Side::Bottom, BottomRotation::FromBelow) => 180.0 - part.rotation,
            _ => part.rotation,
        };
        rotation += self.correction(part);
        if let Some(field) = Adjustment::of(part, "Rotation Offset") {
            rotation += field.number(field.text)?;
        }
        Ok(adom_assembly::Part {
            reference: part.reference.clone(),
            value: part.value.clone(),
            footprint: part.footprint_name().into(),
            columns: part_numbers(&part.reference, &part.fields)?,
            position: [x - origin[0], origin[1] - y],
            rotation,
            side,
        })
    }
}
