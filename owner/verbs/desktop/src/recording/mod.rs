//! Recording the screen or a window. Nothing is recorded unless the indicator is on the owner's screen.

mod film;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use adom_daemon::front::Window;
use adom_daemon::front::wire::{Recording, Role};
use adom_daemon::{Cx, Plan, Principal, Verb};
use adom_protocol::args::Nothing;
use adom_protocol::conversation::Purpose;
use adom_protocol::{Class, Code, Error, Result, Transfer};
use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::film::Film;
use crate::aim::Aim;
use crate::looking;

const LONGEST: Duration = Duration::from_secs(2 * 3600);

pub fn verbs() -> Vec<Verb> {
    let spec = |name, summary| looking("record", name, summary);
    let asking = |name, summary, example| {
        spec(name, summary).class(Class::Private).changes().example(example)
    };
    let stopping = |name, summary| {
        spec(name, summary)
            .changes()
            .transfer(Transfer::Optional)
            .timeout(120)
    };
    vec![
        Verb::new(
            asking(
                "desktop_recorder_open",
                "Show the recording indicator with your reason, so that you may then record.",
                r#"{"reason":"Record the DRC walk-through."}"#,
            )
            .notes("It closes after 2 hours, on a pause, or when the owner presses Stop."),
            |cx, _: Nothing| async move { open(&cx, true).await.map(|()| status_of(&cx)) },
        )
        .on_halt(|daemon| {
            daemon.window(Role::Recorder).inspect(Window::close);
            Box::pin(async {})
        })
        .capability("recording", |cx| {
            film::require_ffmpeg().is_ok() && cx.desktop().capabilities().contains(&"screenshot")
        }),
        Verb::new(
            spec("desktop_recorder_close", "Stop your recording, if any, and close the indicator.")
                .changes(),
            close,
        ),
        Verb::planned(
            asking(
                "desktop_record_start",
                "Start recording the screen as an MP4.",
                r#"{"confirmDesktopNotTabRecording":true,"reason":"Record a demo."}"#,
            ),
            plan_screen,
            start,
        )
        .plans_its_class(),
        Verb::planned(
            asking(
                "desktop_record_window_start",
                "Start recording one window, even a covered one.",
                r#"{"window":"KiCad","reason":"Record the routing."}"#,
            ),
            plan_window,
            start,
        )
        .plans_its_class(),
        Verb::new(
            stopping("desktop_record_stop", "Stop your recording, and give its file.")
                .alias("desktop_record_window_stop"),
            stop,
        ),
        Verb::new(
            spec(
                "desktop_record_window_status",
                "Say whether you are recording, and for how long.",
            ),
            |cx, _: Nothing| async move { Ok(status_of(&cx)) },
        ),
        Verb::new(
            spec(
                "desktop_record_list",
                "List your recordings on the desktop, which pull_file fetches unasked.",
            ),
            list,
        ),
    ]
}

/// The one agent's leave to record, for as long as its indicator shows.
struct Session {
    principal: Principal,
    indicator: Window,
    words: Recording,
    /// It was opened by itself, and outlasts a film.
    is_kept: bool,
}

#[derive(Default)]
struct Recorder {
    session: Mutex<Option<Session>>,
    /// The last film, until its agent has taken it.
    film: Mutex<Option<(Principal, Film)>>,
    starting: tokio::sync::Mutex<()>,
}

impl Recorder {
    fn is_open_to(&self, principal: Principal) -> bool {
        self.session
            .lock()
            .as_ref()
            .is_some_and(|session| session.principal == principal)
    }
}

