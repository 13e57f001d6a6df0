//! The walk over a document that replaces or removes the elements that only Fusion knows.
//!
//! The result is *classic* XML, which is the format of EAGLE 9.

use std::collections::BTreeMap;

use adom_protocol::{Code, Error, Result};

use super::attributes;
use crate::board::vias_of;
use crate::layers::Copper;
use crate::layers::numbers::{BOTTOM, CLASSIC_RANGE, TOP};
use crate::library::device_attributes;
use crate::polygon::vertex_list;
use crate::source::Source;
use crate::xml::Element;

const PROLOG: &str =
    "<?xml version=\"1.0\" encoding=\"utf-8\"?>\n<!DOCTYPE eagle SYSTEM \"eagle.dtd\">\n";

/// The tag of every element that EAGLE 9 writes, separated by spaces.
const CLASSIC_TAGS: &str = "\
    approved attribute attributes autorouter board bus busses circle class classes clearance \
    compatibility connect connects contactref description designrules device devices deviceset \
    devicesets dimension drawing drill drillsymbolsettings eagle element elements errors frame \
    fusionsync gate gates grid groups hole instance instances junction label layer layers \
    libraries library mfgpreviewcolor mfgpreviewcolors model module moduleinst moduleinsts \
    modules net nets note package package3d package3dinstance package3dinstances \
    packageinstance packageinstances packages packages3d pad param part parts pass pin pinmap \
    pinmapping pinref plain polygon port portref ports probe rectangle schematic \
    schematic_group segment setting settings sheet sheets signal signals smd spice symbol \
    symbols technologies technology text variant variantdef variantdefs vertex via wire";

/// Fusion's elements whose content the result holds in another form, so that removing them loses
/// nothing.
const CONVERTED_TAGS: [&str; 5] =
    ["viastitch", "atts", "att_values", "att_sets", "sch_hier_ref_des_map"];

/// The attributes that a polygon keeps, each with its name in Fusion and its name in EAGLE.
const POLYGON_ATTRIBUTES: [(&str, &str); 5] = [
    ("hatchspacing", "spacing"),
    ("isolate", "isolate"),
    ("orphans", "orphans"),
    ("thermals", "thermals"),
    ("rank", "rank"),
];

/// How many elements were removed because EAGLE has no place for them, by their tag.
pub type Dropped = BTreeMap<String, usize>;

/// A design in the classic EAGLE format.
pub struct ClassicDesign {
    /// The content of the file.
    pub xml: Vec<u8>,
    /// What was lost in the conversion.
    pub dropped: Dropped,
}

/// Converts a design to classic EAGLE XML.
///
/// A file that is classic already comes back byte for byte.
pub fn convert(source: Source) -> Result<ClassicDesign> {
    let copper = Copper::of(&source);
    let layer_count = copper.stack.len();
    // Classic copper layers are numbered from 1 to `BOTTOM`, so that is also how many there can be.
    if layer_count > usize::from(BOTTOM) {
        let message = format!(
            "The board has {layer_count} copper layers, and classic EAGLE at most {BOTTOM}."
        );
        return Err(Error::new(Code::UNSUPPORTED, message));
    }

    let mut root = source.root;
    let mut conversion = Conversion { copper, dropped: Dropped::new(), has_changed: false };
    conversion.rewrite(&mut root);
    if !conversion.has_changed {
        return Ok(ClassicDesign { xml: source.xml, dropped: conversion.dropped });
    }

    let mut xml = PROLOG.to_owned();
    root.write(&mut xml);
    Ok(ClassicDesign { xml: xml.into_bytes(), dropped: conversion.dropped })
}

struct Conversion {
    copper: Copper,
    dropped: Dropped,
    /// Whether anything of Fusion's has been found.
    has_changed: bool,
}

impl Conversion {
    /// Rewrites `element` and everything in it.
    fn rewrite(&mut self, element: &mut Element) {
        let old_attributes = element.attributes.clone();
        attributes::rewrite(element, &self.copper);
        if element.attributes != old_attributes {
            self.has_changed = true;
        }

        match element.name.as_str() {
            "layers" => element.children.retain(|layer| self.has_classic_number(layer)),
            "signal" => add_stitching_vias(element),
            "deviceset" => add_technologies(element),
            // Fusion keeps a part's overrides of its pads' settings in `pad` children, which
            // EAGLE's `element` cannot have.
            "element" => element.children.retain(|child| child.name != "pad"),
            _ => {}
        }

        let mut children = Vec::new();
        for child in std::mem::take(&mut element.children) {
            if let Some(rewritten) = self.rewrite_child(child, &element.name) {
                children.push(rewritten);
            }
        }
        if element.name == "layers" {
            children.sort_by_key(|layer| layer.number("number") as u16);
        }
        element.children = children;
    }

