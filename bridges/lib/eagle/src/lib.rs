//! EAGLE's boards, schematics and libraries, and Fusion's archives of them: reading, drawing, and writing as classic
//! EAGLE XML. Millimetres, with y upwards.

pub mod board;
pub mod classic;
pub mod draw;
mod file;
mod geometry;
pub mod layers;
pub mod parts;
pub mod schematic;
mod xml;

pub use file::{Kind, Source};
pub use xml::Element;

const INVALID: adom_protocol::Code = adom_protocol::Code::INVALID_FILE;
