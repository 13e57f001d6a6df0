//! Talking to the add-in: one verb at a time, with an eye on Fusion's dialogs.

pub mod install;
pub mod operations;

use std::sync::Arc;
use std::time::Duration;

use adom_bridge_sdk::text::clipped;
use adom_bridge_sdk::windows::{Dialog, POLL_INTERVAL};
use adom_bridge_sdk::{Code, Cx, Error, Host, Result};
pub use operations::{Operation, State};
use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::sync::OwnedMutexGuard;
use tokio::time::{Instant, sleep, timeout};

use crate::{application, dialogs};

pub const NOT_RESPONDING: Code = Code::FUSION_ADDIN_NOT_RESPONDING;
pub const BUSY: Code = Code::MAIN_THREAD_BUSY;
pub const FAILED: Code = Code::FUSION_ERROR;
/// How long a call waits for its turn, and then for Fusion to be idle.
const PATIENCE: Duration = Duration::from_secs(5);
const LONGEST_OPERATION: Duration = Duration::from_secs(3600);
const DIALOG_LOOK: Duration = Duration::from_millis(700);

#[derive(Clone, Deserialize)]
pub struct Link {
    port: u16,
    pid: u32,
    token: String,
    pub build: String,
}

#[derive(Default, Deserialize)]
pub struct Status {
    pub running: Option<Running>,
}

#[derive(Deserialize)]
pub struct Running {
    operation: String,
    seconds: f64,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    Done(Value),
    Failed(String),
    /// It did not start, and never will.
    Withdrawn(Status),
}

impl Link {
    pub fn find(host: &Host) -> Option<Self> {
        Self::announced_in(host.data_folder())
    }

    /// [`Self::find`], given the bridge's data folder.
    pub fn announced_in(data_folder: &std::path::Path) -> Option<Self> {
        let file = data_folder.join(install::ANNOUNCEMENT);
        let (link, written): (Self, _) = (
            serde_json::from_slice(&std::fs::read(&file).ok()?).ok()?,
            file.metadata().ok()?.modified().ok()?,
        );
        Some(link).filter(|link| application::has_run_since(link.pid, written))
    }

    /// Says why not, and installs the add-in for the next start.
    pub async fn require(cx: &Cx) -> Result<Self> {
        if let Some(link) = Self::find(&cx.host) {
            return Ok(link);
        } else if !application::is_running(cx).await {
            return Err(application::require(cx)
                .await
                .err()
                .unwrap_or_else(application::not_running));
        }
        install::ensure(cx).await?;
        Err(silent("Fusion is running, but has not loaded the add-in."))
    }

    async fn post<T: DeserializeOwned + Send + 'static>(
        &self,
        path: &str,
        body: Value,
        longest: Duration,
    ) -> Result<T> {
        let (link, url) = (
            self.clone(),
            adom_fetch::address(&format!("http://127.0.0.1:{}/{path}", self.port), None)?,
        );
        let exchange = move || {
            let request = adom_fetch::agent(&url, longest)
                .post(url.as_str())
                .header("authorization", format!("Bearer {}", link.token));
            request
                .send(body.to_string())?
                .body_mut()
                .with_config()
                .limit(256 << 20)
                .read_json()
        };
        tokio::task::spawn_blocking(exchange).await.map_err(Error::internal)?.map_err(|cause| match cause {
            ureq::Error::Io(cause) if cause.kind() == std::io::ErrorKind::ConnectionRefused => silent("The add-in has been stopped."),
            cause => Error::new(Code::OUTCOME_UNKNOWN, format!("Fusion broke off, and may have crashed: {cause}."))
                .hint("fusion_readiness says whether it is running. Check for the call's effect before you repeat it."),
        })
    }

    pub async fn status(&self) -> Result<Status> {
        self.post("status", json!({}), PATIENCE)
            .await
            .map_err(|_| silent("The add-in does not answer."))
    }

    pub async fn submit(&self, operation: &Operation, start_within: Duration) -> Result<Outcome> {
        let mut body = json!(operation);
        body["startWithin"] = start_within.as_secs_f64().into();
        self.post("run", body, LONGEST_OPERATION).await
    }
}

fn silent(message: &str) -> Error {
    Error::new(NOT_RESPONDING, message).hint("Try fusion_dismiss_blocking_dialogs. Else the owner runs AdomBridge under Utilities > Add-Ins, or restarts Fusion.")
}

#[derive(Clone, Default, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct WalkProgress {
    pub folders_visited: usize,
    pub files_found: usize,
    pub current_folder: String,
    pub queue_size: usize,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Busy {
    pub busy_command: String,
    pub elapsed_seconds: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub walk_progress: Option<WalkProgress>,
}

