//! Finds the accessibility tree that belongs to one of the window system's windows.
//!
//! A [`TopLevel`] is a window as its application describes it to the accessibility service. It is
//! the root of that tree.

use adom_accessibility::TopLevel;
use adom_daemon::Cx;
use adom_platform::Window;
use adom_protocol::{Code, Error, Result};

use super::service::accessibility;
use crate::errors::{Explain, USE_PIXELS_HINT};

/// By how many pixels the two descriptions of one window may differ, because of its title bar and
/// borders.
const WIDTH_TOLERANCE: u32 = 16;
const POSITION_TOLERANCE: u32 = 64;

/// Finds the application's own description of `window`: by id, else by title, else by bounds.
pub fn top_level_of(cx: &Cx, window: &Window) -> Result<TopLevel> {
    let mut candidates = accessibility(cx).top_levels(window.pid).explained()?;
    let with_same_id = candidates
        .iter()
        .find(|candidate| candidate.window == Some(window.id.0));
    if let Some(top_level) = with_same_id {
        return Ok(top_level.clone());
    }

    let is_process_known = window.pid.is_some();
    let process_has_one_window = is_process_known && candidates.len() == 1;
    if is_process_known && candidates.is_empty() {
        // A sandboxed application reports the process id that it has inside its sandbox, which is
        // not the one that the window system knows. So the windows of every process are searched.
        let any_process = None;
        candidates = accessibility(cx).top_levels(any_process).explained()?;
    }

    let nearest_with_same_title = candidates
        .iter()
        .filter(|candidate| candidate.title == window.title)
        .min_by_key(|candidate| distance(candidate, window));
    if let Some(top_level) = nearest_with_same_title {
        return Ok(top_level.clone());
    }

    // No title matches, so a likely window of the same process has to do.
    candidates.retain(|candidate| candidate.pid == window.pid);
    for candidate in candidates {
        // An empty title cannot contradict the match, as a different title would.
        let is_sole_and_untitled = process_has_one_window && candidate.title.is_empty();
        if is_sole_and_untitled || has_similar_bounds(&candidate, window) {
            return Ok(candidate);
        }
    }

    let message = format!("{:?} does not describe its controls.", window.title);
    let hint = format!("{USE_PIXELS_HINT} A Qt or Chromium application may do so once restarted.");
    Err(Error::new(Code::NO_ACCESSIBILITY_TREE, message).hint(hint))
}

fn has_similar_bounds(top_level: &TopLevel, window: &Window) -> bool {
    let Some(rect) = top_level.rect else {
        return false;
    };
    rect.w.abs_diff(window.rect.w) < WIDTH_TOLERANCE
        && distance(top_level, window) < POSITION_TOLERANCE
}

/// Returns how far apart the two top left corners are, across plus down.
fn distance(top_level: &TopLevel, window: &Window) -> u32 {
    let Some(rect) = top_level.rect else {
        return u32::MAX;
    };
    let across = rect.x.abs_diff(window.rect.x);
    let down = rect.y.abs_diff(window.rect.y);
    across.saturating_add(down)
}
