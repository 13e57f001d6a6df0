//! The list of shared folders, and the form that shares another.

use std::path::PathBuf;
use std::sync::mpsc::{Receiver, channel};

use adom_log::LogError;
use adom_owner_api::{Request, expand_path};
use eframe::egui::{self, Ui};

use crate::daemon::Daemon;
use crate::theme::{self, icon};
use crate::widgets::{self, Row, note};

const BUTTONS_WIDTH: f32 = 176.0;

#[derive(Default)]
pub struct SharedFolders {
    /// The path that the owner is typing.
    typed: String,
    /// While the system's folder dialog is open, this is where its answer will arrive.
    dialog: Option<Receiver<Option<PathBuf>>>,
}

impl SharedFolders {
    pub fn show(&mut self, ui: &mut Ui, daemon: &mut Daemon) {
        let folders = daemon.state.overview.open_folders.clone();
        for (index, folder) in folders.into_iter().enumerate() {
            let name = name_of(&folder);
            let row = Row::new(&name, &folder).icon(icon::FOLDER, theme::of(ui).weak);
            // The daemon lists Downloads first, and its recent arrivals are always open to agents.
            if index == 0 {
                row.show(ui, |ui| ui.label(note("Only the last 24 hours")));
            } else {
                let stop_sharing = row.show(ui, |ui| stop_sharing_button(ui, &name));
                if stop_sharing.clicked() {
                    daemon.request(Request::Unshare { folder: folder.into() });
                }
            }
            ui.separator();
        }
        ui.horizontal(|ui| self.show_form(ui, daemon));
        self.share_chosen_folder(daemon);
    }

    fn show_form(&mut self, ui: &mut Ui, daemon: &mut Daemon) {
        let width = ui.available_width() - BUTTONS_WIDTH;
        let field = widgets::field(ui, &mut self.typed, "A folder, such as ~/boards", width);
        let share = widgets::button(ui, "Share");
        let is_wanted = share.clicked() || widgets::is_submitted(ui, &field);
        if is_wanted && !self.typed.trim().is_empty() {
            daemon.request(Request::Share { folder: typed_path(self.typed.trim()) });
            self.typed.clear();
        }

        let choose = widgets::button(ui, "Choose…");
        if choose.clicked() && self.dialog.is_none() {
            self.dialog = Some(open_dialog(ui.ctx().clone()));
        }
    }

    /// Shares the folder that the owner chose in the dialog, once the dialog has closed.
    fn share_chosen_folder(&mut self, daemon: &mut Daemon) {
        let Some(dialog) = &self.dialog else { return };
        let Ok(answer) = dialog.try_recv() else { return };
        self.dialog = None;
        if let Some(folder) = answer {
            daemon.request(Request::Share { folder });
        }
    }
}

fn name_of(folder: &str) -> String {
    match PathBuf::from(folder).file_name() {
        Some(name) => name.to_string_lossy().into_owned(),
        None => folder.to_owned(),
    }
}

fn stop_sharing_button(ui: &mut Ui, name: &str) -> egui::Response {
    widgets::button(ui, "Stop sharing").accessible_name(format!("Stop sharing {name}"))
}

/// Reads a typed path, and takes a relative one to be in the home folder.
///
/// Text that cannot be parsed becomes the empty path, which the daemon refuses with a message.
fn typed_path(text: &str) -> PathBuf {
    if let Ok(path) = expand_path(text) {
        return path;
    }
    expand_path(&format!("~/{text}")).unwrap_or_default()
}

/// Opens the system's folder dialog. Its answer is `None` if the owner cancels.
fn open_dialog(context: egui::Context) -> Receiver<Option<PathBuf>> {
    // The dialog is made on this thread, as macOS demands, and waited for on another.
    let dialog = rfd::AsyncFileDialog::new()
        .set_title("Share a folder with agents")
        .pick_folder();
    let (sender, answer) = channel();
    std::thread::spawn(move || {
        let chosen = pollster::block_on(dialog);
        let path = chosen.map(|folder| folder.path().to_owned());
        sender.send(path).or_debug("the window has closed");
        context.request_repaint();
    });
    answer
}
