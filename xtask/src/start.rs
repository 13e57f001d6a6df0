//! A working relay and desktop on this one machine, with a state folder of their own in the build folder.

use std::fs::File;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::{build_release, executable, output, packages, target_folder};

const PATIENCE: Duration = Duration::from_secs(30);
const PROGRAMS: [(&str, &str); 2] = [("adom-desktop", "agent"), ("adom-bridge", "desktop")];

fn folder() -> PathBuf {
    target_folder().join("demo")
}

/// A wrapper that gives the program its own state folder, so that the two act as separate machines.
fn wrapper(program: &str) -> PathBuf {
    folder().join("bin").join(program)
}

fn ask(program: &str, args: &[&str]) -> Result<Value> {
    Ok(serde_json::from_str(&output(Command::new(wrapper(program)).args(args))?)?)
}

fn quoted(path: PathBuf) -> Result<String> {
    Ok(shlex::try_quote(path.to_str().context("the path is not Unicode")?)?.into_owned())
}

fn write_wrappers() -> Result<()> {
    std::fs::create_dir_all(folder().join("bin"))?;
    for (program, home) in PROGRAMS {
        let (home, real) = (quoted(folder().join(home))?, quoted(executable("release", program))?);
        let settings =
            format!("ADOM_HOME={home} ADOM_WS_HOST=127.0.0.1 ADOM_WS_PORT=0 ADOM_HTTP_PORT=0");
        std::fs::write(
            wrapper(program),
            format!(
                "#!/bin/sh\nunset ADOM_API ADOM_AUTH_TOKEN ADOM_TARGET\n{settings} exec {real} \"$@\"\n"
            ),
        )?;
        output(Command::new("chmod").arg("+x").arg(wrapper(program)))?;
    }
    Ok(())
}

pub fn start() -> Result<()> {
    let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    let has_x11_screen = is_set("DISPLAY") && !is_set("WAYLAND_DISPLAY");
    packages::ensure(if has_x11_screen {
        packages::WINDOWS
    } else {
        packages::VIRTUAL_DISPLAY
    })?;
    build_release()?;
    write_wrappers()?;
    halt()?;

    let pairing = ask("adom-desktop", &["setup_desktop", r#"{"name":"demo"}"#])?;
    ask("adom-bridge", &["connect", pairing["pairing_code"].as_str().context("no pairing code")?])?;
    let log_file = folder().join("daemon.log");
    let mut daemon = Command::new(wrapper("adom-bridge"));
    daemon
        .args(["--direct-port", "0"])
        .args((!has_x11_screen).then_some("--virtual-display"));
    adom_os::detach(
        daemon
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(File::create(&log_file)?),
    );
    let mut daemon = daemon.spawn()?;
    std::fs::write(folder().join("daemon.pid"), daemon.id().to_string())?;

    let since = Instant::now();
    while ask("adom-desktop", &["ping"]).is_err() {
        let is_hopeful = daemon.try_wait()?.is_none() && since.elapsed() < PATIENCE;
        ensure!(is_hopeful, "the daemon did not connect:\n{}", std::fs::read_to_string(&log_file)?);
        std::thread::sleep(Duration::from_millis(50));
    }
    let shot =
        ask("adom-desktop", &["--ai-thread", "cargo xtask start", "desktop_screenshot_screen"])?;
    println!(
        r#"
A relay and this machine's daemon are running and paired, on {screen}.
This screenshot came through the relay: {shot}

The agent's side can see that screen and use your Downloads folder. Anything else asks you first.
Try this, with the first line in each of two terminals:

  export PATH={bin}:$PATH

  # the agent
  adom-desktop commands
  adom-desktop shell_execute '{{"command":"uname -a","reason":"Try it out."}}'

  # the owner
  adom-bridge approvals
  adom-bridge approve <id>
  adom-bridge log

Stop both with: cargo xtask stop"#,
        screen = if has_x11_screen {
            "your screen"
        } else {
            "a virtual display, as there is no X11 screen"
        },
        shot = shot["localSafePath"].as_str().context("no screenshot")?,
        bin = quoted(folder().join("bin"))?,
    );
    Ok(())
}

pub fn stop() -> Result<()> {
    println!(
        "{}",
        if wrapper("adom-desktop").exists() && halt()? {
            "Stopped."
        } else {
            "Nothing was running."
        }
    );
    Ok(())
}

/// Says whether anything was running.
fn halt() -> Result<bool> {
    let (lock, pid_file) = (folder().join("desktop/daemon.lock"), folder().join("daemon.pid"));
    // While the lock is held the daemon lives, so the number is still its own.
    let daemon_ran = pid_file.exists() && adom_os::Lock::try_take(&lock)?.is_none();
    if daemon_ran {
        adom_os::terminate(std::fs::read_to_string(&pid_file)?.parse()?)?;
        adom_os::Lock::take(&lock)?;
    }
    let _ = std::fs::remove_file(pid_file);
    Ok(ask("adom-desktop", &["serve", "--stop"])?["stopped"] == true || daemon_ran)
}
