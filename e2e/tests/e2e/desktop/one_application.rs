//! Input that is allowed for one application, and reaches no other.

use adom_e2e::{App, GTK, PendingCall, QT, Reply, Rig, wait_for, wait_until};
use serde_json::{Value, json};

use super::helpers::{move_window, open_pinentry, open_terminal};
use crate::support::{assert_contains, batch_step, with_fields};

const USE_GTK: &str = "use:gtk_app.py";
const USE_QT: &str = "use:qt_app.py";

/// Two applications side by side, on a desktop whose owner has not allowed any input.
struct Forms<'a> {
    rig: &'a Rig,
    gtk: App<'a>,
    qt: App<'a>,
}

impl<'a> Forms<'a> {
    fn open(rig: &'a Rig) -> Self {
        let gtk = rig.open_form(GTK, "Gtk", "");
        let qt = rig.open_form(QT, "Qt", "");
        move_window(&gtk, 10, 40);
        move_window(&qt, 700, 40);
        rig.desktop.owner(&["revoke", "input"]);
        Self { rig, gtk, qt }
    }

    /// Makes a call that lacks permission, denies it, and checks what the owner was asked for.
    #[track_caller]
    fn assert_asks_for(&self, need: &str, verb: &str, args: Value) {
        self.rig.agent.call(verb, args).fails("input_not_approved");
        assert_eq!(self.rig.desktop.answer(&["deny"])["needs"], json!([need]));
    }

    /// Starts a call that waits for the owner's approval.
    fn begin(&self, verb: &str, args: Value) -> PendingCall {
        let args = with_fields(args, json!({ "reason": "Needed for a test." }));
        self.rig.agent.begin(verb, args).wait_for_prompt()
    }

    /// Approves a waiting call, which must have asked for the GTK application alone.
    #[track_caller]
    fn approve(&self, call: PendingCall) -> Reply {
        assert_eq!(self.rig.desktop.answer(&["approve"])["needs"], json!([USE_GTK]));
        call.finish()
    }

    /// Raises and focuses a window, as the owner would.
    fn activate(&self, app: &App<'_>) {
        self.rig
            .agent
            .shell(&format!("xdotool windowactivate --sync {}", app.hwnd));
        wait_until("the focus", || app.window()["focused"] == true);
    }
}

/// Returns the middle of a control, as the arguments `x` and `y`.
fn point_of(app: &App<'_>, name: &str) -> Value {
    let control = app.call("desktop_ui_get", json!({ "name": name })).ok();
    json!({ "x": control["rect"]["centerX"], "y": control["rect"]["centerY"] })
}

fn wait_for_dialog(rig: &Rig) -> Value {
    let button = json!({ "window": "Question", "name": "Yes", "timeoutSeconds": 60 });
    rig.agent.call("desktop_wait_for", button).ok()["hwnd"].clone()
}

#[test]
fn a_prompt_shows_the_text_for_any_field_but_a_password_field() {
    let rig = Rig::with_screen("800x600");
    let form = rig.open_form(GTK, "Gtk", "");
    rig.desktop.owner(&["revoke", "input"]);
    let prompt_for = |verb: &str, field: &str, text: &str| {
        let args = json!({ "ref": form.reference(field), "text": text, "reason": "Test." });
        let call = rig.agent.begin(verb, args);
        let prompt = rig.desktop.answer(&["approve"]);
        call.finish().ok();
        prompt.to_string()
    };

    for verb in ["desktop_ui_set", "desktop_type"] {
        assert!(prompt_for(verb, "edit \"Name\"", "Lovelace").contains("Lovelace"));
        assert!(!prompt_for(verb, "edit \"Secret\"", "s3same").contains("s3same"));
    }
    rig.desktop.assert_never_stored("s3same");
}

#[test]
fn one_prompt_allows_an_application_and_nothing_beyond_it() {
    let rig = Rig::with_screen("1400x900");
    let forms = Forms::open(&rig);

    let without_reason = forms.gtk.call("desktop_ui_click", json!({ "name": "Greet" }));
    assert_eq!(without_reason.fails("input_not_approved")["needs"], json!([USE_GTK]));
    rig.desktop.answer(&["approve"]);

    every_way_of_aiming_is_covered(&forms);
    another_application_asks(&forms);
    what_leaves_the_application_asks_for_full_control(&forms);
    pasting_needs_the_clipboard_too(&forms);
    a_call_that_cannot_work_asks_nobody(&forms);
    assert_eq!(forms.qt.output(), "");
}

