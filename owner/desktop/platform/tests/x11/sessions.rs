//! Tests of which desktop the environment names, and of the life of a virtual display.
//!
//! Most tests have two halves. The parent prepares an environment and runs the test again in it,
//! and that child makes the checks.

use std::path::Path;
use std::process::Command;
use std::thread;
use std::time::Duration;

use adom_platform::{
    Button, Capability, Desktop, Error, ErrorKind, Point, Result, VirtualDisplay, Window,
    WindowSystem,
};
use rustix::process::Signal;

use crate::app::App;
use crate::rig::{ECHO_SCRIPT, Rig};
use crate::support::{
    ANY_WINDOW, NO_MODIFIERS, ONCE, Rgb, expect_colour, find_window, hex, is_child, never_stop,
    this_test_in_child, wait_for, wait_until,
};

/// Runs the calling test again with these environment variables, and checks that it passes.
fn pass_in_child(variables: &[(&str, &str)]) {
    let output = this_test_in_child().envs(variables.iter().copied()).output().unwrap();
    let report = String::from_utf8_lossy(&output.stdout) + String::from_utf8_lossy(&output.stderr);
    // The child selects the test by its name. It would also succeed if that name matched no test,
    // so the count of passed tests is checked.
    assert!(output.status.success() && report.contains("1 passed"), "{report}");
}

fn click_anywhere(desktop: &Desktop) -> Result<()> {
    desktop.click(Point { x: 1, y: 1 }, Button::Left, ONCE, NO_MODIFIERS, ANY_WINDOW)
}

/// Checks that every call fails in the same way, and returns that error.
fn error_of_every_call(desktop: &Desktop) -> Error {
    assert!(desktop.capabilities().is_empty());
    let first = desktop.windows().unwrap_err();
    let others = [
        desktop.monitors().unwrap_err(),
        desktop.screen().unwrap_err(),
        click_anywhere(desktop).unwrap_err(),
        desktop.type_text("a", ANY_WINDOW, &never_stop).unwrap_err(),
    ];
    for error in others {
        assert_eq!(error.kind, first.kind);
        assert_eq!(error.remedy, first.remedy);
    }
    first
}

/// Opens an xterm, which prints each line typed into it, on the display that the environment names.
fn open_terminal(desktop: &Desktop, title: &str, background: Rgb) -> (App, Window) {
    let mut xterm = Command::new("xterm");
    xterm.args(["-T", title, "-bg", &format!("#{}", hex(background))]);
    xterm.args(["-e", "sh", "-c", ECHO_SCRIPT]);
    let app = App::spawn(xterm.env("LANG", "C.UTF-8"));
    (app, find_window(desktop, title))
}

fn titles(desktop: &Desktop) -> Vec<String> {
    let windows = desktop.windows().unwrap();
    windows.into_iter().map(|window| window.title).collect()
}

/// An X server with no window manager.
///
/// Among its options, `-extension` turns an extension off, and a screen is `WIDTHxHEIGHTxDEPTH`.
struct BareServer {
    process: App,
    display_name: String,
}

impl BareServer {
    fn start(options: &[&str]) -> Self {
        let mut xvfb = Command::new("Xvfb");
        // `-displayfd 1` makes the server print its display's number once it is ready. `-noreset`
        // keeps it from resetting each time that its last client leaves.
        xvfb.args(options).args(["-displayfd", "1", "-noreset"]);
        let process = App::spawn(&mut xvfb);
        let display_name = format!(":{}", process.next_line());
        Self { process, display_name }
    }
}

impl Drop for BareServer {
    fn drop(&mut self) {
        // Unlike killing it, this lets the server remove its socket.
        self.process.signal(Signal::TERM);
        self.process.wait();
    }
}

#[test]
fn with_no_display_every_call_says_how_to_get_one() {
    if !is_child() {
        return pass_in_child(&[("DISPLAY", "")]);
    }

    let desktop = Desktop::detect();
    assert_eq!(desktop.window_system(), WindowSystem::Headless);
    let error = error_of_every_call(&desktop);
    assert_eq!(error.kind, ErrorKind::NoDisplay);
    assert!(error.remedy.unwrap().contains("adom-bridge --virtual-display"));
}

#[test]
fn a_wayland_session_never_falls_back_to_xwayland() {
    if !is_child() {
        let rig = Rig::new();
        let display = rig.variable("DISPLAY");
        let authority = rig.variable("XAUTHORITY");
        for wayland in [("WAYLAND_DISPLAY", "wayland-0"), ("XDG_SESSION_TYPE", "wayland")] {
            pass_in_child(&[wayland, ("DISPLAY", &display), ("XAUTHORITY", &authority)]);
        }
        return;
    }

    let desktop = Desktop::detect();
    assert_eq!(desktop.window_system(), WindowSystem::Wayland);
    let error = error_of_every_call(&desktop);
    assert_eq!(error.kind, ErrorKind::NoDisplay);
    assert!(error.message.contains("Wayland"));
    assert!(error.remedy.is_some());
}

