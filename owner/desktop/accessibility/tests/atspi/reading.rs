//! Tests of reading controls, including those of huge, hung and absent applications.
//!
//! The names are those of the controls in the applications of `tests/apps`. Their table has 100
//! rows by default, and row n has the cells "Rn" and "nk".

use std::time::{Duration, Instant};

use adom_accessibility::{Action, CellPosition, Checked, ErrorKind, Limits, NodeId, Range, Role};

use crate::harness::{App, Desktop, EVERYTHING, SHOWING, Toolkit, for_both_toolkits};

for_both_toolkits!(
    describes_controls,
    keeps_to_limits,
    a_hung_application_delays_only_its_own_calls
);

fn describes_controls(toolkit: Toolkit) {
    let desktop = Desktop::start();
    let app = desktop.open(toolkit);

    assert_eq!(app.window.title, toolkit.script());
    assert_eq!(app.window.pid, Some(app.pid));
    check_roles(&app);
    check_states(&app);
    check_password_is_unread(&app);
    check_what_is_showing(&app);
    check_table(&app);
}

fn check_roles(app: &App<'_>) {
    let expected = [
        ("Greet", Role::Button),
        ("Name", Role::Edit),
        ("Loud", Role::CheckBox),
        ("Count", Role::Spinner),
        ("Level", Role::Slider),
        ("Colour", Role::ComboBox),
        ("First", Role::Tab),
        ("Parts", Role::Table),
        ("R1", Role::Cell),
    ];
    for (name, role) in expected {
        let node = app.find(name);
        assert_eq!(node.role, role, "{node:?}");
        assert!(node.showing && node.enabled && node.rect.is_some(), "{node:?}");
    }
}

fn check_states(app: &App<'_>) {
    let button = app.find("Greet");
    assert!(button.invokable && !button.settable);
    let field = app.find("Name");
    assert!(field.settable && !field.invokable);

    assert!(!app.find("Locked").enabled);
    assert_eq!(app.find("Loud").checked, Some(Checked::Off));
    assert_eq!(app.find("More").expanded, Some(false));
    assert_eq!(app.find("Colour").value.as_deref(), Some("Red"));
    assert_eq!(app.find("Count").range, Some(Range { value: 0.0, minimum: 0.0, maximum: 10.0 }));
}

fn check_password_is_unread(app: &App<'_>) {
    let secret = app.find("Secret");
    assert!(secret.password);
    assert_eq!(secret.value, None);
    // Any length will do, since only the error matters.
    let max_characters = 99;
    assert_eq!(app.adapter.text(&secret.id, max_characters).unwrap_err().kind, ErrorKind::Password);
}

fn check_what_is_showing(app: &App<'_>) {
    let showing = app.names(SHOWING);
    let everything = app.names(EVERYTHING);

    // These are in an unselected tab, in a closed menu, and far down the table.
    for hidden in ["Page two", "PDF", "R99"] {
        assert!(!showing.has(hidden), "{hidden}");
        assert!(everything.has(hidden), "{hidden}");
    }
    for shown in ["Page one", "File", "Part", "R0", "2k"] {
        assert!(showing.has(shown), "{shown} is not in {showing:?}");
    }
    let last_row_of_buttons = ["Twin", "Twin", "Ask", "Vanish", "Locked"].map(String::from);
    assert!(showing.0.ends_with(&last_row_of_buttons), "{showing:?}");
}

fn check_table(app: &App<'_>) {
    let table = app.find("Parts").id;
    let grid = app
        .adapter
        .grid(&table, Some(CellPosition { row: 42, column: 1 }))
        .unwrap();
    assert_eq!(grid.rows, 100);
    assert_eq!(grid.columns, 2);
    assert_eq!(grid.cell.unwrap().name, "42k");

    let past_the_end = CellPosition { row: 100, column: 0 };
    let error = app.adapter.grid(&table, Some(past_the_end)).unwrap_err();
    assert_eq!(error.kind, ErrorKind::Unsupported);
}

