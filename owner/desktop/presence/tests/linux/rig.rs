//! The process under test, and the programs around it.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use adom_platform::{Frame, Rect};
use adom_protocol::presence::{Caption, Cursor, Order, Report, Scene};

const PATIENCE: Duration = Duration::from_secs(30);
pub const TEAL: [u8; 3] = [0x0f, 0x8b, 0x84];

pub type Env = Vec<(String, String)>;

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

pub fn command(env: &Env, words: &[&str]) -> Command {
    let mut command = Command::new(words[0]);
    command
        .args(&words[1..])
        .env_clear()
        .env("PATH", std::env::var_os("PATH").unwrap());
    command
        .env("LANG", "C.UTF-8")
        .env("DBUS_SESSION_BUS_ADDRESS", "disabled:")
        .envs(env.iter().cloned());
    command
}

pub fn run(env: &Env, words: &[&str]) -> Vec<u8> {
    let output = command(env, words).output().unwrap();
    assert!(output.status.success(), "{words:?}: {}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

pub struct Process {
    child: Child,
    lines: Receiver<String>,
}

impl Process {
    pub fn spawn(command: &mut Command) -> Self {
        let spawned = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        let mut child = spawned.unwrap_or_else(|error| panic!("{command:?}: {error}"));
        let (output, (sender, lines)) =
            (BufReader::new(child.stdout.take().unwrap()), mpsc::channel());
        std::thread::spawn(move || {
            output
                .lines()
                .map_while(Result::ok)
                .try_for_each(|line| sender.send(line))
        });
        Self { child, lines }
    }

    pub fn line(&self) -> String {
        self.lines
            .recv_timeout(PATIENCE)
            .expect("the program printed nothing")
    }

    pub fn pid(&self) -> u32 {
        self.child.id()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

pub struct Presence(pub Process);

impl Presence {
    pub fn start(env: &Env) -> Self {
        Self(Process::spawn(&mut command(env, &[env!("CARGO_BIN_EXE_adom-presence")])))
    }

    pub fn write(&self, line: &str) {
        writeln!(self.0.child.stdin.as_ref().unwrap(), "{line}").unwrap();
    }

    pub fn order(&self, order: &Order) {
        self.write(&serde_json::to_string(order).unwrap());
    }

    pub fn report(&self) -> Report {
        serde_json::from_str(&self.0.line()).unwrap()
    }

    /// Of an order whose serial is 1.
    pub fn failure(&self, order: &Order) -> Option<String> {
        self.order(order);
        match self.report() {
            Report::Done { serial: 1, failure, .. } => failure,
            other => panic!("{other:?}"),
        }
    }

    pub fn show(&self, scene: Scene) {
        assert_eq!(self.failure(&Order::Overlays { serial: 1, scene }), None);
    }

    /// Ends its input, and expects a clean exit with nothing more to report.
    pub fn finish(mut self) {
        self.0.child.stdin.take();
        assert!(eventually("the exit", || self.0.child.try_wait().unwrap()).success());
        assert_eq!(self.0.lines.iter().next(), None);
    }
}

pub fn caption(text: &str) -> Scene {
    let caption = Caption {
        id: "step".into(),
        text: text.into(),
        font_size: 32,
        middle: [0.5, 0.5],
    };
    Scene { captions: vec![caption], ..Scene::default() }
}

pub fn cursor(x: i32, y: i32) -> Scene {
    Scene {
        cursor: Some(Cursor { tip: [x, y], label: "Agent".into() }),
        ..Scene::default()
    }
}

/// How many pixels of an area pass a test of their red, green and blue.
pub fn count(frame: &Frame, [x, y, w, h]: [i32; 4], passes: impl Fn([u8; 3]) -> bool) -> usize {
    let part = frame.crop(Rect { x, y, w: w as u32, h: h as u32 }).unwrap();
    part.pixels
        .chunks(4)
        .filter(|pixel| passes([pixel[2], pixel[1], pixel[0]]))
        .count()
}

pub fn is_charcoal(colour: [u8; 3]) -> bool {
    colour.iter().all(|part| (0x18..0x38).contains(part))
}

/// Whether there is white lettering on a dark box around this point.
pub fn has_caption(frame: &Frame, x: i32, y: i32) -> bool {
    let area = [x - 50, y - 20, 100, 40];
    count(frame, area, is_charcoal) > 1500 && count(frame, area, |colour| colour == [0xff; 3]) > 100
}

/// Whether an arrow's tip is at this point.
pub fn has_pointer(frame: &Frame, x: i32, y: i32) -> bool {
    let teal = |area| count(frame, area, |colour| colour == TEAL);
    teal([x, y, 8, 8]) > 10 && teal([x - 8, y - 8, 8, 40]) == 0 && teal([x - 8, y - 8, 40, 8]) == 0
}
