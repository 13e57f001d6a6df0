//! The verbs with which an agent controls the daemon itself: its window, its links and its end.
//!
//! A window's `z` is its place in the stack of windows, where 0 is the top.

use adom_e2e::{Agent, GuiRig, Pairing, Process, Rig, wait_until};
use serde_json::{Value, json};

const MAIN_WINDOW: &str = "Adom Bridge";

/// The width in pixels of a [`GuiRig`]'s screen.
const SCREEN_WIDTH: u32 = 1280;

/// Makes a hundred calls of `desktop_display`, which fill several pages of the activity list.
fn fill_activity_list(agent: &Agent) {
    let calls = vec![json!({ "verb": "desktop_display" }); 100];
    agent.call("batch", json!({ "calls": calls })).ok();
}

/// Scrolls the main window, and returns the scroll state that it reports.
#[track_caller]
fn scroll(agent: &Agent, args: Value) -> Value {
    let reply = agent.call("desktop_ad_scroll", args).ok();
    reply["state"].clone()
}

#[test]
fn an_agent_shows_scrolls_and_hides_the_window_and_launching_again_summons_it() {
    let gui = GuiRig::with_window_closed();
    let Rig { agent, desktop, .. } = &gui.rig;
    agent.run(&["desktop_ad_scroll"]).fails("window_hidden");
    fill_activity_list(agent);

    let second_launch = desktop.bridge(&[]).output().unwrap();
    assert!(second_launch.status.success());
    // `wait_for_text` calls `desktop_wait_for`, so that verb appears in the activity list.
    gui.wait_for_text(MAIN_WINDOW, "desktop_wait_for");

    assert_eq!(scroll(agent, json!({ "to": "bottom" }))["atBottom"], true);
    assert_eq!(scroll(agent, json!({ "to": "top" }))["atTop"], true);
    let scrolled = scroll(agent, json!({ "dy": 300 }));
    assert!(scrolled["scrollTop"].as_u64().unwrap() >= 300);

    agent.run(&["desktop_window_hide"]).ok();
    assert!(gui.find_window(MAIN_WINDOW).is_none());

    agent.run(&["desktop_window_show"]).ok();
    gui.window(MAIN_WINDOW);
}

#[test]
fn the_window_answers_while_covered_or_minimised_and_can_be_shown_again() {
    let gui = GuiRig::start(Pairing::Paired);
    let agent = &gui.rig.agent;
    fill_activity_list(agent);

    let _cover = cover_the_screen(&gui);
    assert_activity_filters_and_scrolls(agent);
    assert_eq!(gui.window("Cover")["z"], 0);

    let is_minimised = || gui.window(MAIN_WINDOW)["minimized"] == true;
    let hwnd = gui.window(MAIN_WINDOW)["hwnd"].to_string();
    gui.run("xdotool", &["windowminimize", &hwnd]);
    wait_until("the window to be minimised", is_minimised);
    assert_activity_filters_and_scrolls(agent);
    assert!(is_minimised());

    agent.run(&["desktop_window_show"]).ok();
    assert!(!is_minimised());

    agent.run(&["desktop_window_hide"]).ok();
    assert!(gui.find_window(MAIN_WINDOW).is_none());
}

/// Opens a window titled Cover, and waits until it fills the screen above all others.
fn cover_the_screen(gui: &GuiRig) -> Process {
    let mut zenity = gui.command("zenity", &["--text-info", "--title", "Cover"]);
    let process = Process::spawn(&mut zenity);

    let window = gui.window("Cover");
    gui.call_as_owner(
        "desktop_set_window_state",
        json!({ "hwnd": window["hwnd"], "state": "maximize" }),
    );
    wait_until("the cover", || {
        let window = gui.window("Cover");
        window["z"] == 0 && window["rect"]["w"] == SCREEN_WIDTH
    });
    process
}

/// Checks that the activity list obeys requests to filter and to scroll. It must have been filled.
fn assert_activity_filters_and_scrolls(agent: &Agent) {
    agent
        .call("desktop_activity_filter", json!({ "text": "desktop_display" }))
        .ok();

    let bottom = scroll(agent, json!({ "panel": "activity", "to": "bottom" }));
    assert_eq!(bottom["atBottom"], true, "{bottom}");
    assert!(bottom["scrollTop"].as_u64().unwrap() > 1000, "{bottom}");

    let top = scroll(agent, json!({ "panel": "activity", "to": "top" }));
    assert_eq!(top["scrollTop"], 0);

    let partway = scroll(agent, json!({ "panel": "activity", "dy": 300 }));
    assert_eq!(partway["scrollTop"], 300);
    assert_eq!(partway["found"], true);

    // This filter leaves less than a page, so there is nothing to scroll.
    agent
        .call("desktop_activity_filter", json!({ "text": "desktop_window_hide" }))
        .ok();
    let short_list = scroll(agent, json!({ "panel": "activity", "to": "bottom" }));
    assert_eq!(short_list["scrollTop"], 0);
}

#[test]
fn links_are_dropped_and_dialled_again_and_the_daemon_is_ended() {
    let Rig { agent, desktop, .. } = &mut Rig::granting("execute");
    agent.run(&["desktop_window_show"]).fails("headless");

    agent.run(&["desktop_disconnect_all"]).ok();
    wait_until("the link to end", || agent.connected().is_empty());

    // With the link down only a local caller can reconnect, and it needs a grant of its own.
    let connect_all = json!({ "command": "desktop_connect_all" });
    let refusal = desktop.post(&[], connect_all.clone());
    assert_eq!(refusal["errorCode"], "reason_required");
    desktop.owner(&["grant", "execute", "--to", "local"]);
    desktop.post(&[], connect_all);
    agent.wait_for("laptop");

    agent.run(&["desktop_shutdown"]).ok();
    let daemon = desktop.daemon.as_mut().unwrap();
    assert!(daemon.wait().success());
}
