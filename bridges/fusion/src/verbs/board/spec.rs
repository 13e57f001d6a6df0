//! Several verbs make a file from a design. This is the part of their declaration that they share.

use adom_bridge_sdk::{Transfer, VerbSpec};

use crate::verbs::spec::spec;

/// Declares a verb that reads a design and writes one file.
pub fn export_spec(name: &str, summary: &str) -> VerbSpec {
    spec(name, summary)
        .transfer(Transfer::Optional)
        .changes()
        .example(r#"{"filePath":"~/boards/amp.brd","saveTo":"fab"}"#)
}
