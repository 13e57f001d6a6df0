//! The Settings panel, for the owner's preferences, which the daemon keeps in `config.json`.
//!
//! Each frame edits a copy of the preferences, and sends the copy to the daemon if it has changed.

use adom_owner_api::{Preferences, Request, Theme, UpdateMode};
use eframe::egui::Ui;

use crate::daemon::Daemon;
use crate::theme::{self, icon};
use crate::widgets::{self, Row, note};

const THEMES: [(Theme, &str); 3] =
    [(Theme::System, "System"), (Theme::Light, "Light"), (Theme::Dark, "Dark")];
const UPDATE_MODES: [(UpdateMode, &str); 3] =
    [(UpdateMode::Auto, "Install"), (UpdateMode::Prompt, "Ask me"), (UpdateMode::Off, "Off")];
const PROMPT_SECONDS: [(u32, &str); 3] = [(120, "2 min"), (600, "10 min"), (3600, "1 hour")];
const DEFAULT_PROMPT_SECONDS: u32 = 600;

#[derive(Default)]
pub struct SettingsPanel {
    /// The computer's name as it has been typed so far, while its field has the focus.
    edited_name: Option<String>,
    /// Whether the owner has switched "Never ask" on, and has yet to confirm it.
    is_confirming_never_ask: bool,
}

impl SettingsPanel {
    pub fn show(&mut self, ui: &mut Ui, daemon: &mut Daemon) {
        let mut preferences = daemon.state.preferences.clone();
        let overview = &daemon.state.overview;
        let managing_app = overview.managed_by.as_deref();

        ui.label(widgets::strong("General").weak());
        widgets::card(ui, |ui| {
            self.show_name(ui, &overview.name, &mut preferences);
            ui.separator();
            show_appearance(ui, &mut preferences);
        });

        widgets::section(ui, "Asking you");
        widgets::card(ui, |ui| {
            show_prompt_settings(ui, &mut preferences);
            ui.separator();
            self.show_never_ask(ui, managing_app, &mut preferences);
        });

        if preferences.update_feed.is_some() && managing_app.is_none() {
            widgets::section(ui, "Updates");
            widgets::card(ui, |ui| show_update_mode(ui, &mut preferences));
        }
        ui.add_space(6.0);
        ui.label(note(format!("Adom Bridge {}", adom_protocol::VERSION)));

        if preferences != daemon.state.preferences {
            daemon.request(Request::Configure(preferences));
        }
    }

    fn show_name(&mut self, ui: &mut Ui, current_name: &str, preferences: &mut Preferences) {
        let title = "This computer's name";
        let mut name = self.edited_name.take().unwrap_or_else(|| current_name.to_owned());
        let row = Row::new(title, "Agents call it this, from the next time that it connects.");
        let field = row.show(ui, |ui| widgets::field(ui, &mut name, title, 200.0));

        if field.lost_focus() && name != current_name {
            preferences.client_name = match name.trim() {
                "" => None,
                chosen => Some(chosen.to_owned()),
            };
        }
        if field.has_focus() {
            self.edited_name = Some(name);
        }
    }

    /// If another application manages this daemon, the setting can be changed only there.
    fn show_never_ask(
        &mut self,
        ui: &mut Ui,
        managing_app: Option<&str>,
        preferences: &mut Preferences,
    ) {
        let title = "Never ask";
        if let Some(app) = managing_app {
            let explanation = format!("Set in {app}. Permissions shows what is in force.");
            Row::new(title, &explanation).show(ui, |_ui| ());
            return;
        }

        // Despite its name, this preference covers every permission, and not only the shell.
        let never_asks = &mut preferences.shell_auto_approve_permanent;
        let row = Row::new(title, "Every agent of every relay gets full control of this computer.");
        let switch = row.show(ui, |ui| widgets::switch(ui, *never_asks, title));
        if switch.clicked() {
            if *never_asks {
                *never_asks = false;
                self.is_confirming_never_ask = false;
            } else {
                // Switching it on takes effect only once the owner has confirmed it below.
                self.is_confirming_never_ask = true;
            }
        }
        if !self.is_confirming_never_ask {
            return;
        }
        let warning = "Agents could then run anything and read any file, unasked.";
        widgets::banner(ui, theme::of(ui).bad, icon::WARNING, warning, |ui| {
            let cancel = widgets::button(ui, "Cancel");
            let confirm = widgets::button(ui, "Never ask again");
            // The setting is off while this banner shows, and only this click turns it on.
            *never_asks = confirm.clicked();
            if cancel.clicked() || confirm.clicked() {
                self.is_confirming_never_ask = false;
            }
        });
    }
}

fn show_appearance(ui: &mut Ui, preferences: &mut Preferences) {
    let row = Row::new("Appearance", "Of this window and of prompts.");
    row.show(ui, |ui| widgets::choice(ui, &mut preferences.theme, &THEMES));
    ui.separator();
    show_switch(
        ui,
        &mut preferences.always_show_window_on_launch,
        "Show this window at launch",
        "Otherwise Adom Bridge starts in the tray.",
    );
}

fn show_prompt_settings(ui: &mut Ui, preferences: &mut Preferences) {
    let current = preferences.approval_timeout_seconds.unwrap_or(DEFAULT_PROMPT_SECONDS);
    let mut chosen = current;
    let explanation = "After that the agent is told that you did not answer.";
    let row = Row::new("A prompt waits for", explanation);
    row.show(ui, |ui| widgets::choice(ui, &mut chosen, &PROMPT_SECONDS));
    // Storing it every time would write the default into a preference that was left unset.
    if chosen != current {
        preferences.approval_timeout_seconds = Some(chosen);
    }
    ui.separator();
    show_switch(
        ui,
        &mut preferences.require_caller_identity,
        "Refuse unnamed agents",
        "Each call must say which conversation it comes from.",
    );
}

fn show_update_mode(ui: &mut Ui, preferences: &mut Preferences) {
    let row = Row::new("New versions", "An automatic one waits until agents are idle.");
    row.show(ui, |ui| widgets::choice(ui, &mut preferences.update_mode, &UPDATE_MODES));
}

fn show_switch(ui: &mut Ui, is_on: &mut bool, title: &str, explanation: &str) {
    let switch = Row::new(title, explanation).show(ui, |ui| widgets::switch(ui, *is_on, title));
    if switch.clicked() {
        *is_on = !*is_on;
    }
}
