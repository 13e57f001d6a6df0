//! Helpers that several of the desktop tests share.

use adom_e2e::{App, Picture, Reply, Rig};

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

/// Checks that an application's window is above all others and has the keyboard focus.
#[track_caller]
pub fn assert_in_front(app: &App<'_>) {
    let window = app.window();
    // `z` counts down the stack of windows from the top.
    assert_eq!(window["z"], 0);
    assert_eq!(window["focused"], true);
}
