//! Input, scripts, logs, emulation and captures, on the shop's page of awkward widgets.

use std::path::Path;
use std::process::Command;

use adom_e2e::{Agent, Picture, Rig, Site, read, stdout_of};
use serde_json::{Value, json};

use super::support::{click, eval};

const RED: [u8; 3] = [255, 0, 0];

/// A script that enables the disabled button "Later" after half a second.
const ENABLE_BUTTON_SOON: &str = "
    later = document.querySelector('[disabled]');
    later.onclick = () => log.push('late');
    setTimeout(() => later.disabled = false, 500)";

/// A script that returns the page's width, whether it is dark, and its offset from UTC in minutes.
const READ_EMULATED_SETTINGS: &str = "[
    innerWidth,
    matchMedia('(prefers-color-scheme: dark)').matches,
    new Date().getTimezoneOffset()
]";

#[test]
fn a_page_is_driven_inspected_and_captured() {
    let rig = Rig::start();
    let site = Site::shop();
    let agent = &rig.agent;
    let args = json!({ "from": "agent", "url": site.url("widgets") });
    agent.call("browser_open_window", args).ok();

    a_covered_or_ambiguous_element_is_not_clicked(agent);
    input_reaches_the_page_in_order(agent);
    a_script_returns_its_value_or_its_error(agent);
    the_page_scrolls(agent);
    the_console_and_the_requests_are_logged(agent);
    a_fetch_sends_the_cookies_that_were_set(agent, &site);
    a_small_dark_screen_in_tokyo_is_emulated(agent);
    screenshots_show_an_element_the_viewport_or_the_whole_page(agent);
    the_page_is_printed_to_pdf(agent);
    raw_devtools_commands_need_permission(agent);

    rig.desktop.owner(&["grant", "private"]);
    a_recording_is_as_long_as_its_reply_says(agent);
}

