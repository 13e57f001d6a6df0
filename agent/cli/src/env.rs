//! Reading settings from environment variables.

use std::path::PathBuf;

use adom_protocol::{Error, Result};

/// Returns a variable's value without surrounding spaces, or `None` if it is unset or blank.
pub fn text(name: &str) -> Option<String> {
    let value = std::env::var(name).ok()?;
    let trimmed = value.trim();
    if trimmed.is_empty() {
        return None;
    }
    Some(trimmed.to_owned())
}

/// Returns the port in a variable. It fails if the variable is set to something else.
pub fn port(name: &str) -> Result<Option<u16>> {
    let Some(value) = text(name) else { return Ok(None) };
    match value.parse() {
        Ok(port) => Ok(Some(port)),
        Err(_) => Err(Error::invalid(format!("{name} is {value:?}, which is not a port."))),
    }
}

/// Returns the path in a variable, or `default` if it is unset.
pub fn path_or(name: &str, default: PathBuf) -> PathBuf {
    match text(name) {
        Some(value) => PathBuf::from(value),
        None => default,
    }
}
