//! Makes one video by feeding captured frames to ffmpeg.
//!
//! The file is written in fragments, so that it can be played even if the recording ends abruptly.

use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use adom_daemon::Cx;
use adom_log::LogError;
use adom_platform::{Desktop, ErrorKind, Frame, WindowId};
use adom_protocol::{Code, Error, Result};

use crate::errors::Explain;
use crate::geometry::Size;
use crate::pictures::capture;

/// The end of a video's file name.
pub const FILE_SUFFIX: &str = ".mp4";
const BYTES_PER_PIXEL: usize = 4;
const MAX_ERROR_BYTES: u64 = 400;

/// A video that is being recorded, or that has ended and has not been collected.
///
/// Dropping it ends the recording.
pub struct Video {
    /// The file that ffmpeg writes.
    pub path: PathBuf,
    /// When the recording began.
    pub started: Instant,
    /// Sending on this, or dropping it, tells the thread to stop.
    stop: Sender<()>,
    /// The thread that feeds ffmpeg. It returns the video's duration.
    thread: JoinHandle<Result<Duration>>,
}

/// Finds ffmpeg on the `PATH`.
pub fn find_ffmpeg() -> Result<PathBuf> {
    which::which("ffmpeg").map_err(|_not_found| {
        Error::new(Code::FFMPEG_NOT_FOUND, "Recording needs ffmpeg on the desktop.")
            .hint("Ask the owner to install it, with brew, winget or their package manager.")
    })
}

impl Video {
    /// Starts recording `window`, or the screen. `on_end` is called when the recording ends, for
    /// any reason.
    pub fn start(
        cx: &Cx,
        window: Option<WindowId>,
        fps: u32,
        on_end: impl FnOnce() + Send + 'static,
    ) -> Result<Self> {
        let program = find_ffmpeg()?;
        let desktop = Arc::clone(cx.desktop());
        let canvas = capture_frame(&desktop, window).explained()?;
        let path = cx.spool().create(FILE_SUFFIX)?.path;
        let mut ffmpeg = spawn_ffmpeg(&program, Size::of(canvas.rect), fps, &path)?;
        tracing::info!(fps, "started a recording");

        let (stop, stop_requests) = mpsc::channel();
        let started = Instant::now();
        let mut feeder = Feeder {
            desktop,
            window,
            canvas,
            stop_requests,
            started,
            frame_interval: Duration::from_secs(1) / fps,
            frames_written: 0,
        };
        let thread = std::thread::spawn(move || {
            if let Some(pipe) = ffmpeg.stdin.take() {
                // ffmpeg closes the pipe when the file reaches its size limit, so a failed write
                // need not be a fault. ffmpeg's exit status shows a real failure.
                feeder.run(pipe).or_debug("cannot send a frame to ffmpeg");
            }
            on_end();
            tracing::info!(frames = feeder.frames_written, "ended a recording");
            wait_for_ffmpeg(ffmpeg)?;
            Ok(feeder.duration())
        });
        Ok(Self { path, started, stop, thread })
    }

    /// Returns whether the file is still being written.
    pub fn is_running(&self) -> bool {
        !self.thread.is_finished()
    }

    /// Tells the recording to stop, and does not wait for it.
    pub fn request_stop(&self) {
        self.stop.send(()).or_debug("cannot stop a recording that has ended");
    }

    /// Stops the recording, waits until the file is complete, and returns the video's duration.
    pub fn finish(self) -> Result<Duration> {
        drop(self.stop);
        let outcome = match self.thread.join() {
            Ok(outcome) => outcome,
            Err(_panic) => Err(Error::new(Code::RECORDING_FAILED, "The recorder crashed.")),
        };
        outcome.map_err(|error| error.with("path", self.path))
    }
}

fn spawn_ffmpeg(program: &Path, size: Size, fps: u32, path: &Path) -> io::Result<Child> {
    let size = format!("{}x{}", size.w, size.h);
    let fps = fps.to_string();
    let mut command = Command::new(program);
    command
        .args(["-v", "fatal"])
        // The input is raw frames on stdin.
        .args(["-f", "rawvideo", "-pix_fmt", "bgr0", "-s", &size, "-r", &fps, "-i", "-"])
        // There is one key frame a second.
        .args(["-g", &fps])
        // So that every player can show it, the picture is scaled to even sides and a width of at
        // most 2560, and is stored in the most common pixel format.
        .args(["-vf", r"scale=trunc(min(iw\,2560)/2)*2:-2", "-pix_fmt", "yuv420p"])
        // These favour speed, so that the encoding keeps up with the screen.
        .args(["-preset", "ultrafast", "-tune", "zerolatency", "-q:v", "5"])
        // Each key frame starts a fragment, which is written out at once.
        .args(["-movflags", "+frag_keyframe+empty_moov+default_base_moof", "-flush_packets", "1"])
        // The file ends at 1 GiB.
        .args(["-fs", "1073741824", "-f", "mp4", "-y"])
        .arg(path)
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::piped());
    // In a session of its own, ffmpeg outlives a killed daemon and finishes the file.
    adom_os::new_session(&mut command);
    command.spawn()
}

