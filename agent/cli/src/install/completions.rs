//! Installing the completion of flags and verbs, for each shell on the PATH.

use std::path::PathBuf;

use adom_os::Home;
use adom_protocol::Result;
use clap::{Command, CommandFactory};
use clap_complete::Shell;

use super::file::write_if_changed;
use super::report::{FileReport, Outcome};
use crate::catalog::Catalog;
use crate::command_line::CommandLine;
use crate::env;

const PROGRAM: &str = "adom-desktop";

/// A shell, and the place where it looks for completions.
struct ShellSetup {
    shell: Shell,
    /// The shell is installed if any of these is on the PATH.
    programs: &'static [&'static str],
    script_path: PathBuf,
    /// What the user has to do once before the shell loads the script.
    manual_step: Option<String>,
}

impl ShellSetup {
    fn is_installed(&self) -> bool {
        self.programs.iter().any(|program| which::which(program).is_ok())
    }
}

/// Writes the completion script of each shell that is installed.
pub fn install(home: &Home, catalog: &'static Catalog) -> Result<Vec<FileReport>> {
    let shells = known_shells(home)?;
    // PowerShell's script goes in the state folder, which may not exist yet. `create_folder` makes
    // it closed to other users.
    let state_folder_itself = "";
    home.create_folder(state_folder_itself)?;

    let mut reports = Vec::new();
    for setup in shells {
        if !setup.is_installed() {
            continue;
        }
        let script = generate_script(setup.shell, catalog);
        let outcome = write_if_changed(&setup.script_path, script.as_bytes());
        let what = format!("{} completions", setup.shell);
        let mut report = FileReport::new(what, &setup.script_path, outcome);
        if report.result == Outcome::Written {
            report.note = setup.manual_step;
        }
        reports.push(report);
    }
    Ok(reports)
}

fn known_shells(home: &Home) -> Result<[ShellSetup; 4]> {
    // Bash, fish and zsh follow the XDG conventions on every system.
    let user_home = adom_os::user_home_dir()?;
    let data = env::path_or("XDG_DATA_HOME", user_home.join(".local/share"));
    let config = env::path_or("XDG_CONFIG_HOME", user_home.join(".config"));

    let zsh_functions = data.join("zsh/site-functions");
    let zsh_step =
        format!("In ~/.zshrc, before compinit, add: fpath+=(\"{}\")", zsh_functions.display());
    let powershell_script = home.join("completions.ps1");
    let powershell_step = format!("In $PROFILE, add: . \"{}\"", powershell_script.display());

    Ok([
        ShellSetup {
            shell: Shell::Bash,
            programs: &["bash"],
            script_path: data.join("bash-completion/completions").join(PROGRAM),
            manual_step: None,
        },
        ShellSetup {
            shell: Shell::Fish,
            programs: &["fish"],
            script_path: config.join("fish/completions/adom-desktop.fish"),
            manual_step: None,
        },
        ShellSetup {
            shell: Shell::Zsh,
            programs: &["zsh"],
            script_path: zsh_functions.join("_adom-desktop"),
            manual_step: Some(zsh_step),
        },
        ShellSetup {
            shell: Shell::PowerShell,
            programs: &["pwsh", "powershell"],
            script_path: powershell_script,
            manual_step: Some(powershell_step),
        },
    ])
}

fn generate_script(shell: Shell, catalog: &'static Catalog) -> String {
    // The generator for bash loses the subcommands' flags if the program's name has a dash. So that
    // generator is given a name without one.
    let name = if shell == Shell::Bash { "adom_desktop" } else { PROGRAM };
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command_with_verbs(catalog), name, &mut script);

    // The lines that register the script with the shell end with the name, and need the real one.
    String::from_utf8_lossy(&script).replace(&format!(" {name}\n"), &format!(" {PROGRAM}\n"))
}

/// Describes the command line as if each verb were a subcommand.
fn command_with_verbs(catalog: &'static Catalog) -> Command {
    let real_command = CommandLine::command();
    let flags = real_command.get_arguments().filter(|arg| !arg.is_positional());
    let subcommands = real_command
        .get_subcommands()
        .filter(|command| !command.is_hide_set());
    let verbs = catalog
        .verbs()
        .map(|spec| Command::new(spec.name.as_str()).about(&spec.summary));

    Command::new(PROGRAM)
        .disable_help_flag(true)
        .disable_help_subcommand(true)
        .args(flags.cloned())
        .subcommands(subcommands.cloned())
        .subcommands(verbs)
}
