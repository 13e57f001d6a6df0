//! What the owner sees of the daemon outside its window: the tray item, notifications and overlays.
//!
//! It runs in a process of its own, and speaks [`adom_protocol::presence`] on its standard streams. Each part has a
//! thread, started by its first order, so that a part that hangs or fails holds up no other.

mod icon;
mod menu;
mod notifications;
mod orders;
mod os;
mod overlay;
mod paint;
mod reports;
mod text;

pub use icon::app_icon;

const APP_NAME: &str = "Adom Bridge";

/// Obeys orders until standard input ends. Call it from `main`, whose thread it keeps.
pub fn run() -> anyhow::Result<()> {
    os::beside_event_loop(orders::obey)
}
