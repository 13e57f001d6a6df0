//! `desktop_record_start` and `desktop_record_window_start`.
//!
//! Recording needs a *session*: one agent's permission to record, which lasts while an indicator is
//! on the owner's screen. These verbs open one if the agent has none.
//!
//! Only a call that opens a session needs the `private` permission. So both verbs are marked with
//! `plans_its_class`: the daemon does not ask for that permission unless `plan_window` says to.

use adom_daemon::{Cx, Plan, Verb};
use adom_protocol::{Class, Code, Error, Result};
use schemars::JsonSchema;
use serde::Deserialize;

use super::recorder::{Recorder, SessionScope, Status};
use super::video::find_ffmpeg;
use crate::pictures::capture;
use crate::spec;
use crate::window_query::WindowQuery;

const DEFAULT_FPS: u32 = 10;
const MAX_FPS: u32 = 30;

/// Declares the verbs that this file implements.
pub fn verbs() -> Vec<Verb> {
    vec![screen_verb(), window_verb()]
}

fn screen_verb() -> Verb {
    let summary = "Start recording the screen as an MP4.";
    let spec = spec::passive("record", "desktop_record_start", summary)
        .class(Class::Private)
        .changes()
        .example(r#"{"confirmDesktopNotTabRecording":true,"reason":"Record a demo."}"#);
    Verb::planned(spec, plan_screen, start).plans_its_class()
}

fn window_verb() -> Verb {
    let summary = "Start recording one window, even a covered one.";
    let spec = spec::passive("record", "desktop_record_window_start", summary)
        .class(Class::Private)
        .changes()
        .example(r#"{"window":"KiCad","reason":"Record the routing."}"#);
    Verb::planned(spec, plan_window, start).plans_its_class()
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct ScreenArgs {
    /// Must be true, to confirm that the whole screen is meant.
    #[serde(default)]
    confirm_desktop_not_tab_recording: bool,
    /// Frames per second. Default 10, at most 30.
    fps: Option<u32>,
}

/// The window to record. If the call names none, the screen is recorded.
#[derive(Deserialize, JsonSchema)]
struct WindowArgs {
    #[serde(flatten)]
    window: WindowQuery,
    /// Frames per second. Default 10, at most 30.
    fps: Option<u32>,
}

fn plan_screen(args: ScreenArgs, plan: &mut Plan<'_>) -> Result<WindowArgs> {
    if !args.confirm_desktop_not_tab_recording {
        let message = "This records the owner's whole screen, not a browser tab.";
        return Err(Error::new(Code::DESKTOP_RECORD_NEEDS_CONFIRMATION, message)
            .hint(r#"If that is what you want, add "confirmDesktopNotTabRecording":true."#));
    }
    let whole_screen = WindowArgs { window: WindowQuery::default(), fps: args.fps };
    plan_window(whole_screen, plan)
}

fn plan_window(args: WindowArgs, plan: &mut Plan<'_>) -> Result<WindowArgs> {
    find_ffmpeg()?;
    if args.window.is_given() {
        args.window.require(&plan.preview())?;
    } else {
        capture::plan_whole_screen(plan)?;
    }
    // An agent with a session already got the permission when it opened the session.
    let has_session = plan.shared::<Recorder>().is_open_to(plan.principal());
    if !has_session {
        plan.need(Class::Private)?;
    }
    Ok(args)
}

async fn start(cx: Cx, args: WindowArgs) -> Result<Status> {
    let fps = args.fps.unwrap_or(DEFAULT_FPS).clamp(1, MAX_FPS);
    let recorder = cx.shared::<Recorder>();
    let _starting = recorder.starting.lock().await;
    if recorder.is_recording() {
        let error = Error::new(Code::BUSY, "A recording is running.");
        return Err(error.hint("desktop_record_stop ends yours."));
    }

    let window = cx.blocking(move |cx| args.window.find_id_if_given(cx)).await?;
    recorder.open_session(&cx, SessionScope::OneVideo).await?;
    cx.blocking(move |cx| {
        let recorder = cx.shared::<Recorder>();
        recorder.start_video(cx, window, fps)?;
        Ok(recorder.status(cx.principal()))
    })
    .await
}
