//! Writes reports to the daemon, one JSON line each on standard output.
//!
//! Most reports answer an *order*, which is a message from the daemon that says what to show. The
//! daemon numbers each order that it wants answered, and the report repeats that `serial`.

use std::io::{self, Write};

use adom_log::LogError;
use adom_protocol::presence::Report;
use parking_lot::Mutex;

/// Whether the desktop shows the tray item, as last reported. `None` before the first report.
static HAS_TRAY: Mutex<Option<bool>> = Mutex::new(None);

/// Sends one report.
pub fn send(report: &Report) {
    let Some(line) = serde_json::to_string(report).or_warn("cannot encode a report") else {
        return;
    };
    // This fails only when the daemon is gone, and then standard input ends too.
    writeln!(io::stdout().lock(), "{line}").or_debug("cannot write a report");
}

/// Reports the result of the order that has this serial number.
pub fn done(serial: u64, result: &anyhow::Result<()>) {
    let cursor_window = None;
    scene_done(serial, result, cursor_window);
}

/// Reports the result of an order to draw a scene, which is all the captions and the agent's
/// cursor. `cursor_window` is the id of the window that shows that cursor, if one does.
pub fn scene_done(serial: u64, result: &anyhow::Result<()>, cursor_window: Option<u64>) {
    let failure = result.as_ref().err().map(|error| format!("{error:#}"));
    send(&Report::Done { serial, failure, cursor_window });
}

/// Reports whether the desktop shows the tray item, if that differs from the last report.
pub fn send_has_tray(has_tray: bool) {
    let mut last_reported = HAS_TRAY.lock();
    if *last_reported != Some(has_tray) {
        *last_reported = Some(has_tray);
        send(&Report::HasTray(has_tray));
    }
}

/// Reports that the desktop shows the tray item, unless there has been a report on that before.
#[cfg(target_os = "linux")]
pub fn send_has_tray_if_unreported() {
    let mut last_reported = HAS_TRAY.lock();
    if last_reported.is_none() {
        *last_reported = Some(true);
        send(&Report::HasTray(true));
    }
}
