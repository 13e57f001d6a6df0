//! Pictures of the screen and of single windows.

use std::time::{Duration, Instant};

use adom_macos::capture::{CaptureError, Content, Filter, PixelSize, ScreenCaptureKit};

use super::errors::failed;
use super::{consent, displays, session, surfaces};
use crate::os::macos_rules::coordinates::DisplayLayout;
use crate::os::macos_rules::picture;
use crate::{Consent, Error, ErrorKind, Frame, Rect, Result, WindowId};

/// The limit on a whole capture, however many monitors it covers.
const TIMEOUT: Duration = Duration::from_secs(10);

/// Captures every monitor, and joins the pictures into one.
pub fn screen() -> Result<Frame> {
    let capture = PreparedCapture::new()?;
    let mut parts = Vec::new();
    for display in capture.layout.displays() {
        let filter = capture.kit.display_filter(&capture.content, display.id);
        let filter = filter
            .ok_or_else(|| failed(format!("display {} cannot be captured now", display.id)))?;
        parts.push(capture.take(&filter, capture.layout.pixel_rect(display))?);
    }
    picture::join(parts)
}

/// Captures one window, even a covered one.
pub fn window(id: WindowId) -> Result<Frame> {
    let capture = PreparedCapture::new()?;
    // A surface is the window as the window server knows it.
    let surface = surfaces::find(id)?;
    let Some(filter) = capture.kit.window_filter(&capture.content, surface.id) else {
        let message =
            format!("window {id} is minimized, hidden or on another Space, so it has no picture");
        return Err(failed(message).with_remedy("Show it first."));
    };
    capture.take(&filter, capture.layout.to_pixels(surface.points))
}

/// What every capture needs, gathered once the permission has been checked.
struct PreparedCapture {
    kit: &'static ScreenCaptureKit,
    layout: DisplayLayout,
    content: Content,
    deadline: Instant,
}

impl PreparedCapture {
    fn new() -> Result<Self> {
        let kit = ScreenCaptureKit::get().ok_or_else(|| {
            Error::new(ErrorKind::Unsupported, "screenshots need macOS 14 or later")
                .with_remedy("Update macOS. desktop_snapshot reads a window without a picture.")
        })?;
        session::require_access(Consent::ScreenRecording)?;
        // Reading the layout must come before the capture, because it connects to the window
        // server.
        let layout = displays::layout()?;

        let deadline = Instant::now() + TIMEOUT;
        let content = kit.on_screen_content(deadline).map_err(to_platform_error)?;
        Ok(Self { kit, layout, content, deadline })
    }

    /// Takes the picture of what `filter` chooses, which lies at `rect` in pixels.
    fn take(&self, filter: &Filter, rect: Rect) -> Result<Frame> {
        // This refuses an empty or enormous picture. The length itself is not needed.
        picture::checked_byte_length(rect)?;
        let size = PixelSize { width: rect.w, height: rect.h };
        let pixels = self
            .kit
            .capture(filter, size, self.deadline)
            .map_err(to_platform_error)?;
        Ok(Frame { rect, pixels })
    }
}

fn to_platform_error(error: CaptureError) -> Error {
    match error {
        CaptureError::Declined => consent::refusal(Consent::ScreenRecording),
        CaptureError::TimedOut => failed("macOS did not deliver the picture in time")
            .with_remedy("It may be asking the owner whether to go on allowing screen recording."),
        CaptureError::Refused(Some(reason)) => {
            failed(format!("macOS would not take the picture: {reason}"))
        }
        CaptureError::Refused(None) => failed("macOS would not take the picture"),
        CaptureError::NotConverted => failed("macOS would not convert the picture"),
    }
}
