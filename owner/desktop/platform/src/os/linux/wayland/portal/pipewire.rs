//! Fetches a picture from a PipeWire stream.
//!
//! GStreamer's command-line program does the work, so that the daemon links neither library and
//! starts on a machine that lacks them.
//!
//! PipeWire is the service through which the desktop streams its monitors. Each stream is a *node*.

use std::io;
use std::os::fd::OwnedFd;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use adom_log::LogError;

use crate::geometry::BYTES_PER_PIXEL;
use crate::os::linux::wayland::timed_io;
use crate::{Error, ErrorKind, Frame, Rect, Result};

/// How long one of GStreamer's programs may take. The first run also indexes its plugins.
const GSTREAMER_TIMEOUT: Duration = Duration::from_secs(15);
/// The stages of our pipeline that come from plugins. GStreamer calls a stage an element.
const REQUIRED_ELEMENTS: [&str; 3] = ["pipewiresrc", "videoconvert", "videoscale"];

/// Fails unless GStreamer is installed with the plugins that a capture needs.
pub fn require_gstreamer() -> Result<()> {
    // Only success is remembered, so that installing GStreamer needs no restart.
    static IS_INSTALLED: AtomicBool = AtomicBool::new(false);
    if IS_INSTALLED.load(Ordering::Relaxed) {
        return Ok(());
    }
    for element in REQUIRED_ELEMENTS {
        require_element(element)?;
    }
    IS_INSTALLED.store(true, Ordering::Relaxed);
    Ok(())
}

/// Returns the next picture of a PipeWire node, scaled to the size of `rect`.
pub fn capture(pipewire_connection: OwnedFd, node: u32, rect: Rect) -> Result<Frame> {
    let Rect { w: width, h: height, .. } = rect;
    // The connection is the program's standard input (`fd=0`), and the pixels are its output.
    let pipeline = format!(
        "pipewiresrc fd=0 path={node} num-buffers=1 ! videoconvert ! videoscale \
         ! video/x-raw,format=BGRx,width={width},height={height} ! fdsink sync=false"
    );
    let mut command = Command::new("gst-launch-1.0");
    command.arg("-q").args(pipeline.split(' ')).stdin(pipewire_connection);

    let frame_bytes = u64::from(width) * u64::from(height) * BYTES_PER_PIXEL as u64;
    match read_output(command, frame_bytes) {
        Ok(pixels) if pixels.len() as u64 == frame_bytes => Ok(Frame { rect, pixels }),
        Ok(_) => Err(no_picture("the stream ended")),
        Err(error) => Err(no_picture(&error.to_string())),
    }
}

fn require_element(element: &str) -> Result<()> {
    let mut command = Command::new("gst-inspect-1.0");
    command.arg(element).stdin(Stdio::null());
    let no_limit = u64::MAX;
    let description = read_output(command, no_limit).or_debug("cannot run gst-inspect-1.0");
    let is_installed = description.is_some_and(|text| !text.is_empty());
    if is_installed {
        return Ok(());
    }

    let message = format!("screenshots on this desktop need GStreamer with its {element}");
    Err(Error::new(ErrorKind::Unsupported, message).with_remedy(
        "Install GStreamer's tools, base plugins and PipeWire plugin (on Debian and Ubuntu: \
         gstreamer1.0-tools, gstreamer1.0-plugins-base and gstreamer1.0-pipewire).",
    ))
}

/// Runs a program until it has printed `max_bytes` or has finished, and then ends it.
fn read_output(mut command: Command, max_bytes: u64) -> io::Result<Vec<u8>> {
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
    let output = match child.stdout.take() {
        Some(pipe) => timed_io::read_up_to(pipe, max_bytes, GSTREAMER_TIMEOUT),
        None => Ok(Vec::new()),
    };
    child.kill().or_debug("cannot end GStreamer");
    child.wait()?;
    output
}

fn no_picture(reason: &str) -> Error {
    let message = format!("PipeWire gave no picture of the screen: {reason}");
    Error::new(ErrorKind::Failed, message).with_remedy(
        "Check that the screen is awake, and that pipewire and wireplumber are running.",
    )
}
