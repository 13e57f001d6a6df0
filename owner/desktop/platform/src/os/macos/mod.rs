//! macOS: the window server's list, accessibility for operating windows, ScreenCaptureKit and Quartz events.
#![allow(unsafe_code)]

mod ax;
mod capture;
mod cf;
mod change;
mod clipboard;
mod consent;
mod displays;
mod events;
mod focus;
mod input;
mod layout;
mod main_thread;
mod process;
mod session;
mod surfaces;
mod windows;

use std::time::{Duration, Instant};

use parking_lot::Mutex;

pub(crate) use self::consent::{missing_consents, request_consent};
pub use self::main_thread::beside_main_thread;
use self::session::Session;
use super::Detected;
use super::macos_rules::clicks::Mouse;
use super::macos_rules::keyboard::Held;
use super::macos_rules::placement::FormerFrames;
use crate::adapter::Adapter;
use crate::{Consent, Error, ErrorKind, Result};

pub(crate) fn detect() -> Detected {
    ("macos", Ok(Box::new(MacOs::default())))
}

#[derive(Default)]
struct MacOs {
    mouse: Mutex<Mouse>,
    held: Mutex<Held>,
    former_frames: Mutex<FormerFrames>,
}

impl Adapter for MacOs {
    fn capabilities(&self) -> Vec<&'static str> {
        let Ok(session) = Session::current() else { return Vec::new() };
        let [may_see, may_act] =
            [Consent::ScreenRecording, Consent::Accessibility].map(consent::is_given);
        let has_monitor = displays::grid().is_ok();
        let is_in_use = has_monitor && !session.is_locked;
        let can_capture = is_in_use && may_see && capture::is_offered();
        let all = [
            ("windows", has_monitor && (may_see || may_act)),
            ("screenshot", can_capture),
            ("window_screenshot", can_capture),
            ("input", is_in_use && may_act),
            ("clipboard", true),
        ];
        all.into_iter()
            .filter_map(|(name, works)| works.then_some(name))
            .collect()
    }
}

fn failed(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Failed, message)
}

/// Whether the condition comes true in time. The window server tells nobody of changes, so this looks again.
fn comes_true(within: Duration, mut condition: impl FnMut() -> Result<bool>) -> Result<bool> {
    let start = Instant::now();
    while !condition()? {
        if start.elapsed() >= within {
            return Ok(false);
        }
        std::thread::sleep(
            (start.elapsed() / 4).clamp(Duration::from_micros(250), Duration::from_millis(25)),
        );
    }
    Ok(true)
}
