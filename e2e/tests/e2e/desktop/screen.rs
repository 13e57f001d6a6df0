//! Screenshots and windows of a real X server, through the relay.

use adom_e2e::{App, GTK, Picture, Reply, Rig, read, wait_for, wait_until};
use serde_json::{Value, json};

const MAGENTA: [u8; 3] = [255, 0, 255];
const GREEN: [u8; 3] = [0, 255, 0];

fn shoot(rig: &Rig) -> Reply {
    rig.agent.run(&["desktop_screenshot_screen"]).ok()
}

fn style(rig: &Rig, css: &str) {
    for toolkit in ["gtk-3.0", "gtk-4.0"] {
        rig.desktop.write(&format!(".config/{toolkit}/gtk.css"), css);
    }
}

fn terminal<'a>(rig: &'a Rig, title: &str, flags: &str) -> App<'a> {
    rig.open(title, &format!("xterm -T '{title}' {flags} -e sleep 300"))
}

#[test]
fn a_button_found_in_a_downscaled_4k_screenshot_is_clicked() {
    let rig = Rig::with_screen("3840x2160");
    style(&rig, "button { background: #ff00ff; }");
    let dialog = rig.open(
        "Press me",
        "sh -c 'zenity --title \"Press me\" --info --text Ready && echo pressed'",
    );
    let (shot, [x, y]) = wait_for("the button to be drawn", || {
        let shot = shoot(&rig);
        Picture::open(&shot.text("localSafePath"))
            .middle_of(MAGENTA)
            .map(|button| (shot, button))
    });
    let sizes = ["localFullPath", "localSafePath"].map(|path| Picture::open(&shot.text(path)).size);
    assert_eq!(sizes, [[3840, 2160], [1400, 788]]);
    let map = &shot["coordMap"];
    assert_eq!(
        (&map["image"], &map["screenRect"]["w"]),
        (&json!({ "w": 1400, "h": 788 }), &json!(3840))
    );
    let sidecar: Value =
        serde_json::from_str(&read(shot.text("localSafePath").replace(".safe.png", ".json")))
            .unwrap();
    assert_eq!((&sidecar["coordMap"], &sidecar["kind"]), (map, &json!("screen")));

    let region = json!({ "x": x - 50, "y": y - 30, "w": 100, "h": 60 });
    let zoomed = rig
        .agent
        .call("desktop_screenshot_screen", json!({ "shotId": map["shotId"], "region": region }))
        .ok();
    let close_up = Picture::open(&zoomed.text("localSafePath"));
    assert_eq!(
        (close_up.size, &zoomed["coordMap"]["imageToScreen"]["sx"]),
        ([274, 165], &json!(1.0))
    );
    let [near_x, near_y] = close_up.middle_of(MAGENTA).unwrap();
    let near = rig
        .agent
        .call(
            "desktop_hover",
            json!({ "shotId": zoomed["coordMap"]["shotId"], "x": near_x, "y": near_y }),
        )
        .ok();

    rig.agent
        .call("desktop_click", json!({ "space": "image", "shotId": "stale", "x": x, "y": y }))
        .fails("shot_not_found");
    rig.agent
        .call("desktop_click", json!({ "x": 5000, "y": 1 }))
        .fails("off_screen");
    let far = rig
        .agent
        .call("desktop_click", json!({ "space": "image", "shotId": map["shotId"], "x": x, "y": y }))
        .ok();
    assert!(
        ["x", "y"].iter().all(|axis| near[axis]
            .as_i64()
            .unwrap()
            .abs_diff(far[axis].as_i64().unwrap())
            < 6)
    );
    dialog.prints("pressed");
}

