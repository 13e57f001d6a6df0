//! The verbs that check for, offer and install a newer version of the daemon.
//!
//! The *feed* is the list of releases that the owner's config names. A release is *staged* once it
//! has been fetched, verified and unpacked.

use std::sync::Arc;

use adom_owner_api::UpdateMode;
use adom_owner_api::window::WindowKind;
use adom_protocol::args::Nothing;
use adom_protocol::{Class, Code, Error, Result, VERSION, VerbSpec};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::app::quit_after_reply;
use super::declare::PartsHandle;
use crate::update::{UpdateStage, Updater};
use crate::verb::{Cx, Plan, Verb};

/// The timeout of a verb that may have to read the feed.
const FEED_TIMEOUT_SECONDS: u64 = 60;

/// A call that asks whether the daemon is busy must leave itself out. If its verb goes in the
/// activity log, it is one of the calls that count as in progress.
const OWN_CALLS_IF_LOGGED: usize = 1;
/// A call whose verb stays out of the activity log is not counted, so it has nothing to leave out.
const OWN_CALLS_IF_UNLOGGED: usize = 0;

/// Declares the verbs of the `update` topic.
pub fn verbs(parts: &PartsHandle) -> Vec<Verb> {
    let spec = |name, summary| VerbSpec::new("update", name, summary);
    let status_spec = spec("update_status", "Show the daemon's version, and any newer one.");
    let check_spec =
        spec("update_check", "Read the owner's feed now, and start to fetch a newer release.")
            .timeout(FEED_TIMEOUT_SECONDS);
    let apply_spec = spec("apply_update", "Install the fetched release, and restart the daemon.")
        .notes(
            "The link drops for a few seconds. \
             If the release does not start, the old one returns, and update_status says why.",
        )
        .example(r#"{"reason":"The new version has a verb that I need."}"#)
        .class(Class::Execute)
        .changes()
        .timeout(FEED_TIMEOUT_SECONDS);
    let offer_spec =
        spec("request_update_approval", "Offer the owner the fetched release, in their window.")
            .timeout(FEED_TIMEOUT_SECONDS);
    let mode_spec = spec("update_set_mode", "Choose whether releases install by themselves.")
        .example(r#"{"mode":"auto","reason":"Nobody attends this machine."}"#)
        .class(Class::Execute)
        .changes();

    vec![
        parts.verb(status_spec, status).quiet(),
        parts.verb(check_spec, check).unlogged(),
        parts.planned(apply_spec, plan_apply, apply),
        parts.verb(offer_spec, offer),
        parts.verb(mode_spec, set_mode),
    ]
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct UpdateStatus {
    /// The version that is running.
    current_version: &'static str,
    /// The newest version at the last check.
    latest_version: Option<String>,
    /// Whether that version is newer than the running one.
    update_available: bool,
    /// Whether it has been fetched and verified.
    update_ready: bool,
    /// How far the update has got.
    state: UpdateStage,
    /// Whether a call, job or recording is in progress, which keeps an update from being applied.
    busy: bool,
    /// What the daemon does about newer releases.
    update_mode: UpdateMode,
    /// Why the last check, download or installation failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    last_error: Option<String>,
}

impl UpdateStatus {
    fn of(cx: &Cx, updater: &Updater, own_calls: usize) -> Self {
        let progress = updater.progress();
        Self {
            current_version: VERSION,
            latest_version: progress.latest_version(),
            update_available: progress.is_available(),
            update_ready: progress.stage == UpdateStage::Ready,
            state: progress.stage,
            busy: cx.services().workload.is_busy(own_calls),
            update_mode: cx.services().config.last_good().preferences.update_mode,
            last_error: progress.last_error,
        }
    }
}

async fn status(cx: Cx, updater: Arc<Updater>, _: Nothing) -> Result<UpdateStatus> {
    Ok(UpdateStatus::of(&cx, &updater, OWN_CALLS_IF_UNLOGGED))
}

async fn check(cx: Cx, updater: Arc<Updater>, _: Nothing) -> Result<UpdateStatus> {
    updater.check().await?;
    Ok(UpdateStatus::of(&cx, &updater, OWN_CALLS_IF_UNLOGGED))
}

/// Returns the version that is staged. If none is staged, it starts to fetch any newer release, and
/// fails.
async fn require_staged_version(cx: &Cx, updater: &Arc<Updater>) -> Result<Option<String>> {
    if updater.progress().stage != UpdateStage::Ready {
        updater.check().await?;
    }
    let status = UpdateStatus::of(cx, updater, OWN_CALLS_IF_LOGGED);
    if status.update_ready {
        return Ok(status.latest_version);
    }
    let error = if status.update_available {
        Error::new(Code::UPDATE_NOT_READY, "It is being fetched.")
            .hint("Call again when update_status says updateReady.")
    } else {
        Error::new(Code::NO_UPDATE, "The feed has no newer release.")
    };
    Err(error.with_all(status))
}

#[derive(Serialize, JsonSchema)]
struct Applying {
    /// Always true. The daemon restarts after this reply.
    applying: bool,
    /// The version that is being installed.
    version: Option<String>,
}

/// Keeps the owner from being asked while there is no release to apply.
fn plan_apply(args: Nothing, updater: &Updater, plan: &mut Plan<'_>) -> Result<Nothing> {
    if !plan.will_ask() {
        return Ok(args);
    }
    updater.check_is_standalone()?;
    if updater.progress().stage == UpdateStage::Ready {
        return Ok(args);
    }
    updater.check_has_feed()?;
    Err(Error::new(Code::UPDATE_NOT_READY, "No newer release has been fetched.")
        .hint("update_check fetches one. Call again when update_status says updateReady."))
}

async fn apply(cx: Cx, updater: Arc<Updater>, _: Nothing) -> Result<Applying> {
    let version = require_staged_version(&cx, &updater).await?;
    updater.commit(OWN_CALLS_IF_LOGGED)?;
    quit_after_reply(cx);
    Ok(Applying { applying: true, version })
}

#[derive(Serialize, JsonSchema)]
struct Offered {
    /// The version that the owner is offered.
    version: Option<String>,
}

async fn offer(cx: Cx, updater: Arc<Updater>, _: Nothing) -> Result<Offered> {
    let version = require_staged_version(&cx, &updater).await?;
    updater.set_offered(true);
    let window = cx.services().gui.windows.show(WindowKind::Main)?;
    window.shown().await?;
    Ok(Offered { version })
}

#[derive(Deserialize, JsonSchema)]
struct ModeArgs {
    /// auto installs when agents are idle; prompt offers it to the owner; off does not look.
    mode: UpdateMode,
}

async fn set_mode(cx: Cx, updater: Arc<Updater>, args: ModeArgs) -> Result<UpdateStatus> {
    cx.blocking(move |cx| {
        cx.services().config.edit(|config| {
            config.preferences.update_mode = args.mode;
            Ok(())
        })?;
        Ok(UpdateStatus::of(cx, &updater, OWN_CALLS_IF_LOGGED))
    })
    .await
}
