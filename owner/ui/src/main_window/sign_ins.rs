//! The list of saved sign-ins, and the form that saves another.

use adom_owner_api::{CredentialView, NewCredential, Request};
use adom_protocol::Reply;
use adom_protocol::secret::Password;
use eframe::egui::{RichText, Ui};

use crate::daemon::Daemon;
use crate::theme::{self, icon};
use crate::widgets::{self, Row, note};

const EXPLANATION: &str =
    "Agents can ask to use these, but never see a password. It stays in this computer's keychain.";

#[derive(Default)]
pub struct SignIns {
    typed: Form,
    /// The number of the request to save a sign-in, until its reply has come.
    saving: Option<u64>,
    /// Why the last sign-in was not saved.
    failure: Option<String>,
    /// The name of the sign-in whose removal the owner has yet to confirm.
    removing: Option<String>,
}

/// What the owner has typed so far.
#[derive(Default)]
struct Form {
    name: String,
    sites: String,
    username: String,
    password: String,
}

impl SignIns {
    pub fn show(&mut self, ui: &mut Ui, daemon: &mut Daemon) {
        for credential in daemon.state.credentials.clone() {
            self.show_credential(ui, daemon, credential);
            ui.separator();
        }
        ui.label(note(EXPLANATION));
        self.show_form(ui, daemon);
        if let Some(failure) = &self.failure {
            ui.label(RichText::new(failure).color(theme::of(ui).bad));
        }
    }

    /// Says whether the reply with this number is the one that the form is waiting for.
    pub fn awaits(&self, serial: u64) -> bool {
        self.saving == Some(serial)
    }

    /// Empties the form if its sign-in was saved. Otherwise it stays, so that it can be corrected.
    pub fn receive(&mut self, reply: Reply) {
        self.saving = None;
        if reply.succeeded() {
            self.typed = Form::default();
        }
        self.failure = reply.error;
    }

    fn show_credential(&mut self, ui: &mut Ui, daemon: &mut Daemon, credential: CredentialView) {
        let CredentialView { name, origins } = credential;
        if self.removing.as_ref() != Some(&name) {
            let sites = origins.join("  ·  ");
            let row = Row::new(&name, &sites).icon(icon::KEY, theme::of(ui).weak);
            let spoken_label = format!("Remove {name}");
            let remove =
                row.show(ui, |ui| widgets::button(ui, "Remove").accessible_name(spoken_label));
            if remove.clicked() {
                self.removing = Some(name);
            }
            return;
        }

        let warning = "Its password will be deleted from the keychain.";
        Row::new(&name, warning).dot(theme::of(ui).bad).show(ui, |ui| {
            // Cancel takes the place of Remove, so that a double click removes nothing.
            if widgets::button(ui, "Cancel").clicked() {
                self.removing = None;
            }
            if widgets::primary(ui, "Remove it").clicked() {
                self.removing = None;
                daemon.request(Request::RemoveCredential { name: name.clone() });
            }
        });
    }

    fn show_form(&mut self, ui: &mut Ui, daemon: &mut Daemon) {
        let form = &mut self.typed;
        let width = (ui.available_width() - ui.spacing().item_spacing.x) / 2.0;
        ui.horizontal(|ui| {
            widgets::field(ui, &mut form.name, "A name, such as github", width);
            widgets::field(ui, &mut form.sites, "Its site, such as github.com", width);
        });
        let second_line = ui.horizontal(|ui| {
            widgets::field(ui, &mut form.username, "User name", width);
            widgets::password_field(ui, &mut form.password, "Password", width)
        });

        let is_taken = daemon
            .state
            .credentials
            .iter()
            .any(|saved| saved.name == form.name.trim());
        let label = if is_taken { "Replace sign-in" } else { "Save sign-in" };
        let can_save = form.is_complete() && self.saving.is_none();
        let save = widgets::primary_if(ui, can_save, label);
        let is_wanted = save.clicked() || widgets::is_submitted(ui, &second_line.inner);
        if is_wanted && can_save {
            self.saving = Some(daemon.request(Request::AddCredential(form.to_credential())));
        }
    }
}

impl Form {
    fn is_complete(&self) -> bool {
        !self.name.trim().is_empty() && !self.sites.trim().is_empty() && !self.password.is_empty()
    }

    fn to_credential(&self) -> NewCredential {
        let sites = self.sites.split([' ', ',']).filter(|site| !site.is_empty());
        NewCredential {
            name: self.name.clone(),
            sites: sites.map(str::to_owned).collect(),
            username: self.username.trim().to_owned(),
            password: Password(self.password.clone()),
        }
    }
}
