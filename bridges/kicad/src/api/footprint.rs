//! Changing a footprint that came from the editor, while keeping everything else in it.

use adom_assembly::Point;
use adom_bridge_sdk::Result;
use prost::Message;
use prost_reflect::{DynamicMessage, Value};

use super::dynamic::{NamedFields, decode_dynamic};
use super::motion::Motion;
use super::types::{Angle, Any, Vector, decode};

/// KiCad's number for the state of being locked.
const LOCKED: i32 = 2;
/// The texts that every footprint has. They appear twice: in the placed footprint, and in its
/// `definition`, which is the part that holds its pads and drawings.
const STANDARD_FIELDS: [&str; 4] =
    ["reference_field", "value_field", "datasheet_field", "description_field"];

/// A footprint on the open board, which can be changed and sent back.
pub struct Footprint {
    message: DynamicMessage,
}

impl Footprint {
    /// Decodes one of the items that [`OpenBoard::footprints`](super::OpenBoard::footprints) gave.
    pub fn unpack(item: &Any) -> Result<Self> {
        decode_dynamic("FootprintInstance", &item.value).map(|message| Self { message })
    }

    /// Encodes the footprint for a commit.
    pub fn pack(&self) -> Any {
        Any::pack("board.types.FootprintInstance", &self.message)
    }

    /// Returns whether the designer has locked the footprint in place.
    pub fn is_locked(&self) -> Result<bool> {
        Ok(self.message.integer("locked")? == LOCKED)
    }

    /// Sets the part's value.
    pub fn set_value(&mut self, value: &str) -> Result<()> {
        if let Some(text) = self.message.optional_mut(&["value_field", "board_text", "text"])? {
            text.set("content", Value::Bytes(value.to_owned().into()))?;
        }
        Ok(())
    }

    /// Puts the footprint at `position`, and turns it to the angle `rotation` in degrees.
    pub fn move_to(&mut self, position: Point, rotation: f64) -> Result<()> {
        let old_position: Vector = self.message.read("position")?;
        let old_rotation: Angle = self.message.read("orientation")?;
        let motion = Motion {
            from: old_position.to_mm(),
            to: position,
            turn: rotation - old_rotation.degrees,
        };

        if let Some(definition) = self.message.optional_mut(&["definition"])? {
            move_items(definition, &motion)?;
            move_standard_fields(definition, &motion)?;
        }
        move_standard_fields(&mut self.message, &motion)?;
        motion.turn_angle(&mut self.message, "orientation")?;
        self.message.write("position", &Vector::from_mm(position))
    }
}

fn move_items(definition: &mut DynamicMessage, motion: &Motion) -> Result<()> {
    let Some(Value::List(items)) = definition.remove("items")? else { return Ok(()) };

    let mut moved = Vec::new();
    for encoded in items.iter().filter_map(Value::as_bytes) {
        let mut item: Any = decode(encoded)?;
        motion.move_item(&mut item)?;
        moved.push(Value::Bytes(item.encode_to_vec().into()));
    }
    definition.set("items", Value::List(moved))
}

fn move_standard_fields(message: &mut DynamicMessage, motion: &Motion) -> Result<()> {
    for name in STANDARD_FIELDS {
        if let Some(field) = message.optional_mut(&[name])? {
            motion.move_field(field)?;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// A footprint as a later KiCad might send it, with fields that the schema does not declare.
    #[derive(Clone, PartialEq, Message)]
    struct LaterFootprint {
        #[prost(message, required, tag = "2")]
        position: Vector,
        #[prost(message, required, tag = "6")]
        definition: LaterDefinition,
        #[prost(string, tag = "99")]
        unknown_text: String,
    }

    #[derive(Clone, PartialEq, Message)]
    struct LaterDefinition {
        #[prost(message, repeated, tag = "11")]
        items: Vec<Any>,
        #[prost(int64, tag = "99")]
        unknown_integer: i64,
    }

    #[derive(Clone, PartialEq, Message)]
    struct LaterPad {
        #[prost(message, required, tag = "7")]
        position: Vector,
        #[prost(double, tag = "99")]
        unknown_number: f64,
    }

    fn item_holding(value: Vec<u8>) -> Any {
        let mut item = Any::default();
        item.value = value;
        item
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(7),
            ..ProptestConfig::default()
        })]

        #[test]
        fn a_move_keeps_the_unknown_fields_at_every_depth(
            unknown_text: String,
            unknown_integer: i64,
            unknown_number in -1e9..1e9,
        ) {
            let pad = LaterPad { position: Vector::from_mm([11.0, 20.0]), unknown_number };
            let items = vec![Any::pack("board.types.Pad", &pad)];
            let before = LaterFootprint {
                position: Vector::from_mm([10.0, 20.0]),
                definition: LaterDefinition { items, unknown_integer },
                unknown_text: unknown_text.clone(),
            };

            let mut footprint = Footprint::unpack(&item_holding(before.encode_to_vec())).unwrap();
            footprint.move_to([30.0, 40.0], 90.0).unwrap();

            let after: LaterFootprint = decode(&footprint.pack().value).unwrap();
            let pad: LaterPad = decode(&after.definition.items[0].value).unwrap();
            prop_assert_eq!(after.position.to_mm(), [30.0, 40.0]);
            // The pad was 1 mm right of the origin. A quarter turn anticlockwise puts it 1 mm
            // above, and y runs downwards.
            prop_assert_eq!(pad.position.to_mm(), [30.0, 39.0]);
            prop_assert_eq!(after.unknown_text, unknown_text);
            prop_assert_eq!(after.definition.unknown_integer, unknown_integer);
            prop_assert_eq!(pad.unknown_number, unknown_number);
        }

        #[test]
        fn any_bytes_are_refused_or_survive_being_encoded_again(bytes: Vec<u8>) {
            if let Ok(footprint) = Footprint::unpack(&item_holding(bytes)) {
                let again = Footprint::unpack(&footprint.pack()).unwrap();
                prop_assert_eq!(again.message, footprint.message);
            }
        }
    }
}
