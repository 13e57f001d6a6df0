//! Which of a board's parts an assembler is to buy and place, and what each of them is.
//!
//! An [`Order`] is what is ordered from the assembler. A *listed* part is one that goes in its bill
//! of materials and its placement list.

use std::collections::BTreeMap;

use adom_assembly::{LeftOut, LeftOutReason, is_part_number, part_numbers, require_agreement};
use adom_bridge_sdk::{Code, Cx, Error, Result};

use super::fitting::{is_listed, is_unfitted, reason_to_leave_out};
use super::mismatches::find_mismatches;
use super::schematic_parts::SchematicParts;
use super::text_variables::{is_unresolved, resolve_all};
use crate::design::SavedDesign;
use crate::formats::board::Part;
use crate::formats::files::stem;
use crate::formats::project::Project;
use crate::installation::Kicad;

const MISMATCH_REMEDY: &str = "Ask the owner to run Tools > Update PCB from Schematic, and to \
    save. A part that only one of them should have needs \"Not in schematic\" or \"Exclude from \
    board\".";
/// The most parts that one warning or error names.
const MAX_NAMED_PARTS: usize = 12;

/// A board's parts, as its schematic describes them.
pub struct Order {
    /// Every part on the board, with the schematic's value, fields and flags, and with its text
    /// variables resolved.
    pub parts: Vec<Part>,
    pub left_out: LeftOut,
    /// What the owner should know, although it does not stop the order.
    pub warnings: Vec<String>,
}

impl Order {
    /// Works out the order. Fails if the board disagrees with its schematic, if the schematic
    /// cannot be read, or if a listed text has a variable that nothing defines.
    pub async fn of(cx: &Cx, kicad: &Kicad, design: &SavedDesign) -> Result<Self> {
        let variables = design_variables(design);
        let parts = resolve_all(&design.board.parts, &variables);
        let mut order = Self { parts, left_out: LeftOut::default(), warnings: Vec::new() };

        match &design.schematic {
            Ok(Some(schematic)) => {
                let drawn = SchematicParts::read(cx, kicad, schematic, &variables).await?;
                let mismatches = find_mismatches(&drawn, &design.board.parts, &order.parts);
                require_agreement(mismatches, MISMATCH_REMEDY)?;
                order.follow_schematic(&drawn);
            }
            Ok(None) => {
                let warning = "The board has no schematic, so its own values were used.";
                order.warnings.push(warning.into());
            }
            Err(error) => return Err(error.clone()),
        }

        for part in &order.parts {
            if let Some(reason) = reason_to_leave_out(part) {
                order.left_out.add(reason, &part.reference);
            }
        }
        order.require_variables_resolved()?;
        Ok(order)
    }

    /// Returns the parts that go in the bill of materials and the placement list.
    pub fn listed_parts(&self) -> impl Iterator<Item = &Part> {
        self.parts.iter().filter(|part| is_listed(part))
    }

    /// Returns a record of only the parts that are marked as not fitted.
    pub fn unfitted(&self) -> LeftOut {
        let mut left_out = LeftOut::default();
        for part in self.parts.iter().filter(|part| is_unfitted(part)) {
            left_out.add(LeftOutReason::Unfitted, &part.reference);
        }
        left_out
    }

    /// Gives each part its symbol's value, fields and flags, and warns of what only the board had.
    fn follow_schematic(&mut self, schematic: &SchematicParts) {
        let mut with_dropped_numbers = Vec::new();
        let mut unfitted_only_on_board = Vec::new();
        for part in &mut self.parts {
            let Some(drawn) = schematic.parts.get(&part.reference) else { continue };
            let columns_before = number_columns(part);

            // KiCad does not remove a field from the board when the schematic drops it. So the
            // board's own part numbers may be out of date, and are discarded.
            part.fields.retain(|name, _| !is_part_number(name));
            part.fields.extend(drawn.fields.clone());
            part.value.clone_from(&drawn.value);
            part.attributes.extend(drawn.attributes.iter().cloned());

            let columns_after = number_columns(part);
            let has_lost_number = columns_before.iter().any(|old| !columns_after.contains(old));
            if has_lost_number && is_listed(part) {
                with_dropped_numbers.push(part.reference.clone());
            }
            // A part with nothing to solder is left out anyway, so its mark deserves no warning.
            let is_marked_only_on_board = is_unfitted(part) && !is_unfitted(drawn);
            if is_marked_only_on_board && part.has_contacts() {
                unfitted_only_on_board.push(part.reference.clone());
            }
        }

        self.warn_of("Part numbers that only the board has were not used", &with_dropped_numbers);
        self.warn_of("Only the board marks these as not fitted", &unfitted_only_on_board);
        for reference in schematic.references_missing_from(&self.parts) {
            self.left_out.add(LeftOutReason::OffBoard, reference);
        }
    }

    fn warn_of(&mut self, problem: &str, references: &[String]) {
        if !references.is_empty() {
            self.warnings.push(format!("{problem}: {}.", short_list(references)));
        }
    }

    fn require_variables_resolved(&self) -> Result<()> {
        let mut unresolved = Vec::new();
        for part in self.listed_parts() {
            let number_fields = part.fields.iter().filter(|(name, _)| is_part_number(name));
            let numbers = number_fields.map(|(_, number)| number);
            let mut listed_texts = [&part.reference, &part.value].into_iter().chain(numbers);
            if let Some(text) = listed_texts.find(|text| is_unresolved(text)) {
                unresolved.push(format!("{} ({text})", part.reference));
            }
        }
        if unresolved.is_empty() {
            return Ok(());
        }

        let parts = short_list(&unresolved);
        let message = format!("Nothing was exported: no text variable is defined for {parts}.");
        Err(Error::new(Code::UNRESOLVED_VARIABLE, message)
            .hint("The project's are under text_variables in its .kicad_pro."))
    }
}

/// Returns the variables that any text of the design may use. The project's own variables take
/// precedence over the board's copies of them.
fn design_variables(design: &SavedDesign) -> BTreeMap<String, String> {
    let mut variables = design.board.variables.clone();
    variables.insert("PROJECTNAME".into(), stem(&design.board_file));
    variables.extend(Project::beside(&design.board_file).text_variables);
    variables
}

/// Returns the headings of the columns in which a part has a part number.
fn number_columns(part: &Part) -> Vec<&'static str> {
    match part_numbers(&part.reference, &part.fields) {
        Ok(numbers) => numbers.into_keys().collect(),
        // Numbers that conflict are refused later, if the part is listed with them.
        Err(_) => Vec::new(),
    }
}

/// Joins the first few of `names`, and says how many more there are.
fn short_list(names: &[String]) -> String {
    if names.len() <= MAX_NAMED_PARTS {
        return names.join(", ");
    }
    let (named, rest) = names.split_at(MAX_NAMED_PARTS);
    format!("{} and {} more", named.join(", "), rest.len())
}
