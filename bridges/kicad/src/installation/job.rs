//! Building and running one `kicad-cli` command on one file.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use adom_bridge_sdk::text::clipped;
use adom_bridge_sdk::{Code, Cx, Error, Result};
use adom_log::LogError;

use super::kicad::Kicad;
use super::process::{ProcessOutput, run_cli};
use super::usage::Usage;
use crate::formats::FileKind;
use crate::formats::files::{file_name, require_no_byte_order_mark};
use crate::formats::schematic::Schematic;

/// The most characters of an unknown command that an error quotes.
const MAX_QUOTED_COMMAND: usize = 60;

/// A command of `kicad-cli`, and the flags to run it with. This is not one of the background jobs
/// that the verb `launch_process` starts.
pub struct Job<'a> {
    cx: &'a Cx,
    kicad: &'a Kicad,
    command: Vec<&'a str>,
    args: Vec<OsString>,
    /// The flags that this version of the command takes.
    pub usage: Usage,
}

impl<'a> Job<'a> {
    /// Starts to build a `command` such as `pcb export gerbers`. Fails if this KiCad lacks it.
    pub async fn new(cx: &'a Cx, kicad: &'a Kicad, command: &[&'a str]) -> Result<Self> {
        let Some((subcommand, parent)) = command.split_last() else {
            return Err(Error::internal("no command"));
        };
        let parent_usage = Usage::of(cx, kicad, parent).await?;
        let available = parent_usage.subcommands();
        if !available.contains(subcommand) {
            let quoted = clipped(&command.join(" "), MAX_QUOTED_COMMAND);
            let message = format!("KiCad {} has no `{quoted}`.", kicad.version);
            return Err(Error::new(Code::KICAD_UNSUPPORTED, message).with("has", available));
        }

        let usage = Usage::of(cx, kicad, command).await?;
        Ok(Self { cx, kicad, command: command.into(), args: Vec::new(), usage })
    }

    /// Adds a flag that takes a value.
    pub fn set(&mut self, flag: &str, value: impl AsRef<OsStr>) {
        // As part of the same argument, the value cannot be mistaken for another flag.
        let mut argument = OsString::from(format!("--{flag}="));
        argument.push(value);
        self.args.push(argument);
    }

    /// Adds a flag that takes no value.
    pub fn enable(&mut self, flag: &str) {
        let argument = OsString::from(format!("--{flag}"));
        // `kicad-cli` refuses a flag that is given twice.
        if !self.args.contains(&argument) {
            self.args.push(argument);
        }
    }

    /// Runs the command, and fails if the command does.
    pub async fn run(self, input: &Path, output: &Path) -> Result<()> {
        self.run_unchecked(input, output).await?.require_success()?;
        Ok(())
    }

    /// Runs the command, and leaves it to the caller to judge how it ended.
    pub async fn run_unchecked(mut self, input: &Path, output: &Path) -> Result<ProcessOutput> {
        require_no_variable_in_name(input)?;
        require_no_byte_order_mark(input)?;
        if FileKind::Schematic.matches(input) {
            Schematic::require_loadable_by_cli(self.cx, input).await?;
        }

        let _cleanup = LocalSettingsCleanup::beside(input);
        self.set("output", output);
        self.args.push(input.into());
        run_cli(self.cx, self.kicad, &self.command, self.args).await
    }
}

/// Fails for a file whose name looks like a variable. KiCad names its outputs after the input, and
/// expands `$NAME` and `%NAME%` in those names, which could lead an output into any folder.
fn require_no_variable_in_name(input: &Path) -> Result<()> {
    let name = file_name(input);
    let has_percent_pair = name.matches('%').count() > 1;
    if name.contains('$') || has_percent_pair {
        let message = format!("KiCad would take part of {name:?} for a variable; rename it.");
        return Err(Error::invalid(message));
    }
    Ok(())
}

/// When dropped, removes the `.kicad_prl` that `kicad-cli` leaves in a project that had none.
struct LocalSettingsCleanup {
    path: PathBuf,
}

impl LocalSettingsCleanup {
    /// Returns `None` if the project has such a file already, which is then left alone.
    fn beside(input: &Path) -> Option<Self> {
        let path = input.with_extension("kicad_prl");
        if path.exists() { None } else { Some(Self { path }) }
    }
}

impl Drop for LocalSettingsCleanup {
    fn drop(&mut self) {
        // Not every command makes one.
        std::fs::remove_file(&self.path).or_debug("cannot remove kicad-cli's local settings");
    }
}
