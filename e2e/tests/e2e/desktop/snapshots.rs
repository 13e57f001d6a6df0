//! Reading an application: snapshots of its controls, and reports of what has changed in it.
//!
//! A *ref* is the short name that a snapshot gives a control, by which later calls act on it.

use adom_e2e::{Agent, App, GTK, Picture, QT, Reply, Rig, control_ref_in, signal, wait_for};
use serde_json::{Value, json};

/// The colour in which an annotated snapshot marks controls on its screenshot.
const ANNOTATION_RED: [u8; 3] = [0xd0, 0x10, 0x30];

#[test]
fn an_observed_action_says_what_changed_and_a_watch_records_it() {
    let rig = Rig::with_screen("1280x900");
    let agent = &rig.agent;
    let form = rig.open_form(GTK, "Form", "");
    let watch = form
        .call("desktop_ui_watch", json!({ "events": ["windowOpened"] }))
        .ok();
    let poll_args = json!({ "watchId": watch["watchId"], "waitMs": 20_000 });

    expanding_reports_the_new_controls(&form);

    // A new dialog shows in the reply to the click, in the watch, and in the form's snapshot.
    let clicked = form
        .call("desktop_ui_click", json!({ "name": "Ask", "observe": true }))
        .ok();
    let dialog = &clicked["observed"]["opened"][0];
    assert_eq!(dialog["title"], "Question", "{}", *clicked);
    let events = agent.call("desktop_ui_events", poll_args.clone()).ok();
    assert_eq!(events.column("events", "name"), ["Question"]);
    let snapshot = form.call("desktop_snapshot", json!({})).ok();
    assert_eq!(snapshot.column("dialogs", "title"), ["Question"]);

    answering_reports_the_closed_dialog(agent, &form, dialog);

    agent
        .call("desktop_ui_unwatch", json!({ "watchId": watch["watchId"] }))
        .ok();
    agent.call("desktop_ui_events", poll_args).fails("not_found");

    a_wait_ends_when_its_text_scrolls_into_view(agent, &form);
    let capabilities = agent.run(&["desktop_ui_capabilities"]).ok();
    assert_eq!(capabilities["available"], true);
}

