//! The sidebar: this computer's name, the list of panels, the connection's state and the pause.

use adom_owner_api::window::Panel;
use adom_owner_api::{Overview, Request};
use eframe::egui::{
    self, Align, Align2, Color32, Frame, Layout, Margin, Response, Role, Sense, StrokeKind, Ui,
    WidgetInfo, vec2,
};

use crate::daemon::Daemon;
use crate::theme::{self, icon};
use crate::widgets::{self, note};

const ITEM_CORNER_RADIUS: f32 = 7.0;

const PANELS: [(Panel, &str); 5] = [
    (Panel::Activity, icon::ACTIVITY),
    (Panel::Connections, icon::LINK),
    (Panel::Bridges, icon::BLOCKS),
    (Panel::Permissions, icon::SHIELD),
    (Panel::Settings, icon::SETTINGS),
];

/// Returns the name that a panel has in the sidebar and in its heading.
pub fn title_of(panel: Panel) -> &'static str {
    match panel {
        Panel::Activity => "Activity",
        Panel::Connections => "Connections",
        Panel::Bridges => "Bridges",
        Panel::Permissions => "Permissions",
        Panel::Settings => "Settings",
    }
}

/// Shows the sidebar, and sets `current` to the panel that the owner clicks.
pub fn show(ui: &mut Ui, daemon: &mut Daemon, current: &mut Panel) {
    let frame = Frame::new()
        .fill(theme::of(ui).side)
        .inner_margin(Margin::symmetric(12, 20));
    let sidebar = egui::Panel::left("sidebar")
        .exact_size(212.0)
        .resizable(false)
        .frame(frame);
    sidebar.show(ui, |ui| {
        show_name(ui, &daemon.state.overview.name);
        ui.add_space(14.0);
        ui.spacing_mut().item_spacing.y = 3.0;
        show_panels(ui, current);
        ui.with_layout(Layout::bottom_up(Align::Min), |ui| {
            show_pause_button(ui, daemon);
            ui.add_space(8.0);
            show_status(ui, &daemon.state.overview);
        });
    });
}

fn show_name(ui: &mut Ui, computer_name: &str) {
    ui.horizontal(|ui| {
        ui.add_space(6.0);
        widgets::logo(ui, 36.0);
        ui.vertical(|ui| {
            ui.spacing_mut().item_spacing.y = 1.0;
            ui.label(widgets::strong("Adom Bridge"));
            widgets::one_line(ui, note(computer_name));
        });
    });
}

fn show_panels(ui: &mut Ui, current: &mut Panel) {
    let palette = theme::of(ui);
    for (panel, symbol) in PANELS {
        let label = title_of(panel);
        let is_current = panel == *current;
        let item = if is_current {
            Item { symbol, label, fill: palette.hover, icon_colour: palette.accent }
        } else {
            Item { symbol, label, fill: Color32::TRANSPARENT, icon_colour: palette.weak }
        };
        let response = item.show(ui);
        let is_enabled = true;
        response.widget_info(|| WidgetInfo::selected(Role::Button, is_enabled, is_current, label));
        if response.clicked() {
            *current = panel;
        }
    }
}

fn show_pause_button(ui: &mut Ui, daemon: &mut Daemon) {
    let palette = theme::of(ui);
    let is_paused = daemon.state.overview.paused;
    let fill = palette.card;
    let item = if is_paused {
        Item {
            symbol: icon::PLAY,
            label: "Resume agents",
            fill,
            icon_colour: palette.good,
        }
    } else {
        Item {
            symbol: icon::PAUSE,
            label: "Pause all agents",
            fill,
            icon_colour: palette.bad,
        }
    };
    let response = item.show(ui);
    let outline = egui::Stroke::new(1.0_f32, palette.line);
    ui.painter()
        .rect_stroke(response.rect, ITEM_CORNER_RADIUS, outline, StrokeKind::Inside);
    let is_enabled = true;
    response.widget_info(|| WidgetInfo::labeled(Role::Button, is_enabled, item.label));
    if response.clicked() {
        daemon.request(if is_paused { Request::Resume } else { Request::Pause });
    }
}

fn show_status(ui: &mut Ui, overview: &Overview) {
    let palette = theme::of(ui);
    let connected = overview.servers.iter().filter(|server| server.connected).count();
    let (colour, status) = match connected {
        _ if overview.paused => (palette.warn, "Agents are paused".into()),
        0 => (palette.weak, "Not connected".into()),
        1 => (palette.good, "Connected".into()),
        count => (palette.good, format!("Connected to {count} relays")),
    };
    ui.horizontal(|ui| {
        ui.add_space(13.0);
        widgets::dot(ui, colour);
        ui.add_space(5.0);
        ui.label(note(status));
    });
    if let Some(parent) = &overview.managed_by {
        ui.horizontal(|ui| {
            ui.add_space(13.0);
            ui.label(note(format!("Managed by {parent}")));
        });
    }
}

/// A button of the sidebar's full width, with an icon and a label.
struct Item {
    symbol: &'static str,
    label: &'static str,
    fill: Color32,
    icon_colour: Color32,
}

impl Item {
    fn show(&self, ui: &mut Ui) -> Response {
        let size = vec2(ui.available_width(), 34.0);
        let (rect, response) = ui.allocate_exact_size(size, Sense::click());
        let palette = theme::of(ui);
        let painter = ui.painter();

        let fill = if response.hovered() { palette.hover } else { self.fill };
        painter.rect_filled(rect, ITEM_CORNER_RADIUS, fill);

        let icon_centre = rect.left_center() + vec2(18.0, 0.0);
        let icon_font = theme::icons(16.0);
        painter.text(icon_centre, Align2::CENTER_CENTER, self.symbol, icon_font, self.icon_colour);

        let label_start = rect.left_center() + vec2(36.0, 0.0);
        let label_font = egui::FontId::proportional(13.5);
        painter.text(label_start, Align2::LEFT_CENTER, self.label, label_font, palette.text);
        widgets::focusable(ui, response)
    }
}
