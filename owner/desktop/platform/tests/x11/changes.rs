//! Tests of changing a window's state, place and identity.
//!
//! A "log" is a window of xev, the program that prints its events. Here it only serves as a window.

use adom_platform::{ErrorKind, Icon, Rect, WindowChange};

use crate::rig::{NO_SUCH_WINDOW, Rig};
use crate::support::find_window;

/// Returns a change of identity whose icon has one pixel, and is valid only if `icon_width` is 1.
fn identity(title: &str, icon_width: u32) -> WindowChange {
    WindowChange::Identity {
        title: Some(title.into()),
        app_id: Some("org.example.Board".into()),
        icon: Some(Icon { width: icon_width, height: 1, rgba: vec![1, 2, 3, 4] }),
    }
}

#[test]
fn states_and_bounds_hold_on_return_and_leave_the_focus_alone() {
    let rig = Rig::new();
    let (_log, window) = rig.open_button_log("log", "300x200+100+100");
    let (_other_log, other) = rig.open_button_log("other", "100x100+700+100");
    // This makes a change, and returns the window as it is afterwards.
    let apply = |change| {
        rig.desktop.change_window(window.id, &change).unwrap();
        assert_eq!(rig.desktop.focused(), Ok(Some(other.id)), "{change:?}");
        find_window(&rig.desktop, "log")
    };

    let screen_width = 1024;
    assert_eq!(apply(WindowChange::Maximize).rect.w, screen_width);
    assert!(apply(WindowChange::Minimize).minimized);
    let shown = apply(WindowChange::Show);
    assert_eq!(shown.rect.w, screen_width);
    assert!(!shown.minimized);

    // A hidden window is listed as minimized.
    assert!(apply(WindowChange::Hide).minimized);
    let restored = apply(WindowChange::Restore);
    assert_eq!(restored.rect, window.rect);
    assert!(!restored.minimized);

    // Setting the bounds must work on a maximized window too.
    apply(WindowChange::Maximize);
    for rect in [Rect { x: 40, y: 60, w: 333, h: 222 }, Rect { x: -50, y: 300, w: 200, h: 100 }] {
        let placed = apply(WindowChange::Bounds(rect));
        assert_eq!(placed.rect, rect);
        assert!(!placed.minimized);
    }
    let empty = WindowChange::Bounds(Rect { w: 0, ..window.rect });
    assert!(rig.desktop.change_window(window.id, &empty).is_err());

    for wants_attention in [true, false] {
        apply(WindowChange::Attention(wants_attention));
        let state = rig.run(&["xprop", "-id", &window.id.to_string(), "_NET_WM_STATE"]);
        assert_eq!(state.contains("DEMANDS_ATTENTION"), wants_attention);
    }
}

#[test]
fn a_window_is_lowered_renamed_and_closed() {
    let rig = Rig::new();
    let (_other_log, other) = rig.open_button_log("other", "100x100+700+100");
    let (mut log, window) = rig.open_button_log("log", "300x200+100+100");
    let apply = |change| rig.desktop.change_window(window.id, &change);

    apply(WindowChange::Bottom).unwrap();
    let topmost_first: Vec<_> = rig
        .desktop
        .windows()
        .unwrap()
        .iter()
        .map(|listed| listed.id)
        .collect();
    assert_eq!(topmost_first, [other.id, window.id]);

    let valid_width = 1;
    let invalid_width = 2;
    apply(identity("Плата", valid_width)).unwrap();
    apply(identity("never shown", invalid_width)).unwrap_err();
    // The window was lowered, so it is listed second.
    let renamed = rig.desktop.windows().unwrap().remove(1);
    assert_eq!(renamed.title, "Плата");
    assert_eq!(renamed.app, "org.example.Board");

    let id = window.id.to_string();
    // `32x` and ` $0+` make xprop print all of the property's 32-bit numbers in hexadecimal.
    let icon = rig.run(&["xprop", "-id", &id, "-f", "_NET_WM_ICON", "32x", " $0+", "_NET_WM_ICON"]);
    // These are the width, the height, and the one pixel as alpha, red, green and blue.
    assert!(icon.contains("0x1, 0x1, 0x4010203"), "{icon}");

    apply(WindowChange::Close).unwrap();
    log.wait();
    let error = rig
        .desktop
        .change_window(NO_SUCH_WINDOW, &WindowChange::Maximize)
        .unwrap_err();
    assert_eq!(error.kind, ErrorKind::WindowGone);
}
