//! Notifications, through dunst.

use adom_platform::VirtualDisplay;
use adom_protocol::presence::{Answer, Notification, Order, Report};

use crate::rig::*;
use crate::session::Bus;

const SERVICE: &str = "org.freedesktop.Notifications";
const PATH: &str = "/org/freedesktop/Notifications";

pub fn question(key: u64, body: &str, buttons: &[&str]) -> Order {
    let (title, buttons) =
        ("Run a command?".into(), buttons.iter().map(|&label| label.into()).collect());
    Order::Notify {
        serial: 1,
        notification: Notification { key, title, body: body.into(), buttons, is_urgent: true },
    }
}

/// Its menu always picks "Deny".
struct Dunst {
    process: Process,
    env: Env,
    bus: Bus,
    _display: VirtualDisplay,
    _config: tempfile::NamedTempFile,
}

impl Dunst {
    fn start() -> Self {
        let (display, bus) = (VirtualDisplay::start(800, 600).unwrap(), Bus::start());
        let env = [display.env(), vec![bus.variable.clone()]].concat();
        let config = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&config, "[global]\nmarkup = full\ndmenu = /usr/bin/env grep -m1 Deny\n")
            .unwrap();
        let words =
            ["stdbuf", "-oL", "dunst", "-print", "-config", config.path().to_str().unwrap()];
        let process = Process::spawn(&mut command(&env, &words));
        bus.await_name(SERVICE);
        Self { process, env, bus, _display: display, _config: config }
    }

    fn control(&self, words: &[&str]) -> String {
        String::from_utf8(run(&self.env, &[&["dunstctl"], words].concat())).unwrap()
    }

    fn await_count(&self, count: u8) {
        eventually("the count", || {
            (self.control(&["count", "displayed"]).trim() == count.to_string()).then_some(())
        });
    }
}

#[test]
fn a_button_a_click_and_a_dismissal_each_come_back_once() {
    let dunst = Dunst::start();
    let presence = Presence::start(&dunst.env);
    let gestures =
        [("context", Answer::Button(1)), ("action", Answer::Opened), ("close", Answer::Dismissed)];
    for ((gesture, answer), key) in gestures.into_iter().zip(7..) {
        assert_eq!(presence.failure(&question(key, "ls", &["Allow", "Deny"])), None);
        dunst.await_count(1);
        dunst.control(&[gesture]);
        assert_eq!(presence.report(), Report::Answered { key, answer });
        dunst.await_count(0);
    }
    presence.finish();
}

#[test]
fn markup_is_escaped_and_what_is_replaced_or_left_is_withdrawn() {
    let dunst = Dunst::start();
    let presence = Presence::start(&dunst.env);
    for (key, body) in [(1, "<b>a</b> &\0b"), (1, "replacement"), (2, "second"), (3, "third")] {
        assert_eq!(presence.failure(&question(key, body, &[])), None);
    }
    while !dunst.process.line().contains("body: '&lt;b&gt;a&lt;/b&gt; &amp; b'") {}
    dunst.await_count(3);
    presence.order(&Order::Withdraw { key: 2 });
    dunst.await_count(2);
    presence.finish();
    dunst.await_count(0);
}

#[test]
fn only_the_server_can_answer() {
    let dunst = Dunst::start();
    let presence = Presence::start(&dunst.env);
    assert_eq!(presence.failure(&question(1, "ls", &["Allow", "Deny"])), None);
    for id in 0..9u32 {
        dunst
            .bus
            .connection
            .emit_signal(None::<&str>, PATH, SERVICE, "ActionInvoked", &(id, "0"))
            .unwrap();
    }
    // A round trip, after which the bus has passed those on.
    dunst.bus.await_name(SERVICE);
    dunst.await_count(1);
    dunst.control(&["close"]);
    assert_eq!(presence.report(), Report::Answered { key: 1, answer: Answer::Dismissed });
}

struct Buttonless;

#[zbus::interface(name = "org.freedesktop.Notifications")]
impl Buttonless {
    fn get_capabilities(&self) -> Vec<&str> {
        vec!["body"]
    }
}

#[test]
fn no_server_and_a_server_without_buttons_are_named_failures() {
    let bus = Bus::start();
    let presence = Presence::start(&vec![bus.variable.clone()]);
    assert!(
        presence
            .failure(&question(1, "", &[]))
            .unwrap()
            .contains("No notification server")
    );
    bus.connection.object_server().at(PATH, Buttonless).unwrap();
    bus.connection.request_name(SERVICE).unwrap();
    assert!(
        presence
            .failure(&question(1, "", &["Allow"]))
            .unwrap()
            .contains("cannot have buttons")
    );
}
