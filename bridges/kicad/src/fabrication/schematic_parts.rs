//! The parts that a schematic calls for.
//!
//! A *unit* is one drawn symbol of a part, such as one gate of a quad op-amp.

use std::collections::{BTreeMap, HashMap, HashSet};

use adom_assembly::natural_order;
use adom_bridge_sdk::{Code, Cx, Error, Result};

use super::netlist::Netlist;
use super::text_variables::resolve_all;
use crate::formats::board::Part;
use crate::formats::files::require_no_byte_order_mark;
use crate::formats::schematic::{Schematic, Symbol};
use crate::installation::Kicad;

/// The most references that an error lists.
const MAX_LISTED_REFERENCES: usize = 50;

/// A schematic's parts.
pub struct SchematicParts<'a> {
    /// The parts that belong on the board, by reference, with their variables resolved. They have
    /// no position and no pads.
    pub parts: HashMap<String, Part>,
    /// The units that are drawn for each reference, including parts that stay off the board.
    pub units: HashMap<&'a str, Vec<&'a Symbol>>,
}

impl<'a> SchematicParts<'a> {
    /// Reads the parts of `schematic`. `variables` are those that any text of the design may use.
    ///
    /// Fails unless every part has a numbered reference of its own, such as `R1`.
    pub async fn read(
        cx: &Cx,
        kicad: &Kicad,
        schematic: &'a Schematic,
        variables: &BTreeMap<String, String>,
    ) -> Result<Self> {
        let mut units: HashMap<&str, Vec<&Symbol>> = HashMap::new();
        for symbol in schematic.symbols.iter().filter(|symbol| !symbol.is_power()) {
            units.entry(&symbol.reference).or_default().push(symbol);
        }
        require_annotated(&units)?;
        // KiCad cannot load a sheet that starts with a byte-order mark, and silently skips it.
        for sheet in &schematic.sheets {
            require_no_byte_order_mark(&sheet.file)?;
        }

        let mut drawn = Self { parts: HashMap::new(), units };
        let netlist = Netlist::export(cx, kicad, schematic.root_file()).await?;
        let mut parts = netlist.parts()?;
        parts.retain(|part| !part.has_attribute("exclude_from_board"));
        for part in &mut parts {
            let units = drawn.units_of(&part.reference);
            complete_from_units(part, units);
        }
        for part in resolve_all(&parts, variables) {
            drawn.parts.insert(part.reference.clone(), part);
        }
        Ok(drawn)
    }

    /// Returns the units that are drawn for a reference.
    pub fn units_of(&self, reference: &str) -> &[&'a Symbol] {
        match self.units.get(reference) {
            Some(units) => units,
            None => &[],
        }
    }

    /// Returns the references that the schematic has and the board lacks, in order. If the two
    /// agree, those parts were meant to stay off the board.
    pub fn references_missing_from(&self, board_parts: &[Part]) -> Vec<&'a str> {
        let on_board: HashSet<_> = board_parts.iter().map(|part| part.reference.as_str()).collect();
        let mut references: Vec<_> = self.units.keys().copied().collect();
        references.retain(|reference| !on_board.contains(reference));
        references.sort_by(|left, right| natural_order(left, right));
        references
    }
}

/// Fails for references that are unnumbered or used twice. KiCad's netlist would silently treat two
/// symbols that share a reference as one part.
fn require_annotated(units: &HashMap<&str, Vec<&Symbol>>) -> Result<()> {
    let mut faulty = Vec::new();
    for (reference, symbols) in units {
        // An unnumbered reference is like `R?`. One that is used twice has the same unit twice.
        let distinct_units: HashSet<_> = symbols.iter().map(|symbol| &symbol.unit).collect();
        if reference.ends_with('?') || distinct_units.len() < symbols.len() {
            faulty.push(*reference);
        }
    }
    if faulty.is_empty() {
        return Ok(());
    }

    faulty.sort_by(|left, right| natural_order(left, right));
    faulty.truncate(MAX_LISTED_REFERENCES);
    let message =
        "Nothing was exported: the schematic has references that are unnumbered or used twice.";
    Err(Error::new(Code::NOT_ANNOTATED, message)
        .with("references", faulty)
        .hint("Ask the owner to annotate it, and to update the board from it."))
}

/// Corrects a part from the netlist with what its symbols say in the schematic's own files.
///
/// For a part of several units, the netlist can lack a flag or a field that only one unit has.
fn complete_from_units(part: &mut Part, units: &[&Symbol]) {
    let has_several_units = units.len() > 1;
    for unit in units {
        if is_misread_by_kicad(&unit.value) {
            part.value.clone_from(&unit.value);
        }
        if unit.is_dnp {
            part.attributes.push("dnp".into());
        }
        for (name, text) in &unit.fields {
            let in_netlist = part.fields.entry(name.clone()).or_default();
            // Up to KiCad 9, a lone tilde stands for an empty text.
            let is_blank = in_netlist.is_empty() || in_netlist == "~";
            let may_be_missed = is_blank && has_several_units;
            if may_be_missed || is_misread_by_kicad(text) {
                in_netlist.clone_from(text);
            }
        }
    }
}

/// KiCad mistakes any variable whose name starts with `OP`, even `${OPTION}`, for a simulation's
/// operating point.
fn is_misread_by_kicad(text: &str) -> bool {
    text.contains("${OP")
}
