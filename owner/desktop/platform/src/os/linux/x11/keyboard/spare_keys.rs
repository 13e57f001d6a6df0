//! Decides which spare keycode stands for which character that the layout lacks.
//!
//! A spare keycode is the number of a key that the layout does not use. Mapping it to a character
//! for a while lets that character be typed.

use x11rb::protocol::xproto::Keycode;

use crate::os::linux::keysyms::first_distinct;

/// The keycodes that the layout does not use, and the character that each stands for at present.
pub struct SpareKeys {
    keys: Vec<SpareKey>,
}

struct SpareKey {
    keycode: Keycode,
    character: Option<char>,
}

impl SpareKeys {
    /// Starts with none of the keycodes assigned.
    pub fn new(keycodes: &[Keycode]) -> Self {
        let keys = keycodes
            .iter()
            .map(|&keycode| SpareKey { keycode, character: None })
            .collect();
        Self { keys }
    }

    /// Returns the keycode that stands for a character, if one does.
    pub fn keycode_for(&self, character: char) -> Option<Keycode> {
        let key = self.keys.iter().find(|key| key.character == Some(character))?;
        Some(key.keycode)
    }

    /// Gives keycodes to the `upcoming` characters in order, until the keycodes run out. Returns
    /// the assignments that are new.
    ///
    /// A character that has a keycode keeps it, because each change makes every application
    /// reload the keymap.
    pub fn assign(&mut self, upcoming: impl Iterator<Item = char>) -> Vec<(Keycode, char)> {
        let needed = first_distinct(upcoming, self.keys.len());
        let mut unassigned = needed.clone();
        unassigned.retain(|&character| self.keycode_for(character).is_none());
        let mut unassigned = unassigned.into_iter();

        let mut changes = Vec::new();
        for key in &mut self.keys {
            let is_still_needed = key.character.is_some_and(|current| needed.contains(&current));
            if is_still_needed {
                continue;
            }
            let Some(character) = unassigned.next() else { break };
            key.character = Some(character);
            changes.push((key.keycode, character));
        }
        changes
    }

    /// Ends every assignment, and returns the keycodes that had one.
    pub fn clear(&mut self) -> Vec<Keycode> {
        let mut cleared = Vec::new();
        for key in &mut self.keys {
            if key.character.is_some() {
                key.character = None;
                cleared.push(key.keycode);
            }
        }
        cleared
    }
}

#[cfg(test)]
mod tests {
    use std::collections::{BTreeMap, BTreeSet};

    use proptest::prelude::*;

    use super::*;
    use crate::fixed_seed::fixed_seed;

    proptest! {
        #![proptest_config(fixed_seed())]

        #[test]
        fn the_keymap_spells_the_text_in_few_rounds_and_ends_empty(
            text in "[а-я]{0,80}",
            spare_count in 1..20u8,
        ) {
            let text: Vec<char> = text.chars().collect();
            let keycodes: Vec<_> = (0..spare_count).collect();
            let mut spare_keys = SpareKeys::new(&keycodes);

            // This types the text as the typist does. A round is one call of `assign`.
            let mut keymap = BTreeMap::new();
            let mut round_count = 0;
            let mut change_count = 0;
            for (index, &character) in text.iter().enumerate() {
                if spare_keys.keycode_for(character).is_none() {
                    let changes = spare_keys.assign(text[index..].iter().copied());
                    round_count += 1;
                    change_count += changes.len();
                    keymap.extend(changes);
                }
                let keycode = spare_keys.keycode_for(character).unwrap();
                prop_assert_eq!(keymap[&keycode], character);
            }

            // Each round of assignments covers at least as many characters as there are keycodes.
            prop_assert!(round_count <= text.len().div_ceil(keycodes.len()));
            let distinct_count = text.iter().collect::<BTreeSet<_>>().len();
            // If all the characters fit at once, each is assigned exactly once.
            if distinct_count <= keycodes.len() {
                prop_assert_eq!(change_count, distinct_count);
            }
            let mapped: Vec<_> = keymap.into_keys().collect();
            prop_assert_eq!(spare_keys.clear(), mapped);
        }
    }
}
