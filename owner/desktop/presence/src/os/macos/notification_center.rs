//! Notifications through macOS's notification centre, for a process in an application bundle.

use std::time::Duration;

use adom_macos::notifications::{Authorization, Content, NotificationCenter, PostError, Response};
use adom_protocol::presence::{Answer, Notification};
use anyhow::{Error, Result, anyhow, bail};

use crate::app::APP_NAME;
use crate::notifications::{Answers, Notifier, Ticket};

const TIMEOUT: Duration = Duration::from_secs(5);

/// The notifier. It gives each notification a ticket, which is the id that its answer comes under.
pub struct CenterNotifier {
    center: NotificationCenter,
    shown_count: u64,
}

impl CenterNotifier {
    /// Connects to the centre, or returns `None` if this process is outside an application bundle.
    pub fn connect(answers: Answers) -> Option<Self> {
        let on_response = move |ticket, response| answers.send(ticket, to_answer(response));
        let center = NotificationCenter::connect(TIMEOUT, on_response)?;
        Some(Self { center, shown_count: 0 })
    }

    fn require_authorization(&self) -> Result<()> {
        match self.center.request_authorization() {
            Authorization::Granted => Ok(()),
            Authorization::Denied => bail!(
                "Notifications are turned off. Allow {APP_NAME} in System Settings, Notifications."
            ),
            Authorization::Undecided => {
                bail!("macOS is asking whether {APP_NAME} may notify. Allow it, and try again.")
            }
        }
    }
}

impl Notifier for CenterNotifier {
    fn show(&mut self, notification: &Notification) -> Result<Ticket> {
        self.require_authorization()?;
        self.shown_count += 1;
        // The process's id keeps this apart from the tickets of an earlier run.
        let ticket = format!("{}-{}", std::process::id(), self.shown_count);

        let content = Content {
            title: &notification.title,
            body: &notification.body,
            buttons: &notification.buttons,
        };
        if let Err(error) = self.center.post(&ticket, &content) {
            // Even a failed post leaves its buttons registered with the centre.
            self.center.withdraw(&ticket);
            return Err(explain(error));
        }
        Ok(ticket)
    }

    fn withdraw(&mut self, ticket: &str) {
        self.center.withdraw(ticket);
    }
}

fn to_answer(response: Response) -> Answer {
    match response {
        Response::Clicked => Answer::Opened,
        Response::Button(index) => Answer::Button(index),
        Response::Dismissed => Answer::Dismissed,
    }
}

fn explain(error: PostError) -> Error {
    match error {
        PostError::NoAnswer(cause) => {
            Error::new(cause).context("The notification centre does not answer")
        }
        PostError::Refused(reason) => anyhow!("macOS refused the notification: {reason}"),
    }
}
