//! The content of this program's entry in a list of MCP servers.

use std::path::Path;

use adom_os::Home;
use adom_protocol::{Error, Result};

/// The entry's name, which is also the name of this program.
pub const SERVER_NAME: &str = "adom-desktop";

/// The instructions by which a client starts this program as an MCP server.
pub struct ServerEntry {
    /// The path of this program.
    pub(super) command: String,
    /// The state folder, if it is not the default. The entry has to name it, because clients pass
    /// few environment variables on to their servers.
    pub(super) state_folder: Option<String>,
}

impl ServerEntry {
    /// Makes the entry that starts this very executable, with `home` as its state folder.
    pub fn for_this_program(home: &Home) -> Result<Self> {
        let command = path_as_text(&std::env::current_exe()?)?;
        let state_folder = if home.is_default() {
            None
        } else {
            Some(path_as_text(home.root())?)
        };
        Ok(Self { command, state_folder })
    }

    /// Says whether the command of an existing entry should be replaced.
    ///
    /// The user may have adjusted the entry, so its command is replaced only if it is the path of
    /// another copy of this program.
    pub(super) fn should_replace(&self, old_command: &str) -> bool {
        let old_path = Path::new(old_command);
        let is_a_copy_of_this_program =
            old_path.is_absolute() && old_path.file_stem() == Some(SERVER_NAME.as_ref());
        is_a_copy_of_this_program && old_command != self.command
    }
}

fn path_as_text(path: &Path) -> Result<String> {
    match path.to_str() {
        Some(text) => Ok(text.to_owned()),
        None => Err(Error::invalid(format!(
            "{} is not Unicode, so a config file cannot name it.",
            path.display()
        ))),
    }
}
