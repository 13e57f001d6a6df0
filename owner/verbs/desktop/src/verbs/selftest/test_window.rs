//! Runs the test window, and reads what it prints and shows.
//!
//! The window has a few controls and a "pad": a rectangle of one colour that can be found in a
//! screenshot. It prints a line for each input that it receives.

use std::io::{BufRead, BufReader};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};

use adom_daemon::Cx;
use adom_log::LogError;
use adom_platform::{Desktop, Frame, Point, Window, WindowChange};
use adom_protocol::{Code, Error, Result, secret};

use crate::controls::open_windows;
use crate::errors::Explain;
use crate::pictures::capture;
use crate::window_query::WindowQuery;

const START_TIMEOUT: Duration = Duration::from_secs(60);
/// How long the window may take to react to anything.
const REACTION_TIMEOUT: Duration = Duration::from_secs(10);
const POLL_INTERVAL: Duration = Duration::from_millis(50);
/// The errors that may only mean that the window or a control has not appeared yet.
const TRANSIENT_ERRORS: [Code; 3] =
    [Code::WINDOW_NOT_FOUND, Code::CONTROL_NOT_FOUND, Code::NO_ACCESSIBILITY_TREE];
/// A run of the pad's colour that is no wider than this is taken for something else.
const MIN_PAD_WIDTH: usize = 100;
/// By how many pixels rounding may shift a point on a scaled screen.
const POSITION_TOLERANCE: u32 = 3;

/// Creates the error of a check that saw the wrong thing.
pub fn check_failed(message: impl Into<String>) -> Error {
    Error::new(Code::SELFTEST_FAILED, message)
}

/// Returns whether two points are the same, apart from rounding.
pub fn is_near(one: Point, other: Point) -> bool {
    one.x.abs_diff(other.x) <= POSITION_TOLERANCE && one.y.abs_diff(other.y) <= POSITION_TOLERANCE
}

/// The colour of a pad: full red and blue, with an amount of green that tells two windows apart.
#[derive(Clone, Copy)]
pub struct PadColour {
    green: u8,
}

impl PadColour {
    /// The colour for the window under test.
    pub const MAGENTA: Self = Self { green: 0 };
    /// The colour for a second window, which covers the first.
    pub const PINK: Self = Self { green: 150 };

    /// Compares loosely, because colour management may shift the shade.
    fn matches(self, [blue, green, red, _padding]: [u8; 4]) -> bool {
        let nearly_full = 215;
        let green_tolerance = 70;
        blue > nearly_full && red > nearly_full && green.abs_diff(self.green) < green_tolerance
    }

    /// Returns the index of the pad's middle in a row of pixels, if the row crosses the pad.
    fn middle_in_row(self, row: &[[u8; 4]]) -> Option<usize> {
        let left = row.iter().position(|pixel| self.matches(*pixel))?;
        let right = row.iter().rposition(|pixel| self.matches(*pixel))?;
        let middle = left.midpoint(right);
        let is_pad = right - left > MIN_PAD_WIDTH && self.matches(row[middle]);
        if is_pad { Some(middle) } else { None }
    }
}

/// A running test window. Dropping it ends its process.
pub struct TestWindow<'a> {
    /// The call that runs the self-test.
    pub cx: &'a Cx,
    /// A query that matches this window and no other.
    pub query: WindowQuery,
    process: Child,
    pad_colour: PadColour,
    printed_lines: Receiver<String>,
}

/// A test window that is on top, and where its pad is.
pub struct Raised {
    /// The window system's description of the window.
    pub window: Window,
    /// The middle of the pad, on the screen.
    pub pad: Point,
}

impl<'a> TestWindow<'a> {
    /// Starts the window's program, and waits until the window is open.
    pub fn open(cx: &'a Cx, pad_colour: PadColour) -> Result<Self> {
        let title = format!("Self-test {}", secret::random_hex::<4>());
        let program =
            adom_os::sibling_executable(adom_os::current_executable()?, adom_os::WINDOW_PROGRAM);
        let mut command = Command::new(&program);
        command.args(["test", &title, &pad_colour.green.to_string()]);
        command.stdin(Stdio::piped()).stdout(Stdio::piped());
        adom_os::set_env(&mut command, cx.desktop_env());
        let mut process = command.spawn().map_err(|cause| Error::io(program.display(), cause))?;

        let (sender, printed_lines) = mpsc::channel();
        if let Some(stdout) = process.stdout.take() {
            std::thread::spawn(move || forward_lines(stdout, &sender));
        }

        let query = WindowQuery { window: Some(title), hwnd: None };
        let mut window = Self { cx, query, process, pad_colour, printed_lines };
        window.wait_until_open()?;
        Ok(window)
    }

