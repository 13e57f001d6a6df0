//! The list of every verb: the CLI's, the relay's and a desktop's.

use adom_protocol::VerbSpec;

use super::desktop::all_desktop_verbs;
use super::fields::{add_result_fields, fields_added_by_cli};

pub struct Catalog {
    /// The verbs that the CLI or the relay answers.
    local: Vec<VerbSpec>,
    /// A desktop's verbs, except those that have the same name as a local verb.
    desktop: Vec<VerbSpec>,
}

impl Catalog {
    /// Joins the CLI's own verbs with those of the relay and of a desktop.
    pub fn new(cli_verbs: Vec<VerbSpec>) -> Self {
        let mut local = cli_verbs;
        local.extend(adom_relay::verbs::specs());

        let mut catalog = Self { local, desktop: Vec::new() };
        for mut spec in all_desktop_verbs() {
            if catalog.is_local(&spec.name) {
                continue;
            }
            let added_fields = fields_added_by_cli(&spec.name);
            add_result_fields(&mut spec, added_fields);
            catalog.desktop.push(spec);
        }
        catalog
    }

    /// Returns every verb, in the order in which help lists them.
    pub fn verbs(&self) -> impl Iterator<Item = &VerbSpec> {
        self.local.iter().chain(&self.desktop)
    }

    /// Returns the verbs that the CLI or the relay answers.
    pub fn local_verbs(&self) -> &[VerbSpec] {
        &self.local
    }

    /// Returns the verb with this name or alias.
    pub fn find(&self, name: &str) -> Option<&VerbSpec> {
        self.verbs().find(|spec| spec.answers_to(name))
    }

    /// Says whether the CLI or the relay answers the verb with this name or alias.
    pub fn is_local(&self, name: &str) -> bool {
        self.local.iter().any(|spec| spec.answers_to(name))
    }
}
