//! The declaration of a verb, from which its help, its validation and its reference derive.

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::args::{self, Param};
use crate::text::clipped;
use crate::{Class, Error, Fields, Options, Result};

/// A verb's result may set these fields, but they belong to the reply's envelope and not to the
/// verb.
const ENVELOPE_FIELDS: [&str; 2] = ["success", "_hint"];
const MAX_CAUSE_BYTES: usize = 400;

/// Whether a verb disturbs the person at the desktop.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Drive {
    /// It acts on an application without taking the focus or the pointer.
    Background,
    /// It takes the focus or the pointer.
    Foreground,
    /// It does not act on an application at all.
    #[default]
    #[serde(rename = "n/a")]
    Neither,
}

/// How a verb uses the disk of the caller's machine.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Transfer {
    /// It moves no files between the machines.
    #[default]
    None,
    /// It makes files. They go to a caller that can receive them, and otherwise stay on the desktop.
    Optional,
    /// Moving files is all that it does, so a plain HTTP caller cannot use it.
    Required,
}

/// Everything that is known about a verb without running it.
///
/// Start with [`VerbSpec::new`], and set what differs from the defaults with the builder methods.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct VerbSpec {
    /// The verb's main name, such as `read_file`.
    pub name: String,
    /// What it does, in one sentence.
    pub summary: String,
    /// The group that help lists it under, such as `files`.
    pub topic: String,
    /// What else a caller should know.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub notes: Option<String>,
    /// The other names that it answers to.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub aliases: Vec<String>,
    /// The arguments of a typical call, as JSON text.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub example: Option<String>,
    /// The permission that a call needs. The paths that a call names may need more.
    pub class: Class,
    /// Whether it has an effect that must not happen twice.
    pub changes: bool,
    /// How long a call may run, unless it sets its own `timeoutSeconds`.
    pub timeout_seconds: u64,
    /// Whether it disturbs the person at the desktop.
    pub drive: Drive,
    /// Whether it moves files between the machines.
    pub transfer: Transfer,
    /// Whether its arguments are unknown, so that any are passed on unchecked.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub takes_any_args: bool,
    /// Its own arguments.
    pub args: Vec<Param>,
    /// The fields of its result.
    pub returns: Vec<Param>,
}

/// A call's arguments after [`VerbSpec::check_args`] has accepted them.
#[derive(Debug)]
pub struct CheckedArgs {
    /// The arguments that the verb declares, each under its main name.
    pub own: Fields,
    /// The arguments that every verb takes.
    pub options: Options,
}

impl VerbSpec {
    /// The timeout of a verb that declares none.
    pub const DEFAULT_TIMEOUT_SECONDS: u64 = 30;

    /// Declares a verb that only observes, changes nothing and moves no files.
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

    /// Takes the arguments from the struct `A`, and the result's fields from the struct `O`.
    ///
    /// The doc comments of those structs' fields become the verb's help.
    #[must_use]
    pub fn typed<A: JsonSchema, O: JsonSchema>(mut self) -> Self {
        self.args = Param::list::<A>();
        self.returns = Param::list::<O>();
        self.returns
            .retain(|field| !ENVELOPE_FIELDS.contains(&field.name.as_str()));
        self
    }

    /// Sets what help says after the summary.
    #[must_use]
    pub fn notes(mut self, notes: &str) -> Self {
        self.notes = Some(notes.to_owned());
        self
    }

    /// Adds another name that the verb answers to.
    #[must_use]
    pub fn alias(mut self, name: &str) -> Self {
        self.aliases.push(name.to_owned());
        self
    }

    /// Sets the arguments of a typical call, as JSON text.
    #[must_use]
    pub fn example(mut self, args: &str) -> Self {
        self.example = Some(args.to_owned());
        self
    }

    /// Sets the permission that a call needs.
    #[must_use]
    pub fn class(mut self, class: Class) -> Self {
        self.class = class;
        self
    }

    /// Declares that the verb changes something. The daemon then journals each call before it runs,
    /// and never runs the same call twice.
    #[must_use]
    pub fn changes(mut self) -> Self {
        self.changes = true;
        self
    }

    /// Sets how long a call may run by default.
    #[must_use]
    pub fn timeout(mut self, seconds: u64) -> Self {
        self.timeout_seconds = seconds;
        self
    }

    /// Declares whether the verb disturbs the person at the desktop.
    #[must_use]
    pub fn drive(mut self, drive: Drive) -> Self {
        self.drive = drive;
        self
    }

    /// Declares that the verb moves files between the machines.
    #[must_use]
    pub fn transfer(mut self, transfer: Transfer) -> Self {
        self.transfer = transfer;
        self
    }

    /// Says whether `name` is the verb's main name or one of its aliases.
    pub fn answers_to(&self, name: &str) -> bool {
        self.name == name || self.aliases.iter().any(|alias| alias == name)
    }

    /// Writes the example as a whole command line.
    pub fn usage(&self) -> String {
        match &self.example {
            Some(args) => format!("adom-desktop {} '{args}'", self.name),
            None => format!("adom-desktop {}", self.name),
        }
    }

    /// Checks the names and types of a call's arguments, and splits off the common ones.
    pub fn check_args(&self, given: Fields) -> Result<CheckedArgs> {
        let split = if self.takes_any_args {
            args::split_unchecked(given)
        } else {
            args::split(given, &self.args).map_err(|error| self.with_usage(error))?
        };
        let options = self.decode(split.common)?;
        Ok(CheckedArgs { own: split.own, options })
    }

    /// Converts arguments that [`Self::check_args`] has checked to the struct `A`.
    pub fn decode<A: DeserializeOwned>(&self, args: Fields) -> Result<A> {
        serde_path_to_error::deserialize(serde_json::Value::Object(args)).map_err(|cause| {
            let cause = clipped(&cause.to_string(), MAX_CAUSE_BYTES);
            self.with_usage(Error::invalid(format!("{cause}.")))
        })
    }

    /// Checks a call's arguments and converts the verb's own to `A`. The common ones are dropped.
    pub fn parse<A: DeserializeOwned>(&self, given: Fields) -> Result<A> {
        let own = self.check_args(given)?.own;
        self.decode(own)
    }

    /// Adds the verb's example to an error as its hint, unless the error has a hint already.
    fn with_usage(&self, error: Error) -> Error {
        if error.hint.is_some() {
            return error;
        }
        error.hint(format!("Example: {}", self.usage()))
    }
}
