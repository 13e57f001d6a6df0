//! Which of a board's parts an assembler is to buy and place, and what each is. The schematic decides that.

mod drawn;
pub mod placing;
mod variables;

use std::collections::{BTreeMap, HashMap, HashSet};

use adom_assembly::{
    LeftOut, LeftOutReason, is_part_number, marks, part_numbers, require_agreement,
};
use adom_bridge_sdk::{Code, Cx, Error, Result};

use self::drawn::Drawn;
use crate::board::{Board, Part};
use crate::design::{project_of, stem};
use crate::installed::Kicad;
use crate::saved::Saved;
use crate::schematic::Schematic;
use crate::sexpr;

const UPDATE_THE_BOARD: &str = "Ask the owner to run Tools > Update PCB from Schematic, and to save. \
    A part that only one of them should have needs \"Not in schematic\" or \"Exclude from board\".";
const UNFITTED: LeftOutReason = LeftOutReason::Unfitted;
/// In one warning or error.
const MAX_NAMED: usize = 12;

pub struct Order {
    /// Every part on the board, with the schematic's value, fields and marks, and its variables resolved.
    pub parts: Vec<Part>,
    pub left_out: LeftOut,
    pub warnings: Vec<String>,
}

fn is_unfitted(part: &Part) -> bool {
    part.is("dnp") || marks::is_unfitted(&part.reference, &part.value, &part.fields)
}

fn why_left_out(part: &Part) -> Option<LeftOutReason> {
    if is_unfitted(part) {
        Some(UNFITTED)
    } else if !part.has_contacts() {
        Some(LeftOutReason::Padless)
    } else if part.is("exclude_from_bom") || part.is("exclude_from_pos_files") {
        // An assembler refuses a part that is in one list alone.
        Some(LeftOutReason::Excluded)
    } else {
        None
    }
}

fn some_of(references: &[String]) -> String {
    let named = references[..references.len().min(MAX_NAMED)].join(", ");
    match references.len().saturating_sub(MAX_NAMED) {
        0 => named,
        more => format!("{named} and {more} more"),
    }
}

/// The variables that any text of the design may use. The project's win over the board's copies of them.
fn shared_variables(saved: &Saved) -> BTreeMap<String, String> {
    let mut shared = saved.board.variables.clone();
    shared.insert("PROJECTNAME".into(), stem(&saved.file));
    shared.extend(project_of(&saved.file).text_variables);
    shared
}

impl Order {
    /// Refuses a board that disagrees with its schematic, or whose schematic cannot be read.
    pub async fn of(cx: &Cx, kicad: &Kicad, saved: &Saved) -> Result<Self> {
        let shared = shared_variables(saved);
        let parts = variables::resolved(&saved.board.parts, &shared);
        let mut order = Self { parts, left_out: LeftOut::default(), warnings: Vec::new() };
        match saved.schematic.as_ref().map_err(Error::clone)? {
            Some(schematic) => {
                let drawn = Drawn::of(cx, kicad, schematic, &shared).await?;
                require_agreement(
                    drawn.mismatches(&saved.board.parts, &order.parts),
                    UPDATE_THE_BOARD,
                )?;
                order.follow(&drawn);
            }
            None => order
                .warnings
                .push("The board has no schematic, so its own values were used.".into()),
        }
        for part in &order.parts {
            if let Some(cause) = why_left_out(part) {
                order.left_out.add(cause, &part.reference);
            }
        }
        order.require_resolved()?;
        Ok(order)
    }

    pub fn fitted(&self) -> impl Iterator<Item = &Part> {
        self.parts.iter().filter(|part| why_left_out(part).is_none())
    }

    fn follow(&mut self, drawn: &Drawn) {
        let mut numbered_on_board_only = Vec::new();
        let mut marked_on_board_only = Vec::new();
        for part in &mut self.parts {
            let Some(symbol) = drawn.parts.get(&part.reference) else { continue };
            let had_numbers = part_numbers(&part.reference, &part.fields).unwrap_or_default();

            // Updating a board leaves behind the fields that the schematic has dropped, so its numbers may be any age.
            part.fields.retain(|name, _| !is_part_number(name));
            part.fields.extend(symbol.fields.clone());
            part.value.clone_from(&symbol.value);
            part.attributes.extend(symbol.attributes.iter().cloned());

            let numbers = part_numbers(&part.reference, &part.fields).unwrap_or_default();
            if why_left_out(part).is_none()
                && had_numbers.keys().any(|heading| !numbers.contains_key(heading))
            {
                numbered_on_board_only.push(part.reference.clone());
            }
            if is_unfitted(part) && !is_unfitted(symbol) && part.has_contacts() {
                marked_on_board_only.push(part.reference.clone());
            }
        }
        if !numbered_on_board_only.is_empty() {
            let parts = some_of(&numbered_on_board_only);
            self.warnings
                .push(format!("Part numbers that only the board has were not used: {parts}."));
        }
        if !marked_on_board_only.is_empty() {
            let parts = some_of(&marked_on_board_only);
            self.warnings
                .push(format!("Only the board marks these as not fitted: {parts}."));
        }
        for reference in drawn.off_board(&self.parts) {
            self.left_out.add(LeftOutReason::OffBoard, reference);
        }
    }

