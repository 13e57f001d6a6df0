//! Views of a list of verbs, the same from the CLI and from a desktop.

use serde::Serialize;

use crate::args::Param;
use crate::text::{clipped, nearest};
use crate::{Class, Code, Drive, Error, Fields, VerbSpec};

/// One verb, as `help` shows it.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Help<'a> {
    pub verb: &'a str,
    pub summary: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub notes: Option<&'a str>,
    #[serde(skip_serializing_if = "<[String]>::is_empty")]
    pub aliases: &'a [String],
    pub args: Fields,
    pub returns: Fields,
    pub permission: &'a Class,
    pub drive: Drive,
    pub default_timeout_seconds: u64,
    pub example: String,
}

impl<'a> Help<'a> {
    pub fn of(spec: &'a VerbSpec) -> Self {
        Self {
            verb: &spec.name,
            summary: &spec.summary,
            notes: spec.notes.as_deref(),
            aliases: &spec.aliases,
            args: describe_args(&spec.args),
            returns: spec
                .returns
                .iter()
                .map(|field| (field.name.clone(), line(field, "").into()))
                .collect(),
            permission: &spec.class,
            drive: spec.drive,
            default_timeout_seconds: spec.timeout_seconds,
            example: spec.usage(),
        }
    }
}

pub fn describe_args(args: &[Param]) -> Fields {
    let describe = |arg: &Param| line(arg, if arg.required { ", required" } else { "" });
    args.iter()
        .map(|arg| (arg.name.clone(), describe(arg).into()))
        .collect()
}

fn line(param: &Param, qualifier: &str) -> String {
    let mut line = format!("{}{qualifier}", param.shape());
    let about = param.about();
    if !about.is_empty() {
        line += &format!(". {about}");
    }
    let aliases: Vec<_> = param.aliases().collect();
    if !aliases.is_empty() {
        line += &format!(" Also: {}.", aliases.join(", "));
    }
    line
}

/// Verbs by topic, each as one line or, with `full`, as its whole help.
pub fn by_topic<'a>(specs: impl IntoIterator<Item = &'a VerbSpec>, full: bool) -> Fields {
    let mut topics = Fields::new();
    for spec in specs {
        let entry = if full {
            serde_json::json!(Help::of(spec))
        } else {
            spec.summary.as_str().into()
        };
        topics.entry(&spec.topic).or_insert_with(|| Fields::new().into())[&spec.name] = entry;
    }
    topics
}

pub fn unknown_verb<'a>(name: &str, known: impl IntoIterator<Item = &'a VerbSpec>) -> Error {
    let error =
        Error::new(Code::UNKNOWN_VERB, format!("There is no verb `{}`.", clipped(name, 80)));
    match nearest(name, known.into_iter().map(|spec| spec.name.as_str())).as_slice() {
        [] => error.hint(
            "`adom-desktop commands` lists every verb; `adom-desktop help <words>` searches them.",
        ),
        near => error.hint(format!("Did you mean {}?", near.join(" or "))),
    }
}
