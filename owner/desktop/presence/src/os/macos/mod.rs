//! Notifications and overlays on macOS, built on the wrappers of `adom-macos`.

mod main_thread;
mod notification_center;
mod notifier;
mod overlay;
mod script;

pub use self::main_thread::{EventLoop, on_main_thread};
pub use self::notifier::notifier;
pub use self::overlay::screen;
