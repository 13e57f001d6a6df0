//! Implements the blocking [`Accessibility`] interface on top of the asynchronous AT-SPI code.
//!
//! AT-SPI is the accessibility protocol of Linux desktops. It runs over a D-Bus bus of its own.

use std::sync::Arc;

use async_io::block_on;
use parking_lot::Mutex;

use super::bus::{self, Bus};
use super::client::Client;
use super::protocol::Object;
use super::timeout::REPLY_TIMEOUT;
use super::tree::Walk;
use super::{act, events, grid, node, top_levels};
use crate::{
    Accessibility, Action, CellPosition, Excerpt, Grid, Limits, Listener, NodeId, Result,
    Subscription, TopLevel, Tree,
};

/// Creates the adapter, for the session bus that `env` names or else for this process's own.
pub(crate) fn adapter(env: &[(String, String)]) -> Box<dyn Accessibility> {
    // If the variable is listed more than once, the last entry wins.
    let variable = env.iter().rfind(|(name, _value)| name == "DBUS_SESSION_BUS_ADDRESS");
    let session_address = variable.map(|(_name, value)| value.clone());
    Box::new(AtSpi { session_address, bus: Mutex::default() })
}

struct AtSpi {
    session_address: Option<String>,
    /// The latest connection, which may since have closed.
    bus: Mutex<Option<Arc<Bus>>>,
}

impl AtSpi {
    fn connected_bus(&self) -> Option<Arc<Bus>> {
        let latest = self.bus.lock().clone();
        latest.filter(|bus| !bus.connection.is_closed())
    }

    /// Returns the open connection, or makes a new one.
    fn connect(&self) -> Result<Arc<Bus>> {
        if let Some(bus) = self.connected_bus() {
            return Ok(bus);
        }
        // The lock is not held while connecting, so that other callers do not have to wait for a
        // service that does not answer.
        let bus = block_on(Bus::connect(self.session_address.as_deref()))?;
        let bus = Arc::new(bus);
        *self.bus.lock() = Some(bus.clone());
        Ok(bus)
    }

    /// Runs `work` on a control, for as long as the control's application keeps answering.
    fn with_control<T>(
        &self,
        id: &NodeId,
        work: impl AsyncFnOnce(&Client, &Object) -> Result<T>,
    ) -> Result<T> {
        let bus = self.connect()?;
        let object = bus.object_of(id)?;
        let client = Client::new(&bus);
        let call = async {
            client.acquire_direct_connection(&object.app).await;
            let outcome = work(&client, &object).await;
            // This returns the connection to a pool. A call that times out is dropped before it
            // gets here, so a connection that is still busy is not reused.
            client.release_direct_connection();
            outcome
        };
        block_on(client.while_answering(REPLY_TIMEOUT, call))
    }
}

impl Accessibility for AtSpi {
    fn is_available(&self) -> bool {
        if self.connected_bus().is_some() {
            return true;
        }
        block_on(bus::is_offered(self.session_address.as_deref()))
    }

    fn top_levels(&self, pid: Option<u32>) -> Result<Vec<TopLevel>> {
        let bus = self.connect()?;
        block_on(top_levels::list(&bus, pid))
    }

    fn tree(&self, root: &NodeId, limits: Limits) -> Result<Tree> {
        let mut walk = Walk::new(limits);
        let outcome = self.with_control(root, async |client, root| walk.run(client, root).await);
        walk.finish(outcome)
    }

    fn text(&self, id: &NodeId, max_characters: usize) -> Result<Excerpt> {
        self.with_control(id, async |client, object| {
            node::read_text(client, object, max_characters).await
        })
    }

    fn grid(&self, id: &NodeId, cell: Option<CellPosition>) -> Result<Grid> {
        self.with_control(id, async |client, table| grid::read(client, table, cell).await)
    }

    fn act(&self, id: &NodeId, action: &Action) -> Result<()> {
        self.with_control(id, async |client, object| act::perform(client, object, action).await)
    }

    fn watch(&self, pid: Option<u32>, listener: Listener) -> Result<Subscription> {
        let bus = self.connect()?;
        let watch = block_on(events::watch(bus, pid, listener))?;
        Ok(Box::new(watch))
    }
}
