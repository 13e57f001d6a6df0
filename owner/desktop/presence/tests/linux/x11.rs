//! Tests of overlays on a virtual X display.
//!
//! A scene is all the captions and the agent's cursor that are to be drawn over the screen.

use std::fs;
use std::thread::sleep;
use std::time::{Duration, Instant};

use adom_platform::{Button, Desktop, Frame, Point, Rect, VirtualDisplay, Window};
use adom_protocol::presence::{Order, Scene, Tray, TrayState};

use crate::presence::{Presence, caption_and_cursor_scene, caption_scene, cursor_scene};
use crate::process::{Process, command, wait_for, wait_until};
use crate::screenshots::{count_pixels, has_caption, has_cursor, is_dark_grey, is_white};

/// The middle of the screen, where the caption is shown.
const MIDDLE: Point = Point { x: 400, y: 300 };

/// A black display of 800 by 600 pixels, with the process under test on it.
struct Rig {
    presence: Presence,
    desktop: Desktop,
    display: VirtualDisplay,
}

impl Rig {
    fn start() -> Self {
        let display = VirtualDisplay::start(800, 600).unwrap();
        let desktop = Desktop::on(&display);
        let presence = Presence::start(&display.env());
        Self { presence, desktop, display }
    }

    /// Opens a white window under the middle of the screen, which prints its button events.
    fn open_button_log(&self) -> (Process, Window) {
        let mut xev = command(&self.display.env(), &["stdbuf", "-oL", "xev"]);
        xev.args(["-name", "log", "-geometry", "600x400+100+100", "-event", "button"]);
        let process = Process::spawn(&mut xev);

        let window = wait_for("the focus", || {
            let windows = self.desktop.windows().unwrap();
            windows.into_iter().find(|window| window.focused)
        });
        (process, window)
    }

    fn screenshot(&self) -> Frame {
        self.desktop.screen().unwrap()
    }
}

fn is_white_at(frame: &Frame, x: i32, y: i32) -> bool {
    count_pixels(frame, Rect { x, y, w: 1, h: 1 }, is_white) == 1
}

/// Returns the kernel's counts of how often each thread of a process has been switched out.
fn context_switches(pid: u32) -> Vec<String> {
    let mut counts = Vec::new();
    for thread in fs::read_dir(format!("/proc/{pid}/task")).unwrap() {
        // A thread may end while it is being listed.
        let Ok(thread) = thread else { continue };
        let Ok(status) = fs::read_to_string(thread.path().join("status")) else { continue };
        let lines = status.lines().filter(|line| line.contains("ctxt_switches"));
        counts.extend(lines.map(String::from));
    }
    counts
}

#[test]
fn a_caption_shows_but_takes_neither_click_nor_focus() {
    let rig = Rig::start();
    let desktop = &rig.desktop;
    let (log, window) = rig.open_button_log();
    rig.presence
        .show(caption_and_cursor_scene(MIDDLE.x + 60, MIDDLE.y))
        .unwrap();
    assert!(has_caption(&rig.screenshot(), MIDDLE.x, MIDDLE.y));

    // The overlays are not listed as windows or as popups, and do not show in a window's capture.
    assert_eq!(desktop.windows().unwrap(), std::slice::from_ref(&window));
    assert_eq!(desktop.popups(window.id).unwrap(), []);
    let capture = desktop.capture_window(window.id).unwrap();
    let under_caption = Rect { x: 300, y: 280, w: 200, h: 40 };
    assert_eq!(count_pixels(&capture, under_caption, is_dark_grey), 0);

    // This is just inside the arrow, whose tip is 60 pixels to the right of the middle.
    let on_cursor = Point { x: MIDDLE.x + 64, y: MIDDLE.y + 8 };
    for point in [MIDDLE, on_cursor] {
        assert_eq!(desktop.window_at(point).unwrap(), Some(window.id));
        let count = 1;
        let modifiers = [];
        let aimed_at = Some(window.id);
        desktop
            .click(point, Button::Left, count, &modifiers, aimed_at)
            .unwrap();
        log.await_line_containing("ButtonPress");
    }
    assert_eq!(desktop.focused().unwrap(), Some(window.id));

    rig.presence.show(Scene::default()).unwrap();
    wait_until("the caption to go", || !has_caption(&rig.screenshot(), MIDDLE.x, MIDDLE.y));
    rig.presence.finish();
}

