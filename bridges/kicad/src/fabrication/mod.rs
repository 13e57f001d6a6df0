//! What a board house needs: the Gerber files, and the parts to buy and to place.
//!
//! The schematic decides what each part is, and the board decides where it goes. `schematic_parts`
//! reads the schematic through KiCad's `netlist`, and `mismatches` compares it with the board. An
//! [`Order`] joins schematic and board. It uses `text_variables` to resolve the parts' texts, and
//! `fitting` to decide which parts are left out. [`PlacementRules`] then gives each part's position
//! as an assembler measures it.
//!
//! KiCad's own exports know nothing of that work, so `kicad_exports` prepares their input.

mod fitting;
mod gerbers;
mod kicad_exports;
mod mismatches;
mod netlist;
mod order;
mod placement;
mod schematic_parts;
mod text_variables;

pub use gerbers::write_gerber_archive;
pub use kicad_exports::{board_text_for, unfitted_symbols};
pub use netlist::{Netlist, Pin};
pub use order::Order;
pub use placement::PlacementRules;
