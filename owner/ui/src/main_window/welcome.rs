//! The first run: pairing, folders, and on a Mac the system's permissions.

use eframe::egui::{self, Align, Layout, RichText, Ui, UiBuilder, vec2};

use super::{MainWindow, connections, permissions};
use crate::theme;
use crate::widgets::{self, note};

const WIDTH: f32 = 560.0;

#[derive(Clone, Copy, PartialEq)]
pub enum Step {
    Pair,
    Folders,
    System,
}

const STEPS: &[Step] = if cfg!(target_os = "macos") {
    &[Step::Pair, Step::Folders, Step::System]
} else {
    &[Step::Pair, Step::Folders]
};

impl MainWindow {
    pub(super) fn welcome(&mut self, ui: &mut Ui) {
        if self.welcome == Some(Step::Pair) && !self.link.state.overview.servers.is_empty() {
            self.welcome = Some(Step::Folders);
        }
        let Some(index) = STEPS.iter().position(|step| Some(*step) == self.welcome) else { return };
        let (title, about) = match STEPS[index] {
            Step::Pair => (
                "Welcome to Adom Bridge",
                "Let an AI agent in the cloud work on this computer, on your terms.",
            ),
            Step::Folders => (
                "Choose your project folders",
                "Agents read and change these without asking. Secrets and start-up files in them still ask.",
            ),
            Step::System => (
                "Two permissions from macOS",
                "Without them agents can use files and commands, but not the screen.",
            ),
        };
        let column = ui
            .max_rect()
            .shrink2(vec2((ui.available_width() - WIDTH).max(0.0) / 2.0, 0.0));
        let ui = &mut ui.new_child(UiBuilder::new().max_rect(column));
        egui::ScrollArea::vertical().show(ui, |ui| {
            ui.vertical_centered(|ui| {
                ui.add_space(28.0);
                widgets::logo(ui, 56.0);
                ui.add_space(4.0);
                ui.label(RichText::new(title).font(theme::strong(24.0)));
                ui.label(RichText::new(about).weak());
                ui.add_space(14.0);
            });
            self.banners(ui);
            match STEPS[index] {
                Step::Pair => {
                    widgets::card(ui, connections::what_pairing_allows);
                    ui.add_space(4.0);
                    widgets::card(ui, |ui| self.connections.pairing_form(ui, &mut self.link));
                }
                Step::Folders => widgets::card(ui, |ui| self.folders.show(ui, &mut self.link)),
                Step::System => widgets::card(ui, permissions::consents),
            }
            ui.add_space(8.0);
            ui.allocate_ui_with_layout(
                vec2(ui.available_width() - 3.0, 36.0),
                Layout::right_to_left(Align::Center),
                |ui| {
                    let next = STEPS.get(index + 1).copied();
                    let onwards = if index == 0 {
                        widgets::button(ui, "Skip for now")
                    } else {
                        widgets::primary(ui, if next.is_some() { "Continue" } else { "Done" })
                    };
                    if onwards.clicked() {
                        self.welcome = next;
                    }
                    ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
                        ui.label(note(format!("Step {} of {}", index + 1, STEPS.len())))
                    });
                },
            );
        });
    }
}
