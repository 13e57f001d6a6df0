//! `cargo xtask start` runs a relay and a desktop on this one machine, for trying the product.
//!
//! Each has a state folder of its own in `target/demo`, so the two act as separate machines and
//! leave the user's own `~/.adom` alone.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use serde_json::Value;

use crate::process::{output, write_script};
use crate::setup::{self, Need, packages};
use crate::workspace::{Profile, target_folder};

const CLI: &str = "adom-desktop";
const DAEMON: &str = "adom-bridge";

const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);
const PING_INTERVAL: Duration = Duration::from_millis(50);

/// The screen that the daemon works on.
#[derive(Clone, Copy, PartialEq)]
enum Screen {
    /// The user's own X11 screen.
    Own,
    /// A virtual display that the daemon starts.
    Virtual,
}

/// Builds, starts and pairs the two sides, takes a screenshot, and says what to try next.
pub fn start() -> Result<()> {
    // A Wayland desktop sets `DISPLAY` too, for Xwayland, but that is not its whole screen.
    let has_x11 = is_set("DISPLAY") && !is_set("WAYLAND_DISPLAY");
    let screen = if has_x11 { Screen::Own } else { Screen::Virtual };
    match screen {
        Screen::Own => setup::ensure(&[Need::Packages(packages::GRAPHICS)])?,
        Screen::Virtual => setup::ensure(&[Need::Packages(packages::VIRTUAL_DISPLAY)])?,
    }
    Profile::Release.build()?;
    write_launcher(CLI, "agent")?;
    write_launcher(DAEMON, "desktop")?;
    // An earlier demo may still be running.
    stop_both()?;

    // This starts the relay too.
    let pairing = call(CLI, &["setup_desktop", r#"{"name":"demo"}"#])?;
    let code = pairing["pairing_code"].as_str().context("no pairing code")?;
    pair(code)?;
    let mut daemon = start_daemon(screen)?;
    wait_until_connected(&mut daemon)?;

    let reply = call(CLI, &["--ai-thread", "cargo xtask start", "desktop_screenshot_screen"])?;
    let screenshot = reply["localSafePath"].as_str().context("no screenshot")?;
    print_welcome(screen, screenshot)
}

/// Stops what [`start`] started.
pub fn stop() -> Result<()> {
    let was_ever_started = launcher(CLI).exists();
    let was_running = if was_ever_started { stop_both()? } else { false };
    if was_running {
        println!("Stopped.");
    } else {
        println!("Nothing was running.");
    }
    Ok(())
}

fn is_set(variable: &str) -> bool {
    std::env::var_os(variable).is_some_and(|value| !value.is_empty())
}

fn demo_path(name: &str) -> PathBuf {
    target_folder().join("demo").join(name)
}

/// Returns the path of the script that runs `program` with the demo's settings.
fn launcher(program: &str) -> PathBuf {
    demo_path("bin").join(program)
}

/// Writes the script that runs `program` with its state in the demo's folder `state_folder`.
fn write_launcher(program: &str, state_folder: &str) -> Result<()> {
    let home = shell_quoted(&demo_path(state_folder))?;
    let executable = shell_quoted(&Profile::Release.executable(program))?;
    // Port 0 lets the system choose free ports, so the demo does not clash with a real relay.
    let script = format!(
        r#"unset ADOM_API ADOM_AUTH_TOKEN ADOM_TARGET
export ADOM_HOME={home} ADOM_WS_HOST=127.0.0.1 ADOM_WS_PORT=0 ADOM_HTTP_PORT=0
exec {executable} "$@""#
    );
    std::fs::create_dir_all(demo_path("bin"))?;
    write_script(&launcher(program), &script)
}

fn shell_quoted(path: &Path) -> Result<String> {
    let text = path.to_str().context("the path is not Unicode")?;
    Ok(shlex::try_quote(text)?.into_owned())
}

/// Runs one of the two programs, and returns the JSON that it printed.
fn call(program: &str, args: &[&str]) -> Result<Value> {
    let json = output(Command::new(launcher(program)).args(args))?;
    Ok(serde_json::from_str(&json)?)
}

/// Gives the daemon its pairing code on standard input, where other users cannot read it.
fn pair(code: &str) -> Result<()> {
    let (input, mut input_writer) = std::io::pipe()?;
    input_writer.write_all(code.as_bytes())?;
    drop(input_writer);
    output(Command::new(launcher(DAEMON)).arg("connect").stdin(input))?;
    Ok(())
}

fn start_daemon(screen: Screen) -> Result<Child> {
    let mut command = Command::new(launcher(DAEMON));
    command.args(["--direct-port", "0"]);
    if screen == Screen::Virtual {
        command.arg("--virtual-display");
    }
    let errors = File::create(demo_path("daemon.log"))?;
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(errors);
    adom_os::detach(&mut command);

    let daemon = command.spawn()?;
    std::fs::write(demo_path("daemon.pid"), daemon.id().to_string())?;
    Ok(daemon)
}

fn wait_until_connected(daemon: &mut Child) -> Result<()> {
    let deadline = Instant::now() + CONNECT_TIMEOUT;
    loop {
        let ping = call(CLI, &["ping"]);
        if ping.is_ok() {
            return Ok(());
        }
        let has_exited = daemon.try_wait()?.is_some();
        if has_exited || Instant::now() > deadline {
            let errors = std::fs::read_to_string(demo_path("daemon.log"))?;
            bail!("the daemon did not connect:\n{errors}");
        }
        std::thread::sleep(PING_INTERVAL);
    }
}

fn print_welcome(screen: Screen, screenshot: &str) -> Result<()> {
    let screen = match screen {
        Screen::Own => "your screen",
        Screen::Virtual => "a virtual display, as there is no X11 screen",
    };
    let bin = shell_quoted(&demo_path("bin"))?;
    println!(
        r#"
A relay and this machine's daemon are running and paired, on {screen}.
This screenshot came through the relay: {screenshot}

The agent's side can see that screen and use the last day's downloads. Anything else asks you first.
Try this, with the first line in each of two terminals:

  export PATH={bin}:$PATH

  # the agent
  adom-desktop commands
  adom-desktop shell_execute '{{"command":"uname -a","reason":"Try it out."}}'

  # the owner
  adom-bridge approvals
  adom-bridge approve <id>
  adom-bridge log

Stop both with: cargo xtask stop"#
    );
    Ok(())
}

/// Stops the daemon and the relay, and says whether either was running.
fn stop_both() -> Result<bool> {
    let daemon_was_running = stop_daemon()?;
    let reply = call(CLI, &["serve", "--stop"])?;
    let relay_was_running = reply["stopped"] == true;
    Ok(daemon_was_running || relay_was_running)
}

/// Stops the daemon, and says whether it was running.
fn stop_daemon() -> Result<bool> {
    let pid_file = demo_path("daemon.pid");
    if !pid_file.exists() {
        return Ok(false);
    }
    // The daemon holds this lock for as long as it runs. So if the lock is held, the recorded
    // process id still belongs to the daemon.
    let lock_file = demo_path("desktop/daemon.lock");
    let is_running = adom_os::Lock::try_take(&lock_file)?.is_none();
    if is_running {
        let pid = std::fs::read_to_string(&pid_file)?.parse()?;
        adom_os::terminate(pid)?;
        // This waits until the daemon has gone.
        adom_os::Lock::take(&lock_file)?;
    }
    std::fs::remove_file(pid_file)?;
    Ok(is_running)
}
