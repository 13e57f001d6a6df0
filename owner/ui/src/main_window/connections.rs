//! The Connections panel, which lists the relays that this computer is paired with.

use adom_owner_api::{LinkStatus, Request, ServerView};
use eframe::egui::Ui;

use super::pairing::{self, PairingForm};
use crate::daemon::Daemon;
use crate::format;
use crate::theme::{self, icon};
use crate::widgets::{self, Row};

#[derive(Default)]
pub struct ConnectionsPanel {
    /// The name of the relay whose removal the owner has yet to confirm.
    removing: Option<String>,
}

impl ConnectionsPanel {
    pub fn show(&mut self, ui: &mut Ui, daemon: &mut Daemon, form: &mut PairingForm) {
        widgets::card(ui, |ui| self.show_list(ui, daemon));
        widgets::section(ui, "Pair an agent");
        widgets::card(ui, |ui| {
            form.show(ui, daemon);
            ui.separator();
            pairing::show_what_it_allows(ui);
        });
    }

    fn show_list(&mut self, ui: &mut Ui, daemon: &mut Daemon) {
        let relays = daemon.state.overview.servers.clone();
        if relays.is_empty() {
            let explanation = "Paste a pairing code below.";
            widgets::empty_state(ui, icon::LINK, "No agent is paired", explanation);
        }
        for (index, relay) in relays.iter().enumerate() {
            if index > 0 {
                ui.separator();
            }
            if self.removing.as_ref() == Some(&relay.name) {
                self.show_removal(ui, daemon, relay);
            } else {
                self.show_relay(ui, daemon, relay);
            }
        }
    }

    fn show_relay(&mut self, ui: &mut Ui, daemon: &mut Daemon, relay: &ServerView) {
        let palette = theme::of(ui);
        let colour = match relay.status {
            LinkStatus::Connected => palette.good,
            LinkStatus::Reconnecting => palette.warn,
            LinkStatus::Disconnected => palette.weak,
        };
        let subtitle = describe_link(relay);
        let row = Row::new(&relay.name, &subtitle).dot(colour);
        row.show(ui, |ui| self.show_buttons(ui, daemon, relay));
    }

    fn show_buttons(&mut self, ui: &mut Ui, daemon: &mut Daemon, relay: &ServerView) {
        let spoken_label = format!("Remove {}", relay.name);
        if widgets::button(ui, "Remove").accessible_name(spoken_label).clicked() {
            self.removing = Some(relay.name.clone());
        }
        let can_connect = relay.status == LinkStatus::Disconnected && relay.enabled;
        if !can_connect {
            return;
        }
        if widgets::button(ui, "Connect").clicked() {
            // This dials every enabled relay, and so this one too.
            daemon.request(Request::ConnectAll);
        }
    }

    fn show_removal(&mut self, ui: &mut Ui, daemon: &mut Daemon, relay: &ServerView) {
        let warning = "Its agents will lose this computer, and all their permissions.";
        Row::new(&relay.name, warning).dot(theme::of(ui).bad).show(ui, |ui| {
            // Cancel takes the place of Remove, so that a double click removes nothing.
            if widgets::button(ui, "Cancel").clicked() {
                self.removing = None;
            }
            if widgets::primary(ui, "Remove it").clicked() {
                self.removing = None;
                daemon.request(Request::Disconnect { name: relay.name.clone() });
            }
        });
    }
}

fn describe_link(relay: &ServerView) -> String {
    match relay.status {
        LinkStatus::Connected => format!("Connected to {}", relay.url),
        LinkStatus::Reconnecting => match &relay.last_error {
            Some(error) => format!("Trying again. {}", format::as_words(error)),
            None => format!("Connecting to {}", relay.url),
        },
        LinkStatus::Disconnected if relay.enabled => "Disconnected".into(),
        LinkStatus::Disconnected => "Turned off in config.json".into(),
    }
}