/// A verb that is using Fusion, for as long as this is held.
pub struct Work {
    verb: String,
    since: Instant,
    pub walk: Mutex<Option<WalkProgress>>,
}

#[derive(Default)]
pub struct Shared {
    turn: Arc<tokio::sync::Mutex<()>>,
    /// Earliest first.
    at_work: Mutex<Vec<std::sync::Weak<Work>>>,
}

impl Work {
    pub fn begin(cx: &Cx) -> Arc<Self> {
        let (work, shared) = (
            Arc::new(Self {
                verb: cx.verb.trim_start_matches("fusion_").into(),
                since: Instant::now(),
                walk: Mutex::default(),
            }),
            cx.host.state::<Shared>(),
        );
        let mut all = shared.at_work.lock();
        all.retain(|work| work.strong_count() > 0);
        all.push(Arc::downgrade(&work));
        work
    }

    pub fn report(&self) -> Busy {
        Busy {
            busy_command: self.verb.clone(),
            elapsed_seconds: tenths(self.since.elapsed().as_secs_f64()),
            walk_progress: self.walk.lock().clone(),
        }
    }
}

pub fn tenths(seconds: f64) -> f64 {
    (seconds * 10.0).round() / 10.0
}

/// The verb that has been at work longest, or else an operation whose caller has gone.
pub fn busy_with(host: &Host, status: Status, except: Option<&Arc<Work>>) -> Option<Busy> {
    let all: Vec<_> = host
        .state::<Shared>()
        .at_work
        .lock()
        .iter()
        .filter_map(std::sync::Weak::upgrade)
        .collect();
    let orphan = status.running.map(|Running { operation, seconds }| Busy {
        busy_command: operation,
        elapsed_seconds: tenths(seconds),
        walk_progress: None,
    });
    all.iter()
        .find(|work| except.is_none_or(|own| !Arc::ptr_eq(own, work)))
        .map(|work| work.report())
        .or(orphan)
}

fn busy(with: Option<Busy>) -> Error {
    Error::new(BUSY, "Fusion is busy with another call. This one did not start.")
        .with_all(with)
        .hint("Wait until fusion_addin_status is no longer busy. Dismiss and kill nothing.")
}

/// Fusion, to one verb alone, so that the active document stays the same between its steps.
pub struct Fusion {
    pub cx: Cx,
    /// The button to press in a dialog whose title or text holds these words.
    pub answer: Option<(&'static str, &'static str)>,
    link: Link,
    work: Arc<Work>,
    _turn: OwnedMutexGuard<()>,
}

impl Fusion {
    pub async fn take(cx: &Cx) -> Result<Self> {
        Self::take_for(cx, None).await
    }

    /// For one step of longer work, which waits for its turn however long that takes.
    pub async fn take_for(cx: &Cx, work: Option<Arc<Work>>) -> Result<Self> {
        let link = Link::require(cx).await?;
        if link.build != install::build() {
            install::ensure(cx).await?;
            return Err(Error::new(
                Code::FUSION_ADDIN_OUTDATED,
                "Fusion is running an older add-in. The new one is installed.",
            )
            .hint("The owner restarts Fusion, or stops and runs AdomBridge under Utilities > Add-Ins."));
        }
        let patience = if work.is_some() { LONGEST_OPERATION } else { PATIENCE };
        let turn = timeout(patience, cx.host.state::<Shared>().turn.clone().lock_owned()).await;
        let turn = turn.map_err(|_| busy(busy_with(&cx.host, Status::default(), None)))?;
        Ok(Self {
            cx: cx.clone(),
            answer: None,
            link,
            work: work.unwrap_or_else(|| Work::begin(cx)),
            _turn: turn,
        })
    }

    pub async fn ask<T: DeserializeOwned>(&self, operation: Operation) -> Result<T> {
        let mut has_recovered = false;
        loop {
            let before = dialogs::open(&self.cx).await.unwrap_or_default();
            let outcome = tokio::select! {
                outcome = self.link.submit(&operation, PATIENCE) => outcome?,
                stuck = self.watch_dialogs(&before) => return Err(stuck),
            };
            match outcome {
                Outcome::Done(result) => {
                    return serde_json::from_value(result).map_err(|cause| {
                        Error::new(
                            FAILED,
                            format!("The add-in's answer could not be read: {cause}."),
                        )
                    });
                }
                Outcome::Failed(why) => return Err(Error::new(FAILED, clipped(&why, 600))),
                Outcome::Withdrawn(status) => {
                    // It has not run, so it is safe to send again.
                    let (dismissed, remaining) =
                        dialogs::dismiss_harmless(&self.cx).await.unwrap_or_default();
                    if dismissed.is_empty() || std::mem::replace(&mut has_recovered, true) {
                        let is_busy = status.running.is_some() && remaining.is_empty();
                        return Err(if is_busy {
                            busy(busy_with(&self.cx.host, status, Some(&self.work)))
                        } else {
                            stalled(remaining)
                        });
                    }
                    self.note_recovery(&dismissed);
                }
            }
        }
    }

