//! Lists and changes windows on sway, through its control socket.
//!
//! No Wayland protocol says where a window is, so other compositors have none of this. `windows`
//! answers questions and `change` gives commands. `ipc` is the connection, and `tree` reads its
//! description of the windows.

mod change;
mod ipc;
mod tree;
mod windows;

pub use self::change::{apply_change, focus};
pub use self::windows::{
    focused, is_running, list, require_exists, surfaces, uncovered_area, window_at,
};
