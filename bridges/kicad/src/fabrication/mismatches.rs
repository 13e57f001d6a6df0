//! Finding how a board's parts differ from those that its schematic calls for.
//!
//! Throughout, `part` is a part on the board, and `drawn` is the same part as the schematic has it.
//!
//! A part can be marked as not to be put on the board in two ways. `is_dnp` tests only KiCad's own
//! "do not populate" (DNP) flag. `is_unfitted` is wider: it is true for that flag, and also for a
//! text such as "DNP" in the part's value or fields.

use std::collections::HashMap;

use adom_assembly::{Aspect, Mismatch, marks};

use super::fitting::{is_listed, is_unfitted};
use super::schematic_parts::SchematicParts;
use super::text_variables::is_unresolved;
use crate::formats::board::Part;
use crate::formats::schematic::Symbol;

/// Returns every difference between a board and its `schematic`.
///
/// `as_written` are the board's parts as its file has them, and `resolved` are the same parts in
/// the same order with their text variables resolved.
pub fn find_mismatches(
    schematic: &SchematicParts,
    as_written: &[Part],
    resolved: &[Part],
) -> Vec<Mismatch> {
    let mut symbols_by_id: HashMap<&str, Vec<&Symbol>> = HashMap::new();
    for symbol in schematic.units.values().flatten() {
        symbols_by_id.entry(&symbol.id).or_default().push(symbol);
    }

    let mut mismatches = count_mismatches(schematic, resolved);
    for (written, part) in as_written.iter().zip(resolved) {
        let Some(drawn) = schematic.parts.get(&part.reference) else { continue };
        mismatches.extend(reference_mismatch(part, &symbols_by_id));
        mismatches.extend(footprint_mismatch(part, drawn));
        mismatches.extend(fitted_mismatch(part, drawn));

        // A variable that belongs to a sheet can be resolved only in the schematic. So the values
        // count as equal if the board and the schematic use the same variable.
        let units = schematic.units_of(&part.reference);
        let has_same_variable =
            is_unresolved(&written.value) && units.iter().any(|unit| unit.value == written.value);
        if !has_same_variable {
            mismatches.extend(value_mismatch(part, drawn));
        }
    }
    mismatches
}

/// Finds the parts that the board has too few or too many of.
fn count_mismatches(schematic: &SchematicParts, board_parts: &[Part]) -> Vec<Mismatch> {
    let mut mismatches = Vec::new();
    let mut counts: HashMap<&str, usize> = HashMap::new();
    for part in board_parts {
        if schematic.parts.contains_key(&part.reference) {
            *counts.entry(&part.reference).or_default() += 1;
            continue;
        }
        // The schematic lacks this part, which matters only if the part would be ordered.
        let is_meant_for_board_only = part.has_attribute("board_only");
        if is_listed(part) && !is_meant_for_board_only {
            let in_schematic = 0;
            let on_board = 1;
            mismatches.push(Mismatch::new(&part.reference, Aspect::Count, in_schematic, on_board));
        }
    }

    // A board normally has each part once, but a panel holds several copies of the board. So every
    // part is expected as many times as the rarest one.
    let expected = counts.values().copied().min().unwrap_or(1);
    for (reference, drawn) in &schematic.parts {
        let count = counts.get(reference.as_str()).copied().unwrap_or(0);
        // A symbol that has no footprint and is not to be bought needs no part on the board.
        let is_schematic_only =
            drawn.footprint.is_empty() && (drawn.is_dnp() || drawn.is_excluded_from_bom());
        let is_rightly_absent = count == 0 && is_schematic_only;
        if count != expected && !is_rightly_absent {
            mismatches.push(Mismatch::new(reference, Aspect::Count, expected, count));
        }
    }
    mismatches
}

/// Checks that the symbol which a footprint is linked to still has the footprint's reference.
///
/// After a renumbering, two similar parts can have each other's references, and so would get each
/// other's part numbers.
fn reference_mismatch(
    part: &Part,
    symbols_by_id: &HashMap<&str, Vec<&Symbol>>,
) -> Option<Mismatch> {
    let symbol_id = part.symbol_path.rsplit('/').next()?;
    // A symbol on a sheet that is used several times has a reference for each use.
    let uses = symbols_by_id.get(symbol_id)?;
    if uses.iter().any(|symbol| symbol.reference == part.reference) {
        return None;
    }
    let in_schematic = &uses.first()?.reference;
    Some(Mismatch::new(&part.reference, Aspect::Reference, in_schematic, &part.reference))
}

/// Compares the footprints' names and ignores their libraries, because archiving a project's
/// footprints moves them to another library and changes nothing else.
fn footprint_mismatch(part: &Part, drawn: &Part) -> Option<Mismatch> {
    if drawn.footprint.is_empty() || drawn.footprint_name() == part.footprint_name() {
        return None;
    }
    Some(Mismatch::new(&part.reference, Aspect::Footprint, &drawn.footprint, &part.footprint))
}

/// Finds a part that the schematic wants fitted, but that has the DNP flag on the board.
///
/// Updating a board copies that flag from the schematic. So a flag that only the board has may be
/// left over from an older schematic, and obeying it would leave a wanted part out of the order.
///
/// The opposite case is no mismatch, because the order takes over the schematic's flags. A "DNP"
/// text that only the board's fields have is no mismatch either, and `Order` only warns of it.
fn fitted_mismatch(part: &Part, drawn: &Part) -> Option<Mismatch> {
    let is_wanted = !is_unfitted(drawn) && !drawn.is_excluded_from_bom();
    if is_wanted && part.is_dnp() && part.has_contacts() {
        let in_schematic = "yes";
        let on_board = "no";
        return Some(Mismatch::new(&part.reference, Aspect::Fitted, in_schematic, on_board));
    }
    None
}

fn value_mismatch(part: &Part, drawn: &Part) -> Option<Mismatch> {
    // The values need not agree if there is nothing to solder, or if the schematic's value is a
    // mark such as "DNP", since the part is then not ordered.
    let is_ordered =
        part.has_contacts() && !marks::is_unfitted_value(&part.reference, &drawn.value);
    if is_ordered && drawn.value != part.value {
        return Some(Mismatch::new(&part.reference, Aspect::Value, &drawn.value, &part.value));
    }
    None
}
