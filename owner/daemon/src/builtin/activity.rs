//! The verb by which an agent reads its own part of the activity log.

use adom_owner_api::Activity;
use adom_protocol::text::clipped;
use adom_protocol::{Result, VerbSpec};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::verb::{Cx, Verb};

const DEFAULT_LIMIT: u32 = 20;
const MAX_LIMIT: u32 = 500;
const MAX_DETAIL_BYTES: usize = 200;

/// Declares `activity_list`.
pub fn verb() -> Verb {
    let summary = "List the recent calls that came through your relay.";
    let spec =
        VerbSpec::new("system", "activity_list", summary).example(r#"{"text":"shell","limit":5}"#);
    Verb::new(spec, activity_list).quiet()
}

#[derive(Deserialize, JsonSchema)]
struct ListArgs {
    /// List only the calls whose caller, verb, reason, detail or outcome holds this.
    #[schemars(extend("aliases" = ["verb", "filter"]))]
    text: Option<String>,
    /// The most calls to list. Default 20, at most 500.
    limit: Option<u32>,
}

#[derive(Serialize, JsonSchema)]
struct RecentCalls {
    /// The calls, newest first.
    activity: Vec<Activity>,
    /// Older calls were left out.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    truncated: bool,
}

async fn activity_list(cx: Cx, args: ListArgs) -> Result<RecentCalls> {
    let limit = args.limit.unwrap_or(DEFAULT_LIMIT).min(MAX_LIMIT);
    let text = args.text.unwrap_or_default();
    // The owner sees every call, and anyone else only their own.
    let only_calls_of = cx.principal().visible_records();
    // Asking for one more than the limit shows whether there are older calls.
    let mut activity = cx
        .blocking(move |cx| cx.services().journal.recent_activity(only_calls_of, text, limit + 1))
        .await?;

    let truncated = activity.len() > limit as usize;
    activity.truncate(limit as usize);
    for call in &mut activity {
        call.detail = clipped(&call.detail, MAX_DETAIL_BYTES);
    }
    Ok(RecentCalls { activity, truncated })
}
