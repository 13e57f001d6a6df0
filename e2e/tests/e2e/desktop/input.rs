//! The keyboard and the mouse, as real applications receive them.

use adom_e2e::{App, GTK, Rig, wait_for, wait_until};
use serde_json::json;

/// The events of one click of the left mouse button.
const LEFT_CLICK: &[&str] = &["ButtonPress 1", "ButtonRelease 1"];

/// Opens a dialog with one text field. On Enter it prints the text and closes.
fn open_text_dialog<'a>(rig: &'a Rig, title: &str) -> App<'a> {
    rig.open(title, &format!("zenity --entry --title '{title}'"))
}

/// An `xev` window, which prints each keyboard and mouse event that reaches it.
struct EventRecorder<'a> {
    app: App<'a>,
    /// How many of the events have been checked already.
    checked_count: usize,
}

impl<'a> EventRecorder<'a> {
    /// Opens the window in the top left corner of the screen.
    fn open(rig: &'a Rig) -> Self {
        let xev = "stdbuf -oL xev -name Events -geometry 600x400+0+0 -event keyboard -event mouse";
        Self { app: rig.open("Events", xev), checked_count: 0 }
    }

    /// Waits for new presses and releases, and checks that they are exactly `expected`.
    #[track_caller]
    fn assert_next_events(&mut self, expected: &[&str]) {
        let expected_count = self.checked_count + expected.len();
        let events = wait_for("events", || {
            let output = self.app.output();
            let events: Vec<_> = output.split("\n\n").filter_map(summarize_event).collect();
            if events.len() >= expected_count {
                Some(events)
            } else {
                None
            }
        });

        assert_eq!(events[self.checked_count..], *expected);
        self.checked_count = events.len();
    }
}

/// Shortens a paragraph of `xev`'s output to a line such as `ButtonPress 1` or `KeyRelease w`.
/// Returns `None` for an event that is neither a press nor a release.
fn summarize_event(paragraph: &str) -> Option<String> {
    let kind = paragraph.split(' ').next()?;
    if kind.starts_with("Button") {
        // The paragraph holds "state 0x0, button 1, same_screen YES".
        let (_, after_label) = paragraph.split_once(", button ")?;
        let button = after_label.split(',').next()?;
        return Some(format!("{kind} {button}"));
    }
    if kind.starts_with("Key") {
        // The paragraph holds "(keysym 0x77, w)".
        let (_, after_label) = paragraph.split_once("(keysym ")?;
        let (_, after_number) = after_label.split_once(", ")?;
        let key = after_number.split(')').next()?;
        return Some(format!("{kind} {key}"));
    }
    None
}

#[test]
fn text_arrives_exactly_in_the_window_that_it_was_meant_for_on_any_layout() {
    let rig = Rig::with_screen("1280x800");
    let agent = &rig.agent;
    // Some of these characters move between layouts, some are dead keys, and some have no key.
    let awkward_text = "y:z#@ äЖж中😀^`\n";

    for layout in ["us", "de", "ru"] {
        let behind = open_text_dialog(&rig, "Behind");
        let front = open_text_dialog(&rig, "In Front");
        agent.shell(&format!("setxkbmap {layout}"));

        behind.call("desktop_type", json!({ "text": awkward_text })).ok();
        behind.wait_for_output("\n");

        // Ctrl+A selects "wrong", so that "second" replaces it.
        agent
            .call("desktop_type", json!({ "text": "wrong", "titleContains": "front" }))
            .ok();
        front.call("desktop_press_key", json!({ "keys": ["ctrl", "a"] })).ok();
        front.call("desktop_type", json!({ "text": "second\n" })).ok();
        front.wait_for_output("\n");

        assert_eq!(behind.output(), awkward_text, "{layout}");
        assert_eq!(front.output(), "second\n", "{layout}");
        wait_until("both to close", || rig.windows().is_empty());
    }

    let to_absent_window = json!({ "text": "lost", "window": "Gone" });
    agent.call("desktop_type", to_absent_window).fails("window_not_found");
}

