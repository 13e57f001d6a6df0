//! A virtual desktop with real applications on it.

use std::process::Command;

use adom_platform::{Button, Desktop, Point, Result, VirtualDisplay, Window, WindowId};

use crate::app::App;
use crate::support::{self, NO_MODIFIERS, ONCE, find_window, never_stop, wait_for};
use crate::x_client::XClient;

/// An id that no window has.
pub const NO_SUCH_WINDOW: WindowId = WindowId(0x7ff_fff0);
/// The command that makes an xterm print each line that is typed into it.
///
/// It copies the terminal's input to the standard output of its parent, which is xterm itself.
pub const ECHO_SCRIPT: &str = "exec cat >/proc/$PPID/fd/1";

/// A display of 1024 by 768 pixels with Openbox on it, and the adapter under test.
pub struct Rig {
    pub desktop: Desktop,
    display: VirtualDisplay,
}

impl Rig {
    /// Starts a display with no application on it.
    pub fn new() -> Self {
        let display = VirtualDisplay::start(1024, 768).unwrap();
        Self { desktop: Desktop::on(&display), display }
    }

    /// Returns one of the variables that make a program run on this display.
    pub fn variable(&self, wanted: &str) -> String {
        let variables = self.display.env();
        let (_, value) = variables.into_iter().find(|(name, _)| name == wanted).unwrap();
        value
    }

    /// Opens a connection of the test's own.
    pub fn connect(&self) -> XClient {
        XClient::connect(&self.variable("DISPLAY"), &self.variable("XAUTHORITY"))
    }

    /// Returns the command that runs a program on this display, with no services around it.
    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = support::command(arguments);
        command.env_clear();
        command.env("PATH", std::env::var_os("PATH").unwrap());
        command.envs(self.display.env());
        // The last three keep GTK away from the accessibility, settings and session services.
        command.envs([
            ("LANG", "C.UTF-8"),
            ("NO_AT_BRIDGE", "1"),
            ("GSETTINGS_BACKEND", "memory"),
            ("DBUS_SESSION_BUS_ADDRESS", "disabled:"),
        ]);
        command
    }

    /// Runs a program that must succeed, and returns what it prints.
    pub fn run(&self, arguments: &[&str]) -> String {
        let output = self.command(arguments).output().unwrap();
        let errors = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success(), "{arguments:?}: {errors}");
        String::from_utf8(output.stdout).unwrap()
    }

    /// Returns the server's whole keymap as text.
    pub fn keymap(&self) -> String {
        self.run(&["xkbcomp", "-xkb", &self.variable("DISPLAY"), "-"])
    }

    /// Starts an application, and waits until its window is shown and has the focus.
    pub fn open(&self, title: &str, arguments: &[&str]) -> (App, Window) {
        let app = App::spawn(&mut self.command(arguments));
        let window = wait_for("the focus", || {
            let window = find_window(&self.desktop, title);
            if window.focused { Some(window) } else { None }
        });
        (app, window)
    }

    /// Opens a GTK text field, which prints its text on Return.
    pub fn open_entry(&self, title: &str) -> (App, Window) {
        self.open(title, &["zenity", "--entry", "--title", title])
    }

    /// Opens a GTK form titled "form". Space opens its one menu, of "first" and "second".
    pub fn open_form(&self) -> (App, Window) {
        let menu = ["--add-combo=Pick", "--combo-values=first|second"];
        self.open("form", &[&["zenity", "--forms", "--title=form"], &menu[..]].concat())
    }

    /// Opens an xterm, which prints each line typed into it. Unlike GTK, it answers no pings.
    pub fn open_terminal(&self, title: &str) -> (App, Window) {
        self.open(title, &["xterm", "-T", title, "-e", "sh", "-c", ECHO_SCRIPT])
    }

    /// Opens a window of xev, which prints the `events` that reach it: "button", "mouse" or
    /// "keyboard".
    ///
    /// `geometry` is its size and place in pixels, as `WIDTHxHEIGHT+X+Y`.
    pub fn open_event_log(&self, title: &str, geometry: &str, events: &str) -> (App, Window) {
        let xev = ["xev", "-name", title, "-geometry", geometry, "-event", events];
        // `stdbuf -oL` makes xev pass on each line at once, although its output is a pipe.
        self.open(title, &[&["stdbuf", "-oL"], &xev[..]].concat())
    }

    /// Opens an xev, which prints its button events.
    pub fn open_button_log(&self, title: &str, geometry: &str) -> (App, Window) {
        self.open_event_log(title, geometry, "button")
    }

    /// Clicks the left button once.
    pub fn click(&self, at: Point, window: Option<WindowId>) -> Result<()> {
        self.desktop.click(at, Button::Left, ONCE, NO_MODIFIERS, window)
    }

    /// Types a text into a window.
    pub fn type_into(&self, window: &Window, text: &str) -> Result<()> {
        self.desktop.type_text(text, Some(window.id), &never_stop)
    }
}
