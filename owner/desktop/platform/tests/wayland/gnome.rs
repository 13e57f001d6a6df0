//! Tests on GNOME's compositor, mutter, through the real portal and its consent dialog.

use std::os::unix::net::UnixStream;
use std::path::Path;
use std::thread;

use adom_platform::{Button, Capability, Desktop, ErrorKind, Point, Rect};
use rustix::process::{Pid, Signal, kill_process};
use zbus::blocking::Connection;
use zbus::blocking::fdo::DBusProxy;

use crate::dialog::ConsentDialog;
use crate::session::{BUS_VARIABLES, folder, in_session};
use crate::support::{
    ANY_WINDOW, NO_MODIFIERS, ONCE, Process, Rgb, command, expect_colour, never_stop, wait_until,
};
use crate::terminal::Terminal;

const WHOLE_SCREEN: Rect = Rect { x: 0, y: 0, w: 800, h: 600 };
const ORANGE: Rgb = [0xc0, 0x80, 0x40];

/// Starts a server, and waits until it listens on its socket.
fn start_server(arguments: &[&str], socket: &Path) -> Process {
    let process = Process::spawn(&mut command(arguments));
    wait_until(arguments[0], || UnixStream::connect(socket).is_ok());
    process
}

/// Starts mutter with no monitor attached, and the services that the portal needs.
fn start_gnome() -> Vec<Process> {
    let mut processes = Vec::new();
    // The session bus and the system bus each get a server.
    for variable in BUS_VARIABLES {
        let address = std::env::var(variable).unwrap();
        let dbus = ["dbus-daemon", "--session", "--address", &address];
        // `in_session` names each bus's socket after its variable.
        let socket = folder().join(variable);
        processes.push(start_server(&dbus, &socket));
    }
    // PipeWire carries the portal's pictures, and WirePlumber connects its streams.
    processes.push(start_server(&["pipewire"], &folder().join("pipewire-0")));
    processes.push(Process::spawn(&mut command(&["wireplumber"])));
    let mutter = ["mutter", "--headless", "--wayland", "--no-x11", "--virtual-monitor", "800x600"];
    processes.push(start_server(&mutter, &folder().join("wayland-0")));

    let bus = DBusProxy::new(&Connection::session().unwrap()).unwrap();
    for name in ["org.gnome.Mutter.RemoteDesktop", "org.gnome.Mutter.ScreenCast"] {
        wait_until(name, || bus.name_has_owner(name.try_into().unwrap()).unwrap());
    }
    processes
}

/// Starts XWayland. Its screen shows nothing of the desktop, so an adapter that wrongly used X11
/// would fail the test.
fn start_xwayland() -> Process {
    let display = std::env::var("DISPLAY").unwrap();
    // The socket of display `:500` is `/tmp/.X11-unix/X500`.
    let socket = display.replace(':', "/tmp/.X11-unix/X");
    start_server(&["Xwayland", &display, "-rootless"], Path::new(&socket))
}

fn free_x_display() -> String {
    let is_free = |number: &u32| !Path::new(&format!("/tmp/.X{number}-lock")).exists();
    // Servers that pick their own number start from 0, and do not get this far.
    let number = (500..).find(is_free).unwrap();
    format!(":{number}")
}

fn check_refusal_and_then_consent(desktop: &Desktop, dialog: &ConsentDialog) {
    thread::scope(|scope| {
        scope.spawn(|| dialog.refuse());
        let error = desktop.screen().unwrap_err();
        assert_eq!(error.kind, ErrorKind::NotAllowed, "{error}");
        assert!(error.message.contains("refused"), "{error}");
    });
    thread::scope(|scope| {
        scope.spawn(|| dialog.allow());
        assert_eq!(desktop.screen().unwrap().rect, WHOLE_SCREEN);
    });
}

fn check_typing(desktop: &Desktop, terminal: &Terminal) {
    // The portal types only what the layout has. It refuses the whole text, and names 'Ж' as the
    // first character that the layout lacks.
    let error = desktop.type_text("y:z#@Ж中😀", ANY_WINDOW, &never_stop).unwrap_err();
    assert_eq!(error.kind, ErrorKind::Untypeable, "{error}");
    assert!(error.message.contains("'Ж'; typed 0"), "{error}");

    let text: String = "y:z#@".chars().chain(' '..='~').collect();
    desktop
        .type_text(&format!("{text}\t\n"), ANY_WINDOW, &never_stop)
        .unwrap();
    // A terminal reports Return as a carriage return.
    terminal.expect(&format!("{text}\t\r"));
}

/// Ends the portal, and checks that the next call asks the owner for a new session.
fn check_recovery_from_a_crash(desktop: &Desktop, dialog: &ConsentDialog) {
    let bus = DBusProxy::new(&Connection::session().unwrap()).unwrap();
    let portal = || "org.freedesktop.portal.Desktop".try_into().unwrap();
    let pid = bus.get_connection_unix_process_id(portal()).unwrap();
    kill_process(Pid::from_raw(pid.cast_signed()).unwrap(), Signal::KILL).unwrap();
    wait_until("the portal to end", || !bus.name_has_owner(portal()).unwrap());

    thread::scope(|scope| {
        scope.spawn(|| dialog.allow());
        // A call that races with the news of the crash may still fail.
        wait_until("a new session", || desktop.screen().is_ok());
    });
}

#[test]
fn the_portal_sees_clicks_and_types_once_the_owner_agrees() {
    let x_display = free_x_display();
    let variables = [
        ("WAYLAND_DISPLAY", "wayland-0"),
        ("DISPLAY", &x_display),
        ("XDG_CURRENT_DESKTOP", "GNOME"),
        ("XDG_SESSION_TYPE", "wayland"),
        // Settings stay in memory, and the dialog is drawn without a graphics card.
        ("GSETTINGS_BACKEND", "memory"),
        ("GSK_RENDERER", "cairo"),
    ];
    in_session(&variables, || {
        let _gnome = start_gnome();
        let _xwayland = start_xwayland();
        let desktop = Desktop::detect();
        let dialog = ConsentDialog::connect();
        wait_until("the portal", || {
            desktop.capabilities() == [Capability::Screenshot, Capability::Input]
        });
        assert_eq!(desktop.monitors().unwrap()[0].rect, WHOLE_SCREEN);
        assert_eq!(desktop.windows().unwrap_err().kind, ErrorKind::Unsupported);

        check_refusal_and_then_consent(&desktop, &dialog);

        let terminal = Terminal::open("terminal", ORANGE, &["--fullscreen"]);
        // The screen's last pixel turns orange once the terminal fills the screen.
        let last_pixel = Point { x: WHOLE_SCREEN.w as i32 - 1, y: WHOLE_SCREEN.h as i32 - 1 };
        expect_colour(&desktop, last_pixel, ORANGE);
        terminal.await_pointer_and_keyboard(&desktop, WHOLE_SCREEN.center());
        desktop
            .click(Point { x: 123, y: 234 }, Button::Right, ONCE, NO_MODIFIERS, ANY_WINDOW)
            .unwrap();
        terminal.expect_click(Button::Right, 123, 234);

        check_typing(&desktop, &terminal);
        check_recovery_from_a_crash(&desktop, &dialog);
    });
}
