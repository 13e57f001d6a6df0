//! EAGLE's layer numbers. The bottom layer of a pair has the number after its top layer's.
//!
//! A copper layer's *classic* number is EAGLE's, from 1 for the top to 16 for the bottom. Newer
//! files store another number for it.

use adom_eagle::layers::Copper;

pub const PADS: u16 = 17;
pub const VIAS: u16 = 18;
pub const OUTLINE: u16 = 20;
pub const TOP_SILKSCREEN: u16 = 21;
pub const TOP_NAMES: u16 = 25;
pub const TOP_SOLDER_MASK: u16 = 29;
pub const TOP_PASTE: u16 = 31;

/// Newer files give their copper layers numbers above this one.
const MAX_CLASSIC_NUMBER: u16 = 255;

/// Returns the classic number of a layer that a caller gave by either of its numbers.
pub fn to_classic(copper: &Copper, layer: u16) -> u16 {
    if layer > MAX_CLASSIC_NUMBER {
        copper.classic(layer)
    } else {
        layer
    }
}
