//! The form that takes a pairing code, and the explanation of what pairing allows.

use adom_owner_api::{Request, Server};
use adom_protocol::{Reply, ServerConfig};
use eframe::egui::{self, Align, Layout, Ui};

use crate::daemon::Daemon;
use crate::theme::{self, icon};
use crate::widgets::{self, Row, note};

const BUTTON_WIDTH: f32 = 88.0;

#[derive(Default)]
pub struct PairingForm {
    code: String,
    /// The serial number of the request to pair, while its reply is on its way.
    pending: Option<u64>,
    /// Why the last attempt failed.
    error: Option<String>,
}

impl PairingForm {
    /// Says whether the reply with this serial number is to the form's request.
    pub fn awaits(&self, serial: u64) -> bool {
        self.pending == Some(serial)
    }

    /// Takes in the reply that the form [`awaits`](Self::awaits).
    pub fn receive(&mut self, reply: Reply) {
        self.pending = None;
        self.error = reply.error;
        if self.error.is_none() {
            self.code.clear();
        }
    }

    pub fn show(&mut self, ui: &mut Ui, daemon: &mut Daemon) {
        ui.label(note(
            "Ask your agent to run “adom-desktop setup_desktop”, \
             and paste the pairing code or server JSON that it prints.",
        ));
        let size = egui::vec2(ui.available_width(), widgets::CONTROL_HEIGHT);
        let from_left = Layout::left_to_right(Align::Center);
        ui.allocate_ui_with_layout(size, from_left, |ui| self.show_controls(ui, daemon));
        if let Some(error) = &self.error {
            ui.label(note(error).color(theme::of(ui).bad));
        }
    }

    fn show_controls(&mut self, ui: &mut Ui, daemon: &mut Daemon) {
        // The code is hidden, because agents that are already paired can see the screen.
        let edit = egui::TextEdit::singleline(&mut self.code)
            .password(true)
            .hint_text("Pairing code")
            .margin(egui::Margin::symmetric(10, 7))
            .desired_width(ui.available_width() - BUTTON_WIDTH);
        let field = ui.add(edit).accessible_name("Pairing code");

        let is_ready = self.pending.is_none() && !self.code.trim().is_empty();
        let label = if self.pending.is_some() {
            "Pairing…"
        } else {
            "Connect"
        };
        let button = widgets::primary_if(ui, is_ready, label);
        let is_wanted = button.clicked() || widgets::is_submitted(ui, &field);
        if is_ready && is_wanted {
            self.submit(daemon);
        }
    }

    fn submit(&mut self, daemon: &mut Daemon) {
        match self.code.parse::<ServerConfig>() {
            Ok(config) => {
                let server = Server::new(config.name, config.url, config.auth_token);
                // `grant` lists the permissions to give the new relay's agents.
                // This form gives none.
                let serial = daemon.request(Request::Connect { server, grant: Vec::new() });
                self.pending = Some(serial);
            }
            Err(error) => self.error = Some(error.message),
        }
    }
}

/// Tells the owner what an agent can do as soon as it is paired.
pub fn show_what_it_allows(ui: &mut Ui) {
    let mut show_point = |symbol, title, explanation| {
        Row::new(title, explanation)
            .icon(symbol, theme::of(ui).accent)
            .show(ui, |_ui| ());
    };
    show_point(
        icon::EYE,
        "It sees your screen",
        "And the text in your open windows, though never a password field.",
    );
    show_point(
        icon::FOLDER,
        "It uses new downloads and the folders that you share",
        "Less their secrets and start-up files. What it changes there can be undone.",
    );
    show_point(
        icon::HAND,
        "It asks before anything else",
        "Commands, the mouse and keyboard, the clipboard and all other files.",
    );
}
