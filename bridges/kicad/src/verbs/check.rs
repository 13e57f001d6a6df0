//! The verbs `kicad_run_drc` and `kicad_run_erc`.
//!
//! They run a board's design rule check (DRC) and a schematic's electrical rule check (ERC).

use std::path::PathBuf;

use adom_bridge_sdk::{Cx, OneOrMany, Page, Paging, Patterns, Result, Verb, VerbSpec};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::spec::{LONG_TIMEOUT_SECONDS, spec};
use crate::checks::{self, Counts, Finding, FindingGroup, Severity};
use crate::editors::{DesignArg, design_has_unsaved_changes};
use crate::formats::FileKind;
use crate::installation;

/// How many findings are listed unless the caller gives a `limit`.
const DEFAULT_LIMIT: usize = 20;
const UNSAVED_WARNING: &str = "The editor holds unsaved changes, and this is of the saved file.";

/// Declares both verbs.
pub fn verbs() -> Vec<Verb> {
    let drc = check_spec(
        "run_drc",
        "Check a saved board, with its zones freshly filled, against its design rules and its \
         schematic.",
    )
    .example(r#"{"path":"~/boards/amp","severity":"error"}"#);
    let erc =
        check_spec("run_erc", "Check a saved schematic against its project's electrical rules.");
    vec![
        Verb::new(drc, |cx, args| check(cx, args, FileKind::Board)),
        Verb::new(erc, |cx, args| check(cx, args, FileKind::Schematic)),
    ]
}

fn check_spec(name: &str, summary: &str) -> VerbSpec {
    let notes = "`counts` and `kinds` are of all findings; the filters and the page choose which \
                 are listed, 20 by default. A design with findings is still a success: read \
                 `passed`.";
    spec(name, summary).notes(notes).timeout(LONG_TIMEOUT_SECONDS)
}

#[derive(Deserialize, JsonSchema)]
struct CheckArgs {
    #[serde(flatten)]
    design: DesignArg,
    /// List only findings of these kinds, such as clearance. They may hold * and ?.
    kind: Option<OneOrMany<String>>,
    /// List only findings of this severity.
    severity: Option<Severity>,
    /// List only findings on these parts. They may hold * and ?.
    part: Option<OneOrMany<String>>,
    /// List only findings on these nets. They may hold * and ?.
    net: Option<OneOrMany<String>>,
    #[serde(flatten)]
    paging: Paging,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct CheckResult {
    /// The file that was checked.
    path: PathBuf,
    /// Whether there are no errors, nothing unconnected, and no unsaved changes in an editor.
    passed: bool,
    /// How many findings there are, whatever the filters.
    counts: Counts,
    /// The findings, grouped by kind and severity, with errors first.
    kinds: Vec<FindingGroup>,
    #[serde(flatten)]
    page: Page,
    /// Whether an editor holds unsaved changes, which were not checked.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    unsaved_changes: bool,
    /// What limited the check.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    warnings: Vec<String>,
}

/// The caller's choice of which findings to list.
struct FindingFilter {
    kinds: Patterns,
    severity: Option<Severity>,
    parts: Patterns,
    nets: Patterns,
}

impl FindingFilter {
    fn has_patterns(&self) -> bool {
        self.kinds.are_given() || self.parts.are_given() || self.nets.are_given()
    }

    fn matches(&self, finding: &Finding) -> bool {
        let has_wanted_severity = self.severity.is_none_or(|wanted| wanted == finding.severity);
        has_wanted_severity
            && self.kinds.matches(&finding.kind)
            && self.parts.matches_any(&finding.parts)
            && self.nets.matches_any(&finding.nets)
    }
}

async fn check(cx: Cx, args: CheckArgs, file_kind: FileKind) -> Result<CheckResult> {
    let kicad = installation::preferred(&cx).await?;
    let path = args.design.file(&cx, file_kind).await?;
    let filter = FindingFilter {
        kinds: Patterns::new(args.kind),
        severity: args.severity,
        parts: Patterns::new(args.part),
        nets: Patterns::new(args.net),
    };

    // A later page or a narrower filter is a closer look at the check that has just been made.
    let is_follow_up = args.paging.offset > 0 || filter.has_patterns();
    let report = if is_follow_up {
        checks::latest_or_check(&cx, &kicad, &path).await?
    } else {
        checks::check(&cx, &kicad, &path).await?
    };
    let paging = Paging { limit: args.paging.limit.or(Some(DEFAULT_LIMIT)), ..args.paging };
    let matching = report.findings.iter().filter(|finding| filter.matches(finding));
    let (listed, page) = paging.take(matching);

    let unsaved_changes = design_has_unsaved_changes(&cx, &kicad, &path).await;
    let mut warnings = report.warnings.clone();
    if unsaved_changes {
        warnings.insert(0, UNSAVED_WARNING.into());
    }
    Ok(CheckResult {
        path,
        passed: report.passed() && !unsaved_changes,
        counts: report.counts(),
        kinds: report.groups(&listed),
        page,
        unsaved_changes,
        warnings,
    })
}
