//! Moving and turning the things that a footprint holds.
//!
//! The API gives a footprint's pads, texts and drawings in the board's coordinates. So when the
//! footprint moves, each of them has to be moved too.

use adom_assembly::Point;
use adom_bridge_sdk::{Code, Error, Result};
use prost::Message;
use prost_reflect::{DynamicMessage, Value};

use super::dynamic::{NamedFields, decode_dynamic};
use super::types::{Angle, Any, Vector};
use crate::formats::board::turn_and_shift;

const ARC_POINTS: &[&str] = &["start", "mid", "end"];
/// Each geometry that a shape can have, apart from polygons, and the fields that hold its points.
const GEOMETRY_POINTS: [(&str, &[&str]); 5] = [
    ("segment", &["start", "end"]),
    ("rectangle", &["top_left", "bottom_right"]),
    ("arc", ARC_POINTS),
    ("circle", &["center", "radius_point"]),
    ("bezier", &["start", "control1", "control2", "end"]),
];

/// A move of a footprint's origin, and then a turn about its new place. The points are in the
/// board's millimetres.
pub struct Motion {
    pub from: Point,
    pub to: Point,
    /// The turn in degrees, anticlockwise.
    pub turn: f64,
}

impl Motion {
    /// Moves one of a footprint's items. Fails for a type whose positions the bridge does not know.
    pub fn move_item(&self, item: &mut Any) -> Result<()> {
        let type_name = item.short_type_name();
        let move_message = match type_name {
            "Field" => Self::move_field,
            "BoardText" => Self::move_board_text,
            "Pad" => Self::move_pad,
            "BoardGraphicShape" => Self::move_drawing,
            "Zone" => Self::move_zone,
            // A model's position is relative to its footprint.
            "Footprint3DModel" => return Ok(()),
            other => {
                let message = format!(
                    "A footprint that holds a {other} cannot be moved through KiCad's API."
                );
                return Err(
                    Error::new(Code::KICAD_UNSUPPORTED, message).hint("Ask the owner to move it.")
                );
            }
        };

        let mut message = decode_dynamic(type_name, &item.value)?;
        move_message(self, &mut message)?;
        item.value = message.encode_to_vec();
        Ok(())
    }

    /// Moves the text of a field, such as the reference.
    pub fn move_field(&self, field: &mut DynamicMessage) -> Result<()> {
        if let Some(board_text) = field.optional_mut(&["board_text"])? {
            self.move_board_text(board_text)?;
        }
        Ok(())
    }

    fn move_board_text(&self, board_text: &mut DynamicMessage) -> Result<()> {
        if let Some(text) = board_text.optional_mut(&["text"])? {
            self.move_points(text, &["position"])?;
            if let Some(style) = text.optional_mut(&["attributes"])? {
                self.turn_angle(style, "angle")?;
            }
        }
        Ok(())
    }

    fn move_pad(&self, pad: &mut DynamicMessage) -> Result<()> {
        self.move_points(pad, &["position"])?;
        if let Some(pad_stack) = pad.optional_mut(&["pad_stack"])? {
            self.turn_angle(pad_stack, "angle")?;
        }
        Ok(())
    }

    fn move_zone(&self, zone: &mut DynamicMessage) -> Result<()> {
        // Only the outline is moved, so a fill that was kept would lie at the old place.
        zone.remove("filled_polygons")?;
        if let Some(outline) = zone.optional_mut(&["outline"])? {
            self.move_polygon_set(outline)?;
        }
        Ok(())
    }

    fn move_drawing(&self, drawing: &mut DynamicMessage) -> Result<()> {
        if let Some(shape) = drawing.optional_mut(&["shape"])? {
            // KiCad's rectangles can only be upright.
            let stays_upright = self.turn % 90.0 == 0.0;
            if !stays_upright {
                convert_rectangle_to_polygon(shape)?;
            }
            for (geometry_name, point_fields) in GEOMETRY_POINTS {
                if let Some(geometry) = shape.optional_mut(&[geometry_name])? {
                    self.move_points(geometry, point_fields)?;
                }
            }
            if let Some(polygon_set) = shape.optional_mut(&["polygon_set"])? {
                self.move_polygon_set(polygon_set)?;
            }
        }
        Ok(())
    }

    fn move_polygon_set(&self, polygon_set: &mut DynamicMessage) -> Result<()> {
        for polyline_field in ["outline", "holes"] {
            for node in polygon_set.nested_mut(&["polygons", polyline_field, "nodes"])? {
                // A node is either an arc or a point.
                match node.optional_mut(&["arc"])? {
                    Some(arc) => self.move_points(arc, ARC_POINTS)?,
                    None => self.move_points(node, &["point"])?,
                }
            }
        }
        Ok(())
    }

    fn move_points(&self, message: &mut DynamicMessage, field_names: &[&str]) -> Result<()> {
        for name in field_names {
            let [x, y] = message.read::<Vector>(name)?.to_mm();
            let relative = [x - self.from[0], y - self.from[1]];
            let moved = turn_and_shift(relative, self.to, self.turn);
            message.write(name, &Vector::from_mm(moved))?;
        }
        Ok(())
    }

    /// Adds the turn to the angle in one field of `message`.
    pub fn turn_angle(&self, message: &mut DynamicMessage, field_name: &str) -> Result<()> {
        let old: Angle = message.read(field_name)?;
        let degrees = (old.degrees + self.turn).rem_euclid(360.0);
        message.write(field_name, &Angle { degrees })
    }
}

/// If a shape is a rectangle, makes it the polygon with the same corners.
fn convert_rectangle_to_polygon(shape: &mut DynamicMessage) -> Result<()> {
    let Some(Value::Message(rectangle)) = shape.remove("rectangle")? else { return Ok(()) };
    let [left, top] = rectangle.read::<Vector>("top_left")?.to_mm();
    let [right, bottom] = rectangle.read::<Vector>("bottom_right")?.to_mm();

    let polygon = shape.add_nested("polygon_set")?.add_nested("polygons")?;
    let outline = polygon.add_nested("outline")?;
    for corner in [[left, top], [right, top], [right, bottom], [left, bottom]] {
        let node = outline.add_nested("nodes")?;
        node.write("point", &Vector::from_mm(corner))?;
    }
    outline.set("closed", Value::Bool(true))
}
