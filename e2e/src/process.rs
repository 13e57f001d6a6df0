//! Child processes that end with the test that started them.

use std::path::Path;
use std::process::{Child, Command, ExitStatus};

use crate::{read, wait_for};

pub struct Process(pub Child);

impl Process {
    pub fn spawn(command: &mut Command) -> Self {
        Self(
            command
                .spawn()
                .unwrap_or_else(|cause| panic!("cannot run {command:?}: {cause}")),
        )
    }

    pub fn id(&self) -> u32 {
        self.0.id()
    }

    pub fn is_running(&mut self) -> bool {
        self.0.try_wait().unwrap().is_none()
    }

    #[track_caller]
    pub fn wait(&mut self) -> ExitStatus {
        wait_for("a process to end", || self.0.try_wait().unwrap())
    }

    pub fn kill(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

impl Drop for Process {
    /// Asks first, so that it can end its own children.
    fn drop(&mut self) {
        if self.is_running() {
            signal(self.id(), "TERM");
            (0..500)
                .take_while(|_| self.is_running())
                .for_each(|_| std::thread::sleep(std::time::Duration::from_millis(10)));
        }
        self.kill();
    }
}

/// A command that knows nothing of the real user: no display, proxy or state folder.
pub(crate) fn isolated(program: &Path, home: &Path) -> Command {
    let mut command = Command::new(program);
    command
        .env_clear()
        .env("PATH", "/usr/local/bin:/usr/bin:/bin")
        .env("LANG", "C.UTF-8");
    command
        .env("HOME", home)
        .env("ADOM_HOME", home.join(".adom"))
        .current_dir(home);
    command
}

/// The same, in the network namespace of the process `holder` if there is one.
pub(crate) fn isolated_in(holder: Option<u32>, program: &Path, home: &Path) -> Command {
    let Some(holder) = holder else { return isolated(program, home) };
    let mut command = isolated("nsenter".as_ref(), home);
    command
        .args(["--user", "--net", "--preserve-credentials", "-t", &holder.to_string()])
        .arg(program);
    command
}

pub fn signal(pid: u32, name: &str) {
    let _ = Command::new("sh")
        .arg("-c")
        .arg(format!("kill -{name} {pid} 2>/dev/null"))
        .status();
}

/// A process that has ended but was not waited for counts as dead.
pub fn is_alive(pid: u32) -> bool {
    read(format!("/proc/{pid}/stat"))
        .rsplit_once(") ")
        .is_some_and(|(_, state)| !state.starts_with('Z'))
}

/// How many descriptors it has open.
pub fn descriptors(pid: u32) -> usize {
    std::fs::read_dir(format!("/proc/{pid}/fd")).unwrap().count()
}

fn memory_kb(pid: u32, measure: &str) -> Option<u64> {
    let status = read(format!("/proc/{pid}/status"));
    let kibibytes: u64 = status
        .lines()
        .find_map(|line| line.strip_prefix(measure))?
        .split_whitespace()
        .next()?
        .parse()
        .ok()?;
    Some(kibibytes * 1024 / 1000)
}

/// The most that it has ever held in memory; `None` once it has ended.
pub fn peak_memory_mb(pid: u32) -> Option<u64> {
    Some(memory_kb(pid, "VmHWM:")? / 1000)
}

/// The same less its code, of which a debug build has a great deal.
pub fn peak_data_mb(pid: u32) -> Option<u64> {
    Some(peak_memory_mb(pid)?.saturating_sub(memory_kb(pid, "RssFile:")? / 1000))
}

/// What it holds now, less its code.
pub fn data_kb(pid: u32) -> u64 {
    memory_kb(pid, "RssAnon:").unwrap()
}

/// Of its main thread.
pub fn cpu_seconds(pid: u32) -> f64 {
    read(format!("/proc/{pid}/schedstat"))
        .split(' ')
        .next()
        .unwrap()
        .parse::<f64>()
        .unwrap()
        / 1e9
}
