//! Password managers, and the applications that the owner hides, as agents see them.

use std::process::Command;

use adom_e2e::{App, GTK, GuiRig, Picture, Rig, stdout_of, wait_for, wait_until};
use serde_json::{Value, json};

use super::helpers::{BLANK, move_window, open_pinentry, screen_pixels};
use crate::support::{assert_contains, with_fields};

const LABEL: [u8; 3] = [0xff, 0xff, 0xff];
const KEEPASS_TITLE: &str = "KeePassXC (hidden from agents)";
/// The name of the password database, which KeePassXC puts in its title.
const DATABASE: &str = "Zanzibar";

/// Opens KeePassXC, and waits until it shows a database's name.
fn open_keepass(rig: &Rig) -> App<'_> {
    let create =
        format!("keepassxc-cli db-create -q --set-key-file ~/key -t 100 ~/{DATABASE}.kdbx");
    rig.agent.shell(&create);
    let keepass = rig.open(KEEPASS_TITLE, &format!("keepassxc ~/{DATABASE}.kdbx"));
    let read_title = format!("xdotool getwindowname {}", keepass.hwnd);
    wait_until("the database", || rig.agent.shell(&read_title).contains(DATABASE));
    keepass
}

/// Returns the share of a rectangle's pixels that are neither the blank's nor its label's.
fn share_shown(picture: &Picture, rect: &Value) -> f64 {
    let [x, y, w, h] = ["x", "y", "w", "h"].map(|side| rect[side].as_u64().unwrap() as u32);
    let mut shown = 0;
    for row in y..y + h {
        for column in x..x + w {
            if ![BLANK, LABEL].contains(&picture.at(column, row)) {
                shown += 1;
            }
        }
    }
    f64::from(shown) / f64::from(w * h)
}

#[track_caller]
fn assert_all_blank(path: &str) {
    let picture = Picture::open(path);
    let [w, h] = picture.size;
    assert_eq!(picture.at(0, 0), BLANK);
    assert_eq!(share_shown(&picture, &json!({ "x": 0, "y": 0, "w": w, "h": h })), 0.0);
}

#[test]
fn a_password_manager_is_a_labelled_blank() {
    let rig = Rig::with_screen("1280x900");
    let keepass = open_keepass(&rig);

    its_title_and_controls_are_withheld(&rig, &keepass);
    no_picture_shows_it(&rig, &keepass);
    a_window_in_front_of_it_stays_visible(&rig, &keepass);

    let renamed = keepass.call("desktop_set_window_identity", json!({ "appId": "notes" }));
    renamed.fails("application_hidden");

    let pinentry = open_pinentry(&rig);
    assert_eq!(share_shown(&screen_pixels(&rig), &pinentry.window()["rect"]), 0.0);
}

fn its_title_and_controls_are_withheld(rig: &Rig, keepass: &App<'_>) {
    assert_eq!(keepass.window()["hidden"], true);
    let search = rig.agent.call("desktop_find_window", json!({ "window": DATABASE }));
    let titles = search.fails("window_not_found")["titles"].to_string();
    assert!(!titles.contains(DATABASE), "{titles}");

    let snapshot = keepass.call("desktop_snapshot", json!({})).ok().text("snapshot");
    assert_eq!(snapshot.lines().count(), 1);
    assert_contains(&snapshot, KEEPASS_TITLE);
    assert_eq!(keepass.call("desktop_ui_tree", json!({})).ok()["nodeCount"], 1);
    for verb in ["desktop_find_controls", "desktop_ui_text", "desktop_ui_click"] {
        keepass
            .call(verb, json!({ "role": "button" }))
            .fails("application_hidden");
    }
    keepass
        .call("desktop_ui_watch", json!({}))
        .fails("application_hidden");

    let waited = keepass.call("desktop_wait_for", json!({ "text": DATABASE, "timeoutMs": 300 }));
    waited.fails("timed_out");
    let raised = keepass
        .call("desktop_bring_to_front", json!({ "observe": true }))
        .ok();
    assert_eq!(raised["observed"]["controlsUnseen"], true);
    assert_eq!(raised["title"], KEEPASS_TITLE);
}

fn no_picture_shows_it(rig: &Rig, keepass: &App<'_>) {
    let rect = keepass.window()["rect"].clone();
    let of_region = rig
        .agent
        .call("desktop_screenshot_screen", json!({ "region": rect }))
        .ok();
    assert_all_blank(&of_region.text("localFullPath"));
    let of_window = keepass.call("desktop_screenshot_window", json!({})).ok();
    assert_all_blank(&of_window.text("localFullPath"));

    // The title bar is blank too.
    let title_bar = with_fields(rect.clone(), json!({ "y": rect["y"].as_u64().unwrap() - 12 }));
    assert_eq!(share_shown(&screen_pixels(rig), &title_bar), 0.0);
}

