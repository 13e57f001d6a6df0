//! Tests of chords, the wheel, held buttons and drags.
//!
//! A "log" is a window of xev, the program that prints each event that reaches it.

use std::cell::Cell;
use std::time::{Duration, Instant};

use adom_platform::{Button, Chord, ErrorKind, Key, Point, Result, Window};
use x11rb::protocol::xproto::ConnectionExt;

use crate::app::{App, xev_position};
use crate::rig::Rig;
use crate::support::{ANY_WINDOW, NO_MODIFIERS, ONCE, never_stop};

// The bits of an event's state, which say what was down when it happened.
const NOTHING: u16 = 0;
const SHIFT: u16 = 0x1;
const CONTROL: u16 = 0x4;
const LEFT_BUTTON: u16 = 0x100;

// How xev names the buttons.
const LEFT: &str = "button 1,";
const WHEEL_UP: &str = "button 4,";
const WHEEL_DOWN: &str = "button 5,";
const WHEEL_LEFT: &str = "button 6,";
const WHEEL_RIGHT: &str = "button 7,";

const LOG_GEOMETRY: &str = "400x300+100+100";

/// Parses chords that have spaces between them.
fn chords(text: &str) -> Vec<Chord> {
    let words: Vec<_> = text.split(' ').map(String::from).collect();
    Chord::parse_all(&words).unwrap()
}

fn press(rig: &Rig, window: &Window, text: &str) -> Result<()> {
    rig.desktop
        .press_chords(&chords(text), Duration::ZERO, Some(window.id), &never_stop)
}

/// Returns whether any key or button is down.
fn is_anything_down(rig: &Rig) -> bool {
    let client = rig.connect();
    let pointer = client.connection.query_pointer(client.root).unwrap().reply().unwrap();
    let no_keys = [0; 32];
    client.keys_down() != no_keys || u16::from(pointer.mask) != NOTHING
}

fn has_state(event: &str, state: u16) -> bool {
    event.contains(&format!("state {state:#x},"))
}

/// Checks that xev's next event of this name has this state, and mentions `detail`.
fn expect_event(log: &App, name: &str, state: u16, detail: &str) {
    let event = log.next_xev_event(&[name]);
    assert!(has_state(&event, state), "not in state {state:#x}: {event}");
    assert!(event.contains(detail), "no {detail} in {event}");
}

/// Returns xev's motion events up to the next release of a button.
fn motions_until_release(log: &App) -> Vec<String> {
    let mut motions = Vec::new();
    loop {
        let event = log.next_xev_event(&["MotionNotify", "ButtonRelease"]);
        if event.starts_with("ButtonRelease") {
            return motions;
        }
        motions.push(event);
    }
}

#[test]
fn chords_edit_text_on_every_layout() {
    let rig = Rig::new();
    for layout in ["us", "de", "ru"] {
        rig.run(&["setxkbmap", layout]);
        let zenity = ["zenity", "--entry", "--entry-text=old", "--title", layout];
        let (entry, window) = rig.open(layout, &zenity);
        press(&rig, &window, "end").unwrap();
        // The first key makes the server use the synthetic keyboard's keymap, so the keymap is read
        // only after that key.
        let keymap_before = rig.keymap();

        // Ctrl+A selects the old text, which the next key replaces. Later, a space replaces the 1.
        press(&rig, &window, "ctrl+a z plus ? shift+y 1 2 left backspace space enter").unwrap();
        assert_eq!(entry.next_line(), "z+?Y 2", "{layout}");
        assert!(rig.keymap() == keymap_before, "the keymap changed on {layout}");
        assert!(!is_anything_down(&rig), "a key stayed down on {layout}");
    }
}

#[test]
fn named_keys_arrive_with_their_modifiers() {
    let rig = Rig::new();
    let (log, window) = rig.open_event_log("log", LOG_GEOMETRY, "keyboard");
    press(&rig, &window, "ctrl+shift+? f24 pgdn menu").unwrap();

    expect_event(&log, "KeyPress", NOTHING, "Control_L");
    expect_event(&log, "KeyPress", CONTROL, "Shift_L");
    expect_event(&log, "KeyPress", CONTROL | SHIFT, "question");
    // "Next" is X11's name for Page Down.
    for keysym in ["F24", "Next", "Menu"] {
        expect_event(&log, "KeyPress", NOTHING, keysym);
    }
}

