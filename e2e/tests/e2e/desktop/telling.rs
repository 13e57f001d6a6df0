//! Notifications, captions and recordings.

use std::process::Command;
use std::time::Instant;

use adom_e2e::{Agent, Picture, Rig, Seat, signal, wait_for, wait_until};
use serde_json::json;

const INDICATOR: &str = "Adom Bridge: recording";
const TEAL: [u8; 3] = [0x0f, 0x8b, 0x84];

#[test]
fn a_button_comes_back_through_a_real_notification_server_and_keeps_across_a_restart() {
    let mut seat = Seat::quiet();
    let choose_last = |seat: &Seat| {
        wait_until("the notification", || {
            seat.run("dunstctl", &["count", "displayed"]).trim() == "1"
        });
        seat.run("dunstctl", &["context"]);
    };
    let agent = &seat.rig.agent;
    let waiting = agent.begin(
        "notify_user",
        json!({ "title": "Order?", "buttons": ["Yes", "Later"], "wait": true }),
    );
    choose_last(&seat);
    let chosen = waiting.finish().ok().text("action");
    assert!(["Yes", "Later"].contains(&chosen.as_str()));
    wait_until("it to go", || seat.run("dunstctl", &["count", "displayed"]).trim() == "0");

    agent
        .call("notify_user", json!({ "body": "<b>Done</b>", "actions": ["Open"], "id": "done" }))
        .ok();
    assert_eq!(agent.call("notify_response", json!({ "id": "done" })).ok()["pending"], true);
    choose_last(&seat);
    let answer = wait_for("the answer", || {
        agent.call("notify_response", json!({ "id": "done" })).ok()["action"]
            .as_str()
            .map(str::to_owned)
    });
    agent
        .call("notify_response", json!({ "id": "done" }))
        .fails("not_found");

    seat.rig.desktop.kill();
    seat.rig.desktop.start(&[]);
    let drained = wait_for("the link", || {
        Some(seat.rig.agent.run(&["notify_events"])).filter(|reply| reply["success"] == true)
    });
    assert_eq!(
        (answer.as_str(), drained.column("events", "action")),
        ("Open", vec![chosen, "Open".into()])
    );
    assert_eq!(seat.rig.agent.run(&["notify_events"]).ok()["events"], json!([]));
}

#[test]
fn a_caption_and_the_cursor_show_in_a_screenshot_while_a_click_passes_through() {
    let rig = Rig::with_screen("1280x800");
    let app =
        rig.open("Events", "stdbuf -oL xev -name Events -geometry 1200x700+0+0 -event button");
    let screen = || {
        Picture::open(
            &rig.agent
                .run(&["desktop_screenshot_screen"])
                .ok()
                .text("localFullPath"),
        )
    };
    let is_captioned = || {
        let picture = screen();
        (600..680).any(|x| picture.at(x, 400).iter().all(|part| *part < 90))
    };
    wait_until("a blank window", || !is_captioned());
    rig.agent
        .call(
            "desktop_caption",
            json!({ "text": "Шаг 1 第一步", "position": "center", "persist": true }),
        )
        .ok();
    assert!(is_captioned());
    app.call(
        "desktop_click",
        json!({ "x": 640, "y": 400, "cursor": true, "label": "Here", "ttlMs": 60_000 }),
    )
    .ok();
    app.prints("root:(640,400)");
    assert!(
        screen().middle_of(TEAL).is_some()
            && rig.windows().len() == 1
            && app.window()["focused"] == true
    );

    let both = rig
        .agent
        .call(
            "desktop_caption",
            json!({ "text": "brief", "id": "b", "duration": 300, "position": "center" }),
        )
        .ok();
    assert_eq!(both["captions"], json!(["_default", "b"]));
    rig.agent
        .call("desktop_caption", json!({ "action": "hide", "id": "_default" }))
        .ok();
    rig.agent
        .call("desktop_cursor", json!({ "x": 100, "y": 100, "ttlMs": 1 }))
        .ok();
    wait_until("both to expire", || !is_captioned() && screen().middle_of(TEAL).is_none());
    assert!(
        rig.agent
            .call("desktop_cursor", json!({ "action": "hide" }))
            .ok()
            .text("_hint")
            .starts_with("NOTE")
    );
}

