//! The bridges: how each is, what it prints, and what can be done with it.

use adom_owner_api::{BridgeVerb, BridgeView, LogExcerpt, Provenance, Request};
use adom_protocol::bridge::Led;
use adom_protocol::text::visible_lines;
use adom_protocol::{Fields, Reply};
use eframe::egui::{self, Align, Frame, Layout, RichText, Ui};

use crate::link::Link;
use crate::theme::{self, icon};
use crate::widgets::{self, note};

#[derive(Default)]
pub struct Bridges {
    pub activity_wanted: Option<String>,
    open: Option<Opened>,
    source: String,
    /// The serial of an install or update that is on its way, and the words for its success.
    working: Option<(u64, &'static str)>,
    outcome: Option<Result<&'static str, String>>,
}

#[derive(Default)]
struct Opened {
    name: String,
    log: String,
    /// Where the log ended when it was last asked for.
    asked_at: Option<u64>,
    serial: Option<u64>,
    is_removing: bool,
}

fn request(verb: BridgeVerb, argument: &str, value: &str) -> Request {
    Request::Bridges { verb, args: Fields::from_iter([(argument.to_owned(), value.into())]) }
}

impl Bridges {
    /// Gives the reply back if it is not to this panel.
    pub fn take(&mut self, serial: u64, reply: Reply) -> Option<Reply> {
        if let Some(open) = self.open.as_mut().filter(|open| open.serial == Some(serial)) {
            (open.serial, open.log) = (
                None,
                reply.into_result().map_or_else(
                    |error| error.message,
                    |LogExcerpt { text, .. }| visible_lines(text.trim_end()),
                ),
            );
        } else if let Some((_, words)) = self.working.take_if(|(asked, _)| *asked == serial) {
            let failure = || reply.error.clone().unwrap_or("A bridge could not be updated.".into());
            self.outcome = Some(if reply.succeeded() { Ok(words) } else { Err(failure()) });
        } else {
            return Some(reply);
        }
        None
    }

    pub fn show(&mut self, ui: &mut Ui, link: &mut Link) {
        widgets::card(ui, |ui| {
            let bridges = link.state.bridges.clone();
            if bridges.is_empty() {
                widgets::empty(
                    ui,
                    icon::BLOCKS,
                    "No bridges",
                    "A bridge lets agents drive one application, without the mouse or a shell.",
                );
            }
            for (index, bridge) in bridges.iter().enumerate() {
                if index > 0 {
                    ui.separator();
                }
                self.bridge(ui, link, bridge);
            }
        });
        widgets::section(ui, "Add a bridge");
        widgets::card(ui, |ui| self.install_form(ui, link));
    }

    fn bridge(&mut self, ui: &mut Ui, link: &mut Link, bridge: &BridgeView) {
        let (palette, health) = (theme::of(ui), &bridge.health);
        let colour = match health.led {
            _ if bridge.paused => palette.warn,
            Led::Green => palette.good,
            Led::Yellow => palette.warn,
            Led::Red => palette.bad,
            Led::Gray => palette.weak.gamma_multiply(0.6),
        };
        let state = if bridge.paused {
            "Paused"
        } else if health.summary.is_empty() {
            "Running"
        } else {
            &health.summary
        };
        let is_open = self.open.as_ref().is_some_and(|open| open.name == bridge.name);
        let about = [state, &bridge.version, &bridge.description]
            .into_iter()
            .filter(|part| !part.is_empty())
            .collect::<Vec<_>>()
            .join("  ·  ");
        widgets::row(
            ui,
            |ui| widgets::dot(ui, colour),
            &bridge.display_name,
            note(about),
            |ui| {
                if widgets::switch(
                    ui,
                    !bridge.paused,
                    &format!("Let agents use {}", bridge.display_name),
                ) {
                    link.ask(request(
                        if bridge.paused {
                            BridgeVerb::BridgeResume
                        } else {
                            BridgeVerb::BridgePause
                        },
                        "name",
                        &bridge.name,
                    ));
                }
                ui.add_space(6.0);
                if widgets::button(ui, if is_open { "Hide" } else { "Details" })
                    .accessible_name(format!("Details of {}", bridge.display_name))
                    .clicked()
                {
                    self.open = (!is_open)
                        .then(|| Opened { name: bridge.name.clone(), ..Opened::default() });
                }
            },
        );
        if let Some(open) = self.open.as_mut().filter(|open| open.name == bridge.name) {
            open.details(ui, link, bridge);
            if open.actions(ui, link, bridge) {
                self.activity_wanted = Some(bridge.name.clone());
            }
        }
    }

