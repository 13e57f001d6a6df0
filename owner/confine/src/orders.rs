//! A command, in the form in which it is handed to the first program inside its sandbox.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::process::Command;

use serde::{Deserialize, Serialize};

/// The program to run, with all that it is given.
#[derive(Serialize, Deserialize)]
pub struct Orders {
    program: OsString,
    arguments: Vec<OsString>,
    working_folder: OsString,
    environment: Vec<(OsString, OsString)>,
}

impl Orders {
    /// Describes `command`, with `environment` in place of its own.
    pub fn new(command: &Command, environment: BTreeMap<OsString, OsString>) -> Self {
        Self {
            program: command.get_program().to_owned(),
            arguments: command.get_args().map(ToOwned::to_owned).collect(),
            working_folder: command.get_current_dir().unwrap_or("/".as_ref()).into(),
            environment: environment.into_iter().collect(),
        }
    }

    pub fn into_command(self) -> Command {
        let mut command = Command::new(self.program);
        command
            .args(self.arguments)
            .current_dir(&self.working_folder)
            .env_clear()
            .env("PWD", &self.working_folder)
            .envs(self.environment);
        command
    }
}
