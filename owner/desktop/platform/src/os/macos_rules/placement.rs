//! Maximizing and restoring, for which macOS has no state. All rectangles here are in points.
//!
//! A *frame* is a window's place and size. The *work area* is a monitor without its menu bar and
//! Dock, and a window that fills it counts as maximized.

use std::collections::VecDeque;

use crate::Rect;

const MAX_SAVED_FRAMES: usize = 64;
const POSITION_TOLERANCE: u32 = 1;
/// A terminal's size changes in whole characters, which are no larger than this.
const SIZE_TOLERANCE: u32 = 24;

struct SavedFrame {
    window: u32,
    frame: Rect,
}

/// The frames that windows had before they were maximized, most recent first.
#[derive(Default)]
pub struct SavedFrames(VecDeque<SavedFrame>);

impl SavedFrames {
    pub fn save(&mut self, window: u32, frame: Rect) {
        self.0.retain(|saved| saved.window != window);
        self.0.truncate(MAX_SAVED_FRAMES - 1);
        self.0.push_front(SavedFrame { window, frame });
    }

    /// Returns the frame to which a window that fills `work_area` goes back.
    pub fn frame_to_restore(&self, window: u32, work_area: Rect) -> Rect {
        match self.0.iter().find(|saved| saved.window == window) {
            Some(saved) => saved.frame,
            // The owner maximized it, so its earlier frame is unknown.
            None => central_three_quarters(work_area),
        }
    }
}

fn central_three_quarters(area: Rect) -> Rect {
    Rect {
        x: area.x.saturating_add_unsigned(area.w / 8),
        y: area.y.saturating_add_unsigned(area.h / 8),
        w: area.w / 4 * 3,
        h: area.h / 4 * 3,
    }
}

/// Says whether a frame is as near to the wanted one as an application can be expected to go.
pub fn is_close_to(frame: Rect, wanted: Rect) -> bool {
    let position_error = frame.x.abs_diff(wanted.x).max(frame.y.abs_diff(wanted.y));
    let size_error = frame.w.abs_diff(wanted.w).max(frame.h.abs_diff(wanted.h));
    position_error <= POSITION_TOLERANCE && size_error <= SIZE_TOLERANCE
}

/// Converts between AppKit, which measures up from the bottom of the primary monitor, and the rest
/// of macOS, which measures down from its top.
pub fn flip_vertically(rect: Rect, primary_height: u32) -> Rect {
    let primary_height = i32::try_from(primary_height).unwrap_or(i32::MAX);
    let bottom = primary_height.saturating_sub(rect.y);
    Rect { y: bottom.saturating_sub_unsigned(rect.h), ..rect }
}

#[cfg(test)]
mod tests {
    use super::*;

    const WORK_AREA: Rect = Rect { x: 0, y: 25, w: 1440, h: 800 };

    #[test]
    fn the_area_above_the_dock_begins_under_the_menu_bar() {
        // On a monitor 900 high, the Dock takes the lowest 75 and the menu bar the top 25.
        assert_eq!(flip_vertically(Rect { y: 75, ..WORK_AREA }, 900), WORK_AREA);
    }

    #[test]
    fn a_terminal_is_close_enough_though_it_falls_short_by_part_of_a_character() {
        assert!(is_close_to(Rect { w: 1435, h: 788, ..WORK_AREA }, WORK_AREA));
        assert!(!is_close_to(Rect { y: 40, ..WORK_AREA }, WORK_AREA));
    }

    #[test]
    fn only_recent_frames_are_remembered() {
        let mut frames = SavedFrames::default();
        let narrow = Rect { w: 300, ..WORK_AREA };
        let newest = 99;
        // These are more windows than `MAX_SAVED_FRAMES`.
        for window in 0..=newest {
            frames.save(window, narrow);
        }

        assert_eq!(frames.frame_to_restore(newest, WORK_AREA), narrow);
        // The oldest was forgotten, so it gets the central three quarters of the work area.
        assert_eq!(frames.frame_to_restore(0, WORK_AREA), Rect { x: 180, y: 125, w: 1080, h: 600 });
    }
}
