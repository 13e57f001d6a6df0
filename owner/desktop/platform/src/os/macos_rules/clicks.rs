//! The state of the mouse. macOS leaves it to whoever posts an event to say that it is a double click or a drag.

use std::time::{Duration, Instant};

use super::grid::Spot;
use crate::Button;

/// Generous, since every aimed click begins with a move, which ends the series before it.
const SERIES_GAP: Duration = Duration::from_secs(1);
const LINES_PER_NOTCH: i32 = 3;

#[derive(Default)]
pub struct Mouse {
    aim: Option<Spot>,
    last_press: Option<Press>,
    /// Each with the click count of its press.
    held: Vec<(Button, i64)>,
}

struct Press {
    button: Button,
    at: Spot,
    when: Instant,
    count: i64,
}

impl Mouse {
    /// The button that makes this move a drag, with its click count.
    pub fn move_to(&mut self, to: Spot) -> Option<(Button, i64)> {
        (self.aim, self.last_press) = (Some(to), None);
        self.held.first().copied()
    }

    /// Exactly where the pointer was sent, unless the owner has moved it since.
    pub fn position(&self, reported: Spot) -> Spot {
        self.aim.filter(|aim| aim.is_near(reported)).unwrap_or(reported)
    }

    /// The click count: 1 for a single click, 2 for the second of a double one.
    pub fn press(&mut self, button: Button, at: Spot, when: Instant) -> i64 {
        let is_continued = |last: &Press| {
            last.button == button
                && last.at.is_near(at)
                && when.duration_since(last.when) <= SERIES_GAP
        };
        let count = self
            .last_press
            .take()
            .filter(is_continued)
            .map_or(1, |last| last.count + 1);
        self.last_press = Some(Press { button, at, when, count });
        self.release(button);
        self.held.push((button, count));
        count
    }

    /// The click count of its press.
    pub fn release(&mut self, button: Button) -> i64 {
        self.held
            .extract_if(.., |(held, _)| *held == button)
            .last()
            .map_or(1, |(_, count)| count)
    }
}

/// Lines up and lines left, as macOS counts them. One event a notch, since some applications ignore the amount.
pub fn wheel_steps(right: i32, down: i32) -> impl Iterator<Item = (i32, i32)> {
    let lines = |notches: i32| -notches.signum() * LINES_PER_NOTCH;
    let vertical = std::iter::repeat_n((lines(down), 0), down.unsigned_abs() as usize);
    vertical.chain(std::iter::repeat_n((0, lines(right)), right.unsigned_abs() as usize))
}

#[cfg(test)]
mod tests {
    use super::*;

    const HERE: Spot = Spot { x: 10.5, y: 10.0 };
    const THERE: Spot = Spot { x: 50.0, y: 10.0 };

    fn click(mouse: &mut Mouse, button: Button, at: Spot, when: Instant) -> (i64, i64) {
        (mouse.press(button, at, when), mouse.release(button))
    }

    #[test]
    fn quick_clicks_count_up_on_press_and_release() {
        let (mut mouse, now) = (Mouse::default(), Instant::now());
        assert_eq!(
            [(); 3].map(|()| click(&mut mouse, Button::Left, HERE, now)),
            [(1, 1), (2, 2), (3, 3)]
        );
    }

    #[test]
    fn a_new_aim_another_button_another_place_or_a_pause_starts_afresh() {
        let (mut mouse, now) = (Mouse::default(), Instant::now());
        click(&mut mouse, Button::Left, HERE, now);
        mouse.move_to(HERE);
        assert_eq!(click(&mut mouse, Button::Left, HERE, now), (1, 1));
        assert_eq!(click(&mut mouse, Button::Right, HERE, now), (1, 1));
        assert_eq!(click(&mut mouse, Button::Right, THERE, now), (1, 1));
        assert_eq!(click(&mut mouse, Button::Right, THERE, now + SERIES_GAP * 2), (1, 1));
    }

    #[test]
    fn a_move_is_a_drag_only_while_a_button_is_down() {
        let mut mouse = Mouse::default();
        mouse.press(Button::Middle, HERE, Instant::now());
        assert_eq!(mouse.move_to(THERE), Some((Button::Middle, 1)));
        mouse.release(Button::Middle);
        assert_eq!(mouse.move_to(HERE), None);
        assert_eq!(mouse.position(Spot { x: 10.0, y: 10.0 }), HERE);
        assert_eq!(mouse.position(THERE), THERE);
    }

    #[test]
    fn down_and_right_are_negative() {
        assert_eq!(wheel_steps(-1, 2).collect::<Vec<_>>(), [(-3, 0), (-3, 0), (0, 3)]);
    }
}
