//! The implementation of the portable trait, which hands each call to a worker thread.
//!
//! A control's id names a host and a [`Part`]. The host is the control's window together with that
//! window's process. The part says which control in the window is meant.

use std::sync::Arc;

use parking_lot::Mutex;

use super::call::Call;
use super::connection::{Connection, LazyConnection};
use super::worker::{self, Workers};
use super::{act, events, grid, tree, window};
use crate::os::failures::gone;
use crate::os::native_rules::flat_tree::FlatTree;
use crate::os::native_rules::limits::CELL_LIMITS;
use crate::os::windows_rules::address::{Address, Host, Part};
use crate::os::windows_rules::walk;
use crate::{
    Accessibility, Action, CellPosition, Excerpt, Grid, Limits, Listener, NodeId, Result,
    Subscription, TopLevel, Tree,
};

/// Work that asks no application has no host.
const NO_HOST: Option<Host> = None;

/// Returns the Windows adapter. No environment variable affects it.
pub(crate) fn adapter(_env: &[(String, String)]) -> Box<dyn Accessibility> {
    Box::new(Automation::default())
}

#[derive(Default)]
struct Automation {
    connection: Arc<LazyConnection>,
    workers: Workers,
}

impl Automation {
    /// Returns the connection, which the first call makes on a worker thread.
    fn connect(&self) -> Result<Arc<Connection>> {
        if let Some(connection) = self.connection.get() {
            return Ok(connection);
        }
        let lazy_connection = self.connection.clone();
        self.workers
            .run(NO_HOST, move |_progress| lazy_connection.get_or_connect())
    }

    /// Runs `work` on the control `id`, for as long as the control's application keeps answering.
    fn with_control<T: Send + 'static>(
        &self,
        id: &NodeId,
        work: impl FnOnce(&Call, &Part) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let connection = self.connect()?;
        let Address { host, part } = Address::parse(id).ok_or_else(gone)?;
        window::require_accessible(host)?;

        self.workers.run(Some(host), move |progress| {
            let call = Call { connection: &connection, host, progress };
            work(&call, &part)
        })
    }
}

impl Accessibility for Automation {
    fn is_available(&self) -> bool {
        self.connect().is_ok()
    }

    fn top_levels(&self, pid: Option<u32>) -> Result<Vec<TopLevel>> {
        self.connect()?;
        self.workers.run(NO_HOST, move |_progress| {
            let hosts = window::top_levels(pid);
            Ok(hosts.into_iter().map(window::describe).collect())
        })
    }

    fn tree(&self, root: &NodeId, limits: Limits) -> Result<Tree> {
        // The nodes are kept outside the worker, so that what was read survives a hang.
        let nodes = Arc::new(Mutex::new(FlatTree::default()));
        let workers_nodes = nodes.clone();
        let outcome = self.with_control(root, move |call, root| {
            tree::read(call, root, limits, |parent, node| workers_nodes.lock().add(parent, node))
        });

        let nodes = std::mem::take(&mut *nodes.lock());
        walk::into_tree(nodes, outcome)
    }

    fn text(&self, id: &NodeId, max_characters: usize) -> Result<Excerpt> {
        self.with_control(id, move |call, part| tree::text_of(call, part, max_characters))
    }

    fn grid(&self, id: &NodeId, position: Option<CellPosition>) -> Result<Grid> {
        let found = self.with_control(id, move |call, table| grid::read(call, table, position))?;
        let cell = match found.cell_id {
            Some(cell_id) => Some(self.tree(&cell_id, CELL_LIMITS)?.root),
            None => None,
        };
        Ok(Grid { rows: found.rows, columns: found.columns, cell })
    }

    fn act(&self, id: &NodeId, action: &Action) -> Result<()> {
        let action = action.clone();
        let outcome = self.with_control(id, move |call, part| act::perform(call, part, &action));
        match outcome {
            // The action was accepted, and is waiting in a dialog or a menu that it opened.
            Err(error) if error == worker::still_acting() => Ok(()),
            outcome => outcome,
        }
    }

    fn watch(&self, pid: Option<u32>, listener: Listener) -> Result<Subscription> {
        self.connect()?;
        Ok(Box::new(events::watch(pid, listener)?))
    }
}
