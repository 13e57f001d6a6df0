//! What the daemon reports with a display and without one, and the life of its virtual display.

use adom_e2e::{Rig, is_alive, wait_until};
use serde_json::json;

#[test]
fn with_a_virtual_display_its_size_and_every_capability_are_reported() {
    let rig = Rig::with_screen("1280x800");

    let status = rig.agent.run(&["status"]);
    let display = rig.agent.run(&["display"]).ok();

    let every_capability = json!([
        "files",
        "shell",
        "windows",
        "screenshot",
        "window_screenshot",
        "input",
        "clipboard",
        "ocr",
        "accessibility",
        "recording",
    ]);
    assert_eq!(status["desktop"]["capabilities"], every_capability);
    assert_eq!(display["virtualScreen"], json!({ "x": 0, "y": 0, "w": 1280, "h": 800 }));
}

#[test]
fn with_no_compositor_the_screen_is_an_error_and_is_not_listed_as_a_capability() {
    let Rig { agent, desktop, .. } = &Rig::with(&[], |desktop| {
        // No compositor listens on this socket.
        desktop.env.push(("WAYLAND_DISPLAY", "wayland-9".into()));
    });
    desktop.owner(&["grant", "input"]);

    let click = agent.call("desktop_click", json!({ "x": 1, "y": 1 }));
    let screenshot = agent.run(&["desktop_screenshot_screen"]);
    let status = agent.run(&["status"]);

    click.fails("no_display").error_contains("Wayland");
    screenshot.fails("no_display");
    assert_eq!(status["desktop"]["capabilities"], json!(["files", "shell"]));
}

#[test]
fn the_virtual_display_ends_with_a_killed_daemon() {
    let mut rig = Rig::with_screen("640x480");
    // `$PPID` is the daemon, which runs this command. Its other children make up the display.
    let listing = rig.agent.shell("cat /proc/$PPID/task/*/children");
    let children: Vec<u32> = listing.split_whitespace().map(|pid| pid.parse().unwrap()).collect();
    let has_living_child = || children.iter().any(|pid| is_alive(*pid));
    assert!(has_living_child());

    rig.desktop.kill();

    wait_until("the daemon's children to end", || !has_living_child());
}
