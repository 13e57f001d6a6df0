//! The messages that describe a new track or a new via. Lengths are given in millimetres.

use adom_assembly::Point;
use prost::Message;

use super::types::{Any, Distance, Encoded, Net, Vector};

// KiCad's numbers for the copper layers. The inner ones follow the front in order.
const FRONT_COPPER: i32 = 3;
const BACK_COPPER: i32 = 34;

// KiCad's numbers for the settings of an ordinary via.
const THROUGH_VIA: i32 = 1;
const SAME_ON_ALL_LAYERS: i32 = 1;
const KEEP_UNCONNECTED_LAYERS: i32 = 1;
const ROUND: i32 = 1;

/// A straight piece of track.
#[derive(Message)]
struct Track {
    #[prost(message, required, tag = "2")]
    start: Vector,
    #[prost(message, required, tag = "3")]
    end: Vector,
    #[prost(message, required, tag = "4")]
    width: Distance,
    #[prost(int32, tag = "6")]
    layer: i32,
    #[prost(bytes = "vec", tag = "7")]
    net: Encoded,
}

/// A plated hole that joins copper layers.
#[derive(Message)]
struct Via {
    #[prost(message, required, tag = "2")]
    position: Vector,
    #[prost(message, required, tag = "3")]
    pad_stack: PadStack,
    #[prost(bytes = "vec", tag = "5")]
    net: Encoded,
    #[prost(int32, tag = "6")]
    via_type: i32,
}

/// The hole and the copper of a via.
#[derive(Message)]
struct PadStack {
    /// Whether the copper's shape differs between layers.
    #[prost(int32, tag = "1")]
    stack_type: i32,
    #[prost(message, required, tag = "3")]
    drill: Drill,
    /// Whether the copper is left off the layers on which nothing connects to it.
    #[prost(int32, tag = "4")]
    unconnected_layer_removal: i32,
    #[prost(message, repeated, tag = "5")]
    copper_layers: Vec<CopperLayer>,
}

/// The hole of a [`PadStack`].
#[derive(Message)]
struct Drill {
    #[prost(int32, tag = "1")]
    start_layer: i32,
    #[prost(int32, tag = "2")]
    end_layer: i32,
    #[prost(message, required, tag = "3")]
    diameter: Vector,
    #[prost(int32, tag = "4")]
    shape: i32,
}

/// The copper of a [`PadStack`] on one layer. If the copper is the same on all layers, only the
/// front layer is described.
#[derive(Message)]
struct CopperLayer {
    #[prost(int32, tag = "1")]
    layer: i32,
    #[prost(int32, tag = "2")]
    shape: i32,
    #[prost(message, required, tag = "3")]
    size: Vector,
}

/// Describes a straight piece of track. `layer` is a copper layer's standard name.
pub fn new_track(start: Point, end: Point, width: f64, layer: &str, net: &Net) -> Any {
    let track = Track {
        start: Vector::from_mm(start),
        end: Vector::from_mm(end),
        width: Distance::from_mm(width),
        layer: copper_layer_number(layer),
        net: net.description.clone(),
    };
    Any::pack("board.types.Track", &track)
}

/// Describes a round via that goes through the whole board.
pub fn new_via(position: Point, diameter: f64, drill_diameter: f64, net: &Net) -> Any {
    let drill = Drill {
        start_layer: FRONT_COPPER,
        end_layer: BACK_COPPER,
        diameter: Vector::from_mm([drill_diameter, drill_diameter]),
        shape: ROUND,
    };
    let size = Vector::from_mm([diameter, diameter]);
    let pad_stack = PadStack {
        stack_type: SAME_ON_ALL_LAYERS,
        drill,
        unconnected_layer_removal: KEEP_UNCONNECTED_LAYERS,
        copper_layers: vec![CopperLayer { layer: FRONT_COPPER, shape: ROUND, size }],
    };
    let via = Via {
        position: Vector::from_mm(position),
        pad_stack,
        net: net.description.clone(),
        via_type: THROUGH_VIA,
    };
    Any::pack("board.types.Via", &via)
}

/// Converts `F.Cu`, `In1.Cu`, `In2.Cu` and so on, or `B.Cu`, to the API's number for it.
fn copper_layer_number(name: &str) -> i32 {
    if name == "B.Cu" {
        return BACK_COPPER;
    }
    match name.trim_start_matches("In").trim_end_matches(".Cu").parse::<i32>() {
        Ok(inner_number) => FRONT_COPPER + inner_number,
        Err(_not_an_inner_layer) => FRONT_COPPER,
    }
}
