//! Installing symbols, footprints and 3D models into a library.
//!
//! `sources` unpacks what the caller gave, and [`NewParts`] picks out what KiCad can use. `link`
//! points the parts at each other in their new home. [`Installer`] then stages the changed files,
//! has KiCad try them with `validate`, and puts them all in place together.

mod installer;
mod link;
mod new_parts;
mod sources;
mod validate;

pub use installer::Installer;
pub use new_parts::NewParts;
