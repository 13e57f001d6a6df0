//! The Bridges panel, which lists the bridges and installs new ones.

use adom_owner_api::{BridgeVerb, BridgeView, Request};
use adom_protocol::bridge::Led;
use adom_protocol::text::visible_lines;
use adom_protocol::{Fields, Reply};
use eframe::egui::{self, Align, Color32, Layout, Ui};

use super::bridge_details::{BridgeDetails, bridge_request};
use crate::daemon::Daemon;
use crate::theme::{self, Palette, icon};
use crate::widgets::{self, Row, note};

#[derive(Default)]
pub struct BridgesPanel {
    /// The bridge whose calls the owner has asked to see. The main window clears this when it shows
    /// those calls.
    pub activity_wanted: Option<String>,
    details: Option<BridgeDetails>,
    /// The address or folder that the owner has typed, to install a bridge from.
    source: String,
    install: Install,
}

/// How the owner's last install or update stands.
#[derive(Default)]
enum Install {
    #[default]
    NotStarted,
    Running {
        serial: u64,
        success_message: &'static str,
    },
    Succeeded(&'static str),
    Failed(String),
}

impl BridgesPanel {
    /// Says whether the reply with this serial number is to a request of this panel.
    pub fn awaits(&self, serial: u64) -> bool {
        let is_log = self.details.as_ref().is_some_and(|details| details.awaits(serial));
        let is_install = match self.install {
            Install::Running { serial: awaited, .. } => awaited == serial,
            _ => false,
        };
        is_log || is_install
    }

    /// Takes in a reply that the panel [`awaits`](Self::awaits).
    pub fn receive(&mut self, serial: u64, reply: Reply) {
        if let Some(details) = &mut self.details
            && details.awaits(serial)
        {
            details.receive_log(reply);
            return;
        }
        let Install::Running { success_message, .. } = self.install else { return };
        self.install = if reply.succeeded() {
            Install::Succeeded(success_message)
        } else {
            Install::Failed(reply.error.unwrap_or("A bridge could not be updated.".into()))
        };
    }

    pub fn show(&mut self, ui: &mut Ui, daemon: &mut Daemon) {
        widgets::card(ui, |ui| self.show_list(ui, daemon));
        widgets::section(ui, "Add a bridge");
        widgets::card(ui, |ui| self.show_install_form(ui, daemon));
    }

    fn show_list(&mut self, ui: &mut Ui, daemon: &mut Daemon) {
        let bridges = daemon.state.bridges.clone();
        if bridges.is_empty() {
            let explanation =
                "A bridge lets agents drive one application, without the mouse or a shell.";
            widgets::empty_state(ui, icon::BLOCKS, "No bridges", explanation);
        }
        for (index, bridge) in bridges.iter().enumerate() {
            if index > 0 {
                ui.separator();
            }
            self.show_bridge(ui, daemon, bridge);
        }
    }

    fn show_bridge(&mut self, ui: &mut Ui, daemon: &mut Daemon, bridge: &BridgeView) {
        let subtitle = subtitle(bridge);
        let row =
            Row::new(&bridge.display_name, &subtitle).dot(status_colour(bridge, theme::of(ui)));
        row.show(ui, |ui| {
            show_pause_switch(ui, daemon, bridge);
            ui.add_space(6.0);
            self.show_details_button(ui, bridge);
        });

        if let Some(details) = &mut self.details
            && details.name == bridge.name
        {
            let activity_button = details.show(ui, daemon, bridge);
            if activity_button.clicked() {
                self.activity_wanted = Some(bridge.name.clone());
            }
        }
    }

    fn show_details_button(&mut self, ui: &mut Ui, bridge: &BridgeView) {
        let is_open = self
            .details
            .as_ref()
            .is_some_and(|details| details.name == bridge.name);
        let label = if is_open { "Hide" } else { "Details" };
        let spoken_label = format!("Details of {}", bridge.display_name);
        if widgets::button(ui, label).accessible_name(spoken_label).clicked() {
            self.details = if is_open { None } else { Some(BridgeDetails::of(bridge)) };
        }
    }

    fn show_install_form(&mut self, ui: &mut Ui, daemon: &mut Daemon) {
        ui.label(note(
            "A bridge is a program that runs as you, and updates itself from its address. \
             Add only those that you trust.",
        ));
        let is_running = matches!(self.install, Install::Running { .. });
        ui.add_enabled_ui(!is_running, |ui| {
            let size = egui::vec2(ui.available_width(), widgets::CONTROL_HEIGHT);
            let from_right = Layout::right_to_left(Align::Center);
            ui.allocate_ui_with_layout(size, from_right, |ui| {
                self.show_install_controls(ui, daemon);
            });
        });

        let palette = theme::of(ui);
        let status = match &self.install {
            Install::NotStarted => return,
            Install::Running { .. } => note("Working…"),
            Install::Succeeded(message) => note(*message).color(palette.good),
            Install::Failed(error) => note(visible_lines(error)).color(palette.bad),
        };
        ui.label(status);
    }

    /// Adds the controls from right to left, so that the field can take the remaining width.
    fn show_install_controls(&mut self, ui: &mut Ui, daemon: &mut Daemon) {
        if widgets::button(ui, "Update all").clicked() {
            let request =
                Request::Bridges { verb: BridgeVerb::RefreshBridges, args: Fields::new() };
            let serial = daemon.request(request);
            self.install =
                Install::Running { serial, success_message: "Every bridge is up to date." };
        }
        let source = self.source.trim();
        if widgets::primary_if(ui, !source.is_empty(), "Install").clicked() {
            let argument = if source.contains("://") { "manifestUrl" } else { "path" };
            let serial =
                daemon.request(bridge_request(BridgeVerb::BridgeInstall, argument, source));
            self.install = Install::Running { serial, success_message: "It is installed." };
        }
        widgets::field(ui, &mut self.source, "Manifest address, or folder", ui.available_width());
    }
}

fn show_pause_switch(ui: &mut Ui, daemon: &mut Daemon, bridge: &BridgeView) {
    let name = format!("Let agents use {}", bridge.display_name);
    if widgets::switch(ui, !bridge.paused, &name).clicked() {
        let verb = if bridge.paused {
            BridgeVerb::BridgeResume
        } else {
            BridgeVerb::BridgePause
        };
        daemon.request(bridge_request(verb, "name", &bridge.name));
    }
}

/// Returns the colour of a bridge's status light.
fn status_colour(bridge: &BridgeView, palette: &Palette) -> Color32 {
    if bridge.paused {
        return palette.warn;
    }
    match bridge.health.led {
        Led::Green => palette.good,
        Led::Yellow => palette.warn,
        Led::Red => palette.bad,
        Led::Gray => palette.weak.gamma_multiply(0.6),
    }
}

/// Joins a bridge's state, version and description in one line.
fn subtitle(bridge: &BridgeView) -> String {
    // The daemon gives a summary to every bridge that is not running.
    let state = if bridge.paused {
        "Paused"
    } else if bridge.health.summary.is_empty() {
        "Running"
    } else {
        &bridge.health.summary
    };
    let mut parts = vec![state, &bridge.version, &bridge.description];
    parts.retain(|part| !part.is_empty());
    parts.join("  ·  ")
}
