//! Recording a tab. The browser sends a picture when the page changes, and ffmpeg is given the latest at a steady rate.

use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use adom_bridge_sdk::{Class, Code, Cx, Error, Nothing, Result, Transfer, Verb};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use tempfile::TempPath;
use tokio::io::AsyncWriteExt;
use tokio::sync::watch;
use tokio::task::JoinHandle;

use super::capture::decoded;
use super::changing;
use crate::page::{Page, Where};

const FRAMES_PER_SECOND: u32 = 10;
const MAX_FRAMES: u32 = 30 * 60 * FRAMES_PER_SECOND;
const NAME: &str = "recording.mp4";

pub fn verbs() -> Vec<Verb> {
    vec![
        Verb::new(
            changing(
                "record_start",
                "Start recording a tab, for 30 minutes at most. It needs ffmpeg on the desktop.",
            )
            .class(Class::Private),
            start,
        ),
        Verb::new(
            changing("record_stop", "End a tab's recording, and give the MP4.")
                .example(r#"{"saveTo":"."}"#)
                .transfer(Transfer::Optional)
                .timeout(120),
            stop,
        ),
    ]
}

/// Dropping it ends the film.
pub struct Recording {
    latest: watch::Sender<Arc<[u8]>>,
    film: JoinHandle<Result<(TempPath, u32)>>,
}

impl Recording {
    pub fn show(&self, picture: &str) {
        decoded(&picture.into())
            .into_iter()
            .for_each(|jpeg| drop(self.latest.send(jpeg.into())));
    }
}

async fn start(cx: Cx, place: Where) -> Result<Nothing> {
    let page = Page::at(cx, &place).await?;
    let first = decoded(
        &page
            .tab
            .send("Page.captureScreenshot", json!({ "format": "jpeg" }))
            .await?["data"],
    )?;
    let file = tempfile::NamedTempFile::new_in(page.session.browser.uploads_folder(&page.cx)?)?
        .into_temp_path();
    let mut ffmpeg = std::process::Command::new("ffmpeg");
    ffmpeg.args([
        "-y",
        "-loglevel",
        "error",
        "-f",
        "image2pipe",
        "-c:v",
        "mjpeg",
        "-framerate",
        &FRAMES_PER_SECOND.to_string(),
        "-i",
        "-",
    ]);
    adom_os::new_session(
        ffmpeg
            .args(["-vf", "scale=trunc(iw/2)*2:trunc(ih/2)*2", "-pix_fmt", "yuv420p", "-f", "mp4"])
            .arg(&file)
            .stdin(Stdio::piped()),
    );
    {
        let mut recording = page.tab.recording.lock();
        if recording.is_some() {
            return Err(Error::new(Code::ALREADY_RECORDING, "The tab is being recorded.")
                .hint("browser_record_stop ends that."));
        }
        let encoder = tokio::process::Command::from(ffmpeg).kill_on_drop(true).spawn();
        let encoder = encoder.map_err(|cause| {
            Error::new(Code::FFMPEG_NOT_FOUND, format!("ffmpeg cannot be started: {cause}."))
                .hint("Ask the owner to install it.")
        })?;
        let (latest, pictures) = watch::channel(first.into());
        *recording = Some(Recording { latest, film: tokio::spawn(film(encoder, pictures, file)) });
    }
    page.tab
        .send_in(
            &page.tab.session,
            "Page.startScreencast",
            json!({ "format": "jpeg", "quality": 80 }),
        )
        .await
}

async fn film(
    mut encoder: tokio::process::Child,
    pictures: watch::Receiver<Arc<[u8]>>,
    file: TempPath,
) -> Result<(TempPath, u32)> {
    let (mut input, mut clock) = (
        encoder
            .stdin
            .take()
            .ok_or_else(|| Error::internal("ffmpeg has no pipe"))?,
        tokio::time::interval(Duration::from_secs(1) / FRAMES_PER_SECOND),
    );
    let mut frames = 0;
    while frames == 0 || frames < MAX_FRAMES && pictures.has_changed().is_ok() {
        clock.tick().await;
        let picture = pictures.borrow().clone();
        input.write_all(&picture).await?;
        frames += 1;
    }
    drop(input);
    encoder
        .wait()
        .await?
        .success()
        .then_some((file, frames))
        .ok_or_else(|| {
            Error::new(Code::RECORDING_FAILED, "ffmpeg failed.").hint("bridge_log_read shows why.")
        })
}

#[derive(Deserialize, JsonSchema)]
struct Stopping {
    /// A folder on your machine.
    #[serde(rename = "saveTo")]
    _save_to: Option<String>,
    #[serde(flatten)]
    place: Where,
}

#[derive(Serialize, JsonSchema)]
struct Recorded {
    seconds: f64,
}

async fn stop(cx: Cx, args: Stopping) -> Result<Recorded> {
    let page = Page::unseen(cx, &args.place).await?;
    let recording = page.tab.recording.lock().take();
    let Recording { latest, film } = recording
        .ok_or_else(|| Error::new(Code::NOT_RECORDING, "The tab is not being recorded."))?;
    page.tab.cdp.tell(&page.tab.session, "Page.stopScreencast", json!({}));
    drop(latest);
    let (file, frames) = film.await.map_err(Error::internal)??;
    std::fs::rename(&file, page.cx.scratch().join(NAME))?;
    page.cx.deliver(NAME);
    Ok(Recorded { seconds: f64::from(frames) / f64::from(FRAMES_PER_SECOND) })
}
