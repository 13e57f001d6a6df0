//! Key combinations, as people write them.

use std::fmt;

use crate::Key;

/// The first name of each key is the one that it is shown by.
const NAMED_KEYS: &[(Key, &[&str])] = &[
    (Key::Control, &["ctrl", "control"]),
    (Key::Shift, &["shift"]),
    (Key::Alt, &["alt", "option"]),
    (Key::Meta, &["meta", "cmd", "command", "super", "win"]),
    (Key::Enter, &["enter", "return"]),
    (Key::Tab, &["tab"]),
    (Key::Escape, &["escape", "esc"]),
    (Key::Space, &["space", " "]),
    (Key::Backspace, &["backspace"]),
    (Key::Delete, &["delete", "del"]),
    (Key::Insert, &["insert"]),
    (Key::Home, &["home"]),
    (Key::End, &["end"]),
    (Key::PageUp, &["pageup", "pgup"]),
    (Key::PageDown, &["pagedown", "pgdn"]),
    (Key::Up, &["up", "arrowup"]),
    (Key::Down, &["down", "arrowdown"]),
    (Key::Left, &["left", "arrowleft"]),
    (Key::Right, &["right", "arrowright"]),
    (Key::Menu, &["menu"]),
    (Key::Character('+'), &["plus"]),
];
const LAST_FUNCTION_KEY: u8 = 24;

/// Keys that are down together, modifiers first.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Chord(pub Vec<Key>);

impl Chord {
    /// Each word is one chord, except that a word of modifiers alone joins the word after it.
    pub fn parse_all(words: &[String]) -> Result<Vec<Chord>, String> {
        let mut chords = Vec::new();
        let mut keys = Vec::new();
        for word in words {
            for name in key_names(word) {
                let key = key_named(name).ok_or_else(|| unknown_key(name, word))?;
                if !keys.contains(&key) {
                    keys.push(key);
                }
            }
            if !keys.iter().all(|key| key.is_modifier()) {
                keys.sort_by_key(|key| !key.is_modifier());
                chords.push(Chord(std::mem::take(&mut keys)));
            }
        }
        if !keys.is_empty() {
            chords.push(Chord(keys));
        }
        if chords.is_empty() {
            Err("no keys were given".into())
        } else {
            Ok(chords)
        }
    }
}

impl Chord {
    /// Whether some desktop keeps it for itself, to switch applications or start one, so that no window gets it;
    /// or it pastes, which shows the owner's clipboard.
    pub fn is_the_systems(&self, on_a_mac: bool) -> bool {
        let has = |key| self.0.contains(&key);
        let switches = self
            .0
            .iter()
            .any(|key| matches!(key, Key::Tab | Key::Space | Key::Escape | Key::Function(_)));
        let is_held = has(Key::Alt) || has(Key::Meta) || has(Key::Control) && !has(Key::Tab);
        has(Key::Meta) && !on_a_mac
            || self.0.iter().all(|key| key.is_modifier())
            || has(Key::Control) && has(Key::Alt)
            || switches && is_held
            || has(Key::Meta) && self.0.len() > 2 && !has(Key::Character('z'))
            || is_held && has(Key::Character('v'))
            || has(Key::Shift) && has(Key::Insert)
    }
}

impl fmt::Display for Chord {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.iter().map(Key::to_string).collect::<Vec<_>>().join("+"))
    }
}

impl Key {
    pub fn is_modifier(self) -> bool {
        matches!(self, Key::Control | Key::Shift | Key::Alt | Key::Meta)
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (NAMED_KEYS.iter().find(|(key, _)| key == self), self) {
            (Some((_, [name, ..])), _) => f.write_str(name),
            (_, Key::Function(number)) => write!(f, "f{number}"),
            (_, Key::Character(character)) => write!(f, "{character}"),
            (_, other) => write!(f, "{other:?}"),
        }
    }
}

/// A plus sign separates names, except where it is itself the last one.
fn key_names(word: &str) -> Vec<&str> {
    match word.strip_suffix("++") {
        Some(rest) => rest.split('+').chain(["+"]).collect(),
        None if word == "+" => vec![word],
        None => word.split('+').collect(),
    }
}

