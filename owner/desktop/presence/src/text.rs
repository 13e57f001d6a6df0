//! Makes any text safe to hand to the system.

/// At most `limit` characters and an ellipsis, with no control character but the line feed. D-Bus and XML refuse
/// some of those, and the text shaper needs every paragraph on a line of its own.
pub fn plain(text: &str, limit: usize) -> String {
    let mut characters = text.chars().filter_map(|character| match character {
        '\n' | '\u{85}' | '\u{2028}' | '\u{2029}' => Some('\n'),
        '\r' | '\u{fffe}' | '\u{ffff}' => None,
        control if control.is_control() => Some(' '),
        other => Some(other),
    });
    let kept: String = characters.by_ref().take(limit).collect();
    if characters.next().is_some() {
        kept + "…"
    } else {
        kept
    }
}

pub fn one_line(text: &str, limit: usize) -> String {
    plain(text, limit).replace('\n', " ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn controls_go_and_a_cut_is_marked() {
        assert_eq!(plain("a\0b\r\nc\u{2029}d", 9), "a b\nc\nd");
        assert_eq!(one_line("é\nééé", 3), "é é…");
    }
}
