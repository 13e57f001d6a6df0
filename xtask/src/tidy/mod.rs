//! `cargo xtask tidy` checks the house rules that clippy has no lint for.
//!
//! CONTRIBUTING.md gives the reason for each rule.

mod cycles;
mod finding;
mod source;
mod style;

use std::path::Path;

use anyhow::{Result, ensure};

/// Checks every Rust file under `root`, and fails if any breaks a rule.
///
/// If any `prefixes` are given, a finding counts only if its path starts with one of them.
pub fn run(root: &Path, prefixes: &[String]) -> Result<()> {
    let sources = source::read_all(root)?;
    let mut findings = cycles::find(&sources);
    for source in &sources {
        findings.extend(style::check(source));
    }
    if !prefixes.is_empty() {
        findings.retain(|finding| prefixes.iter().any(|prefix| finding.path.starts_with(prefix)));
    }
    findings.sort();
    for finding in &findings {
        println!("{finding}");
    }
    ensure!(findings.is_empty(), "{} places break a house rule", findings.len());
    Ok(())
}
