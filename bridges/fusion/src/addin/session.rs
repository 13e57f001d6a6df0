//! One verb's use of Fusion: its turn, its operations, and the dialogs that get in their way.
//!
//! Verbs take *turns*: only one at a time holds a [`Fusion`]. The add-in *withdraws* an operation
//! that Fusion's main thread has not started in time, and that operation never runs. A *question*
//! is a dialog that waits for an answer. In a *stall*, the main thread does not start our operation,
//! because of a dialog or of work of Fusion's own. If it is still running an earlier operation of
//! ours, Fusion is *busy* instead.

use std::sync::Arc;
use std::time::Duration;

use adom_bridge_sdk::text::clipped;
use adom_bridge_sdk::windows::{AppWindow, Dialog, POLL_INTERVAL};
use adom_bridge_sdk::{Code, Cx, Error, Result};
use adom_log::LogError;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::sync::{Mutex, OwnedMutexGuard};
use tokio::time::{Instant, sleep, timeout};

use super::activity::{self, Activity, BusyReport};
use super::connection::{Connection, OPERATION_TIMEOUT, Outcome, Status};
use super::install;
use super::operations::{GetState, Operation, RunTextCommand};
use super::state::State;
use crate::application::dialogs::{self, QuestionTracker};
use crate::application::windows;

/// How long Fusion may take to open a document, or to switch between editors.
pub const SWITCH_TIMEOUT: Duration = Duration::from_secs(30);
/// How long a call waits for another to finish with Fusion.
const TURN_TIMEOUT: Duration = Duration::from_secs(5);
/// How long an operation waits for Fusion's main thread before it is withdrawn.
const START_TIMEOUT: Duration = Duration::from_secs(5);
const DIALOG_CHECK_INTERVAL: Duration = Duration::from_millis(700);
const MAX_EXCEPTION_LENGTH: usize = 600;
/// The error field that marks a stall.
const STALLED_FIELD: &str = "mainThreadStalled";

/// The lock that lets one verb at a time use Fusion.
#[derive(Default)]
struct TurnLock(Arc<Mutex<()>>);

/// The sole use of Fusion, so that the active document stays the same between a verb's steps.
pub struct Fusion {
    pub cx: Cx,
    /// The answer to give if an operation raises a dialog that the verb expects.
    pub dialog_answer: Option<DialogAnswer>,
    connection: Connection,
    /// The work that other calls are told of while they find Fusion busy. It can span several turns.
    activity: Arc<Activity>,
    _turn: OwnedMutexGuard<()>,
}

/// The button to press in a dialog that mentions a phrase.
#[derive(Clone, Copy)]
pub struct DialogAnswer {
    pub phrase: &'static str,
    pub button: &'static str,
}

/// The reply field that says that dialogs were closed on the caller's behalf.
#[derive(Serialize)]
struct AutoRecovery<'a> {
    action: &'static str,
    dismissed: Vec<&'a str>,
}

impl Fusion {
    /// Waits briefly for a turn to use Fusion, and fails if another call is still using it.
    pub async fn acquire(cx: &Cx) -> Result<Self> {
        let connection = connect(cx).await?;
        let turn = take_turn(cx, TURN_TIMEOUT).await?;
        let activity = Activity::begin(cx);
        Ok(Self { cx: cx.clone(), dialog_answer: None, connection, activity, _turn: turn })
    }

    /// Takes a turn to use Fusion, for one step of a longer activity. Unlike [`Self::acquire`], it
    /// waits as long as another call's operation may run.
    pub async fn acquire_for(cx: &Cx, activity: Arc<Activity>) -> Result<Self> {
        let connection = connect(cx).await?;
        let turn = take_turn(cx, OPERATION_TIMEOUT).await?;
        Ok(Self { cx: cx.clone(), dialog_answer: None, connection, activity, _turn: turn })
    }

