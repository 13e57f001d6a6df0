//! Helpers for the tests of text handling.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::Charset;

/// Returns the charset that has this label.
pub fn charset(label: &str) -> Charset {
    Charset::try_from(label.to_owned()).unwrap()
}

/// Returns the settings for a property test that tries the same cases in every run.
pub fn seeded(seed: u64) -> Config {
    Config {
        rng_seed: RngSeed::Fixed(seed),
        failure_persistence: None,
        ..Config::default()
    }
}

/// Generates a charset, and text in which some characters have bytes that look like others.
/// For example, `Ċ` in UTF-16 has a line feed's byte, and `表` in Shift-JIS has a backslash's.
pub fn charset_and_text() -> impl Strategy<Value = (Charset, String)> {
    let texts = |label, regex: &'static str| (Just(charset(label)), regex);
    prop_oneof![
        texts("utf-8", "[a\\\\é中😀\r\n]{0,40}"),
        // U+0A0A and U+0A00 also have a line feed's byte, which is 0x0A.
        texts("utf-16le", "[aĊ\u{a0a}\u{a00}中😀\r\n]{0,40}"),
        texts("utf-16be", "[aĊ\u{a0a}\u{a00}中😀\r\n]{0,40}"),
        texts("windows-1252", "[a±µ€é\r\n]{0,40}"),
        texts("shift_jis", "[a\\\\表示ソｱ\r\n]{0,40}"),
        texts("gb18030", "[a1中é😀\r\n]{0,40}"),
        texts("big5", "[a\\\\功許\r\n]{0,40}"),
        texts("euc-jp", "[a表示ｱ\r\n]{0,40}"),
    ]
}
