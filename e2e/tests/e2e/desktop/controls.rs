//! Operating the controls of real GTK and Qt applications through their accessibility trees.
//!
//! Most of these tests use the test form, which prints a line for each effect on its controls.
//!
//! A *ref* is the short name that a snapshot gives a control, by which later calls act on it.

use adom_e2e::{Agent, App, GTK, QT, Rig, wait_until};
use serde_json::{Value, json};

use super::helpers::{assert_in_front, open_terminal};

/// The text in the form's password field.
const PASSWORD: &str = "hunter2";

#[test]
fn gtk_is_operated_by_name_and_by_ref_behind_another_window() {
    operate_behind_another_window(GTK);
}

#[test]
fn qt_is_operated_by_name_and_by_ref_behind_another_window() {
    operate_behind_another_window(QT);
}

/// Covers one toolkit's form with a terminal, and operates each kind of control in it.
fn operate_behind_another_window(form_script: &str) {
    let rig = Rig::with_screen("1280x900");
    let agent = &rig.agent;
    let form = rig.open_form(form_script, "Form", "");
    let cover = open_terminal(&rig, "Cover", "-geometry 220x70+0+0");
    wait_until("the cover", || cover.window()["focused"] == true);
    let pointer_before = agent.shell("xdotool getmouselocation");

    fill_in_and_click_by_name(&form);
    fill_in_and_click_by_ref(agent, &form);
    set_check_box_and_range(&form);
    select_tab_and_read_table(&form);
    list_and_follow_menu(&form);
    // The control named Locked is disabled.
    form.call("desktop_ui_click", json!({ "name": "Locked" }))
        .fails("control_disabled");
    let greet_button = find_control(&form, "Greet");
    assert_found_at_its_center(&form, &greet_button);

    // None of that raised the form or moved the mouse.
    assert_in_front(&cover);
    assert_eq!(agent.shell("xdotool getmouselocation"), pointer_before);

    // Focusing a control and clicking with the real mouse do need the foreground.
    let focused = form.call("desktop_ui_focus", json!({ "name": "Name" })).ok();
    assert_eq!(focused["drive"], "foreground");
    wait_until("the focus", || find_control(&form, "Name")["focused"] == true);
    agent
        .call("desktop_click", json!({ "ref": greet_button["ref"] }))
        .ok();
    // The Name field still holds the text "by ref".
    form.wait_for_output("greet by ref\n");
}

/// Returns the control that best matches `name`.
fn find_control(form: &App<'_>, name: &str) -> Value {
    let found = form.call("desktop_find_control", json!({ "name": name })).ok();
    found["best"].clone()
}

/// Selects controls by a name in any case, and by part of a name with a role.
fn fill_in_and_click_by_name(form: &App<'_>) {
    form.call("desktop_ui_set", json!({ "name": "name", "text": "Zoë 世界" }))
        .ok();
    form.call("desktop_ui_click", json!({ "contains": "gree", "role": "button" }))
        .ok();

    form.wait_for_output("greet Zoë 世界\n");
}

/// Selects controls by their refs from a snapshot, with no window named.
fn fill_in_and_click_by_ref(agent: &Agent, form: &App<'_>) {
    let name_field = form.reference("edit \"Name\"");
    agent
        .call("desktop_ui_set", json!({ "ref": name_field, "text": "by ref" }))
        .ok();
    let greet_button = form.reference("button \"Greet\"");
    agent.call("desktop_ui_click", json!({ "ref": greet_button })).ok();

    form.wait_for_output("greet by ref\n");
    let field = form.call("desktop_ui_text", json!({ "name": "Name" })).ok();
    assert_eq!(field["text"], "by ref");
}

/// Turns a check box on, and sets a number inside its range and then outside it.
fn set_check_box_and_range(form: &App<'_>) {
    // Asking for the same state twice toggles the box only once.
    for _ in 0..2 {
        let args = json!({ "name": "Loud", "state": "on" });
        let toggled = form.call("desktop_ui_toggle", args).ok();
        assert!(toggled.text("control").contains("checked"));
    }
    let check_box = form.call("desktop_ui_get", json!({ "name": "Loud" })).ok();
    assert_eq!(check_box["toggle"], "on");

    form.call("desktop_ui_set_range", json!({ "name": "Count", "value": 7 }))
        .ok();
    form.wait_for_output("loud True\ncount 7\n");

    form.call("desktop_ui_set_range", json!({ "name": "Count", "value": 11 }))
        .fails("invalid_args")
        .error_contains("0 to 10");
}