    fn require_resolved(&self) -> Result<()> {
        let mut unresolved = Vec::new();
        for part in self.fitted() {
            let numbers = part
                .fields
                .iter()
                .filter(|(name, _)| is_part_number(name))
                .map(|(_, text)| text);
            let mut listed = [&part.reference, &part.value].into_iter().chain(numbers);
            if let Some(text) = listed.find(|text| variables::is_unresolved(text)) {
                unresolved.push(format!("{} ({text})", part.reference));
            }
        }
        if unresolved.is_empty() {
            return Ok(());
        }
        let message = format!(
            "Nothing was exported: no text variable is defined for {}.",
            some_of(&unresolved)
        );
        Err(Error::new(Code::UNRESOLVED_VARIABLE, message)
            .hint("The project's are under text_variables in its .kicad_pro."))
    }

    /// The board's text, changed so that KiCad's own exports find in it this order's marks and part numbers.
    pub fn applied_to(&self, saved: &Saved) -> Result<String> {
        let text = Board::text(&saved.file)?;
        let by_place: HashMap<_, _> = self.parts.iter().map(|part| (part.offset, part)).collect();
        let mut edits = Vec::new();
        for footprint in sexpr::parse(&text, &["kicad_pcb"], &saved.file)?.items() {
            let Some(part) = by_place.get(&footprint.span_in(&text).start) else { continue };
            if is_unfitted(part) && !footprint.get("attr").has("dnp") {
                let own =
                    Vec::from_iter(footprint.get("attr").items().map(|word| word.0)).join(" ");
                edits.push(footprint.setting(&text, "attr", &format!("(attr {own} dnp)")));
            }
            let mut written = HashSet::new();
            for property in footprint.each("property") {
                let name = property.word(0);
                let Some(old) = property.items().nth(1) else { continue };
                if name == "Value" {
                    edits.push((old.span_in(&text), sexpr::quoted(&part.value)));
                } else if is_part_number(&name) {
                    let number = part.fields.get(&*name).map_or("", String::as_str);
                    edits.push((old.span_in(&text), sexpr::quoted(number)));
                    written.insert(name);
                }
            }
            for (name, number) in &part.fields {
                if is_part_number(name) && !written.contains(name.as_str()) {
                    let [name, number] = [name, number].map(|text| sexpr::quoted(text));
                    let field = format!(
                        r#"(property {name} {number} (at 0 0) (layer "F.Fab") (hide yes))"#
                    );
                    edits.push(footprint.appending(&text, &field));
                }
            }
        }
        Ok(sexpr::edited(&text, edits))
    }

    /// Only those of the parts left out that are marked as not fitted.
    pub fn unfitted(&self) -> LeftOut {
        let mut left_out = LeftOut::default();
        for part in self.parts.iter().filter(|part| is_unfitted(part)) {
            left_out.add(UNFITTED, &part.reference);
        }
        left_out
    }
}

/// The symbols of a schematic that are marked as not fitted: their references, and the ids of those that KiCad would
/// not know to be, since the mark is in a text.
pub async fn unfitted_symbols<'a>(
    cx: &Cx,
    kicad: &Kicad,
    schematic: &'a Schematic,
) -> Result<(LeftOut, HashSet<&'a str>)> {
    let shared = project_of(schematic.root()).text_variables;
    let drawn = Drawn::of(cx, kicad, schematic, &shared).await?;
    let part_of = |reference: &str| drawn.parts.get(reference);

    let mut left_out = LeftOut::default();
    for symbol in schematic.parts() {
        if symbol.is_unfitted || part_of(&symbol.reference).is_some_and(is_unfitted) {
            left_out.add(UNFITTED, &symbol.reference);
        }
    }
    let mut ids = HashSet::new();
    for symbol in &schematic.symbols {
        if part_of(&symbol.reference).is_some_and(|part| is_unfitted(part) && !part.is("dnp")) {
            ids.insert(symbol.id());
        }
    }
    // The uses of a sheet share their symbols, so a mark that KiCad reads would apply to all of them.
    for symbol in schematic.symbols.iter().filter(|symbol| ids.contains(symbol.id())) {
        if !part_of(&symbol.reference).is_some_and(is_unfitted) {
            let message = format!(
                "KiCad's own list cannot keep {}, whose twin on another sheet is not fitted.",
                symbol.reference
            );
            return Err(Error::new(crate::cli::UNSUPPORTED, message).hint("kicad_export_fab can."));
        }
    }
    Ok((left_out, ids))
}
