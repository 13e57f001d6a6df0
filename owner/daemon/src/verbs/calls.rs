//! Earlier calls: their results, stopping them, and the record of them.

use std::time::Duration;

use adom_protocol::{CallId, Code, Error, Fields, Reply, Result, VerbSpec};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::call::outcome_unknown;
use crate::journal::Filter;
use crate::{Activity, Cx, Plan, Principal, Verb};

const MAX_ACTIVITY: u32 = 500;

pub fn verbs() -> Vec<Verb> {
    let spec = |name, summary| VerbSpec::new("system", name, summary);
    vec![
        Verb::planned(
            spec("get_deferred_result", "Wait for an earlier call, and give its reply.")
                .notes("For a callId from a reply that said stillRunning, approval_pending or link_lost, or from activity_list.")
                .example(r#"{"callId":"6f1c0a52d9b7e4830c11"}"#),
            plan_wait,
            get_deferred_result,
        )
        .quiet(),
        Verb::new(spec("call_cancel", "Stop a call that is running or awaits the owner.").example(r#"{"callId":"6f1c0a52d9b7e4830c11"}"#), call_cancel)
            .works_paused(),
        Verb::new(spec("activity_list", "List the recent calls that came through your relay.").example(r#"{"text":"shell","limit":5}"#), activity_list)
            .quiet(),
    ]
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Earlier {
    /// From the earlier reply.
    #[schemars(extend("aliases" = ["requestId", "id"]))]
    call_id: CallId,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Wait {
    #[serde(flatten)]
    earlier: Earlier,
    /// Default 25. 0 only looks.
    wait_seconds: Option<f64>,
}

/// The earlier call's own reply.
#[derive(Serialize, JsonSchema)]
#[serde(transparent)]
struct Replayed(#[schemars(with = "Fields")] Reply);

fn plan_wait(wait: Wait, plan: &mut Plan<'_>) -> Result<(CallId, Duration)> {
    let patience = Duration::from_secs_f64(wait.wait_seconds.unwrap_or(25.0).clamp(0.0, 86_400.0));
    plan.timeout(patience + Duration::from_secs(5));
    Ok((wait.earlier.call_id, patience))
}

async fn get_deferred_result(cx: Cx, (id, patience): (CallId, Duration)) -> Result<Replayed> {
    let live = cx.daemon().calls.find(cx.principal(), &id).filter(|_| id != *cx.id());
    if live
        .as_ref()
        .is_some_and(|live| live.moves_files() && !live.is_finished())
    {
        return Err(Error::new(
            Code::CLI_REQUIRED,
            "That call moves files, which cannot be fetched this way.",
        )
        .hint("Repeat the call."));
    }
    if let Some(live) = live.filter(|live| !live.moves_files()) {
        let _watching = live.watch_for_reply();
        return tokio::select! {
            biased;
            reply = live.reply() => Ok(Replayed(reply)),
            // The wait counts as the caller's presence, so it ends when they leave.
            () = async { cx.live().watched().await; cx.live().abandoned(Duration::ZERO).await } => Err(live.unfinished()),
            () = tokio::time::sleep(patience) => Err(live.unfinished()),
            _ = cx.stopped() => Err(live.unfinished()),
        };
    }
    match cx.daemon().journal.recall(cx.principal(), &id)? {
        Some(known) => match known.reply {
            Some(reply) => Ok(Replayed(reply)),
            None if known.changes && known.may_have_run => Err(outcome_unknown()),
            None => Err(Error::new(
                Code::NOT_FOUND,
                "That call changed nothing, so its reply was not kept.",
            )
            .hint("Repeat it.")),
        },
        None => {
            Err(Error::new(Code::NOT_FOUND, "This desktop knows no call of yours with that id."))
        }
    }
}

#[derive(Serialize, JsonSchema)]
struct Cancelled {
    /// False when it had already ended.
    cancelled: bool,
}

async fn call_cancel(cx: Cx, Earlier { call_id }: Earlier) -> Result<Cancelled> {
    let Some(live) = cx
        .daemon()
        .calls
        .find(cx.principal(), &call_id)
        .filter(|_| call_id != *cx.id())
    else {
        let known = cx.daemon().journal.recall(cx.principal(), &call_id)?;
        return known.map(|_| Cancelled { cancelled: false }).ok_or_else(|| {
            Error::new(Code::NOT_FOUND, "This desktop knows no call of yours with that id.")
        });
    };
    let prompt = live.line.prompt.borrow().clone();
    let why = Error::new(Code::CANCELLED, "The call was cancelled.");
    live.stop(why.clone());
    let cancelled = live.reply().await.error_code == Some(Code::CANCELLED);
    if !cx
        .daemon()
        .calls
        .any(|twin| !twin.is_finished() && *twin.line.prompt.borrow() == prompt)
    {
        cx.daemon()
            .gate
            .prompts
            .withdraw(|each| Some(&each.id) == prompt.as_ref(), &why);
    }
    Ok(Cancelled { cancelled })
}

#[derive(Deserialize, JsonSchema)]
struct Search {
    /// Only calls whose caller, verb, reason, detail or outcome holds this.
    #[schemars(extend("aliases" = ["verb", "filter"]))]
    text: Option<String>,
    /// Default 20, at most 500.
    limit: Option<u32>,
}

#[derive(Serialize, JsonSchema)]
struct Recent {
    /// Newest first.
    activity: Vec<Activity>,
    /// There are older ones.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    truncated: bool,
}

async fn activity_list(cx: Cx, search: Search) -> Result<Recent> {
    let limit = search.limit.unwrap_or(20).min(MAX_ACTIVITY);
    let principal = Some(cx.principal()).filter(|principal| *principal != Principal::Owner);
    let filter = Filter { principal, text: search.text.unwrap_or_default(), ..Filter::default() };
    let mut activity = cx
        .blocking(move |cx| cx.daemon().journal.activity(&filter, limit + 1))
        .await?;
    let truncated = activity.len() > limit as usize;
    activity.truncate(limit as usize);
    activity
        .iter_mut()
        .for_each(|call| call.detail = adom_protocol::text::clipped(&call.detail, 200));
    Ok(Recent { activity, truncated })
}
