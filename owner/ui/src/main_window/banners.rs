//! The notices at the top of every panel: waiting prompts, failures and updates.

use adom_owner_api::Request;
use adom_owner_api::window::FromWindow;
use eframe::egui::Ui;

use crate::daemon::{self, Daemon};
use crate::theme::{self, icon};
use crate::widgets::{self, banner};

#[derive(Default)]
pub struct Banners {
    /// Why the last thing that the owner asked for was not done.
    pub failure: Option<String>,
}

impl Banners {
    pub fn show(&mut self, ui: &mut Ui, daemon: &mut Daemon) {
        show_waiting_prompts(ui, daemon.state.overview.pending);
        if let Some(error) = &daemon.state.config_error {
            let text = format!("Agents are refused until this is mended. {error}");
            banner(ui, theme::of(ui).bad, icon::WARNING, &text, |_ui| ());
        }
        self.show_failure(ui);
        show_update(ui, daemon);
    }

    fn show_failure(&mut self, ui: &mut Ui) {
        let Some(failure) = &self.failure else { return };
        let colour = theme::of(ui).bad;
        let dismiss =
            banner(ui, colour, icon::WARNING, failure, |ui| widgets::button(ui, "Dismiss"));
        if dismiss.clicked() {
            self.failure = None;
        }
    }
}

fn show_waiting_prompts(ui: &mut Ui, count: usize) {
    let text = match count {
        0 => return,
        1 => "An agent is waiting for your answer.".to_owned(),
        _ => format!("{count} requests are waiting for your answer."),
    };
    let colour = theme::of(ui).warn;
    let review = banner(ui, colour, icon::HAND, &text, |ui| widgets::button(ui, "Review"));
    if review.clicked() {
        daemon::tell(&FromWindow::Review);
    }
}

fn show_update(ui: &mut Ui, daemon: &mut Daemon) {
    let Some(version) = &daemon.state.update else { return };
    let text = format!("Version {version} is ready. Installing it restarts Adom Bridge.");
    banner(ui, theme::of(ui).accent, icon::CHECK, &text, |ui| {
        if widgets::primary(ui, "Install now").clicked() {
            daemon.request(Request::Update { now: true });
        }
        if widgets::button(ui, "Later").clicked() {
            daemon.request(Request::Update { now: false });
        }
    });
}
