//! Showing notifications, and taking their answers.

use std::sync::Arc;

use adom_protocol::Result;
use adom_protocol::presence::{Answer, Notification, Order};

use super::wire::Role;
use crate::Daemon;

/// Agents' notifications take their keys from the journal, which starts at 1.
pub(super) const PROMPT_KEY: u64 = 0;
const NOTICE_KEY: u64 = u32::MAX as u64;

impl Daemon {
    pub(crate) async fn notify(self: &Arc<Self>, notification: Notification) -> Result<()> {
        self.presence()?
            .ask("notifications_unavailable", |serial| Order::Notify { serial, notification })
            .await
    }

    /// A word from the daemon itself, where there is anywhere to show it.
    pub(crate) fn announce(self: &Arc<Self>, title: String, body: String) {
        self.post(Notification {
            key: NOTICE_KEY,
            title,
            body,
            buttons: Vec::new(),
            is_urgent: false,
        });
    }

    pub(super) fn post(self: &Arc<Self>, notification: Notification) {
        if let Ok(presence) = self.presence() {
            presence.tell(Order::Notify { serial: 0, notification });
        }
    }

    pub(super) fn take_answer(self: &Arc<Self>, key: u64, answer: Answer) {
        match (key, answer) {
            (PROMPT_KEY, Answer::Opened) => drop(self.summon(Role::Prompt)),
            (PROMPT_KEY | NOTICE_KEY, _) => {}
            _ => {
                if let Err(cause) = self.journal.answer_notification(key.cast_signed(), answer) {
                    adom_os::say(&format!("An answer to a notification was lost: {cause}"));
                }
                self.note_change();
            }
        }
    }
}
