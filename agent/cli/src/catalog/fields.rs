//! Helpers for the arguments and result fields in a verb's description.

use adom_protocol::VerbSpec;
use adom_protocol::args::{Nothing, Param};
use adom_relay::verbs::Target;
use schemars::JsonSchema;

#[derive(JsonSchema)]
#[serde(rename_all = "camelCase")]
#[allow(dead_code, reason = "only its schema is used")]
struct AddedToPing {
    /// The milliseconds from sending the call to getting its reply.
    round_trip_ms: u64,
}

#[derive(JsonSchema)]
#[allow(dead_code, reason = "only its schema is used")]
struct AddedToStatus {
    /// The desktops connected to the relay. Absent without a relay.
    clients: Vec<Target>,
}

#[derive(JsonSchema)]
#[allow(dead_code, reason = "only its schema is used")]
struct AddedToPull {
    /// The id for file_undo. Present if a file on this machine was replaced.
    id: i64,
}

/// Describes the fields that the CLI adds to a desktop's reply to `verb`.
pub fn fields_added_by_cli(verb: &str) -> Vec<Param> {
    match verb {
        "ping" => optional_fields_of::<AddedToPing>(),
        "status" => optional_fields_of::<AddedToStatus>(),
        "pull_file" | "desktop_pull_glob" => optional_fields_of::<AddedToPull>(),
        _ => Vec::new(),
    }
}

/// Describes the fields of `T` as result fields that are not always present.
pub fn optional_fields_of<T: JsonSchema>() -> Vec<Param> {
    // A verb's description can derive fields from a type, so a throwaway one is made for `T`.
    let nameless_verb = VerbSpec::new("", "", "").typed::<Nothing, T>();
    let mut fields = nameless_verb.returns;
    for field in &mut fields {
        field.required = false;
    }
    fields
}

/// Adds to a verb's result those of `fields` that it does not have yet.
pub fn add_result_fields(spec: &mut VerbSpec, fields: Vec<Param>) {
    for field in fields {
        let is_declared = spec.returns.iter().any(|declared| declared.name == field.name);
        if !is_declared {
            spec.returns.push(field);
        }
    }
}

/// Says whether a verb has an argument of its own with this name or alias.
pub fn takes_arg(spec: &VerbSpec, name: &str) -> bool {
    spec.args
        .iter()
        .any(|arg| arg.name == name || arg.aliases().any(|alias| alias == name))
}
