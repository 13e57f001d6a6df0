//! The content of the tray item's menu, which is the same on every operating system.

use adom_protocol::presence::{MenuChoice, Tray, TrayState};

use crate::text;

/// The limit on the status line. The line is also the tooltip, and a tooltip on Windows cannot be
/// much longer.
const MAX_STATUS_CHARACTERS: usize = 120;

/// Returns the line of text at the top of the menu.
pub fn status(tray: &Tray) -> String {
    text::one_line(&tray.status, MAX_STATUS_CHARACTERS)
}

/// Returns the groups of choices under the status line. Each group follows a separator.
pub fn groups(state: TrayState) -> [&'static [MenuChoice]; 2] {
    use MenuChoice::{Open, Pause, Quit, Resume, Review};
    match state {
        TrayState::Idle | TrayState::Active => [&[Open, Pause], &[Quit]],
        TrayState::Waiting => [&[Review, Open, Pause], &[Quit]],
        TrayState::Paused => [&[Open, Resume], &[Quit]],
    }
}

/// Returns the text of a choice's menu item.
pub fn label(choice: MenuChoice) -> &'static str {
    match choice {
        MenuChoice::Review => "Review Requests…",
        MenuChoice::Open => "Open Adom Bridge",
        MenuChoice::Pause => "Pause all agents",
        MenuChoice::Resume => "Resume agents",
        MenuChoice::Quit => "Quit",
    }
}
