//! `timeouts`, which lists how long each verb may run by default.

use std::collections::BTreeMap;

use adom_protocol::args::Nothing;
use adom_protocol::{Reply, Result, VerbSpec};
use schemars::JsonSchema;
use serde::Serialize;

use crate::verbs::local_verb::{LocalCall, LocalVerb};

pub const TIMEOUTS: LocalVerb = LocalVerb { names: &["timeouts"], spec, run };

fn spec() -> VerbSpec {
    VerbSpec::new("system", "timeouts", "List each verb's default timeout.")
        .typed::<Nothing, Timeouts>()
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Timeouts {
    /// The timeout of every verb that is not in `verbs`.
    default_seconds: u64,
    /// The other timeouts, in seconds. A transfer's counts only time without progress.
    verbs: BTreeMap<String, u64>,
    /// The verb to call when a reply says stillRunning.
    status_verb: &'static str,
}

fn run(call: &LocalCall<'_>) -> Result<Reply> {
    let Nothing {} = call.args()?;
    let default_seconds = VerbSpec::DEFAULT_TIMEOUT_SECONDS;
    let verbs = call
        .catalog
        .verbs()
        .filter(|spec| spec.timeout_seconds != default_seconds)
        .map(|spec| (spec.name.clone(), spec.timeout_seconds))
        .collect();
    Ok(Reply::of(Timeouts { default_seconds, verbs, status_verb: "get_deferred_result" }))
}
