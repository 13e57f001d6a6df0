//! Files that arrive in one folder, such as downloads: listing them, waiting for them and fetching them.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use adom_daemon::{Cx, Plan, Verb, files};
use adom_os::path_text;
use adom_protocol::{Code, Error, Result, Transfer};
use adom_transfer::walk::Next;
use adom_transfer::{Exclusions, Names, Report, path_under};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tokio::time::{sleep, timeout};
use wildmatch::WildMatch;

use crate::pull_file::{self, Source};
use crate::times::{Moment, Spelt};
use crate::watcher::Watcher;

/// What browsers and download tools call a file until it is whole.
const UNFINISHED_ENDINGS: [&str; 7] =
    [".crdownload", ".part", ".partial", ".download", ".opdownload", ".aria2", ".tmp"];
/// A file counts as whole once it has been closed and unchanged for this long.
const SETTLE: Duration = Duration::from_millis(300);
const MAX_WAIT_MS: u64 = 600_000;
const MAX_LISTED: usize = 500;

pub fn list_files() -> Verb {
    let spec = crate::spec(
        "desktop_list_files",
        "List the files in one folder that match a glob, newest first.",
    )
    .example(r#"{"path":"~/Downloads","glob":"*.zip"}"#);
    Verb::planned(spec, plan_query, list)
}

pub fn watch_files() -> Verb {
    let spec = crate::spec("desktop_watch_files", "Wait until a matching file has arrived whole.")
        .notes("Without `since`, only a file that is new or changed after the call counts. Take the time before you start a download, and pass it.")
        .example(r#"{"path":"~/Downloads","glob":"ul_*.zip","timeoutMs":60000}"#)
        .timeout(60);
    Verb::planned(spec, |args: Waiting, plan| args.plan(plan, 5), watch)
}

pub fn pull_glob() -> Verb {
    let spec = crate::spec(
        "desktop_pull_glob",
        "Pull the files in one folder that match a glob, waiting for one if asked.",
    )
    .notes("Files that are still being written are left out, and named in `skipped`.")
    .example(r#"{"path":"~/Downloads","glob":"ul_*.zip","since":1777933800,"wait":true,"saveTo":"./parts"}"#)
    .transfer(Transfer::Required)
    .timeout(crate::STALL_SECONDS);
    Verb::planned(
        spec,
        |args: Pulling, plan| Ok((args.waiting.plan(plan, crate::STALL_SECONDS)?, args.wait)),
        pull,
    )
}

#[derive(Deserialize, JsonSchema)]
struct Args {
    /// Default: Downloads.
    path: Option<String>,
    /// With * and ?, in exact letter case. Default *.
    glob: Option<String>,
    /// Only files changed after this: seconds since 1970, or an RFC 3339 time.
    #[schemars(extend("aliases" = ["modifiedSince"]))]
    since: Option<Spelt>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Waiting {
    #[serde(flatten)]
    args: Args,
    /// How long to wait. Default 60000, at most 600000.
    timeout_ms: Option<u64>,
    /// Has no effect, since the folder is watched by events.
    #[serde(rename = "pollMs")]
    _poll_ms: Option<u64>,
}

#[derive(Deserialize, JsonSchema)]
struct Pulling {
    #[serde(flatten)]
    waiting: Waiting,
    /// First wait as desktop_watch_files does.
    #[serde(default)]
    wait: bool,
    /// A folder on this machine. Default: its temp folder.
    #[serde(rename = "saveTo")]
    _save_to: Option<String>,
}

struct Query {
    path: PathBuf,
    glob: String,
    since: Option<Moment>,
}

#[derive(Clone, PartialEq, Serialize, JsonSchema)]
struct Found {
    #[serde(with = "adom_os::path_text")]
    #[schemars(with = "String")]
    path: PathBuf,
    name: String,
    size: u64,
    mtime: Moment,
    /// It is still being written.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    unfinished: bool,
}

fn plan_query(args: Args, plan: &mut Plan<'_>) -> Result<Arc<Query>> {
    let glob = args.glob.unwrap_or_else(|| "*".into());
    if glob.contains('/') || glob.len() > 500 {
        return Err(Error::invalid("`glob` matches short names within one folder.")
            .hint("search_files goes deeper."));
    }
    let since = args.since.as_ref().map(Spelt::moment).transpose()?;
    let path = plan.read(
        &args
            .path
            .as_deref()
            .map_or_else(|| Ok(files::downloads()), files::expand)?,
    )?;
    Ok(Arc::new(Query { path, glob, since }))
}

impl Waiting {
    fn plan(self, plan: &mut Plan<'_>, seconds_after: u64) -> Result<(Arc<Query>, Duration)> {
        let patience = Duration::from_millis(self.timeout_ms.unwrap_or(60_000).min(MAX_WAIT_MS));
        plan.timeout(patience + Duration::from_secs(seconds_after));
        Ok((plan_query(self.args, plan)?, patience))
    }
}

/// The matching files, newest first, and the names of the matches that are private.
async fn scan(cx: &Cx, query: &Arc<Query>) -> Result<(Vec<Found>, Vec<String>)> {
    let query = query.clone();
    cx.blocking(move |cx| {
        let (files, glob, mut found, mut in_progress) =
            (cx.files()?, WildMatch::new(&query.glob), Vec::new(), HashSet::new());
        let (folder, walk) = files
            .walk(&query.path)
            .map_err(|error| files::about(&query.path, error))?;
        let mut private = walk
            .levels(1)
            .run(&folder, &mut |entry| {
                // Firefox keeps an empty file under the final name while it fills the other.
                let final_name = UNFINISHED_ENDINGS
                    .iter()
                    .find_map(|ending| entry.name.strip_suffix(ending));
                in_progress.extend(final_name.map(str::to_owned));
                let mtime = Moment::modified(entry.metadata);
                if entry.metadata.is_file()
                    && glob.matches(entry.name)
                    && query.since.is_none_or(|since| mtime > since)
                {
                    let (path, name) = (path_under(&query.path, entry.name), entry.name.to_owned());
                    found.push(Found {
                        path,
                        name,
                        size: entry.metadata.len(),
                        mtime,
                        unfinished: final_name.is_some(),
                    });
                }
                Ok(Next::Continue)
            })?
            .names;
        let open: HashSet<_> = adom_os::open_for_writing(found.iter().map(|file| &*file.path))
            .into_iter()
            .map(ToOwned::to_owned)
            .collect();
        found.iter_mut().for_each(|file| {
            file.unfinished |= in_progress.contains(&file.name) || open.contains(&file.path)
        });
        found.sort_by_key(|file| std::cmp::Reverse(file.mtime));
        private.retain(|name| glob.matches(name));
        private.truncate(50);
        Ok((found, private))
    })
    .await
}

/// Waits for at least one whole file, and gives all that count by then, newest first.
async fn arrivals(cx: &Cx, query: &Arc<Query>, patience: Duration) -> Result<Vec<Found>> {
    let (started, watched) = (Instant::now(), query.clone());
    let watcher = cx
        .blocking(move |_| {
            Watcher::new().and_then(|mut watcher| watcher.add(&watched.path).map(|()| watcher))
        })
        .await?;
    let mut before = scan(cx, query).await?.0;
    // Comparing with what was there also catches a download that keeps the server's old time.
    let old: HashMap<_, _> = before
        .iter()
        .filter(|_| query.since.is_none())
        .map(|file| (file.name.clone(), file.clone()))
        .collect();
    let is_new = |file: &Found| old.get(&file.name) != Some(file);
    let wait = async {
        loop {
            if !before.iter().any(|file| is_new(file) && !file.unfinished) {
                watcher.changed().await;
            }
            sleep(SETTLE).await;
            let now = scan(cx, query).await?.0;
            let steady: HashMap<_, _> = before.iter().map(|file| (&file.name, file)).collect();
            let judged = now.iter().filter(|file| is_new(file)).map(|file| Found {
                unfinished: file.unfinished || steady.get(&file.name) != Some(&file),
                ..file.clone()
            });
            let judged: Vec<_> = judged.collect();
            if judged.iter().any(|file| !file.unfinished) {
                return Ok(judged);
            }
            before = now;
        }
    };
    let outcome = tokio::select! {
        // A file that is already there gets its time to settle, however short the wait.
        outcome = timeout(patience.max(SETTLE * 2), wait) => outcome,
        why = cx.stopped() => return Err(why),
        () = cx.abandoned() => return Err(Error::new(Code::CANCELLED, "The caller went away.")),
    };
    outcome.unwrap_or_else(|_| {
        let error = Error::new(Code::TIMED_OUT, "timeout")
            .with("elapsedMs", started.elapsed().as_millis() as u64);
        Err(error
            .with("path", path_text::to_text(&query.path))
            .with("glob", &query.glob)
            .hint("No whole file arrived. Pass `since` if it may have come before this call."))
    })
}

#[derive(Serialize, JsonSchema)]
struct Listed {
    path: String,
    glob: String,
    /// The newest 500.
    files: Vec<Found>,
    /// Of all that match.
    count: usize,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    truncated: bool,
    /// Matches that are private or links.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    skipped: Vec<String>,
}

async fn list(cx: Cx, query: Arc<Query>) -> Result<Listed> {
    let (mut files, skipped) = scan(&cx, &query).await?;
    let count = files.len();
    files.truncate(MAX_LISTED);
    Ok(Listed {
        path: path_text::to_text(&query.path),
        glob: query.glob.clone(),
        files,
        count,
        truncated: count > MAX_LISTED,
        skipped,
    })
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Arrived {
    file: Option<Found>,
    elapsed_ms: u64,
}

async fn watch(cx: Cx, (query, patience): (Arc<Query>, Duration)) -> Result<Arrived> {
    let started = Instant::now();
    let file = arrivals(&cx, &query, patience)
        .await?
        .into_iter()
        .find(|file| !file.unfinished);
    Ok(Arrived { file, elapsed_ms: started.elapsed().as_millis() as u64 })
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Pulled {
    #[serde(flatten)]
    report: Report,
    matched_count: usize,
}

async fn pull(
    cx: Cx,
    ((query, patience), waits): ((Arc<Query>, Duration), bool),
) -> Result<Pulled> {
    let (found, private) = if waits {
        (arrivals(&cx, &query, patience).await?, Vec::new())
    } else {
        scan(&cx, &query).await?
    };
    cx.blocking(move |cx| {
        let (unfinished, whole): (Vec<_>, Vec<_>) =
            found.into_iter().partition(|file| file.unfinished);
        crate::check_count(whole.len().max(1))?;
        let mut names = Names::default();
        let sources: Vec<_> = whole
            .into_iter()
            .map(|file| Source { name: names.claim(&file.name), path: file.path })
            .collect();
        let mut report = pull_file::send(cx, &sources, &Exclusions::default())?;
        for name in private {
            let why = "It is private or a link; name it in pull_file";
            report.errors.add(name, Error::new(Code::NEEDS_APPROVAL, why));
        }
        let outcome = report.outcome();
        // Only whole files were asked for, so one that is still being written is no failure.
        for file in unfinished {
            report
                .skipped
                .add(file.name, Error::new(Code::UNFINISHED, "It is still being written"));
        }
        let pulled = Pulled { report, matched_count: sources.len() };
        match outcome {
            Ok(()) => Ok(pulled),
            Err(error) => Err(error.with_all(&pulled)),
        }
    })
    .await
}
