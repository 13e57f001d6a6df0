//! Turning a chord, such as `ctrl+a`, into the key events that a US keyboard would make.

use adom_bridge_sdk::{Error, Result};
use adom_keys::{Chord, Key};

use crate::cdp::input::{DispatchKeyEvent, KeyEventKind, Modifiers};

/// The Windows virtual key code of F1. The other function keys follow it.
const F1_KEY_CODE: u32 = 112;

/// One key, pressed and released while some modifiers are held.
#[derive(Debug, PartialEq)]
pub struct Keystroke {
    modifiers: Modifiers,
    key: DomKey,
}

/// A key as a page's `KeyboardEvent` describes it.
#[derive(Debug, PartialEq)]
struct DomKey {
    /// What the key means, such as `a` or `Enter`.
    value: String,
    /// Where the key is, such as `KeyA`. It is empty for a character that has no key of its own.
    code: String,
    virtual_key_code: u32,
}

/// Parses the names of modifiers, such as `ctrl` and `shift`.
pub fn parse_modifiers(names: &[String]) -> Result<Modifiers> {
    let mut modifiers = Modifiers::NONE;
    for name in names {
        let Some(modifier) = Key::from_name(name).and_then(modifier_of) else {
            return Err(Error::invalid(format!("{name:?} is not ctrl, shift, alt or meta.")));
        };
        modifiers.insert(modifier);
    }
    Ok(modifiers)
}

fn modifier_of(key: Key) -> Option<Modifiers> {
    match key {
        Key::Alt => Some(Modifiers::ALT),
        Key::Control => Some(Modifiers::CONTROL),
        Key::Meta => Some(Modifiers::META),
        Key::Shift => Some(Modifiers::SHIFT),
        _ => None,
    }
}

impl Keystroke {
    /// Parses a chord such as `Enter` or `ctrl+a`, which has exactly one key besides its modifiers.
    pub fn parse(text: &str) -> Result<Self> {
        let keystroke = Chord::parse(text).ok().and_then(|chord| Self::from_chord(&chord));
        keystroke.ok_or_else(|| {
            Error::invalid(format!("{text:?} is not a key."))
                .hint("Keys are like Enter, ArrowDown, F5 or ctrl+a. browser_fill types text.")
        })
    }

    fn from_chord(chord: &Chord) -> Option<Self> {
        let mut modifiers = Modifiers::NONE;
        for &key in chord.modifiers() {
            modifiers.insert(modifier_of(key)?);
        }
        let key = DomKey::of(chord.main_key()?, modifiers)?;
        Some(Self { modifiers, key })
    }

    /// Says whether the keystroke could read or write the clipboard, which is the owner's.
    pub fn uses_clipboard(&self) -> bool {
        let has_shortcut_modifier =
            self.modifiers.contains(Modifiers::CONTROL) || self.modifiers.contains(Modifiers::META);
        match self.key.code.as_str() {
            "KeyC" | "KeyV" | "KeyX" | "KeyY" => has_shortcut_modifier,
            // Ctrl+Insert copies, Shift+Insert pastes, and Shift+Delete cuts.
            "Insert" | "Delete" => self.modifiers != Modifiers::NONE,
            // These open the context menu, or are the copy, paste and cut keys of some keyboards.
            "ContextMenu" | "F10" | "F18" | "F19" | "F20" => true,
            _ => false,
        }
    }

    /// Says whether the keystroke could move the focus out of a field, or submit its form.
    pub fn may_leave_field(&self) -> bool {
        matches!(self.key.value.as_str(), "Tab" | "Enter" | "Escape")
    }

    /// Says whether the keystroke could change the text of a one-line field.
    pub fn may_edit_field(&self) -> bool {
        let deletes = matches!(self.key.value.as_str(), "Backspace" | "Delete");
        let types = self.typed_text().is_some() && !self.may_leave_field();
        types || deletes || self.uses_clipboard()
    }

    /// Returns the events of the key going down and coming up.
    pub(super) fn events(&self) -> [DispatchKeyEvent<'_>; 2] {
        let text = self.typed_text();
        let mut down = match text {
            Some(_) => self.event(KeyEventKind::DownWithText),
            None => self.event(KeyEventKind::Down),
        };
        down.text = text;
        down.commands.extend(self.macos_editing_command());
        [down, self.event(KeyEventKind::Up)]
    }

