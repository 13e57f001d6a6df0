//! Running kicad-cli, and learning from its help what this version of it takes.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{ExitStatus, Stdio};

use adom_bridge_sdk::text::clipped;
use adom_bridge_sdk::{Code, Cx, Error, Result};
use parking_lot::Mutex;
use tokio::sync::Semaphore;

use crate::design::Kind;
use crate::installed::Kicad;
use crate::schematic::Schematic;

pub const UNSUPPORTED: Code = Code::KICAD_UNSUPPORTED;
const COULD_NOT_LOAD: i32 = 3;

/// Each run may take all cores and gigabytes.
static RUNS: Semaphore = Semaphore::const_new(3);

/// A program that has run to its end.
pub struct Ended {
    /// What an error calls it.
    name: String,
    status: ExitStatus,
    pub printed: String,
    pub complaints: String,
}

impl Ended {
    /// Gives what it printed.
    pub fn require_success(self) -> Result<String> {
        if self.status.success() {
            return Ok(self.printed);
        }
        let said = if self.complaints.trim().is_empty() {
            &self.printed
        } else {
            &self.complaints
        };
        let said = said.split("Usage:").next().unwrap_or_default().trim();
        let code = if self.status.code() == Some(COULD_NOT_LOAD) {
            crate::sexpr::INVALID
        } else {
            Code::KICAD_CLI_FAILED
        };
        Err(Error::new(
            code,
            format!("{} failed ({}): {}", self.name, self.status, clipped(said, 600)),
        ))
    }
}

pub async fn run(
    cx: &Cx,
    kicad: &Kicad,
    words: &[&str],
    args: impl IntoIterator<Item = OsString>,
) -> Result<Ended> {
    let mut line = kicad.command_line("kicad-cli");
    line.extend(words.iter().map(OsString::from).chain(args));
    run_program(cx, kicad, &format!("kicad-cli {}", words.join(" ")), &line).await
}

/// Runs one of KiCad's programs that has no window. An error calls it `name`.
pub async fn run_program(cx: &Cx, kicad: &Kicad, name: &str, line: &[OsString]) -> Result<Ended> {
    let (program, args) = line.split_first().ok_or_else(|| Error::internal("no program"))?;
    let mut command = std::process::Command::new(program);
    command.args(args).current_dir(cx.scratch()).stdin(Stdio::null());
    // Any run makes a settings folder, and then KiCad would not offer to import an older version's.
    if !kicad.settings.join("kicad_common.json").is_file() {
        command.env("KICAD_CONFIG_HOME", cx.host.data_folder().join("settings"));
    }
    adom_os::detach(&mut command);
    let _turn = RUNS.acquire().await;
    let output = tokio::process::Command::from(command)
        .kill_on_drop(true)
        .output()
        .await;
    let output = output.map_err(|cause| Error::io(program.display(), cause))?;
    let [printed, complaints] =
        [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes).into());
    Ok(Ended { name: name.into(), status: output.status, printed, complaints })
}

/// What `--help` says of one command.
#[derive(Clone, Debug)]
pub struct Usage(String);

#[derive(Default)]
struct Usages(Mutex<HashMap<(PathBuf, String), Usage>>);

impl Usage {
    pub async fn of(cx: &Cx, kicad: &Kicad, words: &[&str]) -> Result<Self> {
        let (usages, key) = (
            cx.host.state::<Usages>(),
            (kicad.path.clone(), format!("{} {words:?}", kicad.version)),
        );
        if let Some(known) = usages.0.lock().get(&key) {
            return Ok(known.clone());
        }
        let usage = Self::new(&run(cx, kicad, words, ["--help".into()]).await?.require_success()?);
        usages.0.lock().insert(key, usage.clone());
        Ok(usage)
    }

    /// Only the first paragraph, which is the same in every language.
    fn new(help: &str) -> Self {
        Self(
            help.lines()
                .skip_while(|line| !line.contains("[--help]"))
                .take_while(|line| !line.trim().is_empty())
                .collect(),
        )
    }

    pub fn commands(&self) -> Vec<&str> {
        self.0
            .split(['{', '}'])
            .nth(1)
            .map(|listed| listed.split(',').collect())
            .unwrap_or_default()
    }