fn a_window_in_front_of_it_stays_visible(rig: &Rig, keepass: &App<'_>) {
    let form = rig.open_form(GTK, "Form", "");
    let behind = keepass.window()["rect"].clone();
    let [x, y] = ["x", "y"].map(|side| behind[side].as_i64().unwrap() as i32);
    move_window(&form, x + 40, y + 40);
    let greet = form.call("desktop_ui_get", json!({ "name": "Greet" })).ok()["rect"].clone();

    form.call("desktop_bring_to_front", json!({})).ok();
    wait_until("the form", || share_shown(&screen_pixels(rig), &greet) > 0.5);
    keepass.call("desktop_bring_to_front", json!({})).ok();
    assert_eq!(share_shown(&screen_pixels(rig), &behind), 0.0);
    assert_eq!(
        rig.agent.call("desktop_ocr", json!({ "contains": DATABASE })).ok()["words"],
        json!([])
    );
}

#[test]
fn an_application_that_the_owner_hides_is_hidden_at_once() {
    let rig = Rig::with_screen("1280x800");
    let Rig { agent, desktop, .. } = &rig;
    let form = rig.open_form(GTK, "Diary", "");
    let name_field = form.reference("edit \"Name\"");
    let watch_id = agent.run(&["desktop_ui_watch"]).ok()["watchId"].clone();
    let read_events = |wait_ms: u32| {
        agent.call("desktop_ui_events", json!({ "watchId": watch_id, "waitMs": wait_ms }))
    };
    agent
        .call("desktop_type", json!({ "ref": name_field, "text": "open" }))
        .ok();
    wait_until("an event", || read_events(1000)["events"].to_string().contains("open"));

    let read_off_screen =
        || form.call("desktop_ocr", json!({ "contains": "Greet" })).ok()["words"].clone();
    assert_ne!(read_off_screen(), json!([]));

    desktop.configure("hidden_applications", json!(["GTK_App"]));
    let typed = form
        .call("desktop_type", json!({ "text": "secret", "observe": true }))
        .ok();
    form.wait_for_output("secret\n");

    assert!(!typed.to_string().contains("secret"), "{}", *typed);
    assert_eq!(read_events(1000).ok()["events"], json!([]));
    agent
        .call("desktop_ui_text", json!({ "ref": name_field }))
        .fails("application_hidden");
    assert_eq!(form.window()["title"], "Gtk_app.py (hidden from agents)");
    assert_eq!(share_shown(&screen_pixels(&rig), &form.window()["rect"]), 0.0);
    assert!(desktop.try_owner(&["grant", "use:gtk_app.py"]).is_err());
    assert_eq!(read_off_screen(), json!([]));

    form.call("desktop_press_key", json!({ "keys": "f10" })).ok();
    let menu = wait_for("the menu", || {
        let screenshot = form.call("desktop_screenshot_window", json!({})).ok();
        screenshot["screenshots"][0]["localFullPath"]
            .as_str()
            .map(str::to_owned)
    });
    assert_all_blank(&menu);
}

#[test]
fn a_recording_has_the_blank_too() {
    let gui = GuiRig::with_window_closed();
    let Rig { agent, desktop, .. } = &gui.rig;
    desktop.owner(&["grant", "execute,input,private"]);
    let pinentry = open_pinentry(&gui.rig);
    move_window(&pinentry, 100, 400);

    let start = json!({ "confirmDesktopNotTabRecording": true, "reason": "Record a demo." });
    let video = agent.call("desktop_record_start", start).ok().text("path");
    agent.run(&["desktop_record_stop"]).ok();

    let still = desktop.path("still.png");
    let mut ffmpeg = Command::new("ffmpeg");
    stdout_of(
        ffmpeg
            .args(["-v", "error", "-i", &video, "-frames:v", "1"])
            .arg(&still),
    );
    // Compression changes colours a little, and the dialog itself is far lighter than the blank.
    let pixel = Picture::open(still.to_str().unwrap()).at(108, 408);
    let is_blank = pixel.iter().zip(BLANK).all(|(seen, blank)| seen.abs_diff(blank) < 16);
    assert!(is_blank, "{pixel:?}");
}
