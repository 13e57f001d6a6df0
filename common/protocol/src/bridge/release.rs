//! The release manifest, which says where a published bridge can be downloaded.

use serde::Deserialize;

use super::Version;

/// One published version of a bridge. Unknown keys are ignored.
#[derive(Debug, Deserialize)]
pub struct Release {
    /// The bridge's name, as its `bridge.json` gives it.
    pub name: String,
    /// The version that the archive holds.
    pub version: Version,
    /// The archive's URL, which may be relative to the release manifest's own.
    pub url: String,
    /// The archive's SHA-256, in hexadecimal.
    pub sha256: String,
}
