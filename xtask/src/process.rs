//! Running other programs.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

/// Runs a command with our own terminal, and fails if it does.
pub fn run(command: &mut Command) -> Result<()> {
    let program = command.get_program().display().to_string();
    let status = command.status().with_context(|| format!("cannot run {program}"))?;
    let args: Vec<_> = command.get_args().collect();
    ensure!(status.success(), "{program} {args:?} failed ({status})");
    Ok(())
}

/// Runs a command and returns the text that it printed. If it fails, the error holds that text.
pub fn output(command: &mut Command) -> Result<String> {
    let bytes = output_bytes(command)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// Does what [`output`] does, for a command that prints binary data.
pub fn output_bytes(command: &mut Command) -> Result<Vec<u8>> {
    let program = command.get_program().display().to_string();
    let output = command.output().with_context(|| format!("cannot run {program}"))?;
    ensure!(
        output.status.success(),
        "{program} failed: {}{}",
        String::from_utf8_lossy(&output.stdout),
        String::from_utf8_lossy(&output.stderr)
    );
    Ok(output.stdout)
}

/// Runs a command quietly, and says whether it succeeded.
pub fn succeeds(command: &mut Command) -> bool {
    output_bytes(command).is_ok()
}

/// Writes an executable shell script.
pub fn write_script(path: &Path, body: &str) -> Result<()> {
    std::fs::write(path, format!("#!/bin/sh\n{body}\n"))?;
    run(Command::new("chmod").arg("+x").arg(path))
}
