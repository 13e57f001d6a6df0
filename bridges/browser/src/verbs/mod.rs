//! The verbs. Most are offered twice: `browser_*` in a browser of ours, and `nbrowser_*` in the owner's own.

mod capture;
mod files;
mod inspect;
mod keyboard;
mod mouse;
mod navigate;
mod read;
mod record;
mod setup;
mod windows;

use adom_bridge_sdk::{Class, Verb, VerbSpec};
pub use record::Recording;

use crate::NAME;

fn looking(name: &str, summary: &str) -> VerbSpec {
    VerbSpec::new(NAME, &format!("browser_{name}"), summary)
}

fn changing(name: &str, summary: &str) -> VerbSpec {
    looking(name, summary).changes()
}

pub fn all() -> Vec<Verb> {
    let shared = || {
        [
            windows::tab_verbs(),
            navigate::verbs(),
            read::verbs(),
            mouse::verbs(),
            keyboard::verbs(),
            capture::verbs(),
            inspect::verbs(),
            files::page_verbs(),
        ]
        .into_iter()
        .flatten()
    };
    let in_owners_browser = shared().map(|verb| {
        verb.redeclared(|spec| {
            let summary = format!("As {}, in a tab that the owner has allowed.", spec.name);
            VerbSpec {
                name: format!("n{}", spec.name),
                summary,
                notes: None,
                aliases: Vec::new(),
                ..spec
            }
            .class(Class::Execute)
            .changes()
        })
    });
    [setup::verbs(), windows::verbs(), files::verbs(), record::verbs()]
        .into_iter()
        .flatten()
        .chain(shared())
        .chain(in_owners_browser)
        .collect()
}