    /// Returns what takes the place of `child`, or `None` if it is to be removed.
    fn rewrite_child(&mut self, mut child: Element, parent_tag: &str) -> Option<Element> {
        let is_fusion_polygon = child.name.starts_with("polygon") && child.name != "polygon";
        if is_fusion_polygon {
            child = classic_polygon(&child);
            self.has_changed = true;
        }
        let is_classic = CLASSIC_TAGS.split_whitespace().any(|tag| tag == child.name);
        if !is_classic {
            self.record_removal(child);
            return None;
        }
        let is_autorouter_parameter = parent_tag == "pass";
        if is_autorouter_parameter {
            child = self.renumber_autorouter_parameter(child)?;
        }

        self.rewrite(&mut child);
        // A `setting` holds only attributes, so nothing is left of one that had only Fusion's.
        let is_emptied_setting = child.name == "setting" && child.attributes.is_empty();
        if is_emptied_setting { None } else { Some(child) }
    }

    fn record_removal(&mut self, element: Element) {
        self.has_changed = true;

        let is_empty = element.children.is_empty() && element.attributes.is_empty();
        let is_converted = CONVERTED_TAGS.contains(&element.name.as_str());
        if is_empty || is_converted {
            return;
        }
        *self.dropped.entry(element.name).or_default() += 1;
    }

    fn has_classic_number(&self, layer: &Element) -> bool {
        let number = self.copper.classic(layer.number("number") as u16);
        CLASSIC_RANGE.contains(&number)
    }

    /// Renumbers a parameter such as `cfBase.63`, which the autorouter has for each layer. Returns
    /// `None` if EAGLE has no such layer.
    fn renumber_autorouter_parameter(&self, mut parameter: Element) -> Option<Element> {
        let Some((name, suffix)) = parameter.attr("name").split_once('.') else {
            return Some(parameter);
        };
        let Ok(setup_number) = suffix.parse() else { return Some(parameter) };

        let layer = self.copper.classic_from_setup(setup_number);
        if !(TOP..=BOTTOM).contains(&layer) {
            return None;
        }
        let new_name = format!("{name}.{layer}");
        parameter.set("name", new_name);
        Some(parameter)
    }
}

/// Adds an ordinary via to a signal for each of its stitching vias.
fn add_stitching_vias(signal: &mut Element) {
    let mut added = Vec::new();
    for via in vias_of(signal).filter(|via| via.is_stitching) {
        let [x, y] = via.at;
        let mut element = via.element.clone();
        element.set("x", x.to_string());
        element.set("y", y.to_string());
        added.push(element);
    }
    signal.children.extend(added);
}

/// Gives each device of a device set EAGLE's `technologies` list, made from Fusion's `att_sets`.
/// Both list the versions in which a device comes, each with its attributes.
fn add_technologies(device_set: &mut Element) {
    let lists: Vec<Element> = device_set
        .list("devices")
        .iter()
        .map(|device| technologies_of(device_set, device))
        .collect();

    let devices = device_set.children.iter_mut().find(|child| child.name == "devices");
    let Some(devices) = devices else { return };
    for (device, technologies) in devices.children.iter_mut().zip(lists) {
        if !technologies.children.is_empty() {
            device.children.push(technologies);
        }
    }
}

fn technologies_of(device_set: &Element, device: &Element) -> Element {
    let mut technologies = Element::new("technologies", &[]);
    for attribute_set in device.list("att_sets") {
        let technology_name = attribute_set.attr("name");
        let values: BTreeMap<_, _> = device_attributes(device_set, device, technology_name)
            .map(|attribute| (attribute.attr("name"), attribute.attr("value")))
            .collect();

        let mut technology = Element::new("technology", &[("name", technology_name)]);
        for (name, value) in values {
            let attributes = [("name", name), ("value", value), ("constant", "no")];
            technology.children.push(Element::new("attribute", &attributes));
        }
        technologies.children.push(technology);
    }
    technologies
}

/// Returns the `polygon` that stands for a `polygonpour`, `polygonshape` or `polygoncutout`.
fn classic_polygon(original: &Element) -> Element {
    // EAGLE strokes a polygon's edge with its width, which would make a shape larger than it is.
    let width = match original.name.as_str() {
        "polygonpour" => original.find_attr("width").unwrap_or("0"),
        _ => "0",
    };
    let pour = match original.name.as_str() {
        "polygonpour" => original.find_attr("pour").unwrap_or("solid"),
        "polygoncutout" => "cutout",
        _ => "solid",
    };

    let layer = original.attr("layer");
    let mut polygon =
        Element::new("polygon", &[("width", width), ("layer", layer), ("pour", pour)]);
    for (fusion_name, eagle_name) in POLYGON_ATTRIBUTES {
        if let Some(value) = original.find_attr(fusion_name) {
            polygon.set(eagle_name, value);
        }
    }
    polygon.children = vertex_list(original).children_named("vertex").cloned().collect();
    polygon
}
