//! Screenshots of a real X server, and clicks on what they show.
//!
//! A screenshot comes as a full-size image and as a "safe" copy that is small enough for a model.

use adom_e2e::{GTK, Picture, Reply, Rig, names_in, read, wait_for, wait_until};
use serde_json::{Value, json};

use super::helpers::{assert_in_front, open_terminal, screen_pixels, take_screenshot};

const MAGENTA: [u8; 3] = [255, 0, 255];
const GREEN: [u8; 3] = [0, 255, 0];

/// Gives a style sheet to the GTK applications that start from here on, so that a test can find
/// their parts by colour.
fn set_gtk_style(rig: &Rig, css: &str) {
    for toolkit in ["gtk-3.0", "gtk-4.0"] {
        rig.desktop.write(&format!(".config/{toolkit}/gtk.css"), css);
    }
}

/// Opens the full-size image of a screenshot.
fn full_image(screenshot: &Reply) -> Picture {
    Picture::open(&screenshot.text("localFullPath"))
}

/// Opens the safe copy of a screenshot.
fn safe_image(screenshot: &Reply) -> Picture {
    Picture::open(&screenshot.text("localSafePath"))
}

#[test]
fn a_button_found_in_a_downscaled_4k_screenshot_is_clicked() {
    let rig = Rig::with_screen("3840x2160");
    let agent = &rig.agent;
    set_gtk_style(&rig, "button { background: #ff00ff; }");
    let zenity = r#"sh -c 'zenity --title "Press me" --info --text Ready && echo pressed'"#;
    let dialog = rig.open("Press me", zenity);

    let (screenshot, [x, y]) = wait_for("the button to be drawn", || {
        let screenshot = take_screenshot(&rig);
        let button = safe_image(&screenshot).center_of(MAGENTA)?;
        Some((screenshot, button))
    });
    assert_downscaled_from_4k(&screenshot);
    let shot_id = &screenshot["coordMap"]["shotId"];

    let around_button = json!({ "x": x - 50, "y": y - 30, "w": 100, "h": 60 });
    let hovered = zoom_in_and_hover_over_button(&rig, shot_id, around_button);

    let in_unknown_shot = json!({ "space": "image", "shotId": "stale", "x": x, "y": y });
    agent.call("desktop_click", in_unknown_shot).fails("shot_not_found");
    agent
        .call("desktop_click", json!({ "x": 5000, "y": 1 }))
        .fails("off_screen");

    // The downscaled screenshot leads to the same point as the close-up, within a few pixels.
    let in_screenshot = json!({ "space": "image", "shotId": shot_id, "x": x, "y": y });
    let clicked = agent.call("desktop_click", in_screenshot).ok();
    for axis in ["x", "y"] {
        let hovered_at = hovered[axis].as_i64().unwrap();
        let clicked_at = clicked[axis].as_i64().unwrap();
        assert!(hovered_at.abs_diff(clicked_at) < 6);
    }
    dialog.wait_for_output("pressed");
}

/// Checks the sizes of both images, and the coordinate map in the reply and beside the files.
fn assert_downscaled_from_4k(screenshot: &Reply) {
    assert_eq!(full_image(screenshot).size, [3840, 2160]);
    assert_eq!(safe_image(screenshot).size, [1400, 788]);

    let coordinate_map = &screenshot["coordMap"];
    assert_eq!(coordinate_map["image"], json!({ "w": 1400, "h": 788 }));
    assert_eq!(coordinate_map["screenRect"]["w"], 3840);

    let sidecar_path = screenshot.text("localSafePath").replace(".safe.png", ".json");
    let sidecar: Value = serde_json::from_str(&read(sidecar_path)).unwrap();
    assert_eq!(sidecar["coordMap"], *coordinate_map);
    assert_eq!(sidecar["kind"], "screen");
}

/// Takes a close-up of `region` in an earlier screenshot, and moves the mouse to the button in it.
/// Returns the reply to that move, which has the position on the screen.
fn zoom_in_and_hover_over_button(rig: &Rig, shot_id: &Value, region: Value) -> Reply {
    let args = json!({ "shotId": shot_id, "region": region });
    let close_up = rig.agent.call("desktop_screenshot_screen", args).ok();

    // A close-up has the screen's own resolution. So the region of 100 by 60 in the downscaled
    // screenshot grows by a factor of 3840 / 1400, and the close-up's own scale is 1.
    let image = safe_image(&close_up);
    assert_eq!(image.size, [274, 165]);
    assert_eq!(close_up["coordMap"]["imageToScreen"]["sx"], json!(1.0));

    let [x, y] = image.center_of(MAGENTA).unwrap();
    let button = json!({ "shotId": close_up["coordMap"]["shotId"], "x": x, "y": y });
    rig.agent.call("desktop_hover", button).ok()
}

