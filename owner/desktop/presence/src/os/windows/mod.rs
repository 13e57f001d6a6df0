//! Windows.

mod main_thread;
mod overlay;
mod toasts;

pub use self::main_thread::{beside_event_loop, on_main_thread};
pub use self::overlay::screen;
pub use self::toasts::notifier;
