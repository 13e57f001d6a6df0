//! Shows the daemon to its owner outside its window: the tray item, notifications and overlays.
//!
//! This runs on the owner's computer, in a process of its own that the daemon starts. It reads the
//! orders of [`adom_protocol::presence`] from standard input and writes reports to standard output.
//!
//! - `orders` reads each order and hands it to a `worker` thread. The tray, the notifications and
//!   the overlays have a thread each, so that one that hangs or fails holds up no other.
//! - `notifications` and `overlay` hold the portable logic, and `menu` the tray menu's content.
//! - `os` holds the adapters that show all three on each operating system.
//! - `reports` writes back to the daemon.
//! - `app`, `icon`, `paint` and `text` are the name, drawings and helpers that the others share.
//!
//! An *order* is a message from the daemon, and a *report* is a message to it. An *overlay* is a
//! caption or the agent's cursor, drawn above all windows.

mod app;
mod icon;
mod menu;
mod notifications;
mod orders;
mod os;
mod overlay;
mod paint;
mod reports;
mod text;
mod worker;

pub use icon::app_icon;

/// Carries out orders until standard input ends.
///
/// Call it from `main`, because macOS and Windows need the main thread for their event loops.
pub fn run() -> anyhow::Result<()> {
    os::beside_event_loop(orders::serve)
}
