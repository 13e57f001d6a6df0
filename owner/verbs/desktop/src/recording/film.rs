//! One recording: our own captures, fed to ffmpeg. The file is in fragments, so it plays however it ends.

use std::io::{Read, Write};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use adom_daemon::Cx;
use adom_platform::{Desktop, ErrorKind, Frame, WindowId};
use adom_protocol::{Code, Error, Result};

use crate::Explain;

pub const ENDING: &str = ".mp4";
const FAILED: Code = Code::RECORDING_FAILED;
/// One key frame and one fragment a second, of at most 1 GiB in all, in a size that every player takes.
const OUTPUT: &str = "-vf scale=trunc(min(iw\\,2560)/2)*2:-2 -pix_fmt yuv420p -preset ultrafast -tune zerolatency -q:v 5 \
    -movflags +frag_keyframe+empty_moov+default_base_moof -flush_packets 1 -fs 1073741824 -f mp4 -y";

pub struct Film {
    pub path: PathBuf,
    pub started: Instant,
    /// Dropping it ends the film.
    keep: mpsc::Sender<()>,
    feeder: JoinHandle<Result<Duration>>,
}

pub fn require_ffmpeg() -> Result<PathBuf> {
    which::which("ffmpeg").map_err(|_| {
        Error::new(Code::FFMPEG_NOT_INSTALLED, "Recording needs ffmpeg on the desktop.")
            .hint("Ask the owner to install it, with brew, winget or their package manager.")
    })
}

fn capture(desktop: &Desktop, window: Option<WindowId>) -> adom_platform::Result<Frame> {
    let _turn = crate::screenshot::take_turn();
    window.map_or_else(|| desktop.screen(), |window| desktop.capture_window(window))
}

impl Film {
    /// `ended` is called however it ends. For a blocking thread.
    pub fn start(
        cx: &Cx,
        window: Option<WindowId>,
        rate: u32,
        ended: impl FnOnce() + Send + 'static,
    ) -> Result<Self> {
        let (mut command, desktop) = (Command::new(require_ffmpeg()?), Arc::clone(cx.desktop()));
        let (mut canvas, (_, path)) =
            (capture(&desktop, window).explained()?, cx.spool().create(ENDING)?);
        let input = format!(
            "-v fatal -f rawvideo -pix_fmt bgr0 -s {}x{} -r {rate} -i - -g {rate}",
            canvas.rect.w, canvas.rect.h
        );
        command
            .args(input.split(' '))
            .args(OUTPUT.split_whitespace())
            .arg(&path);
        // Should the daemon be killed, ffmpeg sees its input end and finishes the file.
        adom_os::new_session(
            command
                .stdin(Stdio::piped())
                .stdout(Stdio::null())
                .stderr(Stdio::piped()),
        );
        let (mut ffmpeg, (keep, kept), started) =
            (command.spawn()?, mpsc::channel(), Instant::now());

        let feed = move || {
            let (mut frames, interval) = (0, Duration::from_secs(1) / rate);
            if let Some(mut pipe) = ffmpeg.stdin.take() {
                let mut is_over = false;
                // A frame is repeated when capturing falls behind, so that the film keeps to the clock.
                while (frames..=started.elapsed().div_duration_f64(interval) as u32)
                    .try_for_each(|_| pipe.write_all(&canvas.pixels).map(|()| frames += 1))
                    .is_ok()
                    && !is_over
                {
                    is_over = kept
                        .recv_timeout((interval * frames).saturating_sub(started.elapsed()))
                        != Err(RecvTimeoutError::Timeout);
                    match (!is_over).then(|| capture(&desktop, window)) {
                        Some(Ok(frame)) => paint(&mut canvas, frame),
                        // A minimized or busy window may come back.
                        Some(Err(error)) => is_over = error.kind != ErrorKind::Failed,
                        None => {}
                    }
                }
            }
            ended();
            let mut complaint = String::new();
            ffmpeg
                .stderr
                .take()
                .map(|pipe| pipe.take(400).read_to_string(&mut complaint));
            match ffmpeg.wait()? {
                status if status.success() => Ok(interval * frames),
                status => Err(Error::new(
                    FAILED,
                    format!("ffmpeg failed ({status}). {}", complaint.trim()),
                )),
            }
        };
        Ok(Self { path, started, keep, feeder: std::thread::spawn(feed) })
    }

    pub fn is_running(&self) -> bool {
        !self.feeder.is_finished()
    }

    pub fn halt(&self) {
        let _ = self.keep.send(());
    }

    /// Waits until the file is whole, and gives its length in time.
    pub fn finish(self) -> Result<(PathBuf, Duration)> {
        drop(self.keep);
        let length = self
            .feeder
            .join()
            .unwrap_or_else(|_| Err(Error::new(FAILED, "The recorder crashed.")));
        length
            .map(|length| (self.path.clone(), length))
            .map_err(|error| error.with("path", self.path))
    }
}

/// A film has one size, so what has been resized is cut, or padded with black.
fn paint(canvas: &mut Frame, frame: Frame) {
    if (frame.rect.w, frame.rect.h) == (canvas.rect.w, canvas.rect.h) {
        *canvas = frame;
        return;
    }
    canvas.pixels.fill(0);
    let rows = canvas
        .pixels
        .chunks_mut(canvas.rect.w.max(1) as usize * 4)
        .zip(frame.pixels.chunks(frame.rect.w.max(1) as usize * 4));
    for (row, source) in rows {
        let length = row.len().min(source.len());
        row[..length].copy_from_slice(&source[..length]);
    }
}
