//! The JSON report that `kicad-cli` writes for a check, and the flags that ask for it.
//!
//! A check is the design rule check (DRC) of a board, or the electrical rule check (ERC) of a
//! schematic.

use std::path::{Path, PathBuf};

use adom_bridge_sdk::{Code, Cx, Error, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::formats::files::read_text;
use crate::installation::{Job, Kicad};

/// A whole report. DRC fills the first three lists, and ERC only the last.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct RawReport {
    pub violations: Vec<Violation>,
    pub unconnected_items: Vec<Violation>,
    pub schematic_parity: Vec<Violation>,
    pub sheets: Vec<SheetReport>,
}

/// What ERC found in one use of a sheet.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct SheetReport {
    /// The sheet's path, such as `/power/`.
    pub path: String,
    /// The same path, made of the sheets' ids.
    pub uuid_path: String,
    pub violations: Vec<Violation>,
}

/// One breach of a rule.
#[derive(Deserialize)]
pub struct Violation {
    /// The rule's key, such as `clearance`.
    #[serde(rename = "type")]
    pub kind: String,
    pub description: String,
    pub severity: Severity,
    /// Whether the designer has waived it.
    #[serde(default)]
    pub excluded: bool,
    pub items: Vec<Item>,
}

/// How serious a finding is.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// It fails the check.
    Error,
    /// It does not fail the check.
    #[serde(other)]
    Warning,
}

/// An object that is involved in a violation.
#[derive(Deserialize)]
pub struct Item {
    pub uuid: String,
    pub description: String,
    #[serde(rename = "pos")]
    pub position: Position,
}

/// A point, in millimetres.
#[derive(Deserialize)]
pub struct Position {
    pub x: f64,
    pub y: f64,
}

impl RawReport {
    /// Returns the path in the scratch folder where a check is to write its report.
    pub fn path(cx: &Cx) -> PathBuf {
        cx.scratch().join("report.json")
    }

    /// Reads the report that a check wrote.
    pub fn read(path: &Path) -> Result<Self> {
        serde_json::from_str(&read_text(path)?).map_err(|error| {
            let message = format!("KiCad's report could not be read: {error}.");
            Error::new(Code::KICAD_CLI_FAILED, message)
        })
    }
}

/// Starts to build a check's `command`, with the flags for a complete report in this format.
pub async fn check_job<'a>(cx: &'a Cx, kicad: &'a Kicad, command: &[&'a str]) -> Result<Job<'a>> {
    let mut job = Job::new(cx, kicad, command).await?;
    job.set("format", "json");
    job.set("units", "mm");
    job.enable("severity-all");
    Ok(job)
}
