//! Our entry in a client's list of MCP servers. The rest of the file stays as it is, comments included.

use std::path::Path;

use adom_os::Home;
use adom_protocol::text::clipped;
use adom_protocol::{Code, Error, Result};
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstNode, CstObject, CstRootNode};
use toml_edit::{Array, DocumentMut, InlineTable, Item, Table, value};

use super::Outcome;

const NAME: &str = "adom-desktop";
const BOM: &str = "\u{feff}";

#[derive(Clone, Copy)]
pub enum Format {
    /// The servers are under `key`. With `is_typed`, each names its transport.
    Json {
        key: &'static str,
        is_typed: bool,
    },
    Toml,
}

/// How a client starts the server.
pub struct Server {
    command: String,
    /// Clients pass on few variables, so a chosen state folder is written down.
    state_folder: Option<String>,
}

fn refused(cause: impl std::fmt::Display) -> Error {
    Error::new(
        Code::INVALID_CONFIG,
        format!("The file was left as it is: {}.", clipped(cause.to_string().trim(), 300)),
    )
    .hint("Correct it, and run `adom-desktop install` again.")
}

/// The number of the line on which `start`, the first part of a file, ends.
fn last_line(start: &str) -> usize {
    start.matches('\n').count() + 1
}

/// Refuses a file in which `holder` has something other than an object at `key`.
fn not_an_object(text: &str, holder: &CstObject, key: &str) -> Error {
    let mut node: Option<CstNode> = holder.get(key).map(CstNode::from);
    // The tree has no positions, but it holds every byte, so what comes before a node can be measured.
    let mut offset = 0;
    while let Some(inner) = node {
        offset += inner
            .previous_siblings()
            .map(|sibling| sibling.to_string().len())
            .sum::<usize>();
        node = inner.parent().map(CstNode::from);
    }
    let line = last_line(text.get(..offset).unwrap_or_default());
    refused(format!("`{key}` is not an object on line {line}"))
}

impl Server {
    pub fn this(home: &Home) -> Result<Self> {
        let text = |path: &Path| {
            path.to_str().map(str::to_owned).ok_or_else(|| {
                Error::invalid(format!(
                    "{} is not Unicode, so a config file cannot name it.",
                    path.display()
                ))
            })
        };
        Ok(Self {
            command: text(&std::env::current_exe()?)?,
            state_folder: (!home.is_default()).then(|| text(home.root())).transpose()?,
        })
    }

    pub(super) fn register(&self, path: &Path, format: Format) -> Result<Outcome> {
        let old = String::from_utf8(super::read(path)?.unwrap_or_default()).map_err(|cause| {
            let good = &cause.as_bytes()[..cause.utf8_error().valid_up_to()];
            refused(format!(
                "it is not UTF-8 on line {}",
                last_line(&String::from_utf8_lossy(good))
            ))
        })?;
        self.edited(&old, format)?
            .map_or(Ok(Outcome::Unchanged), |new| super::put(path, new.as_bytes()))
    }

    /// `None` when there is nothing to change.
    fn edited(&self, old: &str, format: Format) -> Result<Option<String>> {
        let (mark, text) = old.strip_prefix(BOM).map_or(("", old), |text| (BOM, text));
        let new = match format {
            Format::Json { key, is_typed } => self.in_json(text, key, is_typed)?,
            Format::Toml => self.in_toml(text)?,
        };
        Ok(new.map(|new| format!("{mark}{new}")))
    }

    /// An entry that is there already is the user's to tune. Only a path to another copy of this program is replaced.
    fn replaces(&self, command: &str) -> bool {
        let path = Path::new(command);
        path.is_absolute()
            && path.file_stem().is_some_and(|stem| stem == NAME)
            && command != self.command
    }

    fn in_json(&self, text: &str, key: &str, is_typed: bool) -> Result<Option<String>> {
        let options = ParseOptions {
            allow_loose_object_property_names: false,
            allow_missing_commas: false,
            allow_single_quoted_strings: false,
            ..ParseOptions::default()
        };
        let root = CstRootNode::parse(text, &options)
            .map_err(|cause| refused(format!("it is not JSON: {cause}")))?;
        let top = root
            .object_value_or_create()
            .ok_or_else(|| refused("it is not a JSON object"))?;
        let servers = top
            .object_value_or_create(key)
            .ok_or_else(|| not_an_object(text, &top, key))?;
        let string = |text: &str| CstInputValue::String(text.to_owned());
        if let Some(entry) = servers.get(NAME) {
            let entry = entry
                .object_value()
                .ok_or_else(|| not_an_object(text, &servers, NAME))?;
            let Some(command) = entry.get("command") else { return Ok(None) };
            let now = command
                .value()
                .and_then(|value| value.as_string_lit()?.decoded_value().ok());
            if !now.is_some_and(|now| self.replaces(&now)) {
                return Ok(None);
            }
            command.set_value(string(&self.command));
        } else {
            let env =
                |folder: &String| CstInputValue::Object(vec![("ADOM_HOME".into(), string(folder))]);
            let fields = [
                ("type", is_typed.then(|| string("stdio"))),
                ("command", Some(string(&self.command))),
                ("args", Some(CstInputValue::Array(vec![string("mcp")]))),
                ("env", self.state_folder.as_ref().map(env)),
            ];
            servers.append(
                NAME,
                CstInputValue::Object(
                    fields
                        .into_iter()
                        .filter_map(|(name, value)| Some((name.into(), value?)))
                        .collect(),
                ),
            );
        }
        Ok(Some(root.to_string()))
    }

