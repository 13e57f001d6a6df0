//! The cursor's animated movement from one point to the next.

use std::time::{Duration, Instant};

use adom_platform::Point;

const DURATION: Duration = Duration::from_millis(250);

/// A movement in a straight line that starts and ends gently.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Glide {
    from: Point,
    to: Point,
    /// When the movement began, or `None` for a cursor that has not moved.
    started: Option<Instant>,
}

impl Glide {
    /// Returns a glide that is already at its destination.
    pub fn resting_at(point: Point) -> Self {
        Self { from: point, to: point, started: None }
    }

    /// Returns a glide to `to` from wherever this one is at `now`.
    pub fn toward(self, to: Point, now: Instant) -> Self {
        if to == self.to {
            return self;
        }
        Self { from: self.position(now), to, started: Some(now) }
    }

    /// Returns whether the cursor is still on its way at the time `now`.
    pub fn is_moving(self, now: Instant) -> bool {
        self.progress(now) < 1.0
    }

    /// Returns where the cursor is at `now`.
    pub fn position(self, now: Instant) -> Point {
        let fraction = smoothstep(self.progress(now));
        Point {
            x: interpolate(self.from.x, self.to.x, fraction),
            y: interpolate(self.from.y, self.to.y, fraction),
        }
    }

    /// Returns how much of the glide's time has passed, from 0 to 1.
    fn progress(self, now: Instant) -> f64 {
        let Some(started) = self.started else { return 1.0 };
        let elapsed = now.duration_since(started);
        elapsed.div_duration_f64(DURATION).min(1.0)
    }
}

/// Eases a progress from 0 to 1, so that it is slow at both ends.
fn smoothstep(progress: f64) -> f64 {
    progress * progress * (3.0 - 2.0 * progress)
}

fn interpolate(from: i32, to: i32, fraction: f64) -> i32 {
    let distance = f64::from(to) - f64::from(from);
    (f64::from(from) + distance * fraction).round() as i32
}

#[cfg(test)]
mod tests {
    use super::*;

    const FROM: Point = Point { x: 0, y: 100 };
    const MIDDLE: Point = Point { x: 100, y: 0 };
    const TO: Point = Point { x: 200, y: -100 };

    #[test]
    fn a_glide_arrives_on_time() {
        let start = Instant::now();
        let halfway = start + DURATION / 2;
        let end = start + DURATION;
        let glide = Glide::resting_at(FROM).toward(TO, start);

        assert_eq!(glide.position(start), FROM);
        assert_eq!(glide.position(halfway), MIDDLE);
        assert_eq!(glide.position(end), TO);
        assert!(glide.is_moving(halfway));
        assert!(!glide.is_moving(end));
    }

    #[test]
    fn a_glide_turns_from_where_it_is() {
        let start = Instant::now();
        let halfway = start + DURATION / 2;
        let glide = Glide::resting_at(FROM).toward(TO, start);
        assert_eq!(glide.toward(TO, halfway), glide);

        let turned = glide.toward(Point { x: i32::MIN, y: i32::MAX }, halfway);
        assert_eq!(turned.position(halfway), MIDDLE);
    }
}
