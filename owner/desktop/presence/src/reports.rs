//! The way back to the daemon.

use std::io::Write;

use adom_protocol::presence::Report;
use parking_lot::Mutex;

static HAS_TRAY: Mutex<Option<bool>> = Mutex::new(None);

/// A failure to write means that the daemon is gone, and then the input ends too.
pub fn send(report: &Report) {
    if let Ok(line) = serde_json::to_string(report) {
        _ = writeln!(std::io::stdout().lock(), "{line}");
    }
}

pub fn done(serial: u64, outcome: &anyhow::Result<()>) {
    drawn(serial, outcome, None);
}

/// [`done`], for a scene whose cursor is in `cursor_window`.
pub fn drawn(serial: u64, outcome: &anyhow::Result<()>, cursor_window: Option<u64>) {
    let failure = outcome.as_ref().err().map(|error| format!("{error:#}"));
    send(&Report::Done { serial, failure, cursor_window });
}

/// `decide` is given what was last reported. Only a change is sent.
pub fn has_tray(decide: impl FnOnce(Option<bool>) -> bool) {
    let mut last = HAS_TRAY.lock();
    let now = decide(*last);
    if last.replace(now) != Some(now) {
        send(&Report::HasTray(now));
    }
}
