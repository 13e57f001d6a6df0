//! `adom-bridge`: the daemon on the owner's computer, and the owner's commands.

mod bundled;
mod commands;
mod door;
mod options;
mod parent;
mod relaunch;
mod run;
mod service;
mod show;
mod terminal;

use std::process::ExitCode;

use adom_daemon::Verb;
use adom_os::Home;
use clap::Parser;

/// Lets the agents that you pair use this computer, asking you before anything that matters.
///
/// With no command it runs the daemon.
#[derive(Parser)]
#[command(name = "adom-bridge", version, args_conflicts_with_subcommands = true)]
struct CommandLine {
    #[command(subcommand)]
    command: Option<commands::Command>,
    #[command(flatten)]
    daemon: options::Options,
    #[command(flatten)]
    parent: parent::Parent,
}

fn verbs() -> Vec<Verb> {
    [adom_verbs_process::verbs(), adom_verbs_files::verbs(), adom_verbs_desktop::verbs()]
        .into_iter()
        .flatten()
        .collect()
}

fn main() -> ExitCode {
    let command_line = CommandLine::parse();
    // Noted before a package manager can replace it.
    let _ = adom_os::program();
    adom_os::adopt_login_path();
    adom_platform::beside_main_thread(|| perform(command_line))
}

fn perform(command_line: CommandLine) -> ExitCode {
    let outcome =
        Home::locate()
            .map_err(anyhow::Error::from)
            .and_then(|home| match command_line.command {
                Some(command) => commands::run(&home, command),
                None => run::daemon(&home, command_line.daemon, command_line.parent),
            });
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(cause) => {
            adom_os::say(&format!("adom-bridge: {cause:#}"));
            ExitCode::FAILURE
        }
    }
}
