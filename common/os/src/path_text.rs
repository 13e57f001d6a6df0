//! Paths as text, including names that are not Unicode.
//!
//! On Linux a name is any bytes, while replies, transfers and the journal are JSON. So each byte
//! that is not part of a character is written as U+FFFD and two hexadecimal digits: the Latin-1
//! `café` becomes `caf�E9`. That text leads back to the same file. macOS and Windows cannot store
//! such bytes, and use the text itself as the name.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Deserializer, Serializer};

/// The character that starts an escape.
const ESCAPE: &str = "\u{fffd}";
/// How many hexadecimal digits follow [`ESCAPE`].
const ESCAPE_DIGITS: usize = 2;
const NAMES_ARE_BYTES: bool = cfg!(target_os = "linux");

/// Spells a name or a path so that [`to_path`] gives it back.
pub fn to_text(path: impl AsRef<OsStr>) -> String {
    let path = path.as_ref();
    if !NAMES_ARE_BYTES {
        return path.to_string_lossy().into_owned();
    }

    let mut text = String::with_capacity(path.len());
    for chunk in path.as_encoded_bytes().utf8_chunks() {
        push_unicode(&mut text, chunk.valid());
        push_escaped(&mut text, chunk.invalid());
    }
    text
}

/// Returns the path that [`to_text`] spelt as `text`.
///
/// An escape never stands for ASCII, so it cannot add a `/` or a `..` to the path.
pub fn to_path(text: &str) -> PathBuf {
    if !NAMES_ARE_BYTES {
        return text.into();
    }

    let mut bytes = Vec::with_capacity(text.len());
    let mut rest = text;
    while let Some((before, after)) = rest.split_once(ESCAPE) {
        bytes.extend(before.as_bytes());
        if let Some(byte) = escaped_byte(after) {
            bytes.push(byte);
            rest = &after[ESCAPE_DIGITS..];
        } else {
            bytes.extend(ESCAPE.as_bytes());
            rest = after;
        }
    }
    bytes.extend(rest.as_bytes());
    path_from_bytes(bytes)
}

/// Writes a path field as text. Use it as `#[serde(with = "adom_os::path_text")]`.
pub fn serialize<S: Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&to_text(path))
}

/// Reads a field that [`serialize`] wrote.
pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<PathBuf, D::Error> {
    let text = String::deserialize(deserializer)?;
    Ok(to_path(&text))
}

/// Appends a part of a name that is valid Unicode.
fn push_unicode(text: &mut String, mut unicode: &str) {
    while let Some((before, after)) = unicode.split_once(ESCAPE) {
        text.push_str(before);
        if escaped_byte(after).is_some() {
            // The name itself holds a U+FFFD and two digits, which would be mistaken for an escape.
            // So the bytes of that U+FFFD are escaped.
            push_escaped(text, ESCAPE.as_bytes());
        } else {
            text.push_str(ESCAPE);
        }
        unicode = after;
    }
    text.push_str(unicode);
}

fn push_escaped(text: &mut String, bytes: &[u8]) {
    for byte in bytes {
        text.push_str(&format!("{ESCAPE}{byte:02X}"));
    }
}

/// Reads the byte that the text after a U+FFFD stands for, if it is an escape at all.
fn escaped_byte(after_escape: &str) -> Option<u8> {
    let digits = after_escape.get(..ESCAPE_DIGITS)?;
    let is_upper_case_hex = digits.bytes().all(|digit| matches!(digit, b'0'..=b'9' | b'A'..=b'F'));
    if !is_upper_case_hex {
        return None;
    }
    let byte = u8::from_str_radix(digits, 16).ok()?;
    if byte.is_ascii() { None } else { Some(byte) }
}

#[cfg(unix)]
fn path_from_bytes(bytes: Vec<u8>) -> PathBuf {
    use std::os::unix::ffi::OsStringExt;

    std::ffi::OsString::from_vec(bytes).into()
}

#[cfg(windows)]
fn path_from_bytes(bytes: Vec<u8>) -> PathBuf {
    String::from_utf8_lossy(&bytes).into_owned().into()
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use std::os::unix::ffi::OsStrExt;

    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// Stray bytes, U+FFFD and its parts, and what looks like an escape's digits.
    const AWKWARD_PIECES: &[&[u8]] =
        &[b"\xe9", b"\xef", b"\xbf\xbd", b"\xef\xbf\xbd", b"E", b"9", "é".as_bytes()];

    #[test]
    fn only_what_is_not_unicode_is_escaped() {
        assert_eq!(to_text(OsStr::from_bytes(b"caf\xe9.txt")), "caf\u{fffd}E9.txt");
        assert_eq!(to_text("Büro/\u{fffd}.txt"), "Büro/\u{fffd}.txt");
        // 2F is the ASCII code of `/`, so it is no escape.
        assert_eq!(to_path("a\u{fffd}2Fb"), Path::new("a\u{fffd}2Fb"));
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(14),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn every_name_comes_back_from_its_text(
            pieces in prop::collection::vec(prop::sample::select(AWKWARD_PIECES), 0..8),
        ) {
            let bytes = pieces.concat();
            let name = OsStr::from_bytes(&bytes);
            prop_assert_eq!(to_path(&to_text(name)).into_os_string(), name);
        }
    }
}
