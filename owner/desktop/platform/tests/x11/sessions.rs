//! Which desktop the environment names, and the life of a virtual one.

use std::path::Path;
use std::process::Command;

use adom_platform::{Button, Desktop, Error, ErrorKind, Point, VirtualDisplay};
use rustix::process::Signal;

use crate::capture::expect_colour;
use crate::rig::{App, Rig, eventually, find_window};

const CHILD_MARK: &str = "ADOM_TEST_CHILD";

fn is_child() -> bool {
    std::env::var_os(CHILD_MARK).is_some()
}

/// This test again in a process of its own, since threads cannot safely change the environment.
fn child(test: &str, variables: &[(&str, &str)]) -> Command {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command
        .args(["--exact", &format!("sessions::{test}"), "--nocapture"])
        .env_clear()
        .env(CHILD_MARK, "1");
    command
        .env("PATH", std::env::var_os("PATH").unwrap())
        .envs(variables.iter().copied());
    command
}

fn pass_in_child(test: &str, variables: &[(&str, &str)]) {
    let output = child(test, variables).output().unwrap();
    let report = String::from_utf8_lossy(&output.stdout) + String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success() && report.contains("1 passed"), "{report}");
}

/// The error that every call gives.
fn refusal(desktop: &Desktop) -> Error {
    assert!(desktop.capabilities().is_empty());
    let first = desktop.windows().unwrap_err();
    for error in [
        desktop.monitors().unwrap_err(),
        desktop.screen().unwrap_err(),
        desktop
            .click(Point { x: 1, y: 1 }, Button::Left, 1, &[], None)
            .unwrap_err(),
        desktop.type_text("a", None, &|| false).unwrap_err(),
    ] {
        assert_eq!((error.kind, &error.remedy), (first.kind, &first.remedy));
    }
    first
}

/// An X server with no window manager.
struct BareServer {
    process: App,
    name: String,
}

impl BareServer {
    fn start(options: &[&str]) -> Self {
        let process =
            App::spawn(
                Command::new("Xvfb")
                    .args(options)
                    .args(["-displayfd", "1", "-noreset"]),
            );
        Self { name: format!(":{}", process.line()), process }
    }
}

impl Drop for BareServer {
    fn drop(&mut self) {
        self.process.signal(Signal::TERM);
        self.process.wait();
    }
}

#[test]
fn no_display() {
    if !is_child() {
        return pass_in_child("no_display", &[("DISPLAY", "")]);
    }
    let desktop = Desktop::detect();
    let error = refusal(&desktop);
    assert_eq!((desktop.session(), error.kind), ("none", ErrorKind::NoDisplay));
    assert!(error.remedy.unwrap().contains("adom-bridge --virtual-display"));
}

#[test]
fn wayland_with_xwayland() {
    if !is_child() {
        let rig = Rig::new();
        let (display, authority) = (rig.variable("DISPLAY"), rig.variable("XAUTHORITY"));
        for sign in [("WAYLAND_DISPLAY", "wayland-0"), ("XDG_SESSION_TYPE", "wayland")] {
            pass_in_child(
                "wayland_with_xwayland",
                &[sign, ("DISPLAY", &display), ("XAUTHORITY", &authority)],
            );
        }
        return;
    }
    let desktop = Desktop::detect();
    let error = refusal(&desktop);
    assert_eq!((desktop.session(), error.kind), ("wayland", ErrorKind::NoDisplay));
    assert!(error.message.contains("Wayland") && error.remedy.is_some());
}

#[test]
fn only_the_cookie_opens_a_virtual_display() {
    if !is_child() {
        let rig = Rig::new();
        let (display, authority) = (rig.variable("DISPLAY"), rig.variable("XAUTHORITY"));
        let test = "only_the_cookie_opens_a_virtual_display";
        pass_in_child(test, &[("DISPLAY", &display), ("XAUTHORITY", &authority)]);
        return pass_in_child(test, &[("DISPLAY", &display)]);
    }
    let desktop = Desktop::detect();
    match std::env::var_os("XAUTHORITY") {
        Some(_) => assert_eq!(
            desktop.capabilities(),
            ["windows", "screenshot", "window_screenshot", "input", "clipboard"]
        ),
        None => assert_eq!(refusal(&desktop).kind, ErrorKind::NoDisplay),
    }
}

