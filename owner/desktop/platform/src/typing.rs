//! Text that reaches the window it was aimed at, or stops and says how far it got.

use crate::adapter::Adapter;
use crate::keys::{claim_keyboard, require_keyboard};
use crate::{Error, ErrorKind, Result, WindowId};

pub(crate) fn type_text(
    adapter: &dyn Adapter,
    text: &str,
    window: Option<WindowId>,
    stop: &dyn Fn() -> bool,
) -> Result<()> {
    let mut struck = 0;
    keystrokes(text)
        .and_then(|keys| strike_all(adapter, &keys, window, stop, &mut struck))
        .map_err(|error| {
            let (typed, total) = (characters_in(text, struck), text.chars().count());
            Error {
                message: format!("{}; typed {typed} of {total} characters", error.message),
                ..error
            }
        })
}

fn strike_all(
    adapter: &dyn Adapter,
    keys: &[char],
    window: Option<WindowId>,
    stop: &dyn Fn() -> bool,
    struck: &mut usize,
) -> Result<()> {
    if let Some(window) = window {
        claim_keyboard(adapter, window)?;
    }
    let mut typist = adapter.start_typing()?;
    for (index, &key) in keys.iter().enumerate() {
        typist.prepare(&keys[index..])?;
        if stop() {
            return Err(Error::new(ErrorKind::Interrupted, "typing was stopped"));
        }
        if let Some(window) = window {
            require_keyboard(adapter, window)?;
        }
        typist.strike(key)?;
        *struck += 1;
    }
    typist.finish()
}

/// The text with each line ending as one `'\n'`.
fn keystrokes(text: &str) -> Result<Vec<char>> {
    if let Some(control) = text
        .chars()
        .find(|c| c.is_control() && !matches!(c, '\n' | '\r' | '\t'))
    {
        let message = format!("the control character U+{:04X} cannot be typed", u32::from(control));
        return Err(Error::new(ErrorKind::Untypeable, message)
            .with_remedy("Leave out control characters other than newline and tab."));
    }
    Ok(text.replace("\r\n", "\n").replace('\r', "\n").chars().collect())
}

/// How many characters of the text its first `strokes` keystrokes stand for.
fn characters_in(text: &str, strokes: usize) -> usize {
    let mut rest = text.chars().peekable();
    let is_crlf = |_: &usize| rest.next() == Some('\r') && rest.next_if_eq(&'\n').is_some();
    strokes + (0..strokes).filter(is_crlf).count()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn resuming_after_the_reported_count_repeats_and_loses_nothing(text in "[a中\r\n]{0,12}", cut in 0..13usize) {
            let keys = keystrokes(&text).unwrap();
            let struck = cut.min(keys.len());
            let rest: String = text.chars().skip(characters_in(&text, struck)).collect();
            prop_assert_eq!(keystrokes(&rest).unwrap(), &keys[struck..]);
        }
    }
}
