//! A login session of a test's own.

use std::fs::{self, File};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use adom_platform::{Desktop, Point};
use rustix::process::{Pid, Signal, kill_process_group};

const CHILD_MARK: &str = "ADOM_TEST_CHILD";
const PATIENCE: Duration = Duration::from_secs(30);

/// Runs the calling test again in a process of its own, since threads cannot safely change the environment,
/// and there runs `body`. Whatever that starts ends with it.
pub fn in_session(variables: &[(&str, &str)], body: impl FnOnce()) {
    if std::env::var_os(CHILD_MARK).is_some() {
        return body();
    }
    let folder = tempfile::tempdir().unwrap();
    let (path, log) = (folder.path(), folder.path().join("log"));
    let output = File::create(&log).unwrap();
    let mut command = Command::new(std::env::current_exe().unwrap());
    command
        .args(["--exact", std::thread::current().name().unwrap(), "--nocapture"])
        .env_clear();
    command
        .env(CHILD_MARK, "1")
        .env("PATH", std::env::var_os("PATH").unwrap())
        .env("LANG", "C.UTF-8");
    command
        .env("HOME", path)
        .env("XDG_RUNTIME_DIR", path)
        .envs(variables.iter().copied());
    for bus in ["DBUS_SESSION_BUS_ADDRESS", "DBUS_SYSTEM_BUS_ADDRESS"] {
        command.env(bus, format!("unix:path={}/{bus}", path.display()));
    }
    command
        .current_dir(path)
        .stdin(Stdio::null())
        .stdout(output.try_clone().unwrap())
        .stderr(output);
    let mut child = command.process_group(0).spawn().unwrap();
    let status = child.wait().unwrap();
    // Services that the bus started are in the group too.
    let _ = kill_process_group(Pid::from_child(&child), Signal::KILL);
    let report = String::from_utf8_lossy(&fs::read(log).unwrap()).into_owned();
    assert!(status.success() && report.contains("1 passed"), "{report}");
}

pub fn folder() -> PathBuf {
    std::env::current_dir().unwrap()
}

pub fn eventually<T>(what: &str, mut probe: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + PATIENCE;
    loop {
        if let Some(found) = probe() {
            return found;
        }
        assert!(Instant::now() < deadline, "timed out waiting for {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

pub fn command(words: &[&str]) -> Command {
    let mut command = Command::new(words[0]);
    command.args(&words[1..]);
    command
}

pub fn run(words: &[&str]) -> Vec<u8> {
    let output = command(words).stderr(Stdio::inherit()).output().unwrap();
    assert!(output.status.success(), "{words:?}: {}", String::from_utf8_lossy(&output.stdout));
    output.stdout
}

pub struct Process(Child);

impl Process {
    pub fn spawn(command: &mut Command) -> Self {
        Self(command.spawn().unwrap_or_else(|error| panic!("{command:?}: {error}")))
    }

    pub fn pid(&self) -> u32 {
        self.0.id()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

pub fn expect_colour(desktop: &Desktop, at: Point, colour: &str) {
    eventually(&format!("{colour} at {at}"), || {
        let frame = desktop.screen().unwrap();
        let index =
            ((at.y - frame.rect.y) * frame.rect.w as i32 + at.x - frame.rect.x) as usize * 4;
        let pixel = &frame.pixels[index..index + 3];
        (format!("{:02x}{:02x}{:02x}", pixel[2], pixel[1], pixel[0]) == colour).then_some(())
    });
}
