//! Tests on sway with no monitor attached, through the wlroots protocols and its control socket.

use std::os::unix::fs::chown;
use std::os::unix::process::CommandExt;

use adom_platform::{
    Button, Capability, ClipboardKind, Desktop, ErrorKind, Point, Rect, Window, WindowChange,
};

use crate::session::{folder, in_session};
use crate::support::{
    ANY_WINDOW, NO_MODIFIERS, ONCE, Process, Rgb, command, expect_colour, find_window, never_stop,
    wait_for, wait_until,
};
use crate::terminal::Terminal;

/// The session's environment. `wayland-1` is the name that sway gives to its socket.
const VARIABLES: &[(&str, &str)] = &[("WAYLAND_DISPLAY", "wayland-1")];
/// The user and group called nobody.
const NOBODY: u32 = 65534;
const ORANGE: Rgb = [0xc0, 0x80, 0x40];
const BLUE: Rgb = [0x20, 0x40, 0xa0];
/// The colour in which the terminal, foot, draws its cursor.
const TEXT_CURSOR: Rgb = [0xdc, 0xdc, 0xcc];

/// Starts sway with a German layout, and a monitor for each of these settings.
fn start_sway(desktop: &Desktop, monitors: &[&str]) -> Process {
    // `swaybg_command -` turns off the program that draws the wallpaper.
    let mut config = String::from("xwayland disable\nswaybg_command -\ninput * xkb_layout de\n");
    for (index, settings) in monitors.iter().enumerate() {
        config += &format!("output HEADLESS-{} {settings}\n", index + 1);
    }
    let config_path = folder().join("config");
    std::fs::write(&config_path, config).unwrap();

    let mut sway = command(&["sway", "-c", "config"]);
    sway.env("WLR_BACKENDS", "headless").env("WLR_RENDERER", "pixman");
    sway.env("WLR_HEADLESS_OUTPUTS", monitors.len().to_string());
    sway.env_remove("WAYLAND_DISPLAY");
    // sway refuses to run as root.
    if rustix::process::getuid().is_root() {
        chown(folder(), Some(NOBODY), Some(NOBODY)).unwrap();
        chown(config_path, Some(NOBODY), Some(NOBODY)).unwrap();
        sway.uid(NOBODY).gid(NOBODY);
    }

    let process = Process::spawn(&mut sway);
    wait_until("sway", || desktop.monitors().is_ok_and(|found| found.len() == monitors.len()));
    process
}

/// Opens a terminal, and returns once its window has its place and is drawn there.
fn open_terminal(desktop: &Desktop, title: &str, background: Rgb) -> (Terminal, Window) {
    let no_options = [];
    let terminal = Terminal::open(title, background, &no_options);
    expect_colour(desktop, find_window(desktop, title).rect.center(), background);
    // sway may have moved the window since it was first listed, so it is looked up again.
    (terminal, find_window(desktop, title))
}

/// Returns the point that lies `x` and `y` pixels from a window's top left corner.
fn point_in(window: &Window, x: i32, y: i32) -> Point {
    Point { x: window.rect.x + x, y: window.rect.y + y }
}

#[test]
fn input_reaches_the_window_that_it_is_aimed_at() {
    in_session(VARIABLES, || {
        let desktop = Desktop::detect();
        let _sway = start_sway(&desktop, &["resolution 800x600"]);
        assert_eq!(
            desktop.capabilities(),
            [Capability::Windows, Capability::Screenshot, Capability::Input, Capability::Clipboard]
        );

        let (left, _) = open_terminal(&desktop, "left", ORANGE);
        let (right, right_window) = open_terminal(&desktop, "right", BLUE);
        // sway tiles its windows, so opening the right one has resized the left one.
        let left_window = find_window(&desktop, "left");
        assert_eq!(left_window.app, "foot");
        assert_eq!(left_window.pid, Some(left.process.pid()));
        assert!(right_window.focused && !left_window.focused);
        // Each terminal is clicked and typed into until it hears the new virtual devices.
        right.await_pointer_and_keyboard(&desktop, right_window.rect.center());
        left.await_pointer_and_keyboard(&desktop, left_window.rect.center());

        // A keymap holds 47 characters beyond ASCII, so typing these takes several keymaps.
        let chinese = ('一'..).take(112);
        let text: String = "y:z#@Ж中😀".chars().chain(' '..='~').chain(chinese).collect();
        desktop
            .type_text(&format!("{text}\t\n"), Some(right_window.id), &never_stop)
            .unwrap();
        // A terminal reports Return as a carriage return.
        right.expect(&format!("{text}\t\r"));

        let on_left = point_in(&left_window, 31, 47);
        // The first click names the wrong window, and the second the one that is at the point.
        let missed =
            desktop.click(on_left, Button::Left, ONCE, NO_MODIFIERS, Some(right_window.id));
        assert_eq!(missed.unwrap_err().kind, ErrorKind::Covered);
        desktop
            .click(on_left, Button::Right, ONCE, NO_MODIFIERS, Some(left_window.id))
            .unwrap();
        left.expect_click(Button::Right, 31, 47);

        // Dropping a terminal kills it, which closes its window.
        drop(right);
        wait_until("the window to close", || desktop.windows().unwrap().len() == 1);
        let error = desktop
            .type_text("a", Some(right_window.id), &never_stop)
            .unwrap_err();
        assert_eq!(error.kind, ErrorKind::WindowGone);
    });
}

