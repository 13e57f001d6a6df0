use adom_accessibility::Action::{
    Focus, Invoke, RemoveFromSelection, ScrollIntoView, Select, SetText, SetValue, ToggleExpanded,
};
use adom_accessibility::{Checked, ErrorKind, Excerpt};

use crate::rig::{Desktop, GTK, QT, for_both_toolkits, wait_for};

for_both_toolkits!(
    operates_a_window_behind_another,
    answers_modal_dialogs,
    reports_what_cannot_be_done
);

fn operates_a_window_behind_another(script: &str) {
    let desktop = Desktop::start();
    let app = desktop.open(script);
    let cover = desktop.open(GTK);

    app.causes("Name", SetText("Zoë 世界 🙂".into()), "name Zoë 世界 🙂");
    assert_eq!(
        app.adapter.text(&app.find("Name").id, 8),
        Ok(Excerpt { text: "Zoë 世界 🙂".into(), truncated: false })
    );
    assert_eq!(
        app.adapter.text(&app.find("Name").id, 3),
        Ok(Excerpt { text: "Zoë".into(), truncated: true })
    );
    let greet = app.find("Greet").id;
    (0..2).for_each(|_| app.adapter.act(&greet, &Invoke).unwrap());
    (0..2).for_each(|_| app.prints("greet Zoë 世界 🙂"));
    app.causes("Loud", Invoke, "loud True");
    assert_eq!(app.find("Loud").checked, Some(Checked::On));
    app.causes("Count", SetValue(7.0), "count 7");
    app.causes("Count", SetText("3".into()), "count 3");
    app.causes("Level", SetValue(40.0), "level 40");
    app.causes("Second", Select, "tab 1");
    assert_eq!(
        (app.find("First").selected, app.find("Second").selected),
        (Some(false), Some(true))
    );
    app.causes("First", Invoke, "tab 0");
    app.causes("R2", Select, "row 2");
    app.causes("60k", Select, "row 60");
    assert_eq!((app.find("R2").selected, app.find("R60").selected), (Some(false), Some(true)));
    app.causes("PDF", Invoke, "pdf");

    assert!(desktop.adapter.top_levels(Some(cover.pid)).unwrap()[0].active);
    drop(cover);
    app.act("Count", Focus).unwrap();
    wait_for("the focus", || app.find("Count").focused.then_some(()));
}

fn answers_modal_dialogs(script: &str) {
    let desktop = Desktop::start();
    let app = desktop.open(script);
    for opener in ["Ask", "Confirm"] {
        app.act(opener, Invoke).unwrap();
        let yes = app.find_under(&app.dialog().id, "Yes");
        app.adapter.act(&yes.id, &Invoke).unwrap();
        app.prints("yes");
    }
}

fn reports_what_cannot_be_done(script: &str) {
    let desktop = Desktop::start();
    let app = desktop.open(script);
    for (name, action) in [
        ("Locked", Invoke),
        ("Greet", SetText("x".into())),
        ("Greet", SetValue(1.0)),
        ("Greet", Select),
        ("Greet", ToggleExpanded),
        ("Name", SetText("a\0b".into())),
        ("Count", SetValue(11.0)),
        ("Count", SetValue(f64::NAN)),
    ] {
        let outcome = app.act(name, action.clone()).map_err(|error| error.kind);
        assert_eq!(outcome, Err(ErrorKind::Unsupported), "{action:?} on {name}");
    }
    app.causes("Loud", Invoke, "loud True");

    let vanish = app.find("Vanish").id;
    app.adapter.act(&vanish, &Invoke).unwrap();
    assert_eq!(
        wait_for("the button to go", || app.adapter.text(&vanish, 9).err()).kind,
        ErrorKind::Gone
    );
    assert_eq!(app.adapter.act(&vanish, &Invoke).unwrap_err().kind, ErrorKind::Gone);

    let greet = app.find("Greet").id;
    drop(app);
    assert_eq!(desktop.adapter.act(&greet, &Invoke).unwrap_err().kind, ErrorKind::Gone);
}

#[test]
fn chooses_expands_and_scrolls_in_gtk() {
    let desktop = Desktop::start();
    let app = desktop.open(GTK);
    app.causes("Blue", Select, "colour Blue");
    assert_eq!(app.find("Colour").value.as_deref(), Some("Blue"));
    app.causes("Green", Invoke, "colour Green");
    app.causes("More", ToggleExpanded, "expanded True");
    assert_eq!(app.find("More").expanded, Some(true));
    app.causes("More", ToggleExpanded, "expanded False");
    app.causes("R3", Select, "row 3");
    app.act("R3", RemoveFromSelection).unwrap();
    assert_eq!(app.find("R3").selected, Some(false));

    assert!(!app.find("R80").showing);
    app.act("R80", ScrollIntoView).unwrap();
    assert!(app.find("R80").showing);
}

/// Qt 5 accepts requests on these and changes nothing.
#[test]
fn claims_no_success_for_what_qt_ignores() {
    let desktop = Desktop::start();
    let app = desktop.open(QT);
    for (name, action) in
        [("Blue", Select), ("Blue", Invoke), ("More", ToggleExpanded), ("R80", ScrollIntoView)]
    {
        assert_eq!(app.act(name, action).unwrap_err().kind, ErrorKind::Unsupported, "{name}");
    }
    app.act("More", Select).unwrap();
    assert_eq!(app.find("More").selected, Some(true));
}
