//! Overlays on a virtual X display.

use std::time::{Duration, Instant};

use adom_platform::{Button, Desktop, Point, VirtualDisplay, Window};
use adom_protocol::presence::{Mood, Order, Scene, Tray};

use crate::rig::*;

const MIDDLE: Point = Point { x: 400, y: 300 };

fn start() -> (VirtualDisplay, Desktop, Presence) {
    let display = VirtualDisplay::start(800, 600).unwrap();
    let (desktop, presence) = (Desktop::on(&display), Presence::start(&display.env()));
    (display, desktop, presence)
}

/// A white window under the middle of the screen, which prints its button events.
fn open(display: &VirtualDisplay, desktop: &Desktop) -> (Process, Window) {
    let words = [
        "stdbuf",
        "-oL",
        "xev",
        "-name",
        "log",
        "-geometry",
        "600x400+100+100",
        "-event",
        "button",
    ];
    let process = Process::spawn(&mut command(&display.env(), &words));
    (
        process,
        eventually("the focus", || {
            desktop.windows().unwrap().into_iter().find(|window| window.focused)
        }),
    )
}

#[test]
fn a_caption_shows_but_takes_neither_click_nor_focus() {
    let (display, desktop, presence) = start();
    let (log, window) = open(&display, &desktop);
    presence.show(Scene {
        cursor: cursor(MIDDLE.x + 60, MIDDLE.y).cursor,
        ..caption("Routing the board")
    });
    assert!(has_caption(&desktop.screen().unwrap(), MIDDLE.x, MIDDLE.y));

    assert_eq!(desktop.windows().unwrap(), std::slice::from_ref(&window));
    assert_eq!(desktop.popups(window.id).unwrap(), []);
    assert_eq!(
        count(&desktop.capture_window(window.id).unwrap(), [300, 280, 200, 40], is_charcoal),
        0
    );
    for at in [MIDDLE, Point { x: MIDDLE.x + 64, y: MIDDLE.y + 8 }] {
        assert_eq!(desktop.window_at(at).unwrap(), Some(window.id));
        desktop.click(at, Button::Left, 1, &[], Some(window.id)).unwrap();
        while !log.line().starts_with("ButtonPress") {}
    }
    assert_eq!(desktop.focused().unwrap(), Some(window.id));

    presence.show(Scene::default());
    eventually("the caption to go", || {
        (!has_caption(&desktop.screen().unwrap(), MIDDLE.x, MIDDLE.y)).then_some(())
    });
    presence.finish();
}

#[test]
fn a_caption_rises_above_a_new_window_and_has_round_corners() {
    let (display, desktop, presence) = start();
    presence.show(caption("Routing the board"));
    let _log = open(&display, &desktop);
    let is_white = |colour| colour == [0xff; 3];
    let frame = eventually("the caption on top", || {
        let frame = desktop.screen().unwrap();
        (count(&frame, [200, 400, 1, 1], is_white) == 1 && has_caption(&frame, MIDDLE.x, MIDDLE.y))
            .then_some(frame)
    });
    let left = (200..MIDDLE.x)
        .find(|&x| count(&frame, [x, MIDDLE.y, 1, 1], is_white) == 0)
        .unwrap();
    let top = (200..MIDDLE.y)
        .find(|&y| count(&frame, [MIDDLE.x, y, 1, 1], is_white) == 0)
        .unwrap();
    assert_eq!(count(&frame, [left, top, 3, 3], is_white), 9);
}

#[test]
fn nothing_is_drawn_where_it_is_to_keep_clear() {
    let (_display, desktop, presence) = start();
    let (before, clear) = (desktop.screen().unwrap(), [400, 200, 300, 200]);
    presence.show(Scene {
        keep_clear: vec![clear],
        cursor: cursor(450, 250).cursor,
        ..caption("Routing the board")
    });
    let after = desktop.screen().unwrap();
    assert!(has_caption(&after, 340, MIDDLE.y));
    assert_eq!(
        count(&after, clear, |colour| colour != [0; 3]),
        count(&before, clear, |colour| colour != [0; 3])
    );
}

#[test]
fn the_pointer_has_arrived_when_it_is_done() {
    let (_display, desktop, presence) = start();
    presence.show(cursor(100, 100));
    assert!(has_pointer(&desktop.screen().unwrap(), 100, 100));
    let began = Instant::now();
    presence.show(cursor(600, 400));
    assert!(began.elapsed() >= Duration::from_millis(250));
    let frame = desktop.screen().unwrap();
    assert!(has_pointer(&frame, 600, 400) && !has_pointer(&frame, 100, 100));
}

#[test]
fn nothing_wakes_it_while_it_is_idle() {
    let (_display, _desktop, presence) = start();
    presence.order(&Order::Tray(Tray { mood: Mood::Idle, status: String::new() }));
    presence.report();
    presence.show(caption("Routing the board"));
    let switches = || -> Vec<String> {
        let threads = std::fs::read_dir(format!("/proc/{}/task", presence.0.pid())).unwrap();
        let facts = threads
            .filter_map(|thread| std::fs::read_to_string(thread.ok()?.path().join("status")).ok());
        facts
            .collect::<String>()
            .lines()
            .filter(|line| line.contains("ctxt_switches"))
            .map(Into::into)
            .collect()
    };
    eventually("a quiet spell", || {
        let before = switches();
        std::thread::sleep(Duration::from_millis(1200));
        (switches() == before).then_some(())
    });
}

#[test]
fn with_no_desktop_each_order_fails_by_itself() {
    let presence = Presence::start(&Env::new());
    presence.write("not an order");
    let failure = presence
        .failure(&Order::Overlays { serial: 1, scene: caption("Hello") })
        .unwrap();
    assert!(failure.contains("DISPLAY is not set"), "{failure}");
    let failure = presence.failure(&crate::notifications::question(1, "", &[])).unwrap();
    assert!(failure.contains("session bus"), "{failure}");
    presence.show(Scene::default());
    presence.finish();
}
