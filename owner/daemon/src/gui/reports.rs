//! Acting on what the owner does in the tray's menu and in notifications.
//!
//! The *presence* process shows those, and sends the daemon a *report* of each such action.

use std::sync::Arc;

use adom_log::LogError;
use adom_owner_api::Request;
use adom_owner_api::window::WindowKind;
use adom_protocol::presence::{Answer, MenuChoice};
use parking_lot::Once;

use super::controller::ControllerSlot;
use super::windows::Windows;
use crate::config::ConfigFile;
use crate::journal::Journal;
use crate::support::blocking::run_blocking;
use crate::support::signals::{ChangeSignal, QuitSignal};

/// The key, or id, of the notification about a pending prompt. The keys of agents' notifications
/// start at 1.
pub const PROMPT_NOTIFICATION_KEY: u64 = 0;
/// The key of the daemon's own announcements.
pub const ANNOUNCEMENT_KEY: u64 = u32::MAX as u64;

/// Handles the reports of the presence process.
pub struct ReportHandler {
    windows: Arc<Windows>,
    controller: ControllerSlot,
    config: Arc<ConfigFile>,
    journal: Arc<Journal>,
    changes: ChangeSignal,
    quit: QuitSignal,
    /// Makes sure that each run decides only once whether to open the main window at launch.
    launch: Once,
}

impl ReportHandler {
    /// Makes a handler for a run that has yet to decide on its main window.
    pub fn new(
        windows: Arc<Windows>,
        controller: ControllerSlot,
        config: Arc<ConfigFile>,
        journal: Arc<Journal>,
        changes: ChangeSignal,
        quit: QuitSignal,
    ) -> Self {
        Self {
            windows,
            controller,
            config,
            journal,
            changes,
            quit,
            launch: Once::new(),
        }
    }

    /// Handles the news of whether the desktop shows the tray item.
    ///
    /// At launch, the main window stands in for a missing tray, and welcomes an owner who has
    /// paired nothing.
    pub fn on_tray_status(&self, has_tray: bool) {
        let has_relays = !self.config.last_good().servers.is_empty();
        let needs_window = !has_tray || !has_relays;
        self.finish_launch(needs_window);
    }

    /// Opens the main window if it is needed, or if the settings ask for it. Only the first use of
    /// this method in a run does anything.
    pub fn finish_launch(&self, needs_window: bool) {
        self.launch.call_once(|| {
            let is_wanted = self.config.last_good().preferences.always_show_window_on_launch;
            if needs_window || is_wanted {
                self.show(WindowKind::Main);
            }
        });
    }

    /// Carries out the owner's choice in the tray's menu.
    pub async fn on_menu_choice(&self, choice: MenuChoice) {
        match choice {
            MenuChoice::Open => self.show(WindowKind::Main),
            MenuChoice::Review => self.show(WindowKind::Prompt),
            MenuChoice::Pause => {
                self.controller.perform(Request::Pause).await;
            }
            MenuChoice::Resume => {
                self.controller.perform(Request::Resume).await;
            }
            MenuChoice::Quit => self.quit.request(),
        }
    }

    /// Handles the owner's answer to the notification with this key.
    pub async fn on_answer(&self, key: u64, answer: Answer) {
        match key {
            PROMPT_NOTIFICATION_KEY if answer == Answer::Opened => self.show(WindowKind::Prompt),
            PROMPT_NOTIFICATION_KEY | ANNOUNCEMENT_KEY => {}
            _ => self.store_answer(key.cast_signed(), answer).await,
        }
    }

    /// Keeps the answer to an agent's notification, and wakes any call that waits for it.
    async fn store_answer(&self, key: i64, answer: Answer) {
        let journal = self.journal.clone();
        let changes = self.changes.clone();
        let stored = run_blocking(move || {
            let outcome = journal.answer_notification(key, answer);
            changes.notify();
            outcome
        });
        if let Err(cause) = stored.await {
            adom_os::print_error(&format!("An answer to a notification was lost: {cause}"));
        }
    }

    fn show(&self, kind: WindowKind) {
        self.windows.show(kind).or_warn("cannot show a window");
    }
}
