//! The windows of any program.
//!
//! Windows checks every window handle that it is given, so a stale one makes a call fail and does
//! no harm. Only the methods that take a timeout wait for the window's program.

mod handle;
mod messages;
mod placement;
mod properties;

pub use handle::{ThreadState, Window};
pub use messages::is_access_denied;
pub use placement::{SharedInput, ShowCommand, StackPosition};
pub use properties::{ExtendedStyle, WindowText};
