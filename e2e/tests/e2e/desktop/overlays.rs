//! The captions and the cursor that an agent draws over the owner's screen.

use adom_e2e::{Rig, wait_until};
use serde_json::json;

use super::helpers::screen_pixels;

/// The colour of the agent's cursor.
const CURSOR_TEAL: [u8; 3] = [0x0f, 0x8b, 0x84];

/// A pixel belongs to a caption's dark background if all its channels are below this.
const DARK_LIMIT: u8 = 90;

/// Says whether a caption darkens the center of the 1280 by 800 screen.
fn shows_caption(rig: &Rig) -> bool {
    let screen = screen_pixels(rig);
    let mut center_pixels = (600..680).map(|x| screen.at(x, 400));
    center_pixels.any(|pixel| pixel.iter().all(|channel| *channel < DARK_LIMIT))
}

/// Says whether the agent's cursor is anywhere on the screen.
fn shows_cursor(rig: &Rig) -> bool {
    screen_pixels(rig).center_of(CURSOR_TEAL).is_some()
}

#[test]
fn a_caption_and_the_cursor_show_in_a_screenshot_while_a_click_passes_through() {
    let rig = Rig::with_screen("1280x800");
    let agent = &rig.agent;
    // xev opens a white window, and prints each click that reaches it.
    let xev = "stdbuf -oL xev -name Events -geometry 1200x700+0+0 -event button";
    let app = rig.open("Events", xev);
    wait_until("a blank window", || !shows_caption(&rig));

    let lasting_caption = json!({ "text": "Шаг 1 第一步", "position": "center", "persist": true });
    agent.call("desktop_caption", lasting_caption).ok();
    assert!(shows_caption(&rig));

    // The overlays take neither the click nor the focus, and are not listed as windows.
    let click_on_caption =
        json!({ "x": 640, "y": 400, "cursor": true, "label": "Here", "ttlMs": 60_000 });
    app.call("desktop_click", click_on_caption).ok();
    app.wait_for_output("root:(640,400)");
    assert!(shows_cursor(&rig));
    assert_eq!(rig.windows().len(), 1);
    assert_eq!(app.window()["focused"], true);

    let brief_caption =
        json!({ "text": "brief", "id": "b", "duration": 300, "position": "center" });
    let shown = agent.call("desktop_caption", brief_caption).ok();
    // The lasting caption was given no id, so it has the id `_default`.
    assert_eq!(shown["captions"], json!(["_default", "b"]));

    // Hide the lasting caption, and cut the cursor's life to a millisecond. The brief caption
    // expires by itself.
    agent
        .call("desktop_caption", json!({ "action": "hide", "id": "_default" }))
        .ok();
    agent
        .call("desktop_cursor", json!({ "x": 100, "y": 100, "ttlMs": 1 }))
        .ok();
    wait_until("the captions and the cursor to go", || !shows_caption(&rig) && !shows_cursor(&rig));

    // The cursor has expired, so a call to hide it gets a note that it is hidden already.
    let late_hide = agent.call("desktop_cursor", json!({ "action": "hide" })).ok();
    assert!(late_hide.text("_hint").starts_with("NOTE"));
}
