//! Pictures of a design, made without opening a window.
//!
//! For a board's layers and for a sheet, `kicad-cli` plots an SVG, and `plot` draws the wanted
//! part of that. The 3D view is a picture that `kicad-cli` makes itself.

mod board;
mod plot;
mod sheet;
mod zoom;

pub use board::BoardView;
pub use sheet::plot_sheet;
pub use zoom::Zoom;
