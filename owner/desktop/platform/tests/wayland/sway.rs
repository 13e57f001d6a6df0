//! Headless sway, by the wlroots protocols.

use std::os::unix::process::CommandExt;

use adom_platform::{Button, ClipKind, Desktop, ErrorKind, Point, Rect, Window};

use crate::rig::{Process, command, eventually, expect_colour, folder, in_session, run};
use crate::terminal::Terminal;

const SESSION: &[(&str, &str)] = &[("WAYLAND_DISPLAY", "wayland-1")];
const NOBODY: u32 = 65534;
const ORANGE: &str = "c08040";
const BLUE: &str = "2040a0";

fn start_sway(desktop: &Desktop, outputs: &[&str]) -> Process {
    let mut config = String::from("xwayland disable\nswaybg_command -\ninput * xkb_layout de\n");
    for (settings, number) in outputs.iter().zip(1..) {
        config += &format!("output HEADLESS-{number} {settings}\n");
    }
    std::fs::write("config", config).unwrap();
    let mut sway = command(&["sway", "-c", "config"]);
    sway.env("WLR_BACKENDS", "headless")
        .env("WLR_RENDERER", "pixman")
        .env_remove("WAYLAND_DISPLAY");
    sway.env("WLR_HEADLESS_OUTPUTS", outputs.len().to_string());
    // sway refuses to run as root.
    if rustix::process::getuid().is_root() {
        for path in [folder(), folder().join("config")] {
            std::os::unix::fs::chown(path, Some(NOBODY), Some(NOBODY)).unwrap();
        }
        sway.uid(NOBODY).gid(NOBODY);
    }
    let process = Process::spawn(&mut sway);
    eventually("sway", || {
        desktop
            .monitors()
            .ok()
            .filter(|monitors| monitors.len() == outputs.len())
    });
    process
}

fn window(desktop: &Desktop, title: &str) -> Window {
    eventually(title, || {
        desktop
            .windows()
            .unwrap()
            .into_iter()
            .find(|window| window.title == title)
    })
}

/// Returns once its window has its place and is drawn there.
fn open(desktop: &Desktop, title: &str, colour: &str) -> (Terminal, Window) {
    let terminal = Terminal::open(title, colour, &[]);
    expect_colour(desktop, window(desktop, title).rect.center(), colour);
    (terminal, window(desktop, title))
}

fn inside(rect: Rect, x: i32, y: i32) -> Point {
    Point { x: rect.x + x, y: rect.y + y }
}

#[test]
fn input_reaches_the_window_that_it_is_aimed_at() {
    in_session(SESSION, || {
        let desktop = Desktop::detect();
        let _sway = start_sway(&desktop, &["resolution 800x600"]);
        assert_eq!(desktop.capabilities(), ["windows", "screenshot", "input", "clipboard"]);
        let (left, _) = open(&desktop, "left", ORANGE);
        let (right, right_window) = open(&desktop, "right", BLUE);
        let left_window = window(&desktop, "left");
        assert_eq!((left_window.app.as_str(), left_window.pid), ("foot", Some(left.process.pid())));
        assert!(right_window.focused && !left_window.focused);
        right.await_devices(&desktop, right_window.rect.center());
        left.await_devices(&desktop, left_window.rect.center());

        // More different characters than one keymap holds.
        let text: String = "y:z#@Ж中😀".chars().chain(' '..='~').chain('一'..='乯').collect();
        desktop
            .type_text(&format!("{text}\t\n"), Some(right_window.id), &|| false)
            .unwrap();
        right.expect(&format!("{text}\t\r"));

        let target = inside(left_window.rect, 31, 47);
        let miss = desktop
            .click(target, Button::Left, 1, &[], Some(right_window.id))
            .unwrap_err();
        assert_eq!(miss.kind, ErrorKind::Covered);
        desktop
            .click(target, Button::Right, 1, &[], Some(left_window.id))
            .unwrap();
        left.expect_click(2, 31, 47);

        drop(right);
        eventually("the window to go", || (desktop.windows().unwrap().len() == 1).then_some(()));
        let gone = desktop.type_text("a", Some(right_window.id), &|| false).unwrap_err();
        assert_eq!(gone.kind, ErrorKind::WindowGone);
    });
}

#[test]
fn monitors_of_different_scales_keep_their_own_pixels() {
    in_session(SESSION, || {
        let desktop = Desktop::detect();
        let outputs =
            ["resolution 800x600 scale 2 position 500 0", "resolution 500x400 position 0 0"];
        let _sway = start_sway(&desktop, &outputs);
        let monitors: Vec<_> = desktop
            .monitors()
            .unwrap()
            .iter()
            .map(|m| (m.rect, m.scale))
            .collect();
        assert!(monitors.contains(&(Rect { x: 1000, y: 0, w: 800, h: 600 }, 2.0)), "{monitors:?}");
        assert!(monitors.contains(&(Rect { x: 0, y: 0, w: 500, h: 400 }, 1.0)), "{monitors:?}");
        assert_eq!(desktop.screen().unwrap().rect, Rect { x: 0, y: 0, w: 1800, h: 600 });

        desktop
            .click(Point { x: 1700, y: 100 }, Button::Left, 1, &[], None)
            .unwrap();
        let (terminal, Window { rect, id, .. }) = open(&desktop, "sharp", ORANGE);
        assert!(rect.x >= 1000 && rect.w > 700, "{rect:?}");
        expect_colour(&desktop, inside(rect, rect.w as i32 - 1, rect.h as i32 - 1), ORANGE);
        terminal.await_devices(&desktop, rect.center());
        desktop
            .click(inside(rect, 200, 100), Button::Left, 1, &[], Some(id))
            .unwrap();
        terminal.expect_click(0, 200, 100);
    });
}

#[test]
fn a_restarted_compositor_with_a_turned_monitor_is_seen_upright() {
    in_session(SESSION, || {
        let desktop = Desktop::detect();
        for transform in ["90", "270", "flipped-90"] {
            let _sway =
                start_sway(&desktop, &[&format!("resolution 600x400 transform {transform}")]);
            let (terminal, Window { rect, .. }) = open(&desktop, transform, ORANGE);
            assert_eq!(desktop.screen().unwrap().rect, Rect { x: 0, y: 0, w: 400, h: 600 });
            terminal.await_devices(&desktop, rect.center());
            // The text cursor marks the corner in which the terminal begins.
            expect_colour(&desktop, inside(rect, 2, 4), "dcdccc");
        }
        assert_eq!(desktop.screen().unwrap_err().kind, ErrorKind::NoDisplay);
        assert!(desktop.capabilities().is_empty());
    });
}

#[test]
fn the_clipboard_is_shared_with_other_programs() {
    in_session(SESSION, || {
        let desktop = Desktop::detect();
        let _sway = start_sway(&desktop, &["resolution 800x600"]);
        assert_eq!(desktop.read_clipboard(ClipKind::Text), Ok(None));
        let large: Vec<u8> = (0..=255).cycle().take(3 << 20).collect();
        desktop.write_clipboard(ClipKind::Png, large.clone()).unwrap();
        assert!(run(&["wl-paste", "--type", "image/png"]) == large);
        let _owner = Process::spawn(&mut command(&["wl-copy", "--foreground", "10 kΩ"]));
        assert_eq!(
            eventually("the text", || desktop.read_clipboard(ClipKind::Text).unwrap()),
            "10 kΩ".as_bytes()
        );
    });
}
