//! Fresh zone fills. A saved board holds those of its last refill, which no longer need match its outlines or its parts.

use std::path::{Path, PathBuf};

use adom_bridge_sdk::{Code, Cx, Error, Result};

use crate::board::Board;
use crate::cli::{self, Ended, Job, Usage};
use crate::installed::Kicad;
use crate::sexpr::INVALID;
use crate::{copy, rules};

const FILL_SCRIPT: &str = include_str!("fill.py");
/// From KiCad 10, these have DRC and the plots fill the zones of the board that they hold in memory.
const REFILL_FOR_DRC: &str = "refill-zones";
const REFILL_FOR_PLOTS: &str = "check-zones";

/// A board as kicad-cli is to read it, so that its zones are fresh. The owner's file is never written.
pub struct Filled {
    /// The owner's file, or a copy of it in the scratch folder.
    pub path: PathBuf,
    /// The file's own fills may be stale, and each command must renew them as it runs.
    needs_flag: bool,
}

async fn fills_by_itself(cx: &Cx, kicad: &Kicad) -> Result<bool> {
    Ok(Usage::of(cx, kicad, &["pcb", "drc"]).await?.has(REFILL_FOR_DRC))
}

impl Filled {
    /// For DRC, Gerbers and drawings. `board` is what `file` holds.
    pub async fn of(cx: &Cx, kicad: &Kicad, file: &Path, board: &Board) -> Result<Self> {
        // Custom rules set a fill's clearances too.
        rules::require_loadable(cx, kicad, file).await?;
        if !board.has_pours || fills_by_itself(cx, kicad).await? {
            return Ok(Self { path: file.into(), needs_flag: board.has_pours });
        }
        let path = copy::of_board(cx, file, None).await?;
        fill_with_python(cx, kicad, &path).await?;
        Ok(Self { path, needs_flag: false })
    }

    /// For any export at all. `copy` is a copy of `file`, and is rewritten.
    pub async fn in_copy(cx: &Cx, kicad: &Kicad, file: &Path, copy: PathBuf) -> Result<Self> {
        rules::require_loadable(cx, kicad, file).await?;
        if fills_by_itself(cx, kicad).await? {
            let mut job = Job::new(cx, kicad, &["pcb", "drc"]).await?;
            job.on(REFILL_FOR_DRC)
                .on("save-board")
                .run(&copy, &copy.with_extension("rpt"))
                .await?;
        } else {
            fill_with_python(cx, kicad, &copy).await?;
        }
        Ok(Self { path: copy, needs_flag: false })
    }

    /// Runs DRC or a plot on it.
    pub async fn run(&self, job: &mut Job<'_>, output: &Path) -> Result<()> {
        if self.needs_flag {
            let flag = if job.usage.has(REFILL_FOR_DRC) {
                REFILL_FOR_DRC
            } else {
                REFILL_FOR_PLOTS
            };
            job.on(flag);
        }
        job.run(&self.path, output).await
    }
}

/// Up to KiCad 9, only its Python module fills zones with no window.
async fn fill_with_python(cx: &Cx, kicad: &Kicad, copy: &Path) -> Result<()> {
    let script = cx.scratch().join("fill.py");
    std::fs::write(&script, FILL_SCRIPT)?;
    let mut line = kicad.python();
    line.extend([script.into(), copy.into(), kicad.series().into()]);
    let filled = cli::run_program(cx, kicad, "KiCad's Python", &line)
        .await
        .and_then(Ended::require_success);
    filled.map(drop).map_err(|why| {
        if why.code == INVALID {
            let message = format!(
                "KiCad {} cannot load the board. It is damaged, or from a later KiCad.",
                kicad.version
            );
            return Error::new(INVALID, message);
        }
        Error::new(
            Code::ZONE_FILL_FAILED,
            format!("The zones could not be filled. {}", why.message),
        )
        .hint("KiCad 8 and 9 fill them through their Python module, pcbnew. KiCad 10 needs none.")
    })
}
