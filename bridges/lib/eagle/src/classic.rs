//! Fusion's XML, rewritten as EAGLE 9's, which other programs import.

use std::collections::BTreeMap;

use adom_protocol::{Code, Error, Result};

use crate::board::vias;
use crate::layers::{BOTTOM, Copper};
use crate::schematic::library_attributes;
use crate::{Element, Source};

const HEADING: &str =
    "<?xml version=\"1.0\" encoding=\"utf-8\"?>\n<!DOCTYPE eagle SYSTEM \"eagle.dtd\">\n";

/// Every element that EAGLE 9 writes.
const ELEMENTS: &str = "approved attribute attributes autorouter board bus busses circle class classes clearance compatibility \
    connect connects contactref description designrules device devices deviceset devicesets dimension drawing drill \
    drillsymbolsettings eagle element elements errors frame fusionsync gate gates grid groups hole instance instances junction \
    label layer layers libraries library mfgpreviewcolor mfgpreviewcolors model module moduleinst moduleinsts modules net nets note \
    package package3d package3dinstance package3dinstances packageinstance packageinstances packages packages3d pad param part parts \
    pass pin pinmap pinmapping pinref plain polygon port portref ports probe rectangle schematic schematic_group segment setting \
    settings sheet sheets signal signals smd spice symbol symbols technologies technology text variant variantdef variantdefs vertex via wire";
/// Fusion's, that nothing in EAGLE stands for.
const NEWER_ATTRIBUTES: &str = "allow_supply_override blackcolor blackhighlight coloredcolor coloredhighlight extendedlayers \
    footprint_synced \
    locally_modified teardrop use_placeholder violationmode whitecolor whitehighlight wip_urn";

/// How many of each kind of thing classic XML could not hold.
pub type Dropped = BTreeMap<String, usize>;

struct Conversion {
    copper: Copper,
    dropped: Dropped,
    has_changed: bool,
}

/// A file that is classic already comes back byte for byte.
pub fn convert(source: Source) -> Result<(Vec<u8>, Dropped)> {
    let mut conversion = Conversion {
        copper: Copper::of(&source),
        dropped: Dropped::new(),
        has_changed: false,
    };
    if conversion.copper.stack.len() > usize::from(BOTTOM) {
        let message = format!(
            "The board has {} copper layers, and classic EAGLE at most {BOTTOM}.",
            conversion.copper.stack.len()
        );
        return Err(Error::new(Code::UNSUPPORTED, message));
    }
    let (mut root, mut text) = (source.root, HEADING.to_owned());
    conversion.rewrite(&mut root);
    if !conversion.has_changed {
        return Ok((source.xml, conversion.dropped));
    }
    root.write(&mut text);
    Ok((text.into_bytes(), conversion.dropped))
}

/// EAGLE's palette numbers, which Fusion no longer stores.
fn colour(layer: u16) -> u16 {
    match layer {
        1 => 4,
        16 => 1,
        2..=15 => layer + 14,
        17 | 18 | 91 => 2,
        19 => 6,
        94 => 4,
        _ => 7,
    }
}

impl Conversion {
    fn rewrite(&mut self, element: &mut Element) {
        let before = element.attributes.clone();
        self.rewrite_attributes(element);
        self.has_changed |= before != element.attributes;
        match element.name.as_str() {
            "layers" => element.children.retain(|layer| {
                (1..=255).contains(&self.copper.classic(layer.number("number") as u16))
            }),
            "signal" => {
                let stitched = vias(element).filter(|(.., is_stitched)| *is_stitched).map(
                    |(template, [x, y], _)| {
                        let mut via = template.clone();
                        via.set("x", x.to_string());
                        via.set("y", y.to_string());
                        via
                    },
                );
                element.children.extend(stitched.collect::<Vec<_>>());
            }
            "deviceset" => self.list_technologies(element),
            // Fusion notes a part's own pad settings there.
            "element" => element.children.retain(|child| child.name != "pad"),
            _ => {}
        }
        let (mut kept, is_pass) = (Vec::new(), element.name == "pass");
        for mut child in std::mem::take(&mut element.children) {
            if child.name.starts_with("polygon") && child.name != "polygon" {
                (child, self.has_changed) = (polygon(child), true);
            }
            if !ELEMENTS.split_whitespace().any(|known| known == child.name) {
                let is_carried_over =
                    ["viastitch", "atts", "att_values", "att_sets", "sch_hier_ref_des_map"]
                        .contains(&child.name.as_str());
                if !is_carried_over && child.children.len() + child.attributes.len() > 0 {
                    *self.dropped.entry(child.name).or_default() += 1;
                }
                self.has_changed = true;
            } else if !is_pass || self.renumber_parameter(&mut child) {
                self.rewrite(&mut child);
                kept.extend(
                    Some(child)
                        .filter(|child| child.name != "setting" || !child.attributes.is_empty()),
                );
            }
        }
        if element.name == "layers" {
            kept.sort_by_key(|layer| layer.number("number") as u16);
        }
        element.children = kept;
    }

