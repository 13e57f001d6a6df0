//! Updating the daemon itself.

use adom_protocol::args::Nothing;
use adom_protocol::{Class, Code, Error, Result, VERSION, VerbSpec};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::front::wire::Role;
use crate::update::{Mode, Stage};
use crate::{Cx, Verb};

pub fn verbs() -> Vec<Verb> {
    let spec = |name, summary| VerbSpec::new("update", name, summary);
    vec![
        Verb::new(spec("update_status", "Show the daemon's version, and any newer one."), status).quiet(),
        Verb::new(spec("update_check", "Read the owner's feed now, and start to fetch a newer release.").timeout(60), check)
            .unlogged(),
        Verb::new(
            spec("apply_update", "Install the fetched release, and restart the daemon.")
                .notes("The link drops for a few seconds. If the release does not start, the old one returns, and update_status says why.")
                .example(r#"{"reason":"The new version has a verb that I need."}"#)
                .class(Class::Execute)
                .changes()
                .timeout(60),
            apply,
        ),
        Verb::new(spec("request_update_approval", "Offer the owner the fetched release, in their window.").timeout(60), offer),
        Verb::new(
            spec("update_set_mode", "Choose whether releases install by themselves.")
                .example(r#"{"mode":"auto","reason":"Nobody attends this machine."}"#)
                .class(Class::Execute)
                .changes(),
            set_mode,
        ),
    ]
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Status {
    current_version: &'static str,
    /// At the last check.
    latest_version: Option<String>,
    update_available: bool,
    /// It is fetched and verified.
    update_ready: bool,
    state: Stage,
    busy: bool,
    update_mode: Mode,
    #[serde(skip_serializing_if = "Option::is_none")]
    last_error: Option<String>,
}

fn report(cx: &Cx, own_calls: usize) -> Status {
    let progress = cx.daemon().update_progress();
    Status {
        current_version: VERSION,
        latest_version: progress.latest_version(),
        update_available: progress.is_available(),
        update_ready: progress.stage == Stage::Ready,
        state: progress.stage,
        busy: cx.daemon().is_busy(own_calls),
        update_mode: cx.daemon().config.last_good().preferences.update_mode,
        last_error: progress.trouble,
    }
}

async fn status(cx: Cx, _: Nothing) -> Result<Status> {
    Ok(report(&cx, 0))
}

async fn check(cx: Cx, _: Nothing) -> Result<Status> {
    cx.daemon().check_for_update().await.map(|()| report(&cx, 0))
}

/// Gives the version that is staged, or starts to fetch one and fails.
async fn staged(cx: &Cx) -> Result<Option<String>> {
    if cx.daemon().update_progress().stage != Stage::Ready {
        cx.daemon().check_for_update().await?;
    }
    let status = report(cx, 1);
    let refusal = match status {
        Status { update_ready: true, latest_version, .. } => return Ok(latest_version),
        Status { update_available: true, .. } => {
            Error::new(Code::UPDATE_NOT_READY, "It is being fetched.")
                .hint("Call again when update_status says updateReady.")
        }
        _ => Error::new(Code::NO_UPDATE, "The feed has no newer release."),
    };
    Err(refusal.with_all(status))
}

#[derive(Serialize, JsonSchema)]
struct Applying {
    applying: bool,
    version: Option<String>,
}

async fn apply(cx: Cx, _: Nothing) -> Result<Applying> {
    let version = staged(&cx).await?;
    cx.daemon().commit_to_update(1)?;
    super::app::quit_after_reply(cx);
    Ok(Applying { applying: true, version })
}

#[derive(Serialize, JsonSchema)]
struct Offered {
    version: Option<String>,
}

async fn offer(cx: Cx, _: Nothing) -> Result<Offered> {
    let version = staged(&cx).await?;
    cx.daemon().offer_update(true);
    cx.daemon()
        .summon(Role::Main)?
        .shown()
        .await
        .map(|()| Offered { version })
}

#[derive(Deserialize, JsonSchema)]
struct Choice {
    /// auto installs when agents are idle; prompt offers it to the owner; off does not look.
    mode: Mode,
}

async fn set_mode(cx: Cx, Choice { mode }: Choice) -> Result<Status> {
    cx.blocking(move |cx| {
        cx.daemon()
            .config
            .edit(|config| Ok(std::mem::replace(&mut config.preferences.update_mode, mode)))?;
        Ok(report(cx, 1))
    })
    .await
}
