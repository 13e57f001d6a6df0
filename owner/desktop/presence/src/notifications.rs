//! Tracks the notifications on the screen, and makes sure that each is answered at most once.
//!
//! A notification has two ids. Its *key* comes from the daemon, and stays the same when the text is
//! replaced. Its [`Ticket`] comes from the [`Notifier`], and is new each time that the notification
//! is shown.

use std::sync::mpsc::{Receiver, Sender, SyncSender};

use adom_log::LogError;
use adom_protocol::presence::{Answer, Notification, Report};
use anyhow::Result;

use crate::{reports, text};

const MAX_VISIBLE: usize = 64;
const MAX_TITLE_CHARACTERS: usize = 200;
const MAX_BODY_CHARACTERS: usize = 2000;
const MAX_BUTTON_CHARACTERS: usize = 80;

/// A notifier's id for one notification that it has shown.
///
/// A notification that replaces another gets a ticket of its own, so that a late click never
/// answers text that the owner has not seen.
pub type Ticket = String;

/// An operating system's way of showing notifications.
pub trait Notifier {
    /// Shows a notification, and returns the ticket under which its answer will arrive.
    fn show(&mut self, notification: &Notification) -> Result<Ticket>;

    /// Takes a notification off the screen, if it is still there.
    fn withdraw(&mut self, ticket: &str);
}

/// A function that connects to the operating system's notifier.
pub type OpenNotifier = fn(Answers) -> Result<Box<dyn Notifier>>;

/// A job for the notifications' thread.
pub enum Event {
    /// The daemon asks to show a notification. It replaces any other with the same key.
    /// `serial` is the order's number, which goes back in the report on whether it was shown.
    Show { serial: u64, notification: Notification },
    /// The daemon takes back the notification with this key.
    Withdraw { key: u64 },
    /// The owner has clicked or dismissed a notification.
    Answered { ticket: Ticket, answer: Answer },
    /// The process is ending. `finished` is told once every notification is withdrawn.
    Shutdown { finished: Sender<()> },
}

/// The queue on which a notifier passes on the owner's answers.
///
/// The daemon's orders come on the same queue, so an answer is never handled before its ticket is
/// known.
#[derive(Clone)]
pub struct Answers(SyncSender<Event>);

impl Answers {
    /// Queues an answer. This may block, so do not call it on the notifications' own thread.
    pub fn send(&self, ticket: Ticket, answer: Answer) {
        self.0
            .send(Event::Answered { ticket, answer })
            .or_debug("cannot pass on the answer to a notification");
    }
}

/// Handles events until the one that ends the process. `own_queue` is the sender of `events`.
pub fn serve(own_queue: SyncSender<Event>, events: Receiver<Event>, open_notifier: OpenNotifier) {
    let mut service = Service { open_notifier, answers: Answers(own_queue), tracker: None };
    for event in events {
        match event {
            Event::Show { serial, notification } => {
                let result = service.show(notification);
                reports::done(serial, &result);
            }
            Event::Withdraw { key } => service.withdraw(key),
            Event::Answered { ticket, answer } => service.answer(&ticket, answer),
            Event::Shutdown { finished } => {
                service.withdraw_all();
                finished
                    .send(())
                    .or_debug("cannot tell that the notifications are withdrawn");
                return;
            }
        }
    }
}

/// Connects to the notifier when it is first needed, and reports answers to the daemon.
struct Service {
    open_notifier: OpenNotifier,
    answers: Answers,
    /// This is `None` until a connection has succeeded.
    tracker: Option<Tracker>,
}

impl Service {
    fn show(&mut self, notification: Notification) -> Result<()> {
        let tracker = match &mut self.tracker {
            Some(tracker) => tracker,
            None => {
                let notifier = (self.open_notifier)(self.answers.clone())?;
                self.tracker.insert(Tracker::new(notifier))
            }
        };
        let dismissal = tracker.show(notification)?;
        if let Some(report) = dismissal {
            reports::send(&report);
        }
        Ok(())
    }

    fn withdraw(&mut self, key: u64) {
        if let Some(tracker) = &mut self.tracker {
            tracker.withdraw(key);
        }
    }

    fn answer(&mut self, ticket: &str, answer: Answer) {
        let Some(tracker) = &mut self.tracker else { return };
        let accepted = tracker.answer(ticket, answer);
        if let Some(report) = accepted {
            reports::send(&report);
        }
    }

    fn withdraw_all(&mut self) {
        if let Some(tracker) = &mut self.tracker {
            tracker.withdraw_all();
        }
    }
}

/// A notification that is on the screen.
struct Visible {
    /// The daemon's id for the notification.
    key: u64,
    ticket: Ticket,
    button_count: usize,
    is_urgent: bool,
}

impl Visible {
    /// Returns whether the owner could have given this answer to the notification.
    fn offers(&self, answer: Answer) -> bool {
        match answer {
            Answer::Button(index) => index < self.button_count,
            Answer::Opened | Answer::Dismissed => true,
        }
    }
}

