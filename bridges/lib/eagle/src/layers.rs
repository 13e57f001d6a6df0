//! Copper layers. Everything here numbers them as classic EAGLE does, with the bottom as 16, whatever the file stores.

use adom_assembly::rounded;
use schemars::JsonSchema;
use serde::Serialize;

use crate::{Element, Source};

pub const TOP: u16 = 1;
pub const BOTTOM: u16 = 16;
/// With extended layers, the stack counts to 64, and objects above 16 are on that number plus 240.
const EXTENDED_BOTTOM: u16 = 64;
const EXTENDED_SHIFT: u16 = 240;

#[derive(Default)]
pub struct Copper {
    /// From top to bottom: the number on objects in the file, and the classic one.
    pub stack: Vec<(u16, u16)>,
    pub is_extended: bool,
    pub setup: String,
}

#[derive(Serialize, JsonSchema)]
pub struct Stratum {
    #[serde(rename = "type")]
    kind: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    layer: Option<u16>,
    pub thickness: f64,
}

/// Such as `8mil`, in millimetres.
pub fn length(text: &str) -> f64 {
    let (number, unit) = text.trim().split_at(
        text.trim()
            .find(|c: char| c.is_alphabetic())
            .unwrap_or(text.trim().len()),
    );
    let scale = match unit {
        "mil" => 0.0254,
        "inch" | "in" => 25.4,
        "mic" | "um" | "µm" => 0.001,
        _ => 1.0,
    };
    number
        .trim()
        .parse()
        .ok()
        .filter(|number: &f64| number.abs() < 1e6)
        .unwrap_or_default()
        * scale
}

pub fn parameter<'a>(rules: &'a Element, name: &str) -> &'a str {
    rules
        .each("param")
        .find(|parameter| parameter.word("name") == name)
        .map_or("", |parameter| parameter.word("value"))
}

/// The layer that a part on the bottom has in place of this one.
pub fn opposite(layer: u16) -> u16 {
    match layer {
        TOP => BOTTOM,
        BOTTOM => TOP,
        21..=42 | 51 | 52 => layer - 1 + 2 * (layer % 2),
        other => other,
    }
}

/// A number next to a colon is the depth of a blind via, and those are among the others too.
fn in_setup(setup: &str) -> Vec<u16> {
    let numbers = setup
        .split(|c: char| !c.is_ascii_digit())
        .filter_map(|number| number.parse().ok());
    Vec::from_iter(
        numbers
            .filter(|number| (1..=EXTENDED_BOTTOM).contains(number))
            .collect::<std::collections::BTreeSet<_>>(),
    )
}

impl Copper {
    pub fn of(source: &Source) -> Self {
        let rules = source.body().get("designrules");
        let is_extended = source
            .root
            .get("drawing")
            .list("settings")
            .iter()
            .any(|setting| setting.word("extendedlayers") == "yes");
        Self::new(
            parameter(rules, "layerSetup"),
            is_extended || rules.word("version").contains("ExtendedLayers"),
        )
    }

    fn new(setup: &str, is_extended: bool) -> Self {
        let bottom = if is_extended { EXTENDED_BOTTOM } else { BOTTOM };
        let numbers = Some(in_setup(setup))
            .filter(|numbers| !numbers.is_empty())
            .unwrap_or(vec![TOP, bottom]);
        let mut this = Self { stack: Vec::new(), is_extended, setup: setup.into() };
        // As Fusion's own export does, the lower half keeps its distance from the bottom.
        let mut classic: Vec<_> = numbers
            .iter()
            .map(|number| {
                if *number > BOTTOM {
                    number.saturating_sub(EXTENDED_BOTTOM - BOTTOM)
                } else {
                    *number
                }
            })
            .collect();
        if is_extended
            && (!classic.is_sorted_by(|a, b| a < b)
                || numbers.contains(&BOTTOM)
                || classic.contains(&0))
        {
            // Past 16 layers there are no classic numbers, so the others go above all of EAGLE's.
            let renumbered = |(number, place): (&u16, u16)| {
                if *number == bottom {
                    BOTTOM
                } else if place < BOTTOM {
                    place
                } else {
                    place + 300
                }
            };
            classic = numbers.iter().zip(1..).map(renumbered).collect();
        }
        this.stack = numbers
            .iter()
            .map(|number| this.on_objects(*number))
            .zip(classic)
            .collect();
        this
    }

    fn on_objects(&self, in_stack: u16) -> u16 {
        if self.is_extended && in_stack > BOTTOM {
            in_stack.saturating_add(EXTENDED_SHIFT)
        } else {
            in_stack
        }
    }

