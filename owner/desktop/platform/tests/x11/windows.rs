use std::sync::atomic::{AtomicBool, Ordering};

use adom_platform::ErrorKind;
use x11rb::connection::Connection;
use x11rb::protocol::xproto::{AtomEnum, ConnectionExt, CreateWindowAux, PropMode, WindowClass};
use x11rb::rust_connection::RustConnection;
use x11rb::wrapper::ConnectionExt as _;

use crate::rig::{Rig, eventually, find_window};

fn show(x: &RustConnection, root: u32, latin1_title: &[u8]) -> u32 {
    let id = x.generate_id().unwrap();
    x.create_window(
        0,
        id,
        root,
        0,
        0,
        50,
        50,
        0,
        WindowClass::INPUT_OUTPUT,
        0,
        &CreateWindowAux::new(),
    )
    .unwrap();
    x.change_property8(PropMode::REPLACE, id, AtomEnum::WM_NAME, AtomEnum::STRING, latin1_title)
        .unwrap();
    x.map_window(id).unwrap().check().unwrap();
    id
}

#[test]
fn windows_are_described_topmost_first() {
    let rig = Rig::new();
    assert_eq!(rig.desktop.windows().unwrap(), []);
    let (terminal, _) = rig.terminal("terminal");
    let (entry, _) = rig.entry("Grüße 中😀");

    let windows = rig.desktop.windows().unwrap();
    let described: Vec<_> = windows
        .iter()
        .map(|w| (&*w.title, &*w.app, w.pid, w.focused, w.minimized))
        .collect();
    assert_eq!(
        described,
        [
            ("Grüße 中😀", "Zenity", Some(entry.pid()), true, false),
            ("terminal", "XTerm", Some(terminal.pid()), false, false)
        ]
    );
    let rect = windows[1].rect;
    let report = rig.run(&["xwininfo", "-id", &windows[1].id.to_string()]);
    let expected = format!("Absolute upper-left X: {} Absolute upper-left Y: {}", rect.x, rect.y);
    let report = report.split_whitespace().collect::<Vec<_>>().join(" ");
    assert!(
        report.contains(&expected)
            && report.contains(&format!("Width: {} Height: {}", rect.w, rect.h)),
        "{report}"
    );

    rig.desktop.type_text("", Some(windows[1].id), &|| false).unwrap();
    let top = rig.desktop.windows().unwrap().remove(0);
    assert_eq!((&*top.title, top.focused), ("terminal", true));
}

#[test]
fn titles_in_older_encodings_are_decoded() {
    let rig = Rig::new();
    let (x, root) = rig.connect();
    show(&x, root, b"caf\xe9");
    find_window(&rig.desktop, "café");
    rig.terminal("Жук 中");
}

#[test]
fn windows_that_vanish_do_not_fail_the_listing() {
    let rig = Rig::new();
    let (x, root) = rig.connect();
    let done = AtomicBool::new(false);
    std::thread::scope(|scope| {
        let lister = scope.spawn(|| {
            while !done.load(Ordering::Relaxed) {
                rig.desktop.windows().unwrap();
            }
        });
        for _ in 0..10 {
            let batch = [(); 5].map(|()| show(&x, root, b"brief"));
            let listed = || {
                rig.desktop
                    .windows()
                    .map_or(true, |all| all.iter().any(|w| w.id.0 == u64::from(batch[4])))
            };
            eventually("the windows", || listed().then_some(()));
            batch
                .into_iter()
                .for_each(|id| x.destroy_window(id).unwrap().check().unwrap());
        }
        done.store(true, Ordering::Relaxed);
        lister.join().unwrap();
    });
}

#[test]
fn a_closed_window_is_gone() {
    let rig = Rig::new();
    let (terminal, window) = rig.terminal("terminal");
    drop(terminal);
    eventually("the window to close", || rig.desktop.windows().unwrap().is_empty().then_some(()));
    assert_eq!(
        rig.desktop
            .type_text("a", Some(window.id), &|| false)
            .unwrap_err()
            .kind,
        ErrorKind::WindowGone
    );
}
