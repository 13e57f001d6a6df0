//! The parts that a schematic calls for, and how a board differs from them.

use std::collections::{BTreeMap, HashMap, HashSet};

use adom_assembly::{Aspect, Mismatch, marks};
use adom_bridge_sdk::{Code, Cx, Error, Result};

use super::{is_unfitted, variables, why_left_out};
use crate::board::Part;
use crate::installed::Kicad;
use crate::schematic::{Schematic, Symbol, netlist};
use crate::sexpr::{self, Node};

pub struct Drawn<'a> {
    /// By reference, with their texts resolved. They have no place and no pads.
    pub parts: HashMap<String, Part>,
    /// The symbols that are drawn for each reference: one for each unit.
    units: HashMap<&'a str, Vec<&'a Symbol>>,
}

/// KiCad's netlist takes two symbols with one reference for one part, and says nothing.
fn require_annotated(units: &HashMap<&str, Vec<&Symbol>>) -> Result<()> {
    let has_a_unit_twice = |symbols: &[&Symbol]| {
        HashSet::<_>::from_iter(symbols.iter().map(|symbol| &symbol.unit)).len() < symbols.len()
    };
    let faulty = units
        .iter()
        .filter(|(reference, symbols)| reference.ends_with('?') || has_a_unit_twice(symbols));
    let mut references = Vec::from_iter(faulty.map(|(reference, _)| *reference));
    if references.is_empty() {
        return Ok(());
    }
    references.sort_by(|a, b| adom_assembly::natural_order(a, b));
    references.truncate(50);
    let message =
        "Nothing was exported: the schematic has references that are unnumbered or used twice.";
    Err(Error::new(Code::NOT_ANNOTATED, message)
        .with("references", references)
        .hint("Ask the owner to annotate it, and to update the board from it."))
}

/// A netlist's `(comp …)`, with what KiCad leaves out of that for a part of several units.
fn part_of(component: Node, units: &[&Symbol]) -> Part {
    let mut part = Part {
        id: component.value("tstamps").into(),
        reference: component.value("ref").into(),
        value: component.value("value").into(),
        footprint: component.value("footprint").into(),
        ..Part::default()
    };
    for field in component.get("fields").each("field") {
        part.fields.insert(field.value("name").into(), field.word(1).into());
    }
    // A property with no value is a flag, such as dnp.
    for flag in component
        .each("property")
        .filter(|property| property.find("value").is_none())
    {
        part.attributes.push(flag.value("name").into());
    }
    for unit in units {
        // KiCad takes any variable that starts so, even ${OPTION}, for a simulation's operating point.
        let is_misread = |text: &str| text.contains("${OP");
        if is_misread(&unit.value) {
            part.value.clone_from(&unit.value);
        }
        if unit.is_unfitted {
            part.attributes.push("dnp".into());
        }
        for (name, text) in &unit.fields {
            let known = part.fields.entry(name.clone()).or_default();
            let is_on_another_unit = units.len() > 1 && ["", "~"].contains(&known.as_str());
            if is_on_another_unit || is_misread(text) {
                known.clone_from(text);
            }
        }
    }
    part
}

impl<'a> Drawn<'a> {
    /// KiCad itself is asked, since a text may depend on the sheet that it is on, and a mark on an area drawn round it.
    pub async fn of(
        cx: &Cx,
        kicad: &Kicad,
        schematic: &'a Schematic,
        shared: &BTreeMap<String, String>,
    ) -> Result<Self> {
        let mut units = HashMap::<_, Vec<_>>::new();
        for symbol in schematic
            .symbols
            .iter()
            .filter(|symbol| !symbol.reference.starts_with('#'))
        {
            units.entry(symbol.reference.as_str()).or_default().push(symbol);
        }
        require_annotated(&units)?;

        // KiCad passes over a sheet that it cannot load.
        for sheet in &schematic.sheets {
            sexpr::require_no_mark(&sheet.file)?;
        }
        let text = netlist(cx, kicad, schematic.root()).await?;
        let mut parts = Vec::new();
        for component in sexpr::parse(&text, &["export"], schematic.root())?
            .get("components")
            .each("comp")
        {
            let own_units = units.get(&*component.value("ref")).map_or(&[][..], Vec::as_slice);
            parts.push(part_of(component, own_units));
        }
        parts.retain(|part| !part.is("exclude_from_board"));
        let parts = variables::resolved(&parts, shared);
        Ok(Self {
            parts: parts.into_iter().map(|part| (part.reference.clone(), part)).collect(),
            units,
        })
    }

