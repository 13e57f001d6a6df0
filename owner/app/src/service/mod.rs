//! Starting the daemon at login. Each system's part is plain text and commands, so all build and are tested everywhere.

mod launchd;
mod systemd;
mod task;

use std::path::PathBuf;
use std::process::{Command, Stdio};

use std::time::{Duration, Instant};

use adom_daemon::StateLock;
use adom_os::Home;
use anyhow::{Context, Result, ensure};

use crate::door::Door;
use crate::options::Options;

#[derive(clap::Subcommand)]
pub enum Action {
    /// Start the daemon now and at each login, with these flags
    Install(Options),
    /// Stop it, and start it no more. Pairings and grants are kept
    Uninstall,
}

/// What is to be started.
struct Service {
    program: String,
    args: Vec<String>,
    state_folder: String,
    needs_screen: bool,
}

pub fn run(home: &Home, action: Action) -> Result<()> {
    let Action::Install(options) = action else {
        match std::env::consts::OS {
            "macos" => launchd::uninstall(),
            "windows" => task::uninstall(home),
            _ => systemd::uninstall(),
        }?;
        adom_os::print("Adom Bridge no longer starts at login.");
        return Ok(());
    };
    ensure!(
        options.shell_approval.is_none(),
        "--shell-approval would be granted afresh at each start; use `adom-bridge grant all`"
    );
    let text = |path: PathBuf| {
        path.into_os_string()
            .into_string()
            .ok()
            .context("its path is not Unicode")
    };
    let service = Service {
        program: text(adom_os::program()?.into())?,
        args: options.words(),
        state_folder: text(home.folder("")?)?,
        needs_screen: !options.headless && options.virtual_display.is_none(),
    };
    let mut words = service.args.iter().chain([&service.program, &service.state_folder]);
    ensure!(
        !words.any(|word| word.contains(char::is_control)),
        "a flag or path has a control character"
    );
    match std::env::consts::OS {
        "macos" => launchd::install(&service, home),
        "windows" => task::install(&service, home),
        _ => systemd::install(&service, home),
    }?;
    adom_os::print("Adom Bridge starts now, and at each login.");
    Ok(())
}

/// Ends a daemon that is running, which would keep the service's own from starting.
fn stop_daemon(home: &Home) -> Result<()> {
    if let door @ Door::Running { .. } = Door::open(home)? {
        door.call("desktop_shutdown", serde_json::json!({}))?;
        let since = Instant::now();
        while StateLock::try_take(home)?.is_none() {
            ensure!(since.elapsed() < Duration::from_secs(30), "the running daemon did not end");
            std::thread::sleep(Duration::from_millis(50));
        }
    }
    Ok(())
}

/// What a system's tool prints, if it succeeds.
fn tool(program: &str, args: &[&str]) -> Result<String> {
    let output = Command::new(adom_os::system_program(program))
        .args(args)
        .stdin(Stdio::null())
        .output()
        .with_context(|| format!("cannot run {program}"))?;
    let [printed, complaint] = [output.stdout, output.stderr]
        .map(|bytes| String::from_utf8_lossy(&bytes).trim().to_owned());
    ensure!(output.status.success(), "{program} {} failed: {complaint}", args.join(" "));
    Ok(printed)
}

fn write(file: &std::path::Path, content: &[u8]) -> Result<()> {
    std::fs::create_dir_all(file.with_file_name(""))?;
    Ok(adom_os::store::write(file, content)?)
}

#[cfg(test)]
fn awkward() -> Service {
    Service {
        program: "/A & B/adom-bridge".into(),
        args: vec!["--client-name=<é>".into()],
        state_folder: "/my state".into(),
        needs_screen: true,
    }
}
