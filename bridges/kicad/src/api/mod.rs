//! The API of a running PCB editor, which KiCad has from version 9. It speaks Protocol Buffers
//! over a local socket.
//!
//! KiCad's own `.proto` files are under the GPL, so only the few fields that are needed are
//! declared here, in two ways:
//!
//! - Commands, responses and new items are `prost` structs, in `commands` and `types`.
//! - An item that is changed has to be sent back whole, and those structs would drop every field
//!   that they do not declare. So such items are `prost-reflect` messages, which keep every field.
//!   `schema` declares their fields, and `dynamic` reads and writes those.
//!
//! `socket` carries bytes and `connection` carries commands. [`OpenBoard`] is what callers use.

mod commands;
mod commit;
mod connection;
mod dynamic;
mod enable;
mod footprint;
mod motion;
mod new_items;
mod open_board;
mod schema;
mod socket;
mod types;
mod zone;

pub use commit::Changes;
pub use enable::{FIRST_VERSION_WITH_API, enable_in_settings};
pub use footprint::Footprint;
pub use new_items::{new_track, new_via};
pub use open_board::OpenBoard;
pub use types::{Any, Net, require_on_canvas};
pub use zone::without_fill;
