//! Reads, draws and converts the boards, schematics and libraries of EAGLE and Fusion.
//!
//! The Fusion bridge uses this crate, on the owner's computer. Lengths are in millimetres, with y
//! upwards. From the bottom up:
//!
//! - [`Source`] opens a file, unpacking Fusion's archives, and gives its XML as [`Element`]s.
//! - [`layers`] numbers the layers and describes the copper stack.
//! - [`board`] and [`schematic`] are views of those two kinds of file.
//! - [`parts`] turns either into the parts lists for an assembler.
//! - [`draw`] makes a picture of a board.
//! - [`classic`] rewrites Fusion's XML as EAGLE 9's.

pub mod board;
pub mod classic;
mod component;
mod design_rules;
pub mod draw;
mod geometry;
pub mod layers;
mod library;
pub mod parts;
mod polygon;
pub mod schematic;
mod source;
mod xml;

pub use source::{Kind, Source};
pub use xml::Element;