fn every_way_of_aiming_is_covered(Forms { rig, gtk, .. }: &Forms<'_>) {
    let agent = &rig.agent;
    let name_field = gtk.reference("edit \"Name\"");
    agent
        .call("desktop_type", json!({ "ref": name_field, "text": "a" }))
        .ok();
    agent.call("desktop_type", json!({ "text": "b" })).ok();
    gtk.call("desktop_press_key", json!({ "keys": "shift+c" })).ok();
    gtk.wait_for_output("name abC\n");

    let greet = point_of(gtk, "Greet");
    agent.call("desktop_click", greet.clone()).ok();
    gtk.wait_for_output("greet abC\n");
    let shot_id = agent.run(&["desktop_screenshot_screen"]).ok()["coordMap"]["shotId"].clone();
    let in_shot = with_fields(greet.clone(), json!({ "shotId": shot_id, "modifiers": "ctrl" }));
    agent.call("desktop_click", in_shot).ok();
    gtk.wait_for_output("greet abC\n");
    agent
        .call("desktop_mouse", with_fields(greet, json!({ "action": "down" })))
        .ok();
    agent.call("desktop_mouse", json!({ "action": "up" })).ok();
    gtk.wait_for_output("greet abC\n");

    // An open menu and a dialog are windows of their own.
    agent.call("desktop_click", point_of(gtk, "File")).ok();
    let item = wait_for("the menu", || {
        let point = point_of(gtk, "Confirm");
        if point["x"].is_null() { None } else { Some(point) }
    });
    wait_until("the menu's window", || {
        gtk.call("desktop_screenshot_window", json!({}))["screenshots"].is_array()
    });
    agent.call("desktop_click", item).ok();
    let dialog = wait_for_dialog(rig);
    agent
        .call("desktop_ui_click", json!({ "hwnd": dialog, "name": "Yes" }))
        .ok();
    gtk.wait_for_output("yes\n");

    move_window(gtk, 20, 50);
    assert_eq!(gtk.window()["rect"]["x"], 20);
}

fn another_application_asks(forms: &Forms<'_>) {
    let Forms { rig, gtk, qt } = forms;
    let greet = qt.reference("button \"Greet\"");
    forms.assert_asks_for(USE_QT, "desktop_click", point_of(qt, "Greet"));
    forms.assert_asks_for(
        USE_QT,
        "desktop_ui_window",
        json!({ "window": "Qt", "action": "close" }),
    );
    // A ref counts for the window that it is in, whichever window the call names.
    forms.assert_asks_for(USE_QT, "desktop_ui_click", json!({ "hwnd": gtk.hwnd, "ref": greet }));

    let steps = [
        batch_step("desktop_ui_toggle", json!({ "hwnd": gtk.hwnd, "name": "Loud" })),
        batch_step("desktop_ui_toggle", json!({ "hwnd": qt.hwnd, "name": "Loud" })),
    ];
    assert_eq!(rig.agent.call("batch", json!({ "calls": steps }))["failedStep"], 1);
    gtk.wait_for_output("loud True\n");
    rig.desktop.answer(&["deny"]);
}

fn what_leaves_the_application_asks_for_full_control(forms: &Forms<'_>) {
    let Forms { rig, gtk, qt } = forms;
    let inside = point_of(gtk, "Name");
    let outside = point_of(qt, "Name");
    let calls = [
        ("desktop_press_key", json!({ "hwnd": gtk.hwnd, "keys": "alt+tab" })),
        ("desktop_click", with_fields(inside.clone(), json!({ "modifiers": "cmd" }))),
        ("desktop_drag", json!({ "from": inside, "to": outside })),
        ("desktop_click", json!({ "x": 1399, "y": 899 })),
    ];
    for (verb, args) in calls {
        forms.assert_asks_for("input", verb, args);
    }
    let new_name = json!({ "hwnd": gtk.hwnd, "appId": "kicad" });
    forms.assert_asks_for("input", "desktop_set_window_identity", new_name);

    // A drag in steps cannot leave either, even for an application that is granted too.
    rig.desktop.owner(&["grant", USE_QT]);
    let press = with_fields(inside, json!({ "action": "down" }));
    let steps = [
        batch_step("desktop_mouse", press),
        batch_step("desktop_mouse", with_fields(outside, json!({ "action": "move" }))),
    ];
    let dragged = rig.agent.call("batch", json!({ "calls": steps }));
    assert_eq!(dragged["results"][1]["needs"], json!(["input"]));
    rig.agent.call("desktop_mouse", json!({ "action": "up" }));
    rig.desktop.answer(&["deny"]);
}

