use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::time::Duration;

use adom_daemon::{Cx, Plan, Verb, files};
use adom_protocol::Result;
use adom_transfer::manifest::Manifest;
use adom_transfer::path_under;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::watcher::Watcher;

/// An editor's save is several changes in quick succession, and is waited out as one.
const QUIET: Duration = Duration::from_millis(100);
const LONGEST_FLURRY: Duration = Duration::from_secs(2);

pub fn verb() -> Verb {
    let spec = crate::spec("project_changes", "Wait until a folder on the desktop changes; set_project_watch is built on this.")
        .notes("It answers with the same `state` if nothing has changed by the timeout. Ignored and private files do not count.")
        .example(r#"{"path":"~/Downloads/firmware"}"#)
        .timeout(120);
    Verb::planned(spec, plan, run).unlogged()
}

#[derive(Deserialize, JsonSchema)]
struct Args {
    path: String,
    /// From the last answer. Without it, the answer comes at once.
    state: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct State {
    /// Differs whenever a name, size or time in the folder does.
    state: String,
}

fn plan(args: Args, plan: &mut Plan<'_>) -> Result<(PathBuf, Option<String>)> {
    Ok((plan.read(&files::expand(&args.path)?)?, args.state))
}

async fn run(cx: Cx, (path, known): (PathBuf, Option<String>)) -> Result<State> {
    loop {
        let folder = path.clone();
        let (state, watcher) = cx
            .blocking(move |cx| look(cx, &folder).map_err(|error| files::about(&folder, error)))
            .await?;
        if Some(&state) != known.as_ref() {
            return Ok(State { state });
        }
        tokio::select! {
            () = watcher.changed() => watcher.settled(QUIET, LONGEST_FLURRY).await,
            _ = cx.stopped() => return Ok(State { state }),
        }
    }
}

/// Each folder is watched before it is read, so no change falls between the two.
fn look(cx: &Cx, root: &Path) -> Result<(String, Watcher)> {
    let (files, mut watcher) = (cx.files()?, Watcher::new()?);
    let (folder, walk) = files.walk(root)?;
    watcher.add(root)?;
    let (manifest, _) =
        Manifest::scan(&folder, walk.gitignore(true).with_tracked_files(root), |name| {
            watcher.add(&path_under(root, name))
        })?;
    let mut hasher = DefaultHasher::new();
    manifest.entries.hash(&mut hasher);
    Ok((format!("{:x}", hasher.finish()), watcher))
}
