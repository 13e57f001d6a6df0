//! `fusion_start` installs the add-in, starts Fusion, and waits until it can run operations.

use std::time::Duration;

use adom_bridge_sdk::windows::{Dialog, POLL_INTERVAL};
use adom_bridge_sdk::{Code, Cx, Drive, Error, Nothing, Result, Verb};
use adom_log::LogError;
use schemars::JsonSchema;
use serde::Serialize;
use tokio::process::Child;
use tokio::sync::Mutex;
use tokio::time::{Instant, sleep};

use crate::addin::connection::is_fusion_running;
use crate::addin::{Fusion, heartbeat, install};
use crate::application::dialogs::{self, QuestionTracker};
use crate::application::recovery::{self, Relocation};
use crate::application::{installation, process, windows};
use crate::verbs::spec::spec;

/// How long after the main window appears the add-in may take to load.
const ADDIN_LOAD_TIMEOUT: Duration = Duration::from_secs(120);

/// The lock that a call holds while it starts Fusion, so that two calls do not start Fusion twice.
static START_LOCK: Mutex<()> = Mutex::const_new(());

pub fn verb() -> Verb {
    let summary = "Start Fusion with the bridge's add-in, unless it is running, and wait until it \
                   takes work.";
    let spec = spec("fusion_start", summary)
        .notes(
            "A cold start takes minutes. Crash recovery files are first moved to \
             ~/.adom/recovery/fusion.",
        )
        .changes()
        .drive(Drive::Foreground)
        .timeout(420);
    Verb::new(spec, run)
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Started {
    /// Whether the add-in takes work.
    addin_ready: bool,
    /// Whether Fusion was running before the call.
    already_running: bool,
    /// Whether a harmless dialog, such as the design picker, was closed.
    picker_dismissed: bool,
    /// Fusion's version.
    version: String,
    #[serde(flatten)]
    recovery: Relocation,
}

/// What is known about a start that has not finished.
#[derive(Default)]
struct Startup {
    /// The process that this call started, if it started one.
    launcher: Option<Child>,
    /// Whether Fusion started before the add-in was installed, and so will not load it.
    predates_addin: bool,
    main_window_since: Option<Instant>,
    /// The dialogs that were waiting for an answer at the previous check.
    questions: QuestionTracker,
}

async fn run(cx: Cx, _: Nothing) -> Result<Started> {
    let program = installation::require(&cx).await?;
    let _lock = START_LOCK.lock().await;
    let already_running = is_fusion_running(&cx).await;
    let predates_addin = already_running && !install::is_installed();
    install::ensure_installed(&cx).await?;

    let mut startup = Startup { predates_addin, ..Startup::default() };
    let mut recovery = Relocation::default();
    if !already_running {
        recovery = recovery::relocate_all()?;
        startup.launcher = Some(process::launch(&program)?);
    }

    let mut picker_dismissed = false;
    loop {
        let dismissal = dialogs::try_dismiss_harmless(&cx).await;
        picker_dismissed |= !dismissal.dismissed.is_empty();

        let heartbeat = heartbeat::check(&cx).await.or_debug("the add-in does not answer yet");
        let has_addin = heartbeat.is_some();
        if let Some(state) = heartbeat.and_then(|heartbeat| heartbeat.state)
            && state.startup_complete
        {
            require_current_addin(&cx).await?;
            let version = state.version;
            return Ok(Started {
                addin_ready: true,
                already_running,
                picker_dismissed,
                version,
                recovery,
            });
        }

        startup.note_main_window(&cx).await;
        // Even a failed start tells the caller where the recovery files were moved.
        let with_recovery = |error: Error| error.with_all(&recovery);
        startup
            .check_not_blocked_or_ended(dismissal.remaining)
            .map_err(with_recovery)?;
        if !has_addin {
            startup.check_addin_may_still_load().map_err(with_recovery)?;
        }
        sleep(3 * POLL_INTERVAL).await;
    }
}

/// Fails if the add-in is an older version. [`Fusion::acquire`] makes that check.
///
/// It does not fail if another call is using Fusion.
async fn require_current_addin(cx: &Cx) -> Result<()> {
    match Fusion::acquire(cx).await {
        Ok(_) => Ok(()),
        Err(error) if error.code == Code::MAIN_THREAD_BUSY => Ok(()),
        Err(error) => Err(error),
    }
}

impl Startup {
    async fn note_main_window(&mut self, cx: &Cx) {
        let has_main_window = windows::has_main(cx).await;
        if has_main_window && self.main_window_since.is_none() {
            self.main_window_since = Some(Instant::now());
        }
    }

    /// Fails if Fusion is waiting for an answer, or has ended.
    fn check_not_blocked_or_ended(&mut self, mut open_dialogs: Vec<Dialog>) -> Result<()> {
        open_dialogs.retain(dialogs::needs_answer);
        if self.questions.has_lasting_question(&open_dialogs) {
            let message = "Fusion is asking something as it starts.";
            return Err(Error::new(Code::FUSION_DIALOG_OPEN, message)
                .with("dialogs", open_dialogs)
                .hint("A sign-in is the owner's to do. Then call again."));
        }

        let Some(launcher) = &mut self.launcher else { return Ok(()) };
        let exit_status = launcher
            .try_wait()
            .or_warn("cannot check Fusion's launcher")
            .flatten();
        // A launcher may hand over to Fusion and end, so only a failure means that Fusion has
        // ended.
        if exit_status.is_some_and(|status| !status.success()) {
            return Err(Error::new(Code::LAUNCH_FAILED, "Fusion ended as it started."));
        }
        Ok(())
    }

    fn check_addin_may_still_load(&self) -> Result<()> {
        let is_overdue = self
            .main_window_since
            .is_some_and(|since| since.elapsed() > ADDIN_LOAD_TIMEOUT);
        if is_overdue || self.predates_addin {
            let message = "The add-in is installed, but Fusion has not loaded it.";
            return Err(Error::new(Code::FUSION_ADDIN_NOT_RESPONDING, message)
                .hint("The owner runs AdomBridge under Utilities > Add-Ins, or restarts Fusion."));
        }
        Ok(())
    }
}
