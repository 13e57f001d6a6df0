//! A virtual desktop, and the test applications that run on it.

use std::io::{BufRead, BufReader};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use adom_accessibility::{
    Accessibility, Action, Limits, Node, NodeId, Result, Role, TopLevel, Tree,
};
use adom_log::LogError;
use adom_platform::VirtualDisplay;
use tempfile::TempDir;

/// How long a test waits for anything that should happen.
pub const TIMEOUT: Duration = Duration::from_secs(20);
/// The limits that read the controls which a test application displays.
pub const SHOWING: Limits = Limits { max_nodes: 2000, max_depth: 50, hidden: false };
/// The limits that also read its hidden controls.
pub const EVERYTHING: Limits = Limits { hidden: true, ..SHOWING };

const POLL_INTERVAL: Duration = Duration::from_millis(25);
const DEFAULT_TABLE_ROWS: u32 = 100;

/// The toolkit of a test application. The two applications have the same controls.
#[derive(Clone, Copy, PartialEq)]
pub enum Toolkit {
    Gtk,
    Qt,
}

impl Toolkit {
    /// Returns the name of the application's script, which is also its window's title.
    pub fn script(self) -> &'static str {
        match self {
            Self::Gtk => "gtk_app.py",
            Self::Qt => "qt_app.py",
        }
    }
}

/// Declares the tests `NAME::gtk` and `NAME::qt` for each function `NAME` that takes a [`Toolkit`].
macro_rules! for_both_toolkits {
    ($($test:ident),+ $(,)?) => {$(
        mod $test {
            use crate::harness::Toolkit;

            #[test]
            fn gtk() {
                super::$test(Toolkit::Gtk);
            }

            #[test]
            fn qt() {
                super::$test(Toolkit::Qt);
            }
        }
    )+};
}
pub(crate) use for_both_toolkits;

/// An X server and a session bus that belong to one test.
pub struct Desktop {
    /// The adapter under test, connected to this desktop.
    pub adapter: Box<dyn Accessibility>,
    display: VirtualDisplay,
    home: TempDir,
}

impl Desktop {
    /// Starts an empty desktop.
    pub fn start() -> Self {
        let display = VirtualDisplay::start(1280, 900).unwrap();
        let adapter = adom_accessibility::native(&display.env());
        Self { adapter, display, home: TempDir::new().unwrap() }
    }

    /// Prepares a command that sees this desktop and nothing of the real one.
    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command
            .env_clear()
            .envs(self.display.env())
            .env("LANG", "C.UTF-8")
            .env("HOME", self.home.path())
            .env("XDG_RUNTIME_DIR", self.home.path());
        command
    }

    /// Starts a test application, and waits until its window is active.
    pub fn open(&self, toolkit: Toolkit) -> App<'_> {
        self.open_with_rows(toolkit, DEFAULT_TABLE_ROWS)
    }

    /// Does the same as [`Self::open`], with this many rows in the application's table.
    pub fn open_with_rows(&self, toolkit: Toolkit, rows: u32) -> App<'_> {
        let title = toolkit.script();
        let script = format!("{}/tests/apps/{}", env!("CARGO_MANIFEST_DIR"), toolkit.script());
        let mut command = self.command("/usr/bin/python3");
        command
            .args([&script, title, &rows.to_string()])
            .stdout(Stdio::piped());

        let mut process = KillOnDrop(command.spawn().unwrap());
        let printed_lines = read_lines_in_background(process.0.stdout.take().unwrap());
        let pid = process.0.id();
        let window = wait_for("the window to become active", || {
            let windows = self.adapter.top_levels(Some(pid)).ok()?;
            windows.into_iter().find(|window| window.active)
        });
        App { adapter: &*self.adapter, pid, window, printed_lines, _process: process }
    }
}

fn read_lines_in_background(stdout: ChildStdout) -> Receiver<String> {
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || {
        for line in BufReader::new(stdout).lines() {
            let is_delivered = sender.send(line.unwrap()).is_ok();
            if !is_delivered {
                break;
            }
        }
    });
    receiver
}

struct KillOnDrop(Child);

