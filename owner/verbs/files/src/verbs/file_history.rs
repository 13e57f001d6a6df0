//! `file_history` lists the changes that the agent's calls have made to files.

use adom_daemon::files::{self, Episode};
use adom_daemon::{Cx, Verb};
use adom_protocol::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::spec::file_verb;

const DEFAULT_LIMIT: u32 = 20;
const MAX_LIMIT: u32 = 500;

pub fn verb() -> Verb {
    let summary = "List the changes that your file verbs have made, one entry for each call.";
    let spec = file_verb("file_history", summary).example(r#"{"path":"~/Downloads"}"#);
    Verb::new(spec, run)
}

#[derive(Deserialize, JsonSchema)]
struct Args {
    /// List only the changes at or under this path.
    path: Option<String>,
    /// The most calls to list. Default 20, at most 500.
    limit: Option<u32>,
}

#[derive(Serialize, JsonSchema)]
struct Reply {
    /// The calls that changed files, newest first.
    changes: Vec<Episode>,
    /// Whether older calls were left out.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    truncated: bool,
}

async fn run(cx: Cx, args: Args) -> Result<Reply> {
    cx.blocking(move |cx| {
        let under = match &args.path {
            Some(path) => Some(files::resolve(&files::expand(path)?)?),
            None => None,
        };
        let limit = args.limit.unwrap_or(DEFAULT_LIMIT).min(MAX_LIMIT);

        // Asking for one more than the limit shows whether there are older ones.
        let mut changes = cx.files()?.history(under.as_deref(), limit + 1)?;
        let truncated = changes.len() > limit as usize;
        changes.truncate(limit as usize);
        Ok(Reply { changes, truncated })
    })
    .await
}
