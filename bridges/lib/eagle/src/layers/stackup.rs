//! The thickness of each sheet of copper and insulation that a board is made of.
//!
//! A copper layer has a classic number, which is EAGLE's, and in Fusion also a setup number and a
//! stored number. The module `copper` explains them.

use adom_assembly::rounded;
use schemars::JsonSchema;
use serde::Serialize;

use super::copper::{Copper, EXTENDED_BOTTOM};
use super::numbers::EXTRA_COPPER_BASE;
use crate::design_rules::{self, length};
use crate::xml::Element;

/// What a board is made of.
pub struct Stackup {
    /// The sheets, from top to bottom.
    pub strata: Vec<Stratum>,
    /// Whether the file has no real stack-up, so that the figures are those of the design rules.
    /// Designers often leave those at their defaults.
    pub is_from_design_rules: bool,
}

/// One sheet of copper or insulation.
#[derive(Serialize, JsonSchema)]
pub struct Stratum {
    /// What it is made of.
    #[serde(rename = "type")]
    material: Material,
    /// The layer's number, for copper.
    #[serde(skip_serializing_if = "Option::is_none")]
    layer: Option<u16>,
    /// The thickness in millimetres.
    pub thickness: f64,
}

#[derive(Clone, Copy, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Material {
    Copper,
    Core,
    Prepreg,
}

impl Copper {
    /// Reads the stack-up from the board's `designrules` element.
    pub fn stackup(&self, rules: &Element) -> Stackup {
        let definitions = rules.child("layerstackup").children_named("layerdef");
        let strata: Vec<_> = definitions.filter_map(|layer| self.defined_stratum(layer)).collect();
        if strata.is_empty() {
            return Stackup { strata: self.strata_from_rules(rules), is_from_design_rules: true };
        }
        Stackup { strata, is_from_design_rules: false }
    }

    /// Reads one of Fusion's `layerdef` elements. Returns `None` for a coating such as solder mask.
    fn defined_stratum(&self, definition: &Element) -> Option<Stratum> {
        let (material, layer) = match definition.attr("type").to_lowercase().as_str() {
            "signal" | "plane" => (Material::Copper, Some(self.defined_layer(definition))),
            "core" => (Material::Core, None),
            "prepreg" => (Material::Prepreg, None),
            _ => return None,
        };
        let thickness = length(definition.child("material").attr("thickness"));
        Some(Stratum { material, layer, thickness: rounded(thickness) })
    }

    /// Returns the classic number of a `layerdef`, which may give a setup number or a stored one.
    fn defined_layer(&self, definition: &Element) -> u16 {
        const MAX_CLASSIC_NUMBER: u16 = EXTRA_COPPER_BASE + EXTENDED_BOTTOM;

        // It is tried as a setup number first. An impossible result shows that it is a stored one.
        let classic = self.classic_from_setup(definition.number("layer") as u16);
        if classic > MAX_CLASSIC_NUMBER {
            return self.layer_of(definition);
        }
        classic
    }

    fn strata_from_rules(&self, rules: &Element) -> Vec<Stratum> {
        // In `layerSetup`, the sign between two layers says what separates them.
        let mut insulators = self.setup.chars().filter_map(|sign| match sign {
            '*' => Some(Material::Core),
            '+' => Some(Material::Prepreg),
            _ => None,
        });

        let mut strata = Vec::new();
        // `mtCopper` lists each layer's thickness, and `mtIsolate` that of the insulation below it.
        for layer in self.numbers() {
            let thickness = thickness_at(rules, "mtCopper", layer);
            strata.push(Stratum { material: Material::Copper, layer: Some(layer), thickness });

            let Some(material) = insulators.next() else { continue };
            let thickness = thickness_at(rules, "mtIsolate", layer);
            strata.push(Stratum { material, layer: None, thickness });
        }
        strata
    }
}

/// Returns one layer's entry in a parameter that lists a thickness for each layer from 1 on.
fn thickness_at(rules: &Element, parameter: &str, layer: u16) -> f64 {
    let mut thicknesses = design_rules::parameter(rules, parameter).split_whitespace();
    let index = usize::from(layer.saturating_sub(1));
    let thickness = thicknesses.nth(index).unwrap_or_default();
    rounded(length(thickness))
}
