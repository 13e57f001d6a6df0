//! `adom-bridge service` has the system start the daemon at each login.
//!
//! Each system's part is only text and commands, so all three build and are tested everywhere.

mod definition;
mod launchd;
mod system;
mod systemd;
mod task_scheduler;

use adom_os::Home;
use anyhow::{Result, ensure};

use self::definition::Service;
use crate::options::DaemonOptions;

#[derive(clap::Subcommand)]
pub enum Action {
    /// Start the daemon now and at each login, with these flags
    Install(DaemonOptions),
    /// Stop it, and start it no more. Pairings and grants are kept
    Uninstall,
}

pub fn run(home: &Home, action: Action) -> Result<()> {
    match action {
        Action::Install(options) => install(home, &options),
        Action::Uninstall => uninstall(home),
    }
}

fn install(home: &Home, options: &DaemonOptions) -> Result<()> {
    ensure!(
        options.shell_approval.is_none(),
        "--shell-approval would be granted afresh at each start; use `adom-bridge grant all`"
    );
    let service = Service::of(home, options)?;
    match std::env::consts::OS {
        "macos" => launchd::install(&service, home)?,
        "windows" => task_scheduler::install(&service, home)?,
        _ => systemd::install(&service, home)?,
    }
    adom_os::print_line("Adom Bridge starts now, and at each login.");
    Ok(())
}

fn uninstall(home: &Home) -> Result<()> {
    match std::env::consts::OS {
        "macos" => launchd::uninstall()?,
        "windows" => task_scheduler::uninstall(home)?,
        _ => systemd::uninstall()?,
    }
    adom_os::print_line("Adom Bridge no longer starts at login.");
    Ok(())
}
