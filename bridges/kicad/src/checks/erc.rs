//! Running the electrical rule check on a schematic.

use std::path::Path;

use adom_assembly::rounded;
use adom_bridge_sdk::{Cx, Result};

use super::finding::{Category, Owner, Owners};
use super::raw_report::{Position, RawReport, check_job};
use super::report::Report;
use crate::design::FileStamps;
use crate::formats::FileKind;
use crate::formats::schematic::Schematic;
use crate::installation::Kicad;

/// KiCad 9 writes every position in an ERC report this many times too small.
const SHRINK_FACTOR: f64 = 100.0;
/// The width of KiCad's largest sheet, divided by [`SHRINK_FACTOR`].
const MAX_SHRUNK_COORDINATE_MM: f64 = 12.2;

/// Checks the schematic whose root sheet is `file`.
pub async fn run_erc(cx: &Cx, kicad: &Kicad, file: &Path) -> Result<Report> {
    let mut stamps = FileStamps::of_design(file);
    let schematic = Schematic::read(cx, file).await?;
    stamps.add_sheets(&schematic);

    let output = RawReport::path(cx);
    let job = check_job(cx, kicad, &["sch", "erc"]).await?;
    job.run(file, &output).await?;
    let mut raw = RawReport::read(&output)?;
    repair_shrunk_positions(&mut raw);

    let mut report = Report::new(FileKind::Schematic, stamps);
    for sheet in raw.sheets {
        let owners = owners_in(&schematic, &sheet.uuid_path);
        report.add(Category::Violation, sheet.violations, &owners, Some(&sheet.path));
    }
    Ok(report)
}

/// Scales the positions up if all of them are small enough to have been shrunk.
fn repair_shrunk_positions(raw: &mut RawReport) {
    let violations = raw.sheets.iter_mut().flat_map(|sheet| &mut sheet.violations);
    let items = violations.flat_map(|violation| &mut violation.items);
    let positions: Vec<&mut Position> = items.map(|item| &mut item.position).collect();

    let are_shrunk = positions
        .iter()
        .all(|point| point.x.abs().max(point.y.abs()) <= MAX_SHRUNK_COORDINATE_MM);
    if !are_shrunk {
        return;
    }
    for position in positions {
        position.x = rounded(position.x * SHRINK_FACTOR);
        position.y = rounded(position.y * SHRINK_FACTOR);
    }
}

/// Returns the part or the net that each of a schematic's objects belongs to, as seen from the
/// sheet with this `id_path`.
fn owners_in<'a>(schematic: &'a Schematic, id_path: &str) -> Owners<'a> {
    let mut owners = Owners::new();
    for (id, text) in &schematic.labels {
        owners.insert(id, Owner::net(text));
    }

    // A sheet's file may be used several times, with the same symbol ids but other references. The
    // symbols of the wanted sheet are inserted last, so that they replace those of the other uses.
    let (on_this_sheet, on_other_sheets): (Vec<_>, Vec<_>) = schematic
        .symbols
        .iter()
        .partition(|symbol| schematic.sheets[symbol.sheet_index].id_path == id_path);
    for symbol in on_other_sheets.into_iter().chain(on_this_sheet) {
        // A power symbol's value is the name of its net.
        let owner = if symbol.is_power() {
            Owner::net(&symbol.value)
        } else {
            Owner::part(&symbol.reference)
        };
        owners.insert(&symbol.id, owner);
        for id in &symbol.pin_ids {
            owners.insert(id, owner);
        }
    }
    owners
}
