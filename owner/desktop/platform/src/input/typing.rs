//! Types text into the window that it is aimed at, or stops and says how far it got.

use super::keyboard::{check_keys_reach, ensure_focus};
use crate::adapter::Adapter;
use crate::{Error, ErrorKind, Result, WindowId};

/// Types a text. An error says how many of its characters were typed.
pub(crate) fn type_text(
    adapter: &dyn Adapter,
    text: &str,
    window: Option<WindowId>,
    stop: &dyn Fn() -> bool,
) -> Result<()> {
    let mut keystrokes_sent = 0;
    let result = type_and_count(adapter, text, window, stop, &mut keystrokes_sent);
    result.map_err(|error| {
        let typed = characters_typed(text, keystrokes_sent);
        let total = text.chars().count();
        error.with_progress(&format!("typed {typed} of {total} characters"))
    })
}

/// Types a text, and keeps `keystrokes_sent` up to date so that it is right after a failure too.
fn type_and_count(
    adapter: &dyn Adapter,
    text: &str,
    window: Option<WindowId>,
    stop: &dyn Fn() -> bool,
    keystrokes_sent: &mut usize,
) -> Result<()> {
    let keystrokes = keystrokes_for(text)?;
    if let Some(window) = window {
        ensure_focus(adapter, window)?;
    }

    let mut typist = adapter.start_typing()?;
    for (index, &keystroke) in keystrokes.iter().enumerate() {
        typist.prepare(&keystrokes[index..])?;
        if stop() {
            return Err(Error::new(ErrorKind::Interrupted, "typing was stopped"));
        }
        if let Some(window) = window {
            check_keys_reach(adapter, window)?;
        }
        typist.type_character(keystroke)?;
        *keystrokes_sent += 1;
    }
    typist.finish()
}

/// Returns the text's characters, with each kind of line ending as one `'\n'`.
pub(crate) fn keystrokes_for(text: &str) -> Result<Vec<char>> {
    if let Some(character) = text.chars().find(|&character| !is_typeable(character)) {
        let code_point = u32::from(character);
        let message = format!("the control character U+{code_point:04X} cannot be typed");
        return Err(Error::new(ErrorKind::Untypeable, message)
            .with_remedy("Leave out control characters other than newline and tab."));
    }
    let normalized = text.replace("\r\n", "\n").replace('\r', "\n");
    Ok(normalized.chars().collect())
}

fn is_typeable(character: char) -> bool {
    !character.is_control() || matches!(character, '\n' | '\r' | '\t')
}

/// Returns how many of the text's characters its first `keystroke_count` keystrokes have typed.
///
/// The two numbers differ because `"\r\n"` is two characters and one keystroke.
fn characters_typed(text: &str, keystroke_count: usize) -> usize {
    let mut characters = text.chars().peekable();
    let mut typed = 0;
    for _ in 0..keystroke_count {
        let character = characters.next();
        typed += 1;
        if character == Some('\r') && characters.peek() == Some(&'\n') {
            characters.next();
            typed += 1;
        }
    }
    typed
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::fixed_seed::fixed_seed;

    proptest! {
        #![proptest_config(fixed_seed())]

        #[test]
        fn resuming_after_the_reported_count_repeats_and_loses_nothing(
            text in "[a中\r\n]{0,12}",
            stop_after in 0..13usize,
        ) {
            let keystrokes = keystrokes_for(&text).unwrap();
            let sent = stop_after.min(keystrokes.len());

            let rest: String = text.chars().skip(characters_typed(&text, sent)).collect();
            prop_assert_eq!(keystrokes_for(&rest).unwrap(), &keystrokes[sent..]);
        }
    }
}