fn pasting_needs_the_clipboard_too(forms: &Forms<'_>) {
    let Forms { rig, gtk, .. } = forms;
    let paste = json!({ "ref": gtk.reference("edit \"Name\""), "keys": ["ctrl+a", "ctrl+v"] });
    let middle_click = with_fields(point_of(gtk, "Name"), json!({ "button": "middle" }));
    forms.assert_asks_for("input", "desktop_press_key", paste.clone());
    forms.assert_asks_for("input", "desktop_click", middle_click);

    rig.desktop.owner(&["grant", "private"]);
    rig.agent.call("desktop_clipboard_set", json!({ "text": "R12" })).ok();
    rig.agent.call("desktop_press_key", paste).ok();
    gtk.wait_for_output("name R12\n");

    // This is the format by which password managers mark what they copy.
    let xclip = "xclip -selection clipboard -t x-kde-passwordManagerHint";
    rig.agent.shell(&format!("echo secret | {xclip} >/dev/null 2>&1"));
    wait_until("the password", || rig.agent.run(&["desktop_clipboard_get"])["success"] == false);
    let click = rig.agent.call("desktop_click", point_of(gtk, "Greet"));
    click.fails("outside_application").error_contains("password");
}

fn a_call_that_cannot_work_asks_nobody(Forms { rig, .. }: &Forms<'_>) {
    rig.desktop.owner(&["revoke"]);
    let calls = [
        ("window_not_found", "desktop_type", json!({ "window": "Nowhere", "text": "a" })),
        ("window_not_found", "desktop_bring_to_front", json!({ "hwnd": 1 })),
        ("stale_ref", "desktop_click", json!({ "ref": "zz1" })),
        ("shot_not_found", "desktop_hover", json!({ "shotId": "shot-0", "x": 1, "y": 1 })),
        ("off_screen", "desktop_click", json!({ "x": 5000, "y": 1 })),
        ("invalid_args", "desktop_press_key", json!({ "keys": "hyper+x" })),
        ("invalid_args", "desktop_scroll", json!({ "window": "Gtk" })),
        ("untypeable", "desktop_type", json!({ "text": "\u{7}" })),
        ("control_not_found", "desktop_menu", json!({ "window": "Gtk", "path": "Edit" })),
        ("control_disabled", "desktop_ui_click", json!({ "window": "Gtk", "name": "Locked" })),
        ("unsupported", "desktop_ui_toggle", json!({ "window": "Gtk", "name": "Greet" })),
    ];
    for (code, verb, args) in calls {
        rig.agent.call(verb, args).fails(code);
    }
    assert_eq!(rig.desktop.prompts(), Vec::<Value>::new());
}

