//! Making a call to a desktop and seeing it through, including this machine's part in it.

mod broadcast;
mod desktop;
mod local_side;
mod loopback_lease;
mod progress_bar;
mod steps;

pub use broadcast::broadcast;
pub use desktop::{ask_desktop, call_desktop, desktop_name};
