//! Making random tokens, comparing them safely, and keeping secrets from being shown.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use subtle::ConstantTimeEq;

/// What is shown in place of a secret, whatever its length.
pub const MASK: &str = "•••";

/// A password. It can be sent as JSON, but debugging output does not show it.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct Password(pub String);

impl fmt::Debug for Password {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(MASK)
    }
}

/// Returns `N` bytes from the operating system's generator.
#[allow(clippy::expect_used, reason = "without randomness no key, token or id is safe to use")]
pub fn random<const N: usize>() -> [u8; N] {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).expect("the operating system gave no random bytes");
    bytes
}

/// Returns `N` random bytes as hexadecimal digits.
pub fn random_hex<const N: usize>() -> String {
    hex::encode(random::<N>())
}

/// Compares two secrets, in a time that does not tell where they differ.
pub fn matches(given: impl AsRef<[u8]>, expected: impl AsRef<[u8]>) -> bool {
    given.as_ref().ct_eq(expected.as_ref()).into()
}
