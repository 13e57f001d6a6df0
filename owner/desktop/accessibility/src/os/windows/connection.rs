//! The connection to UI Automation, and the elements that node ids stand for.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use adom_windows::automation::{self, Client};
use adom_windows::dpi;
use parking_lot::Mutex;

use super::element::CACHED_PROPERTIES;
use super::worker::RESPONSE_TIMEOUT;
use crate::os::windows_rules::recent::RecentlyUsed;
use crate::{Error, ErrorKind, Result};

/// At least this many of the latest elements are remembered, which is more than the largest tree
/// that is read at once.
const GENERATION_SIZE: usize = 25_000;
/// UI Automation waits this much longer than a caller does, so that an abandoned thread soon ends.
const EXTRA_WAIT: Duration = Duration::from_millis(500);

pub struct Connection {
    pub client: Client,
    /// Each element is in an `Arc`, so that nothing is asked of COM while the lock is held.
    pub elements: Mutex<RecentlyUsed<Arc<automation::Element>>>,
}

/// A connection that is made when it is first needed, and tried again after a failure.
#[derive(Default)]
pub struct LazyConnection {
    connection: OnceLock<Arc<Connection>>,
    /// Held while connecting, because UI Automation fails if two threads start it at the same time.
    connecting: Mutex<()>,
}

impl LazyConnection {
    /// Returns the connection, if it has been made.
    pub fn get(&self) -> Option<Arc<Connection>> {
        self.connection.get().cloned()
    }

    /// Returns the connection, and makes it if need be. Call this on a worker thread.
    pub fn get_or_connect(&self) -> Result<Arc<Connection>> {
        let _connecting = self.connecting.lock();
        if let Some(connection) = self.get() {
            return Ok(connection);
        }

        // UI Automation scales its rectangles by the setting of the process, not of the thread.
        dpi::use_physical_pixels_in_process();
        let client =
            Client::new(RESPONSE_TIMEOUT + EXTRA_WAIT, CACHED_PROPERTIES).map_err(|cause| {
                Error::new(
                    ErrorKind::Unavailable,
                    format!("UI Automation is not available: {cause}"),
                )
            })?;
        tracing::info!("connected to UI Automation");

        let elements = Mutex::new(RecentlyUsed::new(GENERATION_SIZE));
        let connection = Arc::new(Connection { client, elements });
        Ok(self.connection.get_or_init(|| connection).clone())
    }
}
