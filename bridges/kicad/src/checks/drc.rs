//! Running the design rule check on a board, and comparing the board with its schematic.

use std::collections::HashSet;

use adom_bridge_sdk::{Cx, Error, Result};

use super::finding::{Category, Owner, Owners};
use super::raw_report::{RawReport, check_job};
use super::report::Report;
use crate::design::SavedDesign;
use crate::design::scratch_copy::copy_schematic;
use crate::formats::FileKind;
use crate::formats::board::Board;
use crate::installation::Kicad;
use crate::zones::FilledBoard;

/// Whether KiCad is to compare the board with the schematic beside it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Parity {
    Check,
    Skip,
}

/// Checks the board of `design`. KiCad is run on `filled`, which is that board with fresh zone
/// fills.
///
/// Trouble with the schematic does not fail the check, and becomes one of the report's warnings.
pub async fn run_drc(
    cx: &Cx,
    kicad: &Kicad,
    design: &SavedDesign,
    filled: &FilledBoard,
) -> Result<Report> {
    let mut report = Report::new(FileKind::Board, design.stamps.clone());

    // The check is first tried with "parity", which is KiCad's word for comparing the board with
    // its schematic. If that gives no report, the board is checked alone.
    let mut raw_with_parity = None;
    match &design.schematic {
        Ok(Some(schematic)) => {
            let is_board_a_copy = filled.path != design.board_file;
            if is_board_a_copy {
                // KiCad looks for the schematic beside the board that it checks, so the schematic
                // is copied too, with no changes.
                let symbols_to_leave_unpopulated = HashSet::new();
                copy_schematic(cx, schematic, &symbols_to_leave_unpopulated)?;
            }
            match run_cli(cx, kicad, filled, Parity::Check).await {
                Ok(raw) => raw_with_parity = Some(raw),
                Err(error) => report.warnings.push(not_compared(&error)),
            }
        }
        Ok(None) => {}
        Err(error) => report.warnings.push(not_compared(error)),
    }
    report.has_parity = raw_with_parity.is_some();
    let raw = match raw_with_parity {
        Some(raw) => raw,
        None => run_cli(cx, kicad, filled, Parity::Skip).await?,
    };

    let owners = owners_on(&design.board);
    let no_sheet = None;
    report.add(Category::Violation, raw.violations, &owners, no_sheet);
    report.add(Category::Unconnected, raw.unconnected_items, &owners, no_sheet);
    report.add(Category::Parity, raw.schematic_parity, &owners, no_sheet);
    Ok(report)
}

async fn run_cli(
    cx: &Cx,
    kicad: &Kicad,
    filled: &FilledBoard,
    parity: Parity,
) -> Result<RawReport> {
    let mut job = check_job(cx, kicad, &["pcb", "drc"]).await?;
    if parity == Parity::Check {
        job.enable("schematic-parity");
    }
    let output = RawReport::path(cx);
    filled.run(job, &output).await?;
    RawReport::read(&output)
}

fn not_compared(cause: &Error) -> String {
    format!("The board was not compared with its schematic. {}", cause.message)
}

/// Returns the part and the net that each object on a board belongs to.
fn owners_on(board: &Board) -> Owners<'_> {
    let mut owners = Owners::new();
    for part in &board.parts {
        let owner = Owner::part(&part.reference);
        owners.insert(&part.id, owner);
        for id in &part.graphic_ids {
            owners.insert(id, owner);
        }
        for pad in &part.pads {
            owners.insert(&pad.id, Owner { net: &pad.net, ..owner });
        }
    }
    for track in &board.tracks {
        owners.insert(&track.id, Owner::net(&track.net));
    }
    for via in &board.vias {
        owners.insert(&via.id, Owner::net(&via.net));
    }
    for zone in &board.zones {
        owners.insert(&zone.id, Owner { is_zone: true, ..Owner::net(&zone.net) });
    }
    owners
}
