//! Overlaps of rectangles, and cutting one out of a picture.

use crate::{Frame, Rect};

pub(crate) const BYTES_PER_PIXEL: usize = 4;

impl Rect {
    /// `None` if they share no pixel.
    pub fn intersect(&self, other: Rect) -> Option<Rect> {
        let (x, w) = overlap((self.x, self.w), (other.x, other.w))?;
        let (y, h) = overlap((self.y, self.h), (other.y, other.h))?;
        Some(Rect { x, y, w, h })
    }
}

/// Of two spans, each a start and a length.
fn overlap(one: (i32, u32), other: (i32, u32)) -> Option<(i32, u32)> {
    let start = one.0.max(other.0);
    let remainder = |(from, length): (i32, u32)| length.saturating_sub(start.abs_diff(from));
    let length = remainder(one).min(remainder(other));
    (length > 0).then_some((start, length))
}

impl Frame {
    /// The part that lies within `area`, which is in screen coordinates. `None` if there is none.
    pub fn crop(&self, area: Rect) -> Option<Frame> {
        let rect = self.rect.intersect(area)?;
        let bytes = |pixels: u32| pixels as usize * BYTES_PER_PIXEL;
        let (left, top) =
            (bytes(rect.x.abs_diff(self.rect.x)), rect.y.abs_diff(self.rect.y) as usize);
        let rows = self
            .pixels
            .chunks_exact(bytes(self.rect.w))
            .skip(top)
            .take(rect.h as usize);
        let rows: Vec<_> = rows.map(|row| &row[left..left + bytes(rect.w)]).collect();
        (rows.len() == rect.h as usize).then(|| Frame { rect, pixels: rows.concat() })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::Point;

    fn rects() -> impl Strategy<Value = Rect> {
        (-6..6, -6..6, 0..12u32, 0..12u32).prop_map(|(x, y, w, h)| Rect { x, y, w, h })
    }

    /// Each pixel that passes holds its own coordinates.
    fn pixels_where(passes: impl Fn(Point) -> bool) -> Vec<u8> {
        let points = (-6..18).flat_map(|y| (-6..18).map(move |x| Point { x, y }));
        points
            .filter(|&at| passes(at))
            .flat_map(|at| [at.x as u8, at.y as u8, 0, 0])
            .collect()
    }

    #[test]
    fn the_largest_rectangles_do_not_overflow() {
        let all = Rect { x: i32::MIN, y: i32::MIN, w: u32::MAX, h: u32::MAX };
        let far = Rect { x: i32::MAX - 1, y: i32::MAX - 2, ..all };
        assert_eq!(all.intersect(far), Some(Rect { w: 1, h: 2, ..far }));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn a_crop_holds_exactly_the_shared_pixels(rect in rects(), area in rects()) {
            let shared = pixels_where(|at| rect.contains(at) && area.contains(at));
            match (Frame { rect, pixels: pixels_where(|at| rect.contains(at)) }).crop(area) {
                Some(part) => {
                    prop_assert!(!shared.is_empty());
                    prop_assert_eq!(&pixels_where(|at| part.rect.contains(at)), &shared);
                    prop_assert_eq!(part.pixels, shared);
                }
                None => prop_assert!(shared.is_empty()),
            }
        }
    }
}
