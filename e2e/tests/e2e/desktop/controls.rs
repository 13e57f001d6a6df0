//! Real GTK and Qt applications, read and operated through their accessibility trees.

use adom_e2e::{GTK, Picture, QT, Rig, ref_in, signal, wait_for, wait_until};
use serde_json::json;

fn operate_behind_another_window(script: &str) {
    let rig = Rig::with_screen("1280x900");
    let app = rig.open_form(script, "Form", "");
    let cover = rig.open("Cover", "xterm -T Cover -geometry 220x70+0+0 -e sleep 300");
    wait_until("the cover", || cover.window()["focused"] == true);
    let pointer = rig.agent.shell("xdotool getmouselocation");

    app.call("desktop_ui_set", json!({ "name": "name", "text": "Zoë 世界" }))
        .ok();
    app.call("desktop_ui_click", json!({ "contains": "gree", "role": "button" }))
        .ok();
    app.prints("greet Zoë 世界\n");
    rig.agent
        .call("desktop_ui_set", json!({ "ref": app.reference("edit \"Name\""), "text": "by ref" }))
        .ok();
    rig.agent
        .call("desktop_ui_click", json!({ "ref": app.reference("button \"Greet\"") }))
        .ok();
    app.prints("greet by ref\n");
    assert_eq!(app.call("desktop_ui_text", json!({ "name": "Name" })).ok()["text"], "by ref");

    for _ in 0..2 {
        assert!(
            app.call("desktop_ui_toggle", json!({ "name": "Loud", "state": "on" }))
                .ok()
                .text("control")
                .contains("checked")
        );
    }
    assert_eq!(app.call("desktop_ui_get", json!({ "name": "Loud" })).ok()["toggle"], "on");
    app.call("desktop_ui_set_range", json!({ "name": "Count", "value": 7 }))
        .ok();
    app.prints("loud True\ncount 7\n");
    app.call("desktop_ui_set_range", json!({ "name": "Count", "value": 11 }))
        .fails("invalid_args")
        .says("0 to 10");
    app.call("desktop_ui_select", json!({ "name": "Second" })).ok();
    app.prints("tab 1\n");
    app.call("desktop_ui_select", json!({ "name": "R2" })).ok();
    app.prints("row 2\n");
    let cell = app
        .call("desktop_ui_grid_get", json!({ "name": "Parts", "row": 42, "col": 1 }))
        .ok();
    assert_eq!(
        [&cell["rowCount"], &cell["columnCount"], &cell["text"]],
        [&json!(100), &json!(2), &json!("42k")]
    );
    assert_eq!(
        app.call("desktop_menu", json!({ "path": "File" })).ok()["items"],
        json!(["Export >", "Confirm"])
    );
    app.call("desktop_menu", json!({ "path": "file > export > pdf" }))
        .ok();
    app.prints("pdf\n");
    app.call("desktop_ui_click", json!({ "name": "Locked" }))
        .fails("control_disabled");

    let button = app.call("desktop_find_control", json!({ "name": "Greet" })).ok()["best"].clone();
    let under = app
        .call(
            "desktop_ui_from_point",
            json!({ "x": button["rect"]["centerX"], "y": button["rect"]["centerY"] }),
        )
        .ok();
    assert_eq!(under["ref"], button["ref"]);
    assert_eq!((&cover.window()["focused"], &cover.window()["z"]), (&json!(true), &json!(0)));
    assert_eq!(rig.agent.shell("xdotool getmouselocation"), pointer);

    assert_eq!(app.call("desktop_ui_focus", json!({ "name": "Name" })).ok()["drive"], "foreground");
    adom_e2e::wait_until("the focus", || {
        app.call("desktop_find_control", json!({ "name": "Name" })).ok()["best"]["focused"] == true
    });
    rig.agent.call("desktop_click", json!({ "ref": button["ref"] })).ok();
    app.prints("greet by ref\n");
}

#[test]
fn gtk_is_operated_by_name_and_by_ref_behind_another_window() {
    operate_behind_another_window(GTK);
}