#[test]
fn a_window_is_placed_minimized_shown_and_closed() {
    in_session(VARIABLES, || {
        let desktop = Desktop::detect();
        let _sway = start_sway(&desktop, &["resolution 800x600"]);
        let (_terminal, window) = open_terminal(&desktop, "terminal", ORANGE);
        // This makes a change, and returns the window as it is afterwards.
        let apply = |change| {
            desktop.change_window(window.id, &change).unwrap();
            find_window(&desktop, "terminal")
        };

        let bounds = Rect { x: 100, y: 120, w: 400, h: 300 };
        assert_eq!(apply(WindowChange::Bounds(bounds)).rect, bounds);
        assert!(apply(WindowChange::Minimize).minimized);
        assert_eq!(desktop.capture_window(window.id).unwrap_err().kind, ErrorKind::Covered);
        assert!(!apply(WindowChange::Show).minimized);

        desktop.change_window(window.id, &WindowChange::Close).unwrap();
        wait_until("the window to close", || desktop.windows().unwrap().is_empty());
    });
}

#[test]
fn monitors_of_different_scales_keep_their_own_pixels() {
    in_session(VARIABLES, || {
        let desktop = Desktop::detect();
        let dense = "resolution 800x600 scale 2 position 500 0";
        let plain = "resolution 500x400 position 0 0";
        let _sway = start_sway(&desktop, &[dense, plain]);

        let monitors = desktop.monitors().unwrap();
        let has_monitor = |rect, scale| {
            monitors
                .iter()
                .any(|monitor| monitor.rect == rect && monitor.scale == scale)
        };
        // A monitor's corner in pixels is sway's position (500) times the greatest scale (2).
        assert!(has_monitor(Rect { x: 1000, y: 0, w: 800, h: 600 }, 2.0), "{monitors:?}");
        assert!(has_monitor(Rect { x: 0, y: 0, w: 500, h: 400 }, 1.0), "{monitors:?}");
        assert_eq!(desktop.screen().unwrap().rect, Rect { x: 0, y: 0, w: 1800, h: 600 });

        // A click on the dense monitor makes the next window open there.
        desktop
            .click(Point { x: 1700, y: 100 }, Button::Left, ONCE, NO_MODIFIERS, ANY_WINDOW)
            .unwrap();
        let (terminal, window) = open_terminal(&desktop, "dense", ORANGE);
        // The window nearly fills the dense monitor, which begins at 1000 and is 800 wide.
        assert!(window.rect.x >= 1000 && window.rect.w > 700, "{window:?}");
        let last_pixel = point_in(&window, window.rect.w as i32 - 1, window.rect.h as i32 - 1);
        expect_colour(&desktop, last_pixel, ORANGE);

        terminal.await_pointer_and_keyboard(&desktop, window.rect.center());
        desktop
            .click(point_in(&window, 200, 100), Button::Left, ONCE, NO_MODIFIERS, Some(window.id))
            .unwrap();
        terminal.expect_click(Button::Left, 200, 100);
    });
}

#[test]
fn a_restarted_compositor_with_a_turned_monitor_is_seen_upright() {
    in_session(VARIABLES, || {
        let desktop = Desktop::detect();
        // Each round starts a new sway, which ends with the round.
        for transform in ["90", "270", "flipped-90"] {
            let monitor = format!("resolution 600x400 transform {transform}");
            let _sway = start_sway(&desktop, &[&monitor]);
            let (terminal, window) = open_terminal(&desktop, transform, ORANGE);
            assert_eq!(desktop.screen().unwrap().rect, Rect { x: 0, y: 0, w: 400, h: 600 });

            terminal.await_pointer_and_keyboard(&desktop, window.rect.center());
            // The text cursor marks the corner in which the terminal begins.
            expect_colour(&desktop, point_in(&window, 2, 4), TEXT_CURSOR);
        }

        // The last sway has ended too.
        assert_eq!(desktop.screen().unwrap_err().kind, ErrorKind::NoDisplay);
        assert!(desktop.capabilities().is_empty());
    });
}

#[test]
fn the_clipboard_is_shared_with_other_programs() {
    in_session(VARIABLES, || {
        let desktop = Desktop::detect();
        let _sway = start_sway(&desktop, &["resolution 800x600"]);
        assert_eq!(desktop.read_clipboard(ClipboardKind::Text), Ok(None));

        let mebibyte = 1 << 20;
        let large: Vec<u8> = (0..=255).cycle().take(3 * mebibyte).collect();
        desktop.write_clipboard(ClipboardKind::Png, large.clone()).unwrap();
        let pasted = command(&["wl-paste", "--type", "image/png"]).output().unwrap();
        assert!(pasted.status.success(), "{}", String::from_utf8_lossy(&pasted.stderr));
        assert!(pasted.stdout == large, "the pasted content differs");

        let _owner = Process::spawn(&mut command(&["wl-copy", "--foreground", "10 kΩ"]));
        let text = wait_for("the text", || desktop.read_clipboard(ClipboardKind::Text).unwrap());
        assert_eq!(text, "10 kΩ".as_bytes());
    });
}
