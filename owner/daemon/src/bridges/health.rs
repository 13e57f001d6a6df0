//! Asking a bridge's process whether it is well, and reading what it says of itself.

use std::time::Duration;

use adom_protocol::Fields;
use adom_protocol::bridge::{Health, Led};
use adom_protocol::text::{clipped, visible, visible_lines};
use serde::Deserialize;
use tokio::time::{Instant, sleep};

use super::http;
use super::process::Process;
use crate::support::signals::ChangeSignal;
use crate::support::wait::wait_at_most;

/// How long a new process has to pass its first check.
const START_TIMEOUT: Duration = Duration::from_secs(45);
const MIN_START_POLL_INTERVAL: Duration = Duration::from_millis(5);
const MAX_START_POLL_INTERVAL: Duration = Duration::from_millis(250);
const CHECK_INTERVAL: Duration = Duration::from_secs(15);
const CHECK_TIMEOUT: Duration = Duration::from_secs(5);
/// A failed check is repeated after this long, and only a second failure ends the process.
const RECHECK_DELAY: Duration = Duration::from_secs(1);

const MAX_SUMMARY_BYTES: usize = 80;
const MAX_TOOLTIP_BYTES: usize = 2000;
const MAX_APP_JSON_BYTES: usize = 1000;

/// Checks the health of one process.
pub struct HealthMonitor<'a> {
    /// The process to check.
    pub process: &'a Process,
    /// The URL path that its manifest gives for the check.
    pub path: &'a str,
    /// Told when what the process says of itself changes.
    pub changes: &'a ChangeSignal,
}

impl HealthMonitor<'_> {
    /// Checks a new process until it passes, and says whether it did so in time.
    pub async fn wait_until_ready(&self) -> bool {
        let started = Instant::now();
        loop {
            if self.run_check().await {
                return true;
            }
            let elapsed = started.elapsed();
            if elapsed > START_TIMEOUT {
                return false;
            }
            // Each wait is a tenth of the time so far, so polling makes a bridge's start only about
            // a tenth slower.
            let delay = (elapsed / 10).clamp(MIN_START_POLL_INTERVAL, MAX_START_POLL_INTERVAL);
            sleep(delay).await;
        }
    }

    /// Checks a running process now and then, and resolves when it has stopped answering.
    pub async fn wait_until_unhealthy(&self) {
        loop {
            wait_at_most(CHECK_INTERVAL, self.process.check_now.notified()).await;
            if self.run_check().await {
                continue;
            }
            sleep(RECHECK_DELAY).await;
            if !self.run_check().await {
                return;
            }
        }
    }

    /// Makes one check, keeps what the process says of itself, and returns whether it passed.
    async fn run_check(&self) -> bool {
        let request = http::get(self.process.endpoint(), self.path);
        let Some(Ok(response)) = wait_at_most(CHECK_TIMEOUT, request).await else { return false };

        let health = parse_health(&response.body);
        let mut known = self.process.health.lock();
        if *known != health {
            *known = health;
            self.changes.notify();
        }
        response.status.is_success()
    }
}

/// Reads the body of a health check, leaving out whatever is malformed or too large.
///
/// Only the HTTP status decides whether a check passes, so the body may be anything at all.
fn parse_health(body: &[u8]) -> Health {
    let fields: Fields = serde_json::from_slice(body).unwrap_or_default();
    let text_of = |name: &str| fields.get(name).and_then(|text| text.as_str()).unwrap_or_default();

    // `led` is the colour of the bridge's status light.
    let led = match fields.get("led").map(Led::deserialize) {
        // Gray means "not running", which only the daemon can say.
        Some(Ok(led)) if led != Led::Gray => led,
        _ => Led::default(),
    };
    // `app` holds facts about the application that the bridge drives.
    let app = match fields.get("app") {
        Some(app) if app.to_string().len() <= MAX_APP_JSON_BYTES => app.as_object().cloned(),
        _ => None,
    };
    Health {
        led,
        summary: visible(&clipped(text_of("summary"), MAX_SUMMARY_BYTES)),
        tooltip: visible_lines(&clipped(text_of("tooltip"), MAX_TOOLTIP_BYTES)),
        app: app.unwrap_or_default(),
    }
}
