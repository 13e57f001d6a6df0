//! Turning a manifest into a [`VerbSpec`] for each of the bridge's verbs.
//!
//! A *declared* verb has an entry in the manifest's `declarations`. An *undeclared* verb is only
//! listed in `verbs`, or only starts with one of the bridge's prefixes.

use std::fmt::Display;

use serde_json::{Value, json};

use super::format::Manifest;
use super::names::{is_valid_name, not_a_verb_name};
use super::timeouts::{MAX_TIMEOUT_SECONDS, MIN_TIMEOUT_SECONDS};
use crate::text::clipped;
use crate::{Class, Code, Error, Fields, Result, VerbSpec};

const MAX_ERROR_LENGTH: usize = 300;

/// A mistake in one entry of the manifest's `declarations`.
pub struct DeclarationError {
    /// The path of the wrong key, within that entry.
    pub key: String,
    pub cause: String,
}

impl DeclarationError {
    fn new(key: &str, cause: String) -> Self {
        Self { key: key.to_owned(), cause }
    }
}

/// Makes the error for a manifest that cannot be used.
pub fn invalid_manifest(cause: impl Display) -> Error {
    let cause = clipped(&cause.to_string(), MAX_ERROR_LENGTH);
    Error::new(Code::INVALID_MANIFEST, format!("bridge.json: {cause}."))
}

impl Manifest {
    /// Says whether `verb` is a valid name that starts with one of the bridge's prefixes.
    pub fn claims(&self, verb: &str) -> bool {
        is_valid_name(verb) && self.verb_prefixes.iter().any(|prefix| verb.starts_with(prefix))
    }

    /// Returns the verbs that the manifest declares, and then those that it only lists.
    pub fn specs(&self) -> Result<Vec<VerbSpec>> {
        let mut specs = Vec::new();
        for declaration in &self.declarations {
            let spec = self
                .declared(declaration)
                .map_err(|error| invalid_manifest(format!("`{}`: {}", error.key, error.cause)))?;
            specs.push(spec);
        }
        for name in &self.verbs {
            let is_known = specs.iter().any(|spec| spec.answers_to(name));
            if !is_known {
                specs.push(self.undeclared(name));
            }
        }
        Ok(specs)
    }

    /// Describes a verb that has no declaration. It takes any arguments, and may change anything.
    pub fn undeclared(&self, verb: &str) -> VerbSpec {
        let summary = format!("A verb of the {} bridge, whose skill explains it.", self.name);
        let timeout_seconds = self.timeouts.seconds_for(verb, self.without_prefix(verb));
        let spec = VerbSpec::new(&self.name, verb, &summary)
            .class(Class::App(self.name.clone()))
            .changes()
            .timeout(timeout_seconds);
        VerbSpec { takes_any_args: true, ..spec }
    }

    fn without_prefix<'a>(&self, verb: &'a str) -> &'a str {
        let stripped = self.verb_prefixes.iter().find_map(|prefix| verb.strip_prefix(prefix));
        stripped.unwrap_or(verb)
    }

    /// Describes a declared verb, with a default for each field that the declaration leaves out.
    pub(super) fn declared(&self, declaration: &Fields) -> Result<VerbSpec, DeclarationError> {
        let Some(name) = declaration.get("name").and_then(Value::as_str) else {
            return Err(DeclarationError::new("name", "a declaration has no `name`".to_owned()));
        };

        let defaults = VerbSpec { takes_any_args: false, ..self.undeclared(name) };
        let mut merged = json!(defaults);
        for (key, value) in declaration {
            merged[key] = value.clone();
        }
        let mut spec: VerbSpec =
            serde_path_to_error::deserialize(merged).map_err(|error| DeclarationError {
                key: error.path().to_string(),
                cause: format!("in {name}, {}", error.inner()),
            })?;

        if !is_valid_name(name) {
            return Err(DeclarationError::new("name", not_a_verb_name(name)));
        }
        if let Some(alias) = spec.aliases.iter().find(|alias| !is_valid_name(alias)) {
            return Err(DeclarationError::new("aliases", not_a_verb_name(alias)));
        }

        // A declaration cannot file its verb under another topic, or escape the limits on timeouts.
        spec.topic = self.name.clone();
        spec.timeout_seconds = spec.timeout_seconds.clamp(MIN_TIMEOUT_SECONDS, MAX_TIMEOUT_SECONDS);
        Ok(spec)
    }
}
