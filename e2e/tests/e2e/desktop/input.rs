//! The keyboard, the mouse and the clipboard, as real applications receive them.

use adom_e2e::{App, GTK, QT, Rig, wait_for, wait_until};
use serde_json::json;

fn entry<'a>(rig: &'a Rig, title: &str) -> App<'a> {
    rig.open(title, &format!("zenity --entry --title '{title}'"))
}

/// Prints each event that reaches it.
fn recorder(rig: &Rig) -> App<'_> {
    rig.open(
        "Events",
        "stdbuf -oL xev -name Events -geometry 600x400+0+0 -event keyboard -event mouse",
    )
}

/// Like `ButtonPress 1` and `KeyRelease Control_L`.
fn presses(app: &App<'_>) -> Vec<String> {
    let describe = |event: &str| {
        let kind = event
            .split(' ')
            .next()
            .filter(|kind| kind.starts_with("Key") || kind.starts_with("Button"))?;
        let button = || event.split_once(", button ")?.1.split(',').next();
        let key = || event.split_once("(keysym ")?.1.split_once(", ")?.1.split(')').next();
        Some(format!("{kind} {}", button().or_else(key)?))
    };
    app.output().split("\n\n").filter_map(describe).collect()
}

#[track_caller]
fn expect(app: &App<'_>, before: &mut usize, wanted: &[&str]) {
    let seen = wait_for("events", || {
        Some(presses(app)).filter(|seen| seen.len() >= *before + wanted.len())
    });
    assert_eq!(seen[*before..], *wanted);
    *before = seen.len();
}

#[test]
fn text_arrives_exactly_in_the_window_that_it_was_meant_for_on_any_layout() {
    let rig = Rig::with_screen("1280x800");
    for layout in ["us", "de", "ru"] {
        let (behind, front) = (entry(&rig, "Behind"), entry(&rig, "In Front"));
        rig.agent.shell(&format!("setxkbmap {layout}"));
        behind
            .call("desktop_type", json!({ "text": "y:z#@ äЖж中😀^`\n" }))
            .ok();
        behind.prints("\n");
        rig.agent
            .call("desktop_type", json!({ "text": "wrong", "titleContains": "front" }))
            .ok();
        front.call("desktop_press_key", json!({ "keys": ["ctrl", "a"] })).ok();
        front.call("desktop_type", json!({ "text": "second\n" })).ok();
        front.prints("\n");
        assert_eq!(
            [behind.output(), front.output()],
            ["y:z#@ äЖж中😀^`\n", "second\n"],
            "{layout}"
        );
        wait_until("both to close", || rig.windows().is_empty());
    }
    rig.agent
        .call("desktop_type", json!({ "text": "lost", "window": "Gone" }))
        .fails("window_not_found");
}

#[test]
fn twenty_agents_typing_into_two_windows_lose_and_mix_nothing() {
    let rig = Rig::with_screen("1280x800");
    let windows = [entry(&rig, "Left"), entry(&rig, "Right")];
    let words: Vec<_> = ('a'..='t').map(|letter| letter.to_string().repeat(20)).collect();
    let typing = words.iter().zip(windows.iter().cycle());
    let calls: Vec<_> = typing
        .map(|(word, app)| {
            rig.agent.begin(
                "desktop_type",
                json!({ "text": format!("{word} "), "hwnd": app.hwnd, "timeoutSeconds": 80 }),
            )
        })
        .collect();
    calls.into_iter().for_each(|call| drop(call.finish().ok()));
    for (first, app) in windows.iter().enumerate() {
        app.call("desktop_press_key", json!({ "keys": "enter" })).ok();
        app.prints("\n");
        let mut typed: Vec<_> = app.output().split_whitespace().map(str::to_owned).collect();
        typed.sort();
        assert_eq!(typed, words.iter().skip(first).step_by(2).cloned().collect::<Vec<_>>());
    }
}

#[test]
fn every_click_chord_and_turn_of_the_wheel_arrives() {
    let rig = Rig::with_screen("1280x800");
    let (app, seen) = (recorder(&rig), &mut 0);
    app.call("desktop_right_click", json!({ "x": 300, "y": 300 })).ok();
    app.call("desktop_click", json!({ "x": 300, "y": 300, "button": "middle" }))
        .ok();
    expect(&app, seen, &["ButtonPress 3", "ButtonRelease 3", "ButtonPress 2", "ButtonRelease 2"]);
    app.call("desktop_double_click", json!({ "x": 300, "y": 300, "modifiers": "shift" }))
        .ok();
    let click = ["ButtonPress 1", "ButtonRelease 1"];
    expect(
        &app,
        seen,
        &[&["KeyPress Shift_L"], &click[..], &click, &["KeyRelease Shift_L"]].concat(),
    );
    app.call("desktop_scroll", json!({ "dy": -2 })).ok();
    expect(&app, seen, &["ButtonPress 4", "ButtonRelease 4", "ButtonPress 4", "ButtonRelease 4"]);
    app.call(
        "desktop_drag",
        json!({ "from": { "x": 200, "y": 200 }, "to": { "x": 411, "y": 322 } }),
    )
    .ok();
    expect(&app, seen, &click);
    assert!(
        app.output()
            .rsplit("ButtonRelease")
            .next()
            .unwrap()
            .contains("root:(411,322)")
    );

    for keys in [json!(["ctrl+w"]), json!(["Control", "W"])] {
        assert_eq!(
            app.call("desktop_send_keys", json!({ "keys": keys })).ok()["chords"],
            json!(["ctrl+w"])
        );
        expect(
            &app,
            seen,
            &["KeyPress Control_L", "KeyPress w", "KeyRelease w", "KeyRelease Control_L"],
        );
    }
    app.call("desktop_press_key", json!({ "keys": ["ctrl+enterr"] }))
        .fails("invalid_args")
        .says("enterr");
}

