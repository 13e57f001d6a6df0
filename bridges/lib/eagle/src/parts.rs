//! Which parts are fitted, and how an assembler's lists give them.

use std::collections::{BTreeMap, HashMap};

use adom_assembly::{
    Anchor, Aspect, LeftOut, Mismatch, Part, Point, Side, make_references_unique, marks,
    part_numbers, require_agreement,
};
use adom_protocol::{Error, Result};

use crate::board::Board;
use crate::schematic::Schematic;
use crate::{Element, INVALID};

#[derive(Clone, Debug)]
pub struct Component {
    pub name: String,
    pub value: String,
    pub package: String,
    pub library: String,
    pub has_pads: bool,
    pub is_populated: bool,
    /// By name in capitals.
    pub attributes: BTreeMap<String, String>,
    pub placement: Option<Placement>,
}

#[derive(Clone, Copy, Debug)]
pub struct Placement {
    pub origin: Point,
    pub pad_center: Point,
    pub rotation: f64,
    pub side: Side,
}

impl Component {
    /// One with no `value` only says where a label is.
    pub(crate) fn attributes_of<'a>(
        all: impl Iterator<Item = &'a Element>,
    ) -> BTreeMap<String, String> {
        all.filter_map(|each| {
            Some((each.word("name").to_uppercase(), each.given("value")?.trim().to_owned()))
        })
        .collect()
    }

    /// With a `variant` only for a board that carries its own, as EAGLE 6's do.
    pub fn on(board: &Board, variant: Option<&str>) -> Vec<Self> {
        let component = |placed: &crate::board::Placed| {
            let element = placed.element;
            let varied = element
                .each("variant")
                .find(|each| Some(each.word("name")) == variant);
            let chosen = |attribute| {
                varied
                    .and_then(|varied| varied.given(attribute))
                    .unwrap_or(element.word(attribute))
            };
            Self {
                name: placed.name().into(),
                value: chosen("value").into(),
                package: element.word("package").into(),
                library: element.word("library").into(),
                has_pads: placed.pads().next().is_some(),
                is_populated: chosen("populate") != "no",
                attributes: Self::attributes_of(element.each("attribute")),
                placement: Some(Placement {
                    origin: placed.pose.at,
                    pad_center: placed.pad_center(),
                    rotation: placed.pose.angle,
                    side: placed.side(),
                }),
            }
        };
        board.elements.iter().map(component).collect()
    }

    /// Takes what the schematic says of this part. Attributes that only the board has stay.
    fn adopt(&mut self, drawn: &Self) {
        self.value = drawn.value.clone();
        self.is_populated = drawn.is_populated;
        for (name, text) in &drawn.attributes {
            // An empty one is often a library's blank, which the designer has filled in on the board.
            if !text.is_empty() || !self.attributes.contains_key(name) {
                self.attributes.insert(name.clone(), text.clone());
            }
        }
    }

    fn is_marked_unfitted(&self, blank_mark_counts: bool) -> bool {
        let has_blank_mark = self
            .attributes
            .iter()
            .any(|(name, text)| text.is_empty() && marks::holds_mark(name));
        !self.is_populated
            || marks::is_unfitted(&self.name, &self.value, &self.attributes)
            || blank_mark_counts && has_blank_mark
    }

    fn listed(&self, position: Anchor) -> Result<Part> {
        let turn = self
            .attributes
            .get("JLC_ROTATION")
            .filter(|text| !text.is_empty())
            .map(|text| {
                let degrees = text.parse().ok().filter(|degrees: &f64| degrees.is_finite());
                degrees.ok_or_else(|| {
                    Error::new(
                        INVALID,
                        format!("{}'s JLC_ROTATION, {text:?}, is not a number.", self.name),
                    )
                })
            });
        let mut part = Part {
            reference: self.name.clone(),
            value: self.value.clone(),
            footprint: self.package.clone(),
            ..Part::default()
        };
        part.columns = part_numbers(&self.name, &self.attributes)?;
        part.columns.insert("Library", self.library.clone());
        if let Some(Placement { origin, pad_center, rotation, side }) = self.placement {
            // Unlike KiCad's, a bottom part's stored angle is already the one that assemblers take.
            (part.side, part.rotation) = (side, rotation + turn.transpose()?.unwrap_or_default());
            part.at = if position == Anchor::Origin { origin } else { pad_center };
        }
        Ok(part)
    }
}

