//! Checking a call's arguments against the types that its verb declares.

use std::sync::LazyLock;

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::text::{clipped, nearest};
use crate::{Code, Error, Fields, Options, Result};

/// The most JSON that one call may carry as arguments.
pub const MAX_BYTES: usize = 8 << 20;

/// The arguments that every verb takes.
pub static COMMON: LazyLock<Vec<Param>> = LazyLock::new(Param::list::<Options>);

/// For verbs that take no arguments of their own, or give no fields.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Nothing {}

/// A list that may be written as its only item.
#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum OneOrMany<T> {
    One(T),
    Many(Vec<T>),
}

impl<T> OneOrMany<T> {
    pub fn into_vec(self) -> Vec<T> {
        match self {
            Self::One(item) => vec![item],
            Self::Many(items) => items,
        }
    }
}

/// One argument, or one field of a result.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Param {
    pub name: String,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub required: bool,
    /// JSON Schema. Its `aliases` lists other accepted names.
    pub schema: Value,
}

impl Param {
    pub(crate) fn list<T: JsonSchema>() -> Vec<Self> {
        let settings =
            SchemaSettings::draft2020_12().with(|settings| settings.inline_subschemas = true);
        let schema = settings.into_generator().into_root_schema_for::<T>().to_value();
        let required = |name: &str| strings(&schema["required"]).any(|each| each == name);
        let properties = schema["properties"].as_object().into_iter().flatten();
        properties
            .map(|(name, schema)| Self {
                name: name.clone(),
                required: required(name),
                schema: schema.clone(),
            })
            .collect()
    }

    pub fn aliases(&self) -> impl Iterator<Item = &str> {
        strings(&self.schema["aliases"])
    }

    fn spellings(&self) -> impl Iterator<Item = &str> {
        std::iter::once(self.name.as_str()).chain(self.aliases())
    }

    /// The doc comment, on one line.
    pub fn about(&self) -> String {
        self.schema["description"]
            .as_str()
            .unwrap_or_default()
            .replace('\n', " ")
    }

    /// The type in few characters, such as `string`, `left|right` or `[{name, size}]`.
    pub fn shape(&self) -> String {
        shape(&self.schema)
    }
}

fn strings(value: &Value) -> impl Iterator<Item = &str> {
    let many = value.as_array().into_iter().flatten().filter_map(Value::as_str);
    value.as_str().into_iter().chain(many)
}

fn choices(schema: &Value) -> Option<&Vec<Value>> {
    schema["anyOf"].as_array().or(schema["oneOf"].as_array())
}

fn shape(schema: &Value) -> String {
    let mut forms: Vec<String> = if let Some(choices) = choices(schema) {
        choices.iter().map(shape).collect()
    } else if schema["enum"].is_array() || schema["const"].is_string() {
        strings(&schema["enum"])
            .chain(schema["const"].as_str())
            .map(str::to_owned)
            .collect()
    } else if let Some(fields) = schema["properties"].as_object() {
        vec![format!("{{{}}}", fields.keys().map(String::as_str).collect::<Vec<_>>().join(", "))]
    } else if schema["items"].is_object() {
        vec![format!("[{}]", shape(&schema["items"]))]
    } else if schema["type"].is_null() {
        vec!["any".to_owned()]
    } else {
        strings(&schema["type"]).map(str::to_owned).collect()
    };
    forms.retain(|form| form != "null" && !form.is_empty());
    forms.join("|")
}

/// Whether the outermost type is right. Serde checks the rest.
fn fits(value: &Value, schema: &Value) -> bool {
    if let Some(choices) = choices(schema) {
        return choices.iter().any(|choice| fits(value, choice));
    }
    schema["type"].is_null()
        || strings(&schema["type"]).any(|kind| match kind {
            "integer" => value.is_i64() || value.is_u64(),
            "number" => value.is_number(),
            "string" => value.is_string(),
            "boolean" => value.is_boolean(),
            "array" => value.is_array(),
            "object" => value.is_object(),
            _ => false,
        })
}