#[test]
fn a_small_screenshot_is_one_file_in_the_cache_or_where_asked() {
    let rig = Rig::with_screen("1280x800");
    let shot = shoot(&rig);
    assert_eq!(shot["localFullPath"], shot["localSafePath"]);
    assert!(
        shot.text("localFullPath")
            .starts_with(rig.agent.path(".adom/screenshots/screen").to_str().unwrap())
    );
    assert!(shot["_cacheHint"].is_string() && shoot(&rig)["_cacheHint"].is_null());
    assert_eq!(
        rig.agent.run(&["status"])["desktop"]["capabilities"],
        json!([
            "files",
            "shell",
            "windows",
            "screenshot",
            "window_screenshot",
            "input",
            "clipboard",
            "ocr",
            "accessibility",
            "recording"
        ])
    );
    assert_eq!(
        rig.agent.run(&["display"]).ok()["virtualScreen"],
        json!({ "x": 0, "y": 0, "w": 1280, "h": 800 })
    );

    let chosen = rig
        .agent
        .call("desktop_screenshot_screen", json!({ "saveTo": "shots", "resizeMax": 640 }))
        .ok();
    assert_eq!(
        (
            Picture::open(&chosen.text("localSafePath")).size,
            adom_e2e::names_in(rig.agent.path("shots")).len()
        ),
        ([640, 400], 3)
    );
    let plain = rig
        .desktop
        .post(&[], json!({ "command": "desktop_screenshot_screen" }));
    assert_eq!(Picture::open(plain["safePath"].as_str().unwrap()).size, [1280, 800]);
}

#[test]
fn a_covered_window_is_captured_whole_at_double_scale_with_its_dialog_and_is_not_raised() {
    let rig = Rig::with_screen("1400x1300");
    style(&rig, "window > box { border: 4px solid #ff00ff; } dialog { background: #00ff00; }");
    let form = rig.open_form(GTK, "Form", "GDK_SCALE=2");
    rig.agent
        .call("desktop_click", json!({ "ref": form.reference("button \"Ask\"") }))
        .ok();
    rig.agent
        .call("desktop_wait_for", json!({ "window": "Question", "name": "Yes" }))
        .ok();
    let cover = terminal(&rig, "Cover", "-bg blue -geometry 240x100+0+0");
    wait_until("the cover", || {
        Picture::open(&shoot(&rig).text("localFullPath"))
            .middle_of(MAGENTA)
            .is_none()
    });

    let shot = form.call("desktop_screenshot_window", json!({})).ok();
    let picture = Picture::open(&shot.text("localFullPath"));
    let [w, h] = picture.size;
    assert_eq!(
        (json!(w), json!(h)),
        (shot["windowRect"]["w"].clone(), shot["windowRect"]["h"].clone())
    );
    assert_eq!(
        [(3, 3), (w - 4, 3), (3, h - 4), (w - 4, h - 4)].map(|(x, y)| picture.at(x, y)),
        [MAGENTA; 4]
    );
    assert_eq!(shot.column("screenshots", "title"), ["Question"]);
    let dialog = &shot.column("screenshots", "localFullPath")[0];
    assert_eq!(*dialog, shot.text("localFullPath").replace(".png", ".popup-01.png"));
    assert!(Picture::open(dialog).middle_of(GREEN).is_some());
    assert_eq!((&cover.window()["z"], &cover.window()["focused"]), (&json!(0), &json!(true)));
}

