//! `desktop_record_window_status` and `desktop_record_list`, which report on recordings.

use std::path::PathBuf;

use adom_daemon::{Cx, Verb};
use adom_log::LogError;
use adom_protocol::Result;
use adom_protocol::args::Nothing;
use schemars::JsonSchema;
use serde::Serialize;

use super::recorder::{Recorder, Status};
use super::stop::VideoFile;
use super::video::FILE_SUFFIX;
use crate::spec;

/// Declares the verbs that this file implements.
pub fn verbs() -> Vec<Verb> {
    vec![status_verb(), list_verb()]
}

fn status_verb() -> Verb {
    let summary = "Say whether you are recording, and for how long.";
    Verb::new(spec::passive("record", "desktop_record_window_status", summary), status)
}

fn list_verb() -> Verb {
    let summary = "List your recordings on the desktop, which pull_file fetches unasked.";
    Verb::new(spec::passive("record", "desktop_record_list", summary), list)
}

async fn status(cx: Cx, _: Nothing) -> Result<Status> {
    Ok(cx.shared::<Recorder>().status(cx.principal()))
}

#[derive(Serialize, JsonSchema)]
struct VideoList {
    /// Your recordings, newest first.
    recordings: Vec<VideoFile>,
}

async fn list(cx: Cx, _: Nothing) -> Result<VideoList> {
    cx.blocking(|cx| {
        let paths = cx.spool().list(FILE_SUFFIX);
        Ok(VideoList { recordings: paths.into_iter().filter_map(describe).collect() })
    })
    .await
}

fn describe(path: PathBuf) -> Option<VideoFile> {
    let metadata = path.metadata().or_debug("cannot read the size of a recording")?;
    Some(VideoFile { path, size: metadata.len(), duration_seconds: None })
}
