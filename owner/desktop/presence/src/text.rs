//! Makes any text safe to hand to the system.

/// Returns the text with no control characters other than line feeds, and with an ellipsis in place
/// of whatever exceeds `max_characters`.
///
/// D-Bus and XML refuse some control characters. Other line separators become line feeds, because
/// the text shaper needs every paragraph on a line of its own.
pub fn plain(text: &str, max_characters: usize) -> String {
    let mut characters = text.chars().filter_map(replacement);
    let mut kept: String = characters.by_ref().take(max_characters).collect();
    let was_cut = characters.next().is_some();
    if was_cut {
        kept.push('…');
    }
    kept
}

/// Returns what [`plain`] does, with spaces in place of the line feeds.
pub fn one_line(text: &str, max_characters: usize) -> String {
    plain(text, max_characters).replace('\n', " ")
}

/// Returns the character to show for this one, or `None` to leave it out.
fn replacement(character: char) -> Option<char> {
    match character {
        // These are the line feed, and Unicode's other line and paragraph separators.
        '\n' | '\u{85}' | '\u{2028}' | '\u{2029}' => Some('\n'),
        // U+FFFE and U+FFFF are not characters, and XML forbids them.
        '\r' | '\u{fffe}' | '\u{ffff}' => None,
        control if control.is_control() => Some(' '),
        other => Some(other),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn control_characters_are_replaced_and_a_cut_is_marked() {
        assert_eq!(plain("a\0b\r\nc\u{2029}d", 9), "a b\nc\nd");
        assert_eq!(one_line("é\nééé", 3), "é é…");
    }
}