#[test]
fn input_stops_when_another_window_has_come_in_its_way() {
    let rig = Rig::with_screen("1400x900");
    let forms = Forms::open(&rig);
    let Forms { gtk, qt, .. } = &forms;

    // The focus moves while the owner is being asked.
    rig.desktop.owner(&["grant", USE_QT]);
    qt.call("desktop_ui_focus", json!({ "name": "Name" })).ok();
    for (verb, args) in [
        ("desktop_type", json!({ "text": "stray" })),
        ("desktop_press_key", json!({ "keys": "x" })),
    ] {
        forms.activate(gtk);
        let call = forms.begin(verb, args);
        forms.activate(qt);
        forms.approve(call).fails("outside_application");
    }

    // The window's title passes to another application.
    let call = forms.begin("desktop_ui_click", json!({ "window": "Gtk", "name": "Greet" }));
    rig.agent
        .shell(&format!("xdotool set_window --name Other {}", gtk.hwnd));
    let namesake = rig.open_form(QT, "Gtk", "");
    forms.approve(call).fails("outside_application");
    assert_eq!(namesake.output(), "");
    drop(namesake);

    // Another window comes to lie over the point.
    forms.activate(gtk);
    let call = forms.begin("desktop_click", point_of(gtk, "Greet"));
    move_window(qt, 10, 40);
    forms.activate(qt);
    forms.approve(call).fails("outside_application");

    // The application's dialog turns out to be one that asks for a passphrase.
    let call = forms.begin("desktop_type", json!({ "hwnd": gtk.hwnd, "text": "guess\n" }));
    let pinentry = open_pinentry(&rig);
    let adopt = format!("-f WM_TRANSIENT_FOR 32c -set WM_TRANSIENT_FOR {}", gtk.hwnd);
    rig.agent.shell(&format!("xprop -id {} {adopt}", pinentry.hwnd));
    forms.activate(&pinentry);
    forms.approve(call).fails("outside_application");

    assert!(!pinentry.output().contains("guess"));
    assert_eq!(gtk.output() + &qt.output(), "");
}

#[test]
fn a_control_that_is_named_paste_needs_the_clipboard_too() {
    let rig = Rig::with_screen("1280x800");
    let form = rig.open_form(GTK, "Gtk", "WITH_PASTE=1");
    rig.desktop.owner(&["revoke", "input"]);
    rig.desktop.owner(&["grant", USE_GTK]);
    let by_menu = json!({ "path": "Edit > Paste" });

    for (verb, args) in
        [("desktop_menu", by_menu.clone()), ("desktop_ui_click", json!({ "name": "Paste" }))]
    {
        form.call(verb, args).fails("input_not_approved");
        assert_eq!(rig.desktop.answer(&["deny"])["needs"], json!(["input"]), "{verb}");
    }

    rig.desktop.owner(&["grant", "private"]);
    form.call("desktop_menu", by_menu).ok();
    form.wait_for_output("pasted\n");
}

#[test]
fn a_terminal_or_a_password_manager_is_never_granted_alone() {
    let rig = Rig::with_screen("640x480");
    let Rig { agent, desktop, .. } = &rig;
    let disguised = open_terminal(&rig, "Shell", "-class Gimp");
    desktop.owner(&["revoke", "input"]);

    for app in ["XTerm", "rofi", "gnome-control-center", "KeePassXC", "adom-bridge"] {
        let refusal = desktop.try_owner(&["grant", &format!("use:{app}")]).unwrap_err();
        assert_contains(&refusal, "cannot be granted alone");
        agent
            .call("request_access", json!({ "use": app }))
            .fails("invalid_args");
    }

    let request = json!({ "use": ["Gimp"], "classes": ["use:inkscape"], "reason": "Draw." });
    let asking = agent.begin("request_access", request).wait_for_prompt();
    assert_eq!(desktop.answer(&["approve"])["needs"], json!(["use:inkscape", "use:gimp"]));
    asking.finish().ok();

    let typed = disguised.call("desktop_type", json!({ "text": "ls\n" }));
    assert_eq!(typed.fails("input_not_approved")["needs"], json!(["input"]));
}

#[test]
fn a_bridges_grant_covers_the_dialogs_of_its_application() {
    let rig = Rig::with_screen("1280x800");
    let Rig { agent, desktop, .. } = &rig;
    let form = rig.open_form(GTK, "Board", "");
    form.call("desktop_set_window_identity", json!({ "appId": "KiCad" }))
        .ok();
    form.call("desktop_ui_click", json!({ "name": "Ask" })).ok();
    let dialog = wait_for_dialog(&rig);
    desktop.owner(&["revoke"]);
    desktop.owner(&["grant", "app:kicad"]);

    let yes = agent
        .call("desktop_ui_get", json!({ "hwnd": dialog, "name": "Yes" }))
        .ok();
    agent.call("desktop_click", json!({ "ref": yes["ref"] })).ok();
    form.wait_for_output("yes\n");

    let in_main_window = form.call("desktop_ui_click", json!({ "name": "Greet" }));
    assert_eq!(in_main_window.fails("input_not_approved")["needs"], json!(["use:kicad"]));
}
