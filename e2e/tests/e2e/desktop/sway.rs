//! The desktop verbs on a real Wayland compositor, where an application does not know where its window is.

use std::os::unix::fs::{MetadataExt, chown};
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use adom_e2e::{GTK, Picture, Process, Rig, scratch, wait_until, write};
use serde_json::json;

const NOBODY: u32 = 65534;

#[test]
fn a_tiled_window_is_seen_clicked_by_ref_and_typed_into() {
    let runtime = scratch();
    let (folder, bus) = (runtime.path(), format!("unix:path={}/bus", runtime.path().display()));
    let config = write(
        folder.join("config"),
        "xwayland disable\nswaybg_command -\noutput HEADLESS-1 resolution 1280x800\n",
    );
    let mut sway = Command::new("sway");
    sway.arg("-c")
        .arg(config)
        .env_clear()
        .env("XDG_RUNTIME_DIR", folder)
        .stderr(Stdio::null());
    sway.envs([("WLR_BACKENDS", "headless"), ("WLR_RENDERER", "pixman"), ("PATH", "/usr/bin")]);
    // sway refuses to run as root.
    if folder.metadata().unwrap().uid() == 0 {
        chown(folder, Some(NOBODY), Some(NOBODY)).unwrap();
        sway.uid(NOBODY).gid(NOBODY);
    }
    let mut dbus = Command::new("dbus-daemon");
    dbus.args(["--session", "--address", &bus])
        .env_clear()
        .env("XDG_RUNTIME_DIR", folder)
        .stderr(Stdio::null());
    let _session = [Process::spawn(&mut sway), Process::spawn(&mut dbus)];
    wait_until("the session", || {
        ["wayland-1", "bus"].iter().all(|socket| folder.join(socket).exists())
    });
    let rig = Rig::with(&[], |desktop| {
        desktop.env.extend([
            ("WAYLAND_DISPLAY", "wayland-1".into()),
            ("DBUS_SESSION_BUS_ADDRESS", bus.clone()),
        ]);
        desktop.env.push(("XDG_RUNTIME_DIR", folder.display().to_string()));
    });
    rig.desktop.owner(&["grant", "execute,input"]);
    let (_left, right) = (rig.open_form(GTK, "Left", ""), rig.open_form(GTK, "Right", ""));

    rig.agent
        .call(
            "desktop_type",
            json!({ "ref": right.reference("edit \"Name\""), "text": "y:z Ж中😀" }),
        )
        .ok();
    right.prints("name y:z Ж中😀\n");
    assert!(
        rig.agent
            .call("desktop_click", json!({ "ref": right.reference("button \"Greet\"") }))
            .ok()["x"]
            .as_i64()
            > Some(640)
    );
    right.prints("greet y:z Ж中😀\n");
    assert_eq!(
        Picture::open(
            &rig.agent
                .run(&["desktop_screenshot_screen"])
                .ok()
                .text("localFullPath")
        )
        .size,
        [1280, 800]
    );
    let shot = right.call("desktop_screenshot_window", json!({})).ok();
    assert_eq!(
        json!(Picture::open(&shot.text("localFullPath")).size[0]),
        right.window()["rect"]["w"]
    );
    right
        .call("desktop_set_window_state", json!({ "state": "bottom", "force": true }))
        .fails("unsupported");
}
