//! The two permissions that macOS must give Adom Bridge, with buttons that ask for them.

use std::time::Duration;

use adom_platform::Consent;
use eframe::egui::Ui;

use crate::theme::{self, icon};
use crate::widgets::{self, Row, note};

/// macOS does not say when the owner has given a permission, so the window checks at this interval.
const POLL_INTERVAL: Duration = Duration::from_secs(1);

pub fn show(ui: &mut Ui) {
    let missing = Consent::missing();
    let colour = theme::of(ui).weak;

    let purpose = "For screenshots. Restart Adom Bridge once you have allowed it.";
    let row = Row::new("Screen Recording", purpose).icon(icon::EYE, colour);
    row.show(ui, |ui| show_state(ui, Consent::ScreenRecording, &missing));

    let purpose = "To read other applications, and to click and type when you allow it.";
    let row = Row::new("Accessibility", purpose).icon(icon::HAND, colour);
    row.show(ui, |ui| show_state(ui, Consent::Accessibility, &missing));

    if !missing.is_empty() {
        ui.ctx().request_repaint_after(POLL_INTERVAL);
    }
}

fn show_state(ui: &mut Ui, consent: Consent, missing: &[Consent]) {
    if !missing.contains(&consent) {
        ui.label(note("Allowed").color(theme::of(ui).good));
    } else if widgets::button(ui, "Open Settings").clicked() {
        consent.request();
    }
}
