//! Completion of flags and verbs, for each shell on the PATH.

use std::path::PathBuf;

use adom_os::Home;
use adom_protocol::Result;
use clap::{Command, CommandFactory};
use clap_complete::Shell;

use super::{Change, Outcome};
use crate::catalog;
use crate::client::endpoint::variable;
use crate::invocation::CommandLine;

const PROGRAM: &str = "adom-desktop";

pub fn put(state: &Home) -> Result<Vec<Change>> {
    let home = Home::of_user()?;
    // These shells follow XDG on every system.
    let xdg =
        |name, default: &str| variable(name).map_or_else(|| home.join(default), PathBuf::from);
    let (data, config) = (xdg("XDG_DATA_HOME", ".local/share"), xdg("XDG_CONFIG_HOME", ".config"));
    let (functions, script) = (data.join("zsh/site-functions"), state.join("completions.ps1"));
    let shells = [
        (Shell::Bash, &["bash"][..], data.join("bash-completion/completions").join(PROGRAM), None),
        (Shell::Fish, &["fish"], config.join("fish/completions/adom-desktop.fish"), None),
        (
            Shell::Zsh,
            &["zsh"],
            functions.join("_adom-desktop"),
            Some(format!(
                "In ~/.zshrc, before compinit, add: fpath+=(\"{}\")",
                functions.display()
            )),
        ),
        (
            Shell::PowerShell,
            &["pwsh", "powershell"],
            script.clone(),
            Some(format!("In $PROFILE, add: . \"{}\"", script.display())),
        ),
    ];
    // Made here so that it is private, if PowerShell's script is the first thing in it.
    state.folder("")?;
    let mut changes = Vec::new();
    for (shell, programs, path, step) in shells {
        if programs.iter().any(|program| which::which(program).is_ok()) {
            let change = Change::new(
                format!("{shell} completions"),
                &path,
                super::put(&path, script_for(shell).as_bytes()),
            );
            let step = step.filter(|_| change.result == Outcome::Written);
            changes.push(Change { note: change.note.or(step), ..change });
        }
    }
    Ok(changes)
}

fn script_for(shell: Shell) -> String {
    // The bash generator loses the subcommands' flags when the program's name has a dash.
    let name = if shell == Shell::Bash { "adom_desktop" } else { PROGRAM };
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut grammar(), name, &mut script);
    String::from_utf8_lossy(&script).replace(&format!(" {name}\n"), &format!(" {PROGRAM}\n"))
}

/// The command line as if each verb were a subcommand.
fn grammar() -> Command {
    let real = CommandLine::command();
    let verbs = catalog::ALL
        .iter()
        .map(|spec| Command::new(spec.name.as_str()).about(spec.summary.as_str()));
    Command::new(PROGRAM)
        .disable_help_flag(true)
        .disable_help_subcommand(true)
        .args(real.get_arguments().filter(|arg| !arg.is_positional()).cloned())
        .subcommands(
            real.get_subcommands()
                .filter(|command| !command.is_hide_set())
                .cloned(),
        )
        .subcommands(verbs)
}
