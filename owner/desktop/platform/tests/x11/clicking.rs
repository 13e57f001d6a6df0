use adom_platform::{Button, ErrorKind, Point, WindowId};
use x11rb::protocol::xproto::{ConnectionExt, MapState};

use crate::rig::{App, Rig, eventually, find_window};

/// Checks that the next two events that xev reports are this button going down and up at this point.
fn expect_click(log: &App, button: u8, at: Point) {
    for kind in ["ButtonPress", "ButtonRelease"] {
        let heading = std::iter::repeat_with(|| log.line())
            .find(|line| line.starts_with("Button"))
            .unwrap();
        let event = [heading, log.line(), log.line()].join(" ");
        for expected in
            [kind.into(), format!("root:({},{})", at.x, at.y), format!("button {button},")]
        {
            assert!(event.contains(&expected), "no {expected} in {event}");
        }
    }
}

#[test]
fn each_button_clicks_as_often_as_asked_for_either_hand() {
    let rig = Rig::new();
    let (log, window) = rig.button_log("log", "300x200+100+100");
    let at = window.rect.center();
    for (button, number, count) in
        [(Button::Left, 1, 2), (Button::Middle, 2, 1), (Button::Right, 3, 3)]
    {
        rig.desktop.click(at, button, count, &[], None).unwrap();
        (0..count).for_each(|_| expect_click(&log, number, at));
    }

    let (x, _) = rig.connect();
    let mut left_handed = x.get_pointer_mapping().unwrap().reply().unwrap().map;
    left_handed.swap(0, 2);
    x.set_pointer_mapping(&left_handed).unwrap().reply().unwrap();
    rig.desktop.click(at, Button::Left, 1, &[], None).unwrap();
    expect_click(&log, 1, at);
}

#[test]
fn a_covered_minimized_or_distant_window_is_brought_up_for_its_click() {
    let rig = Rig::new();
    let (log, window) = rig.button_log("log", "300x200+100+100");
    let (_cover, _) = rig.button_log("cover", "500x400+50+50");
    let corner = Point { x: window.rect.x + 299, y: window.rect.y + 199 };
    let id = window.id.to_string();
    let click = || {
        rig.desktop
            .click(corner, Button::Left, 1, &[], Some(window.id))
            .unwrap();
        expect_click(&log, 1, corner);
    };
    click();

    rig.run(&["xdotool", "windowminimize", &id]);
    eventually("minimizing", || find_window(&rig.desktop, "log").minimized.then_some(()));
    click();

    rig.run(&["xdotool", "set_desktop_for_window", &id, "1"]);
    eventually("the move", || find_window(&rig.desktop, "cover").focused.then_some(()));
    click();
}

#[test]
fn a_click_that_would_miss_does_not_happen() {
    let rig = Rig::new();
    let (log, window) = rig.button_log("log", "300x200+100+100");
    let (other_log, other) = rig.button_log("other", "300x200+500+100");
    let refusal =
        |at, window| rig.desktop.click(at, Button::Right, 1, &[], window).unwrap_err().kind;
    assert_eq!(refusal(other.rect.center(), Some(window.id)), ErrorKind::Covered);
    assert_eq!(refusal(other.rect.center(), Some(WindowId(0x7ff_fff0))), ErrorKind::WindowGone);
    for (x, y) in [(-1, 0), (1024, 0), (0, 768), (65536 + 200, 200)] {
        assert_eq!(refusal(Point { x, y }, None), ErrorKind::OffScreen);
    }
    for (log, window) in [(log, window), (other_log, other)] {
        rig.desktop
            .click(window.rect.center(), Button::Left, 1, &[], None)
            .unwrap();
        expect_click(&log, 1, window.rect.center());
    }
}

#[test]
fn typing_follows_the_focus_that_a_click_gave() {
    let rig = Rig::new();
    let (terminal, window) = rig.terminal("terminal");
    let _other = rig.button_log("other", "100x100+900+600");
    rig.desktop
        .click(window.rect.center(), Button::Left, 1, &[], None)
        .unwrap();
    rig.desktop.type_text("here\n", None, &|| false).unwrap();
    assert_eq!(terminal.line(), "here");
}

#[test]
fn an_open_menu_takes_clicks_for_its_own_window_only() {
    let rig = Rig::new();
    let (_log, other) = rig.button_log("other", "100x100+0+0");
    let choices =
        ["zenity", "--forms", "--title=form", "--add-combo=Pick", "--combo-values=first|second"];
    let (form, window) = rig.open("form", &choices);
    let (x, root) = rig.connect();
    let on_top = || *x.query_tree(root).unwrap().reply().unwrap().children.last().unwrap();
    let is_popup = |id| {
        x.get_window_attributes(id)
            .unwrap()
            .reply()
            .is_ok_and(|a| a.override_redirect && a.map_state == MapState::VIEWABLE)
    };
    let size = |id| x.get_geometry(id).unwrap().reply().ok();
    let open_menu = || {
        Some(on_top())
            .filter(|&id| is_popup(id))
            .and_then(size)
            .filter(|menu| menu.height > 30)
    };

    rig.desktop.type_text(" ", Some(window.id), &|| false).unwrap();
    let menu = eventually("the menu", open_menu);
    let refused = rig
        .desktop
        .click(other.rect.center(), Button::Left, 1, &[], Some(other.id))
        .unwrap_err();
    assert!(matches!(refused.kind, ErrorKind::Covered | ErrorKind::FocusLost), "{refused}");

    let second = Point {
        x: i32::from(menu.x) + 20,
        y: i32::from(menu.y) + i32::from(menu.height) * 3 / 4,
    };
    rig.desktop
        .click(second, Button::Left, 1, &[], Some(window.id))
        .unwrap();
    eventually("the menu to close", || {
        let under = x
            .translate_coordinates(root, root, second.x as i16, second.y as i16)
            .unwrap()
            .reply()
            .unwrap();
        (under.child == 0 || !is_popup(under.child)).then_some(())
    });
    let ok = Point {
        x: window.rect.x + window.rect.w as i32 - 30,
        y: window.rect.y + window.rect.h as i32 - 20,
    };
    rig.desktop.click(ok, Button::Left, 1, &[], Some(window.id)).unwrap();
    assert_eq!(form.line(), "second");
}
