//! Tests of the tray item, in swaybar.
//!
//! That bar opens no menus, so a test reads and clicks the menu over D-Bus as another bar would.

use std::collections::HashMap;

use adom_platform::Rect;
use adom_protocol::presence::{MenuChoice, Order, Report, Tray, TrayState};
use zbus::blocking::Proxy;
use zbus::zvariant::{OwnedValue, Type, Value};

use crate::presence::Presence;
use crate::process::{Process, command, wait_for, wait_until};
use crate::screenshots::{count_pixels, is_teal};
use crate::services::{Bus, Sway};

/// The right end of the bar at the bottom of an 800 by 600 monitor.
const TRAY_AREA: Rect = Rect { x: 700, y: 560, w: 100, h: 40 };
/// With more teal pixels than this in the tray, the icon counts as shown.
const MIN_ICON_PIXELS: usize = 30;
/// The menu's first entry, as [`entries`] shows it. D-Bus menus double each underscore.
const STATUS_LABEL: &str = "[Connected to my__relay]";

/// Returns the daemon's order to show the tray item in this state.
fn tray_order(state: TrayState) -> Order {
    Order::Tray(Tray { state, status: "Connected to my_relay".into() })
}

/// A menu or one of its entries, as the interface `com.canonical.dbusmenu` sends it.
#[derive(serde::Deserialize, Type, OwnedValue)]
struct MenuNode {
    id: i32,
    properties: HashMap<String, OwnedValue>,
    children: Vec<OwnedValue>,
}

/// An entry of the menu that has a label.
struct Entry {
    id: i32,
    /// The entry's label, in brackets if the entry is disabled.
    label: String,
}

/// Returns the menu's entries, without its separators.
fn entries(menu: &Proxy) -> Vec<Entry> {
    let root_id = 0;
    let any_depth = -1;
    let all_properties: Vec<String> = Vec::new();
    let (_revision, root): (u32, MenuNode) =
        menu.call("GetLayout", &(root_id, any_depth, all_properties)).unwrap();

    let mut entries = Vec::new();
    for child in root.children {
        let MenuNode { id, properties, .. } = child.try_into().unwrap();
        let Some(label) = properties.get("label") else { continue };
        let label: String = label.downcast_ref().unwrap();
        let is_disabled = properties
            .get("enabled")
            .is_some_and(|enabled| **enabled == Value::Bool(false));
        entries.push(Entry { id, label: if is_disabled { format!("[{label}]") } else { label } });
    }
    entries
}

fn click(menu: &Proxy, entry: &Entry) {
    let no_data = Value::from(0);
    let timestamp = 0u32;
    menu.call_method("Event", &(entry.id, "clicked", no_data, timestamp))
        .unwrap();
}

/// Waits until the menu has the status and then these entries, and checks what each reports.
fn expect_menu(presence: &Presence, menu: &Proxy, expected: &[(&str, MenuChoice)]) {
    let mut expected_labels = vec![STATUS_LABEL];
    expected_labels.extend(expected.iter().map(|(label, _)| label));
    let shown = wait_for("the menu", || {
        let shown = entries(menu);
        let labels: Vec<_> = shown.iter().map(|entry| entry.label.as_str()).collect();
        if labels == expected_labels { Some(shown) } else { None }
    });

    for &(label, choice) in expected {
        let entry = shown.iter().find(|entry| entry.label == label).unwrap();
        click(menu, entry);
        assert_eq!(presence.next_report(), Report::Chose(choice));
    }
}

#[test]
fn it_shows_in_a_bar_that_comes_and_goes() {
    let sway = Sway::start(&["resolution 800x600"]);
    let bus = Bus::start();
    let mut env = sway.env.clone();
    env.push(bus.variable());
    let only_monitor = 1;
    let icon_pixels = || count_pixels(&sway.screenshot(only_monitor), TRAY_AREA, is_teal);

    let presence = Presence::start(&env);
    presence.send(&tray_order(TrayState::Active));
    assert_eq!(presence.next_report(), Report::HasTray(false));

    // The second round shows that the item also finds a bar that has been restarted.
    for _ in 0..2 {
        // `bar-0` is sway's name for the first bar in its settings.
        let bar = Process::spawn(&mut command(&env, &["swaybar", "-b", "bar-0"]));
        assert_eq!(presence.next_report(), Report::HasTray(true));
        wait_until("the icon", || icon_pixels() > MIN_ICON_PIXELS);

        presence.send(&Order::NoTray);
        wait_until("the icon to go", || icon_pixels() == 0);
        presence.send(&tray_order(TrayState::Active));
        wait_until("the icon to return", || icon_pixels() > MIN_ICON_PIXELS);

        drop(bar);
        assert_eq!(presence.next_report(), Report::HasTray(false));
    }
    presence.finish();
}

#[test]
fn the_menu_follows_the_state_and_reports_choices() {
    let review = ("Review Requests…", MenuChoice::Review);
    let open = ("Open Adom Bridge", MenuChoice::Open);
    let pause = ("Pause all agents", MenuChoice::Pause);
    let resume = ("Resume agents", MenuChoice::Resume);
    let quit = ("Quit", MenuChoice::Quit);

    let bus = Bus::start();
    let presence = Presence::start(&[bus.variable()]);
    presence.send(&tray_order(TrayState::Idle));
    // There is no bar on this bus, but the report shows that the item has started.
    assert_eq!(presence.next_report(), Report::HasTray(false));
    // The item's name on the bus has its process's id, and its number within that process.
    let name = format!("org.kde.StatusNotifierItem-{}-1", presence.process.pid());
    let menu = Proxy::new(&bus.connection, name, "/MenuBar", "com.canonical.dbusmenu").unwrap();

    presence.send(&tray_order(TrayState::Idle));
    expect_menu(&presence, &menu, &[open, pause, quit]);
    presence.send(&tray_order(TrayState::Waiting));
    expect_menu(&presence, &menu, &[review, open, pause, quit]);
    presence.send(&tray_order(TrayState::Paused));
    expect_menu(&presence, &menu, &[open, resume, quit]);
}
