use std::cell::Cell;
use std::time::{Duration, Instant};

use adom_platform::{Button, Chord, ErrorKind, Key, Point, Result, Window};
use x11rb::protocol::xproto::ConnectionExt;

use crate::rig::{App, Rig};

const SHIFT: u16 = 0x1;
const CONTROL: u16 = 0x4;
const LEFT_BUTTON: u16 = 0x100;

fn chords(words: &str) -> Vec<Chord> {
    Chord::parse_all(&words.split(' ').map(String::from).collect::<Vec<_>>()).unwrap()
}

fn press(rig: &Rig, window: &Window, words: &str) -> Result<()> {
    rig.desktop
        .press_chords(&chords(words), Duration::ZERO, Some(window.id), &|| false)
}

fn is_anything_down(rig: &Rig) -> bool {
    let (x, root) = rig.connect();
    x.query_keymap().unwrap().reply().unwrap().keys != [0; 32]
        || u16::from(x.query_pointer(root).unwrap().reply().unwrap().mask) != 0
}

fn event_log(rig: &Rig, mask: &str) -> (App, Window) {
    rig.open(
        mask,
        &["stdbuf", "-oL", "xev", "-name", mask, "-geometry", "400x300+100+100", "-event", mask],
    )
}

/// The next event that xev reports whose name has one of these beginnings.
fn next_event(log: &App, kinds: &[&str]) -> String {
    let heading = std::iter::repeat_with(|| log.line())
        .find(|line| kinds.iter().any(|k| line.starts_with(k)));
    [heading.unwrap(), log.line(), log.line()].join(" ")
}

fn expect_event(log: &App, kind: &str, state: u16, detail: &str) {
    let event = next_event(log, &[kind]);
    assert!(
        event.contains(&format!("state {state:#x},")) && event.contains(detail),
        "{detail}: {event}"
    );
}

fn place(at: Point) -> String {
    format!("root:({},{})", at.x, at.y)
}

#[test]
fn chords_edit_text_on_every_layout() {
    let rig = Rig::new();
    for layout in ["us", "de", "ru"] {
        rig.run(&["setxkbmap", layout]);
        let keymap = || rig.run(&["xkbcomp", "-xkb", &rig.variable("DISPLAY"), "-"]);
        let (entry, window) =
            rig.open(layout, &["zenity", "--entry", "--entry-text=old", "--title", layout]);
        press(&rig, &window, "end").unwrap();
        let before = keymap();
        press(&rig, &window, "ctrl+a z plus ? shift+y 1 2 left backspace space enter").unwrap();
        assert_eq!(entry.line(), "z+?Y 2", "{layout}");
        assert!(keymap() == before && !is_anything_down(&rig), "the keyboard changed on {layout}");
    }
}

#[test]
fn named_keys_arrive_with_their_modifiers() {
    let rig = Rig::new();
    let (log, window) = event_log(&rig, "keyboard");
    press(&rig, &window, "ctrl+shift+? f24 pgdn menu").unwrap();
    expect_event(&log, "KeyPress", 0, "Control_L");
    expect_event(&log, "KeyPress", CONTROL, "Shift_L");
    expect_event(&log, "KeyPress", CONTROL | SHIFT, "question");
    for name in ["F24", "Next", "Menu"] {
        expect_event(&log, "KeyPress", 0, name);
    }
}

