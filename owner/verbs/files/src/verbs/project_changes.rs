//! `project_changes` waits until anything in a folder changes. The CLI calls it in a loop to keep
//! up the mirror that `set_project_watch` starts. A folder's *state* is a hash of its listing.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::time::Duration;

use adom_daemon::{Cx, Plan, Verb, files};
use adom_protocol::Result;
use adom_transfer::manifest::Manifest;
use adom_transfer::path_under;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::spec::file_verb;
use crate::watcher::Watcher;

/// An editor's save is several changes in quick succession. Changes this close count as one.
const QUIET_PERIOD: Duration = Duration::from_millis(100);
/// How long a folder that never goes quiet may put off the reply.
const MAX_DEBOUNCE: Duration = Duration::from_secs(2);
const TIMEOUT_SECONDS: u64 = 120;

pub fn verb() -> Verb {
    let summary = "Wait until a folder on the desktop changes; set_project_watch is built on this.";
    let spec = file_verb("project_changes", summary)
        .notes(
            "It answers with the same `state` if nothing has changed by the timeout. Ignored and \
             private files do not count.",
        )
        .example(r#"{"path":"~/Downloads/firmware"}"#)
        .timeout(TIMEOUT_SECONDS);
    // The CLI repeats this call without end, so it is kept out of the activity log.
    Verb::planned(spec, plan, run).unlogged()
}

#[derive(Deserialize, JsonSchema)]
struct Args {
    /// The folder to watch.
    path: String,
    /// The `state` of the last answer. Without it, the answer comes at once.
    state: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct Reply {
    /// A token that differs whenever a name, size or time in the folder does.
    state: String,
}

struct Job {
    root: PathBuf,
    known_state: Option<String>,
}

/// A folder's state, and a watcher that reports any change after it.
struct Snapshot {
    state: String,
    watcher: Watcher,
}

fn plan(args: Args, plan: &mut Plan<'_>) -> Result<Job> {
    let root = plan.read(&files::expand(&args.path)?)?;
    Ok(Job { root, known_state: args.state })
}

async fn run(cx: Cx, job: Job) -> Result<Reply> {
    loop {
        let root = job.root.clone();
        let Snapshot { state, watcher } = cx
            .blocking(move |cx| snapshot(cx, &root).map_err(|error| files::about(&root, error)))
            .await?;
        let is_news_to_caller = job.known_state.as_ref() != Some(&state);
        if is_news_to_caller {
            return Ok(Reply { state });
        }

        // A change may be to an ignored file, so the loop then compares the states again.
        tokio::select! {
            () = watcher.changed() => watcher.debounce(QUIET_PERIOD, MAX_DEBOUNCE).await,
            // For this verb the timeout is no failure. It means that nothing has changed.
            _ = cx.stopped() => return Ok(Reply { state }),
        }
    }
}

/// Scans `root`. Each folder is watched before it is read, so no change falls between the two.
fn snapshot(cx: &Cx, root: &Path) -> Result<Snapshot> {
    let files = cx.files()?;
    let mut watcher = Watcher::new()?;
    let (folder, walk) = files.walk(root)?;
    watcher.add(root)?;

    // The walk leaves out what `.gitignore` names, unless git tracks it.
    let honours_gitignore = true;
    let walk = walk.gitignore(honours_gitignore).with_tracked_files(root);
    let (manifest, _left_out) =
        Manifest::scan(&folder, walk, |subfolder| watcher.add(&path_under(root, subfolder)))?;

    let mut hasher = DefaultHasher::new();
    manifest.entries.hash(&mut hasher);
    Ok(Snapshot { state: format!("{:x}", hasher.finish()), watcher })
}
