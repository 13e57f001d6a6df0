//! `desktop_watch_files` waits until a file has arrived in a folder.

use std::time::{Duration, Instant};

use adom_daemon::{Cx, Plan, Verb};
use adom_protocol::Result;
use schemars::JsonSchema;
use serde::Serialize;

use crate::arrivals::{FoundFile, Wait, WaitArgs};
use crate::spec::file_verb;

/// How long the call may go on after its wait has ended.
const REPLY_TIME: Duration = Duration::from_secs(5);
/// The timeout that `help` shows. Each call's plan sets its own, from `timeoutMs`.
const DECLARED_TIMEOUT_SECONDS: u64 = 60;

pub fn verb() -> Verb {
    let spec = file_verb("desktop_watch_files", "Wait until a matching file has arrived whole.")
        .notes(
            "Without `since`, only a file that is new or changed after the call counts. Take the \
             time before you start a download, and pass it.",
        )
        .example(r#"{"path":"~/Downloads","glob":"ul_*.zip","timeoutMs":60000}"#)
        .timeout(DECLARED_TIMEOUT_SECONDS);
    Verb::planned(spec, plan, run)
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Reply {
    /// The newest file that has arrived whole.
    file: Option<FoundFile>,
    /// How long the wait took.
    elapsed_ms: u64,
}

fn plan(args: WaitArgs, plan: &mut Plan<'_>) -> Result<Wait> {
    args.plan(plan, REPLY_TIME)
}

async fn run(cx: Cx, wait: Wait) -> Result<Reply> {
    let started = Instant::now();
    let new_files = wait.run(&cx).await?;
    let file = new_files.into_iter().find(|file| !file.unfinished);
    Ok(Reply { file, elapsed_ms: started.elapsed().as_millis() as u64 })
}