    /// For an object's `layer`. 0 for copper that is not in the stack and would be taken for some that is.
    pub fn classic(&self, stored: u16) -> u16 {
        let listed = self
            .stack
            .iter()
            .find(|(own, _)| *own == stored)
            .map(|(_, classic)| *classic);
        let is_taken = self.stack.iter().any(|(_, classic)| *classic == stored);
        listed.unwrap_or(if is_taken { 0 } else { stored })
    }

    pub fn layer_of(&self, object: &Element) -> u16 {
        self.classic(object.number("layer") as u16)
    }

    /// For a number in `layerSetup` or a via's `extent`.
    pub fn classic_in_stack(&self, number: u16) -> u16 {
        self.classic(self.on_objects(number))
    }

    pub fn numbers(&self) -> Vec<u16> {
        self.stack.iter().map(|(_, classic)| *classic).collect()
    }

    /// The layers that a via passes.
    pub fn span(&self, extent: &str) -> Vec<u16> {
        let ends: Vec<u16> = extent
            .split('-')
            .filter_map(|end| end.trim().parse().ok())
            .map(|end| self.on_objects(end))
            .collect();
        let passed = self.stack.iter().filter(|(stored, _)| {
            ends.iter().any(|end| end <= stored) && ends.iter().any(|end| end >= stored)
        });
        passed.map(|(_, classic)| *classic).collect()
    }

    /// Also says whether it is from a real stack-up, and not from the design rules, which are often left as they came.
    pub fn strata(&self, rules: &Element) -> (Vec<Stratum>, bool) {
        let stated = |layer: &Element| {
            let (kind, thickness) = (
                layer.word("type").to_lowercase(),
                rounded(length(layer.get("material").word("thickness"))),
            );
            let copper = (kind == "signal" || kind == "plane")
                .then(|| self.classic(self.on_objects(layer.number("layer") as u16)));
            let copper = copper.map(|number| {
                if number > 300 + EXTENDED_BOTTOM {
                    self.layer_of(layer)
                } else {
                    number
                }
            });
            (copper.is_some() || kind == "core" || kind == "prepreg").then(|| Stratum {
                kind: if copper.is_some() { "copper".into() } else { kind },
                layer: copper,
                thickness,
            })
        };
        let mut strata: Vec<_> = rules
            .get("layerstackup")
            .each("layerdef")
            .filter_map(stated)
            .collect();
        if !strata.is_empty() {
            return (strata, true);
        }
        let nth = |name, layer: u16| {
            rounded(length(
                parameter(rules, name)
                    .split_whitespace()
                    .nth(usize::from(layer.saturating_sub(1)))
                    .unwrap_or_default(),
            ))
        };
        let mut gaps = self.setup.chars().filter_map(|sign| {
            [('*', "core"), ('+', "prepreg")]
                .into_iter()
                .find(|(own, _)| *own == sign)
        });
        for layer in self.numbers() {
            strata.push(Stratum {
                kind: "copper".into(),
                layer: Some(layer),
                thickness: nth("mtCopper", layer),
            });
            strata.extend(gaps.next().map(|(_, kind)| Stratum {
                kind: kind.into(),
                layer: None,
                thickness: nth("mtIsolate", layer),
            }));
        }
        (strata, false)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn every_way_of_writing_a_stack_gives_its_layers() {
        for (setup, is_extended, expected) in [
            ("((1*16))", false, &[1, 16][..]),
            ("((1*2)*(15*16))", false, &[1, 2, 15, 16]),
            ("[2:(1*(2*3*4*5)*16):5]", false, &[1, 2, 3, 4, 5, 16]),
            ("(1+2*63+64)", true, &[1, 2, 15, 16]),
            ("(1+16*17+64)", true, &[1, 2, 3, 16]),
            ("", true, &[1, 16]),
        ] {
            assert_eq!(Copper::new(setup, is_extended).numbers(), expected, "{setup}");
        }
        let copper = Copper::new("(1+2*63+64)", true);
        assert_eq!([304, 303, 16, 21].map(|stored| copper.classic(stored)), [16, 15, 0, 21]);
        assert_eq!(copper.span("2-63"), [2, 15]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(7), ..ProptestConfig::default() })]

        #[test]
        fn no_two_layers_get_one_number(inner in prop::collection::btree_set(2..64_u16, 0..24)) {
            let setup: String = inner.iter().map(|layer| format!("*{layer}")).collect();
            let numbers = Copper::new(&format!("(1{setup}*64)"), true).numbers();
            prop_assert_eq!((numbers[0], numbers[numbers.len() - 1]), (TOP, BOTTOM));
            prop_assert_eq!(std::collections::BTreeSet::from_iter(&numbers).len(), inner.len() + 2);
            prop_assert!(numbers.iter().all(|number| *number <= BOTTOM || inner.len() > 14 && *number > 300));
        }
    }
}
