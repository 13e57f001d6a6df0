//! The files that are derived from the verbs' declarations.

use std::fmt::Write;
use std::process::Command;

use anyhow::{Result, ensure};
use serde_json::Value;

use crate::{cargo, executable, output, root};

#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    Write,
    Check,
}

pub fn run(mode: Mode) -> Result<()> {
    let build = || cargo(&["build", "--workspace", "--all-targets"]);
    build()?;
    if settle(
        mode,
        "agent/cli/catalog.json",
        &output(Command::new(executable("debug", "adom-bridge")).arg("catalog"))?,
    )? {
        build()?;
    }
    let mut commands = Command::new(executable("debug", "adom-desktop"));
    let catalog = output(
        commands
            .args(["commands", r#"{"full":true,"offline":true}"#])
            .env_remove("ADOM_TARGET")
            .env("ADOM_JANITOR", "0"),
    )?;
    settle(mode, "docs/verbs.md", &reference(&serde_json::from_str(&catalog)?)?).map(drop)
}

/// Says whether the file had to change.
fn settle(mode: Mode, name: &str, content: &str) -> Result<bool> {
    let path = root().join(name);
    if std::fs::read_to_string(&path).is_ok_and(|old| old.replace("\r\n", "\n") == content) {
        return Ok(false);
    }
    ensure!(mode == Mode::Write, "{name} is stale; run `cargo xtask generate`");
    std::fs::write(path, content)?;
    Ok(true)
}

fn entries(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().into_iter().flatten()
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().replace('<', "\\<")
}

fn table(page: &mut String, heading: &str, rows: &Value) -> Result<()> {
    if entries(rows).next().is_some() {
        writeln!(page, "\n| {heading} | |\n|---|---|")?;
    }
    Ok(entries(rows).try_for_each(|(name, about)| {
        writeln!(page, "| `{name}` | {} |", text(about).replace('|', "\\|"))
    })?)
}

fn reference(catalog: &Value) -> Result<String> {
    let mut page = String::from(
        "# Verbs\n\n\
         `cargo xtask generate` writes this page from the verbs' declarations, and `adom-desktop help <verb>` says the same.\n\
         [Using the CLI](cli.md) explains the reply envelope, and [Security](security.md) the permission classes.\n",
    );
    table(&mut page, "Every verb takes", &catalog["commonArgs"])?;
    for (topic, verbs) in entries(&catalog["commands"]) {
        writeln!(page, "\n## {topic}")?;
        for (name, verb) in entries(verbs) {
            let about = format!("{} {}", text(&verb["summary"]), text(&verb["notes"]));
            writeln!(page, "\n### {name}\n\n{}\n", about.trim())?;
            write!(
                page,
                "Permission: {}. Timeout: {} s.",
                text(&verb["permission"]),
                verb["defaultTimeoutSeconds"]
            )?;
            for alias in verb["aliases"].as_array().into_iter().flatten() {
                write!(page, " Also `{}`.", text(alias))?;
            }
            writeln!(page, "\n\n```sh\n{}\n```", verb["example"].as_str().unwrap_or_default())?;
            table(&mut page, "Argument", &verb["args"])?;
            table(&mut page, "Result", &verb["returns"])?;
        }
    }
    Ok(page)
}
