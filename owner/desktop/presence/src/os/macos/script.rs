//! Notifications through `osascript`, for a process outside an application bundle.
//!
//! AppleScript's banners have no buttons and do not stay, so a dialog is used for a notification
//! that has buttons or is urgent. A [`Ticket`] is the id under which a notification's answer is
//! passed on.

use std::collections::HashMap;
use std::process::{Child, ChildStdout, Command, Stdio};

use adom_log::LogError;
use adom_protocol::presence::{Answer, Notification};
use anyhow::{Context, Result, ensure};

use crate::app::APP_NAME;
use crate::notifications::{Answers, Notifier, Ticket};

/// The most buttons that AppleScript's dialog can have.
const MAX_BUTTONS: usize = 3;
/// How long an urgent notification's dialog stays open, which is a day.
const URGENT_TIMEOUT_SECONDS: &str = "86400";
const ORDINARY_TIMEOUT_SECONDS: &str = "120";

/// Shows a banner. Its arguments are the program's name, the title and the body.
const BANNER_SCRIPT: &str = "on run argv
    display notification (item 3 of argv) with title (item 2 of argv)
end run";

/// Shows a dialog, and prints the label of the button that was pressed.
///
/// It takes the banner's arguments, then the seconds to wait, and then the buttons. It names no
/// default button, because a stray Return would press that button. AppleScript reports a press of
/// a button called "Cancel" as error -128, so the script turns that back into the label.
const DIALOG_SCRIPT: &str = r#"on run argv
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

pub struct ScriptNotifier {
    answers: Answers,
    /// The `osascript` process of each dialog that has not been withdrawn.
    dialogs: HashMap<Ticket, Child>,
    shown_count: u64,
}

impl ScriptNotifier {
    pub fn new(answers: Answers) -> Self {
        Self { answers, dialogs: HashMap::new(), shown_count: 0 }
    }

    /// Opens a dialog, and starts a thread that waits for its answer.
    fn show_dialog(&mut self, ticket: Ticket, notification: &Notification) -> Result<()> {
        ensure!(
            notification.buttons.len() <= MAX_BUTTONS,
            "Outside its application bundle, {APP_NAME} can show at most {MAX_BUTTONS} buttons."
        );
        let mut child = dialog_command(notification)
            .spawn()
            .context("Cannot start osascript")?;
        let output = child.stdout.take();
        self.dialogs.insert(ticket.clone(), child);

        let answers = self.answers.clone();
        let buttons = notification.buttons.clone();
        std::thread::Builder::new().name("alert".into()).spawn(move || {
            let answer = match wait_for_button(output, &buttons) {
                Some(index) => Answer::Button(index),
                None => Answer::Dismissed,
            };
            answers.send(ticket, answer);
        })?;
        Ok(())
    }
}

impl Notifier for ScriptNotifier {
    fn show(&mut self, notification: &Notification) -> Result<Ticket> {
        self.shown_count += 1;
        let ticket = self.shown_count.to_string();

        let needs_dialog = notification.is_urgent || !notification.buttons.is_empty();
        if !needs_dialog {
            show_banner(notification)?;
            return Ok(ticket);
        }
        if let Err(error) = self.show_dialog(ticket.clone(), notification) {
            // The dialog may have opened, with no thread to wait for its answer.
            self.withdraw(&ticket);
            return Err(error);
        }
        Ok(ticket)
    }

    /// Closes a dialog. A banner cannot be withdrawn.
    fn withdraw(&mut self, ticket: &str) {
        if let Some(mut child) = self.dialogs.remove(ticket) {
            child.kill().or_warn("cannot close a notification's dialog");
            child.wait().or_warn("cannot wait for osascript to end");
        }
    }
}

fn show_banner(notification: &Notification) -> Result<()> {
    let output = osascript(BANNER_SCRIPT, notification)
        .output()
        .context("Cannot start osascript")?;
    let reason = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "macOS refused the notification: {}", reason.trim());
    Ok(())
}

fn dialog_command(notification: &Notification) -> Command {
    let seconds = if notification.is_urgent {
        URGENT_TIMEOUT_SECONDS
    } else {
        ORDINARY_TIMEOUT_SECONDS
    };
    let mut command = osascript(DIALOG_SCRIPT, notification);
    command
        .arg(seconds)
        .args(&notification.buttons)
        .stdout(Stdio::piped());
    // A dialog needs at least one button.
    if notification.buttons.is_empty() {
        command.arg("OK");
    }
    command
}

/// Waits for a dialog to close, and returns the index of the button that was pressed, if any.
fn wait_for_button(output: Option<ChildStdout>, buttons: &[String]) -> Option<usize> {
    let printed = std::io::read_to_string(output?).or_warn("cannot read a dialog's answer")?;
    let pressed = printed.strip_suffix('\n')?;
    // A dialog that has timed out prints an empty line.
    if pressed.is_empty() {
        return None;
    }
    buttons.iter().position(|label| label == pressed)
}

fn osascript(script: &str, notification: &Notification) -> Command {
    let mut command = Command::new("/usr/bin/osascript");
    // osascript stops reading options at the first plain argument. That is `APP_NAME`, so a title
    // that begins with a dash is not taken for an option.
    command.args(["-e", script, APP_NAME, &notification.title, &notification.body]);
    command.stdin(Stdio::null());
    command
}
