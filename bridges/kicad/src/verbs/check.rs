//! DRC and ERC.

use std::path::PathBuf;

use adom_bridge_sdk::{Cx, OneOrMany, Page, Paging, Patterns, Result, Verb};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{UNSAVED, spec};
use crate::design::{Kind, Which};
use crate::report::{Finding, List, Report, Severity};
use crate::{editors, installed};

const DEFAULT_LIMIT: usize = 20;

pub fn verbs() -> Vec<Verb> {
    let spec = |name, summary| {
        spec(name, summary).notes("`counts` and `kinds` are of all findings; the filters and the page choose which are listed, 20 by default. A design with findings is still a success: read `passed`.").timeout(900)
    };
    vec![
        Verb::new(
            spec("run_drc", "Check a saved board, with its zones freshly filled, against its design rules and its schematic.")
                .example(r#"{"path":"~/boards/amp","severity":"error"}"#),
            |cx, args| run(cx, args, Kind::Board),
        ),
        Verb::new(
            spec("run_erc", "Check a saved schematic against its project's electrical rules."),
            |cx, args| run(cx, args, Kind::Schematic),
        ),
    ]
}

#[derive(Default, Deserialize, JsonSchema)]
pub struct Args {
    #[serde(flatten)]
    which: Which,
    /// Such as clearance. It may hold * and ?, as may part and net.
    kind: Option<OneOrMany<String>>,
    severity: Option<Severity>,
    part: Option<OneOrMany<String>>,
    net: Option<OneOrMany<String>>,
    #[serde(flatten)]
    paging: Paging,
}

#[derive(Serialize, JsonSchema)]
pub struct Counts {
    violations: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    unconnected: Option<usize>,
    /// Differences from the schematic. Left out if there is none to compare with.
    #[serde(skip_serializing_if = "Option::is_none")]
    parity: Option<usize>,
    pub errors: usize,
    warnings: usize,
    /// Waived by the designer, and in no other count.
    #[serde(skip_serializing_if = "Option::is_none")]
    excluded: Option<usize>,
}

#[derive(Serialize, JsonSchema)]
pub struct Group {
    kind: String,
    severity: Severity,
    count: usize,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    findings: Vec<Finding>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Checked {
    path: PathBuf,
    /// No errors, nothing unconnected, and no unsaved changes in an editor.
    passed: bool,
    counts: Counts,
    kinds: Vec<Group>,
    #[serde(flatten)]
    page: Page,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    unsaved_changes: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    warnings: Vec<String>,
}

pub fn counts(report: &Report, kind: Kind) -> Counts {
    let errors = report
        .findings
        .iter()
        .filter(|finding| finding.severity == Severity::Error)
        .count();
    Counts {
        violations: report.count(List::Violations),
        unconnected: (kind == Kind::Board).then(|| report.count(List::Unconnected)),
        parity: report.has_parity.then(|| report.count(List::Parity)),
        errors,
        warnings: report.findings.len() - errors,
        excluded: Some(report.excluded).filter(|count| *count > 0),
    }
}

/// Every kind, each with those of its findings that are `listed`.
pub fn groups(report: &Report, listed: &[&Finding]) -> Vec<Group> {
    let is_like = |a: &Finding, b: &Finding| (&a.kind, a.severity) == (&b.kind, b.severity);
    let group = |like: &[Finding]| {
        let first = like.first()?;
        let findings = listed
            .iter()
            .filter(|finding| is_like(finding, first))
            .map(|finding| (*finding).clone())
            .collect();
        Some(Group {
            kind: first.kind.clone(),
            severity: first.severity,
            count: like.len(),
            findings,
        })
    };
    report.findings.chunk_by(is_like).filter_map(group).collect()
}

pub fn passed(report: &Report) -> bool {
    report
        .findings
        .iter()
        .all(|finding| finding.severity != Severity::Error && finding.list != List::Unconnected)
}

async fn run(cx: Cx, args: Args, kind: Kind) -> Result<Checked> {
    let (kicad, path) = (installed::best(&cx).await?, args.which.file(&cx, kind).await?);
    let [kinds, parts, nets] = [args.kind, args.part, args.net].map(Patterns::new);
    let is_follow_up =
        args.paging.offset > 0 || [&kinds, &parts, &nets].iter().any(|given| given.are_given());
    let report = Report::of(&cx, &kicad, &path, is_follow_up).await?;
    let fitting = report.findings.iter().filter(|finding| {
        kinds.matches(&finding.kind)
            && args.severity.is_none_or(|severity| severity == finding.severity)
            && parts.matches_any(&finding.parts)
            && nets.matches_any(&finding.nets)
    });
    let (listed, page) =
        Paging { limit: args.paging.limit.or(Some(DEFAULT_LIMIT)), ..args.paging }.take(fitting);
    let unsaved_changes = editors::has_unsaved_design(&cx, &kicad, &path).await;
    let mut warnings = report.warnings.clone();
    if unsaved_changes {
        warnings.insert(0, UNSAVED.into());
    }
    Ok(Checked {
        path,
        passed: passed(&report) && !unsaved_changes,
        counts: counts(&report, kind),
        kinds: groups(&report, &listed),
        page,
        unsaved_changes,
        warnings,
    })
}
