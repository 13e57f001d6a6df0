//! Drawing a board's layers as a PNG picture.
//!
//! First `collect` turns everything on the board into `figure`s, with `pads` and `lettering` for
//! the harder items. Then `picture` paints the layers one over another. It uses `canvas` to turn
//! figures into pixels, and `pour` to fill copper pours.

mod canvas;
mod collect;
mod figure;
mod lettering;
mod pads;
mod picture;
mod pour;

pub use picture::{Options, Picture, picture};
