//! Reading `bridge.json`, with errors that name the wrong key and its line.

use super::format::Manifest;
use super::names::{is_valid_name, is_valid_prefix, not_a_verb_name};
use super::verbs::invalid_manifest;
use crate::json::{self, Fault};
use crate::{Error, Result};

/// The most entries that `verbs`, `declarations` and `verbPrefixes` may have together.
const MAX_VERBS: usize = 1000;

impl Manifest {
    /// Parses and checks the text of a `bridge.json`. The bridge's name becomes lower case.
    pub fn parse(text: &str) -> Result<Self> {
        let mut manifest: Self = json::parse(text).map_err(invalid_manifest)?;
        manifest.name.make_ascii_lowercase();

        if !is_valid_name(&manifest.name) {
            let cause = "it is 1 to 64 letters, digits, dashes or underscores";
            return Err(invalid_key(text, "name", cause));
        }
        manifest.check_prefixes(text)?;
        manifest.check_verbs(text)?;
        Ok(manifest)
    }

    fn check_prefixes(&self, text: &str) -> Result<()> {
        for (index, prefix) in self.verb_prefixes.iter().enumerate() {
            if !is_valid_prefix(prefix) {
                let cause =
                    format!("the prefix {prefix:?} is not a word that ends in an underscore");
                return Err(invalid_key(text, &format!("verbPrefixes[{index}]"), &cause));
            }
        }
        Ok(())
    }

    fn check_verbs(&self, text: &str) -> Result<()> {
        let entry_count = self.verbs.len() + self.declarations.len() + self.verb_prefixes.len();
        if entry_count == 0 {
            return Err(invalid_manifest("it has neither `verbPrefixes` nor `verbs`"));
        }
        if entry_count > MAX_VERBS {
            return Err(invalid_manifest(format!("a bridge has at most {MAX_VERBS} verbs")));
        }

        for (index, declaration) in self.declarations.iter().enumerate() {
            let verb_spec = self.declared(declaration);
            if let Err(error) = verb_spec {
                let key = format!("declarations[{index}].{}", error.key);
                return Err(invalid_key(text, &key, &error.cause));
            }
        }
        for (index, name) in self.verbs.iter().enumerate() {
            if !is_valid_name(name) {
                return Err(invalid_key(text, &format!("verbs[{index}]"), &not_a_verb_name(name)));
            }
        }
        Ok(())
    }
}

/// Makes the error for one key, with the line that the key has in the manifest's `text`.
fn invalid_key(text: &str, key: &str, cause: &str) -> Error {
    invalid_manifest(Fault::at(text, key, cause))
}
