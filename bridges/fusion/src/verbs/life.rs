//! Starting and closing Fusion, and saying how it is.

use std::time::Duration;

use adom_bridge_sdk::windows::{Dialog, POLL_INTERVAL};
use adom_bridge_sdk::{Class, Code, Cx, Drive, Error, Nothing, Result, Verb};
use schemars::JsonSchema;
use serde::Serialize;
use tokio::time::{Instant, sleep};

use super::documents::{CloseAll, close_all_in};
use super::{aps, spec};
use crate::addin::{self, Busy, Fusion, Link, Operation, Outcome, State, install};
use crate::recovery::{self, Moved};
use crate::{application, dialogs};

/// How long an idle Fusion may take to show that it is.
const PULSE: Duration = Duration::from_secs(3);
/// How long after its main window the add-in may come.
const LOADING_ADDINS: Duration = Duration::from_secs(120);

/// What the add-in uses of the API.
const API: &str = "core.Application: activeDocument activeViewport data documents executeTextCommand fireCustomEvent importManager isOffLine isStartupComplete
core.Data: activeHub activeProject dataProjects findFileById
core.DataFile: deleteMe fileExtension parentFolder parentProject versionNumber
core.DataFiles: asArray
core.DataFolders: add asArray itemByName
core.DataProjects: asArray
core.Document: activate close dataFile isActive isModified isSaved products save saveAs
core.ImportManager: createFusionArchiveImportOptions createIGESImportOptions createSATImportOptions createSMTImportOptions createSTEPImportOptions importToNewDocument
core.Viewport: camera fit goHome refresh saveAsImageFile
fusion.ExportManager: createC3MFExportOptions createFusionArchiveExportOptions createIGESExportOptions createOBJExportOptions createSATExportOptions createSMTExportOptions createSTEPExportOptions createSTLExportOptions createUSDExportOptions execute
fusion.MeshBodies: add";

static STARTING: tokio::sync::Mutex<()> = tokio::sync::Mutex::const_new(());

pub fn verbs() -> Vec<Verb> {
    vec![
        Verb::new(
            spec("start", "Start Fusion with the bridge's add-in, unless it is running, and wait until it takes work.")
                .notes("A cold start takes minutes. Crash recovery files are first moved to ~/.adom/recovery/fusion.")
                .changes()
                .drive(Drive::Foreground)
                .timeout(420),
            start,
        ),
        Verb::new(spec("close", "Close Fusion. Unsaved work is kept, unless the call says what to do with it.").changes().drive(Drive::Foreground).timeout(300), close),
        Verb::new(spec("readiness", "Say whether Fusion, the add-in and Autodesk's cloud are ready, and what to do if not.").class(Class::Observe), readiness),
        Verb::new(spec("addin_status", "Say whether the add-in is idle, busy or held up. It answers while Fusion cannot.").class(Class::Observe), |cx, _: Nothing| async move { pulse(&cx).await.map(|(pulse, _)| pulse) }),
        Verb::new(spec("get_app_state", "Give Fusion's version, active workspace and document, or say that it is busy or closed."), app_state),
        Verb::new(spec("self_check", "Try the add-in against this Fusion, by reading only."), self_check),
    ]
}

#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Pulse {
    busy: bool,
    #[serde(flatten)]
    with: Option<Busy>,
    /// It runs nothing of ours and takes nothing, or a dialog holds it up.
    main_thread_stalled: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    dialogs: Vec<Dialog>,
}

