//! KiCad's file formats. Nothing here needs KiCad to be installed.
//!
//! Boards, schematics, libraries and library tables are S-expressions, which [`sexpr`] reads. A
//! project file is JSON.

pub mod board;
mod file_kind;
pub mod files;
mod library_kind;
pub mod project;
pub mod schematic;
pub mod sexpr;

pub use file_kind::{FileKind, RULES_EXTENSION};
pub use library_kind::LibraryKind;