async fn open(cx: &Cx, is_kept: bool) -> Result<()> {
    let (recorder, daemon) = (cx.shared::<Recorder>(), cx.daemon().clone());
    let indicator = {
        let mut slot = recorder.session.lock();
        match &mut *slot {
            Some(session) if session.principal != cx.principal() => {
                return Err(Error::new(Code::BUSY, "Another relay's agent has the recorder."));
            }
            Some(session) => {
                session.is_kept |= is_kept;
                session.indicator.clone()
            }
            None => {
                let reason = cx.reason().ok_or_else(|| {
                    Error::new(Code::REASON_REQUIRED, "Recording shows the owner why.")
                        .hint(r#"Add "reason"."#)
                })?;
                let words = Recording {
                    caller: cx.caller().to_string(),
                    reason: reason.to_owned(),
                    since: None,
                };
                let indicator = daemon.open_window(Role::Recorder)?;
                daemon.set_recording(Some(words.clone()));
                *slot = Some(Session {
                    principal: cx.principal(),
                    indicator: indicator.clone(),
                    words,
                    is_kept,
                });
                tokio::spawn(end_with(indicator.clone(), recorder.clone(), daemon));
                indicator
            }
        }
    };
    indicator.shown().await.inspect_err(|_| indicator.close())
}

async fn end_with(indicator: Window, recorder: Arc<Recorder>, daemon: Arc<adom_daemon::Daemon>) {
    if tokio::time::timeout(LONGEST, indicator.gone()).await.is_err() {
        indicator.close();
    }
    let mut session = recorder.session.lock();
    if session
        .take_if(|session| session.indicator.pid == indicator.pid)
        .is_some()
        || session.is_none()
    {
        recorder.film.lock().iter().for_each(|(_, film)| film.halt());
        daemon.set_recording(None);
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct OfScreen {
    /// Must be true.
    #[serde(default)]
    confirm_desktop_not_tab_recording: bool,
    /// Default 10, at most 30.
    fps: Option<u32>,
}

#[derive(Deserialize, JsonSchema)]
struct OfWindow {
    /// With no window, the screen.
    #[serde(flatten)]
    aim: Aim,
    /// Default 10, at most 30.
    fps: Option<u32>,
}

fn plan_screen(args: OfScreen, plan: &mut Plan<'_>) -> Result<OfWindow> {
    if !args.confirm_desktop_not_tab_recording {
        let error = Error::new(
            Code::DESKTOP_RECORD_NEEDS_CONFIRMATION,
            "This records the owner's whole screen, not a browser tab.",
        );
        return Err(
            error.hint(r#"If that is what you want, add "confirmDesktopNotTabRecording":true."#)
        );
    }
    plan_window(OfWindow { aim: Aim::default(), fps: args.fps }, plan)
}

fn plan_window(args: OfWindow, plan: &mut Plan<'_>) -> Result<OfWindow> {
    film::require_ffmpeg()?;
    if !plan.shared::<Recorder>().is_open_to(plan.principal()) {
        plan.need(Class::Private)?;
    }
    Ok(args)
}

async fn start(cx: Cx, OfWindow { aim, fps }: OfWindow) -> Result<Status> {
    let recorder = cx.shared::<Recorder>();
    let _one_at_a_time = recorder.starting.lock().await;
    if recorder
        .film
        .lock()
        .as_ref()
        .is_some_and(|(_, film)| film.is_running())
    {
        return Err(Error::new(Code::BUSY, "A recording is running.")
            .hint("desktop_record_stop ends yours."));
    }
    let window = cx.blocking(move |cx| aim.find(cx)).await?.map(|window| window.id);
    open(&cx, false).await?;
    cx.blocking(move |cx| {
        let (recorder, ending) = (cx.shared::<Recorder>(), cx.clone());
        let film = Film::start(cx, window, fps.unwrap_or(10).clamp(1, 30), move || rest(&ending))
            .inspect_err(|_| rest(cx))?;
        let session = recorder.session.lock();
        // The owner may have pressed Stop meanwhile, and dropping the film ends it.
        let words = session
            .as_ref()
            .map(|session| session.words.clone())
            .ok_or_else(|| Error::new(Code::DENIED, "The owner stopped the recording."))?;
        cx.daemon()
            .set_recording(Some(Recording { since: Some(jiff::Timestamp::now()), ..words }));
        *recorder.film.lock() = Some((cx.principal(), film));
        drop(session);
        Ok(status_of(cx))
    })
    .await
}

/// No film is running any more.
fn rest(cx: &Cx) {
    let recorder = cx.shared::<Recorder>();
    let mut session = recorder.session.lock();
    session
        .take_if(|session| !session.is_kept)
        .inspect(|session| session.indicator.close());
    cx.daemon()
        .set_recording(session.as_ref().map(|session| session.words.clone()));
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Status {
    recording: bool,
    /// The indicator is up for you.
    open: bool,
    /// On the desktop.
    #[serde(skip_serializing_if = "Option::is_none")]
    path: Option<PathBuf>,
    #[serde(skip_serializing_if = "Option::is_none")]
    elapsed_seconds: Option<u64>,
}

fn status_of(cx: &Cx) -> Status {
    let recorder = cx.shared::<Recorder>();
    let (open, film) = (recorder.is_open_to(cx.principal()), recorder.film.lock());
    let film = film
        .as_ref()
        .filter(|(principal, _)| *principal == cx.principal())
        .map(|(_, film)| film);
    let elapsed_seconds = film
        .filter(|film| film.is_running())
        .map(|film| film.started.elapsed().as_secs());
    Status {
        recording: elapsed_seconds.is_some(),
        open,
        path: film.map(|film| film.path.clone()),
        elapsed_seconds,
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Stopping {
    /// A folder on this machine to bring it to.
    save_to: Option<String>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Recorded {
    /// On the desktop.
    path: PathBuf,
    size: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    duration_seconds: Option<f64>,
}

async fn stop(cx: Cx, Stopping { save_to }: Stopping) -> Result<Recorded> {
    cx.blocking(move |cx| {
        let film = cx
            .shared::<Recorder>()
            .film
            .lock()
            .take_if(|(principal, _)| cx.owns(*principal));
        let (_, film) = film.ok_or_else(|| {
            Error::new(Code::NOT_RECORDING, "You have no recording to stop.")
                .hint("desktop_record_list has the earlier ones.")
        })?;
        let (path, length) = film.finish()?;
        let size = path.metadata()?.len();
        if save_to.is_some() && cx.can_stream() {
            let mut sender = cx.send_files(Purpose::Download, size);
            sender.file(
                &path.file_name().unwrap_or_default().to_string_lossy(),
                &cx.files()?.open(&adom_daemon::files::resolve(&path)?)?,
            )?;
            sender.finish()?;
        }
        Ok(Recorded { path, size, duration_seconds: Some(length.as_millis() as f64 / 1000.0) })
    })
    .await
}

async fn close(cx: Cx, _: Nothing) -> Result<Status> {
    let session = cx
        .shared::<Recorder>()
        .session
        .lock()
        .take_if(|session| cx.owns(session.principal));
    if let Some(Session { indicator, .. }) = session {
        cx.shared::<Recorder>()
            .film
            .lock()
            .iter()
            .for_each(|(_, film)| film.halt());
        indicator.close();
        indicator.gone().await;
    }
    Ok(Status { recording: false, elapsed_seconds: None, ..status_of(&cx) })
}

#[derive(Serialize, JsonSchema)]
struct Recordings {
    /// Newest first.
    recordings: Vec<Recorded>,
}

async fn list(cx: Cx, _: Nothing) -> Result<Recordings> {
    let describe = |path: PathBuf| {
        Some(Recorded { size: path.metadata().ok()?.len(), path, duration_seconds: None })
    };
    cx.blocking(move |cx| {
        Ok(Recordings {
            recordings: cx
                .spool()
                .list(film::ENDING)
                .into_iter()
                .filter_map(describe)
                .collect(),
        })
    })
    .await
}
