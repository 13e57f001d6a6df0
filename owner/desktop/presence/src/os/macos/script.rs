//! Notifications through osascript, for a process outside an application bundle.

use std::collections::HashMap;
use std::process::{Child, Command, Stdio};

use adom_protocol::presence::{Answer, Notification};
use anyhow::{Context, Result, ensure};

use crate::APP_NAME;
use crate::notifications::{Answers, Notifier, Ticket};

const MOST_BUTTONS: usize = 3;

// The arguments are the program's name, the title, the body, the seconds to wait, and then the buttons.
const BANNER: &str = "on run argv
    display notification (item 3 of argv) with title (item 2 of argv)
end run";
/// It names no default button, which a stray Return would press. "Cancel" raises an error.
const ALERT: &str = r#"on run argv
    set theText to (item 2 of argv) & linefeed & linefeed & (item 3 of argv)
    set theButtons to items 5 thru -1 of argv
    set theSeconds to (item 4 of argv) as integer
    try
        set theReply to display dialog theText with title (item 1 of argv) buttons theButtons giving up after theSeconds
        return button returned of theReply
    on error number -128
        return "Cancel"
    end try
end run"#;
const URGENT_SECONDS: &str = "86400";
const ORDINARY_SECONDS: &str = "120";

pub struct Scripts {
    answers: Answers,
    alerts: HashMap<Ticket, Child>,
    count: u64,
}

impl Scripts {
    pub fn new(answers: Answers) -> Self {
        Self { answers, alerts: HashMap::new(), count: 0 }
    }

    fn alert(&mut self, ticket: Ticket, notification: &Notification) -> Result<()> {
        let buttons = notification.buttons.clone();
        ensure!(
            buttons.len() <= MOST_BUTTONS,
            "Outside its application bundle, {APP_NAME} can show at most {MOST_BUTTONS} buttons."
        );
        let mut command = osascript(ALERT, notification);
        command.arg(if notification.is_urgent {
            URGENT_SECONDS
        } else {
            ORDINARY_SECONDS
        });
        command
            .args(&buttons)
            .args(buttons.is_empty().then_some("OK"))
            .stdout(Stdio::piped());
        let mut child = command.spawn().context("Cannot start osascript")?;
        let (output, answers) = (child.stdout.take(), self.answers.clone());
        self.alerts.insert(ticket.clone(), child);
        std::thread::Builder::new().name("alert".into()).spawn(move || {
            let printed = output
                .and_then(|output| std::io::read_to_string(output).ok())
                .unwrap_or_default();
            let pressed = printed.strip_suffix('\n').filter(|label| !label.is_empty());
            let index = buttons.iter().position(|label| Some(label.as_str()) == pressed);
            answers.send(ticket, index.map_or(Answer::Dismissed, Answer::Button));
        })?;
        Ok(())
    }
}

impl Notifier for Scripts {
    fn show(&mut self, notification: &Notification) -> Result<Ticket> {
        self.count += 1;
        let ticket = self.count.to_string();
        if notification.is_urgent || !notification.buttons.is_empty() {
            self.alert(ticket.clone(), notification)
                .inspect_err(|_| self.withdraw(&ticket))?;
        } else {
            let output = osascript(BANNER, notification)
                .output()
                .context("Cannot start osascript")?;
            let cause = String::from_utf8_lossy(&output.stderr);
            ensure!(output.status.success(), "macOS refused the notification: {}", cause.trim());
        }
        Ok(ticket)
    }

    /// A banner is beyond recall.
    fn withdraw(&mut self, ticket: &str) {
        if let Some(mut child) = self.alerts.remove(ticket) {
            _ = child.kill();
            _ = child.wait();
        }
    }
}

/// The name comes first and ends the options, so a title may begin with a dash.
fn osascript(script: &str, Notification { title, body, .. }: &Notification) -> Command {
    let mut command = Command::new("/usr/bin/osascript");
    command
        .args(["-e", script, APP_NAME, title, body])
        .stdin(Stdio::null());
    command
}
