use adom_platform::{ErrorKind, Icon, Rect, WindowChange, WindowId};

use crate::rig::{Rig, find_window};

#[test]
fn states_and_bounds_hold_on_return_and_leave_the_focus_alone() {
    let rig = Rig::new();
    let (_log, window) = rig.button_log("log", "300x200+100+100");
    let (_other_log, other) = rig.button_log("other", "100x100+700+100");
    let after = |change| {
        rig.desktop.change_window(window.id, &change).unwrap();
        assert_eq!(rig.desktop.focused(), Ok(Some(other.id)), "{change:?}");
        let now = find_window(&rig.desktop, "log");
        (now.rect, now.minimized)
    };
    assert_eq!(after(WindowChange::Maximize).0.w, 1024);
    assert!(after(WindowChange::Minimize).1);
    let (shown, minimized) = after(WindowChange::Show);
    assert_eq!((shown.w, minimized), (1024, false));
    assert!(after(WindowChange::Hide).1);
    assert_eq!(after(WindowChange::Restore), (window.rect, false));

    after(WindowChange::Maximize);
    for rect in [Rect { x: 40, y: 60, w: 333, h: 222 }, Rect { x: -50, y: 300, w: 200, h: 100 }] {
        assert_eq!(after(WindowChange::Bounds(rect)), (rect, false));
    }
    let empty = WindowChange::Bounds(Rect { w: 0, ..window.rect });
    assert!(rig.desktop.change_window(window.id, &empty).is_err());

    for is_wanted in [true, false] {
        after(WindowChange::Attention(is_wanted));
        let state = rig.run(&["xprop", "-id", &window.id.to_string(), "_NET_WM_STATE"]);
        assert_eq!(state.contains("DEMANDS_ATTENTION"), is_wanted);
    }
}

#[test]
fn a_window_is_lowered_renamed_and_closed() {
    let rig = Rig::new();
    let (_log, other) = rig.button_log("other", "100x100+700+100");
    let (mut log, window) = rig.button_log("log", "300x200+100+100");
    let change = |change| rig.desktop.change_window(window.id, &change);
    change(WindowChange::Bottom).unwrap();
    let windows = || rig.desktop.windows().unwrap();
    assert_eq!(windows().iter().map(|w| w.id).collect::<Vec<_>>(), [other.id, window.id]);

    let identity = |title: &str, width| WindowChange::Identity {
        title: Some(title.into()),
        app_id: Some("org.example.Board".into()),
        icon: Some(Icon { width, height: 1, rgba: vec![1, 2, 3, 4] }),
    };
    change(identity("Плата", 1)).unwrap();
    change(identity("never", 2)).unwrap_err();
    assert_eq!((&*windows()[1].title, &*windows()[1].app), ("Плата", "org.example.Board"));
    let icon = rig.run(&[
        "xprop",
        "-id",
        &window.id.to_string(),
        "-f",
        "_NET_WM_ICON",
        "32x",
        " $0+",
        "_NET_WM_ICON",
    ]);
    assert!(icon.contains("0x1, 0x1, 0x4010203"), "{icon}");

    change(WindowChange::Close).unwrap();
    log.wait();
    let gone = rig
        .desktop
        .change_window(WindowId(0x7ff_fff0), &WindowChange::Maximize);
    assert_eq!(gone.unwrap_err().kind, ErrorKind::WindowGone);
}
