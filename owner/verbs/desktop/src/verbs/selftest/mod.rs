//! `desktop_ui_selftest`, which uses a test window to try what every platform must support.
//!
//! `suite` declares the verb and lists the checks, and `test_window` runs the window. Each check
//! acts as a verb would, and believes only what the window itself reports or shows.

mod control_checks;
mod input_checks;
mod suite;
mod test_window;
mod window_checks;

pub use suite::verbs;