#[test]
fn only_the_cookie_opens_a_virtual_display() {
    // The cookie is the display's secret. It is in the file that `XAUTHORITY` names.
    if !is_child() {
        let rig = Rig::new();
        let display = rig.variable("DISPLAY");
        let authority = rig.variable("XAUTHORITY");
        pass_in_child(&[("DISPLAY", &display), ("XAUTHORITY", &authority)]);
        return pass_in_child(&[("DISPLAY", &display)]);
    }

    let desktop = Desktop::detect();
    let has_cookie = std::env::var_os("XAUTHORITY").is_some();
    if has_cookie {
        assert_eq!(desktop.capabilities(), Capability::ALL);
    } else {
        assert_eq!(error_of_every_call(&desktop).kind, ErrorKind::NoDisplay);
    }
}

#[test]
fn it_works_with_no_window_manager_and_no_shared_memory() {
    if !is_child() {
        let server = BareServer::start(&["-screen", "0", "641x480x24", "-extension", "MIT-SHM"]);
        return pass_in_child(&[("DISPLAY", &server.display_name)]);
    }

    let desktop = Desktop::detect();
    let orange = [0xc0, 0x80, 0x40];
    let (lower, window) = open_terminal(&desktop, "lower", orange);
    let _upper = open_terminal(&desktop, "upper", [0, 0, 0]);
    assert_eq!(titles(&desktop), ["upper", "lower"]);

    desktop.type_text("Hi Ж\n", Some(window.id), &never_stop).unwrap();
    assert_eq!(lower.next_line(), "Hi Ж");
    assert_eq!(titles(&desktop), ["lower", "upper"]);
    expect_colour(&desktop, window.rect.center(), orange);
}

#[test]
fn what_a_server_lacks_is_named() {
    if !is_child() {
        // This server has too few colours for a capture, and lacks XTEST, which input needs.
        let server = BareServer::start(&["-screen", "0", "640x480x16", "-extension", "XTEST"]);
        return pass_in_child(&[("DISPLAY", &server.display_name)]);
    }

    let desktop = Desktop::detect();
    assert_eq!(desktop.capabilities(), [Capability::Windows, Capability::Clipboard]);

    let error = desktop.screen().unwrap_err();
    assert_eq!(error.kind, ErrorKind::Unsupported);
    assert!(error.message.contains("depth 16"), "{error}");

    let error = click_anywhere(&desktop).unwrap_err();
    assert_eq!(error.kind, ErrorKind::Unsupported);
    assert!(error.message.contains("XTEST"), "{error}");
}

#[test]
fn a_display_that_comes_back_is_connected_again() {
    if !is_child() {
        // This is far above the numbers that other servers pick, so none takes it while it is free.
        let display_name = format!(":{}", 20_000 + std::process::id() % 20_000);
        return pass_in_child(&[("DISPLAY", &display_name)]);
    }

    let desktop = Desktop::detect();
    let display_name = std::env::var("DISPLAY").unwrap();
    // Each round starts a new server on the same display, which ends with the round.
    for width in [320, 640, 800] {
        let size = format!("{width}x200x24");
        let _server = BareServer::start(&[&display_name, "-screen", "0", &size]);
        assert_eq!(desktop.monitors().unwrap()[0].rect.w, width);
        assert_eq!(desktop.screen().unwrap().rect.w, width);
    }
    assert_eq!(error_of_every_call(&desktop).kind, ErrorKind::NoDisplay);
}

#[test]
fn a_missing_xvfb_is_named() {
    if !is_child() {
        return pass_in_child(&[("PATH", "/nonexistent")]);
    }

    let error = VirtualDisplay::start(640, 480).unwrap_err();
    assert!(error.message.contains("package xvfb"));
}

#[test]
fn a_virtual_display_ends_on_drop() {
    let rig = Rig::new();
    let authority = rig.variable("XAUTHORITY");
    let (mut terminal, _) = rig.open_terminal("terminal");

    drop(rig);
    assert!(!Path::new(&authority).exists());
    terminal.wait();
}

#[test]
fn a_virtual_display_outlives_its_thread_but_not_its_process() {
    // Here the roles are reversed: the child starts the display, and the parent makes the checks.
    if is_child() {
        let rig = thread::spawn(Rig::new).join().unwrap();
        // The line feed ends whatever the test harness has begun to print.
        println!("\nready {} {}", rig.variable("DISPLAY"), rig.variable("XAUTHORITY"));
        // The parent kills this process long before the sleep is over.
        return thread::sleep(Duration::from_secs(60));
    }

    let child = App::spawn(&mut this_test_in_child());
    let ready = wait_for("the display", || {
        let line = child.next_line();
        line.strip_prefix("ready ").map(String::from)
    });
    let (display, authority) = ready.split_once(' ').unwrap();

    // This client prints a line once it is connected, and runs until the display ends.
    let mut xprop = Command::new("xprop");
    xprop
        .args(["-root", "-spy"])
        .env("DISPLAY", display)
        .env("XAUTHORITY", authority);
    let mut client = App::spawn(&mut xprop);
    client.next_line();

    child.signal(Signal::KILL);
    client.wait();
    wait_until("the cookie to be removed", || !Path::new(authority).exists());
}
