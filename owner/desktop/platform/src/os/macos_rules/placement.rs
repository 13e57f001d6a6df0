//! Maximizing and restoring, which macOS has no state for. All rectangles are in points.

use std::collections::VecDeque;

use crate::Rect;

const MOST_REMEMBERED: usize = 64;
/// A terminal's size moves in whole characters.
const SIZE_STEP: u32 = 24;

/// Where windows were before they were maximized.
#[derive(Default)]
pub struct FormerFrames(VecDeque<(u32, Rect)>);

impl FormerFrames {
    pub fn note(&mut self, window: u32, frame: Rect) {
        self.0.retain(|(known, _)| *known != window);
        self.0.truncate(MOST_REMEMBERED - 1);
        self.0.push_front((window, frame));
    }

    /// Where a window that fills `area` goes back to. If the owner maximized it, that is a guess.
    pub fn restored(&self, window: u32, area: Rect) -> Rect {
        let former = self
            .0
            .iter()
            .find(|(known, _)| *known == window)
            .map(|(_, frame)| *frame);
        former.unwrap_or(Rect {
            x: area.x.saturating_add_unsigned(area.w / 8),
            y: area.y.saturating_add_unsigned(area.h / 8),
            w: area.w / 4 * 3,
            h: area.h / 4 * 3,
        })
    }
}

/// Whether a frame is as near to the wanted one as an application can be expected to go.
pub fn fits(frame: Rect, wanted: Rect) -> bool {
    frame.x.abs_diff(wanted.x).max(frame.y.abs_diff(wanted.y)) <= 1
        && frame.w.abs_diff(wanted.w).max(frame.h.abs_diff(wanted.h)) <= SIZE_STEP
}

/// AppKit measures upwards from the bottom of the primary monitor, and everything else downwards from its top.
pub fn flipped(rect: Rect, primary_height: u32) -> Rect {
    let bottom = 0i32.saturating_add_unsigned(primary_height).saturating_sub(rect.y);
    Rect { y: bottom.saturating_sub_unsigned(rect.h), ..rect }
}

#[cfg(test)]
mod tests {
    use super::*;

    const AREA: Rect = Rect { x: 0, y: 25, w: 1440, h: 800 };

    #[test]
    fn the_area_above_the_dock_begins_under_the_menu_bar() {
        assert_eq!(flipped(Rect { y: 75, ..AREA }, 900), AREA);
    }

    #[test]
    fn a_terminal_fits_though_it_falls_short_by_part_of_a_character() {
        assert!(fits(Rect { w: 1435, h: 788, ..AREA }, AREA));
        assert!(!fits(Rect { y: 40, ..AREA }, AREA));
    }

    #[test]
    fn only_recent_frames_are_remembered() {
        let (mut frames, small) = (FormerFrames::default(), Rect { w: 300, ..AREA });
        (0..100).for_each(|window| frames.note(window, small));
        assert_eq!(frames.restored(99, AREA), small);
        assert_eq!(frames.restored(0, AREA), Rect { x: 180, y: 125, w: 1080, h: 600 });
    }
}
