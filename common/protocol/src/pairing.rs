use std::fmt;
use std::str::FromStr;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::text::visible;
use crate::{Error, Result, args};

const CODE_PREFIX: &str = "adom1_";

/// The lasting identity of a relay or a desktop.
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
        hex::FromHex::from_hex(text).map(Self)
    }
}

/// An `authToken`: the secret that admits a new desktop, and the key that the relay must prove.
#[derive(Clone, PartialEq, Eq)]
pub struct JoinToken {
    pub relay: PublicKey,
    pub secret: [u8; 16],
}

impl fmt::Display for JoinToken {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&URL_SAFE_NO_PAD.encode([&self.relay.0[..], &self.secret].concat()))
    }
}

impl FromStr for JoinToken {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let bytes = URL_SAFE_NO_PAD.decode(text.trim()).unwrap_or_default();
        let parts = bytes
            .split_first_chunk()
            .and_then(|(key, secret)| Some((*key, secret.try_into().ok()?)));
        parts.map(|(key, secret)| Self { relay: PublicKey(key), secret }).ok_or_else(|| {
            Error::invalid("That authToken is not a join token.")
                .hint("Run `adom-desktop setup_desktop` on the agent's machine and use what it prints.")
        })
    }
}

/// What a desktop needs to reach a relay.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ServerConfig {
    pub name: String,
    pub url: String,
    pub auth_token: String,
}

impl ServerConfig {
    /// The same facts as one word that survives a chat window and any shell.
    pub fn pairing_code(&self) -> String {
        let json = serde_json::to_vec(self).unwrap_or_default();
        format!("{CODE_PREFIX}{}", URL_SAFE_NO_PAD.encode(json))
    }
}

impl FromStr for ServerConfig {
    type Err = Error;

    /// Takes a pairing code, even one wrapped over lines, or the JSON.
    fn from_str(text: &str) -> Result<Self> {
        let word: String = text.split_whitespace().collect();
        let config: Self = match word.trim_matches(['"', '\'', '`', '\u{feff}']).strip_prefix(CODE_PREFIX) {
            Some(code) => {
                let json = URL_SAFE_NO_PAD.decode(code).unwrap_or_default();
                serde_json::from_slice(&json)
                    .map_err(|_| Error::invalid("That pairing code is cut short or mistyped."))?
            }
            None => args::parse_json(text).map_err(|error| {
                error.hint(format!(
                    "Give a pairing code, which starts with {CODE_PREFIX}, or the server_config JSON."
                ))
            })?,
        };
        config.auth_token.parse::<JoinToken>()?;
        Ok(config)
    }
}

/// Names of desktops and relays are shown in prompts and used as folder names.
pub fn check_name(name: &str) -> Result<()> {
    let usable = (1..=64).contains(&name.chars().count())
        && name == name.trim()
        && name == visible(name)
        && !name.starts_with('.')
        && !name.contains(['/', '\\', ':'])
        && !["all", "local"].contains(&name.to_lowercase().as_str());
    if usable {
        return Ok(());
    }
    Err(Error::invalid(format!("{:?} cannot be a name.", crate::text::clipped(name, 80))).hint(
        "Use 1 to 64 visible characters, with no slash, colon or leading dot. `all` and `local` are taken.",
    ))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn a_code_round_trips_even_when_wrapped(name: String, url: String, key: [u8; 32], secret: [u8; 16], cut in 0..60usize) {
            let token = JoinToken { relay: PublicKey(key), secret };
            let config = ServerConfig { name, url, auth_token: token.to_string() };
            let mut code = config.pairing_code();
            prop_assert!(code[..code.len() - 1 - cut].parse::<ServerConfig>().is_err());
            code.insert_str(cut, "\r\n  ");
            prop_assert_eq!(&code.parse::<ServerConfig>().unwrap(), &config);
            prop_assert_eq!(&serde_json::to_string(&config).unwrap().parse::<ServerConfig>().unwrap(), &config);
            prop_assert!(config.auth_token.parse::<JoinToken>().unwrap() == token);
        }
    }

    #[test]
    fn names_that_could_mislead_are_refused() {
        for name in ["", "ALL", "local", "..", "a/b", "a\u{202e}b", " a"] {
            assert!(check_name(name).is_err(), "{name:?}");
        }
        check_name("Büro Mac.local").unwrap();
    }
}
