//! The owner's preferences, which are kept in `config.json`.

use adom_owner_api::{Preferences, Request, Theme, UpdateMode};
use eframe::egui::{self, Ui};

use crate::link::Link;
use crate::theme::{self, icon};
use crate::widgets::{self, note};

const THEMES: [(Theme, &str); 3] =
    [(Theme::System, "System"), (Theme::Light, "Light"), (Theme::Dark, "Dark")];
const UPDATE_MODES: [(UpdateMode, &str); 3] =
    [(UpdateMode::Auto, "Install"), (UpdateMode::Prompt, "Ask me"), (UpdateMode::Off, "Off")];
const LIFETIMES: [(u32, &str); 3] = [(120, "2 min"), (600, "10 min"), (3600, "1 hour")];

#[derive(Default)]
pub struct Settings {
    /// While it is being edited.
    name: Option<String>,
    is_confirming: bool,
}

fn setting<R>(ui: &mut Ui, title: &str, about: &str, control: impl FnOnce(&mut Ui) -> R) -> R {
    widgets::row(ui, |_| (), title, note(about), control)
}

fn switch(ui: &mut Ui, is_on: bool, title: &str, about: &str) -> bool {
    setting(ui, title, about, |ui| widgets::switch(ui, is_on, title))
}

impl Settings {
    pub fn show(&mut self, ui: &mut Ui, link: &mut Link) {
        let mut wanted = link.state.preferences.clone();
        ui.label(widgets::strong("General").weak());
        widgets::card(ui, |ui| self.general(ui, &link.state.overview.name, &mut wanted));
        widgets::section(ui, "Asking you");
        let parent = link.state.overview.managed_by.as_deref();
        widgets::card(ui, |ui| self.asking(ui, parent, &mut wanted));
        if wanted.update_feed.is_some() && parent.is_none() {
            widgets::section(ui, "Updates");
            let about = "An automatic one waits until agents are idle.";
            let choose = |ui: &mut Ui| widgets::choice(ui, wanted.update_mode, &UPDATE_MODES);
            let chosen = widgets::card(ui, |ui| setting(ui, "New versions", about, choose));
            wanted.update_mode = chosen.unwrap_or(wanted.update_mode);
        }
        ui.add_space(6.0);
        ui.label(note(format!("Adom Bridge {}", adom_protocol::VERSION)));
        if wanted != link.state.preferences {
            link.ask(Request::Configure(wanted));
        }
    }

    fn general(&mut self, ui: &mut Ui, current_name: &str, wanted: &mut Preferences) {
        let mut name = self.name.take().unwrap_or_else(|| current_name.to_owned());
        let field = setting(
            ui,
            "This computer's name",
            "Agents call it this, from the next time that it connects.",
            |ui| widgets::field(ui, &mut name, "This computer's name", 200.0),
        );
        if field.lost_focus() && name != current_name {
            wanted.client_name = Some(name.trim().to_owned()).filter(|name| !name.is_empty());
        }
        self.name = field.has_focus().then_some(name);
        ui.separator();
        wanted.theme = setting(ui, "Appearance", "Of this window and of prompts.", |ui| {
            widgets::choice(ui, wanted.theme, &THEMES)
        })
        .unwrap_or(wanted.theme);
        ui.separator();
        wanted.always_show_window_on_launch ^= switch(
            ui,
            wanted.always_show_window_on_launch,
            "Show this window at launch",
            "Otherwise Adom Bridge starts in the tray.",
        );
    }

    fn asking(&mut self, ui: &mut Ui, parent: Option<&str>, wanted: &mut Preferences) {
        let lifetime = wanted.approval_timeout_seconds.unwrap_or(600);
        let chosen = setting(
            ui,
            "A prompt waits for",
            "After that the agent is told that you did not answer.",
            |ui| widgets::choice(ui, lifetime, &LIFETIMES),
        );
        wanted.approval_timeout_seconds = chosen.or(wanted.approval_timeout_seconds);
        ui.separator();
        wanted.require_caller_identity ^= switch(
            ui,
            wanted.require_caller_identity,
            "Refuse unnamed agents",
            "Each call must say which conversation it comes from.",
        );
        ui.separator();
        if let Some(parent) = parent {
            setting(
                ui,
                "Never ask",
                &format!("Set in {parent}. Permissions shows what is in force."),
                |_| (),
            );
        } else if switch(
            ui,
            wanted.shell_auto_approve_permanent,
            "Never ask",
            "Every agent of every relay gets full control of this computer.",
        ) {
            self.is_confirming = !std::mem::take(&mut wanted.shell_auto_approve_permanent);
        }
        if self.is_confirming {
            let buttons = |ui: &mut egui::Ui| {
                [
                    widgets::button(ui, "Cancel").clicked(),
                    widgets::button(ui, "Never ask again").clicked(),
                ]
            };
            let [cancels, confirms] = widgets::banner(
                ui,
                theme::of(ui).bad,
                icon::WARNING,
                "Agents could then run anything and read any file, unasked.",
                buttons,
            );
            (self.is_confirming, wanted.shell_auto_approve_permanent) =
                (!(cancels || confirms), confirms);
        }
    }
}
