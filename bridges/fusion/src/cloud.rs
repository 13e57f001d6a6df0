//! Cloud folders as Fusion sees them, and the walk through them.

use std::collections::VecDeque;
use std::time::Duration;

use adom_bridge_sdk::windows::POLL_INTERVAL;
use adom_bridge_sdk::{Code, Cx, Error, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tokio::time::{Instant, timeout_at};

use crate::addin::{self, Fusion, Operation, WalkProgress, Work};
use crate::aps::files::{Named, one_named};

const LISTING_SECONDS: f64 = 60.0;

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Place {
    /// Default: the active project.
    project_name: Option<String>,
    /// Like Boards/Rev B. Default: the project's top.
    #[schemars(extend("aliases" = ["parentPath"]))]
    folder_path: Option<String>,
}

#[derive(Clone)]
pub struct Folder {
    pub project: Named,
    pub path: Vec<String>,
}

#[derive(Deserialize, Serialize, JsonSchema)]
pub struct Projects {
    hub: String,
    projects: Vec<Named>,
}

#[derive(Clone, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct File {
    pub name: String,
    pub id: String,
    pub version_number: u64,
    pub file_extension: String,
    /// Unix seconds.
    #[serde(skip_serializing_if = "Option::is_none")]
    date_modified: Option<i64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    project: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    folder: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Contents {
    pub folders: Vec<Named>,
    pub files: Vec<File>,
    pub unread: usize,
    timed_out: bool,
}

impl Place {
    pub async fn find(&self, fusion: &Fusion) -> Result<Folder> {
        let project = match &self.project_name {
            Some(name) => one_named(
                "project",
                name,
                fusion.ask::<Projects>(Operation::Projects).await?.projects,
                |project| &project.name,
            )?,
            None => fusion.ask(Operation::ActiveProject).await?,
        };
        let mut folder = Folder { project, path: Vec::new() };
        for name in self
            .folder_path
            .iter()
            .flat_map(|path| path.split('/'))
            .filter(|name| !name.trim().is_empty())
        {
            let inside = folder.list(fusion, false).await?.folders;
            folder
                .path
                .push(one_named("folder", name, inside, |folder| &folder.name)?.name);
        }
        Ok(folder)
    }
}

impl Folder {
    fn listing(&self, with_files: bool, seconds: f64) -> Operation {
        Operation::ListFolder {
            project: self.project.id.clone(),
            path: self.path.clone(),
            with_files,
            seconds,
        }
    }

    pub async fn list(&self, fusion: &Fusion, with_files: bool) -> Result<Contents> {
        fusion.ask(self.listing(with_files, LISTING_SECONDS)).await
    }

    /// With `prefers_project`, an electronics design is opened by its project, not by its board or schematic.
    pub async fn file(
        &self,
        fusion: &Fusion,
        name: &str,
        extension: Option<&str>,
        prefers_project: bool,
    ) -> Result<File> {
        let Contents { mut files, unread, .. } = self.list(fusion, true).await?;
        let has_project = prefers_project
            && files.iter().any(|file| {
                file.file_extension == "fprj" && file.name.to_lowercase() == name.to_lowercase()
            });
        if let Some(extension) = extension.or(has_project.then_some("fprj")) {
            files.retain(|file| {
                file.file_extension
                    .eq_ignore_ascii_case(extension.trim_start_matches('.'))
            });
        }
        one_named("file", name, files, |file| &file.name).map_err(|why| {
            if unread > 0 {
                why.hint(format!("{unread} of the folder's files could not be read."))
            } else {
                why
            }
        })
    }
}

pub struct Limits {
    pub depth: usize,
    pub folders: usize,
    pub results: usize,
    pub per_folder: Duration,
    pub in_all: Duration,
    pub with_files: bool,
}

#[derive(Default)]
pub struct Walked {
    pub folders: Vec<String>,
    pub files: Vec<File>,
    pub visited: usize,
    pub folders_skipped: usize,
    pub files_skipped: usize,
    pub deepest: usize,
    pub has_deeper: bool,
    pub hit_folder_limit: bool,
    pub hit_result_limit: bool,
    pub timed_out: bool,
    pub seconds: f64,
}

/// Breadth first, and a folder at a time, so that Fusion and other calls go on in between.
pub async fn walk(
    cx: &Cx,
    start: &Folder,
    limits: &Limits,
    fits: impl Fn(&File) -> bool,
) -> Result<Walked> {
    let (work, since, mut walked, mut queue) =
        (Work::begin(cx), Instant::now(), Walked::default(), VecDeque::from([start.clone()]));
    let end = since + limits.in_all;
    while let Some(folder) = queue.pop_front() {
        (walked.hit_folder_limit, walked.timed_out) =
            (walked.visited + walked.folders_skipped >= limits.folders, Instant::now() >= end);
        if walked.hit_folder_limit || walked.timed_out || walked.hit_result_limit {
            break;
        }
        let (here, depth) = (folder.path.join("/"), folder.path.len() - start.path.len());
        *work.walk.lock() = Some(WalkProgress {
            folders_visited: walked.visited,
            files_found: walked.files.len(),
            current_folder: here.clone(),
            queue_size: queue.len(),
        });
        let report = work.report();
        let mut line = serde_json::json!(report.walk_progress);
        (line["busyCommand"], line["elapsedSeconds"]) =
            (report.busy_command.into(), report.elapsed_seconds.into());
        cx.progress(line).await;

        let listing = async {
            loop {
                let fusion = Fusion::take_for(cx, Some(work.clone())).await?;
                // The add-in stops reading files in time, but nothing can stop one slow call to Autodesk.
                let asking = fusion.ask::<Contents>(
                    folder.listing(limits.with_files, limits.per_folder.as_secs_f64()),
                );
                match tokio::time::timeout(limits.per_folder + Duration::from_secs(6), asking).await
                {
                    Ok(Err(why))
                        if why.code == addin::BUSY
                            || why.fields.contains_key("mainThreadStalled") =>
                    {
                        tokio::time::sleep(POLL_INTERVAL).await
                    }
                    Ok(listed) => return listed,
                    Err(_) => return Err(Error::new(Code::TIMED_OUT, "")),
                }
            }
        };
        let contents = match timeout_at(end, listing).await {
            Ok(Ok(contents)) => contents,
            Ok(Err(why)) if ![Code::TIMED_OUT, addin::FAILED].contains(&why.code) => {
                return Err(why.with_all(work.report()));
            }
            skipped => {
                (walked.folders_skipped, walked.timed_out) =
                    (walked.folders_skipped + 1, skipped.is_err());
                continue;
            }
        };
        *if contents.timed_out {
            &mut walked.folders_skipped
        } else {
            &mut walked.visited
        } += 1;
        (walked.files_skipped, walked.deepest) =
            (walked.files_skipped + contents.unread, walked.deepest.max(depth));
        walked.files.extend(
            contents
                .files
                .into_iter()
                .filter(&fits)
                .map(|file| File { folder: Some(here.clone()), ..file }),
        );
        for Named { name, .. } in contents.folders {
            let inner = Folder {
                project: folder.project.clone(),
                path: [&folder.path[..], &[name]].concat(),
            };
            walked.folders.push(inner.path.join("/"));
            walked.has_deeper |= depth == limits.depth;
            queue.extend(Some(inner).filter(|_| depth < limits.depth));
        }
        walked.hit_result_limit = walked.files.len() > limits.results
            || walked.files.len() == limits.results && !queue.is_empty();
        walked.files.truncate(limits.results);
    }
    Ok(Walked { seconds: since.elapsed().as_secs_f64(), ..walked })
}
