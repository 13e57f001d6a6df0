//! A terminal that records each key, click and turn of the wheel that reaches it.

use std::cell::Cell;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use adom_platform::{Button, Desktop, Point};

use crate::rig::{Process, command, eventually, folder};

/// Asks for mouse reports in pixels, and for a status report, whose arrival shows that this has been read.
const RECORDER: &str = r#"stty raw -echo; printf '\033[?1000h\033[?1016h\033[5n'; exec cat >"$0""#;

pub struct Terminal {
    pub process: Process,
    record: PathBuf,
    seen: Cell<usize>,
}

impl Terminal {
    pub fn open(title: &str, colour: &str, options: &[&str]) -> Self {
        let (record, background) = (folder().join(title), format!("colors.background={colour}"));
        let mut foot = command(&["foot", "-T", title, "-o", &background, "-o", "pad=0x0"]);
        let process = Process::spawn(foot.args(options).args(["sh", "-c", RECORDER]).arg(&record));
        let terminal = Self { process, record, seen: Cell::new(0) };
        terminal.expect("\x1b[0n");
        terminal
    }

    /// A headless seat has no devices until the first input, and a busy machine may be slow to tell the
    /// terminal of them.
    pub fn await_devices(&self, desktop: &Desktop, at: Point) {
        eventually("the terminal to hear a click and a key", || {
            desktop.click(at, Button::Left, 1, &[], None).unwrap();
            desktop.type_text("?", None, &|| false).unwrap();
            Some(self.unseen()).filter(|heard| heard.contains('M') && heard.contains('?'))
        });
        desktop.type_text("!", None, &|| false).unwrap();
        let heard =
            eventually("the last key", || Some(self.unseen()).filter(|heard| heard.ends_with('!')));
        self.seen.set(self.seen.get() + heard.len());
    }

    /// Exactly this arrives next.
    pub fn expect(&self, wanted: &str) {
        let deadline = Instant::now() + Duration::from_secs(20);
        while self.unseen().len() < wanted.len() && Instant::now() < deadline {
            std::thread::sleep(Duration::from_millis(10));
        }
        assert_eq!(self.unseen(), wanted);
        self.seen.set(self.seen.get() + wanted.len());
    }

    /// Buttons are numbered from 0 for the left, and pixels from the terminal's corner.
    pub fn expect_click(&self, button: u8, x: i32, y: i32) {
        let report = format!("\x1b[<{button};{};{}", x + 1, y + 1);
        self.expect(&format!("{report}M{report}m"));
    }

    fn unseen(&self) -> String {
        String::from_utf8_lossy(&std::fs::read(&self.record).unwrap_or_default()[self.seen.get()..])
            .into_owned()
    }
}
