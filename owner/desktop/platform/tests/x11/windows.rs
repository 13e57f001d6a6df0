//! Tests of listing and describing windows.

use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use adom_platform::{ErrorKind, WindowId};
use x11rb::connection::Connection;
use x11rb::protocol::xproto::{
    AtomEnum, ConnectionExt, CreateWindowAux, PropMode, Window, WindowClass,
};
use x11rb::wrapper::ConnectionExt as _;
use x11rb::{COPY_DEPTH_FROM_PARENT, COPY_FROM_PARENT};

use crate::rig::Rig;
use crate::support::{find_window, wait_until};
use crate::x_client::XClient;

/// Shows a small, empty window whose title is in Latin-1, as an old application's would be.
fn show_window(XClient { connection, root }: &XClient, title: &[u8]) -> Window {
    let window = connection.generate_id().unwrap();
    let created = connection.create_window(
        COPY_DEPTH_FROM_PARENT,
        window,
        *root,
        0,  // x
        0,  // y
        50, // width
        50, // height
        0,  // border width
        WindowClass::INPUT_OUTPUT,
        COPY_FROM_PARENT,
        &CreateWindowAux::new(),
    );
    created.unwrap();
    connection
        .change_property8(PropMode::REPLACE, window, AtomEnum::WM_NAME, AtomEnum::STRING, title)
        .unwrap();
    connection.map_window(window).unwrap().check().unwrap();
    window
}

/// Shows five windows, waits until they are listed, and destroys them.
fn show_and_destroy_windows(rig: &Rig, client: &XClient) {
    let mut windows = Vec::new();
    for _ in 0..5 {
        windows.push(show_window(client, b"brief"));
    }
    let last = WindowId(u64::from(*windows.last().unwrap()));
    wait_until("the windows", || match rig.desktop.windows() {
        Ok(listed) => listed.iter().any(|window| window.id == last),
        // A failure only ends the wait. The calling test lists the windows on a second thread,
        // which reports such failures. A panic here would leave that thread running for ever.
        Err(_) => true,
    });

    for window in windows {
        client.connection.destroy_window(window).unwrap().check().unwrap();
    }
}

#[test]
fn windows_are_described_topmost_first() {
    let rig = Rig::new();
    assert_eq!(rig.desktop.windows().unwrap(), []);
    let (terminal, _) = rig.open_terminal("terminal");
    let (entry, _) = rig.open_entry("Grüße 中😀");

    let windows = rig.desktop.windows().unwrap();
    let [top, bottom] = &windows[..] else { panic!("{windows:?}") };
    assert_eq!(top.title, "Grüße 中😀");
    assert_eq!(top.app, "Zenity");
    assert_eq!(top.pid, Some(entry.pid()));
    assert!(top.focused && !top.minimized);

    assert_eq!(bottom.title, "terminal");
    assert_eq!(bottom.app, "XTerm");
    assert_eq!(bottom.pid, Some(terminal.pid()));
    assert!(!bottom.focused && !bottom.minimized);

    let report = rig.run(&["xwininfo", "-id", &bottom.id.to_string()]);
    let report = report.split_whitespace().collect::<Vec<_>>().join(" ");
    let rect = bottom.rect;
    let position = format!("Absolute upper-left X: {} Absolute upper-left Y: {}", rect.x, rect.y);
    let size = format!("Width: {} Height: {}", rect.w, rect.h);
    assert!(report.contains(&position) && report.contains(&size), "{report}");

    // Typing an empty text only raises and focuses the window.
    rig.type_into(bottom, "").unwrap();
    let new_top = rig.desktop.windows().unwrap().remove(0);
    assert_eq!(new_top.title, "terminal");
    assert!(new_top.focused);
}

#[test]
fn titles_in_older_encodings_are_decoded() {
    let rig = Rig::new();
    let client = rig.connect();
    show_window(&client, b"caf\xe9");
    find_window(&rig.desktop, "café");

    // xterm sets this title in compound text, another of X11's old encodings. `open_terminal` is
    // the check, since it waits until the title is listed.
    rig.open_terminal("Жук 中");
}

#[test]
fn windows_that_vanish_do_not_fail_the_listing() {
    let rig = Rig::new();
    let client = rig.connect();
    let is_done = AtomicBool::new(false);

    // One thread lists the windows without pause, while this one has them come and go.
    thread::scope(|scope| {
        scope.spawn(|| {
            while !is_done.load(Ordering::Relaxed) {
                rig.desktop.windows().unwrap();
            }
        });
        for _ in 0..10 {
            show_and_destroy_windows(&rig, &client);
        }
        is_done.store(true, Ordering::Relaxed);
    });
}

#[test]
fn a_closed_window_is_gone() {
    let rig = Rig::new();
    let (terminal, window) = rig.open_terminal("terminal");
    drop(terminal);
    wait_until("the window to close", || rig.desktop.windows().unwrap().is_empty());

    assert_eq!(rig.type_into(&window, "a").unwrap_err().kind, ErrorKind::WindowGone);
}
