//! Tests of operating controls.
//!
//! The names are those of the controls in the applications of `tests/apps`. `act_and_expect`
//! operates one control, and checks the line that the application prints as a result.

use adom_accessibility::Action::{
    Focus, Invoke, RemoveFromSelection, ScrollIntoView, Select, SetText, SetValue, ToggleExpanded,
};
use adom_accessibility::{Checked, ErrorKind, Excerpt};

use crate::harness::{App, Desktop, Toolkit, for_both_toolkits, wait_for, wait_until};

for_both_toolkits!(
    operates_a_window_behind_another,
    answers_modal_dialogs,
    reports_what_cannot_be_done
);

fn operates_a_window_behind_another(toolkit: Toolkit) {
    let desktop = Desktop::start();
    let app = desktop.open(toolkit);
    let cover = desktop.open(Toolkit::Gtk);

    write_a_name_and_greet_twice(&app);
    set_a_check_box_and_numbers(&app);
    select_tabs_and_rows(&app);
    app.act_and_expect("PDF", Invoke, "pdf");

    // None of that has taken the focus from the window on top.
    let cover_windows = desktop.adapter.top_levels(Some(cover.pid)).unwrap();
    assert!(cover_windows[0].active);

    drop(cover);
    app.act("Count", Focus).unwrap();
    wait_until("the focus", || app.find("Count").focused);
}

fn write_a_name_and_greet_twice(app: &App<'_>) {
    app.act_and_expect("Name", SetText("Zoë 世界 🙂".into()), "name Zoë 世界 🙂");
    let field = app.find("Name").id;
    let whole = Excerpt { text: "Zoë 世界 🙂".into(), truncated: false };
    let character_count = whole.text.chars().count();
    assert_eq!(app.adapter.text(&field, character_count), Ok(whole));
    let start = Excerpt { text: "Zoë".into(), truncated: true };
    let start_character_count = start.text.chars().count();
    assert_eq!(app.adapter.text(&field, start_character_count), Ok(start));

    // Two presses in quick succession must not merge into one.
    let greet = app.find("Greet").id;
    app.adapter.act(&greet, &Invoke).unwrap();
    app.adapter.act(&greet, &Invoke).unwrap();
    app.expect_line("greet Zoë 世界 🙂");
    app.expect_line("greet Zoë 世界 🙂");
}

fn set_a_check_box_and_numbers(app: &App<'_>) {
    app.act_and_expect("Loud", Invoke, "loud True");
    assert_eq!(app.find("Loud").checked, Some(Checked::On));

    app.act_and_expect("Count", SetValue(7.0), "count 7");
    app.act_and_expect("Count", SetText("3".into()), "count 3");
    app.act_and_expect("Level", SetValue(40.0), "level 40");
}

fn select_tabs_and_rows(app: &App<'_>) {
    app.act_and_expect("Second", Select, "tab 1");
    assert_eq!(app.find("First").selected, Some(false));
    assert_eq!(app.find("Second").selected, Some(true));
    app.act_and_expect("First", Invoke, "tab 0");

    // Row n of the table has the cells "Rn" and "nk".
    app.act_and_expect("R2", Select, "row 2");
    app.act_and_expect("60k", Select, "row 60");
    assert_eq!(app.find("R2").selected, Some(false));
    assert_eq!(app.find("R60").selected, Some(true));
}

fn answers_modal_dialogs(toolkit: Toolkit) {
    let desktop = Desktop::start();
    let app = desktop.open(toolkit);

    // "Ask" is a button and "Confirm" is a menu item. Both open the dialog.
    for opener in ["Ask", "Confirm"] {
        app.act(opener, Invoke).unwrap();
        let dialog = app.wait_for_dialog();
        let yes = app.find_under(&dialog.id, "Yes");
        app.adapter.act(&yes.id, &Invoke).unwrap();
        app.expect_line("yes");
    }
}

fn reports_what_cannot_be_done(toolkit: Toolkit) {
    let desktop = Desktop::start();
    let app = desktop.open(toolkit);

    let impossible = [
        ("Locked", Invoke),
        ("Greet", SetText("x".into())),
        ("Greet", SetValue(1.0)),
        ("Greet", Select),
        ("Greet", ToggleExpanded),
        ("Name", SetText("a\0b".into())),
        // The spin box goes up to 10.
        ("Count", SetValue(11.0)),
        ("Count", SetValue(f64::NAN)),
    ];
    for (name, action) in impossible {
        let outcome = app.act(name, action.clone()).map_err(|error| error.kind);
        assert_eq!(outcome, Err(ErrorKind::Unsupported), "{action:?} on {name}");
    }
    // None of those has printed anything or broken the connection.
    app.act_and_expect("Loud", Invoke, "loud True");

    // This button destroys itself when it is pressed.
    let vanish = app.find("Vanish").id;
    app.adapter.act(&vanish, &Invoke).unwrap();
    // Any length will do, since only the error matters.
    let max_characters = 9;
    let read_error =
        wait_for("the button to go", || app.adapter.text(&vanish, max_characters).err());
    assert_eq!(read_error.kind, ErrorKind::Gone);
    assert_eq!(app.adapter.act(&vanish, &Invoke).unwrap_err().kind, ErrorKind::Gone);

    let greet = app.find("Greet").id;
    drop(app);
    assert_eq!(desktop.adapter.act(&greet, &Invoke).unwrap_err().kind, ErrorKind::Gone);
}

#[test]
fn chooses_expands_and_scrolls_in_gtk() {
    let desktop = Desktop::start();
    let app = desktop.open(Toolkit::Gtk);

    app.act_and_expect("Blue", Select, "colour Blue");
    assert_eq!(app.find("Colour").value.as_deref(), Some("Blue"));
    app.act_and_expect("Green", Invoke, "colour Green");

    app.act_and_expect("More", ToggleExpanded, "expanded True");
    assert_eq!(app.find("More").expanded, Some(true));
    app.act_and_expect("More", ToggleExpanded, "expanded False");

    app.act_and_expect("R3", Select, "row 3");
    app.act("R3", RemoveFromSelection).unwrap();
    assert_eq!(app.find("R3").selected, Some(false));

    assert!(!app.find("R80").showing);
    app.act("R80", ScrollIntoView).unwrap();
    assert!(app.find("R80").showing);
}

#[test]
fn claims_no_success_for_what_qt_ignores() {
    let desktop = Desktop::start();
    let app = desktop.open(Toolkit::Qt);

    // Qt 5 accepts these requests and changes nothing.
    let ignored =
        [("Blue", Select), ("Blue", Invoke), ("More", ToggleExpanded), ("R80", ScrollIntoView)];
    for (name, action) in ignored {
        let error = app.act(name, action).unwrap_err();
        assert_eq!(error.kind, ErrorKind::Unsupported, "{name}");
    }

    // "More" is an item of a tree. Qt does select it, although it would not expand it.
    app.act("More", Select).unwrap();
    assert_eq!(app.find("More").selected, Some(true));
}