    /// Runs an operation on Fusion's main thread.
    ///
    /// If a harmless dialog keeps it from starting, this closes the dialog and tries once more.
    pub async fn run<O: Operation>(&self, operation: O) -> Result<O::Output> {
        let mut is_retry = false;
        loop {
            let earlier_dialogs = windows::dialogs_or_none(&self.cx).await;
            let outcome = tokio::select! {
                outcome = self.connection.submit(&operation, START_TIMEOUT) => outcome?,
                error = self.watch_dialogs(&earlier_dialogs) => return Err(error),
            };
            let status = match outcome {
                Outcome::Done(reply) => return decode(reply),
                Outcome::Failed(exception) => {
                    let message = clipped(&exception, MAX_EXCEPTION_LENGTH);
                    return Err(Error::new(Code::FUSION_ERROR, message));
                }
                Outcome::Withdrawn(status) => status,
            };

            // The operation has not run, so it is safe to send again.
            let dismissal = dialogs::try_dismiss_harmless(&self.cx).await;
            if is_retry || dismissal.dismissed.is_empty() {
                return Err(self.withdrawn_error(status, dismissal.remaining));
            }
            tracing::info!(operation = O::NAME, "retrying after closing a dialog");
            self.report_dismissed(&dismissal.dismissed);
            is_retry = true;
        }
    }

    /// Reads the open documents and the active workspace.
    pub async fn state(&self) -> Result<State> {
        self.run(GetState {}).await
    }

    /// Runs one of Fusion's text commands, and returns what it prints.
    pub async fn text_command(&self, command: impl Into<String>) -> Result<String> {
        self.run(RunTextCommand { command: command.into() }).await
    }

    /// Runs statements in EAGLE's command language. Fusion never says whether they worked.
    pub async fn eagle_command(&self, statements: &str) -> Result<String> {
        self.text_command(format!("Electron.run {statements}")).await
    }

    /// Waits for the end of something that a text command has only begun.
    ///
    /// Returns the first state that meets `condition`, or `None` if the time runs out or a dialog
    /// is in the way.
    pub async fn wait_for(
        &self,
        timeout: Duration,
        condition: impl Fn(&State) -> bool,
    ) -> Result<Option<State>> {
        let deadline = Instant::now() + timeout;
        loop {
            match self.state().await {
                Ok(state) if condition(&state) => return Ok(Some(state)),
                Ok(_) => {}
                Err(error) if is_stall(&error) => {
                    // A stall that no dialog causes will pass by itself, so the wait goes on.
                    if is_blocked_by_dialog(&error) {
                        return Ok(None);
                    }
                }
                Err(error) => return Err(error),
            }
            if Instant::now() > deadline {
                return Ok(None);
            }
            sleep(2 * POLL_INTERVAL).await;
        }
    }

    /// Waits until Fusion runs operations again, and returns its state as [`Self::wait_for`] does.
    pub async fn wait_until_idle(&self) -> Result<Option<State>> {
        let any_state = |_: &State| true;
        self.wait_for(SWITCH_TIMEOUT, any_state).await
    }

    /// Deals with the dialogs that open during an operation.
    ///
    /// This returns only if the operation has started and is held up by a question that stays open.
    async fn watch_dialogs(&self, earlier_dialogs: &[AppWindow]) -> Error {
        let mut tracker = QuestionTracker::default();
        loop {
            sleep(DIALOG_CHECK_INTERVAL).await;
            let questions = self.answer_new_dialogs(earlier_dialogs).await;
            if !tracker.has_lasting_question(&questions) {
                continue;
            }
            let status = self
                .connection
                .status()
                .await
                .or_debug("cannot read the add-in's status");
            if status.is_some_and(|status| status.running.is_some()) {
                return question_error(questions);
            }
        }
    }

    /// Answers or closes each new dialog if it can, and returns the dialogs that need a decision.
    async fn answer_new_dialogs(&self, earlier_dialogs: &[AppWindow]) -> Vec<Dialog> {
        let mut questions = Vec::new();
        for window in windows::dialogs_or_none(&self.cx).await {
            // A dialog that was open before the operation was sent was not raised by it.
            if earlier_dialogs.iter().any(|earlier| earlier.hwnd == window.hwnd) {
                continue;
            }
            let dialog = self.cx.read_dialog(&window).await;
            let is_answered = self.try_answer(&dialog).await;
            if !is_answered && dialogs::needs_answer(&dialog) {
                questions.push(dialog);
            }
        }
        questions
    }

