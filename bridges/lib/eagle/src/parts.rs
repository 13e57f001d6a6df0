//! Deciding which of a design's parts are fitted, and listing those for an assembler.
//!
//! A part is *unfitted* if it is not to be put on the board. The designer says so in an assembly
//! variant, or with a *mark* such as `DNP` in its value or attributes. Here a `symbol` is a part as
//! the schematic has it.

use std::collections::HashMap;

use adom_assembly::{
    Anchor, Aspect, LIBRARY_COLUMN, LeftOut, LeftOutReason, Mismatch, Part, make_references_unique,
    marks, part_numbers, require_agreement,
};
use adom_protocol::{Code, Error, Result};

pub use crate::component::{Component, Placement};
use crate::schematic::Schematic;

/// The attribute that gives degrees to add to a part's angle in the placement list.
const ROTATION_ATTRIBUTE: &str = "JLC_ROTATION";
const MISMATCH_REMEDY: &str =
    "Ask the owner to open both and run ERC, which lists what is inconsistent.";

/// Gives a board's parts the values and attributes that they have in the schematic. Fails if the
/// two disagree.
///
/// A board stores only the variant that was chosen last, so any other `variant` has to come from
/// the schematic in this way.
pub fn follow_schematic(
    on_board: &mut [Component],
    schematic: &Schematic,
    variant: Option<&str>,
) -> Result<()> {
    // The two are compared in the variant that was chosen when they were saved.
    let variant_as_saved = None;
    let as_saved = schematic.components(variant_as_saved)?;
    require_agreement(mismatches(on_board, &as_saved), MISMATCH_REMEDY)?;

    let in_variant = schematic.components(variant)?;
    let symbols: HashMap<_, _> = in_variant.iter().map(|symbol| (&symbol.name, symbol)).collect();
    for part in on_board {
        let Some(symbol) = symbols.get(&part.name) else { continue };

        // The board's own `populate` setting applies only to the variant that it was saved in.
        let is_unpopulated_on_board = variant.is_none() && !part.is_populated;
        part.is_populated = symbol.is_populated && !is_unpopulated_on_board;
        part.value = symbol.value.clone();
        for (name, text) in &symbol.attributes {
            // An empty attribute in the schematic does not replace the board's. It is often a blank
            // from the library, which the designer has filled in on the board.
            let keeps_board_text = text.is_empty() && part.attributes.contains_key(name);
            if !keeps_board_text {
                part.attributes.insert(name.clone(), text.clone());
            }
        }
    }
    Ok(())
}

/// Returns how the parts of a board differ from those of its schematic.
fn mismatches(on_board: &[Component], in_schematic: &[Component]) -> Vec<Mismatch> {
    let mut unmatched: HashMap<_, _> =
        in_schematic.iter().map(|symbol| (&symbol.name, symbol)).collect();

    let mut mismatches = Vec::new();
    for (part, is_unfitted) in on_board.iter().zip(unfitted(on_board)) {
        let name = &part.name;
        let Some(symbol) = unmatched.remove(name) else {
            // Logos and holes are often put straight on the board, and nobody orders them.
            if part.has_pads && !is_unfitted {
                let schematic_count = 0;
                let board_count = 1;
                mismatches.push(Mismatch::new(name, Aspect::Count, schematic_count, board_count));
            }
            continue;
        };

        if symbol.package != part.package {
            mismatches.push(Mismatch::new(name, Aspect::Footprint, &symbol.package, &part.package));
        }
        // A different value matters only for a part that the assembler will buy.
        let is_ordered = part.has_pads && !marks::is_unfitted_value(name, &symbol.value);
        if is_ordered && symbol.value != part.value {
            mismatches.push(Mismatch::new(name, Aspect::Value, &symbol.value, &part.value));
        }
    }
    for symbol in unmatched.values().filter(|symbol| symbol.has_pads) {
        let schematic_count = 1;
        let board_count = 0;
        mismatches.push(Mismatch::new(&symbol.name, Aspect::Count, schematic_count, board_count));
    }
    mismatches
}

