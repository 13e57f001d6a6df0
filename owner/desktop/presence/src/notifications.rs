//! Keeps track of the notifications on show, and sees that each is answered at most once.

use std::sync::mpsc::{Receiver, Sender, SyncSender};

use adom_protocol::presence::{Answer, Notification, Report};
use anyhow::Result;

use crate::{os, reports, text};

const MOST_ON_SHOW: usize = 64;
const LONGEST_TITLE: usize = 200;
const LONGEST_BODY: usize = 2000;
const LONGEST_BUTTON: usize = 80;

/// Names one showing. A replacement gets its own, so that a late click never answers words that were not seen.
pub type Ticket = String;

pub trait Notifier {
    fn show(&mut self, notification: &Notification) -> Result<Ticket>;
    /// It may be gone already.
    fn withdraw(&mut self, ticket: &str);
}

pub enum Event {
    Show(u64, Notification),
    Withdraw(u64),
    Answered(Ticket, Answer),
    End(Sender<()>),
}

/// Where a notifier sends answers, from any thread but its own. They queue behind the showing that they answer.
#[derive(Clone)]
pub struct Answers(SyncSender<Event>);

impl Answers {
    pub fn send(&self, ticket: Ticket, answer: Answer) {
        _ = self.0.send(Event::Answered(ticket, answer));
    }
}

pub fn serve(own_queue: SyncSender<Event>, events: Receiver<Event>) {
    let mut board: Option<Board> = None;
    for event in events {
        match (event, &mut board) {
            (Event::Show(serial, notification), board) => {
                let opened = match board {
                    Some(board) => Ok(board),
                    None => os::notifier(Answers(own_queue.clone()))
                        .map(|notifier| board.insert(Board { notifier, shown: Vec::new() })),
                };
                let outcome = opened.and_then(|board| board.show(notification));
                reports::done(
                    serial,
                    &outcome.map(|displaced| displaced.iter().for_each(reports::send)),
                );
            }
            (Event::Withdraw(key), Some(board)) => _ = board.remove(|shown| shown.key == key),
            (Event::Answered(ticket, answer), Some(board)) => {
                board.answer(&ticket, answer).iter().for_each(reports::send);
            }
            (Event::End(finished), board) => {
                while board.as_mut().and_then(|board| board.remove(|_| true)).is_some() {}
                _ = finished.send(());
                return;
            }
            (_, None) => {}
        }
    }
}

struct Shown {
    key: u64,
    ticket: Ticket,
    buttons: usize,
    is_urgent: bool,
}

struct Board {
    notifier: Box<dyn Notifier>,
    /// Oldest first.
    shown: Vec<Shown>,
}

impl Board {
    /// Returns the dismissal of the one that had to make room, if any did.
    fn show(&mut self, notification: Notification) -> Result<Option<Report>> {
        let Notification { key, title, body, buttons, is_urgent } = notification;
        self.remove(|shown| shown.key == key);
        let ticket = self.notifier.show(&Notification {
            key,
            title: text::one_line(&title, LONGEST_TITLE),
            body: text::plain(&body, LONGEST_BODY),
            buttons: buttons
                .iter()
                .map(|label| text::one_line(label, LONGEST_BUTTON))
                .collect(),
            is_urgent,
        })?;
        let displaced = (self.shown.len() >= MOST_ON_SHOW).then(|| {
            self.remove(|shown| !shown.is_urgent)
                .or_else(|| self.remove(|_| true))
        });
        self.shown
            .push(Shown { key, ticket, buttons: buttons.len(), is_urgent });
        Ok(displaced
            .flatten()
            .map(|key| Report::Answered { key, answer: Answer::Dismissed }))
    }

    fn answer(&mut self, ticket: &str, answer: Answer) -> Option<Report> {
        let is_offered =
            |shown: &Shown| !matches!(answer, Answer::Button(index) if index >= shown.buttons);
        let key = self.remove(|shown| shown.ticket == ticket && is_offered(shown))?;
        Some(Report::Answered { key, answer })
    }

    /// Withdraws the oldest that matches, and returns its key.
    fn remove(&mut self, matches: impl Fn(&Shown) -> bool) -> Option<u64> {
        let shown = self.shown.remove(self.shown.iter().position(matches)?);
        self.notifier.withdraw(&shown.ticket);
        Some(shown.key)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Its tickets count from 1.
    struct Counter(u32);

    impl Notifier for Counter {
        fn show(&mut self, _: &Notification) -> Result<Ticket> {
            self.0 += 1;
            Ok(self.0.to_string())
        }

        fn withdraw(&mut self, _: &str) {}
    }

    fn board() -> Board {
        Board { notifier: Box::new(Counter(0)), shown: Vec::new() }
    }

    fn question(key: u64, is_urgent: bool) -> Notification {
        Notification {
            key,
            title: String::new(),
            body: String::new(),
            buttons: vec!["Yes".into()],
            is_urgent,
        }
    }

    #[test]
    fn only_the_latest_showing_is_answered_and_only_once() {
        let mut board = board();
        board.show(question(7, false)).unwrap();
        board.show(question(7, false)).unwrap();
        assert_eq!(board.answer("1", Answer::Button(0)), None);
        assert_eq!(board.answer("2", Answer::Button(1)), None);
        assert_eq!(
            board.answer("2", Answer::Opened),
            Some(Report::Answered { key: 7, answer: Answer::Opened })
        );
        assert_eq!(board.answer("2", Answer::Dismissed), None);
    }

    #[test]
    fn the_oldest_that_is_not_urgent_makes_room() {
        let mut board = board();
        for key in 0..MOST_ON_SHOW as u64 {
            assert_eq!(board.show(question(key, key == 0)).unwrap(), None);
        }
        let displaced = board.show(question(999, false)).unwrap();
        assert_eq!(displaced, Some(Report::Answered { key: 1, answer: Answer::Dismissed }));
        assert_eq!(board.shown.len(), MOST_ON_SHOW);
    }
}
