//! Handling text that one party wrote and another will read.

use unicode_general_category::{GeneralCategory, get_general_category};

const MAX_SUGGESTIONS: usize = 3;
/// A candidate that is less similar than this is not suggested. Equal spellings score 1 or more.
const MIN_SIMILARITY: f64 = 0.55;
/// A shorter word is found inside too many others to count as a part or an abbreviation.
const MIN_PART_BYTES: usize = 3;
/// This is added to the similarity of two words if one contains the other.
const PART_BONUS: f64 = 0.5;
const ABBREVIATION_BONUS: f64 = 0.2;
const MAX_COMPARED_BYTES: usize = 100;

/// Spells out the characters that could hide or reorder text on a screen, line breaks included.
pub fn visible(text: &str) -> String {
    let none_allowed = [];
    escape_hidden(text, &none_allowed)
}

/// Does what [`visible`] does, but lets line feeds and tabs keep their effect.
pub fn visible_lines(text: &str) -> String {
    escape_hidden(text, &['\n', '\t'])
}

fn escape_hidden(text: &str, allowed: &[char]) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        if is_hidden(character) && !allowed.contains(&character) {
            shown.extend(character.escape_default());
        } else {
            shown.push(character);
        }
    }
    shown
}

fn is_hidden(character: char) -> bool {
    matches!(
        get_general_category(character),
        GeneralCategory::Control
            | GeneralCategory::Format
            | GeneralCategory::LineSeparator
            | GeneralCategory::ParagraphSeparator
    )
}

/// Returns at most `max_bytes` of `text`, with an ellipsis added where it was cut.
pub fn clipped(text: &str, max_bytes: usize) -> String {
    if text.len() <= max_bytes {
        return text.to_owned();
    }
    let end = text.floor_char_boundary(max_bytes);
    format!("{}…", &text[..end])
}

/// Says whether `text` is 1 to 64 ASCII letters, digits, dashes or underscores.
pub(crate) fn is_slug(text: &str) -> bool {
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'-' || byte == b'_';
    (1..=64).contains(&text.len()) && text.bytes().all(is_allowed)
}

/// Returns the few candidates that a misspelt `word` may have been meant as, best first.
pub fn nearest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Vec<&'a str> {
    let word = normalized(word);
    let mut scored = Vec::new();
    for candidate in candidates {
        let score = similarity(&word, &normalized(candidate));
        if score >= MIN_SIMILARITY {
            scored.push((score, candidate));
        }
    }
    scored.sort_by(|(left, _), (right, _)| right.total_cmp(left));
    scored.truncate(MAX_SUGGESTIONS);
    scored.into_iter().map(|(_, candidate)| candidate).collect()
}

/// Removes what differs between `timeout_seconds` and `timeoutSeconds`.
fn normalized(name: &str) -> String {
    clipped(name, MAX_COMPARED_BYTES)
        .to_lowercase()
        .replace(['_', '-'], "")
}

/// Scores the spelling from 0 to 1, and adds a bonus for a part or an abbreviation.
fn similarity(word: &str, candidate: &str) -> f64 {
    let spelling = strsim::normalized_damerau_levenshtein(word, candidate);
    if is_part_of(word, candidate) || is_part_of(candidate, word) {
        spelling + PART_BONUS
    } else if abbreviates(word, candidate) {
        spelling + ABBREVIATION_BONUS
    } else {
        spelling
    }
}

fn is_part_of(part: &str, whole: &str) -> bool {
    part.len() >= MIN_PART_BYTES && whole.contains(part)
}

/// Says whether the letters of `short` occur in `long` in the same order, as `cmd` in `command`.
fn abbreviates(short: &str, long: &str) -> bool {
    if short.len() < MIN_PART_BYTES {
        return false;
    }
    let mut rest = long;
    for letter in short.chars() {
        let Some((_, after)) = rest.split_once(letter) else { return false };
        rest = after;
    }
    true
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hidden_characters_are_spelt_out() {
        assert_eq!(visible("a\u{202e}b\x1b[2K\r\né"), "a\\u{202e}b\\u{1b}[2K\\r\\né");
        assert_eq!(visible_lines("a\tb\r\nc\u{2028}"), "a\tb\\r\nc\\u{2028}");
    }

    #[test]
    fn clipping_keeps_characters_whole() {
        // `é` takes two bytes.
        assert_eq!(clipped("aéb", 2), "a…");
        assert_eq!(clipped("aéb", 4), "aéb");
    }

    #[test]
    fn near_words_are_found_and_far_ones_are_not() {
        let names =
            ["command", "cwd", "timeoutSeconds", "desktop_screenshot_screen", "desktop_click"];
        for (word, meant) in [
            ("comand", "command"),
            ("cmd", "command"),
            ("timeout_seconds", "timeoutSeconds"),
            ("screenshot", "desktop_screenshot_screen"),
            ("desktop_screenshot", "desktop_screenshot_screen"),
        ] {
            assert!(nearest(word, names).contains(&meant), "{word}");
        }
        assert!(nearest("banana", names).is_empty());
    }
}
