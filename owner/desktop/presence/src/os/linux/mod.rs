//! Linux, where the window system is only known at run time.

mod notifier;
mod tray;
mod wayland;
mod x11;

use adom_platform::{Desktop, Monitor};
use anyhow::{Context, Result};

pub use self::notifier::notifier;
pub use self::tray::TrayItem;
use crate::overlay::Screen;

/// Nothing here needs the main thread.
pub fn beside_event_loop(work: fn() -> Result<()>) -> Result<()> {
    work()
}

pub fn screen(_: &[Monitor]) -> Result<Box<dyn Screen>> {
    if Desktop::detect().session() != "wayland" {
        return Ok(Box::new(
            x11::Windows::open(false).context("Overlays cannot be shown on this X display")?,
        ));
    }
    if let Some(layers) =
        wayland::Layers::open().context("Overlays cannot reach the Wayland compositor")?
    {
        return Ok(Box::new(layers));
    }
    let windows = x11::Windows::open(true).map_err(|cause| {
        anyhow::anyhow!(
            "This Wayland desktop lets no program draw above its windows, and XWayland cannot stand in \
             ({cause}). Enable XWayland, or log in to an X11 session."
        )
    })?;
    Ok(Box::new(windows))
}
