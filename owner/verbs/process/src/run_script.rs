use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use adom_daemon::{Cx, Plan, Verb};
use adom_protocol::{Class, Code, Error, Result, VerbSpec};
use base64::Engine;
use base64::engine::general_purpose::STANDARD_PAD_INDIFFERENT;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::command::{self, Conditions, Ran, Setting};
use crate::popup_risk;

const POWERSHELL_FLAGS: &str = "-NoProfile -NonInteractive -ExecutionPolicy Bypass -File";

pub fn verb() -> Verb {
    let spec = VerbSpec::new("shell", "run_script", "Run a script on the desktop, with no shell quoting on the way.")
        .notes("A failure's failedAt is args, decode, popup_scan, tempfile, spawn or timeout. CRLF line ends and a byte-order mark are dropped.")
        .example(r#"{"script":"cd ~/boards\nls *.kicad_pcb","reason":"Find the boards."}"#)
        .class(Class::Execute)
        .changes()
        .timeout(60);
    Verb::planned(spec, plan, run)
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Args {
    #[serde(flatten)]
    source: Source,
    /// bash (default), zsh, sh or powershell; on Windows cmd (default), powershell or bash.
    interpreter: Option<String>,
    #[serde(flatten)]
    setting: Setting,
    /// With cmd, run even a `start` of something that is not there.
    #[serde(default)]
    allow_popup_risk: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Source {
    /// The script as text. Give this or scriptB64.
    script: Option<String>,
    /// The script in base64.
    script_b64: Option<String>,
}

impl Source {
    /// `not_text` is the `failedAt` for bytes that are not text.
    pub fn text(self, not_text: &str) -> Result<String> {
        let wrong_args = |message| failed("args", message, "Put the script's text in `script`.");
        let text = match (self.script, self.script_b64) {
            (Some(text), None) => text,
            (None, Some(encoded)) => from_base64(&encoded, not_text)?,
            _ => return Err(wrong_args("Give one of `script` and `scriptB64`.")),
        };
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        if text.trim().is_empty() {
            return Err(wrong_args("The script is empty."));
        }
        Ok(text)
    }
}

fn from_base64(encoded: &str, not_text: &str) -> Result<String> {
    let hint = "Plain text goes in `script`.";
    let bytes = STANDARD_PAD_INDIFFERENT
        .decode(encoded.split_whitespace().collect::<String>())
        .map_err(|cause| failed("decode", &format!("`scriptB64` is not base64: {cause}"), hint))?;
    adom_os::store::decode(&bytes)
        .map_err(|cause| failed(not_text, &format!("In the script, {cause}."), hint))
}

/// The error for a script that was refused at `stage`.
pub fn failed(stage: &str, message: &str, hint: &str) -> Error {
    command::failed_at(stage, Error::invalid(message).hint(hint))
}

#[derive(Clone, Copy, PartialEq)]
enum Interpreter {
    Posix(&'static str),
    Cmd,
    PowerShell,
}

/// The first is the default.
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

impl Interpreter {
    fn name(self) -> &'static str {
        match self {
            Self::Posix(name) => name,
            Self::Cmd => "cmd",
            Self::PowerShell => "powershell",
        }
    }

    /// The ending and the content of the file that it reads.
    fn file(self, script: &str) -> (&'static str, String) {
        match self {
            // This goes in on standard input. The braces are read whole, so no command can eat the rest.
            Self::Posix(_) if cfg!(windows) => (".sh", format!("{{ :; {script}\n}} </dev/null\n")),
            Self::Posix(_) => (".sh", script.to_owned()),
            // cmd misses labels in a file with bare line feeds.
            Self::Cmd => (".cmd", script.replace('\n', "\r\n")),
            // Without the mark, Windows PowerShell reads a file in the system's code page.
            Self::PowerShell => (".ps1", format!("\u{feff}{script}")),
        }
    }

    /// The command, and its standard input.
    fn command(self, file: &Path) -> Result<(Command, Stdio)> {
        let missing = || {
            let message = format!("{} is not on the desktop's PATH.", self.name());
            Error {
                code: Code::NOT_FOUND,
                ..failed("spawn", &message, "Choose another `interpreter`.")
            }
        };
        let program = match self {
            Self::PowerShell => which::which("pwsh").or_else(|_| which::which("powershell")),
            _ => which::which(self.name()),
        };
        let program = program.map_err(|_| missing())?;
        let mut command = Command::new(&program);
        match self {
            // WSL's bash cannot open a file by its Windows path.
            Self::Posix(_) if cfg!(windows) => return Ok((command, File::open(file)?.into())),
            Self::Posix(_) => _ = command.arg(file),
            Self::PowerShell if cfg!(unix) => {
                _ = command.args(POWERSHELL_FLAGS.split(' ')).arg(file)
            }
            // By way of the shell, for its UTF-8 console. Variables keep the paths from being read as its syntax.
            Self::Cmd | Self::PowerShell => {
                let start = if self == Self::Cmd {
                    String::new()
                } else {
                    format!(r#""%ADOM_PROGRAM%" {POWERSHELL_FLAGS} "#)
                };
                command = adom_os::shell(&format!(r#"{start}"%ADOM_SCRIPT%""#));
                command.env("ADOM_PROGRAM", program).env("ADOM_SCRIPT", file);
            }
        }
        Ok((command, Stdio::null()))
    }
}

struct Job {
    interpreter: Interpreter,
    script: String,
    conditions: Conditions,
    allow_popup_risk: bool,
}

#[derive(Serialize, JsonSchema)]
struct Output {
    #[serde(flatten)]
    ran: Ran,
    interpreter: &'static str,
}

fn plan(args: Args, plan: &mut Plan<'_>) -> Result<Job> {
    let is_wanted = |known: &&Interpreter| {
        args.interpreter
            .as_ref()
            .is_none_or(|wanted| known.name().eq_ignore_ascii_case(wanted))
    };
    let &interpreter = INTERPRETERS.iter().find(is_wanted).ok_or_else(|| {
        let names: Vec<_> = INTERPRETERS.iter().map(|known| known.name()).collect();
        let message = format!("On this desktop `interpreter` is one of {}.", names.join(", "));
        failed("args", &message, &format!("Leave it out to use {}.", names[0]))
    })?;
    let script = args.source.text("decode")?;
    plan.show(&format!("# {} script", interpreter.name()));
    let conditions = args.setting.plan(plan)?;
    plan.show(&script);
    Ok(Job {
        interpreter,
        script,
        conditions,
        allow_popup_risk: args.allow_popup_risk,
    })
}

async fn run(
    cx: Cx,
    Job { interpreter, script, conditions, allow_popup_risk }: Job,
) -> Result<Output> {
    let cwd = conditions.cwd.clone();
    // From a file, since on standard input any command in the script that reads would eat the rest of it.
    let prepare = move |cx: &Cx| {
        if interpreter == Interpreter::Cmd && !allow_popup_risk {
            popup_risk::check(&script, &cwd)?;
        }
        let (ending, content) = interpreter.file(&script);
        let path = write_script(cx, ending, &content)?;
        Ok((interpreter.command(&path)?, path))
    };
    let ((command, input), _file) = cx.blocking(prepare).await?;
    Ok(Output {
        ran: command::run_reading(&cx, command, input, &conditions).await?,
        interpreter: interpreter.name(),
    })
}

/// Writes a file that is removed when its path is dropped.
fn write_script(cx: &Cx, ending: &str, content: &str) -> Result<tempfile::TempPath> {
    let unwritten = |cause: std::io::Error, place: &Path| {
        let error = Error::from(cause).with("tempPath", place);
        command::failed_at("tempfile", error.hint("Free some space there, or use shell_execute."))
    };
    let spool = cx.spool();
    let (mut file, path) = spool
        .create(ending)
        .map_err(|cause| unwritten(cause, spool.folder()))?;
    let path = tempfile::TempPath::try_from_path(path)?;
    file.write_all(content.as_bytes())
        .map_err(|cause| unwritten(cause, &path))?;
    Ok(path)
}