#[test]
fn a_held_chord_comes_up_on_time_on_a_stop_and_on_a_failure() {
    let rig = Rig::new();
    let (_log, window) = event_log(&rig, "keyboard");
    let (_other_log, other) = rig.button_log("other", "100x100+700+100");
    let hold = |length, stop: &dyn Fn() -> bool| {
        let outcome = rig
            .desktop
            .press_chords(&chords("ctrl+x"), length, Some(window.id), stop);
        assert!(!is_anything_down(&rig));
        outcome.map_err(|error| error.kind)
    };
    let (start, brief) = (Instant::now(), Duration::from_millis(200));
    assert_eq!(hold(brief, &|| false), Ok(()));
    assert!(start.elapsed() >= brief);
    assert_eq!(hold(Duration::MAX, &|| is_anything_down(&rig)), Err(ErrorKind::Interrupted));
    let steal_focus = || is_anything_down(&rig) && rig.desktop.focus(other.id).is_err();
    assert_eq!(hold(Duration::MAX, &steal_focus), Err(ErrorKind::FocusLost));

    let impossible = [Chord(vec![Key::Control, Key::Function(99)])];
    let error = rig
        .desktop
        .press_chords(&impossible, Duration::ZERO, None, &|| false)
        .unwrap_err();
    assert_eq!((error.kind, is_anything_down(&rig)), (ErrorKind::Untypeable, false));
}

#[test]
fn the_wheel_and_the_buttons_carry_modifiers() {
    let rig = Rig::new();
    let (log, window) = event_log(&rig, "mouse");
    let _cover = rig.button_log("cover", "600x500+50+50");
    let (at, id) = (window.rect.center(), Some(window.id));
    rig.desktop.hover(at, id).unwrap();
    expect_event(&log, "MotionNotify", 0, &place(at));

    rig.desktop.scroll(at, -1, 2, &[Key::Control], id).unwrap();
    rig.desktop.scroll(at, 1, -1, &[], id).unwrap();
    assert!(rig.desktop.scroll(at, 0, i32::MIN, &[], id).is_err());
    rig.desktop
        .click(at, Button::Left, 1, &[Key::Control, Key::Shift], id)
        .unwrap();
    for (state, button) in
        [(CONTROL, 5), (CONTROL, 5), (CONTROL, 6), (0, 4), (0, 7), (CONTROL | SHIFT, 1)]
    {
        expect_event(&log, "ButtonPress", state, &format!("button {button},"));
    }

    rig.desktop.set_button(Some(at), Button::Left, true, id).unwrap();
    expect_event(&log, "ButtonPress", 0, "button 1,");
    assert!(is_anything_down(&rig));
    let error = rig
        .desktop
        .set_button(Some(Point { x: -1, y: 0 }), Button::Left, false, id)
        .unwrap_err();
    assert_eq!((error.kind, is_anything_down(&rig)), (ErrorKind::OffScreen, false));
}

#[test]
fn a_drag_passes_its_corners_in_small_steps_and_lets_go_when_stopped() {
    let rig = Rig::new();
    let (log, window) = event_log(&rig, "mouse");
    let path = [(200, 200), (400, 200), (400, 300)].map(|(x, y)| Point { x, y });
    let drag = |stop: &dyn Fn() -> bool| {
        rig.desktop.drag(
            &path,
            Button::Left,
            &[Key::Shift],
            Duration::from_millis(100),
            Some(window.id),
            stop,
        )
    };
    drag(&|| false).unwrap();
    expect_event(&log, "ButtonPress", SHIFT, &place(path[0]));
    let moves: Vec<_> =
        std::iter::repeat_with(|| next_event(&log, &["MotionNotify", "ButtonRelease"]))
            .take_while(|event| event.starts_with("MotionNotify"))
            .collect();
    assert!(
        moves.len() > 30 && moves.iter().any(|event| event.contains(&place(path[1]))),
        "{moves:?}"
    );
    assert!(moves.last().unwrap().contains(&place(path[2])));
    assert!(
        moves
            .iter()
            .all(|event| event.contains(&format!("state {:#x},", SHIFT | LEFT_BUTTON)))
    );

    let asked = Cell::new(0);
    let error = drag(&|| asked.replace(asked.get() + 1) > 5).unwrap_err();
    expect_event(&log, "ButtonRelease", SHIFT | LEFT_BUTTON, ",200),");
    assert_eq!((error.kind, is_anything_down(&rig)), (ErrorKind::Interrupted, false));
}
