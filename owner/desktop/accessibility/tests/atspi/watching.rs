use std::sync::mpsc::{RecvTimeoutError, channel};

use adom_accessibility::Action::{Focus, Invoke, SetText, SetValue};
use adom_accessibility::{Event, EventKind, NodeId};

use crate::rig::{Desktop, GTK, TIMEOUT, for_both_toolkits};

for_both_toolkits!(tells_of_changes_in_one_process);

fn tells_of_changes_in_one_process(script: &str) {
    let desktop = Desktop::start();
    let (other, app) = (desktop.open(GTK), desktop.open(script));
    let (sender, events) = channel();
    let watch = app
        .adapter
        .watch(Some(app.pid), Box::new(move |event| drop(sender.send(event))))
        .unwrap();
    let foreign = other.find("Loud").id;
    let arrives = |kind, source: NodeId| {
        let wanted = Event { kind, source };
        loop {
            let event = events
                .recv_timeout(TIMEOUT)
                .unwrap_or_else(|_| panic!("no {wanted:?}"));
            assert_ne!(event.source, foreign);
            if event == wanted {
                break;
            }
        }
    };

    other.causes("Loud", Invoke, "loud True");
    for (name, action, kind) in [
        ("Name", SetText("Ada".into()), EventKind::Value),
        ("Loud", Invoke, EventKind::State),
        ("Count", SetValue(2.0), EventKind::Value),
        ("Secret", Focus, EventKind::Focus),
    ] {
        app.act(name, action).unwrap();
        arrives(kind, app.find(name).id);
    }
    app.act("Ask", Invoke).unwrap();
    let dialog = app.dialog().id;
    arrives(EventKind::WindowOpened, dialog.clone());
    app.adapter.act(&app.find_under(&dialog, "Yes").id, &Invoke).unwrap();
    arrives(EventKind::WindowClosed, dialog);

    drop(watch);
    let end = std::iter::repeat_with(|| events.recv_timeout(TIMEOUT)).find_map(Result::err);
    assert_eq!(end, Some(RecvTimeoutError::Disconnected));
}
