//! Reading a client's config file, and writing it back with this program's entry in it.

use std::path::Path;

use adom_protocol::Result;

use super::entry::ServerEntry;
use super::json::{self, JsonLayout};
use super::refusal::refusal_at;
use super::toml;
use crate::install::file::{read_if_exists, write_if_changed};
use crate::install::report::Outcome;

const BYTE_ORDER_MARK: &str = "\u{feff}";

/// The format of a client's config file.
#[derive(Clone, Copy)]
pub enum ConfigFormat {
    Json(JsonLayout),
    Toml,
}

impl ServerEntry {
    /// Adds the entry to a config file, which is made if it is missing.
    pub(in crate::install) fn add_to_file(
        &self,
        path: &Path,
        format: ConfigFormat,
    ) -> Result<Outcome> {
        let old_bytes = read_if_exists(path)?.unwrap_or_default();
        let old_text = str::from_utf8(&old_bytes)
            .map_err(|cause| refusal_at("it is not UTF-8", &old_bytes, cause.valid_up_to()))?;

        match self.add_to_text(old_text, format)? {
            Some(new_text) => write_if_changed(path, new_text.as_bytes()),
            None => Ok(Outcome::Unchanged),
        }
    }

    /// Returns the new text of a config file, or `None` if there is nothing to change.
    fn add_to_text(&self, old_text: &str, format: ConfigFormat) -> Result<Option<String>> {
        let mark = if old_text.starts_with(BYTE_ORDER_MARK) {
            BYTE_ORDER_MARK
        } else {
            ""
        };
        let without_mark = &old_text[mark.len()..];

        let new_text = match format {
            ConfigFormat::Json(layout) => json::with_entry(without_mark, layout, self)?,
            ConfigFormat::Toml => toml::with_entry(without_mark, self)?,
        };
        Ok(new_text.map(|text| format!("{mark}{text}")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const JSON: ConfigFormat =
        ConfigFormat::Json(JsonLayout { servers_key: "mcpServers", names_transport: true });
    const TOML: ConfigFormat = ConfigFormat::Toml;

    /// A file with a byte-order mark, CRLF, tabs, comments, trailing commas and a huge number.
    const UNUSUAL_JSON: &str = "\u{feff}{\r\n\
        \t// mine\r\n\
        \t\"big\": 12345678901234567890.10,\r\n\
        \t\"mcpServers\": {\r\n\
        \t\t\"a\": {}, /* é */\r\n\
        \t},\r\n\
        }\r\n";
    const UNUSUAL_TOML: &str = "\u{feff}# mine\r\n\
        model = 'o' # é\r\n\
        \r\n\
        [mcp_servers.a]\r\n\
        command = \"x\"\r\n\
        \r\n\
        [tui]\r\n\
        b = 1\r\n";

    const VALID_FILES: [(ConfigFormat, &str); 6] = [
        (JSON, ""),
        (JSON, "{}"),
        (JSON, UNUSUAL_JSON),
        (TOML, ""),
        (TOML, "mcp_servers = { a = { command = 'x' } }\n"),
        (TOML, UNUSUAL_TOML),
    ];

    /// Makes the entry of a copy of this program that is installed in `folder`.
    fn entry_in(folder: &str) -> ServerEntry {
        let program = std::env::temp_dir().join(folder).join("adom-desktop");
        ServerEntry {
            command: program.to_str().unwrap().into(),
            // The quotes and the backslash have to be escaped in both formats.
            state_folder: Some("é \"q\" \\".into()),
        }
    }

    /// Says whether `new` has all the characters of `old`, in their order.
    fn only_adds_to(old: &str, new: &str) -> bool {
        let mut rest_of_new = new.chars();
        // Each search goes on from where the one before it stopped.
        old.chars()
            .all(|old_char| rest_of_new.any(|new_char| new_char == old_char))
    }

    #[test]
    fn an_entry_is_added_once_and_every_old_byte_stays() {
        for (format, old) in VALID_FILES {
            let new = entry_in("one").add_to_text(old, format).unwrap().unwrap();

            assert!(only_adds_to(old, &new), "{new}");
            assert!(new.contains("ADOM_HOME"), "{new}");
            if old.contains('\r') {
                let has_bare_line_feed = new.replace("\r\n", "").contains('\n');
                assert!(!has_bare_line_feed, "{new:?}");
            }
            assert_eq!(entry_in("one").add_to_text(&new, format), Ok(None));
        }
    }

    #[test]
    fn only_the_path_changes_when_another_copy_of_the_program_is_installed() {
        for (format, old) in VALID_FILES {
            let installed = entry_in("one").add_to_text(old, format).unwrap().unwrap();
            // The user adds an argument to the entry, and the update has to keep it.
            let adjusted = installed.replace("\"mcp\"", "\"mcp\", \"--topics=ui\"");

            let updated = entry_in("two").add_to_text(&adjusted, format);

            assert_eq!(updated, Ok(Some(adjusted.replace("one", "two"))));
        }
    }

    #[test]
    fn an_entry_that_runs_something_else_is_left() {
        let old = r#"{"mcpServers":{"adom-desktop":{"command":"ssh"}}}"#;

        assert_eq!(entry_in("one").add_to_text(old, JSON), Ok(None));
    }

    #[test]
    fn a_file_that_is_not_understood_is_refused_with_the_cause() {
        let deeply_nested = "[".repeat(100_000);
        let entry_is_a_number = "{ // é\n\"mcpServers\": {\n\"adom-desktop\": 1}}";

        for (format, old, cause) in [
            (JSON, "{\n\"a\": 1\n\"b\": 2}", "not JSON"),
            (JSON, &deeply_nested, "not JSON"),
            (JSON, "[]", "not a JSON object"),
            (JSON, r#"{"mcpServers":[]}"#, "`mcpServers` is not an object"),
            (JSON, entry_is_a_number, "`adom-desktop` is not an object on line 3"),
            (TOML, "a = 1\nb = \n", "line 2"),
            (TOML, "a = 1\nmcp_servers = 1", "not a table on line 2"),
        ] {
            let error = entry_in("one").add_to_text(old, format).unwrap_err();
            assert!(error.message.contains(cause), "{error}");
        }
    }
}
