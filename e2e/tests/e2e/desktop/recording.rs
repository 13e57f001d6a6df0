//! Video recordings of the screen and of single windows, checked with `ffprobe`.

use std::process::Command;
use std::time::Instant;

use adom_e2e::{Agent, GuiRig, Reply, Rig, signal, wait_until};
use serde_json::json;

/// The title of the window that shows the owner that a recording is allowed.
const INDICATOR: &str = "Adom Bridge: recording";

/// The frame rate of a recording whose call asks for none.
const FRAMES_PER_SECOND: f64 = 10.0;

/// The measurements of a video file. Both are zero while the file cannot be played.
#[derive(Debug)]
struct Video {
    width: u32,
    /// The length, counted by the frames that decode.
    seconds: f64,
}

impl Video {
    /// Decodes the file at `path` and measures it.
    fn probe(path: &str) -> Self {
        let mut ffprobe = Command::new("ffprobe");
        ffprobe.args(["-v", "error", "-count_frames", "-of", "csv=p=0"]);
        ffprobe.args(["-show_entries", "stream=width,nb_read_frames", path]);
        let output = ffprobe.output().unwrap();

        // `ffprobe` prints the width and the number of frames, such as "1280,30".
        let line = String::from_utf8(output.stdout).unwrap();
        let (width, frames) = line.trim().split_once(',').unwrap_or_default();
        let frames: f64 = frames.parse().unwrap_or(0.0);
        Self { width: width.parse().unwrap_or(0), seconds: frames / FRAMES_PER_SECOND }
    }
}

/// Asks to record the whole screen, with the confirmation that this verb demands.
fn start_recording(agent: &Agent) -> Reply {
    agent.call("desktop_record_start", json!({ "confirmDesktopNotTabRecording": true }))
}

/// Returns how long the present recording has run, or `None` if there is none.
fn elapsed_seconds(agent: &Agent) -> Option<u64> {
    let status = agent.run(&["desktop_record_window_status"]);
    status["elapsedSeconds"].as_u64()
}

#[test]
fn a_recording_asks_shows_its_reason_and_has_the_right_length() {
    let gui = GuiRig::with_window_closed();

    the_owner_is_asked_and_sees_the_reason(&gui);
    the_video_is_as_long_as_the_recording_ran(&gui.rig.agent);
    the_stop_button_ends_the_recording_and_the_permission(&gui);
    closing_the_recorder_ends_the_recording_and_keeps_the_video(&gui);
}

fn the_owner_is_asked_and_sees_the_reason(gui: &GuiRig) {
    let Rig { agent, desktop, .. } = &gui.rig;
    agent
        .run(&["desktop_record_start"])
        .fails("desktop_record_needs_confirmation");
    start_recording(agent).fails("reason_required");

    let reason = "Record the walk-through.";
    let opening = agent.begin("desktop_recorder_open", json!({ "reason": reason }));
    desktop.answer(&["approve"]);
    opening.finish().ok();

    gui.wait_for_text(INDICATOR, reason);
}

fn the_video_is_as_long_as_the_recording_ran(agent: &Agent) {
    let started_at = Instant::now();
    start_recording(agent).ok();
    wait_until("three seconds of video", || elapsed_seconds(agent) >= Some(3));

    let stopped = agent.call("desktop_record_stop", json!({ "saveTo": "films" })).ok();

    let video = Video::probe(&stopped.column("files", "path")[0]);
    let frame_seconds = 1.0 / FRAMES_PER_SECOND;
    let max_seconds = started_at.elapsed().as_secs_f64() + 2.0 * frame_seconds;
    assert_eq!(video.width, 1280);
    assert!((3.0..max_seconds).contains(&video.seconds), "{video:?}");

    // The reported length is right to within a frame.
    let reported_seconds = stopped["durationSeconds"].as_f64().unwrap();
    assert!((video.seconds - reported_seconds).abs() < 0.11);
}

fn the_stop_button_ends_the_recording_and_the_permission(gui: &GuiRig) {
    let agent = &gui.rig.agent;
    start_recording(agent).ok();

    gui.click(INDICATOR, "Stop");

    wait_until("the recording to end", || elapsed_seconds(agent).is_none());
    // The list has this recording and the one before it.
    let listing = agent.run(&["desktop_record_list"]).ok();
    assert_eq!(listing.column("recordings", "path").len(), 2);
    start_recording(agent).fails("reason_required");
}

fn closing_the_recorder_ends_the_recording_and_keeps_the_video(gui: &GuiRig) {
    let Rig { agent, desktop, .. } = &gui.rig;
    desktop.owner(&["grant", "private"]);
    agent
        .call("desktop_recorder_open", json!({ "reason": "Again." }))
        .ok();
    start_recording(agent).ok();
    wait_until("a second of video", || elapsed_seconds(agent) >= Some(1));

    agent.run(&["desktop_recorder_close"]).ok();

    wait_until("the recording and its indicator to end", || {
        elapsed_seconds(agent).is_none() && gui.find_window(INDICATOR).is_none()
    });
    let stopped = agent.run(&["desktop_record_window_stop"]).ok();
    assert_eq!(Video::probe(&stopped.text("path")).width, 1280);
}

#[test]
fn a_recording_of_a_window_plays_after_the_daemon_and_its_encoder_are_killed() {
    let mut rig = Rig::with_screen("1280x800");
    rig.desktop.owner(&["grant", "private"]);
    // The width is odd, which the encoder cannot take as it is.
    let app = rig.open("Events", "xev -name Events -geometry 401x300");
    let recording = app.call("desktop_record_window_start", json!({ "reason": "Record it." }));
    let path = recording.ok().text("path");
    wait_until("two seconds on the disk", || Video::probe(&path).seconds >= 2.0);

    signal(encoder_pid(&rig), "KILL");
    drop(app);
    rig.desktop.kill();

    let video = Video::probe(&path);
    assert!(video.width >= 400, "{video:?}");
    assert!(video.seconds >= 2.0, "{video:?}");
}

/// Returns the process id of the `ffmpeg` that this rig's daemon started.
fn encoder_pid(rig: &Rig) -> u32 {
    let listing = rig.agent.call("process_list", json!({ "name": "ffmpeg" }));
    let processes = listing["processes"].as_array().unwrap();
    let daemon_pid = rig.desktop.pid();
    let encoder = processes.iter().find(|process| process["parentPid"] == daemon_pid);
    encoder.unwrap()["pid"].as_u64().unwrap() as u32
}
