//! The waits and processes that the X11 and the Wayland tests share.

use std::process::{Child, Command};
use std::thread::sleep;
use std::time::{Duration, Instant};

use adom_platform::{Desktop, Key, Point, Window, WindowId};

/// How long a test waits for anything. It is generous, because the machine may be busy.
pub const TIMEOUT: Duration = Duration::from_secs(30);
const POLL_INTERVAL: Duration = Duration::from_millis(10);
/// The size of a captured pixel: blue, green, red and an unused byte.
const BYTES_PER_PIXEL: usize = 4;
/// The variable that is set when a test runs again in a process of its own.
const CHILD_MARKER: &str = "ADOM_TEST_CHILD";

/// A colour as red, green and blue.
pub type Rgb = [u8; 3];

/// The count of a single click.
pub const ONCE: u8 = 1;
/// The modifiers of input that holds none.
pub const NO_MODIFIERS: &[Key] = &[];
/// The target of input that goes to whichever window is under the pointer or has the focus.
pub const ANY_WINDOW: Option<WindowId> = None;

/// The `stop` function of input that is never stopped.
pub fn never_stop() -> bool {
    false
}

/// Polls until `probe` returns a value. It panics after [`TIMEOUT`], naming `what` it waited for.
pub fn wait_for<T>(what: &str, mut probe: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + TIMEOUT;
    loop {
        if let Some(found) = probe() {
            return found;
        }
        assert!(Instant::now() < deadline, "timed out waiting for {what}");
        sleep(POLL_INTERVAL);
    }
}

/// Polls until a condition holds, as [`wait_for`] does.
pub fn wait_until(what: &str, mut condition: impl FnMut() -> bool) {
    wait_for(what, || if condition() { Some(()) } else { None });
}

/// Waits for a window with this title, and returns it.
pub fn find_window(desktop: &Desktop, title: &str) -> Window {
    wait_for(title, || {
        let windows = desktop.windows().unwrap();
        windows.into_iter().find(|window| window.title == title)
    })
}

/// Waits until the screen shows this colour at a point.
pub fn expect_colour(desktop: &Desktop, at: Point, [red, green, blue]: Rgb) {
    wait_until(&format!("the colour at {at}"), || {
        let frame = desktop.screen().unwrap();
        assert_eq!(frame.pixels.len(), (frame.rect.w * frame.rect.h) as usize * BYTES_PER_PIXEL);

        let row = (at.y - frame.rect.y) as usize;
        let column = (at.x - frame.rect.x) as usize;
        let start = (row * frame.rect.w as usize + column) * BYTES_PER_PIXEL;
        frame.pixels[start..start + 3] == [blue, green, red]
    });
}

/// Returns a colour as six hexadecimal digits.
pub fn hex([red, green, blue]: Rgb) -> String {
    format!("{red:02x}{green:02x}{blue:02x}")
}

/// Returns the command that runs a program, whose name is followed by its arguments.
pub fn command(arguments: &[&str]) -> Command {
    let mut command = Command::new(arguments[0]);
    command.args(&arguments[1..]);
    command
}

/// Returns the command that runs the calling test again, with an almost empty environment.
///
/// A test that depends on the environment needs this, because threads cannot safely change the
/// environment.
pub fn this_test_in_child() -> Command {
    // The test harness names each thread after its test.
    let thread = std::thread::current();
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args(["--exact", thread.name().unwrap(), "--nocapture"]);
    command.env_clear();
    command.env(CHILD_MARKER, "1");
    command.env("PATH", std::env::var_os("PATH").unwrap());
    command
}

/// Returns whether this process was started by [`this_test_in_child`].
pub fn is_child() -> bool {
    std::env::var_os(CHILD_MARKER).is_some()
}

/// A running program, which is killed when this is dropped.
pub struct Process(pub Child);

impl Process {
    /// Starts a program, and panics with its command line if that fails.
    pub fn spawn(command: &mut Command) -> Self {
        match command.spawn() {
            Ok(child) => Self(child),
            Err(error) => panic!("{command:?}: {error}"),
        }
    }

    /// Returns the id of the program's process.
    pub fn pid(&self) -> u32 {
        self.0.id()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.0.kill().unwrap();
        self.0.wait().unwrap();
    }
}
