//! The starting points for the verbs' declarations.

use adom_bridge_sdk::{Class, VerbSpec};

/// The bridge's name, which is also that of its permission, `app:hydrogen`.
pub const BRIDGE_NAME: &str = "hydrogen";

/// Declares a verb with the bridge's own permission.
pub fn spec(name: &str, summary: &str) -> VerbSpec {
    adom_bridge_sdk::spec(BRIDGE_NAME, name, summary)
}

/// Declares a verb that needs the `execute` permission.
///
/// Hydrogen runs commands for whoever drives it, and a build runs whatever was pushed.
pub fn execute_spec(name: &str, summary: &str) -> VerbSpec {
    spec(name, summary)
        .class(Class::Execute)
        .changes()
        .example(r#"{"reason":"Try the fix."}"#)
}
