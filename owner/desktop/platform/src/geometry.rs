//! Points and rectangles on the desktop, in physical pixels.

use std::fmt;

/// The size of one pixel of a captured frame.
pub(crate) const BYTES_PER_PIXEL: usize = 4;

/// A position on the whole desktop, in physical pixels.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Point {
    /// The distance to the right of the desktop's origin. It may be negative.
    pub x: i32,
    /// The distance below the desktop's origin. It may be negative.
    pub y: i32,
}

impl fmt::Display for Point {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "({}, {})", self.x, self.y)
    }
}

/// An area of the whole desktop, in physical pixels.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Rect {
    /// The position of the left edge.
    pub x: i32,
    /// The position of the top edge.
    pub y: i32,
    /// The width.
    pub w: u32,
    /// The height.
    pub h: u32,
}

impl Rect {
    /// Returns whether a point is inside. The right and bottom edges count as outside.
    pub fn contains(&self, point: Point) -> bool {
        self.columns().contains(point.x) && self.rows().contains(point.y)
    }

    /// Returns the middle, rounded towards the top left.
    pub fn center(&self) -> Point {
        Point {
            x: self.x.saturating_add_unsigned(self.w / 2),
            y: self.y.saturating_add_unsigned(self.h / 2),
        }
    }

    /// Returns the area that both rectangles cover, or `None` if they share no pixel.
    pub fn intersect(&self, other: Rect) -> Option<Rect> {
        let columns = self.columns().intersect(other.columns())?;
        let rows = self.rows().intersect(other.rows())?;
        Some(Rect { x: columns.start, y: rows.start, w: columns.length, h: rows.length })
    }

    /// Returns the rectangle without a margin on each side, or `None` if nothing is left.
    pub fn shrunk_by(&self, margin: u32) -> Option<Rect> {
        let both_margins = margin.saturating_mul(2);
        if self.w <= both_margins || self.h <= both_margins {
            return None;
        }
        Some(Rect {
            x: self.x.saturating_add_unsigned(margin),
            y: self.y.saturating_add_unsigned(margin),
            w: self.w - both_margins,
            h: self.h - both_margins,
        })
    }

    /// Returns up to four rectangles that together cover what `other` leaves of this one.
    pub fn without(&self, other: Rect) -> Vec<Rect> {
        let Some(hole) = self.intersect(other) else { return vec![*self] };
        let height_above = hole.y.abs_diff(self.y);
        let width_to_left = hole.x.abs_diff(self.x);

        let above = Rect { h: height_above, ..*self };
        let below = Rect {
            y: hole.y.saturating_add_unsigned(hole.h),
            h: self.h - height_above - hole.h,
            ..*self
        };
        let left = Rect { x: self.x, w: width_to_left, ..hole };
        let right = Rect {
            x: hole.x.saturating_add_unsigned(hole.w),
            w: self.w - width_to_left - hole.w,
            ..hole
        };
        let mut parts = vec![above, below, left, right];
        parts.retain(|part| part.w > 0 && part.h > 0);
        parts
    }

    fn columns(&self) -> Span {
        Span { start: self.x, length: self.w }
    }

    fn rows(&self) -> Span {
        Span { start: self.y, length: self.h }
    }
}

/// A rectangle's extent along one axis. Its end is never computed, because that could overflow.
#[derive(Clone, Copy)]
struct Span {
    start: i32,
    length: u32,
}

impl Span {
    fn contains(self, position: i32) -> bool {
        position >= self.start && position.abs_diff(self.start) < self.length
    }

    fn intersect(self, other: Span) -> Option<Span> {
        let start = self.start.max(other.start);
        let length = self.length_from(start).min(other.length_from(start));
        if length == 0 {
            return None;
        }
        Some(Span { start, length })
    }

    /// Returns how much of the span is left from a position at or after its start.
    fn length_from(self, position: i32) -> u32 {
        self.length.saturating_sub(position.abs_diff(self.start))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_largest_rectangles_do_not_overflow() {
        // The last column and the last row of `all` are at `i32::MAX - 1`. So `far` overlaps `all`
        // by one column and two rows.
        let all = Rect { x: i32::MIN, y: i32::MIN, w: u32::MAX, h: u32::MAX };
        let far = Rect { x: i32::MAX - 1, y: i32::MAX - 2, ..all };
        assert_eq!(all.intersect(far), Some(Rect { w: 1, h: 2, ..far }));
    }
}
