//! Symbol and footprint libraries.
//!
//! KiCad lists its libraries in *tables*: a global one for each kind, and optionally one in each
//! project. [`Libraries`] reads those, `contents` and `search` look inside the libraries, and
//! [`install`] adds to them.

mod contents;
pub mod install;
mod library;
mod models;
mod path_variables;
mod search;
mod tables;

pub use library::{Library, Scope};
pub use models::need_to_read_models;
pub use path_variables::PathVariables;
pub use search::{SearchHit, full_name, search};
pub use tables::Libraries;
