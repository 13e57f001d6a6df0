//! Sending keys and text to the application's windows, and closing them.
//!
//! A *chord* is a key with its modifiers, such as `ctrl+s`. `hwnd` is a window's id.

use adom_keys::Chord;
use adom_protocol::bridge::PermissionRequest;
use adom_protocol::{Class, Code, Result};

use crate::Cx;
use crate::desktop::{ActOnWindow, PressKeys, TypeText, WindowAction};

/// The modifier of this system's usual shortcuts.
const SHORTCUT_MODIFIER: &str = if cfg!(target_os = "macos") { "cmd" } else { "ctrl" };

impl Cx {
    /// Presses chords in a window. A chord that the system takes for itself needs the permission
    /// `input`.
    pub async fn press(&self, hwnd: u64, keys: &[impl AsRef<str>]) -> Result<()> {
        let keys = keys.iter().map(AsRef::as_ref).collect();
        self.send(PressKeys { hwnd, keys }).await?;
        Ok(())
    }

    /// Presses chords that an agent chose. If any could type a character, it first gets the
    /// permission `input`.
    ///
    /// Use it for a window in which typed text could name a path or a program.
    pub async fn press_without_typing(&self, hwnd: u64, keys: &[String]) -> Result<()> {
        if keys.iter().any(|chord| could_type(chord)) {
            let purpose = format!("Type into one of the application's windows: {}", keys.join(" "));
            self.need(PermissionRequest::for_class(Class::Input, purpose)).await?;
        }
        self.press(hwnd, keys).await
    }

    /// Presses `key` together with Command on a Mac, and with Control elsewhere.
    pub async fn shortcut(&self, hwnd: u64, key: &str) -> Result<()> {
        self.press(hwnd, &[format!("{SHORTCUT_MODIFIER}+{key}")]).await
    }

    /// Types text into a window's focused control.
    pub async fn type_into(&self, hwnd: u64, text: &str) -> Result<()> {
        self.send(TypeText { hwnd, text }).await?;
        Ok(())
    }

    /// Closes a window as its close button does, so the application may ask the owner first.
    ///
    /// A window that has gone already is no error.
    pub async fn ask_to_close(&self, hwnd: u64) -> Result<()> {
        match self.send(ActOnWindow { hwnd, action: WindowAction::Close }).await {
            Ok(_) => Ok(()),
            Err(error) if error.code == Code::WINDOW_NOT_FOUND => Ok(()),
            Err(error) => Err(error),
        }
    }
}

/// Says whether a chord, however it is spelt, could put a character in a field.
fn could_type(chord: &str) -> bool {
    // The daemon has the same parser, and refuses a chord that does not parse.
    Chord::parse(chord).is_ok_and(|chord| chord.can_type_character())
}

#[cfg(test)]
mod tests {
    use super::could_type;

    #[test]
    fn no_spelling_of_a_character_passes_for_a_shortcut() {
        for chord in ["a", " a", "a+a", "Shift + a", "+", "shift++", "PLUS", "İ", "enter+a"] {
            assert!(could_type(chord), "{chord}");
        }
        for chord in ["enter", "shift+tab", "Ctrl + s", "alt+3", "f8"] {
            assert!(!could_type(chord), "{chord}");
        }
    }
}