#[test]
fn a_caption_rises_above_a_new_window_and_has_round_corners() {
    let rig = Rig::start();
    rig.presence.show(caption_scene()).unwrap();
    let _log = rig.open_button_log();
    let frame = wait_for("the caption on top", || {
        let frame = rig.screenshot();
        let shows_window = is_white_at(&frame, 200, 400);
        let shows_caption = has_caption(&frame, MIDDLE.x, MIDDLE.y);
        if shows_window && shows_caption {
            Some(frame)
        } else {
            None
        }
    });

    // Each search starts on the white window, and stops at the caption's edge.
    let left = (200..MIDDLE.x).find(|&x| !is_white_at(&frame, x, MIDDLE.y)).unwrap();
    let top = (200..MIDDLE.y).find(|&y| !is_white_at(&frame, MIDDLE.x, y)).unwrap();
    // The white window shows through the corner of the caption's bounding box.
    let corner = Rect { x: left, y: top, w: 3, h: 3 };
    assert_eq!(count_pixels(&frame, corner, is_white), 3 * 3);
}

#[test]
fn nothing_is_drawn_where_it_is_to_keep_clear() {
    let rig = Rig::start();
    let clear = Rect { x: 400, y: 200, w: 300, h: 200 };
    let lit_pixels = |frame| count_pixels(frame, clear, |colour| colour != [0; 3]);
    let before = rig.screenshot();

    let keep_clear = vec![[clear.x, clear.y, clear.w as i32, clear.h as i32]];
    rig.presence
        .show(Scene { keep_clear, ..caption_and_cursor_scene(450, 250) })
        .unwrap();
    let after = rig.screenshot();
    // The caption's left half is still drawn. Its right half and the cursor are in the clear area.
    assert!(has_caption(&after, 340, MIDDLE.y));
    assert_eq!(lit_pixels(&after), lit_pixels(&before));
}

#[test]
fn the_cursor_has_arrived_when_its_order_is_done() {
    let rig = Rig::start();
    rig.presence.show(cursor_scene(100, 100)).unwrap();
    assert!(has_cursor(&rig.screenshot(), 100, 100));

    let start = Instant::now();
    rig.presence.show(cursor_scene(600, 400)).unwrap();
    let glide_time = Duration::from_millis(250);
    assert!(start.elapsed() >= glide_time);
    let frame = rig.screenshot();
    assert!(has_cursor(&frame, 600, 400));
    assert!(!has_cursor(&frame, 100, 100));
}

#[test]
fn nothing_wakes_the_process_while_it_is_idle() {
    let rig = Rig::start();
    rig.presence
        .send(&Order::Tray(Tray { state: TrayState::Idle, status: String::new() }));
    let _has_tray = rig.presence.next_report();
    rig.presence.show(caption_scene()).unwrap();

    let pid = rig.presence.process.pid();
    wait_until("the process to stay asleep", || {
        let before = context_switches(pid);
        // This is long enough to catch a timer that fires once a second.
        sleep(Duration::from_millis(1200));
        context_switches(pid) == before
    });
}

#[test]
fn with_no_desktop_each_order_fails_by_itself() {
    let presence = Presence::start(&[]);
    // A line that cannot be read gets no report, and does not stop the orders after it.
    presence.process.write_line("not an order");

    let failure = presence.show(caption_scene()).unwrap_err();
    assert!(failure.contains("DISPLAY is not set"), "{failure}");
    let failure = presence.notify(1, "", &[]).unwrap_err();
    assert!(failure.contains("session bus"), "{failure}");

    presence.show(Scene::default()).unwrap();
    presence.finish();
}
