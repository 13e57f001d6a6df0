//! The adapters for Linux, where the window system is only known at run time.

mod notifier;
mod tray;
mod wayland;
mod x11;

use adom_platform::{Desktop, Monitor, WindowSystem};
use anyhow::{Context, Result, bail};

pub use self::notifier::notifier;
pub use self::tray::TrayItem;
use self::wayland::LayerShellScreen;
use self::x11::{ServerKind, X11Screen};
use crate::overlay::Screen;

/// Runs `work` on this thread, because Linux needs no event loop on the main thread.
pub fn beside_event_loop(work: fn() -> Result<()>) -> Result<()> {
    work()
}

/// Connects to the best way of showing overlays that this desktop offers.
pub fn screen(_monitors: &[Monitor]) -> Result<Box<dyn Screen>> {
    if Desktop::detect().window_system() != WindowSystem::Wayland {
        let screen = X11Screen::open(ServerKind::Native)
            .context("Overlays cannot be shown on this X display")?;
        return Ok(Box::new(screen));
    }

    let layer_shell =
        LayerShellScreen::open().context("Overlays cannot reach the Wayland compositor")?;
    if let Some(screen) = layer_shell {
        return Ok(Box::new(screen));
    }

    tracing::debug!("the compositor has no layer shell, so overlays go through XWayland");
    match X11Screen::open(ServerKind::XWayland) {
        Ok(screen) => Ok(Box::new(screen)),
        Err(cause) => bail!(
            "This Wayland desktop lets no program draw above its windows, and XWayland cannot \
             stand in ({cause}). Enable XWayland, or log in to an X11 session."
        ),
    }
}
