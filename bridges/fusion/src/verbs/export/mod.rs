//! The verbs that have Fusion write the active document as a file or a picture.

mod electronics;
mod model;
mod picture;
mod spec;

use adom_bridge_sdk::Verb;

pub fn verbs() -> Vec<Verb> {
    let mut verbs = model::format_verbs();
    verbs.extend([
        model::any_format_verb(),
        electronics::export_source_verb(),
        electronics::save_library_verb(),
        electronics::export_script_verb(),
        picture::verb(),
    ]);
    verbs
}
