//! The details of one bridge in the Bridges panel: its process, its log and its buttons.

use adom_owner_api::{BridgeVerb, BridgeView, LogExcerpt, Provenance, Request};
use adom_protocol::text::visible_lines;
use adom_protocol::{Fields, Reply};
use eframe::egui::{self, Frame, RichText, Ui};

use crate::daemon::Daemon;
use crate::theme;
use crate::widgets::{self, note};

const LOG_HEIGHT: f32 = 160.0;

/// Makes the request that runs a bridge verb with one argument.
pub fn bridge_request(verb: BridgeVerb, argument_name: &str, value: &str) -> Request {
    let mut args = Fields::new();
    args.insert(argument_name.to_owned(), value.into());
    Request::Bridges { verb, args }
}

#[derive(Default)]
pub struct BridgeDetails {
    /// The name of the bridge that is shown.
    pub name: String,
    log: String,
    /// Where the log ended when it was last asked for.
    log_offset: Option<u64>,
    /// The serial number of the request for the log, while its reply is on its way.
    pending_log: Option<u64>,
    /// Whether the owner has clicked Remove, and has yet to confirm.
    is_confirming_removal: bool,
}

impl BridgeDetails {
    pub fn of(bridge: &BridgeView) -> Self {
        Self { name: bridge.name.clone(), ..Self::default() }
    }

    /// Says whether the reply with this serial number holds the log.
    pub fn awaits(&self, serial: u64) -> bool {
        self.pending_log == Some(serial)
    }

    pub fn receive_log(&mut self, reply: Reply) {
        self.pending_log = None;
        self.log = match reply.into_result::<LogExcerpt>() {
            Ok(excerpt) => visible_lines(excerpt.text.trim_end()),
            Err(error) => error.message,
        };
    }

    /// Shows the details, and returns the response of the "Show its activity" button.
    pub fn show(
        &mut self,
        ui: &mut Ui,
        daemon: &mut Daemon,
        bridge: &BridgeView,
    ) -> egui::Response {
        let has_log_grown = self.log_offset != Some(bridge.log_offset);
        if has_log_grown && self.pending_log.is_none() {
            let request = bridge_request(BridgeVerb::BridgeLogRead, "name", &bridge.name);
            self.pending_log = Some(daemon.request(request));
            self.log_offset = Some(bridge.log_offset);
        }

        show_facts(ui, bridge);
        self.show_log(ui);
        let buttons = ui.horizontal(|ui| {
            show_process_buttons(ui, daemon, bridge);
            let activity_button = widgets::button(ui, "Show its activity");
            // A bundled bridge is part of the daemon's executable, so it cannot be removed.
            if bridge.source != Provenance::Bundled {
                self.show_removal(ui, daemon);
            }
            activity_button
        });
        buttons.inner
    }

    fn show_log(&self, ui: &mut Ui) {
        let text = if self.log.is_empty() {
            note("It has printed nothing.")
        } else {
            RichText::new(&self.log).monospace().size(11.5)
        };
        let frame = Frame::new()
            .fill(theme::of(ui).well)
            .corner_radius(8)
            .inner_margin(10);
        let scroll_area = egui::ScrollArea::vertical()
            .id_salt(&self.name)
            .max_height(LOG_HEIGHT)
            .min_scrolled_height(LOG_HEIGHT)
            .auto_shrink(false)
            .stick_to_bottom(true);
        frame.show(ui, |ui| scroll_area.show(ui, |ui| ui.label(text)));
    }

    fn show_removal(&mut self, ui: &mut Ui, daemon: &mut Daemon) {
        // Cancel takes the place of Remove, so that a double click removes nothing.
        let label = if self.is_confirming_removal { "Cancel" } else { "Remove" };
        if widgets::button(ui, label).clicked() {
            self.is_confirming_removal = !self.is_confirming_removal;
        }
        if !self.is_confirming_removal {
            return;
        }
        if widgets::primary(ui, "Remove it").clicked() {
            self.is_confirming_removal = false;
            daemon.request(bridge_request(BridgeVerb::BridgeUninstall, "name", &self.name));
        }
    }
}

fn show_facts(ui: &mut Ui, bridge: &BridgeView) {
    if !bridge.health.tooltip.is_empty() {
        ui.label(note(&bridge.health.tooltip));
    }
    if let Some(pid) = bridge.spawn.pid
        && let Some(port) = bridge.spawn.runtime_port
    {
        ui.label(note(format!("Process {pid}, on port {port}.")));
    }
    if let Some(source) = &bridge.installed_from {
        ui.label(note(format!("From {source}")));
    }
}

fn show_process_buttons(ui: &mut Ui, daemon: &mut Daemon, bridge: &BridgeView) {
    let is_running = bridge.spawn.pid.is_some();
    let label = if is_running { "Restart" } else { "Start" };
    if widgets::button(ui, label).clicked() {
        daemon.request(Request::RestartBridge { name: bridge.name.clone() });
    }
    // A persistent bridge has no Stop button, because the daemon would start it again at once.
    if !is_running || bridge.spawn.persistent {
        return;
    }
    if widgets::button(ui, "Stop").clicked() {
        daemon.request(bridge_request(BridgeVerb::BridgeKill, "name", &bridge.name));
    }
}
