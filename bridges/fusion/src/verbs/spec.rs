//! The starting points for the verbs' declarations.

use adom_bridge_sdk::{Drive, Transfer, VerbSpec};

/// The bridge's name, which is also that of its permission, `app:fusion`.
pub const BRIDGE_NAME: &str = "fusion";

/// An example for a verb that takes one cloud file.
pub const CLOUD_FILE_EXAMPLE: &str =
    r#"{"projectName":"Main","folderPath":"Boards","fileName":"amp"}"#;

/// Declares a verb with the bridge's usual permission and timeout.
pub fn spec(name: &str, summary: &str) -> VerbSpec {
    adom_bridge_sdk::spec(BRIDGE_NAME, name, summary).timeout(120)
}

/// Declares a verb of Autodesk Platform Services (APS), the web service. The verb can be called
/// with or without `fusion_` in front of its name.
pub fn aps_spec(name: &str, summary: &str) -> VerbSpec {
    let alias = match name.strip_prefix("fusion_") {
        Some(short_name) => short_name.to_owned(),
        None => format!("fusion_{name}"),
    };
    spec(name, summary).alias(&alias).timeout(300)
}

/// Declares a verb that has Fusion do slow work, and that may return files.
pub fn slow_spec(name: &str, summary: &str) -> VerbSpec {
    spec(name, summary)
        .changes()
        .transfer(Transfer::Optional)
        .timeout(320)
}

/// Declares a verb that brings a document or a view to the front, and returns pictures of it.
pub fn opening_spec(name: &str, summary: &str) -> VerbSpec {
    slow_spec(name, summary).drive(Drive::Foreground)
}
