//! Notifications as Windows's toasts.
//!
//! A [`Ticket`] is the id under which a notification's answer is passed on.

use std::collections::HashMap;

use adom_log::LogError;
use adom_protocol::presence::{Answer, Notification};
use adom_windows::toast::{self, MAX_BUTTONS, Toast, ToastContent, ToastResponse, Toaster};
use anyhow::{Context, Result, ensure};

use crate::app::APP_NAME;
use crate::notifications::{Answers, Notifier, Ticket};

const APP_ID: &str = "Adom.Bridge";
/// Windows identifies a toast by a group and a tag. The tag is the notification's ticket.
const GROUP: &str = "adom";

pub fn notifier(answers: Answers) -> Result<Box<dyn Notifier>> {
    toast::register_app(APP_ID, APP_NAME).context("Cannot register for notifications")?;
    let toaster = Toaster::new(APP_ID).context("This edition of Windows has no notifications")?;
    Ok(Box::new(ToastNotifier { toaster, answers, toasts: HashMap::new(), shown_count: 0 }))
}

struct ToastNotifier {
    toaster: Toaster,
    answers: Answers,
    /// The toasts that have been shown and not withdrawn.
    toasts: HashMap<Ticket, Toast>,
    shown_count: u32,
}

impl ToastNotifier {
    /// Makes a toast that sends its answer under `ticket`.
    fn make_toast(&self, ticket: &str, notification: &Notification) -> Result<Toast> {
        let content = ToastContent {
            title: &notification.title,
            body: &notification.body,
            buttons: &notification.buttons,
            is_reminder: notification.is_urgent,
        };
        let toast = Toast::new(&content, ticket, GROUP)?;

        let answers = self.answers.clone();
        let ticket = ticket.to_owned();
        toast.on_response(move |response| answers.send(ticket.clone(), to_answer(response)))?;
        Ok(toast)
    }
}

impl Notifier for ToastNotifier {
    fn show(&mut self, notification: &Notification) -> Result<Ticket> {
        ensure!(
            notification.buttons.len() <= MAX_BUTTONS,
            "Windows shows at most {MAX_BUTTONS} buttons."
        );
        ensure!(
            !self.toaster.is_turned_off(),
            "Notifications are turned off. Allow {APP_NAME} in Settings, System, Notifications."
        );

        self.shown_count = self.shown_count.wrapping_add(1);
        // The process's id keeps this apart from the tickets of an earlier run.
        let ticket = format!("{:08x}{:08x}", std::process::id(), self.shown_count);
        let toast = self.make_toast(&ticket, notification)?;
        self.toaster
            .show(&toast)
            .context("Windows refused the notification")?;
        self.toasts.insert(ticket.clone(), toast);
        Ok(ticket)
    }

    fn withdraw(&mut self, ticket: &str) {
        if let Some(toast) = self.toasts.remove(ticket) {
            self.toaster.hide(&toast).or_debug("cannot hide a toast");
            self.toaster
                .remove_from_history(&toast)
                .or_debug("cannot remove a toast");
        }
    }
}

fn to_answer(response: ToastResponse) -> Answer {
    match response {
        ToastResponse::Clicked => Answer::Opened,
        ToastResponse::Button(index) => Answer::Button(index),
        ToastResponse::Dismissed | ToastResponse::Failed => Answer::Dismissed,
    }
}