#[test]
fn a_held_chord_comes_up_on_time_on_a_stop_and_on_a_failure() {
    let rig = Rig::new();
    let (_log, window) = rig.open_event_log("log", LOG_GEOMETRY, "keyboard");
    let (_other_log, other) = rig.open_button_log("other", "100x100+700+100");
    let hold = |duration, stop: &dyn Fn() -> bool| {
        let result = rig
            .desktop
            .press_chords(&chords("ctrl+x"), duration, Some(window.id), stop);
        assert!(!is_anything_down(&rig));
        result.map_err(|error| error.kind)
    };

    let brief = Duration::from_millis(200);
    let start = Instant::now();
    assert_eq!(hold(brief, &never_stop), Ok(()));
    assert!(start.elapsed() >= brief);

    let stop_once_down = || is_anything_down(&rig);
    assert_eq!(hold(Duration::MAX, &stop_once_down), Err(ErrorKind::Interrupted));

    // `stop` is called during the hold, so it serves here as a hook to move the focus.
    let steal_focus_once_down = || {
        if is_anything_down(&rig) {
            rig.desktop.focus(other.id).unwrap();
        }
        never_stop()
    };
    assert_eq!(hold(Duration::MAX, &steal_focus_once_down), Err(ErrorKind::FocusLost));

    let impossible = [Chord(vec![Key::Control, Key::Function(99)])];
    let result = rig
        .desktop
        .press_chords(&impossible, Duration::ZERO, ANY_WINDOW, &never_stop);
    assert_eq!(result.unwrap_err().kind, ErrorKind::Untypeable);
    assert!(!is_anything_down(&rig));
}

#[test]
fn the_wheel_and_the_buttons_carry_modifiers() {
    let rig = Rig::new();
    let desktop = &rig.desktop;
    let (log, window) = rig.open_event_log("log", LOG_GEOMETRY, "mouse");
    let _cover = rig.open_button_log("cover", "600x500+50+50");
    let at = window.rect.center();
    let aimed_at = Some(window.id);

    desktop.hover(at, aimed_at).unwrap();
    expect_event(&log, "MotionNotify", NOTHING, &xev_position(at));

    // These count notches of the wheel. Negative ones scroll left and up.
    let right = -1;
    let down = 2;
    desktop.scroll(at, right, down, &[Key::Control], aimed_at).unwrap();
    for button in [WHEEL_DOWN, WHEEL_DOWN, WHEEL_LEFT] {
        expect_event(&log, "ButtonPress", CONTROL, button);
    }
    let right = 1;
    let down = -1;
    desktop.scroll(at, right, down, NO_MODIFIERS, aimed_at).unwrap();
    for button in [WHEEL_UP, WHEEL_RIGHT] {
        expect_event(&log, "ButtonPress", NOTHING, button);
    }
    let right = 0;
    let too_far_up = i32::MIN;
    assert!(desktop.scroll(at, right, too_far_up, NO_MODIFIERS, aimed_at).is_err());

    desktop
        .click(at, Button::Left, ONCE, &[Key::Control, Key::Shift], aimed_at)
        .unwrap();
    expect_event(&log, "ButtonPress", CONTROL | SHIFT, LEFT);

    desktop.press_button(Some(at), Button::Left, aimed_at).unwrap();
    expect_event(&log, "ButtonPress", NOTHING, LEFT);
    assert!(is_anything_down(&rig));

    // The button comes up even though the pointer cannot go where it was asked to.
    let off_screen = Point { x: -1, y: 0 };
    let error = desktop.release_button(Some(off_screen), Button::Left).unwrap_err();
    assert_eq!(error.kind, ErrorKind::OffScreen);
    assert!(!is_anything_down(&rig));
}

#[test]
fn a_drag_passes_its_corners_in_small_steps_and_lets_go_when_stopped() {
    let rig = Rig::new();
    let (log, window) = rig.open_event_log("log", LOG_GEOMETRY, "mouse");
    let start = Point { x: 200, y: 200 };
    let corner = Point { x: 400, y: 200 };
    let end = Point { x: 400, y: 300 };
    let drag = |stop: &dyn Fn() -> bool| {
        let path = [start, corner, end];
        let duration = Duration::from_millis(100);
        rig.desktop
            .drag(&path, Button::Left, &[Key::Shift], duration, Some(window.id), stop)
    };

    drag(&never_stop).unwrap();
    expect_event(&log, "ButtonPress", SHIFT, &xev_position(start));
    let motions = motions_until_release(&log);
    // The path is 300 pixels long, and a step is at most 8.
    assert!(motions.len() > 30, "{motions:?}");
    assert!(motions.iter().any(|motion| motion.contains(&xev_position(corner))), "{motions:?}");
    assert!(motions.last().unwrap().contains(&xev_position(end)));
    assert!(motions.iter().all(|motion| has_state(motion, SHIFT | LEFT_BUTTON)));

    // A drag keeps asking `stop` as it goes. The seventh time comes before it reaches the corner.
    let times_asked = Cell::new(0);
    let stop_early = || {
        times_asked.set(times_asked.get() + 1);
        times_asked.get() > 6
    };
    assert_eq!(drag(&stop_early).unwrap_err().kind, ErrorKind::Interrupted);
    // The first leg runs along y = 200, and xev prints a position as "(x,y),".
    let on_the_first_leg = ",200),";
    expect_event(&log, "ButtonRelease", SHIFT | LEFT_BUTTON, on_the_first_leg);
    assert!(!is_anything_down(&rig));
}