#[test]
fn a_small_screenshot_is_one_file_in_the_cache_or_where_asked() {
    let rig = Rig::with_screen("1280x800");
    let Rig { agent, desktop, .. } = &rig;

    let first = take_screenshot(&rig);
    let cache_prefix = agent.path(".adom/screenshots/screen");
    assert_eq!(first["localFullPath"], first["localSafePath"]);
    assert!(
        first
            .text("localFullPath")
            .starts_with(cache_prefix.to_str().unwrap())
    );

    // Only the first reply explains the cache.
    let second = take_screenshot(&rig);
    assert!(first["_cacheHint"].is_string());
    assert!(second["_cacheHint"].is_null());

    // A resized screenshot is three files: both images and the coordinate map.
    let args = json!({ "saveTo": "shots", "resizeMax": 640 });
    let resized = agent.call("desktop_screenshot_screen", args).ok();
    assert_eq!(safe_image(&resized).size, [640, 400]);
    assert_eq!(names_in(agent.path("shots")).len(), 3);

    // A caller of the direct API gets a file on the owner's computer.
    let direct = desktop.post(&[], json!({ "command": "desktop_screenshot_screen" }));
    let direct_path = direct["safePath"].as_str().unwrap();
    assert_eq!(Picture::open(direct_path).size, [1280, 800]);
}

#[test]
fn a_covered_window_is_captured_whole_at_double_scale_with_its_dialog_and_is_not_raised() {
    let rig = Rig::with_screen("1400x1300");
    let agent = &rig.agent;
    let css = "window > box { border: 4px solid #ff00ff; } dialog { background: #00ff00; }";
    set_gtk_style(&rig, css);
    let form = rig.open_form(GTK, "Form", "GDK_SCALE=2");
    let ask_button = form.reference("button \"Ask\"");
    agent.call("desktop_click", json!({ "ref": ask_button })).ok();
    agent
        .call("desktop_wait_for", json!({ "window": "Question", "name": "Yes" }))
        .ok();
    let cover = open_terminal(&rig, "Cover", "-bg blue -geometry 240x100+0+0");
    wait_until("the cover", || screen_pixels(&rig).center_of(MAGENTA).is_none());

    let screenshot = form.call("desktop_screenshot_window", json!({})).ok();

    // The image has the window's size, and the form's border in all four corners.
    let image = full_image(&screenshot);
    let [width, height] = image.size;
    assert_eq!(screenshot["windowRect"]["w"], width);
    assert_eq!(screenshot["windowRect"]["h"], height);
    let inset = 3;
    for x in [inset, width - 1 - inset] {
        for y in [inset, height - 1 - inset] {
            assert_eq!(image.at(x, y), MAGENTA, "at {x}, {y}");
        }
    }

    // The dialog comes as an image of its own.
    assert_eq!(screenshot.column("screenshots", "title"), ["Question"]);
    let form_path = screenshot.text("localFullPath");
    let dialog_path = &screenshot.column("screenshots", "localFullPath")[0];
    assert_eq!(*dialog_path, form_path.replace(".png", ".popup-01.png"));
    assert!(Picture::open(dialog_path).center_of(GREEN).is_some());

    assert_in_front(&cover);
}

/// A script that shows three words in a terminal, and asks the terminal to report mouse clicks.
/// It writes the six bytes of the first report to the file `click`, in decimal.
const REPORT_CLICK_SCRIPT: &str = r"
stty raw -echo
printf '\033[?25l\033[?1000h\n\n\n      Route the board'
od -An -N6 -tu1 >click
";

#[test]
fn words_are_read_off_an_application_with_no_tree_and_can_be_clicked() {
    let rig = Rig::with_screen("1280x800");
    rig.desktop.write("plain", REPORT_CLICK_SCRIPT);
    let terminal = rig.open("Plain", "xterm -T Plain -fa DejaVuSansMono -fs 14 -e sh plain");

    let refusal = terminal.call("desktop_snapshot", json!({}));
    refusal.fails("no_accessibility_tree").error_contains("desktop_ocr");

    let found = wait_for("the words", || {
        let reply = terminal.call("desktop_ocr", json!({ "contains": "the BOARD" })).ok();
        reply["words"].get(0).cloned()
    });
    terminal
        .call("desktop_click", json!({ "x": found["x"], "y": found["y"] }))
        .ok();

    // The terminal adds 32 to each number that it reports. So these stand for button 0 (the left
    // one), column 17 and row 4.
    wait_until("the click", || rig.desktop.read("click").contains("32  49  36"));
}
