//! Where a part is placed and which way it faces, as an assembler measures those.
//!
//! A designer can adjust a part's placement with the fields that the Fabrication Toolkit plugin
//! made common: `FT Rotation Offset`, `FT Position Offset`, `FT Origin` and `FT Layer Override`.

use std::collections::{BTreeMap, BTreeSet};

use adom_assembly::{Anchor, Bounds, Point, Side, part_numbers};
use adom_bridge_sdk::text::nearest;
use adom_bridge_sdk::{Code, Error, Result};
use adom_os::wildcard::Wildcard;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::formats::board::{Part, turn_and_shift};

/// A caller's choices for the placement list.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct PlacementRules {
    /// The point of a part that is listed. Default origin.
    #[serde(rename = "position")]
    pub anchor: Anchor,
    /// Degrees to add, by reference or footprint name, which may hold * and ?. A reference wins,
    /// and then the longest pattern. One that matches no part is an error.
    corrections: BTreeMap<String, f64>,
    /// How to list a bottom part's angle. Default fromBelow: 180 less KiCad's, as JLCPCB takes it.
    bottom_rotation: BottomRotation,
}

#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
enum BottomRotation {
    #[default]
    FromBelow,
    AsInKicad,
}

/// The rules with their patterns compiled, ready to apply to one board.
pub struct Placer<'a> {
    rules: &'a PlacementRules,
    corrections: Vec<Correction<'a>>,
    /// The board's drill/place origin.
    origin: Point,
}

struct Correction<'a> {
    pattern: &'a str,
    wildcard: Wildcard,
    degrees: f64,
}

impl PlacementRules {
    /// Prepares to place a board's `parts`, measuring from `origin`.
    ///
    /// Fails if a correction matches none of them, since a misspelt one would leave a part turned
    /// the wrong way.
    pub fn for_board(&self, parts: &[Part], origin: Point) -> Result<Placer<'_>> {
        let names: BTreeSet<_> = parts.iter().flat_map(names_of).collect();

        let mut corrections = Vec::new();
        for (pattern, &degrees) in &self.corrections {
            let wildcard = Wildcard::ignoring_case(pattern);
            if !names.iter().any(|name| wildcard.matches(name)) {
                let message =
                    format!("The correction {pattern:?} matches no reference or footprint.");
                return Err(Error::invalid(message).with("nearest", nearest(pattern, names)));
            }
            corrections.push(Correction { pattern, wildcard, degrees });
        }
        Ok(Placer { rules: self, corrections, origin })
    }
}

impl Placer<'_> {
    /// Returns a part as the bill of materials and the placement list give it.
    pub fn to_listed_part(&self, part: &Part) -> Result<adom_assembly::Part> {
        let side = side_of(part)?;
        let in_footprint = self.listed_point(part, side)?;
        let [x, y] = turn_and_shift(in_footprint, part.position, part.rotation);
        let rotation = self.rotation_of(part, side)?;

        Ok(adom_assembly::Part {
            reference: part.reference.clone(),
            value: part.value.clone(),
            footprint: part.footprint_name().into(),
            columns: part_numbers(&part.reference, &part.fields)?,
            // KiCad's y runs downwards, and an assembler's upwards.
            position: [x - self.origin[0], self.origin[1] - y],
            rotation,
            side,
        })
    }

    /// Returns the point that the list gives as a part's position, in the footprint's coordinates.
    fn listed_point(&self, part: &Part, side: Side) -> Result<Point> {
        let [x, y] = match self.anchor_of(part)? {
            Anchor::Origin => [0.0, 0.0],
            Anchor::PadCenter => {
                let contacts = part.pads.iter().filter(|pad| pad.is_contact);
                let bounds: Bounds = contacts.map(|pad| pad.in_footprint).collect();
                bounds.middle().unwrap_or_default()
            }
        };

        let Some(offset) = Adjustment::find(part, "Position Offset") else { return Ok([x, y]) };
        let (right, up) = offset.text.split_once(',').ok_or_else(|| offset.unreadable())?;
        let right = offset.parse_number(right)?;
        let up = offset.parse_number(up)?;
        // The offset's y runs upwards and KiCad's runs downwards, so `up` is subtracted. KiCad
        // stores a bottom part flipped over its x axis, which reverses the sign again.
        match side {
            Side::Top => Ok([x + right, y - up]),
            Side::Bottom => Ok([x + right, y + up]),
        }
    }

    fn anchor_of(&self, part: &Part) -> Result<Anchor> {
        let Some(origin) = Adjustment::find(part, "Origin") else { return Ok(self.rules.anchor) };
        match origin.text.to_lowercase().as_str() {
            "anchor" => Ok(Anchor::Origin),
            "center" | "centre" => Ok(Anchor::PadCenter),
            _ => Err(origin.unreadable()),
        }
    }

    fn rotation_of(&self, part: &Part, side: Side) -> Result<f64> {
        let mut rotation = match (side, self.rules.bottom_rotation) {
            (Side::Bottom, BottomRotation::FromBelow) => 180.0 - part.rotation,
            _ => part.rotation,
        };
        rotation += self.correction_for(part);
        if let Some(offset) = Adjustment::find(part, "Rotation Offset") {
            rotation += offset.parse_number(offset.text)?;
        }
        Ok(rotation)
    }

    /// Returns the degrees that the caller's corrections add to a part's angle.
    fn correction_for(&self, part: &Part) -> f64 {
        for name in names_of(part) {
            let matching = self
                .corrections
                .iter()
                .filter(|correction| correction.wildcard.matches(name));
            if let Some(longest) = matching.max_by_key(|correction| correction.pattern.len()) {
                return longest.degrees;
            }
        }
        0.0
    }
}

/// Returns the names by which a correction may match a part, in order of precedence.
fn names_of(part: &Part) -> [&str; 3] {
    [&part.reference, part.footprint_name(), &part.footprint]
}

fn side_of(part: &Part) -> Result<Side> {
    let Some(layer) = Adjustment::find(part, "Layer Override") else { return Ok(part.side) };
    match layer.text.to_lowercase().as_str() {
        "top" | "t" => Ok(Side::Top),
        "bottom" | "b" => Ok(Side::Bottom),
        _ => Err(layer.unreadable()),
    }
}

/// One of a part's fields that adjust its placement.
struct Adjustment<'a> {
    reference: &'a str,
    name: &'a str,
    text: &'a str,
}

impl<'a> Adjustment<'a> {
    /// Finds the field called `FT <suffix>` or `JLCPCB <suffix>`, if it is filled in.
    fn find(part: &'a Part, suffix: &str) -> Option<Self> {
        let accepted_names = [format!("FT {suffix}"), format!("JLCPCB {suffix}")];
        for (name, text) in &part.fields {
            let has_name = accepted_names
                .iter()
                .any(|accepted| accepted.eq_ignore_ascii_case(name));
            if has_name && !text.is_empty() {
                return Some(Self { reference: &part.reference, name, text });
            }
        }
        None
    }

    /// Parses a number from all or part of the field's text.
    fn parse_number(&self, text: &str) -> Result<f64> {
        match text.trim().parse::<f64>() {
            Ok(number) if number.is_finite() => Ok(number),
            _ => Err(self.unreadable()),
        }
    }

    fn unreadable(&self) -> Error {
        let Self { reference, name, text } = self;
        let message = format!("{reference}'s field {name} cannot be read: {text:?}.");
        Error::new(Code::INVALID_FILE, message)
    }
}