#[test]
fn twenty_agents_typing_into_two_windows_lose_and_mix_nothing() {
    let rig = Rig::with_screen("1280x800");
    let dialogs = [open_text_dialog(&rig, "Left"), open_text_dialog(&rig, "Right")];
    let mut expected_words = [Vec::new(), Vec::new()];

    // Each call types a word of its own letter, and the calls alternate between the dialogs.
    let mut calls = Vec::new();
    for (index, letter) in ('a'..='t').enumerate() {
        let side = index % dialogs.len();
        let word = letter.to_string().repeat(20);
        let args = json!({
            "text": format!("{word} "),
            "hwnd": dialogs[side].hwnd,
            "timeoutSeconds": 80,
        });
        calls.push(rig.agent.begin("desktop_type", args));
        expected_words[side].push(word);
    }
    for call in calls {
        call.finish().ok();
    }

    for (side, dialog) in dialogs.iter().enumerate() {
        dialog.call("desktop_press_key", json!({ "keys": "enter" })).ok();
        dialog.wait_for_output("\n");
        let output = dialog.output();
        let mut typed_words: Vec<_> = output.split_whitespace().collect();
        typed_words.sort();
        assert_eq!(typed_words, expected_words[side]);
    }
}

#[test]
fn every_click_chord_and_turn_of_the_wheel_arrives() {
    let rig = Rig::with_screen("1280x800");
    let mut recorder = EventRecorder::open(&rig);

    clicks_arrive(&mut recorder);
    scrolling_arrives(&mut recorder);
    a_drag_ends_at_its_destination(&mut recorder);
    chords_arrive(&mut recorder);
}

/// X11 numbers the left, middle and right buttons 1, 2 and 3.
fn clicks_arrive(recorder: &mut EventRecorder<'_>) {
    recorder
        .app
        .call("desktop_right_click", json!({ "x": 300, "y": 300 }))
        .ok();
    let middle_button = json!({ "x": 300, "y": 300, "button": "middle" });
    recorder.app.call("desktop_click", middle_button).ok();
    recorder.assert_next_events(&[
        "ButtonPress 3",
        "ButtonRelease 3",
        "ButtonPress 2",
        "ButtonRelease 2",
    ]);

    let with_shift = json!({ "x": 300, "y": 300, "modifiers": "shift" });
    recorder.app.call("desktop_double_click", with_shift).ok();
    recorder.assert_next_events(&[
        "KeyPress Shift_L",
        "ButtonPress 1",
        "ButtonRelease 1",
        "ButtonPress 1",
        "ButtonRelease 1",
        "KeyRelease Shift_L",
    ]);
}

/// X11 reports each notch upwards as a click of button 4.
fn scrolling_arrives(recorder: &mut EventRecorder<'_>) {
    recorder.app.call("desktop_scroll", json!({ "dy": -2 })).ok();

    recorder.assert_next_events(&[
        "ButtonPress 4",
        "ButtonRelease 4",
        "ButtonPress 4",
        "ButtonRelease 4",
    ]);
}

fn a_drag_ends_at_its_destination(recorder: &mut EventRecorder<'_>) {
    let drag = json!({ "from": { "x": 200, "y": 200 }, "to": { "x": 411, "y": 322 } });

    recorder.app.call("desktop_drag", drag).ok();

    // The recorder ignores movement, so a drag looks like a click.
    recorder.assert_next_events(LEFT_CLICK);
    let output = recorder.app.output();
    let (_, last_release) = output.rsplit_once("ButtonRelease").unwrap();
    // `root` is the pointer's position on the screen.
    assert!(last_release.contains("root:(411,322)"));
}

