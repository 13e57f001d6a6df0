//! A project's design rules, which kicad-cli drops without a word if their file has a mistake.

use std::path::Path;

use adom_bridge_sdk::{Code, Cx, Error, Result};

use crate::board::Board;
use crate::cli::Job;
use crate::design::{Kind, project_of};
use crate::installed::Kicad;
use crate::sexpr;

const INVALID_RULES: Code = Code::INVALID_RULES;
/// Any track breaks it, and its odd width then shows in the report.
const TRIAL_RULE: &str =
    "(rule adom_trial (severity error) (constraint track_width (min 7.777mm)))";

pub async fn require_loadable(cx: &Cx, kicad: &Kicad, board: &Path) -> Result<()> {
    require_project_loads(&board.with_extension(Kind::Project.ending()))?;
    require_custom_rules_load(cx, kicad, board).await
}

/// The project file holds the net classes and the board's limits.
fn require_project_loads(project: &Path) -> Result<()> {
    if !project.is_file() {
        return Ok(());
    }
    let text = sexpr::read(project)?;
    let text = text.trim_start_matches('\u{feff}').trim();
    if !text.is_empty()
        && let Err(cause) = serde_json::from_str::<serde::de::IgnoredAny>(text)
    {
        let message = format!(
            "{} is not JSON ({cause}), so KiCad would use its default rules.",
            project.display()
        );
        return Err(Error::new(INVALID_RULES, message));
    }
    Ok(())
}

/// Tries the rules on a board of one track, with a last rule added that the track must break.
async fn require_custom_rules_load(cx: &Cx, kicad: &Kicad, board: &Path) -> Result<()> {
    let rules = board.with_extension("kicad_dru");
    if !rules.is_file() {
        return Ok(());
    }
    let own_rules = sexpr::read(&cx.need_to_read(&rules).await?)?;
    if own_rules
        .lines()
        .all(|line| line.trim().is_empty() || line.trim().starts_with('#'))
    {
        return Ok(());
    }
    let text = Board::text(board)?;
    let items = sexpr::parse(&text, &["kicad_pcb"], board)?.items();
    let heading: String = items
        .filter(|item| ["version", "layers"].contains(&item.head()))
        .take(2)
        .map(|item| item.0)
        .collect();
    let trial = cx.scratch().join("trial.kicad_pcb");
    let track = r#"(segment (start 0 0) (end 1 0) (width 1) (layer "F.Cu"))"#;
    std::fs::write(&trial, format!("(kicad_pcb {heading} {track})"))?;
    std::fs::write(trial.with_extension("kicad_dru"), format!("{own_rules}\n{TRIAL_RULE}\n"))?;
    // The rules may use the project's variables.
    let project = serde_json::json!({ "text_variables": project_of(board).text_variables });
    std::fs::write(trial.with_extension("kicad_pro"), project.to_string())?;

    let report = trial.with_extension("json");
    let mut job = Job::new(cx, kicad, &["pcb", "drc"]).await?;
    let checked = job
        .set("format", "json")
        .set("units", "mm")
        .run(&trial, &report)
        .await;
    let is_broken = |line: &str| line.contains(r#""description""#) && line.contains("777");
    if checked.is_ok() && sexpr::read(&report)?.lines().any(is_broken) {
        return Ok(());
    }
    let message =
        format!("KiCad cannot load {}, and would work without any of its rules.", rules.display());
    Err(Error::new(INVALID_RULES, message).hint(
        "Look for a layer that the board lacks, or a slip of syntax. Board Setup > Custom Rules shows the line.",
    ))
}
