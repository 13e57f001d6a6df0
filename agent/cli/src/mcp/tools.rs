//! Choosing the verbs that are offered as tools, and describing them.
//!
//! Every byte of the list is in the model's context on every turn, so the default list is short.
//! It never describes a verb's result.

use std::collections::BTreeSet;

use adom_protocol::args::Param;
use adom_protocol::{Class, Error, Result, Transfer, VerbSpec};
use rmcp::model::{Tool, ToolAnnotations};
use serde_json::json;

use super::schema;
use super::tool_call::{FIND_VERB, TARGET_ARG, call_verb_spec, find_verb_spec};
use crate::catalog::takes_arg;
use crate::verbs::{self, CATALOG};

const ALL_TOPICS: &str = "all";
const NO_UNLISTED_ARGS: &[&str] = &[];

/// The verbs that are offered by default. Beside each verb are the arguments that its tool accepts
/// but leaves out of its schema, to keep the schema short.
const DEFAULT_TOOLS: [(&str, &[&str]); 14] = [
    ("shell_execute", &["allowPopupRisk", "maxOutputBytes"]),
    ("read_file", &["offset", "length", "encoding"]),
    ("write_file", &[]),
    ("pull_file", &[]),
    ("send_files", &["targetApp"]),
    ("desktop_list_windows", &[]),
    ("desktop_snapshot", &[]),
    ("desktop_ui_click", &["contains", "nth"]),
    ("desktop_screenshot_screen", &["space", "resizeMax", "saveTo"]),
    ("desktop_screenshot_window", &["region", "space", "shotId", "resizeMax", "saveTo"]),
    ("desktop_click", &["space", "double", "cursor", "label", "ttlMs", "persist"]),
    ("desktop_type", &[]),
    ("desktop_press_key", &["holdMs"]),
    ("get_deferred_result", &["waitSeconds"]),
];

/// Lists the default tools, and also every verb of `topics`.
pub fn list(topics: &[String]) -> Result<Vec<Tool>> {
    check_topics(topics)?;

    let mut tools = vec![
        describe(&find_verb_spec(), NO_UNLISTED_ARGS),
        describe(&call_verb_spec(), NO_UNLISTED_ARGS),
    ];
    for spec in CATALOG.verbs() {
        let is_in_topics = topics.iter().any(|topic| topic == ALL_TOPICS || *topic == spec.topic);
        let needs_command_line = spec.name == verbs::watch::NAME;
        let default_tool = DEFAULT_TOOLS.iter().find(|(name, _)| *name == spec.name);

        if is_in_topics && !needs_command_line {
            tools.push(describe(spec, NO_UNLISTED_ARGS));
        } else if let Some((_name, unlisted_args)) = default_tool {
            tools.push(describe(spec, unlisted_args));
        }
    }
    Ok(tools)
}

fn check_topics(topics: &[String]) -> Result<()> {
    let mut known: BTreeSet<_> = CATALOG.verbs().map(|spec| spec.topic.as_str()).collect();
    known.insert(ALL_TOPICS);

    let Some(unknown) = topics.iter().find(|topic| !known.contains(topic.as_str())) else {
        return Ok(());
    };
    let known: Vec<_> = known.into_iter().collect();
    Err(Error::invalid(format!("There is no topic `{unknown}`."))
        .hint(format!("The topics: {}.", known.join(", "))))
}

fn describe(spec: &VerbSpec, unlisted_args: &[&str]) -> Tool {
    let own_args = spec
        .args
        .iter()
        .filter(|arg| !unlisted_args.contains(&arg.name.as_str()));
    let common_args = common_args_of(spec);
    let input_schema = schema::object(own_args.chain(&common_args));

    let notes = spec.notes.as_deref().unwrap_or_default();
    let description = format!("{} {notes}", spec.summary).trim_end().to_owned();

    let tool = Tool::new(spec.name.clone(), description, input_schema);
    if is_read_only(spec) {
        return tool.annotate(ToolAnnotations::new().read_only(true));
    }
    tool
}

/// Returns the common arguments that are worth listing for a verb.
///
/// They have no descriptions, because the server's instructions explain them once for all tools.
fn common_args_of(spec: &VerbSpec) -> Vec<Param> {
    let mut args = Vec::new();
    // Verbs that only observe need no approval, but those about permissions may request it.
    let may_ask_owner = spec.class != Class::Observe || spec.topic == "permissions";
    if may_ask_owner {
        args.push(optional_arg("reason", "string"));
    }
    if spec.class == Class::Execute {
        args.push(optional_arg("timeoutSeconds", "number"));
    }
    args.push(optional_arg(TARGET_ARG, "string"));

    args.retain(|arg| !takes_arg(spec, &arg.name));
    args
}

fn optional_arg(name: &str, json_type: &str) -> Param {
    Param {
        name: name.into(),
        required: false,
        schema: json!({ "type": json_type }),
    }
}

/// Says whether a client may run a verb without asking its user.
///
/// `spec.changes` marks only the verbs that must not run twice, so an unmarked verb may still have
/// an effect. An unmarked verb counts as read-only only in the topics where that is known to hold.
fn is_read_only(spec: &VerbSpec) -> bool {
    if spec.changes || spec.transfer != Transfer::None {
        return false;
    }
    spec.name == FIND_VERB || ["files", "windows", "ui"].contains(&spec.topic.as_str())
}

#[cfg(test)]
mod tests {
    use super::*;

    const MAX_DEFAULT_LIST_BYTES: usize = 11_800;

    #[test]
    fn the_default_tools_are_few_and_short() {
        let no_extra_topics = [];
        let tools = list(&no_extra_topics).unwrap();

        let bytes = json!({ "tools": tools }).to_string().len();
        // These are the 14 `DEFAULT_TOOLS`, `find_verb` and `call_verb`.
        assert_eq!(tools.len(), 16);
        assert!(bytes <= MAX_DEFAULT_LIST_BYTES, "{bytes} bytes");
    }

    #[test]
    fn each_unlisted_argument_exists_and_is_optional() {
        for (verb, unlisted_args) in DEFAULT_TOOLS {
            let spec = CATALOG.find(verb).unwrap();
            for name in unlisted_args {
                let arg = spec.args.iter().find(|arg| arg.name == *name);
                assert!(arg.is_some_and(|arg| !arg.required), "{verb}: {name}");
            }
        }
    }

    #[test]
    fn a_tool_does_not_depend_on_its_verbs_result() {
        let spec = CATALOG.find("shell_execute").unwrap();
        let without_result = VerbSpec { returns: Vec::new(), ..spec.clone() };

        assert_eq!(describe(spec, NO_UNLISTED_ARGS), describe(&without_result, NO_UNLISTED_ARGS));
    }

    #[test]
    fn every_verb_has_a_plain_schema() {
        let tools = list(&[ALL_TOPICS.into()]).unwrap();
        // `find_verb` and `call_verb` are added, and `watch` is left out.
        assert_eq!(tools.len(), CATALOG.verbs().count() + 1);

        // Each is how something that `schema` drops or rewrites would look in compact JSON.
        // `aliases` and `path` are this project's own keywords.
        let unsupported_syntax = [
            r#""null""#,
            "null]",
            r#""format":""#,
            r#""aliases":["#,
            r#""path":""#,
            r#""type":["#,
            "$ref",
            "oneOf",
        ];
        for tool in tools {
            let schema = json!(tool.input_schema).to_string();
            for syntax in unsupported_syntax {
                assert!(!schema.contains(syntax), "{}: {schema}", tool.name);
            }
        }
    }
}
