//! Keeping the prompt's window open for as long as a prompt is pending.
//!
//! The window comes back if it crashes. If the owner closes it, it stays away until a new prompt.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use adom_link::Backoff;
use adom_log::LogError;
use adom_owner_api::window::WindowKind;

use super::notifications::Notifier;
use super::pacing::next_change;
use super::window::{Window, WindowExit};
use super::windows::Windows;
use crate::gate::Gate;
use crate::support::signals::ChangeListener;

const MIN_RESTART_DELAY: Duration = Duration::from_millis(250);
const MAX_RESTART_DELAY: Duration = Duration::from_secs(30);

/// The task that opens and closes the prompt's window, and shows a notification for each prompt.
pub struct PromptWindowKeeper {
    gate: Arc<Gate>,
    windows: Arc<Windows>,
    notifier: Notifier,
    window: Option<Window>,
    /// The ids of the prompts that were pending at the last look.
    pending_ids: HashSet<String>,
    /// The ids of the prompts that were pending when the owner last closed the window.
    dismissed_ids: HashSet<String>,
    restart_backoff: Backoff,
}

impl PromptWindowKeeper {
    /// Makes a keeper that has seen no prompt yet.
    pub fn new(gate: Arc<Gate>, windows: Arc<Windows>, notifier: Notifier) -> Self {
        Self {
            gate,
            windows,
            notifier,
            window: None,
            pending_ids: HashSet::new(),
            dismissed_ids: HashSet::new(),
            restart_backoff: Backoff::new(MIN_RESTART_DELAY, MAX_RESTART_DELAY),
        }
    }

    /// Follows the prompts for as long as the daemon runs.
    pub async fn run(mut self, mut changes: ChangeListener) {
        loop {
            self.update_pending_and_notify();
            self.open_or_close_window();
            let no_deadline = None;
            tokio::select! {
                () = next_change(&mut changes, no_deadline) => {}
                exit = exit_of(self.window.as_ref()) => self.on_window_exit(exit).await,
            }
        }
    }

    fn update_pending_and_notify(&mut self) {
        let prompts = self.gate.prompts.pending();
        let new_prompt = prompts.iter().find(|prompt| !self.pending_ids.contains(&prompt.id));
        let had_prompts = !self.pending_ids.is_empty();
        if let Some(prompt) = new_prompt {
            self.notifier.announce_prompt(&prompt.question);
        } else if had_prompts && prompts.is_empty() {
            self.notifier.withdraw_prompt();
        }
        self.pending_ids = prompts.iter().map(|prompt| prompt.id.clone()).collect();
    }

    fn open_or_close_window(&mut self) {
        if self.window.is_none() {
            // The owner may have opened the prompt's window, from the tray or the main window.
            self.window = self.windows.get(WindowKind::Prompt);
        }
        if self.pending_ids.is_empty() {
            if let Some(window) = self.window.take() {
                window.close();
            }
            self.restart_backoff.reset();
            return;
        }
        let are_all_dismissed = self.pending_ids.is_subset(&self.dismissed_ids);
        if self.window.is_none() && !are_all_dismissed {
            self.window = self
                .windows
                .open(WindowKind::Prompt)
                .or_warn("cannot open the prompt's window");
        }
    }

    async fn on_window_exit(&mut self, exit: WindowExit) {
        self.window = None;
        match exit {
            WindowExit::Closed => self.dismissed_ids = self.pending_ids.clone(),
            WindowExit::Crashed => tokio::time::sleep(self.restart_backoff.next_delay()).await,
        }
    }
}

/// Waits until the window has gone. With no window it never resolves.
async fn exit_of(window: Option<&Window>) -> WindowExit {
    match window {
        Some(window) => window.gone().await,
        None => std::future::pending().await,
    }
}
