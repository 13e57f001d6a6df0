//! The environment variables of a command that is about to start.

use std::process::Command;

/// Sets a command's variables, and removes those whose value is `None`.
pub fn set_env<'a>(command: &mut Command, env: impl Iterator<Item = (&'a str, Option<&'a str>)>) {
    for (name, value) in env {
        match value {
            Some(value) => command.env(name, value),
            None => command.env_remove(name),
        };
    }
}
