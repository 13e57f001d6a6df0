//! The tray item, in swaybar. That bar opens no menus, so the test speaks to the menu as a host would.

use std::collections::HashMap;

use adom_protocol::presence::{MenuChoice, Mood, Order, Report, Tray};
use zbus::blocking::Proxy;
use zbus::zvariant::{OwnedValue, Value};

use crate::rig::*;
use crate::session::{Bus, Sway};

type Entry = (i32, HashMap<String, OwnedValue>, Vec<OwnedValue>);

fn tray(mood: Mood) -> Order {
    Order::Tray(Tray { mood, status: "Connected to my_relay".into() })
}

/// Each entry's id and label, in brackets if it is disabled.
fn entries(menu: &Proxy) -> Vec<(i32, String)> {
    let (_, root): (u32, Entry) = menu.call("GetLayout", &(0, -1, Vec::<String>::new())).unwrap();
    let describe = |child: OwnedValue| {
        let (id, properties, _) = Entry::try_from(child).unwrap();
        let label = properties.get("label")?.downcast_ref::<String>().unwrap();
        let is_disabled = properties
            .get("enabled")
            .is_some_and(|enabled| **enabled == Value::Bool(false));
        Some((id, if is_disabled { format!("[{label}]") } else { label }))
    };
    root.2.into_iter().filter_map(describe).collect()
}

#[test]
fn it_shows_in_a_bar_that_comes_and_goes() {
    let (sway, bus) = (Sway::start(&["resolution 800x600"]), Bus::start());
    let env = [sway.env.clone(), vec![bus.variable.clone()]].concat();
    let presence = Presence::start(&env);
    presence.order(&tray(Mood::Active));
    assert_eq!(presence.report(), Report::HasTray(false));
    for _ in 0..2 {
        let bar = Process::spawn(&mut command(&env, &["swaybar", "-b", "bar-0"]));
        assert_eq!(presence.report(), Report::HasTray(true));
        let teal = || count(&sway.screenshot(1), [700, 560, 100, 40], |colour| colour == TEAL);
        eventually("the icon", || (teal() > 30).then_some(()));
        presence.order(&Order::NoTray);
        eventually("the icon to go", || (teal() == 0).then_some(()));
        presence.order(&tray(Mood::Active));
        eventually("the icon to return", || (teal() > 30).then_some(()));
        drop(bar);
        assert_eq!(presence.report(), Report::HasTray(false));
    }
    presence.finish();
}

#[test]
fn the_menu_follows_the_mood_and_reports_choices() {
    use MenuChoice::{Open, Pause, Quit, Resume, Review};
    let bus = Bus::start();
    let presence = Presence::start(&vec![bus.variable.clone()]);
    presence.order(&tray(Mood::Idle));
    presence.report();
    let name = format!("org.kde.StatusNotifierItem-{}-1", presence.0.pid());
    let menu = Proxy::new(&bus.connection, name, "/MenuBar", "com.canonical.dbusmenu").unwrap();
    let (open, pause, quit) =
        (("Open Adom Bridge", Open), ("Pause all agents", Pause), ("Quit", Quit));
    let menus = [
        (Mood::Idle, vec![open, pause, quit]),
        (Mood::Waiting, vec![("Review Requests…", Review), open, pause, quit]),
        (Mood::Paused, vec![open, ("Resume agents", Resume), quit]),
    ];
    for (mood, offers) in menus {
        presence.order(&tray(mood));
        let labels = || {
            ["[Connected to my__relay]"]
                .into_iter()
                .chain(offers.iter().map(|offer| offer.0))
        };
        let shown = eventually("the menu", || {
            Some(entries(&menu)).filter(|shown| shown.iter().map(|entry| &*entry.1).eq(labels()))
        });
        for ((id, _), (_, choice)) in shown[1..].iter().zip(&offers) {
            menu.call::<_, _, ()>("Event", &(id, "clicked", Value::from(0), 0u32))
                .unwrap();
            assert_eq!(presence.report(), Report::Chose(*choice));
        }
    }
}
