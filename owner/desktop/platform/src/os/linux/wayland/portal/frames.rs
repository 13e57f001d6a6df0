//! Pictures from PipeWire, fetched by GStreamer's own program so that ours starts without either.

use std::io::{self, Read};
use std::os::fd::OwnedFd;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use super::super::pipe::Timed;
use crate::{Error, ErrorKind, Frame, Rect, Result};

/// GStreamer's first run indexes its plugins.
const PATIENCE: Duration = Duration::from_secs(15);
const INSTALL: &str = "Install GStreamer's tools, base plugins and PipeWire plugin (on Debian and Ubuntu: \
    gstreamer1.0-tools, gstreamer1.0-plugins-base and gstreamer1.0-pipewire).";

pub fn require_tools() -> Result<()> {
    static ARE_INSTALLED: AtomicBool = AtomicBool::new(false);
    if !ARE_INSTALLED.load(Ordering::Relaxed) {
        for element in ["pipewiresrc", "videoconvert", "videoscale"] {
            if !output_of(
                Command::new("gst-inspect-1.0").arg(element).stdin(Stdio::null()),
                u64::MAX,
            )
            .is_ok_and(|description| !description.is_empty())
            {
                let message =
                    format!("screenshots on this desktop need GStreamer with its {element}");
                return Err(Error::new(ErrorKind::Unsupported, message).with_remedy(INSTALL));
            }
        }
        ARE_INSTALLED.store(true, Ordering::Relaxed);
    }
    Ok(())
}

pub fn grab(pipewire: OwnedFd, node: u32, rect: Rect) -> Result<Frame> {
    let Rect { w, h, .. } = rect;
    let pipeline = format!(
        "pipewiresrc fd=0 path={node} num-buffers=1 ! videoconvert ! videoscale \
         ! video/x-raw,format=BGRx,width={w},height={h} ! fdsink sync=false"
    );
    let size = u64::from(w) * u64::from(h) * 4;
    let reason = match output_of(
        Command::new("gst-launch-1.0")
            .arg("-q")
            .args(pipeline.split(' '))
            .stdin(pipewire),
        size,
    ) {
        Ok(pixels) if pixels.len() as u64 == size => return Ok(Frame { rect, pixels }),
        Ok(_) => "the stream ended".to_owned(),
        Err(error) => error.to_string(),
    };
    Err(Error::new(ErrorKind::Failed, format!("PipeWire gave no picture of the screen: {reason}"))
        .with_remedy(
            "Check that the screen is awake, and that pipewire and wireplumber are running.",
        ))
}

/// Up to `most` bytes of what the program prints. It is then ended.
fn output_of(command: &mut Command, most: u64) -> io::Result<Vec<u8>> {
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
    let mut output = Vec::new();
    let read = child
        .stdout
        .take()
        .map_or(Ok(0), |pipe| Timed::new(pipe, PATIENCE)?.take(most).read_to_end(&mut output));
    let _ = child.kill();
    child.wait()?;
    read.map(|_| output)
}
