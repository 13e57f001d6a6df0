//! Every verb that this CLI knows of. Sending a verb to a desktop does not load it.

use std::sync::LazyLock;

use adom_protocol::VerbSpec;

/// Written by `cargo xtask generate` from the daemon's declarations.
const DESKTOP_VERBS: &str = include_str!("../catalog.json");

pub static ALL: LazyLock<Vec<VerbSpec>> = LazyLock::new(|| {
    let desktop: Vec<VerbSpec> = serde_json::from_str(DESKTOP_VERBS).unwrap_or_default();
    let ours = crate::verbs::specs();
    let is_shadowed = |spec: &VerbSpec| ours.iter().any(|our| our.answers_to(&spec.name));
    let desktop: Vec<_> = desktop.into_iter().filter(|spec| !is_shadowed(spec)).collect();
    [ours, adom_relay::verbs::specs(), desktop].concat()
});

pub fn find(name: &str) -> Option<&'static VerbSpec> {
    ALL.iter().find(|spec| spec.answers_to(name))
}
