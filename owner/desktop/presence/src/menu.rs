//! What the tray's menu offers.

use adom_protocol::presence::{MenuChoice, Mood, Tray};

use crate::text;

/// A tooltip on Windows holds little more.
const LONGEST_STATUS: usize = 120;

pub fn status(tray: &Tray) -> String {
    text::one_line(&tray.status, LONGEST_STATUS)
}

/// The groups under the status line, each after a separator.
pub fn groups(mood: Mood) -> [&'static [MenuChoice]; 2] {
    use MenuChoice::{Open, Pause, Quit, Resume, Review};
    match mood {
        Mood::Idle | Mood::Active => [&[Open, Pause], &[Quit]],
        Mood::Waiting => [&[Review, Open, Pause], &[Quit]],
        Mood::Paused => [&[Open, Resume], &[Quit]],
    }
}

pub fn label(choice: MenuChoice) -> &'static str {
    match choice {
        MenuChoice::Review => "Review Requests…",
        MenuChoice::Open => "Open Adom Bridge",
        MenuChoice::Pause => "Pause all agents",
        MenuChoice::Resume => "Resume agents",
        MenuChoice::Quit => "Quit",
    }
}
