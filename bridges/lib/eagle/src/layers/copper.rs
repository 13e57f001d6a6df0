//! A board's copper layers, and the translation of their numbers to classic EAGLE's.
//!
//! A file with Fusion's "extended layers" numbers its copper in two ways of its own:
//!
//! - A *setup number* is used in the rule `layerSetup` and in a via's `extent`. The bottom is 64.
//! - A *stored number* is used in an object's `layer`. It is the setup number up to 16, and the
//!   setup number plus 240 above that.
//!
//! In any other file, both are the same as the *classic number*, which is EAGLE's: the top is
//! 1 and the bottom 16.

use std::collections::BTreeSet;

use super::numbers::{BOTTOM, EXTRA_COPPER_BASE, TOP};
use crate::design_rules;
use crate::source::Source;
use crate::xml::Element;

/// The setup number of the bottom, with extended layers.
pub const EXTENDED_BOTTOM: u16 = 64;
/// What is added to a setup number above 16 to get the stored number.
const EXTENDED_SHIFT: u16 = 240;
/// A classic number that no layer has.
const NO_LAYER: u16 = 0;

/// The two numbers of one copper layer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CopperLayer {
    /// The number that the file's objects give for the layer.
    pub stored: u16,
    /// The number that classic EAGLE has for the layer.
    pub classic: u16,
}

/// The copper layers that a board uses.
#[derive(Default)]
pub struct Copper {
    /// The layers, from top to bottom.
    pub stack: Vec<CopperLayer>,
    /// Whether the file uses Fusion's extended layers.
    pub is_extended: bool,
    /// The design rule `layerSetup`, such as `(1+2*15+16)`. It is empty if the file has none.
    pub setup: String,
}

impl Copper {
    /// Reads the stack from a board's design rules. Without those, it has a top and a bottom.
    pub fn of(source: &Source) -> Self {
        let rules = source.body().child("designrules");
        let settings = source.root.child("drawing").list("settings");
        let is_extended = settings.iter().any(|setting| setting.attr("extendedlayers") == "yes")
            || rules.attr("version").contains("ExtendedLayers");
        Self::new(design_rules::parameter(rules, "layerSetup"), is_extended)
    }

    fn new(setup: &str, is_extended: bool) -> Self {
        let mut setup_numbers = numbers_in_setup(setup);
        if setup_numbers.is_empty() {
            let bottom = if is_extended { EXTENDED_BOTTOM } else { BOTTOM };
            setup_numbers = vec![TOP, bottom];
        }

        let mut classic_numbers = number_from_each_end(&setup_numbers);
        if is_extended && !are_usable(&classic_numbers, &setup_numbers) {
            classic_numbers = number_consecutively(&setup_numbers);
        }

        let mut copper = Self { stack: Vec::new(), is_extended, setup: setup.into() };
        for (setup_number, classic) in setup_numbers.into_iter().zip(classic_numbers) {
            let stored = copper.stored_number(setup_number);
            copper.stack.push(CopperLayer { stored, classic });
        }
        copper
    }

    fn stored_number(&self, setup_number: u16) -> u16 {
        if self.is_extended && setup_number > BOTTOM {
            return setup_number.saturating_add(EXTENDED_SHIFT);
        }
        setup_number
    }

    /// Converts a stored number to a classic one. A layer that is not copper keeps its number.
    ///
    /// Copper that is not in the stack keeps its number too, unless that is the classic number of a
    /// layer in the stack. In that case the result is 0, which is no layer.
    pub fn classic(&self, stored_number: u16) -> u16 {
        let in_stack = self.stack.iter().find(|layer| layer.stored == stored_number);
        if let Some(layer) = in_stack {
            return layer.classic;
        }
        let is_taken = self.stack.iter().any(|layer| layer.classic == stored_number);
        if is_taken { NO_LAYER } else { stored_number }
    }

    /// Converts a setup number to a classic one.
    pub(crate) fn classic_from_setup(&self, setup_number: u16) -> u16 {
        self.classic(self.stored_number(setup_number))
    }

    /// Returns the classic number of the layer that an object is on.
    pub fn layer_of(&self, object: &Element) -> u16 {
        self.classic(object.number("layer") as u16)
    }

    /// Returns the classic numbers of the copper layers, from top to bottom.
    pub fn numbers(&self) -> Vec<u16> {
        self.stack.iter().map(|layer| layer.classic).collect()
    }

    /// Returns the classic numbers of the layers that a via passes through, given its `extent`,
    /// such as `1-16`.
    pub fn span(&self, extent: &str) -> Vec<u16> {
        let ends: Vec<u16> = extent
            .split('-')
            .filter_map(|end| end.trim().parse().ok())
            .map(|setup_number| self.stored_number(setup_number))
            .collect();
        let Some(&upper) = ends.iter().min() else { return Vec::new() };
        let Some(&lower) = ends.iter().max() else { return Vec::new() };

        let passed = self
            .stack
            .iter()
            .filter(|layer| (upper..=lower).contains(&layer.stored));
        passed.map(|layer| layer.classic).collect()
    }
}

