//! A desktop with the fixture applications on it.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

use adom_accessibility::{Accessibility, Action, Limits, Node, NodeId, Result, Role, TopLevel};
use adom_platform::VirtualDisplay;
use tempfile::TempDir;

pub const GTK: &str = "gtk_app.py";
pub const QT: &str = "qt_app.py";
pub const TIMEOUT: Duration = Duration::from_secs(20);
pub const SHOWING: Limits = Limits { max_nodes: 2000, max_depth: 50, hidden: false };
pub const EVERYTHING: Limits = Limits { hidden: true, ..SHOWING };

pub struct Desktop {
    pub adapter: Box<dyn Accessibility>,
    display: VirtualDisplay,
    home: TempDir,
}

impl Desktop {
    pub fn start() -> Self {
        let display = VirtualDisplay::start(1280, 900).unwrap();
        Self {
            adapter: adom_accessibility::native(&display.env()),
            display,
            home: TempDir::new().unwrap(),
        }
    }

    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(self.display.env()).env("LANG", "C.UTF-8");
        command.envs(["HOME", "XDG_RUNTIME_DIR"].map(|name| (name, self.home.path())));
        command
    }

    pub fn open(&self, script: &str) -> App<'_> {
        self.open_with_rows(script, 100)
    }

    pub fn open_with_rows(&self, script: &str, rows: u32) -> App<'_> {
        let path = format!("{}/tests/apps/{script}", env!("CARGO_MANIFEST_DIR"));
        self.launch(
            self.command("/usr/bin/python3")
                .args([&path, script, &rows.to_string()]),
        )
    }

    pub fn launch(&self, command: &mut Command) -> App<'_> {
        let mut process = Process(command.stdout(Stdio::piped()).spawn().unwrap());
        let output = BufReader::new(process.0.stdout.take().unwrap());
        let (sender, lines) = channel();
        std::thread::spawn(move || output.lines().try_for_each(|line| sender.send(line.unwrap())));
        let pid = process.0.id();
        let window = wait_for("the window to become active", || {
            self.adapter
                .top_levels(Some(pid))
                .ok()?
                .into_iter()
                .find(|window| window.active)
        });
        App { adapter: &*self.adapter, pid, window, lines, _process: process }
    }
}

struct Process(Child);

impl Drop for Process {
    fn drop(&mut self) {
        self.0.kill().ok();
        self.0.wait().ok();
    }
}

pub struct App<'desktop> {
    pub adapter: &'desktop dyn Accessibility,
    pub pid: u32,
    pub window: TopLevel,
    lines: Receiver<String>,
    _process: Process,
}

impl App<'_> {
    pub fn nodes(&self, limits: Limits) -> Vec<Node> {
        flatten(&self.adapter.tree(&self.window.id, limits).unwrap().root)
    }

    /// The control with that name, rather than the label beside it.
    pub fn find(&self, name: &str) -> Node {
        self.find_under(&self.window.id, name)
    }

    pub fn find_under(&self, root: &NodeId, name: &str) -> Node {
        let nodes = flatten(&self.adapter.tree(root, EVERYTHING).unwrap().root);
        let found = nodes
            .iter()
            .find(|node| node.name == name && ![Role::Text, Role::TabList].contains(&node.role));
        found
            .unwrap_or_else(|| panic!("no {name} among {:?}", names(&nodes)))
            .clone()
    }

    pub fn act(&self, name: &str, action: Action) -> Result<()> {
        self.adapter.act(&self.find(name).id, &action)
    }

    /// Acts, and checks that the next thing the application prints is `line`.
    #[track_caller]
    pub fn causes(&self, name: &str, action: Action, line: &str) {
        self.act(name, action).unwrap();
        self.prints(line);
    }

    #[track_caller]
    pub fn prints(&self, line: &str) {
        assert_eq!(self.lines.recv_timeout(TIMEOUT).as_deref(), Ok(line));
    }

    pub fn dialog(&self) -> TopLevel {
        wait_for("the dialog", || {
            self.adapter
                .top_levels(Some(self.pid))
                .unwrap()
                .into_iter()
                .find(|window| window.title == "Question")
        })
    }

    pub fn signal(&self, name: &str) {
        let kill = format!("kill -{name} {}", self.pid);
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    }
}

pub fn flatten(node: &Node) -> Vec<Node> {
    std::iter::once(node.clone())
        .chain(node.children.iter().flat_map(flatten))
        .collect()
}

pub fn names(nodes: &[Node]) -> Vec<&str> {
    nodes.iter().map(|node| node.name.as_str()).collect()
}

#[track_caller]
pub fn wait_for<T>(what: &str, mut attempt: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + TIMEOUT;
    loop {
        if let Some(found) = attempt() {
            return found;
        }
        assert!(Instant::now() < deadline, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(25));
    }
}

/// Makes a test for each toolkit out of a function that takes the fixture's script.
macro_rules! for_both_toolkits {
    ($($test:ident),+ $(,)?) => {$(
        mod $test {
            #[test]
            fn gtk() {
                super::$test(crate::rig::GTK);
            }

            #[test]
            fn qt() {
                super::$test(crate::rig::QT);
            }
        }
    )+};
}
pub(crate) use for_both_toolkits;