#[test]
fn no_window_manager_and_no_shared_memory() {
    if !is_child() {
        let server = BareServer::start(&["-screen", "0", "641x480x24", "-extension", "MIT-SHM"]);
        return pass_in_child(
            "no_window_manager_and_no_shared_memory",
            &[("DISPLAY", &server.name)],
        );
    }
    let desktop = Desktop::detect();
    let open = |title, colour| {
        let arguments =
            ["-T", title, "-bg", colour, "-e", "sh", "-c", "exec cat >/proc/$PPID/fd/1"];
        (
            App::spawn(Command::new("xterm").env("LANG", "C.UTF-8").args(arguments)),
            find_window(&desktop, title),
        )
    };
    let (lower, window) = open("lower", "#c08040");
    let _upper = open("upper", "#000000");
    let titles = || {
        desktop
            .windows()
            .unwrap()
            .into_iter()
            .map(|window| window.title)
            .collect::<Vec<_>>()
    };
    assert_eq!(titles(), ["upper", "lower"]);

    desktop.type_text("Hi Ж\n", Some(window.id), &|| false).unwrap();
    assert_eq!(lower.line(), "Hi Ж");
    assert_eq!(titles(), ["lower", "upper"]);
    expect_colour(&desktop, window.rect.center(), [0xc0, 0x80, 0x40]);
}

#[test]
fn a_server_that_can_do_less() {
    if !is_child() {
        let server = BareServer::start(&["-screen", "0", "640x480x16", "-extension", "XTEST"]);
        return pass_in_child("a_server_that_can_do_less", &[("DISPLAY", &server.name)]);
    }
    let desktop = Desktop::detect();
    assert_eq!(desktop.capabilities(), ["windows", "clipboard"]);
    let error = desktop.screen().unwrap_err();
    assert!(error.kind == ErrorKind::Unsupported && error.message.contains("depth 16"), "{error}");
    let error = desktop
        .click(Point { x: 1, y: 1 }, Button::Left, 1, &[], None)
        .unwrap_err();
    assert!(error.kind == ErrorKind::Unsupported && error.message.contains("XTEST"), "{error}");
}

#[test]
fn a_display_that_comes_back() {
    if !is_child() {
        // Far above the numbers that other servers pick, so that none takes it while it is vacant.
        let name = format!(":{}", 20_000 + std::process::id() % 20_000);
        return pass_in_child("a_display_that_comes_back", &[("DISPLAY", &name)]);
    }
    let (desktop, name) = (Desktop::detect(), std::env::var("DISPLAY").unwrap());
    for width in [320, 640, 800] {
        let _server = BareServer::start(&[&name, "-screen", "0", &format!("{width}x200x24")]);
        assert_eq!(desktop.monitors().unwrap()[0].rect.w, width);
        assert_eq!(desktop.screen().unwrap().rect.w, width);
    }
    assert_eq!(refusal(&desktop).kind, ErrorKind::NoDisplay);
}

#[test]
fn a_missing_xvfb_is_named() {
    if !is_child() {
        return pass_in_child("a_missing_xvfb_is_named", &[("PATH", "/nonexistent")]);
    }
    assert!(
        VirtualDisplay::start(640, 480)
            .unwrap_err()
            .message
            .contains("package xvfb")
    );
}

#[test]
fn a_virtual_display_ends_on_drop() {
    let rig = Rig::new();
    let authority = rig.variable("XAUTHORITY");
    let (mut terminal, _) = rig.terminal("terminal");
    drop(rig);
    assert!(!Path::new(&authority).exists());
    terminal.wait();
}

#[test]
fn a_virtual_display_outlives_its_thread_but_not_its_process() {
    if is_child() {
        let rig = std::thread::spawn(Rig::new).join().unwrap();
        println!("\nready {} {}", rig.variable("DISPLAY"), rig.variable("XAUTHORITY"));
        return std::thread::sleep(std::time::Duration::from_secs(60));
    }
    let owner =
        App::spawn(&mut child("a_virtual_display_outlives_its_thread_but_not_its_process", &[]));
    let ready = eventually("the display", || owner.line().strip_prefix("ready ").map(String::from));
    let (display, authority) = ready.split_once(' ').unwrap();
    let mut spy = Command::new("xprop");
    let mut client = App::spawn(
        spy.args(["-root", "-spy"])
            .env("DISPLAY", display)
            .env("XAUTHORITY", authority),
    );
    client.line();

    owner.signal(Signal::KILL);
    client.wait();
    eventually("the cookie to go", || (!Path::new(authority).exists()).then_some(()));
}
