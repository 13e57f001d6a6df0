//! Works out which keys produce which character, by the rules of XKB.
//!
//! A keymap holds up to four layouts, which XKB calls groups. Within a group a key has several
//! levels, and the key's type says which modifiers select which level.
//! A keycode is a key's place, and a keysym is what it gives on one level.

use std::collections::HashMap;

use x11rb::NO_SYMBOL;
use x11rb::protocol::xkb::{GetMapReply, KeySymMap};
use x11rb::protocol::xproto::{Keycode, ModMask};
use xkeysym::Keysym;

/// The first keycode to use. Keycode 8 is the kernel's "no key", which input methods treat
/// specially.
const FIRST_REAL_KEYCODE: Keycode = 9;

// The parts of a key's `group_info`: how many groups it has, and which group stands in for a group
// that it lacks.
const GROUP_COUNT_MASK: u8 = 0x0f;
const REDIRECT_TARGET_MASK: u8 = 0x30;
const REDIRECT_TARGET_SHIFT: u8 = 4;
const CLAMP_INTO_RANGE: u8 = 0x40;
const REDIRECT_INTO_RANGE: u8 = 0x80;

/// The keys of one group of a keymap.
pub struct Layout {
    /// For each character, the modifier keys to hold and then the key to press.
    keys_by_character: HashMap<char, Vec<Keycode>>,
    /// The first key that gives each keysym with no modifier held.
    unmodified_keys: HashMap<Keysym, Keycode>,
    spare_keycodes: Vec<Keycode>,
}

impl Layout {
    /// Indexes one group of a keymap, as it behaves while `locks` are on.
    pub fn new(keymap: &GetMapReply, group: u8, locks: ModMask) -> Self {
        let active = ActiveGroup { keymap, group, locks };
        Self {
            keys_by_character: active.keys_by_character(),
            unmodified_keys: active.unmodified_keys(),
            spare_keycodes: active.spare_keycodes(),
        }
    }

    /// Returns the keys that type a character, in the order in which to press them.
    pub fn keys_for(&self, character: char) -> Option<&[Keycode]> {
        self.keys_by_character.get(&character).map(Vec::as_slice)
    }

    /// Returns the key that gives this keysym with no modifier held.
    pub fn unmodified_key(&self, keysym: Keysym) -> Option<Keycode> {
        self.unmodified_keys.get(&keysym).copied()
    }

    /// Returns the keycodes that mean nothing, and so can be mapped to any character for a while.
    pub fn spare_keycodes(&self) -> &[Keycode] {
        &self.spare_keycodes
    }
}

/// A key such as Shift, and the modifiers that are in force while it is down.
#[derive(Clone, Copy)]
struct ModifierKey {
    keycode: Keycode,
    modifiers: ModMask,
}

/// A keymap, with the group and the locks that decide what its keys give.
struct ActiveGroup<'a> {
    keymap: &'a GetMapReply,
    group: u8,
    locks: ModMask,
}

