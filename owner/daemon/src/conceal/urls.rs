//! Masking the credentials in addresses, wherever in a text those stand.
//!
//! An address's *user part* is what comes before its `@`, as in `https://ada:secret@example.com`.

use std::ops::Range;
use std::sync::LazyLock;

use adom_protocol::secret::MASK;
use regex::Regex;
use serde_json::Value;

/// The schemes in which even a user part with no password is a secret, since it may be a token.
const WEB_SCHEMES: [&str; 4] = ["http", "https", "ws", "wss"];
/// The schemes that have no `//`, and so look like a user's name.
const OPAQUE_SCHEMES: [&str; 3] = ["mailto", "data", "about"];
/// The endings of the names of the query parameters that hold a password.
const PASSWORD_NAMES: [&str; 4] = ["password", "passwd", "pwd", "passphrase"];
/// The endings of the names of the query parameters that hold another kind of credential.
const TOKEN_NAMES: [&str; 6] = ["token", "secret", "signature", "apikey", "api_key", "api-key"];
/// Names that are too short to be looked for as endings.
const SHORT_TOKEN_NAMES: [&str; 3] = ["key", "sig", "auth"];

static USER_PART: LazyLock<Regex> = LazyLock::new(|| compile(r#"://([^\x00- /?#"\\<>]+)@"#));
static PARAMETER: LazyLock<Regex> =
    LazyLock::new(|| compile(r#"[?&#]([0-9A-Za-z_.-]+)=([^\x00- &#"'\\<>]+)"#));

/// Who is going to read a text, which decides how much of it is masked.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reader {
    /// The journal keeps no credential.
    Journal,
    /// A caller sees no password. It does see tokens, because it cannot follow a link without them.
    Caller,
    /// The owner must see all that could run. So a prompt masks a credential only if it has no
    /// character that means something to a shell.
    Prompt,
}

#[allow(clippy::expect_used, reason = "the patterns are constants, and the tests use each")]
fn compile(pattern: &str) -> Regex {
    Regex::new(pattern).expect("a constant pattern is valid")
}

/// Returns `text` with the credentials in its addresses masked.
pub fn conceal(text: &str, reader: Reader) -> String {
    let without_user_parts = mask(text, user_parts(text), reader);
    let parameters = secret_parameters(&without_user_parts, reader);
    mask(&without_user_parts, parameters, reader)
}

/// Does what [`conceal`] does, to every string inside `value`.
pub fn conceal_within(value: &mut Value, reader: Reader) {
    match value {
        Value::String(text) => *text = conceal(text, reader),
        Value::Array(items) => {
            for item in items {
                conceal_within(item, reader);
            }
        }
        Value::Object(fields) => {
            for field in fields.values_mut() {
                conceal_within(field, reader);
            }
        }
        Value::Null | Value::Bool(_) | Value::Number(_) => {}
    }
}

/// Returns the password of a text that is meant as one address, as a person might type it. It may
/// lack its scheme, and its password may have characters that should have been escaped.
pub fn password_as_typed(address: &str) -> Option<&str> {
    let after_scheme = address.split_once("://").map_or(address, |(_scheme, rest)| rest);
    let (user_part, _host) = after_scheme.split_once('@')?;
    let (user, password) = user_part.split_once(':')?;
    if user.contains(['/', '?', '#', '[']) || OPAQUE_SCHEMES.contains(&user) {
        return None;
    }
    // In `localhost:3000/@ada`, the colon comes before a port.
    let is_port = password
        .split_once(['/', '?', '#'])
        .is_some_and(|(start, _path)| start.parse::<u16>().is_ok());
    if is_port || password.is_empty() {
        None
    } else {
        Some(password)
    }
}

fn user_parts(text: &str) -> Vec<Range<usize>> {
    let mut places = Vec::new();
    if !text.contains("://") {
        return places;
    }
    for found in USER_PART.captures_iter(text) {
        let Some(user_part) = found.get(1) else { continue };
        let before = &text[..user_part.start() - "://".len()];
        let scheme = before.rsplit(|letter: char| !letter.is_ascii_alphabetic()).next();
        let scheme = scheme.unwrap_or_default().to_ascii_lowercase();
        if user_part.as_str().contains(':') || WEB_SCHEMES.contains(&scheme.as_str()) {
            places.push(user_part.range());
        }
    }
    places
}

fn secret_parameters(text: &str, reader: Reader) -> Vec<Range<usize>> {
    let mut places = Vec::new();
    if !text.contains('=') || !text.contains(['?', '#']) {
        return places;
    }
    for found in PARAMETER.captures_iter(text) {
        let Some(name) = found.get(1) else { continue };
        let Some(value) = found.get(2) else { continue };
        let name = name.as_str().to_ascii_lowercase();
        let is_masked_token = reader != Reader::Caller && names_token(&name);
        if names_password(&name) || is_masked_token {
            places.push(value.range());
        }
    }
    places
}

/// Says whether a name, in lower case, is one that a password goes by.
pub(super) fn names_password(name: &str) -> bool {
    name == "pass" || PASSWORD_NAMES.iter().any(|ending| name.ends_with(ending))
}

/// Says whether a name, in lower case, is one that a token or a key goes by.
pub(super) fn names_token(name: &str) -> bool {
    SHORT_TOKEN_NAMES.contains(&name) || TOKEN_NAMES.iter().any(|ending| name.ends_with(ending))
}

/// Replaces these places of `text`, which must be in order.
fn mask(text: &str, places: Vec<Range<usize>>, reader: Reader) -> String {
    let mut masked = String::with_capacity(text.len());
    let mut copied_until = 0;
    for place in places {
        if reader == Reader::Prompt && !is_inert(&text[place.clone()]) {
            continue;
        }
        masked.push_str(&text[copied_until..place.start]);
        masked.push_str(MASK);
        copied_until = place.end;
    }
    masked.push_str(&text[copied_until..]);
    masked
}

fn is_inert(text: &str) -> bool {
    text.chars()
        .all(|character| character.is_ascii_alphanumeric() || ":._-+=%@".contains(character))
}

#[cfg(test)]
mod tests {
    use proptest::proptest;

    use super::*;

    #[test]
    fn the_journal_gets_no_credential_of_any_address() {
        for (text, expected) in [
            ("git clone https://ada:p@ss@host/a.git", "git clone https://•••@host/a.git"),
            ("HTTPS://ghp_abc@host", "HTTPS://•••@host"),
            (r#"url: "postgres://u:é@db""#, r#"url: "postgres://•••@db""#),
            ("h/?a=1&Password=x&access_token=y#b", "h/?a=1&Password=•••&access_token=•••#b"),
        ] {
            assert_eq!(conceal(text, Reader::Journal), expected);
        }
    }

    #[test]
    fn an_address_with_no_credential_is_left_alone() {
        for text in ["ssh://git@host/a", "https://host/@ada", "https://host?to=a@b", "?monkey=1"] {
            assert_eq!(conceal(text, Reader::Journal), text);
        }
    }

    #[test]
    fn a_caller_sees_tokens_and_the_owner_sees_whatever_could_run() {
        assert_eq!(conceal("/?token=a&pwd=b", Reader::Caller), "/?token=a&pwd=•••");
        assert_eq!(conceal("curl http://a:b@c", Reader::Prompt), "curl http://•••@c");
        let disguised = "curl http://a:$(reboot)@c?token=x;reboot";
        assert_eq!(conceal(disguised, Reader::Prompt), disguised);
    }

    #[test]
    fn a_password_is_found_in_an_address_as_people_type_it() {
        assert_eq!(password_as_typed("ada:secret@example.com"), Some("secret"));
        assert_eq!(password_as_typed("https://ada:a#b/c@example.com"), Some("a#b/c"));
        for address in ["localhost:3000/@ada", "mailto:ada@example.com", "https://a/b:c@d"] {
            assert_eq!(password_as_typed(address), None, "{address}");
        }
    }

    proptest! {
        #[test]
        fn masking_twice_is_masking_once(text in "(http://|[a:@/?&é ]|pwd=){0,20}") {
            let once = conceal(&text, Reader::Journal);
            assert_eq!(conceal(&once, Reader::Journal), once);
        }
    }
}
