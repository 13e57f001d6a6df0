//! Keeping a bridge from taking the names of the daemon's verbs, or of another bridge's.

use adom_protocol::bridge::Manifest;
use adom_protocol::{Code, Error, Result};

use crate::verb::Registry;

/// No bridge may have this name. `bridge-ports.json` is keyed by the bridges' names, and uses this
/// key for the version of its own format.
const RESERVED_NAME: &str = "version";
/// What an error calls the daemon, when it is the holder of a name.
const DAEMON: &str = "the daemon";

/// Refuses a bridge whose name, verbs or prefixes belong to the daemon.
pub fn check_against_daemon(manifest: &Manifest, registry: &Registry) -> Result<()> {
    // Verbs are listed in groups called topics, and a bridge's name is the topic of its verbs.
    if manifest.name == RESERVED_NAME || registry.topics().contains(&manifest.name) {
        return Err(conflict_error(manifest, "its name", DAEMON));
    }
    let no_prefixes = [];
    check_verbs(manifest, DAEMON, &registry.names(), &no_prefixes)
}

/// Refuses a bridge whose verbs or prefixes belong to `other`, unless that is a version of itself.
pub fn check_against_bridge(manifest: &Manifest, other: &Manifest) -> Result<()> {
    if manifest.name == other.name {
        return Ok(());
    }
    let holder = format!("the {} bridge", other.name);
    check_verbs(manifest, &holder, &other.verbs, &other.verb_prefixes)
}

/// Refuses a bridge whose verbs or prefixes overlap those that `holder` already has.
fn check_verbs(
    manifest: &Manifest,
    holder: &str,
    held_verbs: &[String],
    held_prefixes: &[String],
) -> Result<()> {
    let has_held_prefix = |name: &str| held_prefixes.iter().any(|held| name.starts_with(held));
    for verb in &manifest.verbs {
        if held_verbs.contains(verb) || has_held_prefix(verb) {
            return Err(conflict_error(manifest, verb, holder));
        }
    }
    for prefix in &manifest.verb_prefixes {
        let mut held_names = held_verbs.iter().chain(held_prefixes);
        let covers_held_name = held_names.any(|held| held.starts_with(prefix));
        if covers_held_name || has_held_prefix(prefix) {
            return Err(conflict_error(manifest, &format!("the prefix {prefix}"), holder));
        }
    }
    Ok(())
}

fn conflict_error(manifest: &Manifest, claimed: &str, holder: &str) -> Error {
    let message =
        format!("The {} bridge claims {claimed}, which belongs to {holder}.", manifest.name);
    Error::new(Code::BRIDGE_CONFLICT, message)
}
