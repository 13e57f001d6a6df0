//! Preparing a design so that KiCad's own parts lists agree with the bridge's.
//!
//! KiCad leaves out only the parts that have its "do not populate" (dnp) flag, and takes a board's
//! fields as they are. But a designer may instead write a *mark* such as "DNP" in a part's value or
//! fields. Such marks have to become flags, in a copy of the design.

use std::collections::{HashMap, HashSet};

use adom_assembly::{LeftOut, LeftOutReason, is_part_number};
use adom_bridge_sdk::{Code, Cx, Error, Result};

use super::fitting::is_unfitted;
use super::order::Order;
use super::schematic_parts::SchematicParts;
use crate::design::SavedDesign;
use crate::formats::board::{Part, parse_root, read_board_text};
use crate::formats::project::Project;
use crate::formats::schematic::{Schematic, Symbol};
use crate::formats::sexpr::{self, Edit, Node, quoted};
use crate::installation::Kicad;

/// The symbols of a schematic that are marked as not fitted.
pub struct UnfittedSymbols<'a> {
    /// The references of all of them.
    pub left_out: LeftOut,
    /// The ids of the symbols that are marked only by a text, and so still need KiCad's flag.
    pub ids_to_flag: HashSet<&'a str>,
}

/// Returns the board's text, changed to have the flags, values and part numbers of `order`.
pub fn board_text_for(order: &Order, design: &SavedDesign) -> Result<String> {
    let text = read_board_text(&design.board_file)?;
    // A part is matched with its footprint by the place where that footprint starts in the text.
    let by_offset: HashMap<_, _> = order.parts.iter().map(|part| (part.offset, part)).collect();

    let mut edits = Vec::new();
    for footprint in parse_root(&text, &design.board_file)?.items() {
        let Some(part) = by_offset.get(&footprint.offset_in(&text)) else { continue };
        let flags = footprint.child("attr");
        if is_unfitted(part) && !flags.has_flag("dnp") {
            let old_flags: Vec<_> = flags.items().map(Node::source).collect();
            let new_flags = format!("(attr {} dnp)", old_flags.join(" "));
            edits.push(footprint.setting(&text, "attr", &new_flags));
        }
        edits.extend(field_edits(&text, footprint, part));
    }
    Ok(sexpr::edited(&text, edits))
}

/// Returns the edits that give `footprint` the value and exactly the part numbers of `part`.
fn field_edits(text: &str, footprint: Node, part: &Part) -> Vec<Edit> {
    let mut edits = Vec::new();
    let mut replaced_names = HashSet::new();
    for property in footprint.find_all("property") {
        let name = property.text_at(0);
        let Some(old_value) = property.items().nth(1) else { continue };
        if name == "Value" {
            edits.push(old_value.replacing(text, quoted(&part.value)));
        } else if is_part_number(&name) {
            let number = part.fields.get(name.as_ref()).map(String::as_str).unwrap_or_default();
            edits.push(old_value.replacing(text, quoted(number)));
            replaced_names.insert(name);
        }
    }

    for (name, number) in &part.fields {
        if is_part_number(name) && !replaced_names.contains(name.as_str()) {
            let property = format!(
                r#"(property {} {} (at 0 0) (layer "F.Fab") (hide yes))"#,
                quoted(name),
                quoted(number)
            );
            edits.push(footprint.appending(text, &property));
        }
    }
    edits
}

/// Finds the symbols of `schematic` that are marked as not fitted.
///
/// Fails if flagging them would also leave out a part that is fitted.
pub async fn unfitted_symbols<'a>(
    cx: &Cx,
    kicad: &Kicad,
    schematic: &'a Schematic,
) -> Result<UnfittedSymbols<'a>> {
    let variables = Project::beside(schematic.root_file()).text_variables;
    let drawn = SchematicParts::read(cx, kicad, schematic, &variables).await?;
    let part_of = |symbol: &Symbol| drawn.parts.get(&symbol.reference);

    let mut left_out = LeftOut::default();
    for symbol in schematic.parts() {
        if symbol.is_dnp || part_of(symbol).is_some_and(is_unfitted) {
            left_out.add(LeftOutReason::Unfitted, &symbol.reference);
        }
    }

    let mut ids_to_flag = HashSet::new();
    for symbol in &schematic.symbols {
        let Some(part) = part_of(symbol) else { continue };
        let is_marked_only_by_text = is_unfitted(part) && !part.is_dnp();
        if is_marked_only_by_text {
            ids_to_flag.insert(symbol.id.as_str());
        }
    }

    // A sheet that is used several times has one set of symbols, so a flag applies in every use.
    for symbol in &schematic.symbols {
        let is_fitted = !part_of(symbol).is_some_and(is_unfitted);
        if is_fitted && ids_to_flag.contains(symbol.id.as_str()) {
            let message = format!(
                "KiCad's own list cannot keep {}, whose twin on another sheet is not fitted.",
                symbol.reference
            );
            return Err(Error::new(Code::KICAD_UNSUPPORTED, message).hint("kicad_export_fab can."));
        }
    }
    Ok(UnfittedSymbols { left_out, ids_to_flag })
}
