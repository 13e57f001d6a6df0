//! Works out which characters the owner's keyboard layouts can type.
//!
//! The compositor silently drops any keysym that its active layout lacks, and tells only the
//! focused window which layout that is. So a character counts as typeable only if every layout has
//! it.
//!
//! A keysym is XKB's number for what a key means. A key has several *levels*, which are what it
//! gives by itself, with Shift, with AltGr and so on.

use std::collections::HashMap;
use std::fs::File;
use std::os::unix::fs::FileExt;
use std::sync::LazyLock;

use wayland_client::protocol::wl_keyboard;
use wayland_client::protocol::wl_seat::Capability;
use xkeysym::Keysym;

use crate::os::linux::errors::could_not;
use crate::os::linux::keysyms::{UNICODE_KEYSYM_FLAG, character_keysym};
use crate::os::linux::wayland::client::Client;
use crate::os::linux::wayland::events::Event;
use crate::os::linux::wayland::input::XKB_KEYCODE_OFFSET;
use crate::{Error, ErrorKind, Result};

/// How many levels of a key GNOME's compositor can reach: plain, with Shift and with AltGr.
const REACHABLE_LEVELS: usize = 3;

/// What a key gives on each level of one layout. `None` stands for a name that is not understood.
type Levels = Vec<Option<Keysym>>;

/// One key of the keymap.
struct KeyDefinition {
    /// The kernel's code for the key, if the keymap gives one.
    code: Option<u32>,
    /// What the key gives in each layout. If the keymap has more layouts than this list has
    /// entries, the entries repeat.
    layouts: Vec<Levels>,
}

/// The keys of all of the owner's layouts.
pub struct Layouts {
    keys: Vec<KeyDefinition>,
}

impl Layouts {
    /// Asks the compositor for its keymap.
    pub fn read() -> Result<Self> {
        let keymap = read_keymap()?;
        Ok(Self::parse(&String::from_utf8_lossy(&keymap)))
    }

    /// Returns the keysym that types a character whichever layout is active, or fails if none does.
    pub fn keysym_for(&self, character: char) -> Result<Keysym> {
        for keysym in keysyms_meaning(character) {
            if self.is_on_every_layout(keysym) {
                return Ok(keysym);
            }
        }
        let message = format!(
            "this desktop types only what all of its keyboard layouts have, and not {character:?}"
        );
        Err(Error::new(ErrorKind::Untypeable, message)
            .with_remedy("Set the text with `desktop_ui_set` instead."))
    }

    /// Returns the code of the key that gives a character with no modifier on some layout.
    ///
    /// Applications match a shortcut by that key, whichever layout is active.
    pub fn key_code_for(&self, character: char) -> Option<u32> {
        let keysyms = keysyms_meaning(character);
        let gives_character = |levels: &Levels| match levels.first() {
            Some(Some(unmodified)) => keysyms.contains(unmodified),
            _ => false,
        };
        let key = self.keys.iter().find(|key| key.layouts.iter().any(gives_character))?;
        key.code
    }

    /// Parses a keymap as libxkbcommon prints it. What is not understood counts as untypeable.
    fn parse(keymap: &str) -> Self {
        let (before_symbols, symbols) = keymap.split_once("xkb_symbols").unwrap_or_default();
        let codes = before_symbols.split(';').filter_map(parse_keycode).collect();
        let keys = symbols
            .split(';')
            .filter_map(|statement| parse_key(statement, &codes))
            .collect();
        Self { keys }
    }

    fn is_on_every_layout(&self, keysym: Keysym) -> bool {
        let most_layouts = self.keys.iter().map(|key| key.layouts.len()).max();
        // An empty keymap counts as one layout, since `all` of no layouts would be true.
        let layout_count = most_layouts.unwrap_or(0).max(1);
        (0..layout_count).all(|layout| {
            let level = self.level_of(keysym, layout);
            level.is_some_and(|level| level < REACHABLE_LEVELS)
        })
    }

    /// Returns a keysym's level on the first key that has it. That is the key which the compositor
    /// presses.
    fn level_of(&self, keysym: Keysym, layout: usize) -> Option<usize> {
        for key in &self.keys {
            if key.layouts.is_empty() {
                continue;
            }
            // If the key's list of layouts is too short, the list starts over.
            let levels = &key.layouts[layout % key.layouts.len()];
            if let Some(level) = levels.iter().position(|&given| given == Some(keysym)) {
                return Some(level);
            }
        }
        None
    }
}

/// Returns the text of the keymap that the compositor gives to applications.
fn read_keymap() -> Result<Vec<u8>> {
    let mut client = Client::connect()?;
    let seat = client.seat()?;
    if !seat.devices.contains(Capability::Keyboard) {
        return Err(no_keymap());
    }

    seat.proxy.get_keyboard(&client.handle(), ());
    for event in client.sync()? {
        if let Event::Keyboard(_, wl_keyboard::Event::Keymap { fd, size, .. }) = event {
            let mut text = vec![0; size as usize];
            File::from(fd)
                .read_exact_at(&mut text, 0)
                .map_err(could_not("read the keyboard layout"))?;
            return Ok(text);
        }
    }
    Err(no_keymap())
}

fn no_keymap() -> Error {
    Error::new(ErrorKind::Failed, "the compositor did not give its keyboard layout")
}

