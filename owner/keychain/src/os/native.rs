//! The Keychain of macOS and the Credential Manager of Windows.
//!
//! Each is always there, and decides for itself when to ask the owner.

use keyring::{Entry, Error};

use crate::error::KeychainError;

const SERVICE: &str = "adom-bridge";
/// The name of an item that is never written. Looking for it shows whether the keychain answers.
const PROBE: &str = "probe";

pub fn check(_may_ask: bool) -> Result<(), KeychainError> {
    read(PROBE)?;
    Ok(())
}

pub fn read(name: &str) -> Result<Option<String>, KeychainError> {
    match entry(name)?.get_password() {
        Ok(secret) => Ok(Some(secret)),
        Err(Error::NoEntry) => Ok(None),
        Err(cause) => Err(explain(cause)),
    }
}

pub fn write(name: &str, secret: &str) -> Result<(), KeychainError> {
    entry(name)?.set_password(secret).map_err(explain)
}

pub fn delete(name: &str) -> Result<(), KeychainError> {
    match entry(name)?.delete_credential() {
        Ok(()) | Err(Error::NoEntry) => Ok(()),
        Err(cause) => Err(explain(cause)),
    }
}

fn entry(name: &str) -> Result<Entry, KeychainError> {
    Entry::new(SERVICE, name).map_err(explain)
}

fn explain(cause: Error) -> KeychainError {
    match cause {
        Error::NoDefaultStore => KeychainError::Absent,
        Error::NoStorageAccess(_) => KeychainError::Locked,
        cause => {
            tracing::warn!(%cause, "the keychain failed");
            KeychainError::Refused
        }
    }
}