/// Also gives Fusion's state, if it is free to tell.
async fn pulse(cx: &Cx) -> Result<(Pulse, Option<State>)> {
    let link = Link::find(&cx.host);
    let link = match (link, application::is_running(cx).await) {
        (Some(link), _) => link,
        (None, true) => {
            return Err(Error::new(
                addin::NOT_RESPONDING,
                "Fusion is running, but has not loaded the add-in.",
            )
            .hint("fusion_start installs it, and says what remains."));
        }
        (None, false) => return Err(application::not_running()),
    };
    let status = link.status().await?;
    let (is_running, mut state) = (status.running.is_some(), None);
    let mut main_thread_stalled = false;
    if !is_running {
        match link.submit(&Operation::State, PULSE).await? {
            Outcome::Done(answer) => state = serde_json::from_value(answer).ok(),
            Outcome::Withdrawn(status) => main_thread_stalled = status.running.is_none(),
            Outcome::Failed(_) => {}
        }
    }
    let dialogs = if state.is_none() {
        dialogs::read_all(cx).await.unwrap_or_default()
    } else {
        Vec::new()
    };
    main_thread_stalled |= is_running
        && dialogs
            .iter()
            .any(|dialog| !dialog.working && !dialog.buttons.is_empty());
    let with = addin::busy_with(&cx.host, status, None);
    Ok((Pulse { busy: with.is_some(), with, main_thread_stalled, dialogs }, state))
}

#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct AppState {
    running: bool,
    #[serde(flatten)]
    pulse: Option<Pulse>,
    #[serde(flatten)]
    told: Option<Told>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Told {
    version: String,
    offline: bool,
    active_workspace: String,
    active_document: Option<String>,
    open_documents: usize,
}