fn keeps_to_limits(toolkit: Toolkit) {
    // The GTK application stores each row, while the Qt one makes them up on demand.
    let rows = match toolkit {
        Toolkit::Gtk => 20_000,
        Toolkit::Qt => 1_000_000,
    };
    let desktop = Desktop::start();
    let app = desktop.open_with_rows(toolkit, rows);

    let showing = app.tree(SHOWING);
    assert!(!showing.truncated && !showing.timed_out);

    let limited = app.tree(Limits { max_nodes: 120, ..EVERYTHING });
    assert!(limited.truncated && !limited.timed_out);
    assert_eq!(limited.root.descendants().count(), 120);

    let root_only = app.tree(Limits { max_depth: 0, ..EVERYTHING });
    assert_eq!(root_only.root.descendants().count(), 1);

    // Qt 5 cannot be scrolled without the mouse.
    if toolkit == Toolkit::Gtk {
        let table = showing.root.descendants().find(|node| node.name == "Parts").unwrap();
        check_only_rows_in_view_are_read(&app, &table.id);
    }
}

fn check_only_rows_in_view_are_read(app: &App<'_>, table: &NodeId) {
    let far_down = CellPosition { row: 15_000, column: 0 };
    let cell = app.adapter.grid(table, Some(far_down)).unwrap().cell.unwrap();
    app.adapter.act(&cell.id, &Action::ScrollIntoView).unwrap();

    let showing = app.names(SHOWING);
    assert!(showing.has("R15000") && !showing.has("R0"), "{showing:?}");
}

fn a_hung_application_delays_only_its_own_calls(toolkit: Toolkit) {
    let desktop = Desktop::start();
    let hung = desktop.open(toolkit);
    let healthy = desktop.open(Toolkit::Gtk);
    let adapter = &*desktop.adapter;
    let hung_window = &hung.window.id;

    hung.freeze();
    let started = Instant::now();
    std::thread::scope(|scope| {
        let stuck_call = scope.spawn(|| adapter.tree(hung_window, SHOWING));

        assert_eq!(adapter.top_levels(Some(healthy.pid)).unwrap().len(), 1);
        assert!(healthy.names(SHOWING).has("Greet"));
        let any_process = None;
        let all_windows = adapter.top_levels(any_process).unwrap();
        let pids: Vec<_> = all_windows.iter().map(|window| window.pid).collect();
        assert_eq!(pids, [Some(healthy.pid)]);

        assert!(!stuck_call.is_finished());
        let error = stuck_call.join().unwrap().unwrap_err();
        assert_eq!(error.kind, ErrorKind::Hung);
    });
    let waited = started.elapsed();
    // The adapter gives up on an application after two seconds of silence.
    assert!((Duration::from_secs(2)..Duration::from_secs(3)).contains(&waited), "{waited:?}");

    hung.resume();
    hung.act_and_expect("Loud", Action::Invoke, "loud True");
}

#[test]
fn an_application_that_hangs_midway_gives_a_partial_tree() {
    let desktop = Desktop::start();
    let app = desktop.open_with_rows(Toolkit::Qt, 1_000_000);
    let adapter = app.adapter;
    let window = &app.window.id;

    let tree = std::thread::scope(|scope| {
        let endless_walk =
            scope.spawn(|| adapter.tree(window, Limits { max_nodes: usize::MAX, ..EVERYTHING }));
        // Requests are served in turn, so when this short walk ends, the endless walk has read
        // about as much.
        app.tree(Limits { max_nodes: 100, ..EVERYTHING });
        app.freeze();
        endless_walk.join().unwrap().unwrap()
    });

    assert!(tree.timed_out);
    assert!(!tree.root.children.is_empty());
}

#[test]
fn asking_whether_it_is_available_starts_nothing() {
    let desktop = Desktop::start();

    assert!(desktop.adapter.is_available());
    assert!(!is_service_running(&desktop));

    // Any other call starts the service, even one that fails.
    let max_characters = 1;
    let error = desktop
        .adapter
        .text(&NodeId("nonsense".into()), max_characters)
        .unwrap_err();
    assert_eq!(error.kind, ErrorKind::Gone);
    assert!(is_service_running(&desktop));
}

fn is_service_running(desktop: &Desktop) -> bool {
    let output = desktop
        .command("/usr/bin/dbus-send")
        .args(["--print-reply", "--dest=org.freedesktop.DBus"])
        .args(["/", "org.freedesktop.DBus.ListNames"])
        .output()
        .unwrap();
    String::from_utf8(output.stdout).unwrap().contains("org.a11y.Bus")
}

#[test]
fn is_unavailable_without_a_session_bus() {
    let folder = tempfile::tempdir().unwrap();
    let address = format!("unix:path={}/bus", folder.path().display());
    let adapter = adom_accessibility::native(&[("DBUS_SESSION_BUS_ADDRESS".into(), address)]);

    assert!(!adapter.is_available());
    assert_eq!(adapter.top_levels(None).unwrap_err().kind, ErrorKind::Unavailable);
}
