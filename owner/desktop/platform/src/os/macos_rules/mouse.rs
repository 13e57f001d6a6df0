//! The state of the mouse. On macOS, whoever posts an event says if it is a double click or a drag.

use std::iter::repeat_n;
use std::time::{Duration, Instant};

use super::coordinates::Position;
use crate::Button;

/// The longest pause within a double click. It can be generous, because each separate click starts
/// with a move, and a move ends the previous series of clicks.
const MULTI_CLICK_INTERVAL: Duration = Duration::from_secs(1);
const LINES_PER_NOTCH: i32 = 3;

/// A press of a button, and its place in a series of quick clicks.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Click {
    pub button: Button,
    /// This is 1 for a single click, and 2 for the second click of a double click.
    pub count: i64,
}

struct Press {
    click: Click,
    position: Position,
    time: Instant,
}

/// What this program has done with the mouse so far.
#[derive(Default)]
pub struct MouseState {
    /// Where the pointer was last sent.
    target: Option<Position>,
    /// The latest press since that move.
    last_press: Option<Press>,
    /// The buttons that are down, in the order in which they were pressed.
    held: Vec<Click>,
}

impl MouseState {
    /// Records a move, and returns the held button that makes it a drag, if there is one.
    pub fn move_to(&mut self, target: Position) -> Option<Click> {
        self.target = Some(target);
        self.last_press = None;
        self.held.first().copied()
    }

    /// Undoes the rounding in the position that macOS reports, by returning the last move's target.
    ///
    /// If the owner has moved the pointer away from that target, it returns the reported position.
    pub fn exact_position(&self, reported: Position) -> Position {
        match self.target {
            Some(target) if target.is_near(reported) => target,
            _ => reported,
        }
    }

    /// Records a press, and returns it with its click count.
    pub fn press(&mut self, button: Button, position: Position, time: Instant) -> Click {
        let count = match &self.last_press {
            Some(last) if last.is_continued_by(button, position, time) => last.click.count + 1,
            _ => 1,
        };
        let click = Click { button, count };

        self.last_press = Some(Press { click, position, time });
        self.held.retain(|held| held.button != button);
        self.held.push(click);
        click
    }

    /// Records a release, and returns it with the click count of its press.
    pub fn release(&mut self, button: Button) -> Click {
        match self.held.iter().position(|held| held.button == button) {
            Some(index) => self.held.remove(index),
            None => Click { button, count: 1 },
        }
    }
}

impl Press {
    fn is_continued_by(&self, button: Button, position: Position, time: Instant) -> bool {
        self.click.button == button
            && self.position.is_near(position)
            && time.duration_since(self.time) <= MULTI_CLICK_INTERVAL
    }
}

/// One wheel event, in the directions that macOS counts as positive.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct WheelStep {
    pub lines_up: i32,
    pub lines_left: i32,
}

/// Returns one event for each notch, since some applications ignore an event's amount.
pub fn wheel_steps(right: i32, down: i32) -> impl Iterator<Item = WheelStep> {
    let vertical = WheelStep { lines_up: -down.signum() * LINES_PER_NOTCH, lines_left: 0 };
    let horizontal = WheelStep { lines_up: 0, lines_left: -right.signum() * LINES_PER_NOTCH };

    let vertical_steps = repeat_n(vertical, down.unsigned_abs() as usize);
    let horizontal_steps = repeat_n(horizontal, right.unsigned_abs() as usize);
    vertical_steps.chain(horizontal_steps)
}

#[cfg(test)]
mod tests {
    use super::*;

    const HERE: Position = Position { x: 10.5, y: 10.0 };
    const THERE: Position = Position { x: 50.0, y: 10.0 };

    /// Presses and releases a button, and returns the click count that both events agree on.
    fn click(mouse: &mut MouseState, button: Button, position: Position, time: Instant) -> i64 {
        let press = mouse.press(button, position, time);
        assert_eq!(mouse.release(button), press);
        press.count
    }

    #[test]
    fn quick_clicks_count_up_on_press_and_release() {
        let mut mouse = MouseState::default();
        let now = Instant::now();

        for expected in 1..=3 {
            assert_eq!(click(&mut mouse, Button::Left, HERE, now), expected);
        }
    }

    #[test]
    fn a_move_another_button_another_place_or_a_pause_starts_a_new_series() {
        let mut mouse = MouseState::default();
        let now = Instant::now();
        let later = now + MULTI_CLICK_INTERVAL * 2;
        click(&mut mouse, Button::Left, HERE, now);

        mouse.move_to(HERE);

        assert_eq!(click(&mut mouse, Button::Left, HERE, now), 1);
        assert_eq!(click(&mut mouse, Button::Right, HERE, now), 1);
        assert_eq!(click(&mut mouse, Button::Right, THERE, now), 1);
        assert_eq!(click(&mut mouse, Button::Right, THERE, later), 1);
    }

    #[test]
    fn a_move_is_a_drag_only_while_a_button_is_down() {
        let mut mouse = MouseState::default();

        mouse.press(Button::Middle, HERE, Instant::now());
        assert_eq!(mouse.move_to(THERE), Some(Click { button: Button::Middle, count: 1 }));

        mouse.release(Button::Middle);
        assert_eq!(mouse.move_to(HERE), None);
    }

    #[test]
    fn a_rounded_position_is_made_exact_unless_the_pointer_has_moved() {
        let mut mouse = MouseState::default();
        mouse.move_to(HERE);

        assert_eq!(mouse.exact_position(Position { x: 10.0, y: 10.0 }), HERE);
        assert_eq!(mouse.exact_position(THERE), THERE);
    }

    #[test]
    fn down_and_right_are_negative() {
        let down = WheelStep { lines_up: -3, lines_left: 0 };
        let left = WheelStep { lines_up: 0, lines_left: 3 };

        // This is one notch to the left and two down, of three lines each.
        assert_eq!(wheel_steps(-1, 2).collect::<Vec<_>>(), [down, down, left]);
    }
}