    fn install_form(&mut self, ui: &mut Ui, link: &mut Link) {
        ui.label(note("A bridge is a program that runs as you, and updates itself from its address. Add only those that you trust."));
        ui.add_enabled_ui(self.working.is_none(), |ui| {
            ui.allocate_ui_with_layout(
                egui::vec2(ui.available_width(), widgets::CONTROL_HEIGHT),
                Layout::right_to_left(Align::Center),
                |ui| {
                    if widgets::button(ui, "Update all").clicked() {
                        self.working = Some((
                            link.ask(Request::Bridges {
                                verb: BridgeVerb::RefreshBridges,
                                args: Fields::new(),
                            }),
                            "Every bridge is up to date.",
                        ));
                    }
                    let source = self.source.trim();
                    if ui
                        .add_enabled_ui(!source.is_empty(), |ui| {
                            widgets::primary(ui, "Install").clicked()
                        })
                        .inner
                    {
                        let kind = if source.contains("://") { "manifestUrl" } else { "path" };
                        self.working = Some((
                            link.ask(request(BridgeVerb::BridgeInstall, kind, source)),
                            "It is installed.",
                        ));
                    }
                    widgets::field(
                        ui,
                        &mut self.source,
                        "Manifest address, or folder",
                        ui.available_width(),
                    );
                },
            );
        });
        match (self.working, &self.outcome) {
            (Some(_), _) => ui.label(note("Working…")),
            (None, Some(Ok(words))) => ui.label(note(*words).color(theme::of(ui).good)),
            (None, Some(Err(why))) => ui.label(note(visible_lines(why)).color(theme::of(ui).bad)),
            (None, None) => return,
        };
    }
}

impl Opened {
    fn details(&mut self, ui: &mut Ui, link: &mut Link, bridge: &BridgeView) {
        if self.serial.is_none()
            && self.asked_at.replace(bridge.log_offset) != Some(bridge.log_offset)
        {
            self.serial = Some(link.ask(request(BridgeVerb::BridgeLogRead, "name", &bridge.name)));
        }
        let process = bridge
            .spawn
            .pid
            .zip(bridge.spawn.runtime_port)
            .map(|(pid, port)| format!("Process {pid}, on port {port}."));
        let origin = bridge.installed_from.as_ref().map(|source| format!("From {source}"));
        for line in [Some(bridge.health.tooltip.clone()), process, origin]
            .into_iter()
            .flatten()
            .filter(|line| !line.is_empty())
        {
            ui.label(note(line));
        }
        Frame::new()
            .fill(theme::of(ui).well)
            .corner_radius(8)
            .inner_margin(10)
            .show(ui, |ui| {
                egui::ScrollArea::vertical()
                    .id_salt(&bridge.name)
                    .max_height(160.0)
                    .min_scrolled_height(160.0)
                    .auto_shrink(false)
                    .stick_to_bottom(true)
                    .show(ui, |ui| {
                        ui.label(if self.log.is_empty() {
                            note("It has printed nothing.")
                        } else {
                            RichText::new(&self.log).monospace().size(11.5)
                        });
                    });
            });
    }

    /// Says whether the owner wants to see its calls.
    fn actions(&mut self, ui: &mut Ui, link: &mut Link, bridge: &BridgeView) -> bool {
        let shown = ui.horizontal(|ui| {
            let is_running = bridge.spawn.pid.is_some();
            if widgets::button(ui, if is_running { "Restart" } else { "Start" }).clicked() {
                link.ask(Request::RestartBridge { name: bridge.name.clone() });
            }
            if is_running && !bridge.spawn.persistent && widgets::button(ui, "Stop").clicked() {
                link.ask(request(BridgeVerb::BridgeKill, "name", &bridge.name));
            }
            let wants_activity = widgets::button(ui, "Show its activity").clicked();
            if bridge.source != Provenance::Bundled {
                // Cancel takes the place of Remove, so that a double click removes nothing.
                self.is_removing ^=
                    widgets::button(ui, if self.is_removing { "Cancel" } else { "Remove" })
                        .clicked();
                if self.is_removing && widgets::primary(ui, "Remove it").clicked() {
                    self.is_removing = false;
                    link.ask(request(BridgeVerb::BridgeUninstall, "name", &bridge.name));
                }
            }
            wants_activity
        });
        shown.inner
    }
}