/// Its width, and its length in seconds by the frames that decode.
fn probe(path: &str) -> (u32, f64) {
    let flags = "-v error -count_frames -show_entries stream=width,nb_read_frames -of csv=p=0";
    let said = String::from_utf8(
        Command::new("ffprobe")
            .args(flags.split(' '))
            .arg(path)
            .output()
            .unwrap()
            .stdout,
    )
    .unwrap();
    let (width, frames) = said.trim().split_once(',').unwrap_or_default();
    (width.parse().unwrap_or(0), frames.parse().unwrap_or(0.0) / 10.0)
}

#[test]
fn a_recording_asks_shows_its_reason_and_has_the_right_length() {
    let seat = Seat::quiet();
    let Rig { agent, desktop, .. } = &seat.rig;
    let (confirmed, elapsed) = (json!({ "confirmDesktopNotTabRecording": true }), || {
        agent.run(&["desktop_record_window_status"])["elapsedSeconds"].as_u64()
    });
    agent
        .run(&["desktop_record_start"])
        .fails("desktop_record_needs_confirmation");
    agent
        .call("desktop_record_start", confirmed.clone())
        .fails("reason_required");
    let opening =
        agent.begin("desktop_recorder_open", json!({ "reason": "Record the walk-through." }));
    desktop.answer(&["approve"]);
    opening.finish().ok();
    seat.sees(INDICATOR, "Record the walk-through.");

    let began = Instant::now();
    agent.call("desktop_record_start", confirmed.clone()).ok();
    wait_until("three seconds of it", || elapsed() >= Some(3));
    let stopped = agent.call("desktop_record_stop", json!({ "saveTo": "films" })).ok();
    let (width, length) = probe(&stopped.column("files", "path")[0]);
    assert!(
        width == 1280 && (3.0..began.elapsed().as_secs_f64() + 0.2).contains(&length),
        "{length}"
    );
    assert!((length - stopped["durationSeconds"].as_f64().unwrap()).abs() < 0.11);

    agent.call("desktop_record_start", confirmed.clone()).ok();
    seat.click(INDICATOR, "Stop");
    wait_until("the recording to end", || elapsed().is_none());
    assert_eq!(
        agent
            .run(&["desktop_record_list"])
            .ok()
            .column("recordings", "path")
            .len(),
        2
    );
    agent
        .call("desktop_record_start", confirmed.clone())
        .fails("reason_required");

    desktop.owner(&["grant", "private"]);
    agent
        .call("desktop_recorder_open", json!({ "reason": "Again." }))
        .ok();
    agent.call("desktop_record_start", confirmed).ok();
    wait_until("a second of it", || elapsed() >= Some(1));
    agent.run(&["desktop_recorder_close"]).ok();
    wait_until("both to end", || elapsed().is_none() && seat.find_window(INDICATOR).is_none());
    assert_eq!(probe(&agent.run(&["desktop_record_window_stop"]).ok().text("path")).0, 1280);
}

#[test]
fn a_windows_recording_plays_after_the_daemon_and_its_encoder_are_killed() {
    let mut rig = Rig::with_screen("1280x800");
    rig.desktop.owner(&["grant", "private"]);
    let path = {
        let app = rig.open("Events", "xev -name Events -geometry 401x300");
        let path = app
            .call("desktop_record_window_start", json!({ "reason": "Record it." }))
            .ok()
            .text("path");
        wait_until("two seconds on the disk", || probe(&path).1 >= 2.0);
        let encoder = rig.agent.call("process_list", json!({ "name": "ffmpeg" }))["processes"]
            .as_array()
            .unwrap()
            .iter()
            .find(|process| process["parentPid"] == rig.desktop.pid())
            .cloned();
        adom_e2e::signal(encoder.unwrap()["pid"].as_u64().unwrap() as u32, "KILL");
        path
    };
    rig.desktop.kill();
    assert!(probe(&path) >= (400, 2.0));
}

#[test]
fn the_owner_is_told_when_the_watchdog_has_restarted_a_relay() {
    let (seat, agent) = (Seat::quiet(), Agent::idle());
    let relay = agent.run(&["serve", "--supervise", "--owner", "laptop"]).ok()["pid"]
        .as_u64()
        .unwrap();
    seat.rig
        .desktop
        .owner(&["connect", &agent.run(&["setup_desktop"]).ok().text("pairing_code")]);
    signal(relay as u32, "KILL");
    wait_until("the notice", || seat.run("dunstctl", &["count", "displayed"]).trim() == "1");
    seat.run("dunstctl", &["close"]);
    wait_until("its words", || {
        seat.run("dunstctl", &["history"]).contains("the relay was restarted")
    });
}