async fn app_state(cx: Cx, _: Nothing) -> Result<AppState> {
    application::require(&cx).await?;
    if !application::is_running(&cx).await {
        return Ok(AppState::default());
    }
    let (pulse, state) = pulse(&cx).await?;
    let told = state.map(|state| Told {
        active_document: state.active().ok().map(|document| document.name.clone()),
        open_documents: state.documents.len(),
        version: state.version,
        offline: state.offline,
        active_workspace: state.workspace.name,
    });
    Ok(AppState { running: true, pulse: Some(pulse), told })
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Readiness {
    ready: bool,
    installed: bool,
    running: bool,
    addin_installed: bool,
    addin_connected: bool,
    aps: aps::Status,
    #[serde(rename = "_hint", skip_serializing_if = "Option::is_none")]
    hint: Option<&'static str>,
}

async fn readiness(cx: Cx, _: Nothing) -> Result<Readiness> {
    let (installed, running, pulse) = (
        application::find(&cx).await?.is_some(),
        application::is_running(&cx).await,
        pulse(&cx).await.ok(),
    );
    let ready = pulse
        .as_ref()
        .is_some_and(|(_, state)| state.as_ref().is_some_and(|state| state.startup_complete));
    let hint = match (ready, pulse.is_some(), installed || running) {
        (true, ..) => None,
        (_, true, _) => Some("fusion_addin_status says what holds it up."),
        (.., true) => Some("fusion_start."),
        _ => Some("Fusion is not installed. Boards can still be read by `filePath`."),
    };
    Ok(Readiness {
        ready,
        installed,
        running,
        addin_installed: install::is_installed(),
        addin_connected: pulse.is_some(),
        aps: aps::status(cx, Nothing {}).await?,
        hint,
    })
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Started {
    addin_ready: bool,
    already_running: bool,
    picker_dismissed: bool,
    version: String,
    #[serde(flatten)]
    recovery: Moved,
}

async fn start(cx: Cx, _: Nothing) -> Result<Started> {
    let (program, _turn) = (application::require(&cx).await?, STARTING.lock().await);
    let (already_running, was_installed) =
        (application::is_running(&cx).await, install::is_installed());
    install::ensure(&cx).await?;
    let (recovery, mut child) = match already_running {
        true => (Moved::default(), None),
        false => (recovery::move_aside(&recovery::all())?, Some(application::launch(&program)?)),
    };
    let (mut picker_dismissed, mut shown_at, mut asked) = (false, None, Vec::new());
    loop {
        let (dismissed, mut remaining) = dialogs::dismiss_harmless(&cx).await.unwrap_or_default();
        picker_dismissed |= !dismissed.is_empty();
        let failure = match pulse(&cx).await {
            Ok((_, Some(state))) if state.startup_complete => {
                // It is refused here if it is an older one.
                Fusion::take(&cx)
                    .await
                    .map(drop)
                    .or_else(|why| if why.code == addin::BUSY { Ok(()) } else { Err(why) })?;
                return Ok(Started {
                    addin_ready: true,
                    already_running,
                    picker_dismissed,
                    version: state.version,
                    recovery,
                });
            }
            Ok(_) => None,
            Err(why) => Some(why),
        };
        remaining.retain(|dialog| !dialog.working && !dialog.buttons.is_empty());
        if dialogs::windows(&cx).await.is_ok_and(|(main, _)| main.is_some()) {
            shown_at.get_or_insert(Instant::now());
        }
        let has_failed = child.as_mut().is_some_and(|child| {
            child
                .try_wait()
                .is_ok_and(|status| status.is_some_and(|status| !status.success()))
        });
        let stuck = if remaining.iter().any(|dialog| asked.contains(&dialog.hwnd)) {
            Error::new(Code::FUSION_DIALOG_OPEN, "Fusion is asking something as it starts.")
                .with("dialogs", &remaining)
                .hint("A sign-in is the owner's to do. Then call again.")
        } else if has_failed {
            Error::new(Code::LAUNCH_FAILED, "Fusion ended as it started.")
        } else if failure.is_some()
            && (already_running && !was_installed
                || shown_at.is_some_and(|when| when.elapsed() > LOADING_ADDINS))
        {
            Error::new(
                addin::NOT_RESPONDING,
                "The add-in is installed, but Fusion has not loaded it.",
            )
            .hint("The owner runs AdomBridge under Utilities > Add-Ins, or restarts Fusion.")
        } else {
            asked = remaining.iter().map(|dialog| dialog.hwnd).collect();
            sleep(3 * POLL_INTERVAL).await;
            continue;
        };
        return Err(stuck.with_all(recovery));
    }
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Closed {
    was_running: bool,
}

async fn close(cx: Cx, args: CloseAll) -> Result<Closed> {
    if !application::is_running(&cx).await {
        return Ok(Closed { was_running: false });
    }
    // With no add-in, Fusion itself asks about unsaved work.
    if Link::find(&cx.host).is_some_and(|link| link.build == install::build()) {
        close_all_in(&Fusion::take(&cx).await?, args.save_changes).await?;
    }
    let main = dialogs::windows(&cx)
        .await?
        .0
        .ok_or_else(|| Error::new(Code::WINDOW_NOT_FOUND, "Fusion has no main window to close."))?;
    cx.ask_to_close(main.hwnd).await?;
    while application::is_running(&cx).await {
        let asking: Vec<_> = dialogs::read_all(&cx)
            .await?
            .into_iter()
            .filter(|dialog| !dialog.working && !dialog.buttons.is_empty())
            .collect();
        if !asking.is_empty() {
            return Err(Error::new(
                Code::FUSION_DIALOG_OPEN,
                "Fusion is asking something before it closes.",
            )
            .with("dialogs", asking)
            .hint("Discarding work is the owner's choice."));
        }
        sleep(2 * POLL_INTERVAL).await;
    }
    Ok(Closed { was_running: true })
}

#[derive(Serialize, JsonSchema)]
struct Tried {
    version: String,
    problems: Vec<String>,
}

async fn self_check(cx: Cx, _: Nothing) -> Result<Tried> {
    let fusion = Fusion::take(&cx).await?;
    let owners = API.lines().filter_map(|line| line.split_once(": "));
    let names = owners
        .flat_map(|(owner, members)| {
            members.split(' ').map(move |member| format!("{owner}.{member}"))
        })
        .collect();
    let (version, missing) = (
        fusion.state().await?.version,
        fusion.ask::<Vec<String>>(Operation::Missing { names }).await?,
    );
    let mut problems: Vec<_> = missing
        .into_iter()
        .map(|name| format!("its API has no {name}"))
        .collect();
    problems.extend(
        fusion
            .text("Diagnostics.RecentOperations 1")
            .await
            .err()
            .map(|why| format!("text commands fail ({})", why.message)),
    );
    problems.extend(
        fusion
            .ask::<crate::cloud::Projects>(Operation::Projects)
            .await
            .err()
            .map(|why| format!("cloud projects cannot be listed ({})", why.message)),
    );
    problems.extend(
        (!dialogs::windows(&cx).await.is_ok_and(|(main, _)| main.is_some()))
            .then(|| "its main window is not found".into()),
    );
    Ok(Tried { version, problems })
}
