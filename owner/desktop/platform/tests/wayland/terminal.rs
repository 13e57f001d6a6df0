//! A terminal that records each key and click that reaches it.

use std::cell::Cell;
use std::path::PathBuf;
use std::thread::sleep;
use std::time::{Duration, Instant};

use adom_platform::{Button, Desktop, Point};

use crate::session::folder;
use crate::support::{
    ANY_WINDOW, NO_MODIFIERS, ONCE, Process, Rgb, TIMEOUT, command, hex, never_stop, wait_until,
};

/// The script that copies the terminal's input to the file `$0`.
///
/// Its three escape sequences ask the terminal to report clicks (`1000h`), to give their positions
/// in pixels (`1016h`), and to send a status report (`5n`).
const RECORDER: &str = r#"stty raw -echo; printf '\033[?1000h\033[?1016h\033[5n'; exec cat >"$0""#;
/// The terminal's status report, whose arrival shows that it has read the requests before it.
const STATUS_REPORT: &str = "\x1b[0n";

/// A running terminal, the program foot. It is killed when this is dropped.
pub struct Terminal {
    pub process: Process,
    /// The file that the terminal's input is written to.
    recording: PathBuf,
    /// How many bytes of the recording the test has checked or skipped.
    consumed: Cell<usize>,
}

impl Terminal {
    /// Opens a terminal with no padding, and waits until it is recording.
    pub fn open(title: &str, background: Rgb, options: &[&str]) -> Self {
        let recording = folder().join(title);
        let background = format!("colors.background={}", hex(background));
        let mut foot = command(&["foot", "-T", title, "-o", &background, "-o", "pad=0x0"]);
        foot.args(options).args(["sh", "-c", RECORDER]).arg(&recording);

        let terminal =
            Self { process: Process::spawn(&mut foot), recording, consumed: Cell::new(0) };
        terminal.expect(STATUS_REPORT);
        terminal
    }

    /// Clicks at a point and types until the terminal hears both, and then skips what it heard.
    ///
    /// A headless compositor has no pointer or keyboard until the first input, and a busy machine
    /// may be slow to tell the terminal of them. `at` must lie in the terminal.
    pub fn await_pointer_and_keyboard(&self, desktop: &Desktop, at: Point) {
        wait_until("the terminal to hear a click and a key", || {
            desktop
                .click(at, Button::Left, ONCE, NO_MODIFIERS, ANY_WINDOW)
                .unwrap();
            desktop.type_text("?", ANY_WINDOW, &never_stop).unwrap();
            // The report of a button's press ends in an M.
            let input = self.new_input();
            input.contains('M') && input.contains('?')
        });

        // Once this last key has arrived, so has every earlier attempt.
        desktop.type_text("!", ANY_WINDOW, &never_stop).unwrap();
        wait_until("the last key", || self.new_input().ends_with('!'));
        self.consume(&self.new_input());
    }

    /// Checks that exactly this input arrives next.
    pub fn expect(&self, expected: &str) {
        let deadline = Instant::now() + TIMEOUT;
        while self.new_input().len() < expected.len() && Instant::now() < deadline {
            sleep(Duration::from_millis(10));
        }
        assert_eq!(self.new_input(), expected);
        self.consume(expected);
    }

    /// Checks that a click arrives next, at `x` and `y` pixels from the terminal's corner.
    pub fn expect_click(&self, button: Button, x: i32, y: i32) {
        let number = match button {
            Button::Left => 0,
            Button::Middle => 1,
            Button::Right => 2,
        };
        // The reports count pixels from 1, and end in M for a press and m for a release.
        let report = format!("\x1b[<{number};{};{}", x + 1, y + 1);
        self.expect(&format!("{report}M{report}m"));
    }

    fn new_input(&self) -> String {
        // The file does not exist until the script has started.
        let recorded = std::fs::read(&self.recording).unwrap_or_default();
        String::from_utf8_lossy(&recorded[self.consumed.get()..]).into_owned()
    }

    fn consume(&self, input: &str) {
        self.consumed.set(self.consumed.get() + input.len());
    }
}