/// Selects a tab and a row of the table, and reads a cell far below the visible rows.
fn select_tab_and_read_table(form: &App<'_>) {
    // The form counts tabs and rows from 0.
    form.call("desktop_ui_select", json!({ "name": "Second" })).ok();
    form.wait_for_output("tab 1\n");

    form.call("desktop_ui_select", json!({ "name": "R2" })).ok();
    form.wait_for_output("row 2\n");

    // Each row's cells are named after its number, so row 42 holds "R42" and "42k".
    let position = json!({ "name": "Parts", "row": 42, "col": 1 });
    let cell = form.call("desktop_ui_grid_get", position).ok();
    assert_eq!(cell["rowCount"], 100);
    assert_eq!(cell["columnCount"], 2);
    assert_eq!(cell["text"], "42k");
}

/// Lists a menu's items, and activates an item of a submenu by a path in lower case.
fn list_and_follow_menu(form: &App<'_>) {
    let menu = form.call("desktop_menu", json!({ "path": "File" })).ok();
    assert_eq!(menu["items"], json!(["Export >", "Confirm"]));

    form.call("desktop_menu", json!({ "path": "file > export > pdf" }))
        .ok();
    form.wait_for_output("pdf\n");
}

/// Checks that asking for the control at the center of `control` gives that same control.
fn assert_found_at_its_center(form: &App<'_>, control: &Value) {
    let center = json!({ "x": control["rect"]["centerX"], "y": control["rect"]["centerY"] });

    let found = form.call("desktop_ui_from_point", center).ok();

    assert_eq!(found["ref"], control["ref"]);
}

#[test]
fn nothing_is_guessed_and_no_password_is_read() {
    let rig = Rig::with_screen("1280x900");
    for form_script in [GTK, QT] {
        let title = form_script;
        let form = rig.open_form(form_script, title, "");
        an_ambiguous_name_needs_an_index(&form);
        a_misspelt_name_gets_a_suggestion(&form);
        the_ref_of_a_removed_control_is_stale(&rig.agent, &form);
        the_password_stays_unread(&form);
    }
}

/// The form has two buttons named Twin, which only `nth` tells apart.
fn an_ambiguous_name_needs_an_index(form: &App<'_>) {
    let refusal = form
        .call("desktop_ui_click", json!({ "name": "Twin" }))
        .fails("ambiguous_selector");
    let candidates = refusal["candidates"].as_array().unwrap();
    assert_eq!(candidates.len(), 2);

    let clicked = form
        .call("desktop_ui_click", json!({ "name": "Twin", "nth": 1 }))
        .ok();
    assert_eq!(clicked["control"], candidates[1]);

    let twins = form.call("desktop_find_controls", json!({ "name": "Twin" })).ok();
    assert_eq!(twins.column("controls", "nth"), ["0", "1"]);
}

fn a_misspelt_name_gets_a_suggestion(form: &App<'_>) {
    let refusal = form
        .call("desktop_ui_click", json!({ "name": "Gret" }))
        .fails("control_not_found");

    let suggestion = refusal["candidates"][0].as_str().unwrap();
    assert!(suggestion.contains("Greet"));
}

/// The button named Vanish removes itself when it is clicked.
fn the_ref_of_a_removed_control_is_stale(agent: &Agent, form: &App<'_>) {
    let button = json!({ "ref": form.reference("button \"Vanish\"") });
    agent.call("desktop_ui_click", button.clone()).ok();
    form.call("desktop_wait_for", json!({ "name": "Vanish", "gone": true }))
        .ok();

    agent.call("desktop_ui_click", button).fails("stale_ref");
}

/// The password cannot be read, guessed by waiting for it, or measured by its bullets.
fn the_password_stays_unread(form: &App<'_>) {
    form.call("desktop_ui_text", json!({ "name": "Secret" }))
        .fails("password_field");

    let guess = json!({ "text": PASSWORD, "timeoutMs": 300 });
    form.call("desktop_wait_for", guess).fails("timed_out");

    for verb in ["desktop_snapshot", "desktop_ui_tree"] {
        let reply = form.call(verb, json!({})).ok().to_string();
        assert!(reply.contains("password"), "{reply}");
        assert!(!reply.contains(PASSWORD), "{reply}");
        assert!(!reply.contains('●'), "{reply}");
    }
}

#[test]
fn a_menu_that_is_filled_as_it_opens_is_followed() {
    // The menus of the Thunar file manager are empty until they are opened.
    let Rig { agent, desktop, .. } = &Rig::with_screen("1280x800");
    let thunar = json!({ "path": "thunar", "args": [desktop.path("Downloads")] });
    agent.call("launch", thunar).ok();
    let file_menu = json!({ "window": "Downloads", "name": "File", "timeoutSeconds": 60 });
    agent.call("desktop_wait_for", file_menu).ok();

    let menu_item = json!({ "window": "Downloads", "path": "File > Create Folder" });
    agent.call("desktop_menu", menu_item).ok();

    let dialog = json!({ "window": "Create New Folder", "timeoutSeconds": 60 });
    agent.call("desktop_wait_for", dialog).ok();
}