impl Drop for KillOnDrop {
    fn drop(&mut self) {
        // A panic here would abort a test that is already failing, and hide its message.
        self.0.kill().or_warn("cannot end the test application");
        self.0.wait().or_warn("cannot wait for the test application");
    }
}

/// A running test application, which prints a line for each effect. Dropping it ends the process.
pub struct App<'desktop> {
    /// The adapter under test.
    pub adapter: &'desktop dyn Accessibility,
    /// The application's process.
    pub pid: u32,
    /// The application's main window, as it was when it opened.
    pub window: TopLevel,
    printed_lines: Receiver<String>,
    _process: KillOnDrop,
}

impl App<'_> {
    /// Reads the main window's tree.
    pub fn tree(&self, limits: Limits) -> Tree {
        self.adapter.tree(&self.window.id, limits).unwrap()
    }

    /// Reads the names of the main window's controls, in reading order.
    pub fn names(&self, limits: Limits) -> Names {
        Names::of(&self.tree(limits))
    }

    /// Reads the control with this name in the main window.
    pub fn find(&self, name: &str) -> Node {
        self.find_under(&self.window.id, name)
    }

    /// Reads the control with this name under `root`. Labels and tab lists are skipped, because
    /// they can have the same name as the control that is wanted.
    pub fn find_under(&self, root: &NodeId, name: &str) -> Node {
        let tree = self.adapter.tree(root, EVERYTHING).unwrap();
        let mut controls = tree
            .root
            .descendants()
            .filter(|node| !matches!(node.role, Role::Text | Role::TabList));
        match controls.find(|node| node.name == name) {
            Some(node) => node.clone(),
            None => panic!("no {name} among {:?}", Names::of(&tree)),
        }
    }

    /// Operates the control with this name.
    pub fn act(&self, name: &str, action: Action) -> Result<()> {
        self.adapter.act(&self.find(name).id, &action)
    }

    /// Operates a control, and checks that the next thing that the application prints is `line`.
    #[track_caller]
    pub fn act_and_expect(&self, name: &str, action: Action, line: &str) {
        self.act(name, action).unwrap();
        self.expect_line(line);
    }

    /// Checks that the next thing that the application prints is `line`.
    #[track_caller]
    pub fn expect_line(&self, line: &str) {
        assert_eq!(self.printed_lines.recv_timeout(TIMEOUT).as_deref(), Ok(line));
    }

    /// Waits until the application's modal dialog is open.
    pub fn wait_for_dialog(&self) -> TopLevel {
        wait_for("the dialog", || {
            let windows = self.adapter.top_levels(Some(self.pid)).unwrap();
            windows.into_iter().find(|window| window.title == "Question")
        })
    }

    /// Stops the process, so that it answers nothing.
    pub fn freeze(&self) {
        self.send_signal("STOP");
    }

    /// Lets a frozen process run again.
    pub fn resume(&self) {
        self.send_signal("CONT");
    }

    fn send_signal(&self, signal: &str) {
        let kill = format!("kill -{signal} {}", self.pid);
        let status = Command::new("sh").args(["-c", &kill]).status().unwrap();
        assert!(status.success());
    }
}

/// The name of every control in a tree, in reading order.
#[derive(Debug)]
pub struct Names(pub Vec<String>);

impl Names {
    fn of(tree: &Tree) -> Self {
        Self(tree.root.descendants().map(|node| node.name.clone()).collect())
    }

    /// Returns whether some control has exactly this name.
    pub fn has(&self, name: &str) -> bool {
        self.0.iter().any(|listed| listed == name)
    }
}

/// Repeats `attempt` until it returns a value, and fails the test if that takes too long.
#[track_caller]
pub fn wait_for<T>(expected: &str, mut attempt: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + TIMEOUT;
    loop {
        if let Some(value) = attempt() {
            return value;
        }
        assert!(Instant::now() < deadline, "gave up waiting for {expected}");
        std::thread::sleep(POLL_INTERVAL);
    }
}

/// Does the same as [`wait_for`], for a condition that has no value.
#[track_caller]
pub fn wait_until(expected: &str, condition: impl Fn() -> bool) {
    wait_for(expected, || if condition() { Some(()) } else { None });
}
