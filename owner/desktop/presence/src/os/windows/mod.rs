//! Notifications and overlays on Windows, built on the wrappers of `adom-windows`.

mod main_thread;
mod overlay;
mod toasts;

pub use self::main_thread::{EventLoop, on_main_thread};
pub use self::overlay::screen;
pub use self::toasts::notifier;
