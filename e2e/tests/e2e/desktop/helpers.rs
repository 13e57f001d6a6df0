//! Helpers that several of the desktop tests share.

use adom_e2e::{App, Picture, Reply, Rig};
use serde_json::json;

/// The colour that stands in a picture for a hidden application.
pub const BLANK: [u8; 3] = [0x40, 0x40, 0x48];

/// Takes a screenshot of the whole screen, and returns the verb's reply.
#[track_caller]
pub fn take_screenshot(rig: &Rig) -> Reply {
    rig.agent.run(&["desktop_screenshot_screen"]).ok()
}

/// Takes a screenshot of the whole screen, and returns its pixels at full size.
#[track_caller]
pub fn screen_pixels(rig: &Rig) -> Picture {
    let screenshot = take_screenshot(rig);
    Picture::open(&screenshot.text("localFullPath"))
}

/// Opens an idle terminal window. `flags` are further options for `xterm`.
pub fn open_terminal<'a>(rig: &'a Rig, title: &str, flags: &str) -> App<'a> {
    rig.open(title, &format!("xterm -T '{title}' {flags} -e sleep 300"))
}

/// Opens GnuPG's dialog that asks for a passphrase. It leaves the keyboard to other windows.
pub fn open_pinentry(rig: &Rig) -> App<'_> {
    let script = rig
        .desktop
        .write("ask", "SETTITLE Bank key\nSETDESC Zanzibar\nGETPIN\n");
    let command = format!("pinentry-gtk-2 --no-global-grab <'{}'", script.display());
    rig.open("Pinentry-gtk-2 (hidden from agents)", &command)
}

/// Puts a window's top left corner at a point. It needs the `input` permission.
pub fn move_window(app: &App<'_>, x: i32, y: i32) {
    app.call("desktop_ui_window", json!({ "action": "move", "x": x, "y": y }))
        .ok();
}

/// Checks that an application's window is above all others and has the keyboard focus.
#[track_caller]
pub fn assert_in_front(app: &App<'_>) {
    let window = app.window();
    // `z` counts down the stack of windows from the top.
    assert_eq!(window["z"], 0);
    assert_eq!(window["focused"], true);
}
