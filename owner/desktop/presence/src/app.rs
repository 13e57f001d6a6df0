//! How the application presents itself to the desktop.

/// The name that the tray item and the notifications show.
pub const APP_NAME: &str = "Adom Bridge";