#[test]
fn windows_are_found_arranged_and_closed() {
    let rig = Rig::with_screen("1280x800");
    let (back, front) = (terminal(&rig, "Notes", ""), terminal(&rig, "Notes on parts", ""));
    wait_until("the focus", || front.window()["focused"] == true);
    let found = rig
        .agent
        .call("desktop_find_window", json!({ "titleContains": "notes" }))
        .ok();
    assert_eq!((&found["count"], &found["best"]["hwnd"]), (&json!(2), &back.hwnd));
    let none = rig
        .agent
        .call("desktop_find_window", json!({ "titleContains": "Gone" }))
        .fails("window_not_found");
    assert_eq!(none["titles"], json!(["Notes on parts", "Notes"]));

    let spared = front
        .call("desktop_set_window_state", json!({ "state": "bottom" }))
        .ok();
    assert_eq!(
        [&spared["wasForeground"], &spared["sentToBack"], &front.window()["z"]],
        [&json!(true), &json!(false), &json!(0)]
    );
    front
        .call("desktop_set_window_state", json!({ "state": "bottom", "force": true }))
        .ok();
    assert_eq!(front.window()["z"], 1);

    assert!(
        back.call("desktop_set_window_state", json!({ "state": "maximize" }))
            .ok()["rect"]["w"]
            .as_u64()
            > Some(1200)
    );
    back.call("desktop_set_window_state", json!({ "state": "minimize" }))
        .ok();
    assert_eq!(back.window()["minimized"], true);
    back.call("desktop_bring_to_front", json!({})).ok();
    assert!(back.window()["focused"] == true && back.window()["rect"]["w"].as_u64() > Some(1200));
    back.call("desktop_ui_window", json!({ "action": "restore" })).ok();
    let moved = back
        .call("desktop_ui_window", json!({ "action": "move", "x": 300, "y": 200 }))
        .ok();
    assert_eq!([&moved["rect"]["x"], &moved["rect"]["y"]], [300, 200]);

    let hints = || rig.agent.shell(&format!("xprop -id {}", front.hwnd));
    for (flash, shows) in [("until_focused", true), ("stop", false)] {
        front.call("desktop_taskbar", json!({ "flash": flash })).ok();
        assert_eq!(hints().contains("DEMANDS_ATTENTION"), shows);
    }
    front.call("desktop_flash_window", json!({})).ok();
    assert!(hints().contains("_NET_WM_STATE_DEMANDS_ATTENTION"));
    front.call("desktop_flash_window", json!({ "stop": true })).ok();
    front
        .call("desktop_set_window_identity", json!({ "title": "Stückliste", "appId": "parts" }))
        .ok();
    assert!(
        !hints().contains("DEMANDS_ATTENTION")
            && hints().contains("\"parts\"")
            && front.window()["title"] == "Stückliste"
    );

    front.call("desktop_ui_window", json!({ "action": "close" })).ok();
    front.call("desktop_wait_for", json!({ "gone": true })).ok();
    front
        .call("desktop_screenshot_window", json!({}))
        .fails("window_not_found");
}

#[test]
fn words_are_read_off_an_application_with_no_tree_and_can_be_clicked() {
    let rig = Rig::with_screen("1280x800");
    rig.desktop.write(
        "plain",
        r"stty raw -echo; printf '\033[?25l\033[?1000h\n\n\n      Route the board'; od -An -N6 -tu1 >click",
    );
    let app = rig.open("Plain", "xterm -T Plain -fa DejaVuSansMono -fs 14 -e sh plain");
    app.call("desktop_snapshot", json!({}))
        .fails("no_accessibility_tree")
        .says("desktop_ocr");
    let word = wait_for("the words", || {
        app.call("desktop_ocr", json!({ "contains": "the BOARD" })).ok()["words"]
            .get(0)
            .cloned()
    });
    app.call("desktop_click", json!({ "x": word["x"], "y": word["y"] }))
        .ok();
    // A terminal reports the left button at column 17 and row 4, each plus 32.
    wait_until("the click", || rig.desktop.read("click").contains("32  49  36"));
}

#[test]
fn with_no_compositor_the_screen_is_an_error_and_is_not_listed_as_a_capability() {
    let Rig { agent, desktop, .. } =
        &Rig::with(&[], |desktop| desktop.env.push(("WAYLAND_DISPLAY", "wayland-9".into())));
    desktop.owner(&["grant", "input"]);
    agent
        .call("desktop_click", json!({ "x": 1, "y": 1 }))
        .fails("no_display")
        .says("Wayland");
    agent.run(&["desktop_screenshot_screen"]).fails("no_display");
    assert_eq!(agent.run(&["status"])["desktop"]["capabilities"], json!(["files", "shell"]));
}

#[test]
fn the_virtual_display_ends_with_a_killed_daemon() {
    let mut rig = Rig::with_screen("640x480");
    let children: Vec<u32> = rig
        .agent
        .shell("cat /proc/$PPID/task/*/children")
        .split_whitespace()
        .map(|pid| pid.parse().unwrap())
        .collect();
    assert!(children.iter().any(|pid| adom_e2e::is_alive(*pid)));
    rig.desktop.kill();
    wait_until("its children to end", || !children.iter().any(|pid| adom_e2e::is_alive(*pid)));
}
