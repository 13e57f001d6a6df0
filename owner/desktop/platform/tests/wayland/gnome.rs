//! Headless mutter, through the real portal and its consent dialog.

use std::os::unix::net::UnixStream;

use adom_platform::{Button, Desktop, ErrorKind, Point, Rect};
use zbus::blocking::Connection;
use zbus::blocking::fdo::DBusProxy;

use crate::dialog::Dialog;
use crate::rig::{Process, command, eventually, expect_colour, folder, in_session};
use crate::terminal::Terminal;

const SESSION: &[(&str, &str)] = &[
    ("WAYLAND_DISPLAY", "wayland-0"),
    ("XDG_CURRENT_DESKTOP", "GNOME"),
    ("XDG_SESSION_TYPE", "wayland"),
    ("GSETTINGS_BACKEND", "memory"),
    ("GSK_RENDERER", "cairo"),
];
const ORANGE: &str = "c08040";

fn serve(words: &[&str], socket: &str) -> Process {
    let process = Process::spawn(&mut command(words));
    eventually(socket, || UnixStream::connect(folder().join(socket)).ok());
    process
}

fn start_gnome() -> Vec<Process> {
    let bus = |variable| {
        serve(
            &["dbus-daemon", "--session", "--address", &std::env::var(variable).unwrap()],
            variable,
        )
    };
    let processes = vec![
        bus("DBUS_SESSION_BUS_ADDRESS"),
        bus("DBUS_SYSTEM_BUS_ADDRESS"),
        serve(&["pipewire"], "pipewire-0"),
        Process::spawn(&mut command(&["wireplumber"])),
        serve(
            &["mutter", "--headless", "--wayland", "--no-x11", "--virtual-monitor", "800x600"],
            "wayland-0",
        ),
    ];
    let broker = DBusProxy::new(&Connection::session().unwrap()).unwrap();
    for name in ["org.gnome.Mutter.RemoteDesktop", "org.gnome.Mutter.ScreenCast"] {
        eventually(name, || broker.get_name_owner(name.try_into().unwrap()).ok());
    }
    processes
}

#[test]
fn the_portal_sees_clicks_and_types_once_the_owner_agrees() {
    let is_free = |number: &u32| !std::path::Path::new(&format!("/tmp/.X{number}-lock")).exists();
    let display = format!(":{}", (500..).find(is_free).unwrap());
    in_session(&[SESSION, &[("DISPLAY", &display)]].concat(), || {
        let _gnome = start_gnome();
        // Its screen answers, and shows nothing of the desktop.
        let display = std::env::var("DISPLAY").unwrap();
        let _xwayland = Process::spawn(&mut command(&["Xwayland", &display, "-rootless"]));
        eventually("Xwayland", || {
            UnixStream::connect(format!("/tmp/.X11-unix/X{}", &display[1..])).ok()
        });
        let (desktop, dialog) = (Desktop::detect(), Dialog::connect());
        eventually("the portal", || {
            (desktop.capabilities() == ["screenshot", "input"]).then_some(())
        });
        let whole = Rect { x: 0, y: 0, w: 800, h: 600 };
        assert_eq!(desktop.monitors().unwrap()[0].rect, whole);
        assert_eq!(desktop.windows().unwrap_err().kind, ErrorKind::Unsupported);

        std::thread::scope(|scope| {
            scope.spawn(|| dialog.refuse());
            let refusal = desktop.screen().unwrap_err();
            assert!(
                refusal.kind == ErrorKind::NotAllowed && refusal.message.contains("refused"),
                "{refusal}"
            );
        });
        std::thread::scope(|scope| {
            scope.spawn(|| dialog.allow());
            assert_eq!(desktop.screen().unwrap().rect, whole);
        });

        let terminal = Terminal::open("terminal", ORANGE, &["--fullscreen"]);
        expect_colour(&desktop, Point { x: 799, y: 599 }, ORANGE);
        terminal.await_devices(&desktop, whole.center());
        desktop
            .click(Point { x: 123, y: 234 }, Button::Right, 1, &[], None)
            .unwrap();
        terminal.expect_click(2, 123, 234);

        let refusal = desktop.type_text("y:z#@Ж中😀", None, &|| false).unwrap_err();
        assert!(
            refusal.kind == ErrorKind::Untypeable && refusal.message.contains("'Ж'; typed 0"),
            "{refusal}"
        );
        let text: String = "y:z#@".chars().chain(' '..='~').collect();
        desktop.type_text(&format!("{text}\t\n"), None, &|| false).unwrap();
        terminal.expect(&format!("{text}\t\r"));
    });
}
