//! A virtual desktop with real applications on it.

use std::io::{BufRead, BufReader};
use std::os::unix::net::UnixStream;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use adom_platform::{Desktop, VirtualDisplay, Window};
use rustix::process::{Pid, Signal, kill_process};
use x11rb::connection::Connection;
use x11rb::rust_connection::{DefaultStream, RustConnection};

const PATIENCE: Duration = Duration::from_secs(30);

pub fn eventually<T>(what: &str, mut probe: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + PATIENCE;
    loop {
        if let Some(found) = probe() {
            return found;
        }
        assert!(Instant::now() < deadline, "timed out waiting for {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

pub fn find_window(desktop: &Desktop, title: &str) -> Window {
    eventually(title, || {
        desktop
            .windows()
            .unwrap()
            .into_iter()
            .find(|window| window.title == title)
    })
}

pub struct Rig {
    pub desktop: Desktop,
    pub display: VirtualDisplay,
}

impl Rig {
    pub fn new() -> Self {
        let display = VirtualDisplay::start(1024, 768).unwrap();
        Self { desktop: Desktop::on(&display), display }
    }

    pub fn variable(&self, name: &str) -> String {
        self.display.env().into_iter().find(|(key, _)| key == name).unwrap().1
    }

    pub fn command(&self, words: &[&str]) -> Command {
        let mut command = Command::new(words[0]);
        command
            .args(&words[1..])
            .env_clear()
            .env("PATH", std::env::var_os("PATH").unwrap());
        command
            .envs(self.display.env())
            .env("LANG", "C.UTF-8")
            .env("NO_AT_BRIDGE", "1");
        command
            .env("GSETTINGS_BACKEND", "memory")
            .env("DBUS_SESSION_BUS_ADDRESS", "disabled:");
        command
    }

    pub fn run(&self, words: &[&str]) -> String {
        let output = self.command(words).output().unwrap();
        assert!(output.status.success(), "{words:?}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    /// Starts an application, and waits until its window is on show with the focus.
    pub fn open(&self, title: &str, words: &[&str]) -> (App, Window) {
        let app = App::spawn(&mut self.command(words));
        (
            app,
            eventually("the focus", || {
                Some(find_window(&self.desktop, title)).filter(|window| window.focused)
            }),
        )
    }

    /// A GTK text field, which prints its text on Return.
    pub fn entry(&self, title: &str) -> (App, Window) {
        self.open(title, &["zenity", "--entry", "--title", title])
    }

    /// An xterm, which prints each line typed into it. Unlike GTK, it answers no pings.
    pub fn terminal(&self, title: &str) -> (App, Window) {
        let echo = "exec cat >/proc/$PPID/fd/1";
        self.open(title, &["xterm", "-T", title, "-e", "sh", "-c", echo])
    }

    /// A window that prints the button events that it gets.
    pub fn button_log(&self, title: &str, geometry: &str) -> (App, Window) {
        self.open(
            title,
            &["stdbuf", "-oL", "xev", "-name", title, "-geometry", geometry, "-event", "button"],
        )
    }

    /// A connection of the test's own, and the root window.
    pub fn connect(&self) -> (RustConnection, u32) {
        let authority = std::fs::read(self.variable("XAUTHORITY")).unwrap();
        let cookie = authority[authority.len() - 16..].to_vec();
        let socket =
            UnixStream::connect(format!("/tmp/.X11-unix/X{}", &self.variable("DISPLAY")[1..]))
                .unwrap();
        let (stream, _) = DefaultStream::from_unix_stream(socket).unwrap();
        let connection = RustConnection::connect_to_stream_with_auth_info(
            stream,
            0,
            b"MIT-MAGIC-COOKIE-1".into(),
            cookie,
        )
        .unwrap();
        let root = connection.setup().roots[0].root;
        (connection, root)
    }
}

pub struct App {
    process: Child,
    lines: Receiver<String>,
}

impl App {
    pub fn spawn(command: &mut Command) -> Self {
        let mut process = command
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let output = BufReader::new(process.stdout.take().unwrap());
        let (sender, lines) = mpsc::channel();
        std::thread::spawn(move || {
            output
                .lines()
                .map_while(Result::ok)
                .try_for_each(|line| sender.send(line))
        });
        Self { process, lines }
    }

    pub fn pid(&self) -> u32 {
        self.process.id()
    }

    pub fn line(&self) -> String {
        self.lines
            .recv_timeout(PATIENCE)
            .expect("the application printed nothing")
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.process), signal).unwrap();
    }

    pub fn wait(&mut self) {
        eventually("the application to end", || self.process.try_wait().unwrap());
    }
}

impl Drop for App {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
