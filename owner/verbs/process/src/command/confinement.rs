//! Whether a command runs confined to a folder, or *loose*, with all of the owner's rights.

use std::path::{Path, PathBuf};
use std::process::Command;

use adom_daemon::{Confined, ConfinedCommand, Cx, Plan, files};
use adom_protocol::{Class, Result};
use schemars::JsonSchema;
use serde::Deserialize;

use super::spawn;

/// The argument with which a caller asks to run loose.
#[derive(Clone, Copy, Deserialize, JsonSchema)]
pub struct ConfinedArg {
    /// false asks for full control. Otherwise a project's cwd needs only run:<folder>.
    #[allow(rustdoc::invalid_html_tags, reason = "`<folder>` is a placeholder in the verb's help")]
    confined: Option<bool>,
}

/// How a command is to be confined, if at all. The default is loose.
#[derive(Clone, Default)]
pub struct Confinement {
    /// The folder to which it is confined, or `None` if it runs loose.
    pub folder: Option<PathBuf>,
    /// The file of its script, which it has to be able to read.
    pub script: Option<PathBuf>,
    pub has_terminal: bool,
}

impl ConfinedArg {
    /// Declares the permission that a command in `cwd` needs, which is a `run` grant if one will do.
    pub fn plan(self, cwd: &Path, plan: &mut Plan<'_>) -> Result<Confinement> {
        // The owner is not asked about a command that could not start.
        spawn::check_is_folder(cwd)?;
        if self.confined == Some(false) {
            plan.need(Class::Execute)?;
            return Ok(Confinement::default());
        }

        let folder = plan.run_command_in(cwd)?;
        if let Some(folder) = &folder {
            plan.show_path("# confined to", folder);
        }
        Ok(Confinement { folder, ..Confinement::default() })
    }
}

impl Confinement {
    /// Returns the command to start for `command`, and its supervision if it is confined.
    ///
    /// `command` must have been through [`spawn::prepare`].
    pub async fn apply(
        &self,
        cx: &Cx,
        mut command: Command,
    ) -> Result<(Command, Option<Confined>)> {
        let Some(folder) = self.folder.clone() else { return Ok((command, None)) };
        // The owner may have answered this call's prompt with full control.
        if cx.may_run_loose() {
            return Ok((command, None));
        }

        // The sandbox shows the folder under its real path, and none of the links that lead to it.
        let cwd = files::resolve(command.get_current_dir().unwrap_or(&folder))?;
        command.current_dir(cwd);
        let confined_command = ConfinedCommand {
            command,
            folder,
            script: self.script.clone(),
            has_terminal: self.has_terminal,
        };
        let (mut sandbox, confined) = cx.confine(confined_command).await?;
        adom_os::new_session(&mut sandbox);
        Ok((sandbox, Some(confined)))
    }
}
