//! The description of a bridge, and the manifest and package that are made from it.

use std::path::Path;

use adom_protocol::bridge::{Detect, Health, Manifest, Spawn, Version};
use adom_protocol::{Error, Fields, Result};
use futures_util::FutureExt;
use futures_util::future::BoxFuture;

use crate::{Host, ProposedCall, Verb};

/// Everything that makes up a bridge. Fill one in, and call [`Bridge::main`].
pub struct Bridge {
    /// The name by which it is installed, and which its permission `app:<name>` has.
    pub name: &'static str,
    /// The name that the owner sees.
    pub display_name: &'static str,
    /// One sentence that says what it is for.
    pub description: &'static str,
    /// Its version, such as `1.0.2`.
    pub version: &'static str,
    /// The prefixes of its verbs' names. Each ends in an underscore.
    pub prefixes: &'static [&'static str],
    /// The verbs that it adds to the daemon's.
    pub verbs: Vec<Verb>,
    /// How the daemon recognizes its application.
    pub detect: Detect,
    /// The text of its `SKILL.md`, which tells agents how to use it.
    pub skill: &'static str,
    /// Its health check, which must answer at once. It runs on a thread that no verb runs on.
    pub health: fn(&Host) -> Health,
    /// Its check of a call before the owner is asked. It fails if the call cannot work, as when the
    /// application is not installed.
    pub check: fn(ProposedCall) -> BoxFuture<'static, Result<()>>,
    /// Its clean-up, which gets three seconds when the daemon stops the bridge or goes away.
    pub on_stop: fn(Host) -> BoxFuture<'static, ()>,
}

impl Default for Bridge {
    fn default() -> Self {
        Self {
            name: "",
            display_name: "",
            description: "",
            version: "0",
            prefixes: &[],
            verbs: Vec::new(),
            detect: Detect::default(),
            skill: "",
            health: |_| Health::default(),
            check: |_| async { Ok(()) }.boxed(),
            on_stop: |_| async {}.boxed(),
        }
    }
}

impl Bridge {
    /// Makes the bridge's `bridge.json`, with `entrypoint` as the program that the daemon runs.
    pub fn manifest(&self, entrypoint: &str) -> Result<Manifest> {
        let version = Version::try_from(self.version.to_owned())?;
        let declarations = self.verbs.iter().map(declaration_of).collect::<Result<_>>()?;
        Ok(Manifest {
            name: self.name.into(),
            version,
            display_name: Some(self.display_name.into()),
            description: Some(self.description.into()),
            // A cooperative bridge drops a call whose connection closes, and exits when its input
            // ends. This library does both.
            spawn: Spawn {
                entrypoint: entrypoint.into(),
                cooperative: true,
                checks_calls: true,
                ..Spawn::default()
            },
            verb_prefixes: self.prefixes.iter().map(ToString::to_string).collect(),
            verbs: self.verbs.iter().map(|verb| verb.spec.name.clone()).collect(),
            declarations,
            languages: vec!["Rust".into()],
            detect: self.detect.clone(),
            ..Manifest::default()
        })
    }

    /// Writes the folder that `bridge_install` takes: this program, its skill and its manifest.
    pub(crate) fn package(&self, folder: &Path) -> Result<()> {
        let entrypoint = format!("{}{}", self.name, std::env::consts::EXE_SUFFIX);
        std::fs::create_dir_all(folder)?;
        std::fs::copy(std::env::current_exe()?, folder.join(&entrypoint))?;
        std::fs::write(folder.join("SKILL.md"), self.skill)?;

        let manifest = self.manifest(&entrypoint)?;
        let json = serde_json::to_vec_pretty(&manifest).map_err(Error::internal)?;
        std::fs::write(folder.join("bridge.json"), json)?;
        Ok(())
    }
}

/// Returns a verb's entry in the manifest's `declarations`.
fn declaration_of(verb: &Verb) -> Result<Fields> {
    let json = serde_json::to_value(&verb.spec).map_err(Error::internal)?;
    serde_json::from_value(json).map_err(Error::internal)
}