/// Parses a statement such as `<AE01> = 10` into the key's name and the kernel's code for it.
fn parse_keycode(statement: &str) -> Option<(&str, u32)> {
    let (_, after_bracket) = statement.rsplit_once('<')?;
    let (name, assignment) = after_bracket.split_once('>')?;
    let number = assignment.trim().strip_prefix('=')?;
    let xkb_code: u32 = number.trim().parse().ok()?;
    Some((name, xkb_code.checked_sub(XKB_KEYCODE_OFFSET)?))
}

/// Parses a statement such as `key <AE01> { [ 1, exclam ] }`.
fn parse_key(statement: &str, codes: &HashMap<&str, u32>) -> Option<KeyDefinition> {
    let (_, after_keyword) = statement.split_once("key <")?;
    let (name, body) = after_keyword.split_once('>')?;

    let mut layouts = Vec::new();
    for (position, _) in body.match_indices('[') {
        if introduces_keysyms(&body[..position]) {
            let after_bracket = &body[position + 1..];
            let list = after_bracket.split(['[', ']']).next()?;
            layouts.push(list.split(',').map(parse_keysym).collect());
        }
    }
    Some(KeyDefinition { code: codes.get(name).copied(), layouts })
}

/// Returns whether a bracket after this text holds a layout's keysyms, and not an index or actions.
///
/// A list of keysyms follows either `{` or `symbols[layout]=`.
fn introduces_keysyms(before_bracket: &str) -> bool {
    let text = before_bracket.trim_end();
    if text.ends_with('{') {
        return true;
    }
    let Some((before_index, _)) = text.rsplit_once('[') else { return false };
    before_index.ends_with("symbols") && text.ends_with('=')
}

/// Parses a keysym given as a name (`exclam`), a number (`0x21`) or a code point (`U2116`).
fn parse_keysym(text: &str) -> Option<Keysym> {
    static BY_NAME: LazyLock<HashMap<&str, Keysym>> = LazyLock::new(keysyms_by_name);

    let text = text.trim();
    if let Some(&keysym) = BY_NAME.get(text) {
        return Some(keysym);
    }
    if let Some(digits) = text.strip_prefix("0x") {
        let number = u32::from_str_radix(digits, 16).ok()?;
        return Some(Keysym::new(number));
    }
    let code_point = u32::from_str_radix(text.strip_prefix('U')?, 16).ok()?;
    Some(Keysym::new(UNICODE_KEYSYM_FLAG | code_point))
}

/// Builds a table from names to keysyms, which the `xkeysym` crate lacks. It looks up the name of
/// each keysym that may have a name.
fn keysyms_by_name() -> HashMap<&'static str, Keysym> {
    // The legacy keysyms are those from before Unicode. Of the Unicode keysyms, only some below
    // U+3000 have names.
    let legacy = 0..0x1_0000;
    let named_unicode = UNICODE_KEYSYM_FLAG..UNICODE_KEYSYM_FLAG + 0x3000;

    let mut by_name = HashMap::new();
    for keysym in legacy.chain(named_unicode).map(Keysym::new) {
        if let Some(name) = keysym.name().and_then(|name| name.strip_prefix("XK_")) {
            by_name.insert(name, keysym);
        }
    }
    by_name
}

/// Returns a character's legacy keysym and its Unicode keysym, either of which a layout may use.
fn keysyms_meaning(character: char) -> [Keysym; 2] {
    let unicode = character_keysym(character);
    match Keysym::from_char(character) {
        Keysym::NoSymbol => [unicode, unicode],
        legacy => [legacy, unicode],
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const CYRILLIC_ES: char = 'с';
    const ENGLISH_AND_RUSSIAN: &str = r#"
        xkb_keycodes "x" { minimum = 8; <AE01> = 10; <AB03> = 54; <AB04> = 55; };
        xkb_symbols "x" {
            name[Group1]="English"; name[Group2]="Russian";
            key <AE01> { [ 1, 0x21, U2116, onehalf ] };
            key <AB03> {
                type[Group1]= "ALPHABETIC",
                symbols[Group1]= [ c, C, Cyrillic_ZHE ],
                actions[Group1]= [ NoAction() ],
                symbols[Group2]= [ Cyrillic_es, Cyrillic_ZHE ]
            };
        };"#;

    #[test]
    fn only_what_every_layout_reaches_is_typed() {
        let layouts = Layouts::parse(ENGLISH_AND_RUSSIAN);
        for character in ['1', '!', '№', 'Ж'] {
            assert!(layouts.keysym_for(character).is_ok(), "{character}");
        }
        // '½' is on the fourth level, the next two are on one layout each, and '中' is on none.
        for character in ['½', 'c', CYRILLIC_ES, '中'] {
            assert!(layouts.keysym_for(character).is_err(), "{character}");
        }
    }

    #[test]
    fn a_shortcut_finds_its_key_on_any_layout() {
        let layouts = Layouts::parse(ENGLISH_AND_RUSSIAN);
        // The keymap numbers the key <AB03> as 54, and the kernel's code is 8 less.
        let kernel_code = 54 - 8;
        assert_eq!(layouts.key_code_for('c'), Some(kernel_code));
        assert_eq!(layouts.key_code_for(CYRILLIC_ES), Some(kernel_code));
        assert_eq!(layouts.key_code_for('v'), None);
    }
}
