//! What pairs a desktop with a relay: their keys, the join token and the pairing code.

use std::fmt;
use std::str::FromStr;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::text::{clipped, visible};
use crate::{Error, Result, args};

const CODE_PREFIX: &str = "adom1_";
/// A chat window or a shell may leave these around a pasted code.
const PASTE_DEBRIS: [char; 4] = ['"', '\'', '`', '\u{feff}'];

const MAX_QUOTED_NAME_BYTES: usize = 80;

/// The lasting identity of a relay or a desktop. It is written as hexadecimal digits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct PublicKey(pub [u8; 32]);

impl fmt::Display for PublicKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&hex::encode(self.0))
    }
}

impl From<PublicKey> for String {
    fn from(key: PublicKey) -> Self {
        key.to_string()
    }
}

impl TryFrom<String> for PublicKey {
    type Error = hex::FromHexError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let bytes = hex::FromHex::from_hex(text)?;
        Ok(Self(bytes))
    }
}

/// The content of an `authToken`, with which a relay and a new desktop come to trust each other.
#[derive(Clone, PartialEq, Eq)]
pub struct JoinToken {
    /// The key that the relay must prove that it holds.
    pub relay: PublicKey,
    /// The secret that the desktop shows in order to be admitted.
    pub secret: [u8; 16],
}

impl JoinToken {
    fn decode(text: &str) -> Option<Self> {
        let bytes = URL_SAFE_NO_PAD.decode(text.trim()).ok()?;
        let (key, secret) = bytes.split_first_chunk()?;
        Some(Self { relay: PublicKey(*key), secret: secret.try_into().ok()? })
    }
}

impl fmt::Display for JoinToken {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let bytes = [self.relay.0.as_slice(), &self.secret].concat();
        f.write_str(&URL_SAFE_NO_PAD.encode(bytes))
    }
}

impl FromStr for JoinToken {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let hint = "Run `adom-desktop setup_desktop` on the agent's machine \
            and use what it prints.";
        Self::decode(text)
            .ok_or_else(|| Error::invalid("That authToken is not a join token.").hint(hint))
    }
}

/// What a desktop needs to reach a relay.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ServerConfig {
    /// The name that the owner sees for the relay.
    pub name: String,
    /// The WebSocket address that the desktop dials.
    pub url: String,
    /// The join token, which admits a new desktop.
    pub auth_token: String,
}

impl ServerConfig {
    /// Writes the configuration as one word that survives a chat window and any shell.
    pub fn pairing_code(&self) -> String {
        let json = serde_json::json!(self).to_string();
        format!("{CODE_PREFIX}{}", URL_SAFE_NO_PAD.encode(json))
    }

    /// Reads what follows the prefix of a pairing code.
    fn from_code(encoded: &str) -> Result<Self> {
        let damaged = || Error::invalid("That pairing code is cut short or mistyped.");
        let json = URL_SAFE_NO_PAD.decode(encoded).map_err(|_| damaged())?;
        serde_json::from_slice(&json).map_err(|_| damaged())
    }

    fn from_json(text: &str) -> Result<Self> {
        args::parse_json(text).map_err(|error| {
            error.hint(format!(
                "Give a pairing code, which starts with {CODE_PREFIX}, or the server_config JSON."
            ))
        })
    }
}

impl FromStr for ServerConfig {
    type Err = Error;

    /// Reads a pairing code, even one that was wrapped over several lines, or the JSON itself.
    fn from_str(text: &str) -> Result<Self> {
        let unwrapped: String = text.split_whitespace().collect();
        let cleaned = unwrapped.trim_matches(PASTE_DEBRIS);
        let config = match cleaned.strip_prefix(CODE_PREFIX) {
            Some(encoded) => Self::from_code(encoded)?,
            None => Self::from_json(text)?,
        };
        let _valid_token: JoinToken = config.auth_token.parse()?;
        Ok(config)
    }
}

/// Checks the name of a desktop or a relay, which is shown in prompts and used as a folder's name.
pub fn check_name(name: &str) -> Result<()> {
    let has_usable_length = (1..=64).contains(&name.chars().count());
    let shows_as_it_is = name == name.trim() && name == visible(name);
    let is_plain_folder_name = !name.starts_with('.') && !name.contains(['/', '\\', ':']);
    // `all` is the target that means every desktop, and `local` is the agent of the direct API.
    let is_reserved = matches!(name.to_lowercase().as_str(), "all" | "local");
    if has_usable_length && shows_as_it_is && is_plain_folder_name && !is_reserved {
        return Ok(());
    }
    let hint = "Use 1 to 64 visible characters, with no slash, colon or leading dot. \
        `all` and `local` are taken.";
    Err(Error::invalid(format!("{:?} cannot be a name.", clipped(name, MAX_QUOTED_NAME_BYTES)))
        .hint(hint))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(Config {
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..Config::default()
        })]

        #[test]
        fn a_code_round_trips_even_when_wrapped(
            name: String,
            url: String,
            key: [u8; 32],
            secret: [u8; 16],
            // Every code is longer than this, since its token alone has 64 characters.
            offset in 0..60usize,
        ) {
            let token = JoinToken { relay: PublicKey(key), secret };
            let config = ServerConfig { name, url, auth_token: token.to_string() };
            let mut code = config.pairing_code();

            // A code that has lost its end is refused.
            let lost_count = offset + 1;
            let shortened = &code[..code.len() - lost_count];
            prop_assert!(shortened.parse::<ServerConfig>().is_err());

            // A code that was wrapped onto a second line is accepted.
            code.insert_str(offset, "\r\n  ");
            prop_assert_eq!(&code.parse::<ServerConfig>().unwrap(), &config);

            let json = serde_json::to_string(&config).unwrap();
            prop_assert_eq!(&json.parse::<ServerConfig>().unwrap(), &config);
            prop_assert!(config.auth_token.parse::<JoinToken>().unwrap() == token);
        }
    }

    #[test]
    fn names_that_could_mislead_are_refused() {
        // U+202E makes the text after it show from right to left.
        for name in ["", "ALL", "local", "..", "a/b", "a\u{202e}b", " a"] {
            assert!(check_name(name).is_err(), "{name:?}");
        }
        check_name("Büro Mac.local").unwrap();
    }
}
