//! Tests of the events that applications announce.
//!
//! The names are those of the controls in the applications of `tests/apps`.

use std::sync::mpsc::{self, Receiver, RecvTimeoutError};

use adom_accessibility::Action::{Focus, Invoke, SetText, SetValue};
use adom_accessibility::{Event, EventKind, NodeId};
use adom_log::LogError;

use crate::harness::{Desktop, TIMEOUT, Toolkit, for_both_toolkits};

for_both_toolkits!(tells_of_changes_in_one_process);

fn tells_of_changes_in_one_process(toolkit: Toolkit) {
    let desktop = Desktop::start();
    let other_app = desktop.open(Toolkit::Gtk);
    let app = desktop.open(toolkit);
    let (sender, receiver) = mpsc::channel();
    let listener = Box::new(move |event| {
        sender
            .send(event)
            .or_debug("cannot pass on an event after the test has ended");
    });
    let subscription = app.adapter.watch(Some(app.pid), listener).unwrap();
    let events = Events { receiver, pid: app.pid, unwatched_control: other_app.find("Loud").id };

    // This change is in the other process, so `Events::expect` fails if it is delivered.
    other_app.act_and_expect("Loud", Invoke, "loud True");
    let changes = [
        ("Name", SetText("Ada".into()), EventKind::Value),
        ("Loud", Invoke, EventKind::State),
        ("Count", SetValue(2.0), EventKind::Value),
        ("Secret", Focus, EventKind::Focus),
    ];
    for (name, action, kind) in changes {
        app.act(name, action).unwrap();
        events.expect(kind, app.find(name).id);
    }

    app.act("Ask", Invoke).unwrap();
    let dialog = app.wait_for_dialog().id;
    events.expect(EventKind::WindowOpened, dialog.clone());
    let yes = app.find_under(&dialog, "Yes");
    app.adapter.act(&yes.id, &Invoke).unwrap();
    events.expect(EventKind::WindowClosed, dialog);

    drop(subscription);
    events.expect_listener_to_be_dropped();
}

/// The events that a watch has delivered.
struct Events {
    receiver: Receiver<Event>,
    /// The watched process.
    pid: u32,
    /// A control of another process, whose changes must not be delivered.
    unwatched_control: NodeId,
}

impl Events {
    /// Waits for one event, and skips the others that the watched process sends before it.
    fn expect(&self, kind: EventKind, source: NodeId) {
        let expected = Event { kind, source, pid: Some(self.pid) };
        loop {
            let Ok(event) = self.receiver.recv_timeout(TIMEOUT) else {
                panic!("no {expected:?}");
            };
            assert_ne!(event.source, self.unwatched_control);
            if event == expected {
                return;
            }
        }
    }

    fn expect_listener_to_be_dropped(&self) {
        loop {
            match self.receiver.recv_timeout(TIMEOUT) {
                Ok(_remaining_event) => {}
                Err(RecvTimeoutError::Disconnected) => return,
                Err(RecvTimeoutError::Timeout) => panic!("the watch still holds its listener"),
            }
        }
    }
}
