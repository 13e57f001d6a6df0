//! A `.kicad_sch` file together with all the sheets under it.
//!
//! One file may be used as a sheet several times. Each use is a [`Sheet`] of its own, with its own
//! [`Symbol`]s and their own references, although the uses share the symbols' ids.

mod model;
mod parse;
mod read;

pub use model::{Schematic, Sheet, Symbol};
pub use parse::SHEET_FILE_PROPERTIES;
