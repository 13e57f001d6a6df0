//! Adding this program's MCP entry to a TOML config file.

use adom_protocol::{Error, Result};
use toml_edit::{Array, Document, DocumentMut, InlineTable, Item, Table, TomlError, Value, value};

use super::entry::{SERVER_NAME, ServerEntry};
use super::refusal::refusal_at;

const SERVERS_KEY: &str = "mcp_servers";

/// Returns `text` with the entry added or updated, or `None` if there is nothing to change.
pub fn with_entry(text: &str, entry: &ServerEntry) -> Result<Option<String>> {
    let mut document: DocumentMut = text.parse().map_err(|cause| not_toml(text, &cause))?;
    let servers = document.entry(SERVERS_KEY).or_insert_with(table_without_header);
    let Some(servers) = servers.as_table_like_mut() else {
        return Err(not_a_table(text));
    };

    if let Some(existing) = servers.get_mut(SERVER_NAME) {
        let Some(command) = command_to_replace(existing, entry) else { return Ok(None) };
        let comments = command.decor().clone();
        *command = entry.command.as_str().into();
        *command.decor_mut() = comments;
    } else {
        servers.insert(SERVER_NAME, new_entry(entry));
    }

    // The library ends every line with a bare line feed, so a file that used CRLF is converted
    // back.
    let new_text = document.to_string();
    if text.contains("\r\n") {
        return Ok(Some(new_text.replace("\r\n", "\n").replace('\n', "\r\n")));
    }
    Ok(Some(new_text))
}

/// Makes a table that gets no `[header]` line of its own.
fn table_without_header() -> Item {
    let mut table = Table::new();
    table.set_implicit(true);
    Item::Table(table)
}

fn command_to_replace<'a>(existing: &'a mut Item, entry: &ServerEntry) -> Option<&'a mut Value> {
    let command = existing.as_table_like_mut()?.get_mut("command")?.as_value_mut()?;
    if entry.should_replace(command.as_str()?) {
        Some(command)
    } else {
        None
    }
}

fn new_entry(entry: &ServerEntry) -> Item {
    let mut args = Array::new();
    args.push("mcp");

    let mut table = Table::new();
    table.insert("command", value(&entry.command));
    table.insert("args", value(args));
    if let Some(folder) = &entry.state_folder {
        let mut variables = InlineTable::new();
        variables.insert("ADOM_HOME", folder.into());
        table.insert("env", value(variables));
    }
    Item::Table(table)
}

fn not_toml(text: &str, cause: &TomlError) -> Error {
    let offset = cause.span().unwrap_or_default().start;
    refusal_at(&format!("it is not TOML: {}", cause.message()), text.as_bytes(), offset)
}

fn not_a_table(text: &str) -> Error {
    let offset = servers_key_offset(text).unwrap_or(0);
    refusal_at(&format!("`{SERVERS_KEY}` is not a table"), text.as_bytes(), offset)
}

/// Finds the key by parsing the text again, because an editable document has no positions.
fn servers_key_offset(text: &str) -> Option<usize> {
    let document = Document::parse(text).ok()?;
    let span = document.key(SERVERS_KEY)?.span()?;
    Some(span.start)
}
