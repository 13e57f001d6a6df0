//! The first run, which leads the owner through pairing, folders and a Mac's permissions.

use adom_owner_api::Overview;
use eframe::egui::{self, Align, Layout, RichText, Ui, UiBuilder, vec2};

use super::banners::Banners;
use super::consents;
use super::folders::SharedFolders;
use super::pairing::{self, PairingForm};
use crate::daemon::Daemon;
use crate::theme;
use crate::widgets::{self, note};

const COLUMN_WIDTH: f32 = 560.0;
/// The scroll area would clip the ring round a focused button that touched its edge.
const FOCUS_RING_WIDTH: f32 = 3.0;

#[derive(Clone, Copy, PartialEq)]
enum Step {
    Pair,
    Folders,
    MacPermissions,
}

const STEPS: &[Step] = if cfg!(target_os = "macos") {
    &[Step::Pair, Step::Folders, Step::MacPermissions]
} else {
    &[Step::Pair, Step::Folders]
};

impl Step {
    fn title(self) -> &'static str {
        match self {
            Self::Pair => "Welcome to Adom Bridge",
            Self::Folders => "Choose your project folders",
            Self::MacPermissions => "Two permissions from macOS",
        }
    }

    fn explanation(self) -> &'static str {
        match self {
            Self::Pair => "Let an AI agent in the cloud work on this computer, on your terms.",
            Self::Folders => {
                "Agents read and change these without asking. \
                 Secrets and start-up files in them still ask."
            }
            Self::MacPermissions => {
                "Without them agents can use files and commands, but not the screen."
            }
        }
    }
}

/// The parts of the main window that the welcome shares with the panels.
pub struct Parts<'a> {
    pub daemon: &'a mut Daemon,
    pub banners: &'a mut Banners,
    pub pairing: &'a mut PairingForm,
    pub folders: &'a mut SharedFolders,
}

pub struct Welcome {
    /// How many of [`STEPS`] the owner has passed.
    passed: usize,
}

impl Welcome {
    /// Makes a welcome. On a first run it starts at the first step, and otherwise it is over.
    pub fn for_state(overview: &Overview) -> Self {
        let is_first_run = overview.servers.is_empty() && overview.managed_by.is_none();
        Self { passed: if is_first_run { 0 } else { STEPS.len() } }
    }

    pub fn is_over(&self) -> bool {
        self.step().is_none()
    }

    pub fn end(&mut self) {
        self.passed = STEPS.len();
    }

    fn step(&self) -> Option<Step> {
        STEPS.get(self.passed).copied()
    }

    pub fn show(&mut self, ui: &mut Ui, parts: Parts<'_>) {
        let is_paired = !parts.daemon.state.overview.servers.is_empty();
        if self.step() == Some(Step::Pair) && is_paired {
            self.passed += 1;
        }
        let Some(step) = self.step() else { return };

        let side_margin = (ui.available_width() - COLUMN_WIDTH).max(0.0) / 2.0;
        let column = ui.max_rect().shrink2(vec2(side_margin, 0.0));
        let mut ui = ui.new_child(UiBuilder::new().max_rect(column));
        egui::ScrollArea::vertical().show(&mut ui, |ui| {
            show_heading(ui, step);
            parts.banners.show(ui, parts.daemon);
            show_content(ui, step, parts);
            ui.add_space(8.0);

            let size = vec2(ui.available_width() - FOCUS_RING_WIDTH, 36.0);
            let from_right = Layout::right_to_left(Align::Center);
            ui.allocate_ui_with_layout(size, from_right, |ui| self.show_footer(ui, step));
        });
    }

    fn show_footer(&mut self, ui: &mut Ui, step: Step) {
        let number = self.passed + 1;
        let is_last_step = number >= STEPS.len();
        let button = if step == Step::Pair {
            // Once a relay is paired, this step ends by itself, so it needs no Continue.
            widgets::button(ui, "Skip for now")
        } else if is_last_step {
            widgets::primary(ui, "Done")
        } else {
            widgets::primary(ui, "Continue")
        };
        if button.clicked() {
            self.passed += 1;
        }
        ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
            ui.label(note(format!("Step {number} of {}", STEPS.len())));
        });
    }
}

fn show_heading(ui: &mut Ui, step: Step) {
    ui.vertical_centered(|ui| {
        ui.add_space(28.0);
        widgets::logo(ui, 56.0);
        ui.add_space(4.0);
        ui.label(RichText::new(step.title()).font(theme::strong(24.0)));
        ui.label(RichText::new(step.explanation()).weak());
        ui.add_space(14.0);
    });
}

fn show_content(ui: &mut Ui, step: Step, parts: Parts<'_>) {
    match step {
        Step::Pair => {
            widgets::card(ui, pairing::show_what_it_allows);
            ui.add_space(4.0);
            widgets::card(ui, |ui| parts.pairing.show(ui, parts.daemon));
        }
        Step::Folders => widgets::card(ui, |ui| parts.folders.show(ui, parts.daemon)),
        Step::MacPermissions => widgets::card(ui, consents::show),
    }
}
