//! Which keys produce which character, by the rules of XKB.

use std::collections::HashMap;

use x11rb::NO_SYMBOL;
use x11rb::protocol::xkb::{GetMapMap, KeySymMap, KeyType};
use x11rb::protocol::xproto::{Keycode, ModMask};
use xkeysym::Keysym;

/// Keycode 8 is the kernel's "no key", which input methods treat specially.
const FIRST_REAL_KEYCODE: Keycode = 9;
const UNICODE_KEYSYMS: u32 = 0x0100_0000;

/// The characters of one group of a keymap.
pub struct Layout {
    chords: HashMap<char, Vec<Keycode>>,
    plain_keys: HashMap<Keysym, Keycode>,
    unused: Vec<Keycode>,
}

impl Layout {
    pub fn new(first_keycode: Keycode, map: &GetMapMap, group: u8, locked: ModMask) -> Self {
        let types = map.types_rtrn.as_deref().unwrap_or_default();
        let keys = || (first_keycode..=Keycode::MAX).zip(map.syms_rtrn.iter().flatten());
        let modifiers_of = |keycode| {
            map.modmap_rtrn
                .iter()
                .flatten()
                .find(|key| key.keycode == keycode)
                .map(|key| key.mods)
        };
        let modifier_key = |keysym: Keysym| {
            let mut candidates =
                keys().filter(|(_, key)| keysym_at(key, types, group, locked) == Some(keysym));
            candidates.find_map(|(keycode, _)| Some((keycode, modifiers_of(keycode)?)))
        };
        let (shift, alt_gr) =
            (modifier_key(Keysym::Shift_L), modifier_key(Keysym::ISO_Level3_Shift));

        let mut chords = HashMap::new();
        // The simplest chord wins. AltGr goes down first, because some layouts make Shift+AltGr Compose.
        for held in [[None, None], [None, shift], [alt_gr, None], [alt_gr, shift]] {
            let held = held.into_iter().flatten();
            let modifiers = held.clone().fold(locked, |all, (_, modifiers)| all | modifiers);
            for (keycode, key) in keys() {
                if let Some(character) =
                    keysym_at(key, types, group, modifiers).and_then(character_of)
                {
                    let chord =
                        || held.clone().map(|(keycode, _)| keycode).chain([keycode]).collect();
                    chords.entry(character).or_insert_with(chord);
                }
            }
        }
        let mut plain_keys = HashMap::new();
        for (keycode, key) in keys() {
            if let Some(keysym) = keysym_at(key, types, group, locked) {
                plain_keys.entry(keysym).or_insert(keycode);
            }
        }
        let unused = keys()
            .filter(|(_, key)| key.syms.iter().all(|&keysym| keysym == NO_SYMBOL))
            .map(|(keycode, _)| keycode)
            .filter(|&keycode| keycode >= FIRST_REAL_KEYCODE && modifiers_of(keycode).is_none())
            .collect();
        Self { chords, plain_keys, unused }
    }

    /// In the order in which to press them.
    pub fn keys_for(&self, character: char) -> Option<&[Keycode]> {
        self.chords.get(&character).map(Vec::as_slice)
    }

    /// The key that gives this keysym with no modifier held.
    pub fn plain_key(&self, keysym: Keysym) -> Option<Keycode> {
        self.plain_keys.get(&keysym).copied()
    }

    pub fn unused_keycodes(&self) -> Vec<Keycode> {
        self.unused.clone()
    }
}

/// Beyond Latin-1 this is the Unicode keysym, since toolkits disagree on what some older ones mean.
pub fn keysym_for(character: char) -> u32 {
    match character {
        '\n' => Keysym::Return.raw(),
        '\t' => Keysym::Tab.raw(),
        ..='\u{ff}' => character.into(),
        _ => UNICODE_KEYSYMS | u32::from(character),
    }
}

fn character_of(keysym: Keysym) -> Option<char> {
    match keysym {
        Keysym::Return => Some('\n'),
        Keysym::Tab => Some('\t'),
        // Applications give keypad keys meanings of their own.
        _ if keysym.is_keypad_key() => None,
        _ => keysym.key_char().filter(|character| !character.is_control()),
    }
}

fn keysym_at(key: &KeySymMap, types: &[KeyType], group: u8, modifiers: ModMask) -> Option<Keysym> {
    let group = usize::from(group_of(key, group)?);
    let key_type = types.get(usize::from(*key.kt_index.get(group)?))?;
    let relevant = modifiers & key_type.mods_mask;
    let level = key_type
        .map
        .iter()
        .find(|entry| entry.active && entry.mods_mask == relevant)
        .map_or(0, |entry| entry.level);
    key.syms
        .get(group * usize::from(key.width) + usize::from(level))
        .copied()
        .map(Keysym::new)
}

/// A key with fewer groups than the keyboard says for itself which one stands in.
fn group_of(key: &KeySymMap, group: u8) -> Option<u8> {
    const CLAMP: u8 = 0x40;
    const REDIRECT: u8 = 0x80;
    let count = key.group_info & 0x0f;
    let last = count.checked_sub(1)?;
    Some(match key.group_info & (CLAMP | REDIRECT) {
        _ if group <= last => group,
        CLAMP => last,
        REDIRECT => Some((key.group_info >> 4) & 0x03)
            .filter(|&target| target <= last)
            .unwrap_or(0),
        _ => group % count,
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn key(group_info: u8) -> KeySymMap {
        KeySymMap { kt_index: [0; 4], group_info, width: 1, syms: Vec::new() }
    }

    #[test]
    fn a_missing_group_wraps_clamps_or_redirects() {
        assert_eq!(group_of(&key(0x02), 2), Some(0));
        assert_eq!(group_of(&key(0x42), 2), Some(1));
        assert_eq!(group_of(&key(0x93), 3), Some(1));
        assert_eq!(group_of(&key(0xb2), 2), Some(0));
        assert_eq!(group_of(&key(0x00), 0), None);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn a_lent_keysym_means_its_character(character in any::<char>()) {
            prop_assume!(!character.is_control() || matches!(character, '\n' | '\t'));
            prop_assert_eq!(character_of(Keysym::new(keysym_for(character))), Some(character));
        }
    }
}
