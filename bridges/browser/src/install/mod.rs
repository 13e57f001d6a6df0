//! The browsers that the bridge can launch.
//!
//! - `discovery` picks one of those that are on the computer.
//! - `chrome_for_testing` downloads Google's build for automation, for a computer that has none.

pub mod chrome_for_testing;
mod discovery;

pub use discovery::{best_browser, executable_of, list_cdp_browsers};