    /// Answers an expected dialog or closes a harmless one, and says whether it did either.
    async fn try_answer(&self, dialog: &Dialog) -> bool {
        if let Some(answer) = self.dialog_answer
            && dialogs::mentions(dialog, answer.phrase)
        {
            let pressed = dialogs::press(&self.cx, dialog, answer.button).await;
            return pressed.or_warn("cannot answer an expected dialog").is_some();
        }
        let is_closing = dialogs::close_if_harmless(&self.cx, dialog).await;
        if is_closing {
            self.report_dismissed(std::slice::from_ref(dialog));
        }
        is_closing
    }

    fn report_dismissed(&self, dismissed: &[Dialog]) {
        let recovery = AutoRecovery {
            action: "dismiss_blocking_dialogs",
            dismissed: dismissed.iter().map(|dialog| dialog.title.as_str()).collect(),
        };
        self.cx.add_reply_field("_autoRecovery", recovery);
    }

    /// Explains why an operation could not start.
    fn withdrawn_error(&self, status: Status, open_dialogs: Vec<Dialog>) -> Error {
        // If an earlier operation is still running and no dialog holds it up, Fusion is only busy.
        if status.running.is_some() && open_dialogs.is_empty() {
            return busy_error(activity::busy_with(&self.cx.host, status, Some(&self.activity)));
        }
        stall_error(open_dialogs)
    }
}

/// Finds the add-in. If Fusion is running another version of it, this installs the bridge's version
/// and fails.
async fn connect(cx: &Cx) -> Result<Connection> {
    let connection = Connection::require(cx).await?;
    if connection.is_up_to_date() {
        return Ok(connection);
    }
    install::ensure_installed(cx).await?;
    let message = "Fusion is running an older add-in. The new one is installed.";
    Err(Error::new(Code::FUSION_ADDIN_OUTDATED, message)
        .hint("The owner restarts Fusion, or stops and runs AdomBridge under Utilities > Add-Ins."))
}

async fn take_turn(cx: &Cx, max_wait: Duration) -> Result<OwnedMutexGuard<()>> {
    let lock = cx.host.state::<TurnLock>().0.clone();
    let turn = timeout(max_wait, lock.lock_owned()).await;
    turn.map_err(|_| {
        // This call never reached the add-in, so it has no status to go by.
        let unknown_status = Status::default();
        let own_activity = None;
        busy_error(activity::busy_with(&cx.host, unknown_status, own_activity))
    })
}

fn decode<T: DeserializeOwned>(reply: Value) -> Result<T> {
    serde_json::from_value(reply).map_err(|cause| {
        Error::new(Code::FUSION_ERROR, format!("The add-in's answer could not be read: {cause}."))
    })
}

fn busy_error(busy_with: Option<BusyReport>) -> Error {
    Error::new(Code::MAIN_THREAD_BUSY, "Fusion is busy with another call. This one did not start.")
        .with_all(busy_with)
        .hint("Wait until fusion_addin_status is no longer busy. Dismiss and kill nothing.")
}

fn question_error(questions: Vec<Dialog>) -> Error {
    Error::new(Code::FUSION_DIALOG_OPEN, "Fusion has started on it, and is asking something.")
        .with("dialogs", questions)
        .hint(
            "Answer with fusion_send_key or fusion_click_fusion, and Fusion finishes that step. \
             This call has ended, so check what is left to do: an export must be asked for again.",
        )
}

fn stall_error(open_dialogs: Vec<Dialog>) -> Error {
    let message =
        "Fusion's main thread is not taking work. The step that was asked for did not start.";
    let hint = if open_dialogs.is_empty() {
        "It may be computing, or showing a dialog inside its window. fusion_screenshot_fusion \
         shows which."
    } else {
        "Read the dialogs, answer with fusion_send_key or fusion_click_fusion, and call again."
    };
    Error::new(Code::FUSION_ADDIN_NOT_RESPONDING, message)
        .with(STALLED_FIELD, true)
        .with("dialogs", open_dialogs)
        .hint(hint)
}

/// Says whether an error reports a stall, in which Fusion's main thread started no operation.
pub fn is_stall(error: &Error) -> bool {
    error.fields.contains_key(STALLED_FIELD)
}

/// Says whether a stall's error lists a dialog that will not close by itself.
fn is_blocked_by_dialog(stall: &Error) -> bool {
    let Some(Value::Array(open_dialogs)) = stall.fields.get("dialogs") else {
        return false;
    };
    // A dialog that is "working" only shows progress.
    open_dialogs.iter().any(|dialog| dialog["working"] != true)
}