    /// Each flag, and what its value is called if it takes one.
    pub fn flags(&self) -> impl Iterator<Item = (&str, Option<&str>)> {
        let flags = self.0.split("[--").skip(1).filter_map(|rest| rest.split(']').next());
        flags.map(|flag| {
            flag.split_once(' ')
                .map_or((flag, None), |(name, value)| (name, Some(value)))
        })
    }

    pub fn has(&self, flag: &str) -> bool {
        self.flags().any(|(name, _)| name == flag)
    }
}

/// One command, on one file.
pub struct Job<'a> {
    cx: &'a Cx,
    kicad: &'a Kicad,
    words: Vec<&'a str>,
    pub usage: Usage,
    args: Vec<OsString>,
}

impl<'a> Job<'a> {
    pub async fn new(cx: &'a Cx, kicad: &'a Kicad, words: &[&'a str]) -> Result<Self> {
        let (last, parents) = words.split_last().ok_or_else(|| Error::internal("no command"))?;
        let parent = Usage::of(cx, kicad, parents).await?;
        if !parent.commands().contains(last) {
            let message =
                format!("KiCad {} has no `{}`.", kicad.version, clipped(&words.join(" "), 60));
            return Err(Error::new(UNSUPPORTED, message).with("has", parent.commands()));
        }
        Ok(Self {
            cx,
            kicad,
            words: words.into(),
            usage: Usage::of(cx, kicad, words).await?,
            args: Vec::new(),
        })
    }

    /// Written as one word, so that no value is taken for a flag.
    pub fn set(&mut self, flag: &str, value: impl AsRef<std::ffi::OsStr>) -> &mut Self {
        let mut word = OsString::from(format!("--{flag}="));
        word.push(value);
        self.args.push(word);
        self
    }

    pub fn on(&mut self, flag: &str) -> &mut Self {
        // kicad-cli refuses a flag that is given twice.
        let word = OsString::from(format!("--{flag}"));
        if !self.args.contains(&word) {
            self.args.push(word);
        }
        self
    }

    /// For a flag that older versions behave as if they had been given.
    pub fn on_if_known(&mut self, flag: &str) -> &mut Self {
        if self.usage.has(flag) { self.on(flag) } else { self }
    }

    pub async fn run(&mut self, input: &Path, output: &Path) -> Result<()> {
        self.attempt(input, output).await?.require_success().map(drop)
    }

    /// Runs it, and leaves the caller to judge how it ended.
    pub async fn attempt(&mut self, input: &Path, output: &Path) -> Result<Ended> {
        // KiCad expands variables in the names of the files that it makes, which would let a name lead anywhere.
        let name = input.file_name().unwrap_or_default().to_string_lossy();
        if name.contains('$') || name.matches('%').count() > 1 {
            return Err(Error::invalid(format!(
                "KiCad would take part of {name:?} for a variable; rename it."
            )));
        }
        crate::sexpr::require_no_mark(input)?;
        if Kind::of(input) == Some(Kind::Schematic) {
            Schematic::require_loadable(self.cx, input).await?;
        }
        let _tidy = LocalSettings::beside(input);
        self.set("output", output).args.push(input.into());
        run(self.cx, self.kicad, &self.words, std::mem::take(&mut self.args)).await
    }
}

/// A run leaves a `.kicad_prl` in a project that had none. It is removed again.
struct LocalSettings(Option<PathBuf>);

impl LocalSettings {
    fn beside(input: &Path) -> Self {
        Self(Some(input.with_extension("kicad_prl")).filter(|path| !path.exists()))
    }
}

impl Drop for LocalSettings {
    fn drop(&mut self) {
        let _ = self.0.as_ref().map(std::fs::remove_file);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn flags_and_commands_are_read_from_the_usage_alone() {
        let usage = Usage::new(
            "Aufruf: x [--help] [--output OUTPUT_DIR]\r\n  [--mirror] {a,b}\r\n\r\n [--other]",
        );
        assert_eq!(
            Vec::from_iter(usage.flags()),
            [("help", None), ("output", Some("OUTPUT_DIR")), ("mirror", None)]
        );
        assert_eq!(usage.commands(), ["a", "b"]);
    }
}