    fn wait_until_open(&mut self) -> Result<()> {
        let started = Instant::now();
        loop {
            let windows = open_windows(self.cx);
            if windows.iter().any(|window| window.matches(&self.query)) {
                return Ok(());
            }
            self.cx.check_stopped()?;

            let has_exited = self.process.try_wait()?.is_some();
            if has_exited || started.elapsed() > START_TIMEOUT {
                // If windows cannot even be listed, that is the likelier cause.
                let hint = match self.desktop().windows().explained() {
                    Ok(_) => "It needs OpenGL 2; the daemon's log says more.".to_owned(),
                    Err(error) => error.to_string(),
                };
                return Err(check_failed("The test window did not appear.").hint(hint));
            }
            std::thread::sleep(POLL_INTERVAL);
        }
    }

    /// Returns the desktop that the window is on.
    pub fn desktop(&self) -> &Desktop {
        self.cx.desktop()
    }

    /// Returns the id of the window's process.
    pub fn pid(&self) -> u32 {
        self.process.id()
    }

    /// Reads the window system's current description of the window.
    pub fn describe(&self) -> Result<Window> {
        self.query.require(self.cx)
    }

    /// Asks the window system to change the window.
    pub fn change(&self, change: &WindowChange) -> Result<()> {
        let id = self.describe()?.id;
        self.desktop().change_window(id, change).explained()
    }

    /// Repeats `attempt` until it returns a value. `expected` describes that value in the error for
    /// a timeout.
    ///
    /// An error ends the wait, unless it may be transient.
    pub fn wait_for<T>(
        &self,
        expected: &str,
        attempt: impl Fn() -> Result<Option<T>>,
    ) -> Result<T> {
        let started = Instant::now();
        loop {
            let cause = match attempt() {
                Ok(Some(value)) => return Ok(value),
                Ok(None) => String::new(),
                Err(error) if TRANSIENT_ERRORS.contains(&error.code) => error.message,
                Err(error) => return Err(error),
            };
            if started.elapsed() > REACTION_TIMEOUT {
                return Err(check_failed(format!("Waited in vain for {expected}. {cause}")));
            }
            self.cx.check_stopped()?;
            std::thread::sleep(POLL_INTERVAL);
        }
    }

    /// Does the same as [`Self::wait_for`], for a condition that has no value.
    pub fn wait_until(&self, expected: &str, condition: impl Fn() -> Result<bool>) -> Result<()> {
        self.wait_for(expected, || {
            let is_met = condition()?;
            Ok(if is_met { Some(()) } else { None })
        })
    }

    /// Waits until the window prints `expected`, and skips any other lines.
    pub fn expect_line(&self, expected: &str) -> Result<()> {
        self.expect_line_where(expected, |line| line == expected)
    }

    /// Waits until the window prints a line that `matches`. `expected` describes it in an error.
    pub fn expect_line_where(&self, expected: &str, matches: impl Fn(&str) -> bool) -> Result<()> {
        let deadline = Instant::now() + REACTION_TIMEOUT;
        let mut last_line = String::new();
        loop {
            let time_left = deadline.saturating_duration_since(Instant::now());
            match self.printed_lines.recv_timeout(time_left) {
                Ok(line) if matches(&line) => return Ok(()),
                Ok(line) => last_line = line,
                Err(_timed_out_or_exited) => break,
            }
        }
        Err(check_failed(format!(
            "The window did not report {expected:?}; its last word was {last_line:?}."
        )))
    }

    /// Raises the window, and finds its pad as an agent would: in a screenshot.
    pub fn raise(&self) -> Result<Raised> {
        self.desktop().focus(self.describe()?.id).explained()?;
        self.wait_for("the window to show in a screenshot", || {
            let window = self.describe()?;
            let _capture_lock = capture::lock();
            let cropped = self.desktop().screen().explained()?.crop(window.rect);
            let pad = cropped.and_then(|frame| self.find_pad(&frame));
            Ok(pad.map(|pad| Raised { window, pad }))
        })
    }

    /// Returns the middle of the window's pad on the screen, if `frame` shows the pad.
    pub fn find_pad(&self, frame: &Frame) -> Option<Point> {
        let (pixels, _remainder) = frame.pixels.as_chunks();
        let rows = pixels.chunks(frame.rect.w.max(1) as usize);
        let mut row_middles = Vec::new();
        for (row, y) in rows.zip(frame.rect.y..) {
            if let Some(middle) = self.pad_colour.middle_in_row(row) {
                row_middles.push(Point { x: frame.rect.x + middle as i32, y });
            }
        }

        let top = row_middles.first()?;
        let bottom = row_middles.last()?;
        let middle_row = row_middles.get(row_middles.len() / 2)?;
        Some(Point { x: middle_row.x, y: top.y.midpoint(bottom.y) })
    }
}

impl Drop for TestWindow<'_> {
    fn drop(&mut self) {
        self.process.kill().or_debug("cannot end the test window");
        self.process.wait().or_debug("cannot wait for the test window to end");
    }
}

/// Sends each line that the window prints, until the window or the receiver has gone.
fn forward_lines(stdout: ChildStdout, sender: &Sender<String>) {
    for line in BufReader::new(stdout).lines() {
        let Some(line) = line.or_debug("cannot read the test window's output") else {
            return;
        };
        let is_delivered = sender.send(line).is_ok();
        if !is_delivered {
            return;
        }
    }
}
