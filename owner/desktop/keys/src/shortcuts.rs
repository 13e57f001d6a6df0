//! Recognizes the chords that act outside the application that has the focus.

use crate::chord::Chord;
use crate::key::Key;

/// The family of operating systems whose keyboard conventions apply.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Conventions {
    /// Applications' shortcuts use Command, as on macOS.
    Mac,
    /// Applications' shortcuts use Control, as on Linux and Windows.
    Pc,
}

impl Conventions {
    /// The conventions of the operating system that this program runs on.
    pub const NATIVE: Self = if cfg!(target_os = "macos") { Self::Mac } else { Self::Pc };
}

impl Chord {
    /// Returns whether the chord is a shortcut of the system and not of one application.
    ///
    /// There are two kinds. One kind switches or starts applications on some desktop, so no window
    /// receives it. The other kind pastes, and so reveals the owner's clipboard. Letters must be in
    /// lower case, as [`Chord::parse_all`] gives them.
    pub fn is_system_shortcut(&self, conventions: Conventions) -> bool {
        self.leaves_application(conventions) || self.pastes()
    }

    /// Returns whether some desktop takes the chord for itself, so that no window receives it.
    pub fn leaves_application(&self, conventions: Conventions) -> bool {
        // On a PC the Meta key belongs to the system. On a Mac it is Command, which applications
        // use for their own shortcuts.
        if self.contains(Key::Meta) && conventions == Conventions::Pc {
            return true;
        }
        // A modifier that is tapped alone opens a launcher or switches the keyboard layout.
        if self.has_only_modifiers() {
            return true;
        }
        // Desktops keep such chords for themselves, like `ctrl+alt+t`, which opens a terminal.
        if self.contains(Key::Control) && self.contains(Key::Alt) {
            return true;
        }
        self.switches_applications() || self.is_global_mac_shortcut()
    }

    /// Returns whether the chord is like `alt+tab`, `cmd+space`, `ctrl+esc` or `alt+f2`.
    fn switches_applications(&self) -> bool {
        let is_switching_key =
            |key: &Key| matches!(key, Key::Tab | Key::Space | Key::Escape | Key::Function(_));
        let has_switching_key = self.0.iter().any(is_switching_key);
        self.has_shortcut_modifier() && has_switching_key
    }

    /// Returns whether the chord has Command and at least two other keys, like `cmd+shift+3`, which
    /// takes a screenshot.
    fn is_global_mac_shortcut(&self) -> bool {
        // Redo, `cmd+shift+z`, is the exception that is left to the application.
        let is_redo = self.contains(Key::Character('z'));
        let has_three_keys_or_more = self.0.len() >= 3;
        self.contains(Key::Meta) && has_three_keys_or_more && !is_redo
    }

    /// Returns whether the chord puts the content of the clipboard into a window.
    pub fn pastes(&self) -> bool {
        let pastes_with_v = self.has_shortcut_modifier() && self.contains(Key::Character('v'));
        let pastes_with_insert = self.contains(Key::Shift) && self.contains(Key::Insert);
        pastes_with_v || pastes_with_insert
    }

    /// Returns whether the chord has Alt or Meta, or has Control without Tab.
    fn has_shortcut_modifier(&self) -> bool {
        if self.contains(Key::Alt) || self.contains(Key::Meta) {
            return true;
        }
        // `ctrl+tab` switches between the tabs of one application.
        self.contains(Key::Control) && !self.contains(Key::Tab)
    }
}
