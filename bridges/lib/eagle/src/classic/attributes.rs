//! Rewriting the attributes of one element from Fusion's form to EAGLE's.
//!
//! A *classic* layer number is EAGLE's. A file with Fusion's *extended* layers has other numbers
//! for its copper, which [`Copper`] translates.

use crate::layers::Copper;
use crate::layers::numbers::{
    BOTTOM, CLASSIC_RANGE, DOCUMENT, NETS, PADS, SYMBOLS, TOP, UNROUTED, VIAS,
};
use crate::xml::Element;

/// Fusion's attributes that have no counterpart in EAGLE.
const FUSION_ONLY_ATTRIBUTES: [&str; 14] = [
    "allow_supply_override",
    "blackcolor",
    "blackhighlight",
    "coloredcolor",
    "coloredhighlight",
    "extendedlayers",
    "footprint_synced",
    "locally_modified",
    "teardrop",
    "use_placeholder",
    "violationmode",
    "whitecolor",
    "whitehighlight",
    "wip_urn",
];

/// Rewrites the attributes of `element`, but not those of its children.
pub fn rewrite(element: &mut Element, copper: &Copper) {
    element
        .attributes
        .retain(|(name, _)| !FUSION_ONLY_ATTRIBUTES.contains(&name.as_str()));
    rewrite_mask_and_paste(element);

    // `version` and `name` are removed here, and not through `FUSION_ONLY_ATTRIBUTES`, because
    // EAGLE uses those attributes on other elements.
    match element.name.as_str() {
        "layer" => rewrite_layer_definition(element, copper),
        "designrules" => {
            element.remove_attr("version");
        }
        "sheet" => {
            element.remove_attr("name");
        }
        _ if copper.is_extended => renumber_layers(element, copper),
        _ => {}
    }
}

/// Replaces Fusion's `solderMask` and `solderPaste` with EAGLE's flags.
fn rewrite_mask_and_paste(element: &mut Element) {
    let solder_mask = element.remove_attr("solderMask");
    match (element.name.as_str(), solder_mask.as_deref()) {
        // EAGLE calls the solder mask "stop", and the solder paste "cream".
        ("via", Some(mask)) if mask != "off" => element.set("alwaysstop", "yes"),
        ("pad" | "smd", Some("off")) => element.set("stop", "no"),
        _ => {}
    }

    let solder_paste = element.remove_attr("solderPaste");
    if element.name == "smd" && solder_paste.as_deref() == Some("off") {
        element.set("cream", "no");
    }
}

fn rewrite_layer_definition(layer: &mut Element, copper: &Copper) {
    let number = copper.classic(layer.number("number") as u16);
    layer.remove_attr("locked");
    layer.set("number", number.to_string());
    if layer.find_attr("color").is_none() {
        layer.set("color", palette_index(number).to_string());
    }
}

/// Returns a layer's usual colour in EAGLE's palette. Fusion does not store it.
fn palette_index(layer: u16) -> u16 {
    const BLUE: u16 = 1;
    const GREEN: u16 = 2;
    const RED: u16 = 4;
    const YELLOW: u16 = 6;
    const GREY: u16 = 7;
    const FIRST_INNER_LAYER: u16 = 2;
    /// An inner layer's colour is its number plus this.
    const INNER_COLOR_OFFSET: u16 = 14;

    match layer {
        TOP | SYMBOLS => RED,
        BOTTOM => BLUE,
        FIRST_INNER_LAYER..BOTTOM => layer + INNER_COLOR_OFFSET,
        PADS | VIAS | NETS => GREEN,
        UNROUTED => YELLOW,
        _ => GREY,
    }
}

/// Replaces the numbers of extended layers with classic ones.
fn renumber_layers(element: &mut Element, copper: &Copper) {
    if element.name == "via" {
        let extent = renumber_in_text(element.attr("extent"), copper);
        element.set("extent", extent);
    } else if element.name == "param" && element.attr("name") == "layerSetup" {
        let setup = renumber_in_text(element.attr("value"), copper);
        element.set("value", setup);
    } else if element.find_attr("layer").is_some() {
        let mut layer = copper.layer_of(element);
        // Copper outside the stack is never manufactured. It is kept where it can still be seen.
        if !CLASSIC_RANGE.contains(&layer) {
            layer = DOCUMENT;
        }
        element.set("layer", layer.to_string());
    }
}

/// Replaces each layer number in a text such as `(1+2*63+64)` or `1-64` with the classic one.
fn renumber_in_text(text: &str, copper: &Copper) -> String {
    let mut renumbered = String::new();
    // Each piece is any digits and then one character of punctuation, such as `63+` or `(`.
    for piece in text.split_inclusive(|c: char| !c.is_ascii_digit()) {
        let digits = piece.trim_end_matches(|c: char| !c.is_ascii_digit());
        let punctuation = &piece[digits.len()..];
        match digits.parse() {
            Ok(number) => renumbered.push_str(&copper.classic_from_setup(number).to_string()),
            Err(_) => renumbered.push_str(digits),
        }
        renumbered.push_str(punctuation);
    }
    renumbered
}
