//! Finding the verb that a tool call stands for.
//!
//! Most tools are a verb under its own name. Two more, `find_verb` and `call_verb`, reach the rest.

use adom_protocol::args::Nothing;
use adom_protocol::{Error, Fields, Result, VerbSpec};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::catalog::takes_arg;
use crate::request::one_arg;
use crate::verbs::CATALOG;

pub const FIND_VERB: &str = "find_verb";
const CALL_VERB: &str = "call_verb";
/// The argument that every tool takes in place of the `--target` flag.
pub const TARGET_ARG: &str = "target";

#[derive(Deserialize, JsonSchema)]
struct FindVerbArgs {
    /// Words to search for, a topic, or a verb's name for its arguments. Omit it to list all.
    #[schemars(extend("aliases" = ["topic", "verb"]))]
    query: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
struct CallVerbArgs {
    /// The verb's name.
    #[schemars(extend("aliases" = ["command", "name"]))]
    verb: String,
    /// The verb's arguments.
    #[serde(default)]
    #[schemars(extend("aliases" = ["arguments"]))]
    args: Fields,
}

pub fn find_verb_spec() -> VerbSpec {
    let summary = "Find any other verb: files, processes, controls, clipboard, notifications, \
                   tunnels, browsers, and bridges to applications.";
    VerbSpec::new("mcp", FIND_VERB, summary).typed::<FindVerbArgs, Nothing>()
}

pub fn call_verb_spec() -> VerbSpec {
    VerbSpec::new("mcp", CALL_VERB, "Call any verb that find_verb gives.")
        .typed::<CallVerbArgs, Nothing>()
        .changes()
}

/// The call that a tool call stands for.
pub struct VerbCall {
    pub verb: String,
    pub args: Fields,
    pub target: Option<String>,
}

impl VerbCall {
    pub fn from_tool_call(tool: &str, mut args: Fields) -> Result<Self> {
        let target = take_target(tool, &mut args)?;
        let (verb, args) = match tool {
            FIND_VERB => ("help".to_owned(), to_help_args(args)?),
            CALL_VERB => unwrap_call_verb(args)?,
            verb => (verb.to_owned(), args),
        };
        Ok(Self { verb, args, target })
    }
}

/// Removes the desktop's name from the arguments, unless the verb has a `target` of its own.
fn take_target(tool: &str, args: &mut Fields) -> Result<Option<String>> {
    let has_own_target = CATALOG.find(tool).is_some_and(|spec| takes_arg(spec, TARGET_ARG));
    if has_own_target {
        return Ok(None);
    }
    let given = args.shift_remove(TARGET_ARG).unwrap_or_default();
    let target: Option<String> = serde_json::from_value(given)
        .map_err(|_| Error::invalid("`target` must be a desktop's name."))?;
    Ok(target.filter(|name| !name.is_empty()))
}

fn to_help_args(args: Fields) -> Result<Fields> {
    let FindVerbArgs { query } = find_verb_spec().parse(args)?;
    match query {
        Some(query) if !query.trim().is_empty() => Ok(one_arg("topic", query)),
        _ => Ok(Fields::new()),
    }
}

/// Returns the verb that a `call_verb` names, and that verb's arguments.
fn unwrap_call_verb(outer_args: Fields) -> Result<(String, Fields)> {
    let spec = call_verb_spec();
    let CallVerbArgs { verb, mut args } = spec.parse(outer_args.clone())?;

    // A model may put an argument such as `reason` beside `verb`, and not inside `args`. Any
    // argument that `call_verb` does not take itself is therefore moved into `args`.
    for (name, value) in outer_args {
        if !takes_arg(&spec, &name) {
            args.entry(name).or_insert(value);
        }
    }
    Ok((verb, args))
}
