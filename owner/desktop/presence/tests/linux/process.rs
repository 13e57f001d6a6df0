//! Starts programs in an environment of the test's choosing, and waits for things to happen.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::{Duration, Instant};

/// How long a test waits for anything. It is generous, because the machine may be busy.
const TIMEOUT: Duration = Duration::from_secs(30);
const POLL_INTERVAL: Duration = Duration::from_millis(20);

/// The name and the value of an environment variable.
pub type Variable = (String, String);

/// Polls until `probe` returns a value. It panics after a while, naming `what` it waited for.
pub fn wait_for<T>(what: &str, mut probe: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    while start.elapsed() < TIMEOUT {
        match probe() {
            Some(found) => return found,
            None => thread::sleep(POLL_INTERVAL),
        }
    }
    panic!("timed out waiting for {what}");
}

/// Polls until a condition holds, as [`wait_for`] does.
pub fn wait_until(what: &str, mut condition: impl FnMut() -> bool) {
    wait_for(what, || if condition() { Some(()) } else { None });
}

/// Returns the command that runs a program with these variables, and no bus unless they name one.
pub fn command(env: &[Variable], arguments: &[&str]) -> Command {
    let mut command = Command::new(arguments[0]);
    command.args(&arguments[1..]);
    command.env_clear();
    command.env("PATH", std::env::var_os("PATH").unwrap());
    command.env("LANG", "C.UTF-8");
    command.env("DBUS_SESSION_BUS_ADDRESS", "disabled:");
    command.envs(env.iter().cloned());
    command
}

/// Runs a program that must succeed, and returns what it prints.
pub fn run(env: &[Variable], arguments: &[&str]) -> Vec<u8> {
    let output = command(env, arguments).output().unwrap();
    assert!(output.status.success(), "{arguments:?}: {}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

/// A running program that can be written to and read from. It is killed when this is dropped.
pub struct Process {
    child: Child,
    lines: Receiver<String>,
}

impl Process {
    /// Starts the program, and a thread that collects what it prints.
    pub fn spawn(command: &mut Command) -> Self {
        command.stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = command.spawn().unwrap_or_else(|error| panic!("{command:?}: {error}"));

        let output = BufReader::new(child.stdout.take().unwrap());
        let (sender, lines) = mpsc::channel();
        thread::spawn(move || {
            for line in output.lines().map_while(Result::ok) {
                let Ok(()) = sender.send(line) else { break };
            }
        });
        Self { child, lines }
    }

    /// Returns the id of the program's process.
    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    /// Writes one line to the program's standard input.
    pub fn write_line(&self, line: &str) {
        let mut input = self.child.stdin.as_ref().unwrap();
        writeln!(input, "{line}").unwrap();
    }

    /// Waits for the next line that the program prints.
    pub fn next_line(&self) -> String {
        self.lines.recv_timeout(TIMEOUT).expect("the program printed nothing")
    }

    /// Skips the program's output up to and including a line that contains this text.
    pub fn await_line_containing(&self, text: &str) {
        loop {
            let line = self.next_line();
            if line.contains(text) {
                return;
            }
        }
    }

    /// Closes the program's standard input, and waits for it to end.
    pub fn close_input_and_wait(&mut self) -> ExitStatus {
        self.child.stdin = None;
        wait_for("the program to end", || self.child.try_wait().unwrap())
    }

    /// Returns the lines that a program which has ended printed, and that have not been read.
    pub fn remaining_lines(&self) -> Vec<String> {
        self.lines.iter().collect()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.child.kill().unwrap();
        self.child.wait().unwrap();
    }
}
