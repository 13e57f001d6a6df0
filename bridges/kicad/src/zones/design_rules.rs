//! Making sure that KiCad can load a board's design rules.
//!
//! If the project file or the custom rules have a mistake, `kicad-cli` silently works without them.
//! So the custom rules are tested by a design rule check (DRC) of a tiny *trial board*.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use adom_bridge_sdk::{Code, Cx, Error, Result};
use adom_log::LogError;
use serde::Serialize;
use serde::de::IgnoredAny;

use crate::formats::board::{parse_root, read_board_text};
use crate::formats::files::{read_text, without_byte_order_mark};
use crate::formats::project::Project;
use crate::formats::sexpr::Node;
use crate::formats::{FileKind, RULES_EXTENSION};
use crate::installation::{Job, Kicad};

/// The only item on the trial board.
const TRIAL_TRACK: &str = r#"(segment (start 0 0) (end 1 0) (width 1) (layer "F.Cu"))"#;
/// A rule that the trial track breaks.
const TRIAL_RULE: &str =
    "(rule adom_trial (severity error) (constraint track_width (min 7.777mm)))";
/// The digits of that rule's width, by which its violation is recognized in any language.
const TRIAL_RULE_DIGITS: &str = "777";

/// The project file of the trial board.
#[derive(Serialize)]
struct TrialProject {
    text_variables: BTreeMap<String, String>,
}

/// Fails if KiCad would ignore the project's rules or the custom rules of `board`.
pub async fn require_rules_load(cx: &Cx, kicad: &Kicad, board: &Path) -> Result<()> {
    require_project_loads(&FileKind::Project.beside(board))?;
    require_custom_rules_load(cx, kicad, board).await
}

/// Checks the project file, which holds the net classes and the board's limits.
fn require_project_loads(project: &Path) -> Result<()> {
    if !project.is_file() {
        return Ok(());
    }
    let text = read_text(project)?;
    let text = without_byte_order_mark(&text).trim();
    if text.is_empty() {
        return Ok(());
    }

    let Err(error) = serde_json::from_str::<IgnoredAny>(text) else { return Ok(()) };
    let message = format!(
        "{} is not JSON ({error}), so KiCad would use its default rules.",
        project.display()
    );
    Err(Error::new(Code::INVALID_RULES, message))
}

/// Adds [`TRIAL_RULE`] after the custom rules, and runs DRC on a trial board that is certain to
/// violate that rule. If the report lacks the violation, KiCad has dropped all the rules.
async fn require_custom_rules_load(cx: &Cx, kicad: &Kicad, board: &Path) -> Result<()> {
    let rules_file = board.with_extension(RULES_EXTENSION);
    if !rules_file.is_file() {
        return Ok(());
    }
    let permitted = cx.need_to_read(&rules_file).await?;
    let rules = read_text(&permitted)?;
    let has_no_rules = rules.lines().map(str::trim).all(is_blank_or_comment);
    if has_no_rules {
        return Ok(());
    }

    let trial_board = write_trial_design(cx, board, &rules)?;
    let report_file = trial_board.with_extension("json");
    let mut job = Job::new(cx, kicad, &["pcb", "drc"]).await?;
    job.set("format", "json");
    job.set("units", "mm");
    let outcome = job.run(&trial_board, &report_file).await;
    let has_report = outcome.or_debug("the trial of the custom rules failed").is_some();
    if has_report {
        let report = read_text(&report_file)?;
        if report.lines().any(describes_trial_violation) {
            return Ok(());
        }
    }

    let message = format!(
        "KiCad cannot load {}, and would work without any of its rules.",
        rules_file.display()
    );
    let hint = "Look for a layer that the board lacks, or a slip of syntax. Board Setup > Custom \
                Rules shows the line.";
    Err(Error::new(Code::INVALID_RULES, message).hint(hint))
}

/// Writes the trial board with its rules and its project, and returns the board's path.
///
/// It has the layers and the text variables of the real `board`, since the rules may name those.
fn write_trial_design(cx: &Cx, board: &Path, rules: &str) -> Result<PathBuf> {
    let text = read_board_text(board)?;
    let items = parse_root(&text, board)?.items();
    let version_and_layers = items.filter(|item| matches!(item.head(), "version" | "layers"));
    // Stopping after those two saves scanning the rest of a large board.
    let header: String = version_and_layers.take(2).map(Node::source).collect();

    let trial = cx.scratch().join("trial.kicad_pcb");
    std::fs::write(&trial, format!("(kicad_pcb {header} {TRIAL_TRACK})"))?;
    std::fs::write(trial.with_extension(RULES_EXTENSION), format!("{rules}\n{TRIAL_RULE}\n"))?;

    let project = TrialProject { text_variables: Project::beside(board).text_variables };
    let project = serde_json::to_string(&project).map_err(Error::internal)?;
    std::fs::write(FileKind::Project.beside(&trial), project)?;
    Ok(trial)
}

fn is_blank_or_comment(line: &str) -> bool {
    line.is_empty() || line.starts_with('#')
}

fn describes_trial_violation(line: &str) -> bool {
    line.contains(r#""description""#) && line.contains(TRIAL_RULE_DIGITS)
}