fn key_named(name: &str) -> Option<Key> {
    let name = if name == " " { name } else { name.trim_matches(' ') };
    let is_called = |known: &str| known.eq_ignore_ascii_case(name);
    let named = NAMED_KEYS
        .iter()
        .find(|(_, names)| names.iter().copied().any(is_called));
    let function = || {
        (1..=LAST_FUNCTION_KEY)
            .map(Key::Function)
            .find(|key| is_called(&key.to_string()))
    };
    named.map(|&(key, _)| key).or_else(function).or_else(|| {
        let character = sole(name.chars()).filter(|character| !character.is_control())?;
        Some(Key::Character(sole(character.to_lowercase()).unwrap_or(character)))
    })
}

fn sole(mut characters: impl Iterator<Item = char>) -> Option<char> {
    characters.next().filter(|_| characters.next().is_none())
}

fn unknown_key(name: &str, word: &str) -> String {
    let place = if name == word {
        String::new()
    } else {
        format!(" in {word:?}")
    };
    let names: Vec<_> = NAMED_KEYS.iter().map(|(key, _)| key.to_string()).collect();
    format!(
        "unknown key {name:?}{place}; use one character, f1 to f24, or one of {}",
        names.join(", ")
    )
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::{select, subsequence};
    use proptest::test_runner::RngSeed;

    use super::*;

    fn parse(words: &[&str]) -> Result<String, String> {
        let words: Vec<_> = words.iter().map(|&word| word.into()).collect();
        Ok(Chord::parse_all(&words)?
            .iter()
            .map(Chord::to_string)
            .collect::<Vec<_>>()
            .join(" "))
    }

    #[test]
    fn chords_that_leave_the_application_are_known() {
        let is_the_systems =
            |word: &str| Chord::parse_all(&[word.into()]).unwrap()[0].is_the_systems(false);
        let on_a_mac =
            |word: &str| Chord::parse_all(&[word.into()]).unwrap()[0].is_the_systems(true);
        assert!(["cmd+space", "cmd+tab", "cmd+v"].into_iter().all(on_a_mac) && !on_a_mac("cmd+s"));
        assert!(
            ["win", "alt+tab", "alt+f2", "ctrl+alt+t", "ctrl+shift+esc", "cmd+space", "ctrl+v"]
                .into_iter()
                .all(is_the_systems)
        );
        assert!(
            !["ctrl+s", "alt+3", "f8", "esc", "shift+tab", "ctrl+tab"]
                .into_iter()
                .any(is_the_systems)
        );
    }

    #[test]
    fn words_become_chords_and_sequences() {
        for (words, expected) in [
            (&["Control", "W"][..], "ctrl+w"),
            (&["ctrl+l", "Return"], "ctrl+l enter"),
            (&["tab", "tab", "enter"], "tab tab enter"),
            (&["ctrl", "a", "del"], "ctrl+a delete"),
            (&["ctrl++", "ctrl", "+", "PLUS"], "ctrl+plus ctrl+plus plus"),
            (&["T + cmd + win", " ", "Ж", "F", "F24"], "meta+t space ж f f24"),
            (&["option", "shift"], "alt+shift"),
        ] {
            assert_eq!(parse(words).as_deref(), Ok(expected));
        }
    }

    #[test]
    fn the_error_names_the_unknown_word() {
        for word in ["hello", "f0", "f25", "ctrl+", "ctrl+foo", "", "\u{7}"] {
            assert!(parse(&["tab", word]).unwrap_err().contains(&format!("{word:?}")), "{word}");
        }
        assert!(parse(&[]).is_err());
    }

    fn chords() -> impl Strategy<Value = Vec<Chord>> {
        let (modifiers, others): (Vec<_>, Vec<_>) = NAMED_KEYS
            .iter()
            .map(|&(key, _)| key)
            .partition(|key| key.is_modifier());
        let characters: Vec<_> = ('!'..='@')
            .chain('a'..='z')
            .chain('а'..='я')
            .map(Key::Character)
            .collect();
        let last =
            prop_oneof![select(others), select(characters), (1..=24u8).prop_map(Key::Function)];
        let chord = (subsequence(modifiers, 0..=4), last);
        prop::collection::vec(
            chord.prop_map(|(held, last)| Chord([held, vec![last]].concat())),
            1..5,
        )
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn both_spellings_read_back_in_either_case(chords in chords()) {
            let joined: Vec<_> = chords.iter().map(Chord::to_string).collect();
            let apart: Vec<_> =
                chords.iter().flat_map(|chord| &chord.0).map(|key| key.to_string().to_uppercase()).collect();
            prop_assert_eq!(&Chord::parse_all(&joined).unwrap(), &chords);
            prop_assert_eq!(&Chord::parse_all(&apart).unwrap(), &chords);
        }
    }
}
