use std::time::{Duration, Instant};

use adom_accessibility::{Action, CellPosition, Checked, ErrorKind, Limits, NodeId, Range, Role};

use crate::rig::{Desktop, EVERYTHING, GTK, QT, SHOWING, for_both_toolkits, names};

for_both_toolkits!(
    describes_controls,
    keeps_to_limits,
    a_hung_application_delays_only_its_own_calls
);

fn describes_controls(script: &str) {
    let desktop = Desktop::start();
    let app = desktop.open(script);
    assert_eq!((app.window.title.as_str(), app.window.pid), (script, Some(app.pid)));
    for (name, role) in [
        ("Greet", Role::Button),
        ("Name", Role::Edit),
        ("Loud", Role::CheckBox),
        ("Count", Role::Spinner),
        ("Level", Role::Slider),
        ("Colour", Role::ComboBox),
        ("First", Role::Tab),
        ("Parts", Role::Table),
        ("R1", Role::Cell),
    ] {
        let node = app.find(name);
        assert!(
            node.role == role && node.showing && node.enabled && node.rect.is_some(),
            "{node:?}"
        );
    }
    assert!(app.find("Greet").invokable && !app.find("Greet").settable);
    assert!(app.find("Name").settable && !app.find("Name").invokable);
    assert!(!app.find("Locked").enabled);
    assert_eq!(app.find("Loud").checked, Some(Checked::Off));
    assert_eq!(app.find("More").expanded, Some(false));
    assert_eq!(app.find("Colour").value.as_deref(), Some("Red"));
    assert_eq!(app.find("Count").range, Some(Range { value: 0.0, minimum: 0.0, maximum: 10.0 }));

    let secret = app.find("Secret");
    assert!(secret.password && secret.value.is_none());
    assert_eq!(app.adapter.text(&secret.id, 99).unwrap_err().kind, ErrorKind::Password);

    let (showing, everything) = (app.nodes(SHOWING), app.nodes(EVERYTHING));
    for hidden in ["Page two", "PDF", "R99"] {
        assert!(
            !names(&showing).contains(&hidden) && names(&everything).contains(&hidden),
            "{hidden}"
        );
    }
    let showing = names(&showing);
    assert!(
        ["Page one", "File", "Part", "R0", "2k"]
            .iter()
            .all(|name| showing.contains(name)),
        "{showing:?}"
    );
    assert!(showing.ends_with(&["Twin", "Twin", "Ask", "Vanish", "Locked"]), "{showing:?}");

    let table = app.find("Parts").id;
    let grid = app
        .adapter
        .grid(&table, Some(CellPosition { row: 42, column: 1 }))
        .unwrap();
    assert_eq!((grid.rows, grid.columns, grid.cell.unwrap().name.as_str()), (100, 2, "42k"));
    assert_eq!(
        app.adapter
            .grid(&table, Some(CellPosition { row: 100, column: 0 }))
            .unwrap_err()
            .kind,
        ErrorKind::Unsupported
    );
}

fn keeps_to_limits(script: &str) {
    let desktop = Desktop::start();
    let app = desktop.open_with_rows(script, if script == QT { 1_000_000 } else { 20_000 });
    let tree = |limits| app.adapter.tree(&app.window.id, limits).unwrap();

    let showing = tree(SHOWING);
    assert!(!showing.truncated && !showing.timed_out);
    let few = Limits { max_nodes: 120, ..EVERYTHING };
    assert!(tree(few).truncated && !tree(few).timed_out);
    assert_eq!(app.nodes(few).len(), 120);
    assert_eq!(app.nodes(Limits { max_depth: 0, ..EVERYTHING }).len(), 1);

    if script == GTK {
        let table = app
            .nodes(SHOWING)
            .into_iter()
            .find(|node| node.name == "Parts")
            .unwrap();
        let cell = app
            .adapter
            .grid(&table.id, Some(CellPosition { row: 15_000, column: 0 }))
            .unwrap()
            .cell
            .unwrap();
        app.adapter.act(&cell.id, &Action::ScrollIntoView).unwrap();
        let nodes = app.nodes(SHOWING);
        assert!(
            names(&nodes).contains(&"R15000") && !names(&nodes).contains(&"R0"),
            "{:?}",
            names(&nodes)
        );
    }
}

fn a_hung_application_delays_only_its_own_calls(script: &str) {
    let desktop = Desktop::start();
    let (hung, healthy) = (desktop.open(script), desktop.open(GTK));
    let (adapter, window) = (&*desktop.adapter, &hung.window.id);
    hung.signal("STOP");
    let started = Instant::now();
    std::thread::scope(|scope| {
        let stuck = scope.spawn(|| adapter.tree(window, SHOWING));
        assert_eq!(adapter.top_levels(Some(healthy.pid)).unwrap().len(), 1);
        assert!(names(&healthy.nodes(SHOWING)).contains(&"Greet"));
        let pids: Vec<_> = adapter
            .top_levels(None)
            .unwrap()
            .iter()
            .map(|window| window.pid)
            .collect();
        assert_eq!(pids, [Some(healthy.pid)]);
        assert!(!stuck.is_finished());
        assert_eq!(stuck.join().unwrap().unwrap_err().kind, ErrorKind::Hung);
    });
    assert!((Duration::from_secs(2)..Duration::from_secs(3)).contains(&started.elapsed()));
    hung.signal("CONT");
    hung.causes("Loud", Action::Invoke, "loud True");
}

#[test]
fn an_application_that_hangs_midway_gives_a_partial_tree() {
    let desktop = Desktop::start();
    let app = desktop.open_with_rows(QT, 1_000_000);
    let (adapter, window) = (app.adapter, &app.window.id);
    let tree = std::thread::scope(|scope| {
        let endless =
            scope.spawn(|| adapter.tree(window, Limits { max_nodes: usize::MAX, ..EVERYTHING }));
        // Requests are served in turn, so the other walk gets as far as this one.
        app.nodes(Limits { max_nodes: 100, ..EVERYTHING });
        app.signal("STOP");
        endless.join().unwrap().unwrap()
    });
    assert!(tree.timed_out && !tree.root.children.is_empty());
}

#[test]
fn asking_whether_it_is_available_starts_nothing() {
    let desktop = Desktop::start();
    let is_running = || {
        let mut command = desktop.command("/usr/bin/dbus-send");
        command.args([
            "--print-reply",
            "--dest=org.freedesktop.DBus",
            "/",
            "org.freedesktop.DBus.ListNames",
        ]);
        String::from_utf8(command.output().unwrap().stdout)
            .unwrap()
            .contains("org.a11y.Bus")
    };
    assert!(desktop.adapter.is_available() && !is_running());
    assert_eq!(
        desktop.adapter.text(&NodeId("nonsense".into()), 1).unwrap_err().kind,
        ErrorKind::Gone
    );
    assert!(is_running());
}

#[test]
fn is_unavailable_without_a_session_bus() {
    let folder = tempfile::tempdir().unwrap();
    let address = format!("unix:path={}/bus", folder.path().display());
    let adapter = adom_accessibility::native(&[("DBUS_SESSION_BUS_ADDRESS".into(), address)]);
    assert!(!adapter.is_available());
    assert_eq!(adapter.top_levels(None).unwrap_err().kind, ErrorKind::Unavailable);
}
