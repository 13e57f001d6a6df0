//! The reasons why the keychain cannot be used.

use adom_protocol::{Code, Error};

/// Why the keychain cannot be used just now. What it holds has not been lost.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum KeychainError {
    /// No keychain is running, or it has nowhere to keep secrets.
    #[error("This computer has no keychain running.")]
    Absent,
    /// It is locked, and the owner has not unlocked it.
    #[error("This computer's keychain is locked.")]
    Locked,
    /// It has not answered in time, which it may not while it waits for the owner.
    #[error("This computer's keychain is locked, or does not answer.")]
    Unresponsive,
    /// It answered with an error.
    #[error("This computer's keychain refused the request.")]
    Refused,
}

impl From<KeychainError> for Error {
    fn from(cause: KeychainError) -> Self {
        let hint = match cause {
            KeychainError::Absent => {
                "It works once the owner has started one, such as GNOME Keyring, KWallet or \
                 KeePassXC."
            }
            _ => "It works once the owner has unlocked the keychain.",
        };
        Self::new(Code::KEYCHAIN_UNAVAILABLE, cause.to_string()).hint(hint)
    }
}
