//! `run_script` runs a script with a chosen interpreter, and no shell quoting on the way.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use adom_daemon::{Cx, Plan, SpoolFile, Verb};
use adom_protocol::{Class, Code, Error, Result, VerbSpec};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tempfile::TempPath;

use crate::command::confinement::ConfinedArg;
use crate::command::options::{RunArgs, RunOptions};
use crate::command::popup_risk;
use crate::command::runner::{self, CommandOutput};
use crate::command::script::{BYTE_ORDER_MARK, ScriptArgs};
use crate::command::stage::Stage;

const POWERSHELL_FLAGS: &str = "-NoProfile -NonInteractive -ExecutionPolicy Bypass -File";

/// The interpreters that this system may have. The first is the default.
const INTERPRETERS: &[Interpreter] = if cfg!(windows) {
    &[Interpreter::Cmd, Interpreter::PowerShell, Interpreter::Posix("bash")]
} else {
    &[
        Interpreter::Posix("bash"),
        Interpreter::Posix("zsh"),
        Interpreter::Posix("sh"),
        Interpreter::PowerShell,
    ]
};

pub fn verb() -> Verb {
    let summary = "Run a script on the desktop, with no shell quoting on the way.";
    let spec = VerbSpec::new("shell", "run_script", summary)
        .notes(
            "A failure's failedAt is args, decode, popup_scan, tempfile, spawn or timeout. CRLF \
             line ends and a byte-order mark are dropped.",
        )
        .example(r#"{"script":"cd ~/boards\nls *.kicad_pcb","reason":"Find the boards."}"#)
        .class(Class::Execute)
        .changes()
        .timeout(60);
    Verb::planned(spec, plan, run).plans_its_class()
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Args {
    #[serde(flatten)]
    script: ScriptArgs,
    /// bash (default), zsh, sh or powershell; on Windows cmd (default), powershell or bash.
    interpreter: Option<String>,
    #[serde(flatten)]
    run: RunArgs,
    #[serde(flatten)]
    confined: ConfinedArg,
    /// With cmd, run even a `start` of something that is not there.
    #[serde(default)]
    allow_popup_risk: bool,
}

struct Planned {
    interpreter: Interpreter,
    script: String,
    options: RunOptions,
    allow_popup_risk: bool,
}

/// A script that has been written to its file and is ready to run.
struct Prepared {
    command: Command,
    input: Stdio,
    /// The script's file, which is removed when this is dropped.
    file: TempPath,
}

#[derive(Serialize, JsonSchema)]
struct ScriptOutput {
    #[serde(flatten)]
    output: CommandOutput,
    /// The interpreter that ran the script.
    interpreter: &'static str,
}

fn plan(args: Args, plan: &mut Plan<'_>) -> Result<Planned> {
    let interpreter = match &args.interpreter {
        Some(name) => Interpreter::named(name)?,
        None => INTERPRETERS[0],
    };
    let not_text_stage = Stage::Decode;
    let script = args.script.into_text(not_text_stage)?;
    // The owner is not asked about a script that could not start.
    interpreter.find_program()?;

    plan.show(&format!("# {} script", interpreter.name()));
    let mut options = args.run.plan(plan)?;
    options.confinement = args.confined.plan(&options.cwd, plan)?;
    plan.show(&script);
    Ok(Planned { interpreter, script, options, allow_popup_risk: args.allow_popup_risk })
}

async fn run(cx: Cx, planned: Planned) -> Result<ScriptOutput> {
    let Planned { interpreter, script, mut options, allow_popup_risk } = planned;
    let cwd = options.cwd.clone();
    let preparation = cx.blocking(move |cx| {
        if interpreter == Interpreter::Cmd && !allow_popup_risk {
            popup_risk::check(&script, &cwd)?;
        }
        // The script runs from a file. If it came on standard input, any command in it that reads
        // input would consume the rest of the script. Bash on Windows is the one exception, which
        // `file_content` deals with.
        let file = write_script(cx, interpreter.extension(), &interpreter.file_content(&script))?;
        interpreter.prepare(file)
    });
    let prepared = preparation.await?;
    options.confinement.script = Some(prepared.file.to_path_buf());

    let output = runner::run_with_input(&cx, prepared.command, prepared.input, &options).await?;
    Ok(ScriptOutput { output, interpreter: interpreter.name() })
}

fn write_script(cx: &Cx, extension: &str, content: &str) -> Result<TempPath> {
    let spool = cx.spool();
    let SpoolFile { mut file, path } = spool
        .create(extension)
        .map_err(|cause| write_error(cause, spool.folder()))?;
    let path = TempPath::try_from_path(path)?;
    file.write_all(content.as_bytes())
        .map_err(|cause| write_error(cause, &path))?;
    Ok(path)
}

fn write_error(cause: io::Error, path: &Path) -> Error {
    let error = Error::from(cause)
        .with("tempPath", path)
        .hint("Free some space there, or use shell_execute.");
    Stage::Tempfile.fail(error)
}

#[derive(Clone, Copy, PartialEq)]
enum Interpreter {
    /// A POSIX shell with this name.
    Posix(&'static str),
    Cmd,
    PowerShell,
}

impl Interpreter {
    fn named(name: &str) -> Result<Self> {
        let found = INTERPRETERS
            .iter()
            .find(|known| known.name().eq_ignore_ascii_case(name));
        if let Some(interpreter) = found {
            return Ok(*interpreter);
        }
        let names: Vec<_> = INTERPRETERS.iter().map(|known| known.name()).collect();
        let message = format!("On this desktop `interpreter` is one of {}.", names.join(", "));
        Err(Stage::Args.refuse(&message, &format!("Leave it out to use {}.", names[0])))
    }

    fn name(self) -> &'static str {
        match self {
            Self::Posix(name) => name,
            Self::Cmd => "cmd",
            Self::PowerShell => "powershell",
        }
    }

    fn extension(self) -> &'static str {
        match self {
            Self::Posix(_) => ".sh",
            Self::Cmd => ".cmd",
            Self::PowerShell => ".ps1",
        }
    }

    fn file_content(self, script: &str) -> String {
        match self {
            // On Windows the file is bash's standard input. Bash reads the braces whole before it
            // runs anything, so no command can consume the rest of the script. The `:` does
            // nothing, but keeps the braces valid around a script that has only comments.
            Self::Posix(_) if cfg!(windows) => format!("{{ :; {script}\n}} </dev/null\n"),
            Self::Posix(_) => script.to_owned(),
            // cmd misses labels in a file with bare line feeds.
            Self::Cmd => script.replace('\n', "\r\n"),
            // Without the byte-order mark, Windows PowerShell reads a file in the system's code
            // page.
            Self::PowerShell => format!("{BYTE_ORDER_MARK}{script}"),
        }
    }

    fn find_program(self) -> Result<PathBuf> {
        let program = match self {
            Self::PowerShell => which::which("pwsh").or_else(|_| which::which("powershell")),
            _ => which::which(self.name()),
        };
        program.map_err(|_| self.not_found_error())
    }

    /// Builds the command that runs the script in `file`.
    fn prepare(self, file: TempPath) -> Result<Prepared> {
        let program = self.find_program()?;
        let mut command = Command::new(&program);
        let mut input = Stdio::null();
        match self {
            // On Windows, bash may be WSL's, which cannot open a file by its Windows path. So the
            // file becomes its standard input.
            Self::Posix(_) if cfg!(windows) => input = File::open(&file)?.into(),
            Self::Posix(_) => {
                command.arg(&file);
            }
            Self::PowerShell if cfg!(unix) => {
                command.args(POWERSHELL_FLAGS.split(' ')).arg(&file);
            }
            Self::PowerShell => {
                let line = format!(r#""%ADOM_PROGRAM%" {POWERSHELL_FLAGS} "%ADOM_SCRIPT%""#);
                command = windows_shell(&line, &program, &file);
            }
            Self::Cmd => command = windows_shell(r#""%ADOM_SCRIPT%""#, &program, &file),
        }
        Ok(Prepared { command, input, file })
    }

    fn not_found_error(self) -> Error {
        let message = format!("{} is not on the desktop's PATH.", self.name());
        let error = Error::new(Code::NOT_FOUND, message).hint("Choose another `interpreter`.");
        Stage::Spawn.fail(error)
    }
}

/// Builds a command that runs `line` in Windows' shell, which gives the script a UTF-8 console.
///
/// The paths travel in variables, so that the shell does not read them as its own syntax.
fn windows_shell(line: &str, program: &Path, script: &Path) -> Command {
    let mut command = adom_os::shell(line);
    command.env("ADOM_PROGRAM", program).env("ADOM_SCRIPT", script);
    command
}
