//! The relays that this computer is paired with.

use adom_owner_api::{LinkStatus, Request, Server, ServerView};
use adom_protocol::{Reply, ServerConfig};
use eframe::egui::{self, Align, Layout, Ui};

use crate::link::Link;
use crate::theme::{self, icon};
use crate::widgets::{self, note};
use crate::words;

#[derive(Default)]
pub struct Connections {
    code: String,
    /// The serial of the request that is on its way.
    pairing: Option<u64>,
    failure: Option<String>,
    /// The relay whose removal is to be confirmed.
    removing: Option<String>,
}

impl Connections {
    /// Gives the reply back if it is not to a pairing.
    pub fn take(&mut self, serial: u64, reply: Reply) -> Option<Reply> {
        if self.pairing.take_if(|asked| *asked == serial).is_none() {
            return Some(reply);
        }
        self.failure = reply.error;
        if self.failure.is_none() {
            self.code.clear();
        }
        None
    }

    pub fn show(&mut self, ui: &mut Ui, link: &mut Link) {
        widgets::card(ui, |ui| {
            let servers = link.state.overview.servers.clone();
            if servers.is_empty() {
                widgets::empty(ui, icon::LINK, "No agent is paired", "Paste a pairing code below.");
            }
            for (index, server) in servers.iter().enumerate() {
                if index > 0 {
                    ui.separator();
                }
                if let Some(request) = self.relay(ui, server) {
                    link.ask(request);
                }
            }
        });
        widgets::section(ui, "Pair an agent");
        widgets::card(ui, |ui| {
            self.pairing_form(ui, link);
            ui.separator();
            what_pairing_allows(ui);
        });
    }

    fn relay(&mut self, ui: &mut Ui, server: &ServerView) -> Option<Request> {
        let palette = theme::of(ui);
        let (colour, state) = match (server.status, &server.last_error) {
            _ if self.removing.as_ref() == Some(&server.name) => (
                palette.bad,
                "Its agents will lose this computer, and all their permissions.".into(),
            ),
            (LinkStatus::Connected, _) => (palette.good, format!("Connected to {}", server.url)),
            (LinkStatus::Reconnecting, Some(why)) => {
                (palette.warn, format!("Trying again. {}", words::sentence(why)))
            }
            (LinkStatus::Reconnecting, None) => {
                (palette.warn, format!("Connecting to {}", server.url))
            }
            (LinkStatus::Disconnected, _) => (
                palette.weak,
                if server.enabled {
                    "Disconnected"
                } else {
                    "Turned off in config.json"
                }
                .into(),
            ),
        };
        widgets::row(
            ui,
            |ui| widgets::dot(ui, colour),
            &server.name,
            note(state),
            |ui| {
                if self.removing.as_ref() == Some(&server.name) {
                    // Cancel takes the place of Remove, so that a double click removes nothing.
                    let [keeps, removes] = [
                        widgets::button(ui, "Cancel").clicked(),
                        widgets::primary(ui, "Remove it").clicked(),
                    ];
                    return self
                        .removing
                        .take_if(|_| keeps || removes)
                        .filter(|_| removes)
                        .map(|name| Request::Disconnect { name });
                } else if widgets::button(ui, "Remove")
                    .accessible_name(format!("Remove {}", server.name))
                    .clicked()
                {
                    self.removing = Some(server.name.clone());
                }
                (server.status == LinkStatus::Disconnected
                    && server.enabled
                    && widgets::button(ui, "Connect").clicked())
                .then_some(Request::ConnectAll)
            },
        )
    }

    pub fn pairing_form(&mut self, ui: &mut Ui, link: &mut Link) {
        ui.label(note("Ask your agent to run “adom-desktop setup_desktop”, and paste the pairing code or server JSON that it prints."));
        let is_sent = ui.allocate_ui_with_layout(
            egui::vec2(ui.available_width(), widgets::CONTROL_HEIGHT),
            Layout::left_to_right(Align::Center),
            |ui| {
                // It is hidden because agents that are paired already can see the screen.
                let edit = egui::TextEdit::singleline(&mut self.code)
                    .password(true)
                    .hint_text("Pairing code")
                    .margin(egui::Margin::symmetric(10, 7));
                let field = ui
                    .add(edit.desired_width(ui.available_width() - 88.0))
                    .accessible_name("Pairing code");
                let is_ready = self.pairing.is_none() && !self.code.trim().is_empty();
                let label = if self.pairing.is_some() {
                    "Pairing…"
                } else {
                    "Connect"
                };
                let is_clicked = ui
                    .add_enabled_ui(is_ready, |ui| widgets::primary(ui, label).clicked())
                    .inner;
                is_clicked
                    || is_ready
                        && field.lost_focus()
                        && ui.input(|input| input.key_pressed(egui::Key::Enter))
            },
        );
        if is_sent.inner {
            match self.code.parse() {
                Ok(ServerConfig { name, url, auth_token }) => {
                    self.pairing = Some(link.ask(Request::Connect {
                        server: Server::new(name, url, auth_token),
                        grant: Vec::new(),
                    }))
                }
                Err(error) => self.failure = Some(error.message),
            }
        }
        if let Some(failure) = &self.failure {
            ui.label(note(failure).color(theme::of(ui).bad));
        }
    }
}

pub fn what_pairing_allows(ui: &mut Ui) {
    for (symbol, title, about) in [
        (
            icon::EYE,
            "It sees your screen",
            "And the text in your open windows, though never a password field.",
        ),
        (
            icon::FOLDER,
            "It uses Downloads and the folders that you share",
            "Less their secrets and start-up files. What it changes there can be undone.",
        ),
        (
            icon::HAND,
            "It asks before anything else",
            "Commands, the mouse and keyboard, the clipboard and all other files.",
        ),
    ] {
        let lead = |ui: &mut Ui| {
            widgets::icon(ui, symbol, 18.0, theme::of(ui).accent);
            ui.add_space(4.0);
        };
        widgets::row(ui, lead, title, note(about), |_| ());
    }
}