    fn rewrite_attributes(&self, element: &mut Element) {
        element
            .attributes
            .retain(|(name, _)| !NEWER_ATTRIBUTES.split_whitespace().any(|newer| newer == name));
        let renumber = |element: &mut Element, attribute: &str| {
            let in_stack = |piece: &str| {
                let digits = piece.trim_end_matches(|c: char| !c.is_ascii_digit());
                digits.parse().map_or(piece.to_owned(), |number| {
                    format!("{}{}", self.copper.classic_in_stack(number), &piece[digits.len()..])
                })
            };
            let text: String = element
                .word(attribute)
                .split_inclusive(|c: char| !c.is_ascii_digit())
                .map(in_stack)
                .collect();
            element.set(attribute, text);
        };
        let mask = element.take("solderMask");
        match (element.name.as_str(), mask.as_deref()) {
            ("via", Some(mask)) if mask != "off" => element.set("alwaysstop", "yes"),
            ("pad" | "smd", Some("off")) => element.set("stop", "no"),
            _ => {}
        }
        if element.take("solderPaste").is_some_and(|paste| paste == "off") && element.name == "smd"
        {
            element.set("cream", "no");
        }
        match element.name.as_str() {
            "layer" => {
                let number = self.copper.classic(element.number("number") as u16);
                element.take("locked");
                element.set("number", number.to_string());
                if element.given("color").is_none() {
                    element.set("color", colour(number).to_string());
                }
            }
            "designrules" => drop(element.take("version")),
            "sheet" => drop(element.take("name")),
            _ if !self.copper.is_extended => {}
            "via" => renumber(element, "extent"),
            "param" if element.word("name") == "layerSetup" => renumber(element, "value"),
            _ if element.given("layer").is_some() => {
                let layer = self.copper.layer_of(element);
                // Copper outside the stack is made by nobody. It is kept in sight, on the Document layer.
                element
                    .set("layer", if (1..=255).contains(&layer) { layer } else { 48 }.to_string());
            }
            _ => {}
        }
    }

    /// The autorouter has one such as `cfBase.63` for each layer. Says whether to keep it.
    fn renumber_parameter(&self, parameter: &mut Element) -> bool {
        let Some((name, Ok(layer))) = parameter
            .word("name")
            .split_once('.')
            .map(|(name, layer)| (name, layer.parse()))
        else {
            return true;
        };
        let layer = self.copper.classic_in_stack(layer);
        let renumbered = format!("{name}.{layer}");
        parameter.set("name", renumbered);
        (1..=BOTTOM).contains(&layer)
    }

    fn list_technologies(&mut self, set: &mut Element) {
        let technology = |set: &Element, device: &Element, name: &str| {
            let values: BTreeMap<_, _> = library_attributes(set, device, name)
                .map(|each| (each.word("name"), each.word("value")))
                .collect();
            let children = values.into_iter().map(|(name, value)| {
                Element::new("attribute", &[("name", name), ("value", value), ("constant", "no")])
            });
            Element {
                children: children.collect(),
                ..Element::new("technology", &[("name", name)])
            }
        };
        let of_device = |device: &Element| {
            Vec::from_iter(
                device
                    .list("att_sets")
                    .iter()
                    .map(|each| technology(set, device, each.word("name"))),
            )
        };
        let all: Vec<_> = set.list("devices").iter().map(of_device).collect();
        let devices = set
            .children
            .iter_mut()
            .filter(|child| child.name == "devices")
            .flat_map(|devices| &mut devices.children);
        for (device, children) in
            devices.zip(all).filter(|(_, technologies)| !technologies.is_empty())
        {
            device
                .children
                .push(Element { children, ..Element::new("technologies", &[]) });
        }
    }
}

/// From a `polygonpour`, `polygonshape` or `polygoncutout`.
fn polygon(newer: Element) -> Element {
    // EAGLE draws a polygon's edge with its width, which would make a shape larger than Fusion's.
    let (width, pour) = match newer.name.as_str() {
        "polygonpour" => {
            (newer.given("width").unwrap_or("0"), newer.given("pour").unwrap_or("solid"))
        }
        "polygoncutout" => ("0", "cutout"),
        _ => ("0", "solid"),
    };
    let mut polygon = Element::new(
        "polygon",
        &[("width", width), ("layer", newer.word("layer")), ("pour", pour)],
    );
    for (theirs, ours) in [
        ("hatchspacing", "spacing"),
        ("isolate", "isolate"),
        ("orphans", "orphans"),
        ("thermals", "thermals"),
        ("rank", "rank"),
    ] {
        newer
            .given(theirs)
            .into_iter()
            .for_each(|value| polygon.set(ours, value));
    }
    Element {
        children: crate::draw::outline_of(&newer).each("vertex").cloned().collect(),
        ..polygon
    }
}
