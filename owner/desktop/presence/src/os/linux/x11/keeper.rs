//! Keeps the overlays above windows that open or rise later.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use parking_lot::{Mutex, MutexGuard};
use x11rb::connection::Connection;
use x11rb::protocol::Event;
use x11rb::protocol::xproto::{
    ChangeWindowAttributesAux, ConfigureWindowAux, ConnectionExt, EventMask, StackMode, Window,
};
use x11rb::rust_connection::RustConnection;

/// Between two raisings, so that a contest with another program that wants the top stays cheap.
const TRUCE: Duration = Duration::from_millis(30);

pub struct Keeper {
    connection: Arc<RustConnection>,
    windows: Arc<Mutex<Vec<Window>>>,
}

impl Keeper {
    pub fn start(connection: Arc<RustConnection>, root: Window) -> Result<Self> {
        let interest = ChangeWindowAttributesAux::new().event_mask(EventMask::SUBSTRUCTURE_NOTIFY);
        connection.change_window_attributes(root, &interest)?.check()?;
        let keeper = Self { connection: connection.clone(), windows: Arc::default() };
        let windows = keeper.windows.clone();
        std::thread::Builder::new()
            .name("keeper".into())
            .spawn(move || keep(&connection, root, &windows))?;
        Ok(keeper)
    }

    /// Lowest first.
    pub fn windows(&self) -> MutexGuard<'_, Vec<Window>> {
        self.windows.lock()
    }
}

impl Drop for Keeper {
    /// Ends the thread's wait.
    fn drop(&mut self) {
        _ = rustix::net::shutdown(self.connection.stream(), rustix::net::Shutdown::Both);
    }
}

fn keep(connection: &RustConnection, root: Window, windows: &Mutex<Vec<Window>>) -> Result<()> {
    loop {
        let (mut next, mut is_challenged) = (Some(connection.wait_for_event()?), false);
        while let Some(event) = next {
            let moved = match event {
                Event::MapNotify(event) => Some((event.window, event.override_redirect)),
                Event::ConfigureNotify(event) => Some((event.window, event.override_redirect)),
                Event::CirculateNotify(event) => Some((event.window, false)),
                _ => None,
            };
            if let Some((window, is_unmanaged)) =
                moved.filter(|(window, _)| !windows.lock().contains(window))
            {
                // A screen lock is left on top: it would fight back, and is there to hide things.
                is_challenged = !(is_unmanaged && fills(connection, window, root).unwrap_or(false));
            }
            next = connection.poll_for_event()?;
        }
        if is_challenged {
            for &window in windows.lock().iter() {
                connection.configure_window(
                    window,
                    &ConfigureWindowAux::new().stack_mode(StackMode::ABOVE),
                )?;
            }
            connection.flush()?;
            std::thread::sleep(TRUCE);
        }
    }
}

fn fills(connection: &RustConnection, window: Window, root: Window) -> Result<bool> {
    let (window, root) =
        (connection.get_geometry(window)?.reply()?, connection.get_geometry(root)?.reply()?);
    Ok(window.width >= root.width && window.height >= root.height)
}
