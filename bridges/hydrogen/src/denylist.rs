//! The endpoints that destroy the owner's workspace, in any spelling that a server might accept.

use percent_encoding::percent_decode_str;

const DENIED_PATHS: [&str; 6] = [
    "/wsl/unregister",
    "/setup/virgin-reset",
    "/container/destroy",
    "/container/reset",
    "/workspace/reset",
    "/workspace/destroy",
];

/// Returns the denied path that a request for `target` would reach or pass through.
pub fn find_match(target: &str) -> Option<&'static str> {
    let path = fully_decoded(before_any(target, &['?', '#'])).to_lowercase();

    // The path is checked after each segment, since servers differ on whether `..` undoes one.
    let mut resolved = Vec::new();
    for segment in path.split(['/', '\\']) {
        // A server may end a segment at any of these characters. A `?` or `#` that is still here
        // was percent-encoded.
        match before_any(segment, &[';', '?', '#', '\0']).trim() {
            "" | "." => {}
            ".." => {
                resolved.pop();
            }
            name => resolved.push(name),
        }
        // Every denied path has two segments, and is refused under any prefix. So only the last two
        // segments are compared.
        let Some([parent, name]) = resolved.last_chunk() else { continue };
        let ending = format!("/{parent}/{name}");
        if let Some(denied) = DENIED_PATHS.into_iter().find(|denied| *denied == ending) {
            return Some(denied);
        }
    }
    None
}

/// Returns the part of `text` before the first of these separators.
fn before_any<'a>(text: &'a str, separators: &[char]) -> &'a str {
    text.split(separators).next().unwrap_or(text)
}

/// Undoes percent-encoding, however many times it was applied.
fn fully_decoded(path: &str) -> String {
    let decoded = percent_decode_str(path).decode_utf8_lossy();
    if decoded == path {
        path.to_owned()
    } else {
        fully_decoded(&decoded)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::select;
    use proptest::test_runner::RngSeed;

    use super::*;

    const SEPARATORS: &[&str] = &["/", "//", "/./", "/x/../", "\\", "%2F", ";a=b/"];
    const ENDINGS: &[&str] = &["", "/", "?a=/b", "#x", "%20", "/now", "/.."];
    const SPELLINGS: &[Spelling] =
        &[Spelling::UpperCase, Spelling::Encoded, Spelling::EncodedTwice, Spelling::Plain];

    /// A way to write one letter of a path.
    #[derive(Clone, Copy, Debug)]
    enum Spelling {
        UpperCase,
        Encoded,
        EncodedTwice,
        Plain,
    }

    fn spell(letter: char, spelling: Spelling) -> String {
        match spelling {
            Spelling::UpperCase => letter.to_uppercase().to_string(),
            Spelling::Encoded => format!("%{:02x}", letter as u8),
            Spelling::EncodedTwice => format!("%25{:02X}", letter as u8),
            Spelling::Plain => letter.to_string(),
        }
    }

    #[test]
    fn neighbours_and_queries_pass() {
        for path in
            ["/workspace/health", "/workspace/resets", "/health?from=/workspace/reset", "/", "/%"]
        {
            assert_eq!(find_match(path), None, "{path}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1),
            ..ProptestConfig::default()
        })]

        #[test]
        fn no_spelling_passes(
            denied in select(&DENIED_PATHS[..]),
            separator in select(SEPARATORS),
            // There is one for each character of the longest denied path, and one to spare.
            spellings in prop::collection::vec(select(SPELLINGS), 20),
            ending in select(ENDINGS),
        ) {
            let mut path = String::new();
            for (index, character) in denied.chars().enumerate() {
                if character == '/' {
                    path += separator;
                } else {
                    path += &spell(character, spellings[index]);
                }
            }
            path += ending;

            prop_assert_eq!(find_match(&path), Some(denied));
        }
    }
}
