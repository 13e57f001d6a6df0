//! Text that one party wrote and another will read.

use unicode_general_category::{GeneralCategory, get_general_category};

/// Spells out the characters that could hide or reorder text on a screen, line breaks included.
pub fn visible(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        match get_general_category(character) {
            GeneralCategory::Control
            | GeneralCategory::Format
            | GeneralCategory::LineSeparator
            | GeneralCategory::ParagraphSeparator => shown.extend(character.escape_default()),
            _ => shown.push(character),
        }
    }
    shown
}

/// [`visible`], but line feeds and tabs keep their effect.
pub fn visible_lines(text: &str) -> String {
    let line = |line: &str| line.split('\t').map(visible).collect::<Vec<_>>().join("\t");
    text.split('\n').map(line).collect::<Vec<_>>().join("\n")
}

/// At most `max_bytes` of `text`, with an ellipsis where it was cut.
pub fn clipped(text: &str, max_bytes: usize) -> String {
    if text.len() <= max_bytes {
        return text.to_owned();
    }
    format!("{}…", &text[..text.floor_char_boundary(max_bytes)])
}

/// The candidates that `word` may have been meant as, best first.
pub fn nearest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Vec<&'a str> {
    let plain = |text: &str| clipped(text, 100).to_lowercase().replace(['_', '-'], "");
    let word = plain(word);
    let score = |candidate: &str| {
        let candidate = plain(candidate);
        let spelling = strsim::normalized_damerau_levenshtein(&word, &candidate);
        let is_part = word.len().min(candidate.len()) >= 3
            && (candidate.contains(&word) || word.contains(&candidate));
        let mut letters = candidate.chars();
        let is_abbreviation =
            word.len() >= 3 && word.chars().all(|letter| letters.any(|each| each == letter));
        spelling
            + if is_part {
                0.5
            } else if is_abbreviation {
                0.2
            } else {
                0.0
            }
    };
    let mut scored: Vec<_> = candidates
        .into_iter()
        .map(|name| (score(name), name))
        .filter(|(score, _)| *score >= 0.55)
        .collect();
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    scored.into_iter().take(3).map(|(_, name)| name).collect()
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
