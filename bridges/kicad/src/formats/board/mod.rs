//! A `.kicad_pcb` file. Lengths are in millimetres, with y downwards, as the editor shows them.
//!
//! [`Board`] holds what the bridge needs of the file. The items that verbs list as they are, such
//! as [`Track`], are their replies' types too.

mod geometry;
mod items;
mod model;
mod nets;
mod parse;
mod part;

pub use geometry::turn_and_shift;
pub use items::{Stratum, Track, Via, Zone};
pub use model::{Board, Layer, no_such_part};
pub use nets::unescape_net_name;
pub use parse::{parse_root, read_board_text};
pub use part::{Pad, Part};
