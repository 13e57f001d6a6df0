//! Everything that one check found, and summaries of it.

use schemars::JsonSchema;
use serde::Serialize;

use super::finding::{Category, Finding, Owners};
use super::raw_report::{Severity, Violation};
use crate::design::FileStamps;
use crate::formats::FileKind;

/// The outcome of a board's design rule check, or of a schematic's electrical rule check.
pub struct Report {
    /// The findings that have not been waived, in the order of their numbers.
    pub findings: Vec<Finding>,
    /// What limited the check itself, such as a schematic that could not be read.
    pub warnings: Vec<String>,
    /// Whether a board or a schematic was checked.
    pub(super) file_kind: FileKind,
    /// Whether the board was compared with its schematic.
    pub(super) has_parity: bool,
    /// The state of the files that were checked.
    pub(super) stamps: FileStamps,
    excluded_count: usize,
}

/// How many findings there are.
#[derive(Serialize, JsonSchema)]
pub struct Counts {
    /// Breaches of the rules.
    violations: usize,
    /// Connections that are not routed. Left out for a schematic.
    #[serde(skip_serializing_if = "Option::is_none")]
    unconnected: Option<usize>,
    /// Differences from the schematic. Left out if there is none to compare with.
    #[serde(skip_serializing_if = "Option::is_none")]
    parity: Option<usize>,
    /// How many of all those are errors.
    errors: usize,
    /// How many of all those are warnings.
    warnings: usize,
    /// Findings that the designer has waived. They are in no other count.
    #[serde(skip_serializing_if = "Option::is_none")]
    excluded: Option<usize>,
}

/// The findings of one kind and severity.
#[derive(Serialize, JsonSchema)]
pub struct FindingGroup {
    /// The rule, such as clearance.
    kind: String,
    /// How serious they are.
    severity: Severity,
    /// How many there are in all.
    count: usize,
    /// The ones that match the filters and are on this page.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    findings: Vec<Finding>,
}

impl Report {
    /// Starts an empty report on files that are in the state `stamps`.
    pub(super) fn new(file_kind: FileKind, stamps: FileStamps) -> Self {
        Self {
            findings: Vec::new(),
            warnings: Vec::new(),
            file_kind,
            has_parity: false,
            stamps,
            excluded_count: 0,
        }
    }

    /// Adds one of KiCad's lists of violations. In a schematic, `sheet` is the sheet that they are
    /// on.
    pub(super) fn add(
        &mut self,
        category: Category,
        violations: Vec<Violation>,
        owners: &Owners,
        sheet: Option<&str>,
    ) {
        for violation in violations {
            if violation.excluded {
                self.excluded_count += 1;
            } else {
                self.findings.push(Finding::new(violation, category, owners, sheet));
            }
        }
    }

    /// Puts the findings in order, and numbers them from 1.
    pub(super) fn number_findings(&mut self) {
        self.findings.sort_by_cached_key(Finding::sort_key);
        for (index, finding) in self.findings.iter_mut().enumerate() {
            finding.number = index + 1;
        }
    }

    /// Returns whether there is no error and nothing is unconnected.
    pub fn passed(&self) -> bool {
        self.error_count() == 0 && self.count_in(Category::Unconnected) == 0
    }

    /// Counts the findings.
    pub fn counts(&self) -> Counts {
        let errors = self.error_count();
        let mut counts = Counts {
            violations: self.count_in(Category::Violation),
            unconnected: None,
            parity: None,
            errors,
            warnings: self.findings.len() - errors,
            excluded: None,
        };
        if self.file_kind == FileKind::Board {
            counts.unconnected = Some(self.count_in(Category::Unconnected));
        }
        if self.has_parity {
            counts.parity = Some(self.count_in(Category::Parity));
        }
        if self.excluded_count > 0 {
            counts.excluded = Some(self.excluded_count);
        }
        counts
    }

    /// Returns a group for every kind and severity. A group counts all of its findings, but holds
    /// only those that are in `listed`.
    pub fn groups(&self, listed: &[&Finding]) -> Vec<FindingGroup> {
        let mut groups = Vec::new();
        // The findings are sorted, so the members of a group are next to each other.
        for members in self.findings.chunk_by(Finding::is_in_group_of) {
            let first = &members[0];
            let shown = listed.iter().copied().filter(|finding| finding.is_in_group_of(first));
            groups.push(FindingGroup {
                kind: first.kind.clone(),
                severity: first.severity,
                count: members.len(),
                findings: shown.cloned().collect(),
            });
        }
        groups
    }

    fn error_count(&self) -> usize {
        self.findings
            .iter()
            .filter(|finding| finding.severity == Severity::Error)
            .count()
    }

    fn count_in(&self, category: Category) -> usize {
        self.findings
            .iter()
            .filter(|finding| finding.category == category)
            .count()
    }
}
