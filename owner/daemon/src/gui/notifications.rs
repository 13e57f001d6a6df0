//! Showing notifications on the owner's desktop.
//!
//! The *presence* process shows them, and an [`Order`] is a message to that process. A notification
//! replaces any earlier one that has the same `key`.

use std::sync::Arc;

use adom_log::LogError;
use adom_protocol::presence::{Notification, Order};
use adom_protocol::{Code, Result};

use super::presence::Presence;
use super::reports::{ANNOUNCEMENT_KEY, PROMPT_NOTIFICATION_KEY};
use crate::gate::Question;

/// The serial number of an order that nobody waits on. All other serial numbers start at 1.
const UNAWAITED_SERIAL: u64 = 0;

/// Shows notifications, starting the presence process if need be.
#[derive(Clone)]
pub struct Notifier {
    presence: Arc<Presence>,
}

impl Notifier {
    pub(super) fn new(presence: Arc<Presence>) -> Self {
        Self { presence }
    }

    /// Shows an agent's notification, and waits until it is on the screen.
    pub async fn show(&self, notification: Notification) -> Result<()> {
        let process = self.presence.ensure_running()?;
        let make_order = |serial| Order::Notify { serial, notification };
        process.carry_out(Code::NOTIFICATIONS_UNAVAILABLE, make_order).await
    }

    /// Shows a message from the daemon itself, if there is anywhere to show it.
    pub fn announce(&self, title: String, body: String) {
        self.post(ANNOUNCEMENT_KEY, title, body);
    }

    /// Tells the owner that a prompt is waiting. Clicking the notification opens the prompt.
    pub(super) fn announce_prompt(&self, question: &Question) {
        let title = "Adom Bridge needs your answer".into();
        let body = format!("{} asks for {}.", question.caller, question.verb);
        self.post(PROMPT_NOTIFICATION_KEY, title, body);
    }

    /// Takes the notification about a prompt off the screen.
    pub(super) fn withdraw_prompt(&self) {
        self.send(Order::Withdraw { key: PROMPT_NOTIFICATION_KEY });
    }

    fn post(&self, key: u64, title: String, body: String) {
        let notification = Notification { key, title, body, buttons: Vec::new(), is_urgent: false };
        self.send(Order::Notify { serial: UNAWAITED_SERIAL, notification });
    }

    fn send(&self, order: Order) {
        let started = self.presence.ensure_running();
        if let Some(process) = started.or_debug("there is nowhere to show a notification") {
            process.send(order);
        }
    }
}
