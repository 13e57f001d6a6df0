//! The state that the recording verbs share: who may record, and the latest video.
//!
//! One agent at a time has a session, which lasts as long as the indicator window is on the owner's
//! screen. When the indicator closes, for whatever reason, the recording stops.
//!
//! A *principal* is who a call is proved to come from, such as one relay with all its agents.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use adom_daemon::gui::{Recording, Window, WindowKind};
use adom_daemon::{Cx, Principal, Services};
use adom_platform::WindowId;
use adom_protocol::{Code, Error, Result};
use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::Serialize;

use super::video::Video;

const SESSION_TIMEOUT: Duration = Duration::from_secs(2 * 60 * 60);

/// The recorder. The daemon has one for all calls.
///
/// Code that holds both locks takes `session` first.
#[derive(Default)]
pub struct Recorder {
    session: Mutex<Option<Session>>,
    /// The latest video, until its agent collects it.
    video: Mutex<Option<AgentVideo>>,
    /// Held by a call while it starts a recording, so that two cannot start at once.
    pub starting: tokio::sync::Mutex<()>,
}

/// One agent's permission to record.
struct Session {
    principal: Principal,
    indicator: Window,
    /// Who records and why, as the indicator shows it while no video is running.
    notice: Recording,
    scope: SessionScope,
}

/// How long a session lasts, unless the owner or the timeout ends it first.
#[derive(Clone, Copy, PartialEq)]
pub enum SessionScope {
    /// It was opened to record one video, and ends with that.
    OneVideo,
    /// It was opened by `desktop_recorder_open`, and stays until it is closed.
    UntilClosed,
}

struct AgentVideo {
    principal: Principal,
    video: Video,
}

/// The state of the recorder, as it concerns the calling agent.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Status {
    /// Whether you are recording.
    pub recording: bool,
    /// Whether the indicator is up for you.
    open: bool,
    /// Your video's file, on the desktop.
    #[serde(skip_serializing_if = "Option::is_none")]
    path: Option<PathBuf>,
    /// How long the recording has run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub elapsed_seconds: Option<u64>,
}

impl Recorder {
    /// Returns whether `principal` has the session.
    pub fn is_open_to(&self, principal: Principal) -> bool {
        let session = self.session.lock();
        session.as_ref().is_some_and(|session| session.principal == principal)
    }

    /// Returns whether any agent's video is being recorded.
    pub fn is_recording(&self) -> bool {
        let latest = self.video.lock();
        latest.as_ref().is_some_and(|latest| latest.video.is_running())
    }

    /// Describes the session and the video of `principal`, and nothing of any other agent's.
    pub fn status(&self, principal: Principal) -> Status {
        let open = self.is_open_to(principal);
        let mut status = Status { recording: false, open, path: None, elapsed_seconds: None };

        let latest = self.video.lock();
        let own = latest.as_ref().filter(|latest| latest.principal == principal);
        let Some(AgentVideo { video, .. }) = own else { return status };
        status.path = Some(video.path.clone());
        if video.is_running() {
            status.recording = true;
            status.elapsed_seconds = Some(video.started.elapsed().as_secs());
        }
        status
    }

    /// Opens a session for the caller unless it has one, and waits until the indicator is visible.
    pub async fn open_session(self: &Arc<Self>, cx: &Cx, scope: SessionScope) -> Result<()> {
        let indicator = self.join_or_create_session(cx, scope)?;
        let shown = indicator.shown().await;
        if shown.is_err() {
            indicator.close();
        }
        shown
    }

    /// Returns the indicator of the caller's session.
    fn join_or_create_session(self: &Arc<Self>, cx: &Cx, scope: SessionScope) -> Result<Window> {
        let mut current = self.session.lock();
        if let Some(session) = &mut *current {
            if session.principal != cx.principal() {
                return Err(Error::new(Code::BUSY, "Another relay's agent has the recorder."));
            }
            // A session for one video can be extended, but a longer session is never shortened.
            if scope == SessionScope::UntilClosed {
                session.scope = scope;
            }
            return Ok(session.indicator.clone());
        }

        let Some(reason) = cx.reason() else {
            let error = Error::new(Code::REASON_REQUIRED, "Recording shows the owner why.");
            return Err(error.hint(r#"Add "reason"."#));
        };
        let notice = Recording {
            caller: cx.caller().to_string(),
            reason: reason.to_owned(),
            since: None,
        };
        let services = cx.services().clone();
        let indicator = services.open_window(WindowKind::Recorder)?;
        services.set_recording(Some(notice.clone()));

        *current = Some(Session {
            principal: cx.principal(),
            indicator: indicator.clone(),
            notice,
            scope,
        });
        tokio::spawn(self.clone().end_session_when_over(indicator.clone(), services));
        Ok(indicator)
    }

    /// Waits for the indicator to go or the session to time out, and then stops any recording.
    async fn end_session_when_over(self: Arc<Self>, indicator: Window, services: Arc<Services>) {
        let waited = tokio::time::timeout(SESSION_TIMEOUT, indicator.gone()).await;
        if waited.is_err() {
            tracing::info!("the recording session timed out");
            indicator.close();
        }

        let mut current = self.session.lock();
        // A newer session has an indicator of its own, and must be left alone.
        let is_replaced = current
            .as_ref()
            .is_some_and(|session| session.indicator.pid != indicator.pid);
        if is_replaced {
            return;
        }
        *current = None;
        self.request_stop();
        services.set_recording(None);
    }

    /// Ends the caller's session, if it has one, and waits until the indicator has gone.
    pub async fn close_session(&self, cx: &Cx) {
        let session = self.session.lock().take_if(|session| cx.owns(session.principal));
        let Some(session) = session else {
            return;
        };
        self.request_stop();
        session.indicator.close();
        session.indicator.gone().await;
    }

    /// Starts recording `window`, or the screen, in the session that the caller has opened.
    pub fn start_video(&self, cx: &Cx, window: Option<WindowId>, fps: u32) -> Result<()> {
        let thread_cx = cx.clone();
        let on_end = move || thread_cx.shared::<Self>().note_video_ended(&thread_cx);
        let video = match Video::start(cx, window, fps, on_end) {
            Ok(video) => video,
            Err(error) => {
                self.note_video_ended(cx);
                return Err(error);
            }
        };

        let current = self.session.lock();
        let Some(session) = &*current else {
            // The owner has pressed Stop meanwhile. Dropping the video ends it.
            return Err(Error::new(Code::DENIED, "The owner stopped the recording."));
        };
        let since = Some(jiff::Timestamp::now());
        cx.services()
            .set_recording(Some(Recording { since, ..session.notice.clone() }));
        *self.video.lock() = Some(AgentVideo { principal: cx.principal(), video });
        Ok(())
    }

    /// Closes the session if it was for one video. Otherwise the indicator shows that the session
    /// is idle.
    fn note_video_ended(&self, cx: &Cx) {
        let mut current = self.session.lock();
        let ended = current.take_if(|session| session.scope == SessionScope::OneVideo);
        if let Some(session) = ended {
            session.indicator.close();
        }
        let notice = current.as_ref().map(|session| session.notice.clone());
        cx.services().set_recording(notice);
    }

    /// Hands over the latest video, if it is the caller's.
    pub fn take_video(&self, cx: &Cx) -> Option<Video> {
        let latest = self.video.lock().take_if(|latest| cx.owns(latest.principal))?;
        Some(latest.video)
    }

    fn request_stop(&self) {
        let latest = self.video.lock();
        if let Some(latest) = &*latest {
            latest.video.request_stop();
        }
    }
}