fn a_covered_or_ambiguous_element_is_not_clicked(agent: &Agent) {
    agent
        .call("browser_click", json!({ "selector": "#under" }))
        .fails("element_not_actionable")
        .error_contains(r#"covered by <div#banner> "Cookies""#);

    let refused = agent
        .call("browser_click", json!({ "name": "Twin" }))
        .fails("ambiguous_selector");
    assert_eq!(refused["candidates"].as_array().unwrap().len(), 2);
}

/// Sends each kind of input. The page appends every event that it gets to its array `log`.
fn input_reaches_the_page_in_order(agent: &Agent) {
    // A click waits for its element to be enabled.
    eval(agent, ENABLE_BUTTON_SOON);
    click(agent, "Later");

    agent.call("browser_hover", json!({ "selector": "#tip" })).ok();

    let keys = json!({ "selector": "#keys", "keys": ["a", "shift+b", "Left", "Backspace"] });
    agent.call("browser_press_key", keys).ok();
    agent
        .call("browser_input_dispatch", json!({ "type": "type", "text": "é" }))
        .ok();

    // Pasting would show the owner's clipboard to the agent.
    agent
        .call("browser_press_key", json!({ "key": "ctrl+v" }))
        .fails("reason_required");

    let card_to_bin = json!({ "selector": "#card", "to": { "selector": "#bin" } });
    agent.call("browser_drag", card_to_bin).ok();

    // The keys typed "aB", moved left and deleted the "a", so the "é" went in before the "B".
    let events_and_text = eval(agent, "await Promise.resolve([log.join(), keys.value])");
    assert_eq!(events_and_text, json!(["late,over,a,B,ArrowLeft,Backspace,card", "éB"]));
}

fn a_script_returns_its_value_or_its_error(agent: &Agent) {
    assert_eq!(eval(agent, "Promise.resolve({a: [1]})"), json!({ "a": [1] }));

    // An element is returned as its HTML.
    assert_eq!(eval(agent, "tip"), r#"<span id="tip" onmouseover="log.push('over')">Tip</span>"#);

    // JSON cannot represent these numbers. JavaScript treats each of them as false, and `Infinity`
    // as true. With `gone`, the verb waits for its expression to be false.
    for falsy in ["NaN", "-0", "0n"] {
        let args = json!({ "expression": falsy, "gone": true });
        agent.call("browser_wait_for", args).ok();
    }
    agent
        .call("browser_wait_for", json!({ "expression": "Infinity" }))
        .ok();

    agent
        .call("browser_eval", json!({ "expression": "nothing()" }))
        .fails("script_error")
        .error_contains("nothing is not defined");
}

fn the_page_scrolls(agent: &Agent) {
    let scrolled = agent.call("browser_scroll", json!({ "dy": 500 })).ok();

    assert_eq!(scrolled["scrollY"], 500);
}

/// Reads back what the page did as it loaded: it warned, fetched `/whoami`, and threw an error.
fn the_console_and_the_requests_are_logged(agent: &Agent) {
    let console = agent.call("browser_console", json!({})).ok();
    let messages = console.column("entries", "text");
    assert_eq!(messages[0], "careful {a: 1}");
    assert!(messages[1].contains("missing is not defined"), "{messages:?}");

    let network = agent.call("browser_network", json!({ "filter": "whoami" })).ok();
    let request = &network["entries"][0];
    assert_eq!(request["status"], 200);

    // The shop answers `/whoami` with "stranger" when nobody is signed in.
    let response = agent.call("browser_network", json!({ "requestId": request["requestId"] }));
    assert_eq!(response["body"], "stranger");
}

fn a_fetch_sends_the_cookies_that_were_set(agent: &Agent, site: &Site) {
    let cookie = json!({ "name": "user", "value": "bo" });
    agent.call("browser_cookies", json!({ "set": [cookie] })).ok();

    let args = json!({ "url": site.url("invoice"), "saveTo": "got" });
    agent.call("browser_fetch_url", args).ok();
    assert_eq!(read(agent.path("got/invoice")), "invoice for bo");

    let absent = agent.call("browser_fetch_url", json!({ "url": site.url("absent") }));
    assert_eq!(absent["httpStatus"], 404);

    let cleared = agent.call("browser_cookies", json!({ "clear": true })).ok();
    assert_eq!(cleared["cookies"], json!([]));
}

fn a_small_dark_screen_in_tokyo_is_emulated(agent: &Agent) {
    let device = json!({
        "width": 400,
        "height": 600,
        "colorScheme": "dark",
        "timezone": "Asia/Tokyo",
    });

    agent.call("browser_emulate", device).ok();

    // JavaScript gives the offset of Tokyo, which is nine hours ahead of UTC, as -540 minutes.
    assert_eq!(eval(agent, READ_EMULATED_SETTINGS), json!([400, true, -540]));
}

fn screenshots_show_an_element_the_viewport_or_the_whole_page(agent: &Agent) {
    let element = screenshot(agent, json!({ "selector": "#red" }), "localSafePath");
    assert_eq!(element.size, [200, 100]);
    // The picture is red from corner to corner, so it shows the element and nothing else.
    assert_eq!(element.at(1, 1), RED);
    assert_eq!(element.at(198, 98), RED);

    let viewport = screenshot(agent, json!({}), "localSafePath");
    // This is the size that the previous step emulated.
    assert_eq!(viewport.size, [400, 600]);

    let [_, full_height] = screenshot(agent, json!({ "fullPage": true }), "localFullPath").size;
    let margin_above_red_element = 3000;
    assert!(full_height > margin_above_red_element);

    // The "safe" copy is scaled down to a size that a model accepts.
    let [_, safe_height] = screenshot(agent, json!({ "fullPage": true }), "localSafePath").size;
    assert!(safe_height <= 1400);
}

fn the_page_is_printed_to_pdf(agent: &Agent) {
    agent.call("browser_pdf", json!({ "saveTo": "got" })).ok();

    assert!(read(agent.path("got/page.pdf")).starts_with("%PDF"));
}

fn raw_devtools_commands_need_permission(agent: &Agent) {
    let command = json!({ "method": "Browser.getVersion" });
    agent.call("browser_cdp", command).fails("reason_required");
}

fn a_recording_is_as_long_as_its_reply_says(agent: &Agent) {
    agent.call("browser_record_start", json!({})).ok();
    // This gives the recording a second to record.
    eval(agent, "new Promise(done => setTimeout(done, 1000))");
    let stopped = agent.call("browser_record_stop", json!({ "saveTo": "got" })).ok();

    let reported_seconds = stopped["seconds"].as_f64().unwrap();
    let actual_seconds = video_seconds(&agent.path("got/recording.mp4"));
    assert!(reported_seconds > 0.0);
    assert!((actual_seconds - reported_seconds).abs() < 0.2);
}

/// Takes a screenshot, and opens the copy of it that the reply names in `path_field`.
#[track_caller]
fn screenshot(agent: &Agent, args: Value, path_field: &str) -> Picture {
    let reply = agent.call("browser_screenshot", args).ok();
    Picture::open(&reply.text(path_field))
}

/// Returns the length of a video, as `ffprobe` measures it.
fn video_seconds(video: &Path) -> f64 {
    let mut ffprobe = Command::new("ffprobe");
    ffprobe.args(["-show_entries", "format=duration", "-of", "csv=p=0"]);
    ffprobe.arg(video);
    stdout_of(&mut ffprobe).trim().parse().unwrap()
}