/// Returns, for each of a design's parts in turn, whether it is marked as not fitted.
pub fn unfitted(components: &[Component]) -> Vec<bool> {
    let blank_marks_apply = blank_marks_are_meant(components);
    let is_unfitted = |part: &Component| {
        !part.is_populated
            || marks::is_unfitted(&part.name, &part.value, &part.attributes)
            || (blank_marks_apply && has_blank_mark(part))
    };
    components.iter().map(is_unfitted).collect()
}

/// Returns whether, in this design, an attribute such as DNP marks a part even when it is empty.
///
/// It does if such attributes are all empty, and at most half as many as the parts. Otherwise an
/// empty one is only a blank that a library supplies.
fn blank_marks_are_meant(components: &[Component]) -> bool {
    let attributes = components.iter().flat_map(|part| &part.attributes);
    let mark_attributes: Vec<_> = attributes.filter(|(name, _)| marks::holds_mark(name)).collect();
    let are_all_blank = mark_attributes.iter().all(|(_, text)| text.is_empty());
    let are_on_most_parts = 2 * mark_attributes.len() > components.len();
    are_all_blank && !are_on_most_parts
}

fn has_blank_mark(part: &Component) -> bool {
    part.attributes
        .iter()
        .any(|(name, text)| text.is_empty() && marks::holds_mark(name))
}

/// What to do with the parts that the designer has marked as not fitted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnfittedParts {
    /// They are listed like any other part.
    Include,
    /// They are left out of the list.
    Exclude,
}

/// A design's parts, divided into those that an assembler is told of and the rest.
pub struct PartList {
    /// The parts to list.
    pub parts: Vec<Part>,
    /// The record of the parts that are left out, and why.
    pub left_out: LeftOut,
}

/// Chooses the parts to list for an assembler. `anchor` is the point of each part that is listed.
pub fn for_assembly(
    components: &[Component],
    anchor: Anchor,
    unfitted_parts: UnfittedParts,
) -> Result<PartList> {
    let mut parts = Vec::new();
    let mut left_out = LeftOut::default();
    for (component, is_unfitted) in components.iter().zip(unfitted(components)) {
        // A supply symbol or a frame has no package, and is not a part at all.
        if component.package.is_empty() {
            continue;
        }
        if !component.has_pads {
            left_out.add(LeftOutReason::Padless, &component.name);
        } else if is_unfitted && unfitted_parts == UnfittedParts::Exclude {
            left_out.add(LeftOutReason::Unfitted, &component.name);
        } else {
            parts.push(listed_part(component, anchor)?);
        }
    }

    let design_references = components.iter().map(|component| component.name.as_str());
    make_references_unique(&mut parts, design_references)?;
    Ok(PartList { parts, left_out })
}

fn listed_part(component: &Component, anchor: Anchor) -> Result<Part> {
    let mut part = Part {
        reference: component.name.clone(),
        value: component.value.clone(),
        footprint: component.package.clone(),
        columns: part_numbers(&component.name, &component.attributes)?,
        ..Part::default()
    };
    part.columns.insert(LIBRARY_COLUMN, component.library.clone());

    if let Some(placement) = component.placement {
        part.side = placement.side;
        // Unlike KiCad, EAGLE stores a bottom part's angle as assemblers measure it.
        part.rotation = placement.rotation + rotation_correction(component)?;
        part.position = match anchor {
            Anchor::Origin => placement.origin,
            Anchor::PadCenter => placement.pad_center,
        };
    }
    Ok(part)
}

fn rotation_correction(component: &Component) -> Result<f64> {
    let text = match component.attributes.get(ROTATION_ATTRIBUTE) {
        Some(text) if !text.is_empty() => text,
        _ => return Ok(0.0),
    };
    match text.parse::<f64>() {
        Ok(degrees) if degrees.is_finite() => Ok(degrees),
        _ => {
            let message =
                format!("{}'s {ROTATION_ATTRIBUTE}, {text:?}, is not a number.", component.name);
            Err(Error::new(Code::INVALID_FILE, message))
        }
    }
}
