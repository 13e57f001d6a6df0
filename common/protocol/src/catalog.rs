//! Turning verbs' declarations into help, which reads the same from the CLI and from a desktop.

use serde::Serialize;

use crate::args::Param;
use crate::text::{clipped, nearest};
use crate::{Class, Code, Drive, Error, Fields, VerbSpec};

const MAX_QUOTED_NAME_BYTES: usize = 80;

/// One verb, as `help` shows it.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Help<'a> {
    /// The verb's main name.
    pub verb: &'a str,
    /// What it does, in one sentence.
    pub summary: &'a str,
    /// What else a caller should know.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub notes: Option<&'a str>,
    /// Its other names.
    #[serde(skip_serializing_if = "<[String]>::is_empty")]
    pub aliases: &'a [String],
    /// A line of description for each argument, by name.
    pub args: Fields,
    /// A line of description for each field of the result, by name.
    pub returns: Fields,
    /// The permission that a call needs.
    pub permission: &'a Class,
    /// Whether it disturbs the person at the desktop.
    pub drive: Drive,
    /// How long a call may run unless it sets `timeoutSeconds`.
    pub default_timeout_seconds: u64,
    /// A whole command line that calls it.
    pub example: String,
}

impl<'a> Help<'a> {
    /// Writes the help for one verb.
    pub fn of(spec: &'a VerbSpec) -> Self {
        Self {
            verb: &spec.name,
            summary: &spec.summary,
            notes: spec.notes.as_deref(),
            aliases: &spec.aliases,
            args: describe_args(&spec.args),
            returns: describe_result(&spec.returns),
            permission: &spec.class,
            drive: spec.drive,
            default_timeout_seconds: spec.timeout_seconds,
            example: spec.usage(),
        }
    }
}

/// Describes each argument in one line, under its name.
pub fn describe_args(args: &[Param]) -> Fields {
    let mut lines = Fields::new();
    for arg in args {
        let qualifier = if arg.required { ", required" } else { "" };
        lines.insert(arg.name.clone(), describe(arg, qualifier).into());
    }
    lines
}

fn describe_result(fields: &[Param]) -> Fields {
    let mut lines = Fields::new();
    for field in fields {
        let no_qualifier = "";
        lines.insert(field.name.clone(), describe(field, no_qualifier).into());
    }
    lines
}

/// Writes a line such as `string, required. The file to read. Also: filePath.`
///
/// In that example, the `qualifier` is `, required`.
pub fn describe(param: &Param, qualifier: &str) -> String {
    let mut line = format!("{}{qualifier}", param.shape());
    let description = param.description();
    if !description.is_empty() {
        line += &format!(". {description}");
    }
    let aliases: Vec<_> = param.aliases().collect();
    if !aliases.is_empty() {
        line += &format!(" Also: {}.", aliases.join(", "));
    }
    line
}

/// How much a list says about each verb.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detail {
    /// Each verb is one line.
    Summary,
    /// Each verb is an object with its arguments, its result and an example.
    Full,
}

/// Groups verbs by topic, and describes each in the given `detail`.
pub fn by_topic<'a>(specs: impl IntoIterator<Item = &'a VerbSpec>, detail: Detail) -> Fields {
    let mut topics = Fields::new();
    for spec in specs {
        let entry = match detail {
            Detail::Full => serde_json::json!(Help::of(spec)),
            Detail::Summary => spec.summary.as_str().into(),
        };
        let topic = topics.entry(&spec.topic).or_insert_with(|| Fields::new().into());
        topic[&spec.name] = entry;
    }
    topics
}

/// Makes the refusal of a verb that is not among `known`, with the names that are nearest to it.
pub fn unknown_verb<'a>(name: &str, known: impl IntoIterator<Item = &'a VerbSpec>) -> Error {
    let message = format!("There is no verb `{}`.", clipped(name, MAX_QUOTED_NAME_BYTES));
    let suggestions = nearest(name, known.into_iter().map(|spec| spec.name.as_str()));
    let hint = if suggestions.is_empty() {
        "`adom-desktop commands` lists every verb; `adom-desktop help <words>` searches them."
            .to_owned()
    } else {
        format!("Did you mean {}?", suggestions.join(" or "))
    };
    Error::new(Code::UNKNOWN_VERB, message).hint(hint)
}
