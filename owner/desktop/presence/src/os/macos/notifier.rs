//! The choice between the two ways to notify on macOS.

use anyhow::Result;

use super::notification_center::CenterNotifier;
use super::script::ScriptNotifier;
use crate::notifications::{Answers, Notifier};

/// Uses the notification centre, or AppleScript if this process is outside an application bundle.
pub fn notifier(answers: Answers) -> Result<Box<dyn Notifier>> {
    if let Some(notifier) = CenterNotifier::connect(answers.clone()) {
        return Ok(Box::new(notifier));
    }
    tracing::info!("notifying through osascript, since this is not an application bundle");
    Ok(Box::new(ScriptNotifier::new(answers)))
}