fn expanding_reports_the_new_controls(form: &App<'_>) {
    let args = json!({ "name": "More", "observe": true });

    let expanded = form.call("desktop_ui_expand", args).ok();

    let changes = expanded["observed"]["changed"].to_string();
    assert!(changes.contains(r#"+ text \"Detail\""#), "{changes}");
    assert!(changes.contains("expanded"), "{changes}");
}

/// Clicks Yes by its ref. `dialog` is the report of the dialog's opening, which has a snapshot.
fn answering_reports_the_closed_dialog(agent: &Agent, form: &App<'_>, dialog: &Value) {
    let snapshot = dialog["snapshot"].as_str().unwrap();
    let yes_line = snapshot.lines().find(|line| line.contains("Yes")).unwrap();

    let args = json!({ "ref": control_ref_in(yes_line), "observe": true });
    let answered = agent.call("desktop_ui_click", args).ok();

    assert_eq!(answered["observed"]["closed"], json!(["Question"]));
    form.wait_for_output("yes\n");
}

fn a_wait_ends_when_its_text_scrolls_into_view(agent: &Agent, form: &App<'_>) {
    let waiting = agent.begin("desktop_wait_for", json!({ "window": "Form", "text": "R99" }));

    let to_last_row = json!({ "name": "Parts", "dir": "down", "amount": 100 });
    form.call("desktop_ui_scroll", to_last_row).ok();

    let found = waiting.finish().ok();
    assert!(found.text("control").starts_with("cell \"R99\""));
}

#[test]
fn a_hung_application_gives_a_flagged_partial_tree_and_holds_up_no_other() {
    let rig = Rig::with_screen("1280x900");
    let hung = rig.open_form(GTK, "Hung", "");
    let healthy = rig.open_form(QT, "Healthy", "");
    signal(hung.pid, "STOP");

    let snapshot_call = rig.agent.begin("desktop_snapshot", json!({ "window": "Hung" }));
    let tree_call = rig.agent.begin("desktop_ui_tree", json!({ "window": "Hung" }));
    healthy.call("desktop_ui_toggle", json!({ "name": "Loud" })).ok();

    for call in [snapshot_call, tree_call] {
        let reply = call.finish().ok();
        assert_eq!(reply["partial"], true, "{}", *reply);
        assert!(reply.to_string().contains("Hung"), "{}", *reply);
    }
    hung.call("desktop_ui_click", json!({ "name": "Greet" }))
        .fails("app_not_responding");

    // Once the form runs again, its tree is whole and the refused click does not arrive late.
    signal(hung.pid, "CONT");
    let snapshot = hung.call("desktop_snapshot", json!({})).ok();
    assert!(snapshot["partial"].is_null());
    assert_eq!(hung.output(), "");
}

#[test]
fn a_snapshot_is_a_fifth_of_the_tree_and_can_be_capped_drilled_into_and_drawn() {
    // GTK's widget factory is one window with every kind of control.
    let rig = Rig::with_screen("1920x1080");
    rig.agent.shell("gtk3-widget-factory >/dev/null 2>&1 &");
    call_on_window(&rig, "desktop_wait_for", json!({ "name": "Page 1", "timeoutSeconds": 60 }));

    a_whole_snapshot_is_a_fifth_of_the_tree(&rig);
    a_capped_snapshot_says_how_to_read_on(&rig);
    an_annotated_snapshot_is_drawn(&rig);
}

/// Waits for the screen's only window, and calls a verb on it that must succeed.
fn call_on_window(rig: &Rig, verb: &str, mut args: Value) -> Reply {
    let window = wait_for("the window", || rig.windows().pop());
    args["hwnd"] = window["hwnd"].clone();
    rig.agent.call(verb, args).ok()
}

fn a_whole_snapshot_is_a_fifth_of_the_tree(rig: &Rig) {
    let snapshot = call_on_window(rig, "desktop_snapshot", json!({}));
    let tree = call_on_window(rig, "desktop_ui_tree", json!({}));

    let outline = snapshot.text("snapshot");
    assert!(snapshot["truncated"].is_null());
    assert!(outline.lines().count() > 60);
    assert!(outline.contains("cell unchecked"));

    let snapshot_bytes = snapshot.to_string().len();
    let tree_bytes = tree.to_string().len();
    assert!(snapshot_bytes * 5 < tree_bytes, "{snapshot_bytes} and {tree_bytes}");
}

fn a_capped_snapshot_says_how_to_read_on(rig: &Rig) {
    let capped = call_on_window(rig, "desktop_snapshot", json!({ "maxNodes": 20 }));
    let first_part = capped.text("snapshot");
    assert_eq!(capped["truncated"], true);
    assert!(first_part.lines().count() <= 20);

    let rest = rig.agent.call("desktop_snapshot", continuation_of(&first_part)).ok();

    // The first line repeats the parent control. The second is the first control that was left out.
    let second_part = rest.text("snapshot");
    let first_new_line = second_part.lines().nth(1).unwrap();
    assert!(!first_part.contains(first_new_line.trim()));
}

/// Turns the last `more: ref R, offset N` of a capped snapshot into arguments that read on.
fn continuation_of(outline: &str) -> Value {
    let (_, after_marker) = outline.rsplit_once("more: ref ").unwrap();
    let rest_of_line = after_marker.lines().next().unwrap();
    let (reference, offset) = rest_of_line.split_once(", offset ").unwrap();
    let offset: u32 = offset.parse().unwrap();
    json!({ "ref": reference, "offset": offset })
}

fn an_annotated_snapshot_is_drawn(rig: &Rig) {
    let annotated = call_on_window(rig, "desktop_snapshot", json!({ "annotate": true }));

    let picture = Picture::open(&annotated.text("localFullPath"));
    assert!(picture.center_of(ANNOTATION_RED).is_some());
}
