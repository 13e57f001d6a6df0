//! A board's tracks, vias, zones and stack-up.
//!
//! Lengths are in millimetres, with y downwards. The *stack-up* is the sheets of copper and
//! insulation that the board is made of.

use adom_assembly::{Point, rounded};
use schemars::JsonSchema;
use serde::Serialize;

use super::nets::NetNames;
use crate::formats::sexpr::Node;

/// A straight or curved piece of a track.
#[derive(Clone, Serialize, JsonSchema)]
pub struct Track {
    /// Its id, for kicad_edit_board's `remove`.
    pub id: String,
    /// Its net's name.
    pub net: String,
    /// Its copper layer.
    layer: String,
    /// Its width.
    width: f64,
    /// Where it starts, as `[x,y]`.
    start: Point,
    /// A point halfway along, for an arc.
    #[serde(skip_serializing_if = "Option::is_none")]
    mid: Option<Point>,
    /// Where it ends, as `[x,y]`.
    end: Point,
}

impl Track {
    pub(super) fn parse(track: Node, nets: &NetNames) -> Self {
        Self {
            id: track.uuid().into(),
            net: nets.net_of(track),
            layer: track.text_of("layer").into(),
            width: track.number_of("width"),
            start: track.point_of("start"),
            mid: track.child("mid").point(),
            end: track.point_of("end"),
        }
    }
}

/// A plated hole that joins copper layers.
#[derive(Clone, Serialize, JsonSchema)]
pub struct Via {
    /// Its id, for kicad_edit_board's `remove`.
    pub id: String,
    /// Its net's name.
    pub net: String,
    /// The x of its centre.
    x: f64,
    /// The y of its centre.
    y: f64,
    /// The diameter of its copper.
    diameter: f64,
    /// The diameter of its hole.
    drill: f64,
}

impl Via {
    pub(super) fn parse(via: Node, nets: &NetNames) -> Self {
        let [x, y] = via.point_of("at");
        Self {
            id: via.uuid().into(),
            net: nets.net_of(via),
            x,
            y,
            diameter: via.number_of("size"),
            drill: via.number_of("drill"),
        }
    }
}

/// A copper pour or a rule area.
#[derive(Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Zone {
    /// Its id.
    pub id: String,
    /// Its net's name.
    pub net: String,
    /// The layers that it is on.
    layers: Vec<String>,
    /// Whether it has been filled.
    pub filled: bool,
    /// Whether it is a rule area, such as a keep-out, and not copper.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub rule_area: bool,
}

impl Zone {
    /// Reads a `zone`. Returns `None` for a teardrop, which KiCad stores as a zone too.
    pub(super) fn parse(node: Node, nets: &NetNames) -> Option<Self> {
        let mut zone = Self {
            id: node.uuid().into(),
            net: nets.net_of(node),
            layers: Vec::new(),
            filled: false,
            rule_area: false,
        };
        for item in node.items() {
            match item.head() {
                "layer" | "layers" => {
                    zone.layers = item.items().map(|layer| layer.text().into_owned()).collect();
                }
                "keepout" => zone.rule_area = true,
                "fill" => zone.filled = item.has_flag("yes"),
                "attr" if item.find("teardrop").is_some() => return None,
                // Only the outline and the fill follow, and those can be very long.
                "polygon" => break,
                _ => {}
            }
        }
        Some(zone)
    }
}

/// One sheet of the stack-up.
#[derive(Clone, Serialize, JsonSchema)]
pub struct Stratum {
    /// The layer's name.
    name: String,
    /// What it is, such as copper, core or prepreg.
    #[serde(rename = "type")]
    kind: String,
    /// Its thickness.
    thickness: f64,
    /// Its material, such as FR4.
    #[serde(skip_serializing_if = "String::is_empty")]
    material: String,
}

impl Stratum {
    /// Reads a `layer` of the stack-up. Returns `None` for one with no thickness, like silkscreen.
    pub(super) fn parse(layer: Node) -> Option<Self> {
        // A dielectric may have sublayers, each with a thickness.
        let thicknesses = layer.find_all("thickness").filter_map(|item| item.number_at(0));
        let total = thicknesses.reduce(|sum, thickness| sum + thickness)?;
        Some(Self {
            name: layer.text_at(0).into(),
            kind: layer.text_of("type").into(),
            thickness: rounded(total),
            material: layer.text_of("material").into(),
        })
    }
}
