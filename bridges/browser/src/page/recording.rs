//! Recording a tab to an MP4 file.
//!
//! The browser sends a picture only when the page changes. To make a video of those, ffmpeg is
//! given the latest picture at a steady rate.

use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::Duration;

use adom_bridge_sdk::{Code, Error, Result};
use adom_log::LogError;
use tempfile::TempPath;
use tokio::io::AsyncWriteExt;
use tokio::process::Child;
use tokio::sync::watch;
use tokio::task::JoinHandle;

use crate::cdp::decode_base64;

const FRAMES_PER_SECOND: u32 = 10;
const MAX_SECONDS: u32 = 30 * 60;
const MAX_FRAMES: u32 = MAX_SECONDS * FRAMES_PER_SECOND;

type Jpeg = Arc<[u8]>;

/// A recording in progress. Dropping it ends the recording and deletes its file.
pub struct Recording {
    latest_picture: watch::Sender<Jpeg>,
    encoding: JoinHandle<Result<Video>>,
}

/// A finished recording.
pub struct Video {
    pub file: TempPath,
    pub seconds: f64,
}

impl Recording {
    /// Starts ffmpeg, which writes a video to `file`. The video opens on `first_picture`, a JPEG.
    pub fn start(first_picture: Vec<u8>, file: TempPath) -> Result<Self> {
        let ffmpeg = spawn_ffmpeg(&file)?;
        let (latest_picture, pictures) = watch::channel(Jpeg::from(first_picture));
        let encoding = tokio::spawn(encode(ffmpeg, pictures, file));
        Ok(Self { latest_picture, encoding })
    }

    /// Shows `picture` in the video until the next one comes. It is a JPEG, given in Base64.
    pub fn show(&self, picture: &str) {
        let jpeg = decode_base64(picture).or_debug("cannot decode a screencast frame");
        if let Some(jpeg) = jpeg {
            self.latest_picture
                .send(jpeg.into())
                .or_debug("the recording has ended");
        }
    }

    /// Ends the recording, and waits until ffmpeg has written the whole file.
    pub async fn finish(self) -> Result<Video> {
        // Dropping the sender is what tells `encode` to stop.
        drop(self.latest_picture);
        self.encoding.await.map_err(Error::internal)?
    }
}

fn spawn_ffmpeg(output: &Path) -> Result<Child> {
    let frame_rate = FRAMES_PER_SECOND.to_string();
    let mut command = Command::new("ffmpeg");
    command.args(["-y", "-loglevel", "error"]);
    // The input is a series of JPEGs on standard input.
    command.args(["-f", "image2pipe", "-c:v", "mjpeg", "-framerate", &frame_rate, "-i", "-"]);
    // This pixel format plays everywhere, but needs an even width and height.
    command.args(["-vf", "scale=trunc(iw/2)*2:trunc(ih/2)*2", "-pix_fmt", "yuv420p"]);
    command.args(["-f", "mp4"]).arg(output).stdin(Stdio::piped());
    adom_os::new_session(&mut command);

    let child = tokio::process::Command::from(command).kill_on_drop(true).spawn();
    child.map_err(|cause| {
        Error::new(Code::FFMPEG_NOT_FOUND, format!("ffmpeg cannot be started: {cause}."))
            .hint("Ask the owner to install it.")
    })
}

/// Feeds ffmpeg until the sender of `pictures` is dropped or the video has [`MAX_FRAMES`] frames.
async fn encode(
    mut ffmpeg: Child,
    pictures: watch::Receiver<Jpeg>,
    file: TempPath,
) -> Result<Video> {
    let Some(mut input) = ffmpeg.stdin.take() else {
        return Err(Error::internal("ffmpeg has no pipe"));
    };

    let mut clock = tokio::time::interval(Duration::from_secs(1) / FRAMES_PER_SECOND);
    let mut frame_count = 0;
    loop {
        clock.tick().await;
        let picture = pictures.borrow().clone();
        input.write_all(&picture).await?;
        frame_count += 1;

        // `has_changed` fails once the sender has been dropped.
        let is_stopped = pictures.has_changed().is_err();
        if is_stopped || frame_count == MAX_FRAMES {
            break;
        }
    }

    drop(input);
    let status = ffmpeg.wait().await?;
    if !status.success() {
        let error = Error::new(Code::RECORDING_FAILED, "ffmpeg failed.");
        return Err(error.hint("bridge_log_read shows why."));
    }
    Ok(Video { file, seconds: f64::from(frame_count) / f64::from(FRAMES_PER_SECOND) })
}
