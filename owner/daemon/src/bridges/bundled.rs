//! A bridge that is part of the daemon's own executable.

use adom_protocol::bridge::{Manifest, Version};
use adom_protocol::{Error, Result};
use serde::{Deserialize, Serialize};

/// A bridge that this executable serves when it is run with `bridge NAME --port N`.
#[derive(Serialize, Deserialize)]
pub struct Bundled {
    /// The manifest, without the declarations of its verbs.
    manifest: Manifest,
    /// The declarations of its verbs. They are kept as JSON text, which takes far less memory.
    declarations: String,
    /// The text of the bridge's `SKILL.md`.
    skill: String,
}

impl Bundled {
    /// Describes a bundled bridge by its manifest and the text of its skill.
    pub fn new(mut manifest: Manifest, skill: &str) -> Result<Self> {
        let declarations = std::mem::take(&mut manifest.declarations);
        let declarations = serde_json::to_string(&declarations).map_err(Error::internal)?;
        Ok(Self { manifest, declarations, skill: skill.into() })
    }

    pub(crate) fn name(&self) -> &str {
        &self.manifest.name
    }

    pub(crate) fn version(&self) -> &Version {
        &self.manifest.version
    }

    pub(crate) fn skill(&self) -> &str {
        &self.skill
    }

    /// Returns the manifest without its declarations, which is enough to know its verbs' names.
    pub(crate) fn short_manifest(&self) -> &Manifest {
        &self.manifest
    }

    /// Returns the manifest with its declarations.
    pub(crate) fn full_manifest(&self) -> Result<Manifest> {
        let declarations = serde_json::from_str(&self.declarations).map_err(Error::internal)?;
        Ok(Manifest { declarations, ..self.manifest.clone() })
    }
}
