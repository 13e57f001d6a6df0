//! Which unused keycode stands for which character at the moment.

use x11rb::protocol::xproto::Keycode;

pub struct Loans {
    slots: Vec<(Keycode, Option<char>)>,
}

impl Loans {
    pub fn new(unused: Vec<Keycode>) -> Self {
        Self { slots: unused.into_iter().map(|keycode| (keycode, None)).collect() }
    }

    pub fn keycode_for(&self, character: char) -> Option<Keycode> {
        self.slots
            .iter()
            .find(|(_, holder)| *holder == Some(character))
            .map(|&(keycode, _)| keycode)
    }

    /// Makes room for as long a run of `upcoming` as fits, and returns the keycodes that change. Each
    /// change makes every application reload the keymap, so a character that has a keycode keeps it.
    pub fn lend(&mut self, upcoming: impl Iterator<Item = char>) -> Vec<(Keycode, char)> {
        let mut wanted = Vec::new();
        for character in upcoming {
            if wanted.len() == self.slots.len() {
                break;
            }
            if !wanted.contains(&character) {
                wanted.push(character);
            }
        }
        let newcomers: Vec<_> = wanted
            .iter()
            .copied()
            .filter(|&c| self.keycode_for(c).is_none())
            .collect();
        let vacant = self
            .slots
            .iter_mut()
            .filter(|(_, holder)| !holder.is_some_and(|c| wanted.contains(&c)));
        vacant
            .zip(newcomers)
            .map(|((keycode, holder), character)| (*keycode, *holder.insert(character)))
            .collect()
    }

    /// Ends every loan, and returns the keycodes to clear.
    pub fn recall(&mut self) -> Vec<Keycode> {
        self.slots
            .iter_mut()
            .filter_map(|(keycode, holder)| holder.take().map(|_| *keycode))
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use std::collections::{BTreeMap, BTreeSet};

    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn the_keymap_spells_the_text_in_few_rounds_and_ends_empty(text in "[а-я]{0,80}", room in 1..20u8) {
            let text: Vec<char> = text.chars().collect();
            let mut loans = Loans::new((0..room).collect());
            let mut keymap = BTreeMap::new();
            let (mut rounds, mut changes) = (0, 0);
            for (index, &character) in text.iter().enumerate() {
                if loans.keycode_for(character).is_none() {
                    let lent = loans.lend(text[index..].iter().copied());
                    (rounds, changes) = (rounds + 1, changes + lent.len());
                    keymap.extend(lent);
                }
                prop_assert_eq!(keymap[&loans.keycode_for(character).unwrap()], character);
            }
            prop_assert!(rounds <= text.len().div_ceil(room.into()));
            let distinct = text.iter().collect::<BTreeSet<_>>().len();
            prop_assert!(distinct > room.into() || changes == distinct);
            prop_assert_eq!(loans.recall(), keymap.into_keys().collect::<Vec<_>>());
        }
    }
}