#[test]
fn qt_is_operated_by_name_and_by_ref_behind_another_window() {
    operate_behind_another_window(QT);
}

#[test]
fn nothing_is_guessed_and_no_password_is_read() {
    let rig = Rig::with_screen("1280x900");
    for script in [GTK, QT] {
        let app = rig.open_form(script, script, "");
        let twins = app
            .call("desktop_ui_click", json!({ "name": "Twin" }))
            .fails("ambiguous_selector");
        assert_eq!(twins["candidates"].as_array().unwrap().len(), 2);
        let second = app.call("desktop_ui_click", json!({ "name": "Twin", "nth": 1 })).ok();
        assert_eq!(second["control"], twins["candidates"][1]);
        assert_eq!(
            app.call("desktop_find_controls", json!({ "name": "Twin" }))
                .ok()
                .column("controls", "nth"),
            ["0", "1"]
        );
        let misspelt = app
            .call("desktop_ui_click", json!({ "name": "Gret" }))
            .fails("control_not_found");
        assert!(misspelt["candidates"][0].as_str().unwrap().contains("Greet"));

        let vanish = json!({ "ref": app.reference("button \"Vanish\"") });
        rig.agent.call("desktop_ui_click", vanish.clone()).ok();
        app.call("desktop_wait_for", json!({ "name": "Vanish", "gone": true }))
            .ok();
        rig.agent.call("desktop_ui_click", vanish).fails("stale_ref");

        app.call("desktop_ui_text", json!({ "name": "Secret" }))
            .fails("password_field");
        app.call("desktop_wait_for", json!({ "text": "hunter2", "timeoutMs": 300 }))
            .fails("timed_out");
        for verb in ["desktop_snapshot", "desktop_ui_tree"] {
            let all = app.call(verb, json!({})).ok().to_string();
            assert!(
                all.contains("password") && !all.contains("hunter2") && !all.contains('●'),
                "{all}"
            );
        }
    }
    rig.desktop.owner(&["revoke"]);
    rig.agent
        .call("desktop_ui_click", json!({ "window": "x", "name": "Greet" }))
        .fails("input_not_approved");
}