/// Parts `given` into the verb's own arguments and the common ones, each under its main name.
pub(crate) fn sort(given: Fields, params: &[Param]) -> Result<(Fields, Fields)> {
    let (mut own, mut common) = (Fields::new(), Fields::new());
    let given_names: Vec<_> = given.keys().cloned().collect();
    for (name, value) in given {
        let spelt = |param: &&Param| param.spellings().any(|spelling| spelling == name);
        let (param, sorted) = match (params.iter().find(spelt), COMMON.iter().find(spelt)) {
            (Some(param), _) => (param, &mut own),
            (None, Some(param)) => (param, &mut common),
            (None, None) => return Err(unknown(&name, params, &given_names)),
        };
        if value.is_null() {
            continue;
        }
        if !fits(&value, &param.schema) {
            let value = clipped(&value.to_string(), 60);
            return Err(Error::invalid(format!(
                "`{name}` must be {}, not {value}.",
                param.shape()
            )));
        }
        if sorted.insert(param.name.clone(), value).is_some() {
            return Err(Error::invalid(format!(
                "`{}` is given twice, under two of its names.",
                param.name
            )));
        }
    }
    match params
        .iter()
        .find(|param| param.required && !own.contains_key(&param.name))
    {
        Some(param) => Err(Error::invalid(format!("`{}` is required.", param.name))),
        None => Ok((own, common)),
    }
}

fn unknown(name: &str, params: &[Param], given: &[String]) -> Error {
    let error = Error::invalid(format!("There is no argument `{}`.", clipped(name, 80)));
    let main_names: Vec<_> = params.iter().map(|param| param.name.as_str()).collect();
    let is_missing = |param: &&Param| {
        param.required
            && !param
                .spellings()
                .any(|spelling| given.iter().any(|name| name == spelling))
    };
    let missing = nearest(name, params.iter().filter(is_missing).flat_map(Param::spellings));
    let any = nearest(name, params.iter().chain(&*COMMON).flat_map(Param::spellings));
    match missing.first().or(any.first()) {
        Some(meant) => error.hint(format!("Did you mean `{meant}`?")),
        None if params.is_empty() => error.hint("This verb takes none of its own."),
        None => error.hint(format!("This verb takes: {}.", main_names.join(", "))),
    }
}

/// Reads JSON as people save it: a byte-order mark is skipped, and nesting is limited by the parser.
pub fn parse_json<T: serde::de::DeserializeOwned>(text: &str) -> Result<T> {
    if text.len() > MAX_BYTES {
        return Err(too_large());
    }
    serde_json::from_str(text.trim_start_matches('\u{feff}')).map_err(|cause| {
        Error::invalid(format!("Not the expected JSON: {}.", clipped(&cause.to_string(), 300)))
    })
}

pub fn too_large() -> Error {
    Error::new(Code::TOO_LARGE, format!("Arguments are limited to {} MiB.", MAX_BYTES >> 20))
        .hint("Move large content with send_files.")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::VerbSpec;

    #[derive(Debug, PartialEq, Deserialize, JsonSchema)]
    #[serde(rename_all = "camelCase")]
    struct Args {
        #[schemars(extend("aliases" = ["path"]))]
        file_paths: OneOrMany<String>,
        count: Option<u8>,
    }

    fn parse(args: Value) -> Result<Args> {
        VerbSpec::new("t", "v", "s")
            .typed::<Args, Nothing>()
            .parse(serde_json::from_value(args).unwrap())
    }

    #[test]
    fn aliases_nulls_and_common_arguments_are_accepted() {
        let args =
            parse(json!({ "path": "a", "count": null, "reason": "r", "timeout": 2 })).unwrap();
        assert_eq!(args, Args { file_paths: OneOrMany::One("a".into()), count: None });
    }

    #[test]
    fn each_refusal_names_the_argument() {
        for (args, expected) in [
            (json!({ "filepath": "a" }), "Did you mean `filePaths`?"),
            (json!({ "path": "a", "count": "3" }), "`count` must be integer, not \"3\""),
            (json!({ "path": "a", "count": 300 }), "count: invalid value"),
            (json!({ "path": 1 }), "must be string|[string]"),
            (json!({ "path": "a", "filePaths": "b" }), "given twice"),
            (json!({}), "`filePaths` is required"),
            (json!({ "zebra": 1 }), "This verb takes: filePaths, count."),
        ] {
            let said = parse(args).unwrap_err().to_string();
            assert!(said.contains(expected), "{said}");
        }
    }

    #[test]
    fn deep_or_huge_json_is_refused() {
        assert_eq!(parse_json::<Value>(&"[".repeat(100_000)).unwrap_err().code, Code::INVALID_ARGS);
        assert_eq!(
            parse_json::<Value>(&" ".repeat(MAX_BYTES + 1)).unwrap_err().code,
            Code::TOO_LARGE
        );
    }
}
