//! Running the right check for a file, and keeping the latest report of each kind for reuse.
//!
//! The checks are the design rule check (DRC) of a board and the electrical rule check (ERC) of a
//! schematic.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use adom_bridge_sdk::{Cx, Result};
use parking_lot::Mutex;

use super::drc::run_drc;
use super::erc::run_erc;
use super::report::Report;
use crate::design::SavedDesign;
use crate::formats::FileKind;
use crate::installation::Kicad;
use crate::zones::FilledBoard;

/// The latest report on a board, and the latest on a schematic.
#[derive(Default)]
struct LatestReports {
    by_kind: Mutex<HashMap<FileKind, CheckedFile>>,
}

struct CheckedFile {
    file: PathBuf,
    report: Arc<Report>,
}

/// Runs ERC if `file` is a schematic, and DRC otherwise.
pub async fn check(cx: &Cx, kicad: &Kicad, file: &Path) -> Result<Arc<Report>> {
    if FileKind::Schematic.matches(file) {
        let report = run_erc(cx, kicad, file).await?;
        return complete_and_keep(cx, file, report);
    }
    let design = SavedDesign::read(cx, file).await?;
    let filled = FilledBoard::prepare(cx, kicad, file, &design.board).await?;
    check_prepared_board(cx, kicad, &design, &filled).await
}

/// Returns the latest report if it is on `file` and the design has not changed. Otherwise it runs a
/// new check.
pub async fn latest_or_check(cx: &Cx, kicad: &Kicad, file: &Path) -> Result<Arc<Report>> {
    match latest_report_on(cx, file) {
        Some(report) if report.stamps.are_current() => Ok(report),
        _ => check(cx, kicad, file).await,
    }
}

/// Runs DRC on a board that the caller has read and filled already.
pub async fn check_prepared_board(
    cx: &Cx,
    kicad: &Kicad,
    design: &SavedDesign,
    filled: &FilledBoard,
) -> Result<Arc<Report>> {
    let report = run_drc(cx, kicad, design, filled).await?;
    complete_and_keep(cx, &design.board_file, report)
}

fn latest_report_on(cx: &Cx, file: &Path) -> Option<Arc<Report>> {
    let latest = cx.host.state::<LatestReports>();
    let by_kind = latest.by_kind.lock();
    let checked = by_kind.values().find(|checked| checked.file == file)?;
    Some(checked.report.clone())
}

/// Completes a report on `file`, and keeps it as the latest. Fails if the design has changed since
/// the check began.
fn complete_and_keep(cx: &Cx, file: &Path, mut report: Report) -> Result<Arc<Report>> {
    report.stamps.require_current()?;
    report.number_findings();
    if !FileKind::Project.beside(file).is_file() {
        let warning = "No .kicad_pro of its name is beside it, so KiCad's default rules were used.";
        report.warnings.push(warning.into());
    }

    let report = Arc::new(report);
    let checked = CheckedFile { file: file.into(), report: report.clone() };
    let latest = cx.host.state::<LatestReports>();
    latest.by_kind.lock().insert(report.file_kind, checked);
    Ok(report)
}
