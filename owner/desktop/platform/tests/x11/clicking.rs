//! Tests that a click reaches the window that it is aimed at, or does not happen.
//!
//! A "log" is a window of xev, the program that prints each event that reaches it.

use adom_platform::{Button, ErrorKind, Point};
use x11rb::NONE;
use x11rb::protocol::xproto::{ConnectionExt, GetGeometryReply, MapState, Window};

use crate::app::{App, xev_position};
use crate::rig::{NO_SUCH_WINDOW, Rig};
use crate::support::{
    ANY_WINDOW, NO_MODIFIERS, ONCE, find_window, never_stop, wait_for, wait_until,
};
use crate::x_client::XClient;

// X11's numbers for the buttons.
const LEFT: u8 = 1;
const MIDDLE: u8 = 2;
const RIGHT: u8 = 3;

/// Checks that xev's next two button events are this button going down and up at this point.
fn expect_click(log: &App, button: u8, at: Point) {
    for name in ["ButtonPress", "ButtonRelease"] {
        let event = log.next_xev_event(&["Button"]);
        assert!(event.contains(name), "no {name} in {event}");
        assert!(event.contains(&xev_position(at)), "not at {at}: {event}");
        assert!(event.contains(&format!("button {button},")), "not button {button}: {event}");
    }
}

fn swap_left_and_right_buttons(XClient { connection, .. }: &XClient) {
    let mut mapping = connection.get_pointer_mapping().unwrap().reply().unwrap().map;
    // Buttons are numbered from 1, and the list from 0.
    mapping.swap(usize::from(LEFT - 1), usize::from(RIGHT - 1));
    connection.set_pointer_mapping(&mapping).unwrap().reply().unwrap();
}

fn is_visible_popup(client: &XClient, window: Window) -> bool {
    match client.connection.get_window_attributes(window).unwrap().reply() {
        Ok(attributes) => {
            attributes.override_redirect && attributes.map_state == MapState::VIEWABLE
        }
        Err(_closed) => false,
    }
}

/// Returns the place of the topmost window, if that is a popup large enough to be a menu.
fn find_open_menu(client: &XClient) -> Option<GetGeometryReply> {
    let tree = client.connection.query_tree(client.root).unwrap().reply().unwrap();
    let topmost = *tree.children.last().unwrap();
    if !is_visible_popup(client, topmost) {
        return None;
    }
    let geometry = client.connection.get_geometry(topmost).unwrap().reply().ok();
    geometry.filter(|menu| menu.height > 30)
}

fn is_popup_at(client: &XClient, Point { x, y }: Point) -> bool {
    let root = client.root;
    let pending = client
        .connection
        .translate_coordinates(root, root, x as i16, y as i16)
        .unwrap();
    let window = pending.reply().unwrap().child;
    window != NONE && is_visible_popup(client, window)
}

#[test]
fn each_button_clicks_as_often_as_asked_for_either_hand() {
    let rig = Rig::new();
    let (log, window) = rig.open_button_log("log", "300x200+100+100");
    let at = window.rect.center();

    // Each is a button, X11's number for it, and how often it is clicked.
    let clicks = [(Button::Left, LEFT, 2), (Button::Middle, MIDDLE, 1), (Button::Right, RIGHT, 3)];
    for (button, number, count) in clicks {
        rig.desktop
            .click(at, button, count, NO_MODIFIERS, ANY_WINDOW)
            .unwrap();
        for _ in 0..count {
            expect_click(&log, number, at);
        }
    }

    // With the buttons swapped for a left hand, a left click must still arrive as a left click.
    swap_left_and_right_buttons(&rig.connect());
    rig.click(at, ANY_WINDOW).unwrap();
    expect_click(&log, LEFT, at);
}