    fn in_toml(&self, text: &str) -> Result<Option<String>> {
        let mut document: DocumentMut = text.parse().map_err(|cause: toml_edit::TomlError| {
            let before = cause
                .span()
                .and_then(|span| text.get(..span.start))
                .unwrap_or_default();
            refused(format!("it is not TOML: {} on line {}", cause.message(), last_line(before)))
        })?;
        let headless = || {
            let mut table = Table::new();
            table.set_implicit(true);
            Item::Table(table)
        };
        let servers = document
            .entry("mcp_servers")
            .or_insert_with(headless)
            .as_table_like_mut()
            .ok_or_else(|| {
                let parsed = toml_edit::Document::parse(text).ok();
                let start = parsed
                    .and_then(|parsed| parsed.key("mcp_servers")?.span())
                    .map_or(0, |span| span.start);
                refused(format!(
                    "`mcp_servers` is not a table on line {}",
                    last_line(&text[..start])
                ))
            })?;
        if let Some(entry) = servers.get_mut(NAME) {
            let command = entry
                .as_table_like_mut()
                .and_then(|entry| entry.get_mut("command")?.as_value_mut());
            let Some(command) =
                command.filter(|now| now.as_str().is_some_and(|now| self.replaces(now)))
            else {
                return Ok(None);
            };
            let comments = command.decor().clone();
            *command = self.command.as_str().into();
            *command.decor_mut() = comments;
        } else {
            let mut entry = Table::new();
            entry.insert("command", value(&self.command));
            entry.insert("args", value(Array::from_iter(["mcp"])));
            if let Some(folder) = &self.state_folder {
                entry.insert("env", value(InlineTable::from_iter([("ADOM_HOME", folder)])));
            }
            servers.insert(NAME, Item::Table(entry));
        }
        // The library ends every line with a bare line feed.
        let new = document.to_string();
        Ok(Some(if text.contains("\r\n") {
            new.replace("\r\n", "\n").replace('\n', "\r\n")
        } else {
            new
        }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const JSON: Format = Format::Json { key: "mcpServers", is_typed: true };

    fn server(folder: &str) -> Server {
        Server {
            command: std::env::temp_dir().join(folder).join(NAME).to_str().unwrap().into(),
            state_folder: Some("é \"q\" \\".into()),
        }
    }

    #[test]
    fn an_entry_is_added_once_and_every_old_byte_stays() {
        for (format, old) in [
            (JSON, ""),
            (JSON, "{}"),
            (
                JSON,
                "\u{feff}{\r\n\t// mine\r\n\t\"big\": 12345678901234567890.10,\r\n\t\"mcpServers\": {\r\n\t\t\"a\": {}, /* é */\r\n\t},\r\n}\r\n",
            ),
            (Format::Toml, ""),
            (Format::Toml, "mcp_servers = { a = { command = 'x' } }\n"),
            (
                Format::Toml,
                "\u{feff}# mine\r\nmodel = 'o' # é\r\n\r\n[mcp_servers.a]\r\ncommand = \"x\"\r\n\r\n[tui]\r\nb = 1\r\n",
            ),
        ] {
            let new = server("one").edited(old, format).unwrap().unwrap();
            let mut rest = new.chars();
            assert!(
                old.chars().all(|kept| rest.any(|each| each == kept)) && new.contains("ADOM_HOME"),
                "{new}"
            );
            assert!(!old.contains('\r') || !new.replace("\r\n", "").contains('\n'), "{new:?}");
            assert_eq!(server("one").edited(&new, format), Ok(None));

            let tuned = new.replace("\"mcp\"", "\"mcp\", \"--topics=ui\"");
            assert_eq!(server("two").edited(&tuned, format), Ok(Some(tuned.replace("one", "two"))));
        }
    }

    #[test]
    fn an_entry_that_runs_something_else_is_left() {
        assert_eq!(
            server("one").edited(r#"{"mcpServers":{"adom-desktop":{"command":"ssh"}}}"#, JSON),
            Ok(None)
        );
    }

    #[test]
    fn a_file_that_is_not_understood_is_refused_with_the_cause() {
        for (format, old, cause) in [
            (JSON, "{\n\"a\": 1\n\"b\": 2}", "not JSON"),
            (JSON, &"[".repeat(100_000), "not JSON"),
            (JSON, "[]", "not a JSON object"),
            (JSON, r#"{"mcpServers":[]}"#, "`mcpServers` is not an object"),
            (Format::Toml, "a = 1\nb = \n", "line 2"),
            (
                JSON,
                "{ // é\n\"mcpServers\": {\n\"adom-desktop\": 1}}",
                "`adom-desktop` is not an object on line 3",
            ),
            (Format::Toml, "a = 1\nmcp_servers = 1", "not a table on line 2"),
        ] {
            let said = server("one").edited(old, format).unwrap_err().message;
            assert!(said.contains(cause), "{said}");
        }
    }
}
