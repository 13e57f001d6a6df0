//! The files that are derived from the verbs' declarations and the catalog of error codes.
//!
//! They are the catalog that the CLI carries for use offline, the verb reference and the page of
//! error codes. They are committed, and the tests fail when one is out of date.

mod errors;
mod markdown;
mod verbs;

use std::process::Command;

use adom_protocol::VerbSpec;
use anyhow::{Result, ensure};
use serde::Deserialize;

use crate::process::output;
use crate::workspace::{Profile, root};

const CLI_CATALOG: &str = "agent/cli/catalog.json";

#[derive(Clone, Copy, PartialEq)]
enum Mode {
    /// Rewrite the files that are out of date.
    Write,
    /// Fail if a file is out of date.
    Check,
}

/// Brings the generated files up to date.
pub fn write(profile: Profile) -> Result<()> {
    generate(Mode::Write, profile)
}

/// Builds the workspace, and fails if a generated file is out of date.
pub fn check(profile: Profile) -> Result<()> {
    generate(Mode::Check, profile)
}

fn generate(mode: Mode, profile: Profile) -> Result<()> {
    profile.build()?;
    let catalog = output(Command::new(profile.executable("adom-bridge")).arg("catalog"))?;
    if !is_current(CLI_CATALOG, &catalog) {
        write_or_fail(mode, CLI_CATALOG, &catalog)?;
        // The CLI has the catalog compiled in, and the reference is taken from the CLI.
        profile.build()?;
    }

    let mut pages = verbs::pages(&all_verbs(profile)?)?;
    pages.push(errors::page());
    for page in &pages {
        if !is_current(&page.path, &page.text) {
            write_or_fail(mode, &page.path, &page.text)?;
        }
    }
    remove_old_topics(mode, &pages)
}

/// Asks the CLI for the declarations of all verbs: its own, the relay's and the desktop's.
fn all_verbs(profile: Profile) -> Result<Vec<VerbSpec>> {
    let mut cli = Command::new(profile.executable("adom-desktop"));
    cli.args(["commands", r#"{"declarations":true}"#]);
    // The call must not address a desktop that the user's environment names.
    cli.env_remove("ADOM_TARGET");
    // This keeps the CLI from cleaning up the user's cache of screenshots.
    cli.env("ADOM_JANITOR", "0");
    let reply: Declarations = serde_json::from_str(&output(&mut cli)?)?;
    Ok(reply.declarations)
}

#[derive(Deserialize)]
struct Declarations {
    declarations: Vec<VerbSpec>,
}

fn is_current(path: &str, text: &str) -> bool {
    let Ok(committed) = std::fs::read_to_string(root().join(path)) else { return false };
    // Git may have checked the file out with Windows's line ends.
    committed.replace("\r\n", "\n") == text
}

/// Writes a file that is out of date, or in [`Mode::Check`] fails because it is.
fn write_or_fail(mode: Mode, path: &str, text: &str) -> Result<()> {
    ensure!(mode == Mode::Write, "{path} is out of date; run `cargo xtask generate`");
    std::fs::create_dir_all(root().join(verbs::TOPIC_FOLDER))?;
    std::fs::write(root().join(path), text)?;
    println!("Wrote {path}");
    Ok(())
}

/// Removes the pages of topics that no verb has any more.
fn remove_old_topics(mode: Mode, pages: &[markdown::Page]) -> Result<()> {
    for entry in root().join(verbs::TOPIC_FOLDER).read_dir()? {
        let path = entry?.path();
        if pages.iter().any(|page| root().join(&page.path) == path) {
            continue;
        }
        let name = path.display();
        ensure!(mode == Mode::Write, "{name} is left over; run `cargo xtask generate`");
        std::fs::remove_file(path)?;
    }
    Ok(())
}
