//! `desktop_recorder_open` and `desktop_recorder_close`, which let an agent record several videos
//! with one permission.

use adom_daemon::gui::WindowKind;
use adom_daemon::{Cx, Plan, Services, Verb};
use adom_protocol::args::Nothing;
use adom_protocol::{Class, Result};

use super::recorder::{Recorder, SessionScope, Status};
use super::video::find_ffmpeg;
use crate::aim;
use crate::pictures::capture;
use crate::spec;

/// Declares the verbs that this file implements.
pub fn verbs() -> Vec<Verb> {
    vec![open_verb(), close_verb()]
}

fn open_verb() -> Verb {
    let summary = "Show the recording indicator with your reason, so that you may then record.";
    let spec = spec::passive("record", "desktop_recorder_open", summary)
        .class(Class::Private)
        .changes()
        .notes("It closes after 2 hours, on a pause, or when the owner presses Stop.")
        .example(r#"{"reason":"Record the DRC walk-through."}"#);
    Verb::planned(spec, plan, open)
        .on_halt(|services| {
            close_indicator(services);
            Box::pin(async {})
        })
        .capability("recording", can_record)
}

fn close_verb() -> Verb {
    let summary = "Stop your recording, if any, and close the indicator.";
    let spec = spec::passive("record", "desktop_recorder_close", summary).changes();
    Verb::new(spec, close)
}

fn can_record(cx: &Cx) -> bool {
    find_ffmpeg().is_ok() && capture::is_supported(cx)
}

fn close_indicator(services: &Services) {
    if let Some(indicator) = services.window(WindowKind::Recorder) {
        indicator.close();
    }
}

fn plan(args: Nothing, plan: &mut Plan<'_>) -> Result<Nothing> {
    aim::require_display(plan)?;
    Ok(args)
}

async fn open(cx: Cx, _: Nothing) -> Result<Status> {
    let recorder = cx.shared::<Recorder>();
    recorder.open_session(&cx, SessionScope::UntilClosed).await?;
    Ok(recorder.status(cx.principal()))
}

async fn close(cx: Cx, _: Nothing) -> Result<Status> {
    let recorder = cx.shared::<Recorder>();
    recorder.close_session(&cx).await;

    // ffmpeg may still be finishing the file, but nothing more is being recorded.
    let mut status = recorder.status(cx.principal());
    status.recording = false;
    status.elapsed_seconds = None;
    Ok(status)
}
