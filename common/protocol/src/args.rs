//! Checking a call's arguments against the ones that its verb declares.

use std::sync::LazyLock;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use crate::schema::{Param, Secrecy};
use crate::text::{clipped, nearest};
use crate::{Code, Error, Fields, Options, Result};

/// The most bytes of JSON that one call may carry as arguments.
pub const MAX_BYTES: usize = 8 << 20;
const MAX_QUOTED_VALUE_BYTES: usize = 60;
const MAX_QUOTED_NAME_BYTES: usize = 80;
const MAX_CAUSE_BYTES: usize = 300;

/// The arguments that every verb takes, such as `reason`.
pub static COMMON: LazyLock<Vec<Param>> = LazyLock::new(Param::list::<Options>);

/// The arguments of a verb that takes none of its own, or the result of one that gives no fields.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Nothing {}

/// A list that may be written as its only item.
#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum OneOrMany<T> {
    /// A single item.
    #[schemars(description = "")]
    One(T),
    /// A list of items.
    #[schemars(description = "")]
    Many(Vec<T>),
}

impl<T> OneOrMany<T> {
    /// Returns the items as a list, however they were written.
    pub fn into_vec(self) -> Vec<T> {
        match self {
            Self::One(item) => vec![item],
            Self::Many(items) => items,
        }
    }
}

/// A call's arguments, each under its main name.
#[derive(Default)]
pub(crate) struct SplitArgs {
    /// The arguments that the verb declares.
    pub own: Fields,
    /// The arguments that every verb takes.
    pub common: Fields,
}

/// Checks the names and types of the `given` arguments, and splits them into the common ones and
/// the verb's own. `params` declares the verb's own.
///
/// An argument whose value is `null` counts as absent.
pub(crate) fn split(given: Fields, params: &[Param]) -> Result<SplitArgs> {
    let mut split = SplitArgs::default();
    let given_names: Vec<_> = given.keys().cloned().collect();

    for (name, value) in given {
        if let Some(param) = params.iter().find(|param| param.is_called(&name)) {
            insert_checked(&mut split.own, param, &name, value)?;
        } else if let Some(param) = COMMON.iter().find(|param| param.is_called(&name)) {
            insert_checked(&mut split.common, param, &name, value)?;
        } else {
            return Err(unknown_argument(&name, params, &given_names));
        }
    }

    for param in params {
        if param.required && !split.own.contains_key(&param.name) {
            return Err(Error::invalid(format!("`{}` is required.", param.name)));
        }
    }
    Ok(split)
}

/// Splits off the common arguments, for a verb that does not declare its own arguments.
pub(crate) fn split_unchecked(given: Fields) -> SplitArgs {
    // Only the common arguments' main names count here. An alias such as `timeout` may be the name
    // of one of the verb's own arguments.
    let is_common = |name: &str| COMMON.iter().any(|param| param.name == name);
    let (common, own) = given.into_iter().partition(|(name, _)| is_common(name));
    SplitArgs { own, common }
}

/// Adds `value` to `args` under the main name of `param`. `spelling` is the name that the call
/// used, which may be an alias.
fn insert_checked(
    args: &mut Fields,
    param: &Param,
    spelling: &str,
    value: serde_json::Value,
) -> Result<()> {
    if value.is_null() {
        return Ok(());
    }
    if !param.accepts(&value) {
        let expected = param.shape();
        if param.secrecy().is_some() {
            return Err(Error::invalid(format!("`{spelling}` must be {expected}.")));
        }
        let found = clipped(&value.to_string(), MAX_QUOTED_VALUE_BYTES);
        return Err(Error::invalid(format!("`{spelling}` must be {expected}, not {found}.")));
    }
    let earlier = args.insert(param.name.clone(), value);
    if earlier.is_some() {
        let message = format!("`{}` is given twice, under two of its names.", param.name);
        return Err(Error::invalid(message));
    }
    Ok(())
}

/// Makes the refusal of an argument that the verb does not have, with the likeliest right name.
fn unknown_argument(name: &str, params: &[Param], given_names: &[String]) -> Error {
    let error =
        Error::invalid(format!("There is no argument `{}`.", clipped(name, MAX_QUOTED_NAME_BYTES)));

    // A required argument that is missing is the likeliest to have been misspelt.
    let is_given = |param: &Param| given_names.iter().any(|given| param.is_called(given));
    let missing = params.iter().filter(|param| param.required && !is_given(param));
    let mut suggestions = nearest(name, missing.flat_map(Param::spellings));
    if suggestions.is_empty() {
        let all = params.iter().chain(COMMON.iter());
        suggestions = nearest(name, all.flat_map(Param::spellings));
    }

    if let Some(meant) = suggestions.first() {
        return error.hint(format!("Did you mean `{meant}`?"));
    }
    if params.is_empty() {
        return error.hint("This verb takes none of its own.");
    }
    let names: Vec<_> = params.iter().map(|param| param.name.as_str()).collect();
    error.hint(format!("This verb takes: {}.", names.join(", ")))
}

/// Parses JSON as people save it, so a byte-order mark is skipped. The parser limits its nesting.
pub fn parse_json<T: serde::de::DeserializeOwned>(text: &str) -> Result<T> {
    if text.len() > MAX_BYTES {
        return Err(too_large());
    }
    let json = text.trim_start_matches('\u{feff}');
    serde_json::from_str(json).map_err(|cause| {
        let cause = clipped(&cause.to_string(), MAX_CAUSE_BYTES);
        Error::invalid(format!("Not the expected JSON: {cause}."))
    })
}

/// Makes the refusal of arguments that take more than [`MAX_BYTES`].
pub fn too_large() -> Error {
    let message = format!("Arguments are limited to {} MiB.", MAX_BYTES >> 20);
    Error::new(Code::TOO_LARGE, message).hint("Move large content with send_files.")
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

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
        VerbSpec::new("topic", "v", "A summary.")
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
            let message = parse(args).unwrap_err().to_string();
            assert!(message.contains(expected), "{message}");
        }
    }

    #[test]
    fn deep_or_huge_json_is_refused() {
        let deep = "[".repeat(100_000);
        let huge = " ".repeat(MAX_BYTES + 1);

        assert_eq!(parse_json::<Value>(&deep).unwrap_err().code, Code::INVALID_ARGS);
        assert_eq!(parse_json::<Value>(&huge).unwrap_err().code, Code::TOO_LARGE);
    }
}
