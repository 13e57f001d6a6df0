//! Which tools are offered, and the verb that a call to one means.

use std::collections::BTreeSet;

use adom_protocol::args::{Nothing, Param};
use adom_protocol::{Class, Error, Fields, Result, Transfer, VerbSpec};
use rmcp::model::{Tool, ToolAnnotations};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::schema;
use crate::{catalog, verbs};

/// The verbs of everyday work, each with the arguments that it takes but does not list.
/// Every listed byte is in the model's context on every turn.
const EVERYDAY: [(&str, &[&str]); 14] = [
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

const FIND: &str = "find_verb";
const CALL: &str = "call_verb";
const TARGET: &str = "target";

#[derive(Deserialize, JsonSchema)]
struct Find {
    /// Words to search for, a topic, or a verb's name for its arguments. Without it, every verb is listed.
    #[schemars(extend("aliases" = ["topic", "verb"]))]
    query: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
struct Invoke {
    #[schemars(extend("aliases" = ["command", "name"]))]
    verb: String,
    #[serde(default)]
    #[schemars(extend("aliases" = ["arguments"]))]
    args: Fields,
}

fn find_spec() -> VerbSpec {
    VerbSpec::new("mcp", FIND, "Find any other verb: files, processes, controls, clipboard, notifications, tunnels, browsers, and bridges to applications.").typed::<Find, Nothing>()
}

fn call_spec() -> VerbSpec {
    VerbSpec::new("mcp", CALL, "Call any verb that find_verb gives.")
        .typed::<Invoke, Nothing>()
        .changes()
}

pub fn list(topics: &[String]) -> Result<Vec<Tool>> {
    let known: BTreeSet<_> = catalog::ALL
        .iter()
        .map(|spec| spec.topic.as_str())
        .chain(["all"])
        .collect();
    if let Some(topic) = topics.iter().find(|topic| !known.contains(topic.as_str())) {
        return Err(Error::invalid(format!("There is no topic `{topic}`."))
            .hint(format!("The topics: {}.", Vec::from_iter(known).join(", "))));
    }
    let offer = |spec: &VerbSpec| {
        if topics.iter().any(|topic| topic == "all" || *topic == spec.topic)
            && spec.name != verbs::watch::NAME
        {
            return Some(tool(spec, &[]));
        }
        EVERYDAY
            .iter()
            .find(|(name, _)| *name == spec.name)
            .map(|(_, unlisted)| tool(spec, unlisted))
    };
    Ok([tool(&find_spec(), &[]), tool(&call_spec(), &[])]
        .into_iter()
        .chain(catalog::ALL.iter().filter_map(offer))
        .collect())
}

pub fn takes(spec: &VerbSpec, name: &str) -> bool {
    spec.args
        .iter()
        .any(|arg| arg.name == name || arg.aliases().any(|alias| alias == name))
}

fn tool(spec: &VerbSpec, unlisted: &[&str]) -> Tool {
    // The server's instructions explain these once, for every tool.
    let may_ask = spec.class != Class::Observe || spec.topic == "permissions";
    let common = [
        ("reason", "string", may_ask),
        ("timeoutSeconds", "number", spec.class == Class::Execute),
        (TARGET, "string", true),
    ];
    let common: Vec<_> = (common.into_iter())
        .filter(|(name, _, applies)| *applies && !takes(spec, name))
        .map(|(name, kind, _)| Param {
            name: name.into(),
            required: false,
            schema: json!({ "type": kind }),
        })
        .collect();
    let params = spec
        .args
        .iter()
        .filter(|arg| !unlisted.contains(&arg.name.as_str()))
        .chain(&common);
    let description = format!("{} {}", spec.summary, spec.notes.as_deref().unwrap_or_default());
    let tool =
        Tool::new(spec.name.clone(), description.trim_end().to_owned(), schema::object(params));
    // `changes` marks only what must not happen twice, so a verb without it may still have an effect.
    let only_looks = !spec.changes
        && spec.transfer == Transfer::None
        && (spec.name == FIND || ["files", "windows", "ui"].contains(&spec.topic.as_str()));
    if only_looks {
        tool.annotate(ToolAnnotations::new().read_only(true))
    } else {
        tool
    }
}

pub struct Meant {
    pub verb: String,
    pub args: Fields,
    pub target: Option<String>,
}

pub fn meaning(tool: &str, mut args: Fields) -> Result<Meant> {
    let is_the_verbs_own = catalog::find(tool).is_some_and(|spec| takes(spec, TARGET));
    let target = (!is_the_verbs_own)
        .then(|| args.shift_remove(TARGET))
        .flatten()
        .unwrap_or_default();
    let target = serde_json::from_value::<Option<String>>(target)
        .map_err(|_| Error::invalid("`target` must be a desktop's name."))?;
    let (verb, args) = match tool {
        FIND => {
            let Find { query } = find_spec().parse(args)?;
            (
                "help".into(),
                query
                    .filter(|query| !query.trim().is_empty())
                    .map(|query| ("topic".into(), query.into()))
                    .into_iter()
                    .collect(),
            )
        }
        CALL => {
            let spec = call_spec();
            let Invoke { verb, args: mut inner } = spec.parse(args.clone())?;
            // A reason that stands beside `verb` is meant for it.
            for (name, value) in args.into_iter().filter(|(name, _)| !takes(&spec, name)) {
                inner.entry(name).or_insert(value);
            }
            (verb, inner)
        }
        verb => (verb.into(), args),
    };
    Ok(Meant { verb, args, target: target.filter(|target| !target.is_empty()) })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_default_tools_are_few_and_short() {
        let tools = list(&[]).unwrap();
        let bytes = json!({ "tools": tools }).to_string().len();
        assert!(tools.len() == 16 && bytes <= 11_800, "{} tools in {bytes} bytes", tools.len());
        for (name, unlisted) in EVERYDAY {
            let optional = |arg: &&str| {
                catalog::find(name)
                    .unwrap()
                    .args
                    .iter()
                    .any(|each| each.name == *arg && !each.required)
            };
            assert!(unlisted.iter().all(optional), "{name}");
        }
    }

    #[test]
    fn every_verb_has_a_plain_schema() {
        let tools = list(&["all".into()]).unwrap();
        assert_eq!(tools.len(), catalog::ALL.len() + 1);
        for tool in tools {
            let schema = json!(tool.input_schema).to_string();
            for stray in [
                "\"null\"",
                "null]",
                "\"format\":\"",
                "\"aliases\":[",
                "\"path\":\"",
                "\"type\":[",
                "$ref",
                "oneOf",
            ] {
                assert!(!schema.contains(stray), "{}: {schema}", tool.name);
            }
        }
    }
}
