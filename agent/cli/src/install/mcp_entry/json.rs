//! Adding this program's MCP entry to a JSON config file, which may have comments and trailing
//! commas.

use adom_protocol::{Error, Result};
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstNode, CstObject, CstObjectProp, CstRootNode};

use super::entry::{SERVER_NAME, ServerEntry};
use super::refusal::{refusal, refusal_at};

/// The ways in which clients' JSON files differ.
#[derive(Clone, Copy)]
pub struct JsonLayout {
    /// The top-level key that holds the servers.
    pub servers_key: &'static str,
    /// Whether each entry has a `type` that names its transport.
    pub names_transport: bool,
}

/// Returns `text` with the entry added or updated, or `None` if there is nothing to change.
pub fn with_entry(text: &str, layout: JsonLayout, entry: &ServerEntry) -> Result<Option<String>> {
    let root = parse(text)?;
    let Some(top_level) = root.object_value_or_create() else {
        return Err(refusal("it is not a JSON object"));
    };
    let Some(servers) = top_level.object_value_or_create(layout.servers_key) else {
        return Err(not_an_object(text, &top_level, layout.servers_key));
    };

    let Some(existing) = servers.get(SERVER_NAME) else {
        servers.append(SERVER_NAME, new_entry(entry, layout));
        return Ok(Some(root.to_string()));
    };
    let Some(existing) = existing.object_value() else {
        return Err(not_an_object(text, &servers, SERVER_NAME));
    };
    let Some(command) = existing.get("command") else { return Ok(None) };
    let Some(old_command) = string_value(&command) else { return Ok(None) };
    if !entry.should_replace(&old_command) {
        return Ok(None);
    }
    command.set_value(string(&entry.command));
    Ok(Some(root.to_string()))
}

fn parse(text: &str) -> Result<CstRootNode> {
    let options = ParseOptions {
        allow_loose_object_property_names: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        ..ParseOptions::default()
    };
    CstRootNode::parse(text, &options).map_err(|cause| refusal(&format!("it is not JSON: {cause}")))
}

fn new_entry(entry: &ServerEntry, layout: JsonLayout) -> CstInputValue {
    let mut fields = Vec::new();
    if layout.names_transport {
        fields.push(("type".into(), string("stdio")));
    }
    fields.push(("command".into(), string(&entry.command)));
    fields.push(("args".into(), CstInputValue::Array(vec![string("mcp")])));
    if let Some(folder) = &entry.state_folder {
        let variables = vec![("ADOM_HOME".into(), string(folder))];
        fields.push(("env".into(), CstInputValue::Object(variables)));
    }
    CstInputValue::Object(fields)
}

fn string(text: &str) -> CstInputValue {
    CstInputValue::String(text.to_owned())
}

fn string_value(property: &CstObjectProp) -> Option<String> {
    let literal = property.value()?.as_string_lit()?;
    literal.decoded_value().ok()
}

/// Refuses a file in which `parent` has something other than an object at `key`.
fn not_an_object(text: &str, parent: &CstObject, key: &str) -> Error {
    let offset = match parent.get(key) {
        Some(property) => offset_of(property.into()),
        None => 0,
    };
    refusal_at(&format!("`{key}` is not an object"), text.as_bytes(), offset)
}

/// Returns the byte offset at which a node starts.
///
/// The tree records no positions, but it holds every byte. So this adds up the text before the node
/// within its parent, then the text before that parent, and so on up to the root.
fn offset_of(node: CstNode) -> usize {
    let mut offset = 0;
    let mut node_or_ancestor = Some(node);
    while let Some(current) = node_or_ancestor {
        for sibling in current.previous_siblings() {
            offset += sibling.to_string().len();
        }
        node_or_ancestor = current.parent().map(CstNode::from);
    }
    offset
}