/// How a board differs from its schematic, both in the variant that was chosen when they were saved.
fn mismatches(placed: &[Component], drawn: &[Component]) -> Vec<Mismatch> {
    let mut unplaced: HashMap<_, _> = drawn.iter().map(|part| (part.name.as_str(), part)).collect();
    let mut found = Vec::new();
    for (part, is_unfitted) in placed.iter().zip(unfitted(placed)) {
        let Some(symbol) = unplaced.remove(part.name.as_str()) else {
            // Logos and holes are often put straight on the board, and are in no order.
            if part.has_pads && !is_unfitted {
                found.push(Mismatch::new(&part.name, Aspect::Count, 0, 1));
            }
            continue;
        };
        if symbol.package != part.package {
            found.push(Mismatch::new(
                &part.name,
                Aspect::Footprint,
                &symbol.package,
                &part.package,
            ));
        }
        let is_ordered = part.has_pads && !marks::is_unfitted_value(&part.name, &symbol.value);
        if is_ordered && symbol.value != part.value {
            found.push(Mismatch::new(&part.name, Aspect::Value, &symbol.value, &part.value));
        }
    }
    for symbol in unplaced.values().filter(|symbol| symbol.has_pads) {
        found.push(Mismatch::new(&symbol.name, Aspect::Count, 1, 0));
    }
    found
}

/// Gives a board's parts the values and attributes of their schematic, or refuses a board that disagrees with it.
/// A board holds only the variant that was last chosen, so any other `variant` can come only from here.
pub fn follow_schematic(
    placed: &mut [Component],
    schematic: &Schematic,
    variant: Option<&str>,
) -> Result<()> {
    let remedy = "Ask the owner to open both and run ERC, which lists what is inconsistent.";
    require_agreement(mismatches(placed, &schematic.components(None)?), remedy)?;
    let drawn = schematic.components(variant)?;
    let drawn: HashMap<_, _> = drawn.iter().map(|part| (&part.name, part)).collect();
    for part in placed {
        let Some(symbol) = drawn.get(&part.name) else { continue };
        let is_unpopulated_on_board = variant.is_none() && !part.is_populated;
        part.adopt(symbol);
        if is_unpopulated_on_board {
            part.is_populated = false;
        }
    }
    Ok(())
}

/// Whether each is unfitted.
pub fn unfitted(all: &[Component]) -> Vec<bool> {
    // An empty DNP attribute is a mark, unless it is a library's blank that most parts have, or that others fill in.
    let attributes = all.iter().flat_map(|part| &part.attributes);
    let marking: Vec<_> = attributes.filter(|(name, _)| marks::holds_mark(name)).collect();
    let blank_mark_counts =
        marking.iter().all(|(_, text)| text.is_empty()) && 2 * marking.len() <= all.len();
    all.iter()
        .map(|part| part.is_marked_unfitted(blank_mark_counts))
        .collect()
}

pub fn for_assembly(
    all: &[Component],
    position: Anchor,
    keeps_unfitted: bool,
) -> Result<(Vec<Part>, LeftOut)> {
    let (mut parts, mut left_out) = (Vec::new(), LeftOut::default());
    // A supply symbol or a frame has no package, and is no part at all.
    for (part, is_unfitted) in all
        .iter()
        .zip(unfitted(all))
        .filter(|(part, _)| !part.package.is_empty())
    {
        match (part.has_pads, is_unfitted && !keeps_unfitted) {
            (false, _) => left_out.add("padless", &part.name),
            (_, true) => left_out.add("unfitted", &part.name),
            _ => parts.push(part.listed(position)?),
        }
    }
    make_references_unique(&mut parts, all.iter().map(|part| part.name.as_str()))?;
    Ok((parts, left_out))
}