    fn note_recovery(&self, dismissed: &[Dialog]) {
        self.cx.add_reply_field("_autoRecovery", json!({ "action": "dismiss_blocking_dialogs", "dismissed": Vec::from_iter(dismissed.iter().map(|dialog| &dialog.title)) }));
    }

    /// Ends only when an operation that has started is held up by a dialog of its own that needs a decision.
    async fn watch_dialogs(&self, before: &[adom_bridge_sdk::windows::AppWindow]) -> Error {
        let mut seen = Vec::new();
        loop {
            sleep(DIALOG_LOOK).await;
            let mut asking = Vec::new();
            for window in dialogs::open(&self.cx)
                .await
                .unwrap_or_default()
                .iter()
                .filter(|window| before.iter().all(|old| old.hwnd != window.hwnd))
            {
                let dialog = self.cx.read_dialog(window).await;
                let button = self
                    .answer
                    .filter(|(words, _)| dialogs::says(&dialog, words))
                    .map(|(_, button)| button);
                match button {
                    Some(button) if dialogs::press(&self.cx, &dialog, button).await.is_ok() => {}
                    None if dialogs::is_harmless(&dialog)
                        && self.cx.ask_to_close(dialog.hwnd).await.is_ok() =>
                    {
                        self.note_recovery(&[dialog])
                    }
                    _ => asking.extend(
                        Some(dialog).filter(|dialog| !dialog.working && !dialog.buttons.is_empty()),
                    ),
                }
            }
            let has_stayed = asking.iter().any(|dialog| seen.contains(&dialog.hwnd));
            if has_stayed && self.link.status().await.is_ok_and(|status| status.running.is_some()) {
                return Error::new(Code::FUSION_DIALOG_OPEN, "Fusion has started on it, and is asking something.")
                    .with("dialogs", asking)
                    .hint("Answer with fusion_send_key or fusion_click_fusion, and Fusion finishes that step. This call has ended, so check what is left to do: an export must be asked for again.");
            }
            seen = asking.iter().map(|dialog| dialog.hwnd).collect();
        }
    }

    pub async fn state(&self) -> Result<State> {
        self.ask(Operation::State).await
    }

    pub async fn text(&self, command: impl Into<String>) -> Result<String> {
        self.ask(Operation::Text { command: command.into() }).await
    }

    /// Statements in EAGLE's language. Fusion never says whether they worked.
    pub async fn electron(&self, statements: &str) -> Result<String> {
        self.text(format!("Electron.run {statements}")).await
    }

    /// [`Self::electron`], with each question that they raise answered yes or no.
    pub async fn electron_answering(&self, answer: &str, statements: &str) -> Result<()> {
        self.electron(&format!("SET CONFIRM {answer}; {statements} SET CONFIRM OFF;"))
            .await
            .map(drop)
    }

    /// For what a text command has only begun. `None` if it does not come about, or a dialog is in its way.
    pub async fn wait_for(
        &self,
        patience: Duration,
        holds: impl Fn(&State) -> bool,
    ) -> Result<Option<State>> {
        let until = Instant::now() + patience;
        loop {
            match self.state().await {
                Ok(state) if holds(&state) => return Ok(Some(state)),
                Err(why)
                    if why.code != NOT_RESPONDING
                        || !why.fields.contains_key("mainThreadStalled") =>
                {
                    return Err(why);
                }
                Err(why)
                    if why.fields["dialogs"]
                        .as_array()
                        .is_some_and(|all| all.iter().any(|dialog| dialog["working"] != true)) =>
                {
                    return Ok(None);
                }
                _ if Instant::now() > until => return Ok(None),
                _ => sleep(2 * POLL_INTERVAL).await,
            }
        }
    }
}

fn stalled(dialogs: Vec<Dialog>) -> Error {
    let hint = match dialogs.is_empty() {
        true => {
            "It may be computing, or showing a dialog inside its window. fusion_screenshot_fusion shows which."
        }
        false => {
            "Read the dialogs, answer with fusion_send_key or fusion_click_fusion, and call again."
        }
    };
    Error::new(
        NOT_RESPONDING,
        "Fusion's main thread is not taking work. The step that was asked for did not start.",
    )
    .with("mainThreadStalled", true)
    .with("dialogs", dialogs)
    .hint(hint)
}
