//! `adom-bridge` is the program on the owner's computer.
//!
//! With no command it runs the daemon (`daemon`), with the verbs and bridges that are linked into
//! it (`bundled`). Its commands (`commands`) are the owner's, and reach the daemon through
//! `client`.

mod bundled;
mod client;
mod commands;
mod daemon;
mod describe;
mod options;
mod parent;
mod service;
mod terminal;
mod update;

use std::process::ExitCode;

use adom_log::LogError;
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
    daemon: options::DaemonOptions,
    #[command(flatten)]
    parent: parent::ParentOptions,
}

fn main() -> ExitCode {
    if let Some(exit_code) = adom_confine::run_if_inside_sandbox() {
        return exit_code;
    }
    let command_line = CommandLine::parse();
    // `current_executable` remembers its first answer. It is called now, before a package manager
    // can replace the file.
    adom_os::current_executable().or_warn("cannot find this executable");

    #[cfg(target_os = "macos")]
    #[allow(unsafe_code)]
    // SAFETY: no other thread has started yet.
    unsafe {
        adom_os::adopt_login_path();
    }

    // macOS needs the main thread for its event loop, so there the work runs on another thread.
    adom_platform::beside_main_thread(|| match run(command_line) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            adom_os::print_error(&format!("adom-bridge: {error:#}"));
            ExitCode::FAILURE
        }
    })
}

fn run(command_line: CommandLine) -> anyhow::Result<()> {
    let home = Home::locate()?;
    match command_line.command {
        Some(command) => commands::run(&home, command),
        None => daemon::run(&home, command_line.daemon, command_line.parent),
    }
}
