//! Masking the credentials in addresses, wherever in a text those stand.
//!
//! An address's *user part* is what comes before its `@`, as in `https://ada:secret@example.com`.

use std::ops::Range;
use std::sync::LazyLock;

use adom_protocol::secret::MASK;
use regex::Regex;
use serde_json::Value;
use url::form_urlencoded;

/// The schemes in which even a user part with no password is a secret, since it may be a token.
const WEB_SCHEMES: [&str; 4] = ["http", "https", "ws", "wss"];
/// The schemes that have no `//`, and so look like a user's name.
const OPAQUE_SCHEMES: [&str; 3] = ["mailto", "data", "about"];
/// The endings of the names of the query parameters that hold a password.
const PASSWORD_NAMES: [&str; 7] =
    ["password", "passwd", "pwd", "passphrase", "passcode", "_pw", "-pw"];
/// The names of passwords that are too short to be looked for as endings.
const SHORT_PASSWORD_NAMES: [&str; 2] = ["pass", "pw"];
/// What follows a password's name in the name of the field that repeats it.
const REPEAT_ENDINGS: [&str; 2] = ["confirmation", "confirm"];
/// The endings of the names of the query parameters that hold another kind of credential.
const TOKEN_NAMES: [&str; 6] = ["token", "secret", "signature", "apikey", "api_key", "api-key"];
/// Names that are too short to be looked for as endings.
const SHORT_TOKEN_NAMES: [&str; 3] = ["key", "sig", "auth"];

static USER_PART: LazyLock<Regex> = LazyLock::new(|| compile(r#"://([^\x00- /?#"\\<>]+)@"#));
/// A parameter up to its value. The value is left out, since it may be an address with parameters.
static PARAMETER: LazyLock<Regex> =
    LazyLock::new(|| compile(r"[?&#](?:amp;)?([0-9A-Za-z_.%\[\]-]+)="));
static VALUE_END: LazyLock<Regex> = LazyLock::new(|| compile(r#"[\x00- &#"'\\<>]"#));
/// The same two, for an address that has been percent-encoded to be the value of a parameter.
static ENCODED_PARAMETER: LazyLock<Regex> = LazyLock::new(|| {
    compile(r"%(?:25)?(?:3[Ff]|26|23)((?:[0-9A-Za-z_.-]|%(?:25)?5[BbDd])+)%(?:25)?3[Dd]")
});
static ENCODED_VALUE_END: LazyLock<Regex> = LazyLock::new(|| compile(r#"[\x00- &#"'\\<>]|%26"#));

/// Who is going to read a text, which decides how much of it is masked.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reader {
    /// The journal keeps no credential.
    Journal,
    /// A caller sees no password. It does see tokens, because it cannot follow a link without them.
    Caller,
}

#[allow(clippy::expect_used, reason = "the patterns are constants, and the tests use each")]
fn compile(pattern: &str) -> Regex {
    Regex::new(pattern).expect("a constant pattern is valid")
}

/// Returns `text` with the credentials in its addresses masked.
pub fn conceal(text: &str, reader: Reader) -> String {
    let mut masked = mask(text, user_parts(text));
    for (start, end) in [(&PARAMETER, &VALUE_END), (&ENCODED_PARAMETER, &ENCODED_VALUE_END)] {
        let values = secret_values(&masked, start, end, reader);
        masked = mask(&masked, values);
    }
    masked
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

/// Finds the values of secret parameters. Each follows a match of `start`, and runs up to `end`.
fn secret_values(text: &str, start: &Regex, end: &Regex, reader: Reader) -> Vec<Range<usize>> {
    let mut places: Vec<Range<usize>> = Vec::new();
    for found in start.captures_iter(text) {
        let Some(whole) = found.get(0) else { continue };
        let Some(name) = found.get(1) else { continue };
        let is_in_last_value = places.last().is_some_and(|last| whole.start() < last.end);
        if is_in_last_value || !is_secret_parameter(name.as_str(), reader) {
            continue;
        }
        let value_end = end.find_at(text, whole.end()).map_or(text.len(), |end| end.start());
        if value_end > whole.end() {
            places.push(whole.end()..value_end);
        }
    }
    places
}

/// Judges a parameter by each part of its name, which may be like `user[password]`.
fn is_secret_parameter(encoded_name: &str, reader: Reader) -> bool {
    // The name of a parameter of an address within an address has been encoded twice.
    let name = decoded(&decoded(encoded_name)).to_ascii_lowercase();
    name.split(['[', ']', '.'])
        .any(|part| names_password(part) || (reader == Reader::Journal && names_token(part)))
}

fn decoded(name: &str) -> String {
    let first_pair = form_urlencoded::parse(name.as_bytes()).next();
    first_pair.map(|(name, _value)| name.into_owned()).unwrap_or_default()
}

/// Says whether a name, in lower case, is one that a password goes by.
pub(super) fn names_password(name: &str) -> bool {
    let unrepeated = REPEAT_ENDINGS.iter().find_map(|ending| name.strip_suffix(ending));
    let stem = unrepeated
        .unwrap_or(name)
        .trim_end_matches(|last: char| last.is_ascii_digit() || last == '_' || last == '-');
    SHORT_PASSWORD_NAMES.contains(&stem)
        || PASSWORD_NAMES.iter().any(|ending| stem.ends_with(ending))
}

/// Says whether a name, in lower case, is one that a token or a key goes by.
pub(super) fn names_token(name: &str) -> bool {
    SHORT_TOKEN_NAMES.contains(&name) || TOKEN_NAMES.iter().any(|ending| name.ends_with(ending))
}

/// Replaces these places of `text`, which must be in order.
fn mask(text: &str, places: Vec<Range<usize>>) -> String {
    let mut masked = String::with_capacity(text.len());
    let mut copied_until = 0;
    for place in places {
        masked.push_str(&text[copied_until..place.start]);
        masked.push_str(MASK);
        copied_until = place.end;
    }
    masked.push_str(&text[copied_until..]);
    masked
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
            ("?pw=x&amp;password2=x&b=1", "?pw=•••&amp;password2=•••&b=1"),
            ("?user[password]=x&user[name]=a", "?user[password]=•••&user[name]=a"),
            ("?user%5Bpassword_confirmation%5d=x", "?user%5Bpassword_confirmation%5d=•••"),
            ("?next=/a?token=x?pw=y&b=1", "?next=/a?token=•••&b=1"),
            ("?next=%2Fa%3Ftoken%3Dx%26b%3D1", "?next=%2Fa%3Ftoken%3D•••%26b%3D1"),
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
    fn a_caller_sees_tokens_but_no_password() {
        assert_eq!(conceal("/?token=a&pwd=b", Reader::Caller), "/?token=a&pwd=•••");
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
