//! Who this computer is, the panels, and the pause.

use adom_owner_api::Request;
use adom_owner_api::window::Panel;
use eframe::egui::{
    self, Align, Align2, Color32, Frame, Layout, Margin, Response, Role, Sense, Ui, WidgetInfo,
    vec2,
};

use crate::link::Link;
use crate::theme::{self, icon};
use crate::widgets;

const PANELS: [(Panel, &str); 5] = [
    (Panel::Activity, icon::ACTIVITY),
    (Panel::Connections, icon::LINK),
    (Panel::Bridges, icon::BLOCKS),
    (Panel::Permissions, icon::SHIELD),
    (Panel::Settings, icon::SETTINGS),
];

pub fn show(ui: &mut Ui, link: &mut Link, current: &mut Panel) {
    let (palette, overview) = (theme::of(ui), &link.state.overview);
    let (is_paused, frame) = (
        overview.paused,
        Frame::new()
            .fill(palette.side)
            .inner_margin(Margin::symmetric(12, 20)),
    );
    let (colour, status) = match overview.servers.iter().filter(|server| server.connected).count() {
        _ if is_paused => (palette.warn, "Agents are paused".into()),
        0 => (palette.weak, "Not connected".into()),
        1 => (palette.good, "Connected".into()),
        count => (palette.good, format!("Connected to {count} relays")),
    };
    let toggled = egui::Panel::left("sidebar")
        .exact_size(212.0)
        .resizable(false)
        .frame(frame)
        .show(ui, |ui| {
            ui.horizontal(|ui| {
                ui.add_space(6.0);
                widgets::logo(ui, 36.0);
                ui.vertical(|ui| {
                    ui.spacing_mut().item_spacing.y = 1.0;
                    ui.label(widgets::strong("Adom Bridge"));
                    widgets::one_line(ui, widgets::note(&overview.name));
                });
            });
            ui.add_space(14.0);
            ui.spacing_mut().item_spacing.y = 3.0;
            for (panel, symbol) in PANELS {
                let (name, is_current) = (format!("{panel:?}"), panel == *current);
                let response = item(
                    ui,
                    symbol,
                    &name,
                    if is_current {
                        palette.hover
                    } else {
                        Color32::TRANSPARENT
                    },
                    if is_current { palette.accent } else { palette.weak },
                );
                response
                    .widget_info(|| WidgetInfo::selected(Role::Button, true, is_current, &name));
                if response.clicked() {
                    *current = panel;
                }
            }
            ui.with_layout(Layout::bottom_up(Align::Min), |ui| {
                let (symbol, name) = if is_paused {
                    (icon::PLAY, "Resume agents")
                } else {
                    (icon::PAUSE, "Pause all agents")
                };
                let response = item(
                    ui,
                    symbol,
                    name,
                    palette.card,
                    if is_paused { palette.good } else { palette.bad },
                );
                ui.painter().rect_stroke(
                    response.rect,
                    7.0,
                    (1.0, palette.line),
                    egui::StrokeKind::Inside,
                );
                response.widget_info(|| WidgetInfo::labeled(Role::Button, true, name));
                ui.add_space(8.0);
                ui.horizontal(|ui| {
                    ui.add_space(13.0);
                    widgets::dot(ui, colour);
                    ui.add_space(5.0);
                    ui.label(widgets::note(status));
                });
                if let Some(parent) = &overview.managed_by {
                    ui.horizontal(|ui| {
                        ui.add_space(13.0);
                        ui.label(widgets::note(format!("Managed by {parent}")));
                    });
                }
                response.clicked()
            })
            .inner
        });
    if toggled.inner {
        link.ask(if is_paused { Request::Resume } else { Request::Pause });
    }
}

fn item(ui: &mut Ui, symbol: &str, name: &str, fill: Color32, tint: Color32) -> Response {
    let ((rect, response), palette) =
        (ui.allocate_exact_size(vec2(ui.available_width(), 34.0), Sense::click()), theme::of(ui));
    let painter = ui.painter();
    painter.rect_filled(rect, 7.0, if response.hovered() { palette.hover } else { fill });
    painter.text(
        rect.left_center() + vec2(18.0, 0.0),
        Align2::CENTER_CENTER,
        symbol,
        theme::icons(16.0),
        tint,
    );
    painter.text(
        rect.left_center() + vec2(36.0, 0.0),
        Align2::LEFT_CENTER,
        name,
        egui::FontId::proportional(13.5),
        palette.text,
    );
    widgets::focusable(ui, response)
}
