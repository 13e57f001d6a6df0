//! UI Automation, with classic menus and the system's events beside it.
#![allow(unsafe_code)]

mod act;
mod client;
mod element;
mod errors;
mod events;
mod menu;
mod text;
mod tree;
mod window;
mod worker;

use std::sync::Arc;

use parking_lot::Mutex;

use self::client::{Client, Connection};
use self::worker::{Progress, Workers};
use super::windows_rules::address::{Address, Host};
use super::windows_rules::walk::assemble;
use crate::{
    Accessibility, Action, CellPosition, Event, Excerpt, Grid, Limits, NodeId, Result, TopLevel,
    Tree,
};

const CELL_LIMITS: Limits = Limits { max_nodes: 50, max_depth: 4, hidden: true };

pub(crate) fn adapter(_env: &[(String, String)]) -> Box<dyn Accessibility> {
    Box::<Automation>::default()
}

#[derive(Default)]
struct Automation {
    connection: Arc<Connection>,
    workers: Workers,
}

/// One call's work on one window.
struct Call<'a> {
    client: &'a Client,
    host: Host,
    progress: &'a Progress,
}

impl Automation {
    fn client(&self) -> Result<Arc<Client>> {
        let connection = self.connection.clone();
        self.connection
            .current()
            .map_or_else(|| self.workers.run(None, move |_| connection.establish()), Ok)
    }

    /// Runs `work` on a control, for as long as its application keeps answering.
    fn with_control<T: Send + 'static>(
        &self,
        id: &NodeId,
        work: impl FnOnce(&Call, Address) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let client = self.client()?;
        let address = Address::parse(id).ok_or_else(errors::gone)?;
        let host = address.host;
        window::require_within_reach(host)?;
        self.workers.run(Some(host), move |progress| {
            work(&Call { client: &client, host, progress }, address)
        })
    }
}

impl Accessibility for Automation {
    fn is_available(&self) -> bool {
        self.client().is_ok()
    }

    fn top_levels(&self, pid: Option<u32>) -> Result<Vec<TopLevel>> {
        self.client()?;
        self.workers.run(None, move |_| {
            Ok(window::top_levels(pid).into_iter().map(window::describe).collect())
        })
    }

    fn tree(&self, root: &NodeId, limits: Limits) -> Result<Tree> {
        // Outside the worker, so that what was read survives a hang.
        let nodes = Arc::new(Mutex::new(Vec::new()));
        let kept = nodes.clone();
        let outcome = self.with_control(root, move |call, root| {
            tree::read(call, &root.part, limits, |parent, node| kept.lock().push((parent, node)))
        });
        assemble(std::mem::take(&mut nodes.lock()), outcome)
    }

    fn text(&self, id: &NodeId, max_characters: usize) -> Result<Excerpt> {
        self.with_control(id, move |call, control| text::whole(call, &control.part, max_characters))
    }

    fn grid(&self, id: &NodeId, cell: Option<CellPosition>) -> Result<Grid> {
        let (rows, columns, cell) =
            self.with_control(id, move |call, table| tree::grid(call, &table.part, cell))?;
        let cell = cell.map(|cell| self.tree(&cell, CELL_LIMITS)).transpose()?;
        Ok(Grid { rows, columns, cell: cell.map(|tree| tree.root) })
    }

    fn act(&self, id: &NodeId, action: &Action) -> Result<()> {
        let action = action.clone();
        match self.with_control(id, move |call, control| act::perform(call, &control.part, &action))
        {
            Err(error) if error == worker::still_acting() => Ok(()),
            outcome => outcome,
        }
    }

    fn watch(
        &self,
        pid: Option<u32>,
        listener: Box<dyn Fn(Event) + Send + Sync>,
    ) -> Result<Box<dyn Send + Sync>> {
        self.client()?;
        Ok(Box::new(events::watch(pid, listener)?))
    }
}
