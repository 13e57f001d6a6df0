//! Overlays on headless sway.

use adom_protocol::presence::Scene;

use crate::rig::*;
use crate::session::Sway;

#[test]
fn overlays_follow_each_monitors_scale() {
    let sway = Sway::start(&[
        "resolution 800x600 position 0 0",
        "resolution 800x600 position 800 0 scale 2",
    ]);
    let presence = Presence::start(&sway.env);
    presence.show(Scene { cursor: cursor(101, 51).cursor, ..caption("Routing the board") });
    let plain = sway.screenshot(1);
    assert!(has_caption(&plain, 400, 300) && has_pointer(&plain, 101, 51));

    // The second monitor begins at twice its logical position.
    presence.show(cursor(1600 + 101, 51));
    let (vacated, dense) = (sway.screenshot(1), sway.screenshot(2));
    assert!(has_pointer(&dense, 101, 51) && !has_caption(&vacated, 400, 300));
    let teal = |frame| count(frame, [0, 0, 800, 200], |colour| colour == TEAL);
    assert!(teal(&vacated) == 0 && (3..6).contains(&(teal(&dense) / teal(&plain))));

    presence.show(Scene::default());
    assert_eq!(teal(&sway.screenshot(2)), 0);
    presence.finish();
}
