//! The pointer's way from one place to the next.

use std::time::{Duration, Instant};

const DURATION: Duration = Duration::from_millis(250);

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Glide {
    from: [i32; 2],
    to: [i32; 2],
    began: Option<Instant>,
}

impl Glide {
    pub fn resting(at: [i32; 2]) -> Self {
        Self { from: at, to: at, began: None }
    }

    pub fn toward(self, to: [i32; 2], now: Instant) -> Self {
        if to == self.to {
            self
        } else {
            Self { from: self.at(now), to, began: Some(now) }
        }
    }

    pub fn is_moving(self, now: Instant) -> bool {
        self.progress(now) < 1.0
    }

    pub fn at(self, now: Instant) -> [i32; 2] {
        let progress = self.progress(now);
        let eased = progress * progress * (3.0 - 2.0 * progress);
        [0, 1].map(|axis| {
            let (from, to) = (f64::from(self.from[axis]), f64::from(self.to[axis]));
            (from + (to - from) * eased).round() as i32
        })
    }

    fn progress(self, now: Instant) -> f64 {
        self.began
            .map_or(1.0, |began| now.duration_since(began).div_duration_f64(DURATION).min(1.0))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_arrives_on_time_and_turns_from_where_it_is() {
        let start = Instant::now();
        let (halfway, end) = (start + DURATION / 2, start + DURATION);
        let glide = Glide::resting([0, 100]).toward([200, -100], start);
        assert_eq!(
            [start, halfway, end].map(|now| glide.at(now)),
            [[0, 100], [100, 0], [200, -100]]
        );
        assert!(glide.is_moving(halfway) && !glide.is_moving(end));
        assert_eq!(glide.toward([200, -100], halfway), glide);
        assert_eq!(glide.toward([i32::MIN, i32::MAX], halfway).at(halfway), [100, 0]);
    }
}
