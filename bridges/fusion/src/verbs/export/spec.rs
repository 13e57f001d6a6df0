//! The declaration that the export verbs share.

use adom_bridge_sdk::VerbSpec;

use crate::verbs::spec::slow_spec;

/// Declares a verb that writes the active document to one file.
pub fn export_spec(name: &str, summary: &str) -> VerbSpec {
    slow_spec(name, summary).example(r#"{"saveTo":"exports"}"#)
}
