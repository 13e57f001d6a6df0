//! Chords, as the key events that a US keyboard would make.

use adom_bridge_sdk::{Error, Result};
use serde_json::{Value, json};

const ALT: u8 = 1;
const CONTROL: u8 = 2;
const META: u8 = 4;
const SHIFT: u8 = 8;
const NAMED: [(&str, &str, u32); 19] = [
    ("enter", "Enter", 13),
    ("return", "Enter", 13),
    ("tab", "Tab", 9),
    ("escape", "Escape", 27),
    ("esc", "Escape", 27),
    ("backspace", "Backspace", 8),
    ("delete", "Delete", 46),
    ("del", "Delete", 46),
    ("insert", "Insert", 45),
    ("home", "Home", 36),
    ("end", "End", 35),
    ("pageup", "PageUp", 33),
    ("pagedown", "PageDown", 34),
    ("left", "ArrowLeft", 37),
    ("up", "ArrowUp", 38),
    ("right", "ArrowRight", 39),
    ("down", "ArrowDown", 40),
    ("space", "Space", 32),
    ("contextmenu", "ContextMenu", 93),
];

#[derive(Debug, PartialEq)]
pub struct Chord {
    modifiers: u8,
    key: String,
    code: String,
    number: u32,
}

pub fn modifier(name: &str) -> Result<u8> {
    match name.trim().to_lowercase().as_str() {
        "alt" | "option" => Ok(ALT),
        "ctrl" | "control" => Ok(CONTROL),
        "meta" | "cmd" | "command" | "super" | "win" => Ok(META),
        "shift" => Ok(SHIFT),
        _ => Err(Error::invalid(format!("{name:?} is not ctrl, shift, alt or meta."))),
    }
}

impl Chord {
    pub fn parse(text: &str) -> Result<Self> {
        // The last character may itself be a plus.
        let (held, name) = text.split_at(
            text.strip_suffix('+')
                .unwrap_or(text)
                .rfind('+')
                .map_or(0, |at| at + 1),
        );
        let modifiers = held
            .split_terminator('+')
            .try_fold(0, |all, name| modifier(name).map(|one| all | one))?;
        let lower = name.to_lowercase();
        let function = lower
            .strip_prefix('f')
            .and_then(|number| number.parse().ok())
            .filter(|number: &u32| (1..=24).contains(number));
        let (key, code, number) = match (
            NAMED
                .iter()
                .find(|(known, ..)| *known == lower.trim_start_matches("arrow")),
            function,
            &name.chars().collect::<Vec<_>>()[..],
        ) {
            (Some(&(_, code, number)), ..) => (code.replace("Space", " "), code.into(), number),
            (None, Some(number), _) => (format!("F{number}"), format!("F{number}"), 111 + number),
            (None, None, &[one]) if one.is_ascii_alphanumeric() => {
                let upper = one.to_ascii_uppercase();
                let key = if modifiers & SHIFT != 0 {
                    upper
                } else if modifiers == 0 {
                    one
                } else {
                    one.to_ascii_lowercase()
                };
                (
                    key.into(),
                    format!("{}{upper}", if one.is_ascii_digit() { "Digit" } else { "Key" }),
                    upper.into(),
                )
            }
            (None, None, &[one]) if !one.is_control() => (one.into(), String::new(), 0),
            _ => {
                return Err(Error::invalid(format!("{name:?} is not a key.")).hint(
                    "Keys are like Enter, ArrowDown, F5 or ctrl+a. browser_fill types text.",
                ));
            }
        };
        Ok(Self { modifiers, key, code, number })
    }

    /// The browser shares the owner's clipboard.
    pub fn uses_clipboard(&self) -> bool {
        match self.code.as_str() {
            "KeyC" | "KeyV" | "KeyX" | "KeyY" => self.modifiers & (CONTROL | META) != 0,
            "Insert" | "Delete" => self.modifiers != 0,
            "ContextMenu" | "F10" | "F18" | "F19" | "F20" => true,
            _ => false,
        }
    }

    pub fn events(&self) -> Vec<Value> {
        let types = self.modifiers & !SHIFT == 0;
        let text = if self.key == "Enter" {
            "\r"
        } else if types && self.key.chars().count() == 1 {
            &self.key
        } else {
            ""
        };
        // On macOS editing shortcuts belong to the menu bar, which these events never reach.
        let commands = [
            ("KeyA", "selectAll"),
            ("KeyC", "copy"),
            ("KeyV", "paste"),
            ("KeyX", "cut"),
            ("KeyZ", "undo"),
        ];
        let commands: Vec<_> = commands
            .iter()
            .filter(|(code, _)| {
                cfg!(target_os = "macos") && self.modifiers == META && *code == self.code
            })
            .map(|(_, command)| command)
            .collect();
        let event = |kind| json!({ "type": kind, "modifiers": self.modifiers, "key": self.key, "code": self.code, "windowsVirtualKeyCode": self.number });
        let mut down = event(if text.is_empty() { "rawKeyDown" } else { "keyDown" });
        (down["text"], down["commands"]) = (text.into(), json!(commands));
        vec![down, event("keyUp")]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn chords_in_any_spelling_and_those_that_reach_the_clipboard() {
        let chord = |text| Chord::parse(text).unwrap();
        assert_eq!(chord("Control+A"), chord("ctrl+a"));
        assert_eq!(chord("ArrowDown"), chord("down"));
        assert_eq!([chord("ctrl++").key, chord("+").key, chord("é").key], ["+", "+", "é"]);
        assert!(
            ["", "ctrl+", "hyper+a", "hello", "f25", "++"]
                .iter()
                .all(|text| Chord::parse(text).is_err())
        );
        assert_eq!(
            ["cmd+V", "shift+insert", "ctrl+shift+v", "v", "ctrl+a"]
                .map(|text| chord(text).uses_clipboard()),
            [true, true, true, false, false]
        );
    }
}
