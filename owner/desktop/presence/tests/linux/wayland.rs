//! Tests of overlays on sway.

use adom_platform::{Frame, Rect};
use adom_protocol::presence::Scene;

use crate::presence::{Presence, caption_and_cursor_scene, cursor_scene};
use crate::screenshots::{count_pixels, has_caption, has_cursor, is_teal};
use crate::services::Sway;

// These are sway's numbers for the two monitors.
const PLAIN_MONITOR: u8 = 1;
const DENSE_MONITOR: u8 = 2;
/// The left edge of the dense monitor, which has scale 2, in the desktop's pixels.
///
/// It is sway's position, 800, multiplied by the greatest scale of any monitor.
const DENSE_MONITOR_X: i32 = 1600;

/// Returns how many teal pixels the cursor and its label have, near the top of a monitor.
fn cursor_pixels(screenshot: &Frame) -> usize {
    count_pixels(screenshot, Rect { x: 0, y: 0, w: 800, h: 200 }, is_teal)
}

#[test]
fn overlays_follow_each_monitors_scale() {
    let sway = Sway::start(&[
        "resolution 800x600 position 0 0",
        "resolution 800x600 position 800 0 scale 2",
    ]);
    let presence = Presence::start(&sway.env);

    presence.show(caption_and_cursor_scene(101, 51)).unwrap();
    let plain = sway.screenshot(PLAIN_MONITOR);
    assert!(has_caption(&plain, 400, 300));
    assert!(has_cursor(&plain, 101, 51));

    presence.show(cursor_scene(DENSE_MONITOR_X + 101, 51)).unwrap();
    let vacated = sway.screenshot(PLAIN_MONITOR);
    assert!(!has_caption(&vacated, 400, 300));
    assert_eq!(cursor_pixels(&vacated), 0);

    let dense = sway.screenshot(DENSE_MONITOR);
    assert!(has_cursor(&dense, 101, 51));
    let growth = cursor_pixels(&dense) / cursor_pixels(&plain);
    assert!((3..6).contains(&growth), "twice the scale is about four times the area");

    presence.show(Scene::default()).unwrap();
    assert_eq!(cursor_pixels(&sway.screenshot(DENSE_MONITOR)), 0);
    presence.finish();
}
