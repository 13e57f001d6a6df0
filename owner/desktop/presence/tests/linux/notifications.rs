//! Tests of notifications, mostly through the notification server dunst.

use adom_platform::VirtualDisplay;
use adom_protocol::presence::{Answer, Order, Report};
use tempfile::NamedTempFile;
use zbus::blocking::{Connection, connection};

use crate::presence::Presence;
use crate::process::{Process, Variable, command, run, wait_until};
use crate::services::Bus;

const SERVICE: &str = "org.freedesktop.Notifications";
const PATH: &str = "/org/freedesktop/Notifications";
const BUTTONS: [&str; 2] = ["Allow", "Deny"];
/// The settings under which dunst reads markup, and its menu of buttons always picks "Deny".
const DUNST_CONFIG: &str = "[global]\nmarkup = full\ndmenu = /usr/bin/env grep -m1 Deny\n";

/// A running dunst, which prints each notification, on a display and a bus of its own.
struct Dunst {
    process: Process,
    env: Vec<Variable>,
    bus: Bus,
    _display: VirtualDisplay,
    _config: NamedTempFile,
}

impl Dunst {
    fn start() -> Self {
        let display = VirtualDisplay::start(800, 600).unwrap();
        let bus = Bus::start();
        let mut env = display.env();
        env.push(bus.variable());

        let config = NamedTempFile::new().unwrap();
        std::fs::write(&config, DUNST_CONFIG).unwrap();
        let mut dunst = command(&env, &["stdbuf", "-oL", "dunst", "-print", "-config"]);
        let process = Process::spawn(dunst.arg(config.path()));
        bus.await_name(SERVICE);
        Self { process, env, bus, _display: display, _config: config }
    }

    /// Acts on the newest notification: `context` picks a button, `action` clicks, `close` closes.
    fn act(&self, action: &str) {
        run(&self.env, &["dunstctl", action]);
    }

    /// Waits until exactly this many notifications are on the screen.
    fn await_count(&self, count: u8) {
        wait_until(&format!("{count} notifications"), || {
            let output = run(&self.env, &["dunstctl", "count", "displayed"]);
            String::from_utf8(output).unwrap().trim() == count.to_string()
        });
    }
}

/// A notification server that says it cannot show buttons.
struct ServerWithoutButtons;

#[zbus::interface(name = "org.freedesktop.Notifications")]
impl ServerWithoutButtons {
    fn get_capabilities(&self) -> Vec<&str> {
        vec!["body"]
    }
}

impl ServerWithoutButtons {
    /// Serves on a bus until the returned connection is dropped.
    ///
    /// The server is given to the builder, which takes the name only once calls are being received.
    /// If it were added to an open connection, it would start in the background and might miss one.
    fn start(bus: &Bus) -> zbus::Result<Connection> {
        connection::Builder::address(bus.address.as_str())?
            .serve_at(PATH, Self)?
            .name(SERVICE)?
            .build()
    }
}

#[test]
fn a_button_a_click_and_a_dismissal_each_come_back_once() {
    let dunst = Dunst::start();
    let presence = Presence::start(&dunst.env);
    let cases = [
        // Each is a notification's key, what dunst is told to do, and the answer that follows.
        (7, "context", Answer::Button(1)),
        (8, "action", Answer::Opened),
        (9, "close", Answer::Dismissed),
    ];

    for (key, action, answer) in cases {
        presence.notify(key, "ls", &BUTTONS).unwrap();
        dunst.await_count(1);
        dunst.act(action);
        assert_eq!(presence.next_report(), Report::Answered { key, answer });
        dunst.await_count(0);
    }
    presence.finish();
}

#[test]
fn markup_is_escaped_and_what_is_replaced_or_left_is_withdrawn() {
    let dunst = Dunst::start();
    let presence = Presence::start(&dunst.env);
    for (key, body) in [(1, "<b>a</b> &\0b"), (1, "replacement"), (2, "second"), (3, "third")] {
        presence.notify(key, body, &[]).unwrap();
    }
    dunst
        .process
        .await_line_containing("body: '&lt;b&gt;a&lt;/b&gt; &amp; b'");
    // Four were sent, but the second replaced the first, whose key it shares.
    dunst.await_count(3);

    presence.send(&Order::Withdraw { key: 2 });
    dunst.await_count(2);

    presence.finish();
    dunst.await_count(0);
}

#[test]
fn only_the_server_can_answer() {
    let dunst = Dunst::start();
    let presence = Presence::start(&dunst.env);
    presence.notify(1, "ls", &BUTTONS).unwrap();

    // Another program on the bus claims that button 0, "Allow", was pressed. It tries every id that
    // the notification is likely to have.
    let impostor = &dunst.bus.connection;
    for id in 0..9u32 {
        impostor
            .emit_signal(None::<&str>, PATH, SERVICE, "ActionInvoked", &(id, "0"))
            .unwrap();
    }
    // After this round trip, the bus has passed those signals on.
    dunst.bus.await_name(SERVICE);

    dunst.await_count(1);
    dunst.act("close");
    assert_eq!(presence.next_report(), Report::Answered { key: 1, answer: Answer::Dismissed });
}

#[test]
fn no_server_and_a_server_without_buttons_are_named_failures() {
    let bus = Bus::start();
    let presence = Presence::start(&[bus.variable()]);
    let failure = presence.notify(1, "", &[]).unwrap_err();
    assert!(failure.contains("No notification server"), "{failure}");

    let _server = ServerWithoutButtons::start(&bus).unwrap();
    let failure = presence.notify(1, "", &["Allow"]).unwrap_err();
    assert!(failure.contains("cannot have buttons"), "{failure}");
}
