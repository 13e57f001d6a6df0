//! The checks of the mouse, the keyboard and the clipboard.
//!
//! The test window's *pad* is a rectangle of one colour, which can be found in a screenshot. The
//! window prints a line for each input, and gives a click's place in pixels from the pad's middle.

use std::time::Duration;

use adom_platform::{Button, Chord, ClipboardKind, Key, Point};
use adom_protocol::Result;

use super::test_window::{Raised, TestWindow, is_near};
use crate::errors::Explain;

const DRAG_DURATION: Duration = Duration::from_millis(200);
const NO_MODIFIERS: &[Key] = &[];

/// The letters that make these commands, together with ctrl or cmd.
const SELECT_ALL: char = 'a';
const COPY: char = 'c';
const PASTE: char = 'v';

/// Checks that a double click and a right click arrive where they were aimed.
pub fn click(test: &TestWindow<'_>) -> Result<()> {
    let Raised { window, pad } = test.raise()?;
    let click_at = |offset: Point, button, count| {
        let point = moved_by(pad, offset);
        test.desktop()
            .click(point, button, count, NO_MODIFIERS, Some(window.id))
            .explained()
    };

    let offset = Point { x: 40, y: 10 };
    let twice = 2;
    click_at(offset, Button::Left, twice)?;
    expect_mouse_event(test, "up left", offset)?;
    expect_mouse_event(test, "up left", offset)?;

    let offset = Point { x: -70, y: 10 };
    let once = 1;
    click_at(offset, Button::Right, once)?;
    // The window calls every button but the left one "other".
    expect_mouse_event(test, "up other", offset)
}

/// Checks that a drag presses at its start and releases at its end.
pub fn drag(test: &TestWindow<'_>) -> Result<()> {
    let Raised { window, pad } = test.raise()?;
    let offset = Point { x: 90, y: -20 };
    let path = [pad, moved_by(pad, offset)];
    test.desktop()
        .drag(&path, Button::Left, NO_MODIFIERS, DRAG_DURATION, Some(window.id), &never_stop)
        .explained()?;

    expect_mouse_event(test, "down left", Point { x: 0, y: 0 })?;
    expect_mouse_event(test, "up left", offset)
}

/// Checks that the wheel turns in the direction that was asked for.
pub fn wheel(test: &TestWindow<'_>) -> Result<()> {
    let Raised { window, pad } = test.raise()?;
    let notches_right = 0;
    let notches_down = 2;
    test.desktop()
        .scroll(pad, notches_right, notches_down, NO_MODIFIERS, Some(window.id))
        .explained()?;
    test.expect_line("wheel down")
}

/// Checks that characters arrive whatever the keyboard layout, including those that no key types.
pub fn typing(test: &TestWindow<'_>) -> Result<()> {
    // On Windows an emoji comes as two key events, and the test window's toolkit drops those.
    let text = if cfg!(windows) {
        "y:z#@ Zoë Ж中"
    } else {
        "y:z#@ Zoë Ж中😀"
    };
    replace_text(test, text)
}

/// Checks that a shortcut works: the second text replaces the first only if all was selected.
pub fn chords(test: &TestWindow<'_>) -> Result<()> {
    replace_text(test, "first")?;
    replace_text(test, "second")
}

/// Checks that the window can paste what we copy, and that we can read what it copies.
pub fn clipboard(test: &TestWindow<'_>) -> Result<()> {
    test.desktop()
        .write_clipboard(ClipboardKind::Text, "10 kΩ".into())
        .explained()?;
    press_shortcut(test, SELECT_ALL)?;
    press_shortcut(test, PASTE)?;
    test.expect_line("text 10 kΩ")?;

    replace_text(test, "second")?;
    press_shortcut(test, SELECT_ALL)?;
    press_shortcut(test, COPY)?;
    test.wait_until("the copy", || {
        let copied = test.desktop().read_clipboard(ClipboardKind::Text).explained()?;
        Ok(copied.is_some_and(|text| text == b"second"))
    })
}

fn moved_by(point: Point, offset: Point) -> Point {
    Point { x: point.x + offset.x, y: point.y + offset.y }
}

/// Waits for a line such as `down left 40 10`, whose numbers are an offset from the pad's middle.
fn expect_mouse_event(test: &TestWindow<'_>, event: &str, offset: Point) -> Result<()> {
    let expected = format!("{event} {} {}", offset.x, offset.y);
    test.expect_line_where(&expected, |line| {
        parse_offset(line, event).is_some_and(|reported| is_near(reported, offset))
    })
}

fn parse_offset(line: &str, event: &str) -> Option<Point> {
    let (x, y) = line.strip_prefix(event)?.trim().split_once(' ')?;
    Some(Point { x: x.parse().ok()?, y: y.parse().ok()? })
}

fn replace_text(test: &TestWindow<'_>, text: &str) -> Result<()> {
    press_shortcut(test, SELECT_ALL)?;
    let window = test.describe()?;
    test.desktop()
        .type_text(text, Some(window.id), &never_stop)
        .explained()?;
    test.expect_line(&format!("text {text}"))
}

fn press_shortcut(test: &TestWindow<'_>, letter: char) -> Result<()> {
    let window = test.describe()?;
    let chord = Chord(vec![test.desktop().shortcut_key(), Key::Character(letter)]);
    test.desktop()
        .press_chords(&[chord], Duration::ZERO, Some(window.id), &never_stop)
        .explained()
}

/// Never interrupts input, because each piece of input is short. The self-test checks for a request
/// to stop between its steps instead.
fn never_stop() -> bool {
    false
}
