//! An application that a test has started, and whose output it reads.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread;

use adom_platform::Point;
use rustix::process::{Pid, Signal, kill_process};

use crate::support::{Process, TIMEOUT, wait_for};

/// A running application, which is killed when this is dropped.
pub struct App {
    process: Process,
    lines: Receiver<String>,
}

impl App {
    /// Starts the application, and a thread that collects what it prints.
    pub fn spawn(command: &mut Command) -> Self {
        command
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::null());
        let mut process = Process::spawn(command);

        let output = BufReader::new(process.0.stdout.take().unwrap());
        let (sender, lines) = mpsc::channel();
        thread::spawn(move || {
            for line in output.lines().map_while(Result::ok) {
                let Ok(()) = sender.send(line) else { break };
            }
        });
        Self { process, lines }
    }

    /// Returns the id of the application's process.
    pub fn pid(&self) -> u32 {
        self.process.pid()
    }

    /// Waits for the next line that the application prints.
    pub fn next_line(&self) -> String {
        self.lines
            .recv_timeout(TIMEOUT)
            .expect("the application printed nothing")
    }

    /// Waits for xev's next event whose name starts with one of `names`, and returns it as a line.
    ///
    /// xev is a program that opens a window and prints each event there, in three lines or more.
    /// The first three are joined.
    pub fn next_xev_event(&self, names: &[&str]) -> String {
        loop {
            let heading = self.next_line();
            if names.iter().any(|name| heading.starts_with(name)) {
                let position = self.next_line();
                let details = self.next_line();
                return format!("{heading} {position} {details}");
            }
        }
    }

    /// Sends a signal to the application.
    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.process.0), signal).unwrap();
    }

    /// Waits for the application to end.
    pub fn wait(&mut self) {
        wait_for("the application to end", || self.process.0.try_wait().unwrap());
    }
}

/// Returns the text by which xev says that an event happened at this point of the screen.
pub fn xev_position(point: Point) -> String {
    format!("root:({},{})", point.x, point.y)
}