    /// The references that only the schematic has. In a design that agrees, they were meant to stay off the board.
    pub fn off_board(&self, placed: &[Part]) -> Vec<&'a str> {
        let on_board = HashSet::<_>::from_iter(placed.iter().map(|part| part.reference.as_str()));
        let mut references =
            Vec::from_iter(self.units.keys().copied().filter(|name| !on_board.contains(name)));
        references.sort_by(|a, b| adom_assembly::natural_order(a, b));
        references
    }

    /// `written` are the board's parts as its file has them, and `placed` the same with their texts resolved.
    pub fn mismatches(&self, written: &[Part], placed: &[Part]) -> Vec<Mismatch> {
        let mut found = self.wrong_counts(placed);
        let mut symbols_by_id = HashMap::<_, Vec<_>>::new();
        for symbol in self.units.values().flatten() {
            symbols_by_id.entry(symbol.id()).or_default().push(symbol);
        }
        for (written, part) in written.iter().zip(placed) {
            let reference = part.reference.as_str();
            let Some(drawn) = self.parts.get(reference) else { continue };

            // After a renumbering, two like parts can have each other's references and so each other's part numbers.
            let symbol_id = part.symbol_path.rsplit('/').next().unwrap_or_default();
            let uses = symbols_by_id.get(symbol_id).map_or(&[][..], Vec::as_slice);
            if let Some(other) = uses.first()
                && uses.iter().all(|symbol| symbol.reference != reference)
            {
                found.push(Mismatch::new(
                    reference,
                    Aspect::Reference,
                    &other.reference,
                    reference,
                ));
            }
            // Archiving a project's footprints moves them to another library, and changes nothing else.
            if !drawn.footprint.is_empty() && drawn.footprint_name() != part.footprint_name() {
                found.push(Mismatch::new(
                    reference,
                    Aspect::Footprint,
                    &drawn.footprint,
                    &part.footprint,
                ));
            }
            // Updating a board sets this mark to the schematic's, so one that only the board has may have been lifted since.
            let is_wanted = !is_unfitted(drawn) && !drawn.is("exclude_from_bom");
            if part.is("dnp") && part.has_contacts() && is_wanted {
                found.push(Mismatch::new(reference, Aspect::Fitted, "yes", "no"));
            }
            // A variable that belongs to a sheet can be resolved only in the schematic.
            let units = self.units.get(reference).map_or(&[][..], Vec::as_slice);
            let has_same_variables = variables::is_unresolved(&written.value)
                && units.iter().any(|unit| unit.value == written.value);
            let is_ordered =
                part.has_contacts() && !marks::is_unfitted_value(reference, &drawn.value);
            if is_ordered && drawn.value != part.value && !has_same_variables {
                found.push(Mismatch::new(reference, Aspect::Value, &drawn.value, &part.value));
            }
        }
        found
    }

    fn wrong_counts(&self, placed: &[Part]) -> Vec<Mismatch> {
        let mut found = Vec::new();
        let mut counts = HashMap::<_, usize>::new();
        for part in placed {
            if self.parts.contains_key(&part.reference) {
                *counts.entry(part.reference.as_str()).or_default() += 1;
            } else if !part.is("board_only") && why_left_out(part).is_none() {
                found.push(Mismatch::new(&part.reference, Aspect::Count, 0, 1));
            }
        }
        // A panel has every part the same number of times.
        let copies = counts.values().copied().min().unwrap_or(1);
        for (reference, drawn) in &self.parts {
            let count = counts.get(reference.as_str()).copied().unwrap_or_default();
            let is_only_a_drawing =
                drawn.footprint.is_empty() && (drawn.is("dnp") || drawn.is("exclude_from_bom"));
            if count != copies && !(count == 0 && is_only_a_drawing) {
                found.push(Mismatch::new(reference, Aspect::Count, copies, count));
            }
        }
        found
    }
}
