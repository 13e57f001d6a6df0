//! What the declarations of the bridge's verbs have in common.

use adom_bridge_sdk::VerbSpec;

/// The bridge's name, which is also that of its permission, `app:kicad`.
pub const BRIDGE_NAME: &str = "kicad";
/// The timeout of a verb that may fill zones, which takes minutes on a large board.
pub const LONG_TIMEOUT_SECONDS: u64 = 900;
const DEFAULT_TIMEOUT_SECONDS: u64 = 300;

/// Starts the declaration of the verb `kicad_<name>`.
pub fn spec(name: &str, summary: &str) -> VerbSpec {
    let full_name = format!("kicad_{name}");
    adom_bridge_sdk::spec(BRIDGE_NAME, &full_name, summary).timeout(DEFAULT_TIMEOUT_SECONDS)
}