    fn event(&self, kind: KeyEventKind) -> DispatchKeyEvent<'_> {
        DispatchKeyEvent {
            kind,
            modifiers: self.modifiers,
            key: &self.key.value,
            code: &self.key.code,
            windows_virtual_key_code: self.key.virtual_key_code,
            text: None,
            commands: Vec::new(),
        }
    }

    fn typed_text(&self) -> Option<&str> {
        if self.key.value == "Enter" {
            return Some("\r");
        }
        let is_character = self.key.value.chars().count() == 1;
        let is_plain_or_shifted = matches!(self.modifiers, Modifiers::NONE | Modifiers::SHIFT);
        if is_character && is_plain_or_shifted {
            Some(&self.key.value)
        } else {
            None
        }
    }

    /// Returns the editing command that the keystroke must carry on macOS.
    ///
    /// There the editing shortcuts belong to the menu bar, which these events never reach.
    fn macos_editing_command(&self) -> Option<&'static str> {
        let is_macos_shortcut = cfg!(target_os = "macos") && self.modifiers == Modifiers::META;
        if !is_macos_shortcut {
            return None;
        }
        match self.key.code.as_str() {
            "KeyA" => Some("selectAll"),
            "KeyC" => Some("copy"),
            "KeyV" => Some("paste"),
            "KeyX" => Some("cut"),
            "KeyZ" => Some("undo"),
            _ => None,
        }
    }
}

impl DomKey {
    /// Describes a key that is pressed under `modifiers`. A modifier itself gives `None`.
    fn of(key: Key, modifiers: Modifiers) -> Option<Self> {
        // The numbers are Windows virtual key codes, which pages see on every system.
        let dom_key = match key {
            Key::Backspace => Self::named("Backspace", 8),
            Key::Tab => Self::named("Tab", 9),
            Key::Enter => Self::named("Enter", 13),
            Key::Escape => Self::named("Escape", 27),
            Key::Space => Self { value: " ".to_owned(), ..Self::named("Space", 32) },
            Key::PageUp => Self::named("PageUp", 33),
            Key::PageDown => Self::named("PageDown", 34),
            Key::End => Self::named("End", 35),
            Key::Home => Self::named("Home", 36),
            Key::Left => Self::named("ArrowLeft", 37),
            Key::Up => Self::named("ArrowUp", 38),
            Key::Right => Self::named("ArrowRight", 39),
            Key::Down => Self::named("ArrowDown", 40),
            Key::Insert => Self::named("Insert", 45),
            Key::Delete => Self::named("Delete", 46),
            Key::Menu => Self::named("ContextMenu", 93),
            Key::Function(number) => {
                Self::named(&format!("F{number}"), F1_KEY_CODE + u32::from(number) - 1)
            }
            Key::Character(character) => Self::of_character(character, modifiers),
            Key::Alt | Key::Control | Key::Meta | Key::Shift => return None,
        };
        Some(dom_key)
    }

    fn named(name: &str, virtual_key_code: u32) -> Self {
        Self { value: name.to_owned(), code: name.to_owned(), virtual_key_code }
    }

    fn of_character(character: char, modifiers: Modifiers) -> Self {
        if !character.is_ascii_alphanumeric() {
            return Self { value: character.to_string(), code: String::new(), virtual_key_code: 0 };
        }

        let upper_case = character.to_ascii_uppercase();
        // A letter alone keeps the case that it was given in. In a chord only Shift makes it a
        // capital, so `Control+A` is the same as `ctrl+a`.
        let value = if modifiers.contains(Modifiers::SHIFT) {
            upper_case
        } else if modifiers == Modifiers::NONE {
            character
        } else {
            character.to_ascii_lowercase()
        };
        let code_prefix = if character.is_ascii_digit() { "Digit" } else { "Key" };
        Self {
            value: value.to_string(),
            code: format!("{code_prefix}{upper_case}"),
            // The key code of a digit or a letter is the ASCII code of that digit or capital.
            virtual_key_code: upper_case.into(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn keystroke(text: &str) -> Keystroke {
        Keystroke::parse(text).unwrap()
    }

    #[test]
    fn a_key_has_several_spellings() {
        assert_eq!(keystroke("Control+A"), keystroke("ctrl+a"));
        assert_eq!(keystroke("ArrowDown"), keystroke("down"));
        assert_eq!(keystroke("pgup"), keystroke("PageUp"));
    }

    #[test]
    fn any_character_is_a_key() {
        assert_eq!(keystroke("ctrl++").key.value, "+");
        assert_eq!(keystroke("+").key.value, "+");
        assert_eq!(keystroke("é").key.value, "é");
    }

    #[test]
    fn a_chord_needs_exactly_one_known_key() {
        for text in ["", "ctrl+", "hyper+a", "hello", "f25", "++", "ctrl", "a+b"] {
            assert!(Keystroke::parse(text).is_err(), "{text}");
        }
    }

    #[test]
    fn chords_that_reach_the_clipboard_are_recognized() {
        for text in ["cmd+V", "shift+insert", "ctrl+shift+v", "v+ctrl", "menu"] {
            assert!(keystroke(text).uses_clipboard(), "{text}");
        }
        for text in ["v", "ctrl+a"] {
            assert!(!keystroke(text).uses_clipboard(), "{text}");
        }
    }
}
