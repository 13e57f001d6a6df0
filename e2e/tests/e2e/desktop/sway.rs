//! The desktop verbs on sway, a real Wayland compositor.
//!
//! On Wayland an application does not know where its window is, so the daemon has to combine a
//! control's position in its window with the window's position from the compositor.

use std::os::unix::fs::{MetadataExt, chown};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};

use adom_e2e::{App, GTK, Picture, Process, Rig, names_in, scratch, wait_until, write};
use serde_json::json;

use super::helpers::{BLANK, screen_pixels};

/// The user id of `root`.
const ROOT: u32 = 0;

/// The user and group id of `nobody`.
const NOBODY: u32 = 65534;

/// The name of the socket that sway makes in an empty runtime folder.
const WAYLAND_SOCKET: &str = "wayland-1";

const SWAY_CONFIG: &str = "\
xwayland disable
swaybg_command -
output HEADLESS-1 resolution 1280x800
";

#[test]
fn a_tiled_window_is_seen_clicked_by_ref_and_typed_into() {
    let runtime = scratch();
    let runtime_dir = runtime.path();
    let bus_socket = runtime_dir.join("bus");
    let bus_address = format!("unix:path={}", bus_socket.display());
    let _sway = start_sway(runtime_dir);
    let _bus = start_session_bus(runtime_dir, &bus_address);
    wait_until("the compositor", || runtime_dir.join(WAYLAND_SOCKET).exists());
    wait_until("the session bus", || bus_socket.exists());

    let rig = Rig::with(&[], |desktop| {
        desktop.env.extend([
            ("WAYLAND_DISPLAY", WAYLAND_SOCKET.into()),
            ("DBUS_SESSION_BUS_ADDRESS", bus_address.clone()),
            ("XDG_RUNTIME_DIR", runtime_dir.display().to_string()),
        ]);
    });
    let agent = &rig.agent;
    rig.desktop.owner(&["grant", "execute,input"]);
    let _left_form = rig.open_form(GTK, "Left", "");
    let right_form = rig.open_form(GTK, "Right", "");

    let name_field = right_form.reference("edit \"Name\"");
    agent
        .call("desktop_type", json!({ "ref": name_field, "text": "y:z Ж中😀" }))
        .ok();
    right_form.wait_for_output("name y:z Ж中😀\n");

    // The click lands in the right half of the screen, where sway has tiled the window.
    let greet_button = right_form.reference("button \"Greet\"");
    let clicked = agent.call("desktop_click", json!({ "ref": greet_button })).ok();
    assert!(clicked["x"].as_i64().unwrap() > 640);
    right_form.wait_for_output("greet y:z Ж中😀\n");

    assert_eq!(screen_pixels(&rig).size, [1280, 800]);
    let screenshot = right_form.call("desktop_screenshot_window", json!({})).ok();
    let [image_width, _] = Picture::open(&screenshot.text("localFullPath")).size;
    assert_eq!(right_form.window()["rect"]["w"], image_width);

    // Tiled windows have no stacking order to change.
    let to_bottom = json!({ "state": "bottom", "force": true });
    right_form
        .call("desktop_set_window_state", to_bottom)
        .fails("unsupported");

    input_is_confined_and_applications_are_hidden(&rig, &right_form);
    the_screen_asks_where_windows_cannot_be_told_apart(&rig, runtime_dir);
}

fn input_is_confined_and_applications_are_hidden(rig: &Rig, form: &App<'_>) {
    rig.desktop.owner(&["revoke", "input"]);
    rig.desktop.owner(&["grant", "use:gtk_app.py"]);
    let greet_button = form.reference("button \"Greet\"");
    rig.agent.call("desktop_click", json!({ "ref": greet_button })).ok();
    form.wait_for_output("greet");

    let visible = screen_pixels(rig).at(700, 100);
    rig.desktop.configure("hidden_applications", json!(["gtk_app"]));
    assert_ne!(visible, BLANK);
    assert_eq!(screen_pixels(rig).at(700, 100), BLANK);
}

/// Without its control socket, sway says as little about its windows as other compositors do.
fn the_screen_asks_where_windows_cannot_be_told_apart(rig: &Rig, runtime_dir: &Path) {
    for name in names_in(runtime_dir) {
        if name.starts_with("sway-ipc") {
            std::fs::remove_file(runtime_dir.join(name)).unwrap();
        }
    }
    for verb in ["desktop_screenshot_screen", "desktop_ocr"] {
        assert_eq!(rig.agent.run(&[verb]).fails("reason_required")["needs"], json!(["screen"]));
    }
    let snapshot = rig.agent.call("desktop_snapshot", json!({ "window": "gtk_app" }));
    snapshot.fails("application_hidden");

    rig.desktop.owner(&["grant", "screen"]);
    assert_eq!(screen_pixels(rig).size, [1280, 800]);
}

/// Starts sway with one screen that is drawn in memory.
fn start_sway(runtime_dir: &Path) -> Process {
    let config = write(runtime_dir.join("config"), SWAY_CONFIG);
    let mut sway = Command::new("sway");
    sway.arg("-c")
        .arg(config)
        .env_clear()
        .env("XDG_RUNTIME_DIR", runtime_dir)
        .env("WLR_BACKENDS", "headless")
        .env("WLR_RENDERER", "pixman")
        .env("PATH", "/usr/bin")
        .stderr(Stdio::null());

    // sway refuses to run as root. The test made `runtime_dir`, so its owner is the test's user.
    let is_root = runtime_dir.metadata().unwrap().uid() == ROOT;
    if is_root {
        chown(runtime_dir, Some(NOBODY), Some(NOBODY)).unwrap();
        sway.uid(NOBODY).gid(NOBODY);
    }
    Process::spawn(&mut sway)
}

/// Starts the D-Bus session bus through which applications offer their accessibility trees.
fn start_session_bus(runtime_dir: &Path, address: &str) -> Process {
    let mut dbus = Command::new("dbus-daemon");
    dbus.args(["--session", "--address", address])
        .env_clear()
        .env("XDG_RUNTIME_DIR", runtime_dir)
        .stderr(Stdio::null());
    Process::spawn(&mut dbus)
}
