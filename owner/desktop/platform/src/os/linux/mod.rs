//! The adapters for Linux, where the window system is only known at run time.
//!
//! - `x11` and `wayland` are the two adapters.
//! - `virtual_display` starts an X server of our own, in a `process_group` that ends with us.
//! - `clipboard`, `errors`, `keysyms`, `memory_file` and `poll` hold what both adapters need.

mod clipboard;
mod errors;
mod keysyms;
mod memory_file;
mod poll;
mod process_group;
mod virtual_display;
mod wayland;
mod x11;

use self::errors::no_display;
pub use self::virtual_display::VirtualDisplay;
use self::wayland::Wayland;
use self::x11::{Address, X11};
use super::Detected;
use crate::WindowSystem;

/// Picks the adapter for the session that the environment describes. Nothing is connected yet.
pub(crate) fn detect() -> Detected {
    // Wayland is checked first, because XWayland sets DISPLAY too, but shows only some of the
    // windows and none of the screen.
    if is_wayland_session() {
        return (WindowSystem::Wayland, Ok(Box::new(Wayland::default())));
    }
    let Some(name) = non_empty_variable("DISPLAY") else {
        return (
            WindowSystem::Headless,
            Err(no_display("there is no display: DISPLAY is not set")),
        );
    };
    // Given no cookie, the adapter takes the server's secret from the user's Xauthority file.
    let adapter = X11::new(Address { name, cookie: None });
    (WindowSystem::X11, Ok(Box::new(adapter)))
}

fn is_wayland_session() -> bool {
    non_empty_variable("WAYLAND_DISPLAY").is_some()
        || non_empty_variable("XDG_SESSION_TYPE").as_deref() == Some("wayland")
}

fn non_empty_variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}
