//! The window systems that a desktop can run, and the abilities that each may offer.

use std::fmt;

/// The window system of a desktop's session.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WindowSystem {
    /// An X server, real or virtual.
    X11,
    /// A Wayland compositor.
    Wayland,
    /// The window server of macOS.
    MacOs,
    /// The desktop of Microsoft Windows.
    Windows,
    /// The session has no display, as on a server.
    Headless,
}

impl WindowSystem {
    /// Returns the word that a desktop's status gives for this window system.
    pub fn name(self) -> &'static str {
        match self {
            Self::X11 => "x11",
            Self::Wayland => "wayland",
            Self::MacOs => "macos",
            Self::Windows => "windows",
            Self::Headless => "none",
        }
    }
}

impl fmt::Display for WindowSystem {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.name())
    }
}

/// An ability that a desktop has or lacks, depending on its window system and its permissions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Capability {
    /// Listing and arranging windows.
    Windows,
    /// Capturing the whole screen.
    Screenshot,
    /// Capturing one window, even a covered one.
    WindowScreenshot,
    /// Sending pointer and keyboard input.
    Input,
    /// Reading and writing the clipboard.
    Clipboard,
}

impl Capability {
    /// Every capability, in the order in which a desktop reports them.
    pub const ALL: [Self; 5] =
        [Self::Windows, Self::Screenshot, Self::WindowScreenshot, Self::Input, Self::Clipboard];

    /// Returns the word that a desktop's status gives for this capability.
    pub fn name(self) -> &'static str {
        match self {
            Self::Windows => "windows",
            Self::Screenshot => "screenshot",
            Self::WindowScreenshot => "window_screenshot",
            Self::Input => "input",
            Self::Clipboard => "clipboard",
        }
    }
}