#[test]
fn a_covered_minimized_or_distant_window_is_brought_up_for_its_click() {
    let rig = Rig::new();
    let (log, window) = rig.open_button_log("log", "300x200+100+100");
    let _cover = rig.open_button_log("cover", "500x400+50+50");
    let id = window.id.to_string();
    let last_pixel = Point { x: window.rect.x + 300 - 1, y: window.rect.y + 200 - 1 };
    let click_and_check = || {
        rig.click(last_pixel, Some(window.id)).unwrap();
        expect_click(&log, LEFT, last_pixel);
    };
    click_and_check();

    rig.run(&["xdotool", "windowminimize", &id]);
    wait_until("the window to be minimized", || find_window(&rig.desktop, "log").minimized);
    click_and_check();

    // This sends the window to another workspace, so the focus passes to the cover.
    rig.run(&["xdotool", "set_desktop_for_window", &id, "1"]);
    wait_until("the window to leave", || find_window(&rig.desktop, "cover").focused);
    click_and_check();
}

#[test]
fn a_click_that_would_miss_does_not_happen() {
    let rig = Rig::new();
    let (log, window) = rig.open_button_log("log", "300x200+100+100");
    let (other_log, other) = rig.open_button_log("other", "300x200+500+100");
    let right_click_error = |at, aimed_at| {
        let error = rig
            .desktop
            .click(at, Button::Right, ONCE, NO_MODIFIERS, aimed_at)
            .unwrap_err();
        error.kind
    };

    let on_other = other.rect.center();
    assert_eq!(right_click_error(on_other, Some(window.id)), ErrorKind::Covered);
    assert_eq!(right_click_error(on_other, Some(NO_SUCH_WINDOW)), ErrorKind::WindowGone);
    // The screen is 1024 by 768. The last of these points would land on the window if it were cut
    // to X11's 16 bits.
    for (x, y) in [(-1, 0), (1024, 0), (0, 768), (65536 + 200, 200)] {
        assert_eq!(right_click_error(Point { x, y }, ANY_WINDOW), ErrorKind::OffScreen);
    }

    // No refused click got through, so this is the first click that each window receives.
    for (log, window) in [(log, window), (other_log, other)] {
        rig.click(window.rect.center(), ANY_WINDOW).unwrap();
        expect_click(&log, LEFT, window.rect.center());
    }
}

#[test]
fn typing_follows_the_focus_that_a_click_gave() {
    let rig = Rig::new();
    let (terminal, window) = rig.open_terminal("terminal");
    let _other = rig.open_button_log("other", "100x100+900+600");

    rig.click(window.rect.center(), ANY_WINDOW).unwrap();
    rig.desktop.type_text("here\n", ANY_WINDOW, &never_stop).unwrap();
    assert_eq!(terminal.next_line(), "here");
}

#[test]
fn an_open_menu_takes_clicks_for_its_own_window_only() {
    let rig = Rig::new();
    let (_log, other) = rig.open_button_log("other", "100x100+0+0");
    let (form, window) = rig.open_form();
    let client = rig.connect();
    // Space opens the form's menu, which has the two items "first" and "second".
    rig.type_into(&window, " ").unwrap();
    let menu = wait_for("the menu", || find_open_menu(&client));

    let error = rig.click(other.rect.center(), Some(other.id)).unwrap_err();
    assert!(matches!(error.kind, ErrorKind::Covered | ErrorKind::FocusLost), "{error}");

    let second_item = Point {
        x: i32::from(menu.x) + 20,
        y: i32::from(menu.y) + i32::from(menu.height) * 3 / 4,
    };
    rig.click(second_item, Some(window.id)).unwrap();
    wait_until("the menu to close", || !is_popup_at(&client, second_item));

    // The OK button is in the bottom right corner, and makes the form print the chosen item.
    let ok_button = Point {
        x: window.rect.x + window.rect.w as i32 - 30,
        y: window.rect.y + window.rect.h as i32 - 20,
    };
    rig.click(ok_button, Some(window.id)).unwrap();
    assert_eq!(form.next_line(), "second");
}