#[test]
fn nothing_stays_down_after_a_failure_a_timeout_or_a_pause() {
    let rig = Rig::with_screen("1280x800");
    let (app, seen) = (recorder(&rig), &mut 0);
    let down = || {
        assert_eq!(
            app.call("desktop_mouse", json!({ "action": "down", "x": 300, "y": 300 }))
                .ok()["held"],
            1
        )
    };
    down();
    rig.agent
        .call("desktop_mouse", json!({ "action": "move", "x": 9000, "y": 1 }))
        .fails("off_screen");
    expect(&app, seen, &["ButtonPress 1", "ButtonRelease 1"]);
    app.call(
        "desktop_press_key",
        json!({ "keys": "shift", "holdMs": 20_000, "timeoutSeconds": 2 }),
    )
    .fails("timed_out");
    expect(&app, seen, &["KeyPress Shift_L", "KeyRelease Shift_L"]);
    down();
    rig.desktop.owner(&["pause"]);
    expect(&app, seen, &["ButtonPress 1", "ButtonRelease 1"]);
}

#[test]
fn the_clipboard_is_private_and_carries_text_and_images_both_ways() {
    let rig = Rig::with_screen("1280x800");
    let (gtk, qt) = (rig.open_form(GTK, "One", ""), rig.open_form(QT, "Two", ""));
    rig.agent.run(&["desktop_clipboard_get"]).fails("reason_required");
    rig.desktop.owner(&["grant", "private"]);
    rig.agent
        .call("desktop_clipboard_set", json!({ "text": "10 kΩ ±1%" }))
        .ok();
    rig.agent
        .call(
            "desktop_press_key",
            json!({ "keys": "ctrl+v", "ref": gtk.reference("edit \"Name\"") }),
        )
        .ok();
    gtk.prints("name 10 kΩ ±1%\n");
    rig.agent
        .call("desktop_type", json!({ "text": "Größe", "ref": qt.reference("edit \"Name\"") }))
        .ok();
    qt.call("desktop_press_key", json!({ "keys": ["ctrl+a", "ctrl+c"] }))
        .ok();
    wait_until("the copy", || rig.agent.run(&["desktop_clipboard_get"]).ok()["text"] == "Größe");

    rig.agent.shell(
        "echo secret | xclip -selection clipboard -t x-kde-passwordManagerHint >/dev/null 2>&1",
    );
    wait_until("the refusal", || {
        rig.agent
            .run(&["desktop_clipboard_get"])
            .to_string()
            .contains("holds a password")
    });

    let png = std::fs::read(
        rig.agent
            .run(&["desktop_screenshot_screen"])
            .ok()
            .text("localFullPath"),
    )
    .unwrap();
    let image = rig.desktop.write("Downloads/shot.png", &png);
    rig.agent
        .call("desktop_clipboard_set", json!({ "imagePath": image }))
        .ok();
    rig.agent
        .shell("xclip -selection clipboard -o -t image/png | cmp - ~/Downloads/shot.png");
    assert_eq!(
        std::fs::read(rig.agent.run(&["desktop_clipboard_get"]).ok().text("localFullPath"))
            .unwrap(),
        png
    );
}

#[test]
fn a_real_browser_is_sent_to_an_address() {
    let rig = Rig::with_screen("1280x800");
    let [first, second] = ["First", "Second"].map(|title| {
        rig.desktop
            .write(&format!("{title}.html"), format!("<title>{title} page</title>"))
    });
    let flags = "--no-sandbox --no-first-run --disable-gpu --disable-background-networking --disable-component-update --disable-sync --password-store=basic";
    let browser =
        rig.open("First page - Chromium", &format!("chromium {flags} {}", first.display()));
    browser
        .call("desktop_navigate", json!({ "url": format!("file://{}", second.display()) }))
        .ok();
    rig.agent
        .call("desktop_wait_for", json!({ "window": "Second page", "timeoutSeconds": 60 }))
        .ok();
}
