//! Linux, where the window system is only known at run time.

mod tether;
mod virtual_display;
mod wayland;
mod x11;

pub use virtual_display::VirtualDisplay;

use super::Detected;
use crate::{Error, ErrorKind};

/// The format that password managers offer beside what they copy.
const PASSWORD_HINT: &str = "x-kde-passwordManagerHint";
const NO_DISPLAY_REMEDY: &str = "Start adom-bridge inside a desktop session, or run \
    `adom-bridge --virtual-display` to give it a desktop of its own.";

pub(crate) fn detect() -> Detected {
    let variable = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
    // XWayland sets DISPLAY too, but shows only some of the windows and none of the screen.
    if variable("WAYLAND_DISPLAY").is_some()
        || variable("XDG_SESSION_TYPE").as_deref() == Some("wayland")
    {
        return ("wayland", Ok(Box::<wayland::Wayland>::default()));
    }
    match variable("DISPLAY") {
        Some(name) => ("x11", Ok(Box::new(x11::X11::new(x11::Address { name, cookie: None })))),
        None => ("none", Err(no_display("there is no display: DISPLAY is not set"))),
    }
}

fn no_display(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::NoDisplay, message).with_remedy(NO_DISPLAY_REMEDY)
}
