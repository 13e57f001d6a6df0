//! The numbers of EAGLE's standard layers.

use std::ops::RangeInclusive;

/// The copper on the top of the board.
pub const TOP: u16 = 1;
/// The copper on the bottom of the board. The numbers between this and [`TOP`] are inner layers.
pub const BOTTOM: u16 = 16;
/// Through-hole pads, which are on every copper layer.
pub const PADS: u16 = 17;
/// Vias, whichever copper layers they pass through.
pub const VIAS: u16 = 18;
/// The connections that have yet to be routed, as straight lines.
pub const UNROUTED: u16 = 19;
/// The edge of the board.
pub const OUTLINE: u16 = 20;
/// The silkscreen's drawings, on each side.
pub const TOP_PLACE: u16 = 21;
pub const BOTTOM_PLACE: u16 = 22;
/// The parts' names, on each side.
pub const TOP_NAMES: u16 = 25;
pub const BOTTOM_NAMES: u16 = 26;
/// The parts' values on the bottom. It is the last of the silkscreen layers.
pub const BOTTOM_VALUES: u16 = 28;
/// The openings in the solder mask, on each side.
pub const TOP_STOP: u16 = 29;
pub const BOTTOM_STOP: u16 = 30;
/// The solder paste, on each side.
pub const TOP_CREAM: u16 = 31;
pub const BOTTOM_CREAM: u16 = 32;
/// The areas on the top where no part may go. It is the first of the layers that forbid something.
pub const TOP_KEEPOUT: u16 = 39;
/// The areas where no copper may go, on each side.
pub const TOP_RESTRICT: u16 = 41;
pub const BOTTOM_RESTRICT: u16 = 42;
/// The areas where no via may go.
pub const VIA_RESTRICT: u16 = 43;
/// The plated holes of pads and vias.
pub const DRILLS: u16 = 44;
/// The holes that are not plated.
pub const HOLES: u16 = 45;
/// Notes, which are not manufactured.
pub const DOCUMENT: u16 = 48;
/// The assembly drawing, on each side.
pub const TOP_DOCU: u16 = 51;
pub const BOTTOM_DOCU: u16 = 52;
/// A schematic's wires.
pub const NETS: u16 = 91;
/// A schematic's symbols.
pub const SYMBOLS: u16 = 94;

/// The numbers that a classic EAGLE file can hold.
pub const CLASSIC_RANGE: RangeInclusive<u16> = 1..=255;
/// A stack of more than 16 layers runs out of classic numbers. Each further inner layer gets its
/// place in the stack plus this, which is above all of EAGLE's own layers.
pub const EXTRA_COPPER_BASE: u16 = 300;

/// Returns the layer that takes the place of `layer` when a part is on the other side of the board.
pub fn opposite(layer: u16) -> u16 {
    // These layers come in pairs: an odd one for the top, and the next for the bottom.
    let is_paired = matches!(layer, TOP_PLACE..=BOTTOM_RESTRICT | TOP_DOCU | BOTTOM_DOCU);
    match layer {
        TOP => BOTTOM,
        BOTTOM => TOP,
        _ if !is_paired => layer,
        _ if layer % 2 == 1 => layer + 1,
        _ => layer - 1,
    }
}
