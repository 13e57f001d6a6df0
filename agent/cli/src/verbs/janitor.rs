use adom_protocol::{Result, VerbSpec};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Local, typed};
use crate::files::janitor::{self, Folder, Policy, Removed};
use crate::invocation::Request;

pub(super) const VERB: Local = Local {
    names: &["janitor"],
    spec: || {
        VerbSpec::new("screen", "janitor", "Show this machine's screenshot cache, or prune it now.")
            .typed::<Args, Cache>()
            .notes("Any call prunes it once a day, so there is no need to.")
            .example(r#"{"sub":"run"}"#)
    },
    run: |request, spec| typed(request, spec, run),
};

#[derive(Deserialize, JsonSchema)]
struct Args {
    /// Default status.
    sub: Option<Action>,
}

#[derive(PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Action {
    Status,
    Run,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Cache {
    #[serde(skip_serializing_if = "Option::is_none")]
    removed: Option<Removed>,
    dirs: Vec<Folder>,
    policy: Policy,
    last_sweep: Option<String>,
}

fn run(request: &Request, args: Args) -> Result<Cache> {
    let (home, policy) = (&request.home, Policy::from_env()?);
    let removed = (args.sub == Some(Action::Run))
        .then(|| janitor::sweep(home, &policy))
        .transpose()?;
    let last_sweep =
        janitor::last_sweep(home).and_then(|time| jiff::Timestamp::try_from(time).ok());
    Ok(Cache {
        removed,
        dirs: janitor::folders(home),
        policy,
        last_sweep: last_sweep.map(|time| format!("{time:.0}")),
    })
}
