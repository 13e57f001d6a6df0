//! The Permissions panel, which shows what agents may do without asking.

use std::time::Duration;

use adom_owner_api::{GrantView, Request, Scope};
use eframe::egui::Ui;

use super::consents;
use super::folders::SharedFolders;
use super::sign_ins::SignIns;
use crate::daemon::Daemon;
use crate::format;
use crate::theme::{self, icon};
use crate::widgets::{self, Row};

/// The time that each grant has left is redrawn this often.
const COUNTDOWN_INTERVAL: Duration = Duration::from_secs(10);

pub fn show(ui: &mut Ui, daemon: &mut Daemon, folders: &mut SharedFolders, sign_ins: &mut SignIns) {
    ui.label(widgets::strong("Allowed without asking").weak());
    widgets::card(ui, |ui| show_grants(ui, daemon));

    widgets::section(ui, "Shared folders");
    widgets::card(ui, |ui| folders.show(ui, daemon));

    widgets::section(ui, "Saved sign-ins");
    widgets::card(ui, |ui| sign_ins.show(ui, daemon));

    let tunnels = &daemon.state.overview.tunnels;
    if !tunnels.is_empty() {
        widgets::section(ui, "Open tunnels");
        widgets::card(ui, |ui| {
            for tunnel in tunnels {
                ui.label(tunnel);
            }
        });
    }
    if cfg!(target_os = "macos") {
        widgets::section(ui, "From macOS");
        widgets::card(ui, consents::show);
    }
}

fn show_grants(ui: &mut Ui, daemon: &mut Daemon) {
    let mut grants = daemon.state.overview.grants.clone();
    grants.retain(is_in_force);
    if grants.is_empty() {
        let explanation = "When you allow something for longer, it is listed here.";
        widgets::empty_state(ui, icon::SHIELD, "Agents ask every time", explanation);
        return;
    }
    for (index, grant) in grants.into_iter().enumerate() {
        if index > 0 {
            ui.separator();
        }
        show_grant(ui, daemon, grant);
    }
    ui.ctx().request_repaint_after(COUNTDOWN_INTERVAL);
}

fn is_in_force(grant: &GrantView) -> bool {
    match &grant.expires_at {
        Some(end) => format::time_until(end).is_positive(),
        None => true,
    }
}

fn show_grant(ui: &mut Ui, daemon: &mut Daemon, grant: GrantView) {
    let title = match grant.scope.parse::<Scope>() {
        Ok(scope) => format::capitalized(&scope.meaning()),
        Err(_) => format::capitalized(&grant.scope),
    };
    let holder = match grant.to.as_str() {
        "everyone" => "Every agent".into(),
        "local" => "Programs on this computer".into(),
        relay => format!("Agents of {relay}"),
    };
    let time_left = match &grant.expires_at {
        Some(end) => {
            format!("{} left", format::rounded_duration(format::time_until(end).as_secs()))
        }
        None => "Until you revoke it".into(),
    };
    let subtitle = format!("{holder}  ·  {time_left}");

    let spoken_label = format!("Revoke {} from {}", grant.scope, grant.to);
    let row = Row::new(&title, &subtitle).icon(icon::KEY, theme::of(ui).weak);
    let revoke = row.show(ui, |ui| widgets::button(ui, "Revoke").accessible_name(spoken_label));
    if revoke.clicked() {
        daemon.request(Request::EndGrant(grant));
    }
}
