use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::args::{self, Param};
use crate::{Class, Error, Fields, Options, Result};

/// Whether a verb disturbs the person at the desktop.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Drive {
    Background,
    Foreground,
    #[default]
    #[serde(rename = "n/a")]
    Neither,
}

/// How a verb uses the caller's disk.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Transfer {
    #[default]
    None,
    /// It makes files, which come to a caller that can take them and otherwise stay on the desktop.
    Optional,
    /// Moving files is all that it does, so a plain HTTP caller cannot use it.
    Required,
}

/// Everything that is known of a verb without running it. Help, validation and the reference derive from this.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct VerbSpec {
    pub name: String,
    pub summary: String,
    pub topic: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub notes: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub aliases: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub example: Option<String>,
    pub class: Class,
    /// It has an effect that must not happen twice.
    pub changes: bool,
    pub timeout_seconds: u64,
    pub drive: Drive,
    pub transfer: Transfer,
    /// Its arguments are not known, so any are passed on.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub takes_any_args: bool,
    pub args: Vec<Param>,
    pub returns: Vec<Param>,
}

impl VerbSpec {
    pub const DEFAULT_TIMEOUT_SECONDS: u64 = 30;

    pub fn new(topic: &str, name: &str, summary: &str) -> Self {
        Self {
            name: name.to_owned(),
            summary: summary.to_owned(),
            topic: topic.to_owned(),
            notes: None,
            aliases: Vec::new(),
            example: None,
            class: Class::Observe,
            changes: false,
            timeout_seconds: Self::DEFAULT_TIMEOUT_SECONDS,
            drive: Drive::default(),
            transfer: Transfer::default(),
            takes_any_args: false,
            args: Vec::new(),
            returns: Vec::new(),
        }
    }

    /// It takes `A` and gives `O`. Their fields' doc comments become its help.
    #[must_use]
    pub fn typed<A: JsonSchema, O: JsonSchema>(mut self) -> Self {
        (self.args, self.returns) = (Param::list::<A>(), Param::list::<O>());
        self.returns
            .retain(|field| !["success", "_hint"].contains(&field.name.as_str()));
        self
    }

    #[must_use]
    pub fn notes(mut self, notes: &str) -> Self {
        self.notes = Some(notes.to_owned());
        self
    }

    #[must_use]
    pub fn alias(mut self, name: &str) -> Self {
        self.aliases.push(name.to_owned());
        self
    }

    /// Arguments as JSON text.
    #[must_use]
    pub fn example(mut self, args: &str) -> Self {
        self.example = Some(args.to_owned());
        self
    }

    /// The permission that a call needs. Its paths may need more.
    #[must_use]
    pub fn class(mut self, class: Class) -> Self {
        self.class = class;
        self
    }

    #[must_use]
    pub fn changes(mut self) -> Self {
        self.changes = true;
        self
    }

    #[must_use]
    pub fn timeout(mut self, seconds: u64) -> Self {
        self.timeout_seconds = seconds;
        self
    }

    #[must_use]
    pub fn drive(mut self, drive: Drive) -> Self {
        self.drive = drive;
        self
    }

    #[must_use]
    pub fn transfer(mut self, transfer: Transfer) -> Self {
        self.transfer = transfer;
        self
    }

    pub fn answers_to(&self, name: &str) -> bool {
        self.name == name || self.aliases.iter().any(|alias| alias == name)
    }

    /// The example as a whole command line.
    pub fn usage(&self) -> String {
        match &self.example {
            Some(args) => format!("adom-desktop {} '{args}'", self.name),
            None => format!("adom-desktop {}", self.name),
        }
    }

    /// Checks names and types, and parts the verb's own arguments, under their main names, from the common ones.
    pub fn sort_args(&self, given: Fields) -> Result<(Fields, Options)> {
        if self.takes_any_args {
            // Under its main name only, since the verb may have a `timeout` of its own.
            let (common, own) = given
                .into_iter()
                .partition(|(name, _)| args::COMMON.iter().any(|param| param.name == *name));
            return Ok((own, self.decode(common)?));
        }
        let (own, common) =
            args::sort(given, &self.args).map_err(|error| self.with_usage(error))?;
        Ok((own, self.decode(common)?))
    }

    pub fn decode<A: serde::de::DeserializeOwned>(&self, args: Fields) -> Result<A> {
        serde_path_to_error::deserialize(serde_json::Value::Object(args)).map_err(|cause| {
            self.with_usage(Error::invalid(format!(
                "{}.",
                crate::text::clipped(&cause.to_string(), 400)
            )))
        })
    }

    /// [`Self::sort_args`] and [`Self::decode`], for a verb that has no use for the common arguments.
    pub fn parse<A: serde::de::DeserializeOwned>(&self, given: Fields) -> Result<A> {
        self.decode(self.sort_args(given)?.0)
    }

    fn with_usage(&self, error: Error) -> Error {
        match error.hint {
            Some(_) => error,
            None => error.hint(format!("Example: {}", self.usage())),
        }
    }
}
