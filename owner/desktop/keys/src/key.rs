//! The keys of a keyboard and their names.

use std::fmt;

/// The number of the highest function key, F24.
const LAST_FUNCTION_KEY: u8 = 24;

/// The keys that have names. A key is displayed by the first of its names.
pub(crate) const NAMED_KEYS: &[(Key, &[&str])] = &[
    (Key::Control, &["ctrl", "control"]),
    (Key::Shift, &["shift"]),
    (Key::Alt, &["alt", "option"]),
    (Key::Meta, &["meta", "cmd", "command", "super", "win"]),
    (Key::Enter, &["enter", "return"]),
    (Key::Tab, &["tab"]),
    (Key::Escape, &["escape", "esc"]),
    (Key::Space, &["space"]),
    (Key::Backspace, &["backspace"]),
    (Key::Delete, &["delete", "del"]),
    (Key::Insert, &["insert"]),
    (Key::Home, &["home"]),
    (Key::End, &["end"]),
    (Key::PageUp, &["pageup", "pgup"]),
    (Key::PageDown, &["pagedown", "pgdn"]),
    (Key::Up, &["up"]),
    (Key::Down, &["down"]),
    (Key::Left, &["left"]),
    (Key::Right, &["right"]),
    (Key::Menu, &["menu", "contextmenu"]),
    (Key::Character('+'), &["plus"]),
];

/// A key of a keyboard, identified by what it does and not by its position.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Key {
    /// The Control modifier.
    Control,
    /// The Shift modifier.
    Shift,
    /// The Alt modifier, which a Mac calls Option.
    Alt,
    /// The modifier that is called Command, Windows or Super.
    Meta,
    /// The Enter or Return key of the main block.
    Enter,
    /// The Tab key.
    Tab,
    /// The Escape key.
    Escape,
    /// The space bar.
    Space,
    /// The key that deletes the character before the cursor.
    Backspace,
    /// The key that deletes the character after the cursor.
    Delete,
    /// The Insert key, which a Mac does not have.
    Insert,
    /// The Home key.
    Home,
    /// The End key.
    End,
    /// The Page Up key.
    PageUp,
    /// The Page Down key.
    PageDown,
    /// The up arrow.
    Up,
    /// The down arrow.
    Down,
    /// The left arrow.
    Left,
    /// The right arrow.
    Right,
    /// The key that opens the context menu.
    Menu,
    /// The function key with this number, from 1 to 24.
    Function(u8),
    /// The key that types this printable character.
    Character(char),
}

impl Key {
    /// Returns the key called `name`, or `None` if there is no such key.
    ///
    /// A name is a word such as `enter`, a function key such as `f5`, or a single printable
    /// character. Words may be in any letter case. A character keeps the case that it is given in.
    pub fn from_name(name: &str) -> Option<Key> {
        // A lone space is checked first, because trimming would leave nothing of it.
        if name == " " {
            return Some(Key::Space);
        }
        let word = name.trim().to_lowercase();
        named_key(&word)
            .or_else(|| function_key(&word))
            .or_else(|| character_key(name))
    }

    /// Returns whether this is Control, Shift, Alt or Meta.
    pub fn is_modifier(self) -> bool {
        matches!(self, Key::Control | Key::Shift | Key::Alt | Key::Meta)
    }

    /// Returns the lower-case form of a letter's key, and any other key unchanged.
    pub(crate) fn to_lowercase(self) -> Key {
        let Key::Character(character) = self else {
            return self;
        };
        // A few letters have a lower case of several characters, which no key types.
        let lowercase = only_character(character.to_lowercase());
        Key::Character(lowercase.unwrap_or(character))
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let entry = NAMED_KEYS.iter().find(|(key, _)| key == self);
        if let Some((_, [name, ..])) = entry {
            return f.write_str(name);
        }
        match self {
            Key::Function(number) => write!(f, "f{number}"),
            Key::Character(character) => write!(f, "{character}"),
            // This is never reached, since every other key is in `NAMED_KEYS`.
            other => write!(f, "{other:?}"),
        }
    }
}

/// Looks up a lower-case word in [`NAMED_KEYS`].
fn named_key(word: &str) -> Option<Key> {
    // Web pages call the arrow keys `ArrowUp`, `ArrowDown` and so on.
    let word = word.trim_start_matches("arrow");
    let (key, _) = NAMED_KEYS.iter().find(|(_, names)| names.contains(&word))?;
    Some(*key)
}

/// Parses a lower-case word from `f1` to `f24`.
fn function_key(word: &str) -> Option<Key> {
    let digits = word.strip_prefix('f')?;
    match digits.parse() {
        Ok(number @ 1..=LAST_FUNCTION_KEY) => Some(Key::Function(number)),
        _ => None,
    }
}

/// Parses a single printable character, which may have spaces around it.
fn character_key(name: &str) -> Option<Key> {
    let character = only_character(name.trim_matches(' ').chars())?;
    if character.is_control() {
        return None;
    }
    Some(Key::Character(character))
}

/// Returns the character if there is exactly one.
fn only_character(mut characters: impl Iterator<Item = char>) -> Option<char> {
    let first = characters.next()?;
    match characters.next() {
        None => Some(first),
        Some(_) => None,
    }
}