/// A notifier, and the list of what it is showing.
struct Tracker {
    notifier: Box<dyn Notifier>,
    /// The notifications on the screen, oldest first.
    visible: Vec<Visible>,
}

impl Tracker {
    fn new(notifier: Box<dyn Notifier>) -> Self {
        Self { notifier, visible: Vec::new() }
    }

    /// Shows a notification.
    ///
    /// If an older one was withdrawn to make room, returns the report that it was dismissed.
    fn show(&mut self, notification: Notification) -> Result<Option<Report>> {
        let notification = sanitize(notification);
        self.withdraw(notification.key);
        let ticket = self.notifier.show(&notification)?;

        let dismissal = self.make_room();
        self.visible.push(Visible {
            key: notification.key,
            ticket,
            button_count: notification.buttons.len(),
            is_urgent: notification.is_urgent,
        });
        Ok(dismissal)
    }

    /// Withdraws an answered notification, and returns the report for the daemon.
    ///
    /// Returns `None` if the notification is no longer shown, or has no such button.
    fn answer(&mut self, ticket: &str, answer: Answer) -> Option<Report> {
        let index = self
            .visible
            .iter()
            .position(|visible| visible.ticket == ticket && visible.offers(answer))?;
        let key = self.withdraw_at(index);
        Some(Report::Answered { key, answer })
    }

    fn withdraw(&mut self, key: u64) {
        if let Some(index) = self.visible.iter().position(|visible| visible.key == key) {
            self.withdraw_at(index);
        }
    }

    fn withdraw_all(&mut self) {
        for visible in self.visible.drain(..) {
            self.notifier.withdraw(&visible.ticket);
        }
    }

    /// Withdraws one notification if the screen is full, and returns the report of its dismissal.
    fn make_room(&mut self) -> Option<Report> {
        if self.visible.len() < MAX_VISIBLE {
            return None;
        }
        let oldest_not_urgent = self.visible.iter().position(|visible| !visible.is_urgent);
        let oldest = 0;
        let key = self.withdraw_at(oldest_not_urgent.unwrap_or(oldest));
        Some(Report::Answered { key, answer: Answer::Dismissed })
    }

    /// Withdraws the notification at this place in the list, and returns its key.
    fn withdraw_at(&mut self, index: usize) -> u64 {
        let visible = self.visible.remove(index);
        self.notifier.withdraw(&visible.ticket);
        visible.key
    }
}

/// Shortens a notification's texts, and takes the control characters out of them.
fn sanitize(notification: Notification) -> Notification {
    let buttons = notification
        .buttons
        .iter()
        .map(|label| text::one_line(label, MAX_BUTTON_CHARACTERS))
        .collect();
    Notification {
        title: text::one_line(&notification.title, MAX_TITLE_CHARACTERS),
        body: text::plain(&notification.body, MAX_BODY_CHARACTERS),
        buttons,
        ..notification
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A notifier that shows nothing, and whose tickets count up from 1.
    #[derive(Default)]
    struct FakeNotifier {
        shown: u32,
    }

    impl Notifier for FakeNotifier {
        fn show(&mut self, _: &Notification) -> Result<Ticket> {
            self.shown += 1;
            Ok(self.shown.to_string())
        }

        fn withdraw(&mut self, _: &str) {}
    }

    fn tracker() -> Tracker {
        Tracker::new(Box::new(FakeNotifier::default()))
    }

    /// Returns a notification with one button.
    fn question(key: u64) -> Notification {
        Notification {
            key,
            title: String::new(),
            body: String::new(),
            buttons: vec!["Yes".into()],
            is_urgent: false,
        }
    }

    #[test]
    fn only_the_latest_version_is_answered_and_only_once() {
        let mut tracker = tracker();
        tracker.show(question(7)).unwrap();
        tracker.show(question(7)).unwrap();

        // The first version has the ticket "1", and its replacement the ticket "2".
        assert_eq!(tracker.answer("1", Answer::Button(0)), None, "it was replaced");
        assert_eq!(tracker.answer("2", Answer::Button(1)), None, "it has no second button");
        let opened = Report::Answered { key: 7, answer: Answer::Opened };
        assert_eq!(tracker.answer("2", Answer::Opened), Some(opened));
        assert_eq!(tracker.answer("2", Answer::Dismissed), None, "it was answered already");
    }

    #[test]
    fn the_oldest_that_is_not_urgent_makes_room() {
        let mut tracker = tracker();
        let urgent = Notification { is_urgent: true, ..question(0) };
        assert_eq!(tracker.show(urgent).unwrap(), None);
        for key in 1..MAX_VISIBLE as u64 {
            assert_eq!(tracker.show(question(key)).unwrap(), None);
        }

        let dismissal = Report::Answered { key: 1, answer: Answer::Dismissed };
        assert_eq!(tracker.show(question(999)).unwrap(), Some(dismissal));
        assert_eq!(tracker.visible.len(), MAX_VISIBLE);
    }
}