impl ActiveGroup<'_> {
    fn keys_by_character(&self) -> HashMap<char, Vec<Keycode>> {
        let mut keys_by_character = HashMap::new();
        for held in self.modifier_combinations() {
            let modifiers = held.iter().fold(self.locks, |all, held_key| all | held_key.modifiers);
            for (keycode, key) in self.keys() {
                let keysym = self.keysym(key, modifiers);
                let Some(character) = keysym.and_then(typed_character) else { continue };
                // The first combination that gives a character is the simplest, and is kept.
                keys_by_character.entry(character).or_insert_with(|| {
                    held.iter()
                        .map(|modifier| modifier.keycode)
                        .chain([keycode])
                        .collect()
                });
            }
        }
        keys_by_character
    }

    /// Returns the ways of holding Shift and AltGr that this layout has, simplest first.
    fn modifier_combinations(&self) -> Vec<Vec<ModifierKey>> {
        let shift = self.modifier_key(Keysym::Shift_L);
        let alt_gr = self.modifier_key(Keysym::ISO_Level3_Shift);

        let mut combinations = vec![Vec::new()];
        if let Some(shift) = shift {
            combinations.push(vec![shift]);
        }
        if let Some(alt_gr) = alt_gr {
            combinations.push(vec![alt_gr]);
            if let Some(shift) = shift {
                // AltGr goes down first, because some layouts make Shift+AltGr the Compose key.
                combinations.push(vec![alt_gr, shift]);
            }
        }
        combinations
    }

    /// Returns the first key that gives this keysym and really acts as a modifier.
    fn modifier_key(&self, keysym: Keysym) -> Option<ModifierKey> {
        for (keycode, key) in self.keys() {
            if self.keysym(key, self.locks) == Some(keysym)
                && let Some(modifiers) = self.modifiers_of(keycode)
            {
                return Some(ModifierKey { keycode, modifiers });
            }
        }
        None
    }

    fn unmodified_keys(&self) -> HashMap<Keysym, Keycode> {
        let mut unmodified_keys = HashMap::new();
        for (keycode, key) in self.keys() {
            if let Some(keysym) = self.keysym(key, self.locks) {
                unmodified_keys.entry(keysym).or_insert(keycode);
            }
        }
        unmodified_keys
    }

    fn spare_keycodes(&self) -> Vec<Keycode> {
        let mut spares = Vec::new();
        for (keycode, key) in self.keys() {
            let gives_nothing = key.syms.iter().all(|&keysym| keysym == NO_SYMBOL);
            let is_modifier = self.modifiers_of(keycode).is_some();
            if gives_nothing && !is_modifier && keycode >= FIRST_REAL_KEYCODE {
                spares.push(keycode);
            }
        }
        spares
    }

    /// Returns each key of the keymap with its keycode.
    fn keys(&self) -> impl Iterator<Item = (Keycode, &KeySymMap)> {
        let keycodes = self.keymap.first_key_sym..=Keycode::MAX;
        let keys = self.keymap.map.syms_rtrn.as_deref().unwrap_or_default();
        keycodes.zip(keys)
    }

    /// Returns the modifiers that a key sets, or `None` if it is not a modifier key.
    fn modifiers_of(&self, keycode: Keycode) -> Option<ModMask> {
        let modifier_keys = self.keymap.map.modmap_rtrn.as_deref()?;
        let key = modifier_keys.iter().find(|key| key.keycode == keycode)?;
        Some(key.mods)
    }

    /// Returns the keysym that a key gives while these modifiers are in force.
    fn keysym(&self, key: &KeySymMap, modifiers: ModMask) -> Option<Keysym> {
        let group = usize::from(effective_group(key, self.group)?);
        let type_index = usize::from(*key.kt_index.get(group)?);
        let key_type = self.keymap.map.types_rtrn.as_deref()?.get(type_index)?;

        // The type lists the modifiers that select each level. Any other combination selects the
        // first level.
        let relevant = modifiers & key_type.mods_mask;
        let entry = key_type
            .map
            .iter()
            .find(|entry| entry.active && entry.mods_mask == relevant);
        let level = match entry {
            Some(entry) => usize::from(entry.level),
            None => 0,
        };

        // The keysyms are listed group after group, with `width` levels in each.
        let keysym = key.syms.get(group * usize::from(key.width) + level)?;
        Some(Keysym::new(*keysym))
    }
}

/// Returns the character that a keysym types, with `'\n'` for Return and `'\t'` for Tab.
fn typed_character(keysym: Keysym) -> Option<char> {
    match keysym {
        Keysym::Return => Some('\n'),
        Keysym::Tab => Some('\t'),
        // Applications give the keypad's keys meanings of their own.
        _ if keysym.is_keypad_key() => None,
        _ => keysym.key_char().filter(|character| !character.is_control()),
    }
}

/// Returns the group that a key uses while `group` is active, or `None` if the key has no group.
///
/// A key may lack the active group. The key's flags then say which of its own groups stands in.
fn effective_group(key: &KeySymMap, group: u8) -> Option<u8> {
    let group_count = key.group_info & GROUP_COUNT_MASK;
    if group_count == 0 {
        return None;
    }
    if group < group_count {
        return Some(group);
    }

    let stand_in = match key.group_info & (CLAMP_INTO_RANGE | REDIRECT_INTO_RANGE) {
        CLAMP_INTO_RANGE => group_count - 1,
        REDIRECT_INTO_RANGE => {
            let target = (key.group_info & REDIRECT_TARGET_MASK) >> REDIRECT_TARGET_SHIFT;
            // If the key lacks the target group too, its first group stands in.
            if target < group_count { target } else { 0 }
        }
        _wrap_around => group % group_count,
    };
    Some(stand_in)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::fixed_seed::fixed_seed;
    use crate::os::linux::keysyms::character_keysym;

    /// Returns a key with this many groups, and these flags for a group that it lacks.
    fn key(group_count: u8, flags: u8) -> KeySymMap {
        KeySymMap {
            kt_index: [0; 4],
            group_info: group_count | flags,
            width: 1,
            syms: Vec::new(),
        }
    }

    fn redirect_to(group: u8) -> u8 {
        REDIRECT_INTO_RANGE | (group << REDIRECT_TARGET_SHIFT)
    }

    #[test]
    fn a_missing_group_wraps_clamps_or_redirects() {
        // Groups count from 0, so a key with two groups lacks group 2. A key with neither flag
        // wraps around.
        let wrap = 0;
        assert_eq!(effective_group(&key(2, wrap), 2), Some(0));
        assert_eq!(effective_group(&key(2, CLAMP_INTO_RANGE), 2), Some(1));
        assert_eq!(effective_group(&key(3, redirect_to(1)), 3), Some(1));
        assert_eq!(effective_group(&key(2, redirect_to(3)), 2), Some(0));
        assert_eq!(effective_group(&key(0, wrap), 0), None);
    }

    proptest! {
        #![proptest_config(fixed_seed())]

        #[test]
        fn the_keysym_for_a_character_types_that_character(character in any::<char>()) {
            prop_assume!(!character.is_control() || matches!(character, '\n' | '\t'));
            prop_assert_eq!(typed_character(character_keysym(character)), Some(character));
        }
    }
}
