//! AT-SPI, the accessibility protocol of Linux desktops, spoken over D-Bus.

mod act;
mod bus;
mod children;
mod events;
mod link;
mod node;
mod protocol;
mod role;
mod scroll;
mod select;
mod summary;
mod top_levels;
mod tree;

use std::sync::Arc;

use async_io::block_on;
use parking_lot::Mutex;

use self::bus::Bus;
use self::link::{Link, PATIENCE};
use self::protocol::Object;
use crate::{
    Accessibility, Action, CellPosition, Event, Excerpt, Grid, Limits, NodeId, Result, TopLevel,
    Tree,
};

pub(crate) fn adapter(env: &[(String, String)]) -> Box<dyn Accessibility> {
    let session = env.iter().rfind(|(name, _)| name == "DBUS_SESSION_BUS_ADDRESS");
    Box::new(AtSpi {
        session_address: session.map(|(_, address)| address.clone()),
        bus: Mutex::default(),
    })
}

struct AtSpi {
    session_address: Option<String>,
    bus: Mutex<Option<Arc<Bus>>>,
}

impl AtSpi {
    fn connected_bus(&self) -> Option<Arc<Bus>> {
        self.bus.lock().clone().filter(|bus| !bus.connection.is_closed())
    }

    fn bus(&self) -> Result<Arc<Bus>> {
        if let Some(bus) = self.connected_bus() {
            return Ok(bus);
        }
        // Not under the lock, or callers would queue up behind a service that does not answer.
        let bus = Arc::new(block_on(Bus::connect(self.session_address.as_deref()))?);
        *self.bus.lock() = Some(bus.clone());
        Ok(bus)
    }

    /// Runs `work` on a control, for as long as its application keeps answering.
    fn with_control<T>(
        &self,
        id: &NodeId,
        work: impl AsyncFnOnce(&Link, &Object) -> Result<T>,
    ) -> Result<T> {
        let bus = self.bus()?;
        let object = bus.object(id)?;
        let link = Link::new(&bus);
        block_on(link.while_answering(PATIENCE, async {
            link.go_direct(&object).await;
            let outcome = work(&link, &object).await;
            link.release();
            outcome
        }))
    }
}

impl Accessibility for AtSpi {
    fn is_available(&self) -> bool {
        self.connected_bus().is_some() || block_on(bus::is_offered(self.session_address.as_deref()))
    }

    fn top_levels(&self, pid: Option<u32>) -> Result<Vec<TopLevel>> {
        block_on(top_levels::list(&*self.bus()?, pid))
    }

    fn tree(&self, root: &NodeId, limits: Limits) -> Result<Tree> {
        let mut walk = tree::Walk::new(limits);
        let outcome = self.with_control(root, async |link, root| walk.run(link, root).await);
        walk.finish(outcome)
    }

    fn text(&self, id: &NodeId, max_characters: usize) -> Result<Excerpt> {
        self.with_control(id, async |link, object| node::text(link, object, max_characters).await)
    }

    fn grid(&self, id: &NodeId, cell: Option<CellPosition>) -> Result<Grid> {
        self.with_control(id, async |link, table| tree::grid(link, table, cell).await)
    }

    fn act(&self, id: &NodeId, action: &Action) -> Result<()> {
        self.with_control(id, async |link, object| act::perform(link, object, action).await)
    }

    fn watch(
        &self,
        pid: Option<u32>,
        listener: Box<dyn Fn(Event) + Send + Sync>,
    ) -> Result<Box<dyn Send + Sync>> {
        Ok(Box::new(block_on(events::watch(self.bus()?, pid, listener))?))
    }
}