/// Two spellings of one chord give the same events, and a misspelt key is refused by name.
fn chords_arrive(recorder: &mut EventRecorder<'_>) {
    for keys in [json!(["ctrl+w"]), json!(["Control", "W"])] {
        let sent = recorder.app.call("desktop_send_keys", json!({ "keys": keys })).ok();

        assert_eq!(sent["chords"], json!(["ctrl+w"]));
        recorder.assert_next_events(&[
            "KeyPress Control_L",
            "KeyPress w",
            "KeyRelease w",
            "KeyRelease Control_L",
        ]);
    }

    let refusal = recorder
        .app
        .call("desktop_press_key", json!({ "keys": ["ctrl+enterr"] }));
    refusal.fails("invalid_args").error_contains("enterr");
}

#[test]
fn nothing_stays_down_after_a_failure_a_timeout_or_a_pause() {
    let rig = Rig::with_screen("1280x800");
    let mut recorder = EventRecorder::open(&rig);

    // The daemon lets go of the held button when a call fails, which completes a click.
    hold_left_button(&recorder.app);
    let off_screen = json!({ "action": "move", "x": 9000, "y": 1 });
    rig.agent.call("desktop_mouse", off_screen).fails("off_screen");
    recorder.assert_next_events(LEFT_CLICK);

    let long_hold = json!({ "keys": "shift", "holdMs": 20_000, "timeoutSeconds": 2 });
    recorder.app.call("desktop_press_key", long_hold).fails("timed_out");
    recorder.assert_next_events(&["KeyPress Shift_L", "KeyRelease Shift_L"]);

    hold_left_button(&recorder.app);
    rig.desktop.owner(&["pause"]);
    recorder.assert_next_events(LEFT_CLICK);
}

/// Presses the left mouse button over an application, and leaves it down.
fn hold_left_button(app: &App<'_>) {
    let args = json!({ "action": "down", "x": 300, "y": 300 });
    let pressed = app.call("desktop_mouse", args).ok();
    assert_eq!(pressed["held"], 1, "one button should be down");
}

#[test]
fn a_real_browser_is_sent_to_an_address() {
    let rig = Rig::with_screen("1280x800");
    let first_page = rig.desktop.write("First.html", "<title>First page</title>");
    let second_page = rig.desktop.write("Second.html", "<title>Second page</title>");
    let chromium = format!(
        "chromium --no-sandbox --no-first-run --disable-gpu --disable-background-networking \
         --disable-component-update --disable-sync --password-store=basic {}",
        first_page.display()
    );
    let browser = rig.open("First page - Chromium", &chromium);

    let url = format!("file://{}", second_page.display());
    // A browser that has only just started can miss keys. The reply then says so, and an agent
    // would try again.
    wait_for("a confirmed navigation", || {
        let reply = browser.call("desktop_navigate", json!({ "url": url })).ok();
        let has_arrived = browser.window()["title"] == "Second page - Chromium";
        (reply["confirmed"] == true || has_arrived).then_some(())
    });
    wait_for("the second page's title", || {
        (browser.window()["title"] == "Second page - Chromium").then_some(())
    });
}

#[test]
fn a_window_that_ignores_an_address_is_not_said_to_have_gone_there() {
    let rig = Rig::with_screen("1280x800");
    let form = rig.open_form(GTK, "Not a browser", "");

    let reply = form
        .call("desktop_navigate", json!({ "url": "https://example.com" }))
        .ok();

    assert_eq!(reply["confirmed"], false);
    assert_eq!(reply["title"], "Not a browser");
}

#[test]
fn input_without_a_reason_is_refused_and_asks_once_for_a_grant() {
    let Rig { agent, desktop, .. } = &Rig::with(&["--virtual-display", "640x480"], |_| {});
    let click = || agent.call("desktop_click", json!({ "x": 1, "y": 1 }));
    let type_text = || agent.call("desktop_type", json!({ "text": "a" }));

    click().fails("input_not_approved");
    type_text().fails("input_not_approved");
    assert_eq!(desktop.prompts().len(), 1);

    desktop.answer(&["approve"]);
    type_text().ok();
}