/// Returns the layers that a `layerSetup` names, in order. A number beside a colon is the depth of
/// a blind via, and repeats one of the others.
fn numbers_in_setup(setup: &str) -> Vec<u16> {
    let numbers: BTreeSet<u16> = setup
        .split(|c: char| !c.is_ascii_digit())
        .filter_map(|digits| digits.parse().ok())
        .filter(|number| (TOP..=EXTENDED_BOTTOM).contains(number))
        .collect();
    numbers.into_iter().collect()
}

/// Numbers the layers as Fusion's own export does: the upper ones keep their distance from the top,
/// and the lower ones keep their distance from the bottom. In a deep stack the results can collide.
fn number_from_each_end(setup_numbers: &[u16]) -> Vec<u16> {
    let to_classic = |&number: &u16| match number {
        ..=BOTTOM => number,
        _ => number.saturating_sub(EXTENDED_BOTTOM - BOTTOM),
    };
    setup_numbers.iter().map(to_classic).collect()
}

/// Returns whether the numbers from [`number_from_each_end`] can stand for these extended layers.
fn are_usable(classic_numbers: &[u16], setup_numbers: &[u16]) -> bool {
    let rise_from_top = classic_numbers.is_sorted_by(|upper, lower| upper < lower);
    let are_all_layers = !classic_numbers.contains(&NO_LAYER);
    // Setup number 16 is an inner layer, but it would keep that number, which is EAGLE's bottom.
    let inner_layer_becomes_bottom = setup_numbers.contains(&BOTTOM);
    rise_from_top && are_all_layers && !inner_layer_becomes_bottom
}

/// Numbers the layers by their place in the stack, except for the bottom.
fn number_consecutively(setup_numbers: &[u16]) -> Vec<u16> {
    let mut classic_numbers = Vec::new();
    for (place, &setup_number) in (TOP..).zip(setup_numbers) {
        let classic = if setup_number == EXTENDED_BOTTOM {
            BOTTOM
        } else if place < BOTTOM {
            place
        } else {
            EXTRA_COPPER_BASE + place
        };
        classic_numbers.push(classic);
    }
    classic_numbers
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn plain(setup: &str) -> Copper {
        let is_extended = false;
        Copper::new(setup, is_extended)
    }

    fn extended(setup: &str) -> Copper {
        let is_extended = true;
        Copper::new(setup, is_extended)
    }

    #[test]
    fn every_form_of_layer_setup_gives_its_layers() {
        assert_eq!(plain("((1*16))").numbers(), [1, 16]);
        assert_eq!(plain("((1*2)*(15*16))").numbers(), [1, 2, 15, 16]);
        assert_eq!(plain("[2:(1*(2*3*4*5)*16):5]").numbers(), [1, 2, 3, 4, 5, 16]);
        assert_eq!(extended("(1+2*63+64)").numbers(), [1, 2, 15, 16]);
        assert_eq!(extended("(1+16*17+64)").numbers(), [1, 2, 3, 16]);
        assert_eq!(extended("").numbers(), [1, 16]);
    }

    #[test]
    fn extended_numbers_become_classic_ones() {
        let copper = extended("(1+2*63+64)");

        // Above 16, a stored number is the setup number plus 240.
        assert_eq!(copper.classic(64 + 240), 16);
        assert_eq!(copper.classic(63 + 240), 15);
        // The stack has no stored 16, and the classic 16 is taken by the bottom.
        assert_eq!(copper.classic(16), NO_LAYER);
        // 21 is not copper.
        assert_eq!(copper.classic(21), 21);
        assert_eq!(copper.span("2-63"), [2, 15]);
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(7),
            ..ProptestConfig::default()
        })]

        #[test]
        fn no_two_layers_get_the_same_number(
            inner_layers in prop::collection::btree_set(2..64_u16, 0..24),
        ) {
            let inner_setup: String =
                inner_layers.iter().map(|layer| format!("*{layer}")).collect();

            let numbers = extended(&format!("(1{inner_setup}*64)")).numbers();

            prop_assert_eq!(numbers.first(), Some(&TOP));
            prop_assert_eq!(numbers.last(), Some(&BOTTOM));
            let distinct: BTreeSet<_> = numbers.iter().collect();
            prop_assert_eq!(distinct.len(), inner_layers.len() + 2);

            // EAGLE's inner layers are 2 to 15.
            let is_too_deep_for_eagle = inner_layers.len() > 14;
            for number in numbers {
                let is_extra = number > EXTRA_COPPER_BASE;
                prop_assert!(number <= BOTTOM || (is_too_deep_for_eagle && is_extra));
            }
        }
    }
}