#[test]
fn an_observed_action_says_what_changed_and_a_watch_records_it() {
    let rig = Rig::with_screen("1280x900");
    let app = rig.open_form(GTK, "Form", "");
    let watch = json!({ "watchId": app.call("desktop_ui_watch", json!({ "events": ["windowOpened"] })).ok()["watchId"], "waitMs": 20_000 });
    let expanded = app
        .call("desktop_ui_expand", json!({ "name": "More", "observe": true }))
        .ok();
    let changed = expanded["observed"]["changed"].to_string();
    assert!(changed.contains(r#"+ text \"Detail\""#) && changed.contains("expanded"), "{changed}");

    let asked = app
        .call("desktop_ui_click", json!({ "name": "Ask", "observe": true }))
        .ok();
    let dialog = &asked["observed"]["opened"][0];
    assert_eq!(dialog["title"], "Question", "{}", *asked);
    assert_eq!(
        rig.agent
            .call("desktop_ui_events", watch.clone())
            .ok()
            .column("events", "name"),
        ["Question"]
    );
    assert_eq!(
        app.call("desktop_snapshot", json!({}))
            .ok()
            .column("dialogs", "title"),
        ["Question"]
    );
    let yes = ref_in(
        dialog["snapshot"]
            .as_str()
            .unwrap()
            .lines()
            .find(|line| line.contains("Yes"))
            .unwrap(),
    );
    let answered = rig
        .agent
        .call("desktop_ui_click", json!({ "ref": yes, "observe": true }))
        .ok();
    assert_eq!(answered["observed"]["closed"], json!(["Question"]));
    app.prints("yes\n");
    rig.agent
        .call("desktop_ui_unwatch", json!({ "watchId": watch["watchId"] }))
        .ok();
    rig.agent.call("desktop_ui_events", watch).fails("not_found");

    let waiting = rig
        .agent
        .begin("desktop_wait_for", json!({ "window": "Form", "text": "R99" }));
    app.call("desktop_ui_scroll", json!({ "name": "Parts", "dir": "down", "amount": 100 }))
        .ok();
    assert!(waiting.finish().ok().text("control").starts_with("cell \"R99\""));
    assert_eq!(rig.agent.run(&["desktop_ui_capabilities"]).ok()["available"], true);
}

#[test]
fn a_hung_application_gives_a_flagged_partial_tree_and_holds_up_no_other() {
    let rig = Rig::with_screen("1280x900");
    let (hung, healthy) = (rig.open_form(GTK, "Hung", ""), rig.open_form(QT, "Healthy", ""));
    signal(hung.pid, "STOP");
    let stuck = ["desktop_snapshot", "desktop_ui_tree"]
        .map(|verb| rig.agent.begin(verb, json!({ "window": "Hung" })));
    healthy.call("desktop_ui_toggle", json!({ "name": "Loud" })).ok();
    for reply in stuck.map(|call| call.finish().ok()) {
        assert!(reply["partial"] == true && reply.to_string().contains("Hung"), "{}", *reply);
    }
    hung.call("desktop_ui_click", json!({ "name": "Greet" }))
        .fails("app_not_responding");
    signal(hung.pid, "CONT");
    assert!(hung.call("desktop_snapshot", json!({})).ok()["partial"].is_null());
    assert_eq!(hung.output(), "");
}

#[test]
fn a_snapshot_is_a_fifth_of_the_tree_and_can_be_capped_drilled_into_and_drawn() {
    let rig = Rig::with_screen("1920x1080");
    rig.agent.shell("gtk3-widget-factory >/dev/null 2>&1 &");
    let call = |verb, mut args: serde_json::Value| {
        args["hwnd"] = wait_for("the window", || rig.windows().pop())["hwnd"].clone();
        rig.agent.call(verb, args).ok()
    };
    call("desktop_wait_for", json!({ "name": "Page 1", "timeoutSeconds": 60 }));
    let (snapshot, tree) =
        (call("desktop_snapshot", json!({})), call("desktop_ui_tree", json!({})));
    assert!(snapshot["truncated"].is_null() && snapshot.text("snapshot").lines().count() > 60);
    assert!(
        snapshot.to_string().len() * 5 < tree.to_string().len(),
        "{} and {}",
        snapshot.to_string().len(),
        tree.to_string().len()
    );

    assert!(snapshot.text("snapshot").contains("cell unchecked"));

    let capped = call("desktop_snapshot", json!({ "maxNodes": 20 }));
    let text = capped.text("snapshot");
    assert!(capped["truncated"] == true && text.lines().count() <= 20);
    let (reference, offset) = text
        .rsplit_once("more: ref ")
        .unwrap()
        .1
        .lines()
        .next()
        .unwrap()
        .split_once(", offset ")
        .unwrap();
    let rest = rig
        .agent
        .call(
            "desktop_snapshot",
            json!({ "ref": reference, "offset": offset.parse::<u32>().unwrap() }),
        )
        .ok();
    assert!(!text.contains(rest.text("snapshot").lines().nth(1).unwrap().trim()));

    let drawn = call("desktop_snapshot", json!({ "annotate": true }));
    assert!(
        Picture::open(&drawn.text("localFullPath"))
            .middle_of([0xd0, 0x10, 0x30])
            .is_some()
    );
}

#[test]
fn a_menu_that_is_filled_as_it_opens_is_followed() {
    let rig = Rig::with_screen("1280x800");
    rig.agent
        .call("launch", json!({ "path": "thunar", "args": [rig.desktop.path("Downloads")] }))
        .ok();
    rig.agent
        .call(
            "desktop_wait_for",
            json!({ "window": "Downloads", "name": "File", "timeoutSeconds": 60 }),
        )
        .ok();
    rig.agent
        .call("desktop_menu", json!({ "window": "Downloads", "path": "File > Create Folder" }))
        .ok();
    rig.agent
        .call("desktop_wait_for", json!({ "window": "Create New Folder", "timeoutSeconds": 60 }))
        .ok();
}
