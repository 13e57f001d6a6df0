//! What agents may do without asking.

use std::path::PathBuf;
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use adom_owner_api::{GrantView, Request, Scope, expand_path};
use adom_platform::Consent;
use eframe::egui::{self, Ui};

use crate::link::Link;
use crate::theme::{self, icon};
use crate::widgets::{self, note};
use crate::words;

#[derive(Default)]
pub struct Folders {
    typed: String,
    /// The system's dialog, while it is open.
    choosing: Option<Receiver<Option<PathBuf>>>,
}

fn lead(symbol: &'static str) -> impl FnOnce(&mut Ui) {
    move |ui| {
        widgets::icon(ui, symbol, 18.0, theme::of(ui).weak);
        ui.add_space(4.0);
    }
}

pub fn show(ui: &mut Ui, link: &mut Link, folders: &mut Folders) {
    ui.label(widgets::strong("Allowed without asking").weak());
    widgets::card(ui, |ui| grants(ui, link));
    widgets::section(ui, "Shared folders");
    widgets::card(ui, |ui| folders.show(ui, link));
    if !link.state.overview.tunnels.is_empty() {
        widgets::section(ui, "Open tunnels");
        widgets::card(ui, |ui| {
            link.state
                .overview
                .tunnels
                .iter()
                .for_each(|tunnel| _ = ui.label(tunnel))
        });
    }
    if cfg!(target_os = "macos") {
        widgets::section(ui, "From macOS");
        widgets::card(ui, consents);
    }
}

fn grants(ui: &mut Ui, link: &mut Link) {
    let mut grants = link.state.overview.grants.clone();
    grants.retain(|grant| {
        grant
            .expires_at
            .as_deref()
            .is_none_or(|end| words::until(end).is_positive())
    });
    if grants.is_empty() {
        widgets::empty(
            ui,
            icon::SHIELD,
            "Agents ask every time",
            "When you allow something for longer, it is listed here.",
        );
    }
    for (index, grant) in grants.into_iter().enumerate() {
        if index > 0 {
            ui.separator();
        }
        let GrantView { to, scope, expires_at } = &grant;
        let meaning = scope
            .parse()
            .map_or_else(|_| scope.clone(), |scope: Scope| scope.meaning());
        let left = expires_at.as_deref().map_or("Until you revoke it".into(), |end| {
            format!("{} left", words::roughly(words::until(end).as_secs()))
        });
        let whom = match to.as_str() {
            "everyone" => "Every agent".into(),
            "local" => "Programs on this computer".into(),
            relay => format!("Agents of {relay}"),
        };
        let (title, about) =
            (meaning[..1].to_uppercase() + &meaning[1..], note(format!("{whom}  ·  {left}")));
        if widgets::row(ui, lead(icon::KEY), &title, about, |ui| {
            widgets::button(ui, "Revoke")
                .accessible_name(format!("Revoke {scope} from {to}"))
                .clicked()
        }) {
            link.ask(Request::EndGrant(grant));
        }
        ui.ctx().request_repaint_after(Duration::from_secs(10));
    }
}

impl Folders {
    pub fn show(&mut self, ui: &mut Ui, link: &mut Link) {
        // The first is Downloads, which is always open.
        for (index, folder) in link.state.overview.open_folders.clone().into_iter().enumerate() {
            let path = PathBuf::from(&folder);
            let name = path
                .file_name()
                .map_or(folder.clone(), |name| name.to_string_lossy().into_owned());
            let controls = |ui: &mut Ui| match index {
                0 => ui.label(note("Always shared")).clicked(),
                _ => widgets::button(ui, "Stop sharing")
                    .accessible_name(format!("Stop sharing {name}"))
                    .clicked(),
            };
            if widgets::row(ui, lead(icon::FOLDER), &name, note(&folder), controls) && index > 0 {
                link.ask(Request::Unshare { folder: path });
            }
            ui.separator();
        }
        ui.horizontal(|ui| self.form(ui, link));
    }

    fn form(&mut self, ui: &mut Ui, link: &mut Link) {
        let field = widgets::field(
            ui,
            &mut self.typed,
            "A folder, such as ~/boards",
            ui.available_width() - 176.0,
        );
        let is_entered =
            field.lost_focus() && ui.input(|input| input.key_pressed(egui::Key::Enter));
        if (widgets::button(ui, "Share").clicked() || is_entered) && !self.typed.trim().is_empty() {
            let typed = std::mem::take(&mut self.typed);
            link.ask(Request::Share {
                folder: expand_path(typed.trim())
                    .or_else(|_| expand_path(&format!("~/{}", typed.trim())))
                    .unwrap_or_default(),
            });
        }
        if widgets::button(ui, "Choose…").clicked() && self.choosing.is_none() {
            let ((sender, chosen), context) = (channel(), ui.ctx().clone());
            // It is made on this thread, as macOS demands.
            let dialog = rfd::AsyncFileDialog::new()
                .set_title("Share a folder with agents")
                .pick_folder();
            std::thread::spawn(move || {
                let _ =
                    sender.send(pollster::block_on(dialog).map(|folder| folder.path().to_owned()));
                context.request_repaint();
            });
            self.choosing = Some(chosen);
        }
        if let Some(chosen) = self.choosing.as_ref().and_then(|dialog| dialog.try_recv().ok()) {
            self.choosing = None;
            chosen
                .into_iter()
                .for_each(|folder| _ = link.ask(Request::Share { folder }));
        }
    }
}

/// macOS says nothing when one is given, so they are looked at every second.
pub fn consents(ui: &mut Ui) {
    let missing = Consent::missing();
    for (consent, symbol, title, about) in [
        (
            Consent::ScreenRecording,
            icon::EYE,
            "Screen Recording",
            "For screenshots. Restart Adom Bridge once you have allowed it.",
        ),
        (
            Consent::Accessibility,
            icon::HAND,
            "Accessibility",
            "To read other applications, and to click and type when you allow it.",
        ),
    ] {
        widgets::row(ui, lead(symbol), title, note(about), |ui| {
            if !missing.contains(&consent) {
                ui.label(note("Allowed").color(theme::of(ui).good));
            } else if widgets::button(ui, "Open Settings").clicked() {
                consent.request();
            }
        });
    }
    if !missing.is_empty() {
        ui.ctx().request_repaint_after(Duration::from_secs(1));
    }
}
