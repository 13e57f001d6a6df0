//! Requests to the daemon's window while it is covered or minimised.

use adom_e2e::{Process, Rig, Seat, wait_until};
use serde_json::{Value, json};

const MAIN: &str = "Adom Bridge";

/// Checks that the window filters and scrolls its activity, of which there must be more than a page.
fn filter_and_scroll(rig: &Rig) {
    let state = |mut args: Value| {
        args["panel"] = "activity".into();
        rig.agent.call("desktop_ad_scroll", args).ok()["state"].clone()
    };
    rig.agent
        .call("desktop_activity_filter", json!({ "text": "desktop_display" }))
        .ok();
    let bottom = state(json!({ "to": "bottom" }));
    assert!(bottom["atBottom"] == true && bottom["scrollTop"].as_u64() > Some(1000), "{bottom}");
    assert_eq!(state(json!({ "to": "top" }))["scrollTop"], 0);
    let moved = state(json!({ "dy": 300 }));
    assert_eq!((&moved["scrollTop"], &moved["found"]), (&json!(300), &json!(true)));
    rig.agent
        .call("desktop_activity_filter", json!({ "text": "desktop_window_hide" }))
        .ok();
    assert_eq!(state(json!({ "to": "bottom" }))["scrollTop"], 0);
}

#[test]
fn the_window_answers_while_covered_or_minimised_and_can_be_shown_again() {
    let seat = Seat::start(true);
    let agent = &seat.rig.agent;
    agent
        .call("batch", json!({ "calls": vec![json!({ "verb": "desktop_display" }); 100] }))
        .ok();

    let _cover = Process::spawn(&mut seat.command("zenity", &["--text-info", "--title", "Cover"]));
    let cover = seat.window("Cover");
    seat.look("desktop_set_window_state", json!({ "hwnd": cover["hwnd"], "state": "maximize" }));
    wait_until("the cover", || {
        let cover = seat.window("Cover");
        cover["z"] == 0 && cover["rect"]["w"] == 1280
    });
    filter_and_scroll(&seat.rig);
    assert_eq!(seat.window("Cover")["z"], 0);

    seat.run("xdotool", &["windowminimize", &seat.window(MAIN)["hwnd"].to_string()]);
    wait_until("it to be minimised", || seat.window(MAIN)["minimized"] == true);
    filter_and_scroll(&seat.rig);
    assert_eq!(seat.window(MAIN)["minimized"], true);

    agent.run(&["desktop_window_show"]).ok();
    assert_ne!(seat.window(MAIN)["minimized"], true);
    agent.run(&["desktop_window_hide"]).ok();
    assert!(seat.find_window(MAIN).is_none());
}
