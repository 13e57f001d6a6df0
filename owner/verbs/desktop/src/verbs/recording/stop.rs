//! `desktop_record_stop`, which ends a recording and hands over its file.

use std::path::{Path, PathBuf};

use adom_daemon::{Cx, Verb, files};
use adom_protocol::conversation::Purpose;
use adom_protocol::{Code, Error, Result, Transfer};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::recorder::Recorder;
use crate::spec;

/// Declares the verb that this file implements.
pub fn verbs() -> Vec<Verb> {
    let spec =
        spec::passive("record", "desktop_record_stop", "Stop your recording, and give its file.")
            .alias("desktop_record_window_stop")
            .changes()
            .transfer(Transfer::Optional)
            .timeout(120);
    vec![Verb::new(spec, stop)]
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Args {
    /// A folder on this machine to bring the file to.
    save_to: Option<String>,
}

/// A finished recording.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct VideoFile {
    /// The file, on the desktop.
    pub path: PathBuf,
    /// Its size in bytes.
    pub size: u64,
    /// How long it plays, if it has just been stopped.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub duration_seconds: Option<f64>,
}

async fn stop(cx: Cx, args: Args) -> Result<VideoFile> {
    cx.blocking(move |cx| {
        let Some(video) = cx.shared::<Recorder>().take_video(cx) else {
            return Err(Error::new(Code::NOT_RECORDING, "You have no recording to stop.")
                .hint("desktop_record_list has the earlier ones."));
        };
        let path = video.path.clone();
        let duration = video.finish()?;
        let size = path.metadata()?.len();

        if args.save_to.is_some() && cx.can_stream() {
            send_file(cx, &path, size)?;
        }
        let duration_seconds = duration.as_millis() as f64 / 1000.0;
        Ok(VideoFile { path, size, duration_seconds: Some(duration_seconds) })
    })
    .await
}

fn send_file(cx: &Cx, path: &Path, size: u64) -> Result<()> {
    let mut sender = cx.send_files(Purpose::Download, size);
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let file = cx.files()?.open(&files::resolve(path)?)?;
    sender.file(&name, &file)?;
    sender.finish()?;
    Ok(())
}
