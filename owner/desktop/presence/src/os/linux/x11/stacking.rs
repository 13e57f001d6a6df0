//! Keeps the overlays above windows that open or are raised later.

use std::sync::Arc;
use std::thread;
use std::time::Duration;

use adom_log::LogError;
use anyhow::Result;
use parking_lot::{Mutex, MutexGuard};
use rustix::net::{Shutdown, shutdown};
use x11rb::connection::Connection;
use x11rb::protocol::Event;
use x11rb::protocol::xproto::{
    ChangeWindowAttributesAux, ConfigureWindowAux, ConnectionExt, EventMask, StackMode, Window,
};
use x11rb::rust_connection::RustConnection;

/// The pause after each raise. It limits the load if another always-on-top program keeps raising
/// itself too.
const RAISE_INTERVAL: Duration = Duration::from_millis(30);

/// A list of windows that a background thread keeps on top. Dropping it closes the connection.
pub struct TopmostWindows(Arc<Shared>);

/// What the list's owner shares with the thread.
struct Shared {
    connection: Arc<RustConnection>,
    root: Window,
    windows: Mutex<Vec<Window>>,
}

/// A window that was mapped, moved or restacked, and so may cover the overlays.
struct Restacked {
    window: Window,
    /// Whether it bypasses the window manager, as menus and screen locks do.
    is_override_redirect: bool,
}

impl TopmostWindows {
    /// Starts the thread, with an empty list.
    pub fn start(connection: Arc<RustConnection>, root: Window) -> Result<Self> {
        let events = ChangeWindowAttributesAux::new().event_mask(EventMask::SUBSTRUCTURE_NOTIFY);
        connection.change_window_attributes(root, &events)?.check()?;

        let shared = Arc::new(Shared { connection, root, windows: Mutex::default() });
        let topmost = Self(Arc::clone(&shared));
        thread::Builder::new().name("stacking".into()).spawn(move || {
            shared.keep_on_top().or_debug("stopped keeping the overlays on top");
        })?;
        Ok(topmost)
    }

    /// Locks the list, which has the lowest window first.
    pub fn lock(&self) -> MutexGuard<'_, Vec<Window>> {
        self.0.windows.lock()
    }
}

impl Drop for TopmostWindows {
    fn drop(&mut self) {
        // This ends the thread's wait for the next event.
        shutdown(self.0.connection.stream(), Shutdown::Both)
            .or_debug("cannot close the overlays' X connection");
    }
}

impl Shared {
    /// Raises the windows whenever another may have covered them, until the connection closes.
    fn keep_on_top(&self) -> Result<()> {
        loop {
            let must_raise = self.await_restacking()?;
            if must_raise {
                self.raise_all()?;
                thread::sleep(RAISE_INTERVAL);
            }
        }
    }

    /// Waits for a burst of events, and returns whether the overlays must be raised after it.
    ///
    /// The last window that the burst restacked decides that.
    fn await_restacking(&self) -> Result<bool> {
        let mut must_raise = false;
        let mut next_event = Some(self.connection.wait_for_event()?);
        while let Some(event) = next_event {
            if let Some(other) = self.foreign_restacked_window(&event) {
                // A screen lock is left on top, because it would raise itself again and is meant to
                // hide what is on the screen.
                must_raise = !self.is_screen_lock(&other);
            }
            next_event = self.connection.poll_for_event()?;
        }
        Ok(must_raise)
    }

    /// Returns the window that an event may have brought to the top, unless that is an overlay.
    fn foreign_restacked_window(&self, event: &Event) -> Option<Restacked> {
        let restacked = match event {
            Event::MapNotify(event) => {
                Restacked { window: event.window, is_override_redirect: event.override_redirect }
            }
            Event::ConfigureNotify(event) => {
                Restacked { window: event.window, is_override_redirect: event.override_redirect }
            }
            Event::CirculateNotify(event) => {
                Restacked { window: event.window, is_override_redirect: false }
            }
            _ => return None,
        };
        let is_overlay = self.windows.lock().contains(&restacked.window);
        if is_overlay { None } else { Some(restacked) }
    }

    fn is_screen_lock(&self, other: &Restacked) -> bool {
        if !other.is_override_redirect {
            return false;
        }
        // A window that cannot be measured has closed already.
        self.fills_screen(other.window).unwrap_or(false)
    }

    fn fills_screen(&self, window: Window) -> Result<bool> {
        let size = self.connection.get_geometry(window)?.reply()?;
        let screen = self.connection.get_geometry(self.root)?.reply()?;
        Ok(size.width >= screen.width && size.height >= screen.height)
    }

    fn raise_all(&self) -> Result<()> {
        let raise = ConfigureWindowAux::new().stack_mode(StackMode::ABOVE);
        for &window in self.windows.lock().iter() {
            self.connection.configure_window(window, &raise)?;
        }
        self.connection.flush()?;
        Ok(())
    }
}
