//! Getting `kicad-cli` to work on a board whose zones are freshly filled.
//!
//! From KiCad 10, a flag makes a command refill the zones in memory. Before that, only KiCad's
//! Python module can fill them without a window. It is run on a copy of the board.
//!
//! A *zone* is an area of copper. Its *fill* is the shape that is left once it keeps clear of other
//! nets. DRC is the design rule check.

use std::path::{Path, PathBuf};

use adom_bridge_sdk::{Code, Cx, Error, Result};

use super::design_rules::require_rules_load;
use crate::design::scratch_copy::copy_board;
use crate::formats::board::Board;
use crate::installation::{Job, Kicad, Usage, run_program};

const FILL_SCRIPT: &str = include_str!("fill.py");
const REFILL_FLAG_OF_DRC: &str = "refill-zones";
const REFILL_FLAG_OF_PLOTS: &str = "check-zones";

/// A board that `kicad-cli` will see with fresh fills.
pub struct FilledBoard {
    /// The owner's file, or a copy of it in the scratch folder.
    pub path: PathBuf,
    /// Whether the file's own fills may be stale, so that each command has to renew them.
    needs_refill_flag: bool,
}

impl FilledBoard {
    /// Prepares a board for DRC, Gerbers and drawings. `board` is what `file` holds.
    pub async fn prepare(cx: &Cx, kicad: &Kicad, file: &Path, board: &Board) -> Result<Self> {
        require_rules_load(cx, kicad, file).await?;
        let has_zones_to_fill = board.has_pours;
        if !has_zones_to_fill {
            return Ok(Self { path: file.into(), needs_refill_flag: false });
        }
        let cli_can_refill = cli_can_refill(cx, kicad).await?;
        if cli_can_refill {
            return Ok(Self { path: file.into(), needs_refill_flag: true });
        }

        let no_new_text = None;
        let copy = copy_board(cx, file, no_new_text).await?;
        fill_with_python(cx, kicad, &copy).await?;
        Ok(Self { path: copy, needs_refill_flag: false })
    }

    /// Writes fresh fills into `copy`, a copy of `original`. Unlike the result of
    /// [`Self::prepare`], this also suits the exports that have no flag for refilling.
    pub async fn fill_copy(cx: &Cx, kicad: &Kicad, original: &Path, copy: PathBuf) -> Result<Self> {
        require_rules_load(cx, kicad, original).await?;
        let cli_can_refill = cli_can_refill(cx, kicad).await?;
        if cli_can_refill {
            let mut job = Job::new(cx, kicad, &["pcb", "drc"]).await?;
            job.enable(REFILL_FLAG_OF_DRC);
            // The check is run only because it can save the board that it has refilled.
            job.enable("save-board");
            job.run(&copy, &copy.with_extension("rpt")).await?;
        } else {
            fill_with_python(cx, kicad, &copy).await?;
        }
        Ok(Self { path: copy, needs_refill_flag: false })
    }

    /// Runs DRC or an export on the board.
    pub async fn run(&self, mut job: Job<'_>, output: &Path) -> Result<()> {
        if self.needs_refill_flag {
            let is_drc = job.usage.has_flag(REFILL_FLAG_OF_DRC);
            let refill_flag = if is_drc {
                REFILL_FLAG_OF_DRC
            } else {
                REFILL_FLAG_OF_PLOTS
            };
            job.enable(refill_flag);
        }
        job.run(&self.path, output).await
    }
}

async fn cli_can_refill(cx: &Cx, kicad: &Kicad) -> Result<bool> {
    let usage = Usage::of(cx, kicad, &["pcb", "drc"]).await?;
    Ok(usage.has_flag(REFILL_FLAG_OF_DRC))
}

/// Fills the zones of `copy` in place.
async fn fill_with_python(cx: &Cx, kicad: &Kicad, copy: &Path) -> Result<()> {
    let script = cx.scratch().join("fill.py");
    std::fs::write(&script, FILL_SCRIPT)?;
    let mut command_line = kicad.python_command_line();
    command_line.extend([script.into(), copy.into(), kicad.series().into()]);

    let output = run_program(cx, kicad, "KiCad's Python", &command_line).await;
    let output = output.map_err(|error| fill_failed(kicad, &error))?;
    output.require_success().map_err(|error| fill_failed(kicad, &error))?;
    Ok(())
}

fn fill_failed(kicad: &Kicad, cause: &Error) -> Error {
    // If the script exits because it cannot load the board, `require_success` gives `INVALID_FILE`.
    if cause.code == Code::INVALID_FILE {
        let message = format!(
            "KiCad {} cannot load the board. It is damaged, or from a later KiCad.",
            kicad.version
        );
        return Error::new(Code::INVALID_FILE, message);
    }
    let message = format!("The zones could not be filled. {}", cause.message);
    Error::new(Code::ZONE_FILL_FAILED, message)
        .hint("KiCad 8 and 9 fill them through their Python module, pcbnew. KiCad 10 needs none.")
}
