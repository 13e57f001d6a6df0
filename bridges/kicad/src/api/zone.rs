//! Emptying a zone, so that the editor fills it again.

use adom_bridge_sdk::Result;

use super::dynamic::{NamedFields, decode_dynamic};
use super::types::Any;

// KiCad's numbers for the types of zone that a designer fills.
const COPPER_ZONE: i32 = 1;
const GRAPHICAL_ZONE: i32 = 2;

/// Returns a zone with its fill removed, or `None` if it is a rule area or a teardrop.
pub fn without_fill(packed_zone: &Any) -> Result<Option<Any>> {
    let mut zone = decode_dynamic("Zone", &packed_zone.value)?;
    if !matches!(zone.integer("type")?, COPPER_ZONE | GRAPHICAL_ZONE) {
        return Ok(None);
    }

    zone.remove("filled")?;
    zone.remove("filled_polygons")?;
    Ok(Some(Any::pack("board.types.Zone", &zone)))
}
