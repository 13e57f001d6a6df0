//! The system's keychain: the Secret Service on Linux, the Keychain on macOS, and the Credential
//! Manager on Windows.
//!
//! Every function blocks, but none for ever. Each looks for the keychain afresh, so one that starts
//! or is unlocked later is found.
//!
//! - `items` reads and writes secrets under a deadline.
//! - `sealing` encrypts a file's content with a key that the keychain holds.
//! - `os` has an adapter for each system.

mod error;
mod items;
mod os;
mod sealing;

pub use error::KeychainError;
pub use items::{IfLocked, check, delete, read, write};
pub use sealing::{Sealed, SealingKey};