fn wait_for_ffmpeg(mut ffmpeg: Child) -> Result<()> {
    let mut stderr = String::new();
    if let Some(pipe) = ffmpeg.stderr.take() {
        pipe.take(MAX_ERROR_BYTES)
            .read_to_string(&mut stderr)
            .or_debug("cannot read ffmpeg's errors");
    }
    let status = ffmpeg.wait()?;
    if !status.success() {
        tracing::warn!(%status, "ffmpeg failed");
        let message = format!("ffmpeg failed ({status}). {}", stderr.trim());
        return Err(Error::new(Code::RECORDING_FAILED, message));
    }
    Ok(())
}

fn capture_frame(desktop: &Desktop, window: Option<WindowId>) -> adom_platform::Result<Frame> {
    let _capture_lock = capture::lock();
    capture::whole(desktop, window)
}

/// Captures frames and writes them to ffmpeg, at the video's frame rate.
struct Feeder {
    desktop: Arc<Desktop>,
    window: Option<WindowId>,
    /// The latest picture, cut or padded to the size of the first frame.
    canvas: Frame,
    stop_requests: Receiver<()>,
    started: Instant,
    frame_interval: Duration,
    frames_written: u32,
}

impl Feeder {
    /// Writes frames until it is told to stop or nothing more can be captured, and closes `pipe`.
    fn run(&mut self, mut pipe: ChildStdin) -> io::Result<()> {
        loop {
            self.write_due_frames(&mut pipe)?;

            let next_frame_at = self.duration();
            let until_next_frame = next_frame_at.saturating_sub(self.started.elapsed());
            let request = self.stop_requests.recv_timeout(until_next_frame);
            // Anything but a timeout means stop: a request has come, or its sender was dropped.
            if request != Err(RecvTimeoutError::Timeout) {
                break;
            }
            match capture_frame(&self.desktop, self.window) {
                Ok(frame) => paint(&mut self.canvas, frame),
                // A minimized or busy window may come back. Until then its last picture repeats.
                Err(error) if error.kind == ErrorKind::Failed => {}
                Err(error) => {
                    tracing::info!(cause = ?error.kind, "cannot capture any more frames");
                    break;
                }
            }
        }
        self.write_due_frames(&mut pipe)
    }

    /// Writes the canvas once for each frame that is due, so that the video keeps to the clock even
    /// when capturing falls behind.
    fn write_due_frames(&mut self, pipe: &mut ChildStdin) -> io::Result<()> {
        // Frames are numbered from 0, and frame 0 is due at the very start.
        let last_due_frame = self.started.elapsed().div_duration_f64(self.frame_interval) as u32;
        while self.frames_written <= last_due_frame {
            pipe.write_all(&self.canvas.pixels)?;
            self.frames_written += 1;
        }
        Ok(())
    }

    /// Returns how long the frames written so far play, which is also when the next one is due.
    fn duration(&self) -> Duration {
        self.frame_interval * self.frames_written
    }
}

/// Puts `frame` on the canvas.
///
/// A video has one size, so a resized window is cut or padded with black.
fn paint(canvas: &mut Frame, frame: Frame) {
    if Size::of(frame.rect) == Size::of(canvas.rect) {
        *canvas = frame;
        return;
    }
    canvas.pixels.fill(0);
    let canvas_row_bytes = row_bytes(canvas);
    let canvas_rows = canvas.pixels.chunks_mut(canvas_row_bytes);
    let frame_rows = frame.pixels.chunks(row_bytes(&frame));
    for (canvas_row, frame_row) in canvas_rows.zip(frame_rows) {
        let length = canvas_row.len().min(frame_row.len());
        canvas_row[..length].copy_from_slice(&frame_row[..length]);
    }
}

fn row_bytes(frame: &Frame) -> usize {
    frame.rect.w.max(1) as usize * BYTES_PER_PIXEL
}
