//! Key combinations, and the parser of the way that people write them.

use std::fmt;

use crate::error::ParseError;
use crate::key::Key;

/// Keys that are held down together, such as `ctrl+shift+t`.
///
/// A parsed chord has at least one key, has no key twice, and lists its modifiers first.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Chord(pub Vec<Key>);

impl Chord {
    /// Parses one chord, written as key names with plus signs between them.
    ///
    /// A letter keeps its case, because a web page gets different key events for `A` and `a`.
    pub fn parse(text: &str) -> Result<Chord, ParseError> {
        let mut chord = Chord(Vec::new());
        for name in split_names(text) {
            let Some(key) = Key::from_name(name) else {
                return Err(ParseError::UnknownKey { name: name.into(), chord: text.into() });
            };
            chord.add(key);
        }
        Ok(chord)
    }

    /// Parses a sequence of chords to press on a keyboard.
    ///
    /// Each word is one chord, except that a word of modifiers alone joins the word after it:
    /// `["ctrl", "a"]` is `ctrl+a`. Letters become lower case, because `A` and `a` are one key.
    pub fn parse_all(words: &[String]) -> Result<Vec<Chord>, ParseError> {
        let mut chords = Vec::new();
        let mut current = Chord(Vec::new());
        for word in words {
            let Chord(keys) = Chord::parse(word)?;
            for key in keys {
                current.add(key.to_lowercase());
            }
            if !current.has_only_modifiers() {
                chords.push(current);
                current = Chord(Vec::new());
            }
        }

        // Modifiers with no word after them are pressed by themselves.
        if !current.0.is_empty() {
            chords.push(current);
        }
        if chords.is_empty() {
            return Err(ParseError::NoKeys);
        }
        Ok(chords)
    }

    /// Returns whether `key` is one of the chord's keys.
    pub fn contains(&self, key: Key) -> bool {
        self.0.contains(&key)
    }

    /// Returns the modifiers that the chord holds down.
    pub fn modifiers(&self) -> &[Key] {
        &self.0[..self.modifier_count()]
    }

    /// Returns the one key that is not a modifier, or `None` if there is not exactly one.
    pub fn main_key(&self) -> Option<Key> {
        match self.0[self.modifier_count()..] {
            [key] => Some(key),
            _ => None,
        }
    }

    /// Returns whether pressing the chord could put a visible character in a text field.
    ///
    /// Control, Alt and Meta turn a character into a shortcut, but Shift does not.
    pub fn can_type_character(&self) -> bool {
        let has_character = self.0.iter().any(|key| matches!(key, Key::Character(_)));
        let is_shortcut =
            self.contains(Key::Control) || self.contains(Key::Alt) || self.contains(Key::Meta);
        has_character && !is_shortcut
    }

    pub(crate) fn has_only_modifiers(&self) -> bool {
        self.0.iter().all(|key| key.is_modifier())
    }

    fn modifier_count(&self) -> usize {
        self.0.iter().take_while(|key| key.is_modifier()).count()
    }

    /// Adds a key, unless the chord already has it. The modifiers are kept first.
    fn add(&mut self, key: Key) {
        if self.contains(key) {
            return;
        }
        if key.is_modifier() {
            self.0.insert(self.modifier_count(), key);
        } else {
            self.0.push(key);
        }
    }
}

impl fmt::Display for Chord {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names: Vec<_> = self.0.iter().map(Key::to_string).collect();
        f.write_str(&names.join("+"))
    }
}

/// Splits a chord at its plus signs. The last name may itself be a plus sign, as in `ctrl++`.
fn split_names(text: &str) -> Vec<&str> {
    if text == "+" {
        return vec![text];
    }
    match text.strip_suffix("++") {
        Some(others) => others.split('+').chain(["+"]).collect(),
        None => text.split('+').collect(),
    }
}
