//! `janitor`, which shows or prunes this machine's screenshot cache.

use adom_os::Home;
use adom_protocol::{Reply, Result, VerbSpec};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::local_verb::{LocalCall, LocalVerb};
use crate::files::janitor::{self, FolderUsage, Policy, Removed};

pub const JANITOR: LocalVerb = LocalVerb { names: &["janitor"], spec, run };

fn spec() -> VerbSpec {
    VerbSpec::new("screen", "janitor", "Show this machine's screenshot cache, or prune it now.")
        .typed::<Args, CacheReport>()
        .notes("Any call prunes it once a day, so there is no need to.")
        .example(r#"{"sub":"run"}"#)
}

#[derive(Deserialize, JsonSchema)]
struct Args {
    /// `run` prunes the cache now. Default status.
    sub: Option<Action>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Action {
    Status,
    Run,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct CacheReport {
    /// What `run` removed.
    #[serde(skip_serializing_if = "Option::is_none")]
    removed: Option<Removed>,
    /// The cache's folders, and how much each holds.
    dirs: Vec<FolderUsage>,
    /// The limits that the cache is kept within.
    policy: Policy,
    /// When the cache was last pruned, in UTC.
    last_sweep: Option<String>,
}

fn run(call: &LocalCall<'_>) -> Result<Reply> {
    let args: Args = call.args()?;
    let home = &call.request.home;
    let policy = Policy::from_env()?;

    let removed = match args.sub {
        Some(Action::Run) => Some(janitor::sweep(home, &policy)?),
        Some(Action::Status) | None => None,
    };
    let last_sweep = last_sweep_text(home);
    let dirs = janitor::usage(home);
    Ok(Reply::of(CacheReport { removed, dirs, policy, last_sweep }))
}

fn last_sweep_text(home: &Home) -> Option<String> {
    let time = janitor::last_sweep(home)?;
    let timestamp = jiff::Timestamp::try_from(time).ok()?;
    Some(format!("{timestamp:.0}"))
}
