//! Decoding the JSON and the Base64 that a browser sends.

use std::borrow::Cow;
use std::sync::LazyLock;

use adom_bridge_sdk::{Code, Error, Result};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use regex::{Captures, Regex};
use serde::de::DeserializeOwned;

/// Finds a JSON escape that is half of a surrogate pair, as the group `lone`. Escaped backslashes
/// and whole pairs are matched too, so that no part of them is mistaken for such a half.
static ESCAPES: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let pattern = r"(?ix)
          \\\\                          # an escaped backslash, which starts no other escape
        | \\ud[89ab]..\\ud[c-f]..       # a whole pair
        | (?<lone>\\ud[89a-f]..)        # half of a pair
    ";
    Regex::new(pattern).ok()
});

/// Parses a browser's JSON.
///
/// A page's strings can hold half of a surrogate pair, which is not Unicode. Each such half
/// becomes the replacement character.
pub fn parse_json<T: DeserializeOwned>(json: &str) -> Result<T> {
    let parsed = match serde_json::from_str(json) {
        Err(error) if error.is_syntax() => serde_json::from_str(&replace_lone_surrogates(json)),
        parsed => parsed,
    };
    parsed.map_err(|cause| {
        Error::new(Code::PROTOCOL, format!("The browser's answer cannot be read: {cause}."))
    })
}

fn replace_lone_surrogates(json: &str) -> Cow<'_, str> {
    let Some(escapes) = &*ESCAPES else {
        return Cow::Borrowed(json);
    };
    escapes.replace_all(json, |escape: &Captures<'_>| match escape.name("lone") {
        Some(_) => char::REPLACEMENT_CHARACTER.to_string(),
        None => escape[0].to_owned(),
    })
}

/// Decodes binary data, such as a screenshot, which the protocol carries as Base64.
pub fn decode_base64(data: &str) -> Result<Vec<u8>> {
    let decoded = BASE64_STANDARD.decode(data);
    decoded.map_err(|cause| Error::new(Code::PROTOCOL, cause.to_string()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn half_a_surrogate_pair_costs_one_character() {
        // The text has half a pair, a whole pair, and an escaped backslash followed by plain
        // letters.
        let text: String = parse_json(r#""a\ud83d \ud83d\ude00 \\ud83d""#).unwrap();
        assert_eq!(text, "a\u{fffd} 😀 \\ud83d");
    }
}
