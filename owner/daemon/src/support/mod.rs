//! Small tools that every layer of the daemon uses, and that know nothing of calls or permissions.

pub mod blocking;
pub mod clock;
pub mod shared_state;
pub mod signals;
pub mod system;
pub mod wait;
