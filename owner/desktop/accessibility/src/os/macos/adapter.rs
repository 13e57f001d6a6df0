//! The implementation of the portable trait, which hands each call to the module for its subject.

use std::sync::Arc;

use adom_macos::permissions::Permission;

use super::element::AxElement;
use super::{events, top_levels};
use crate::os::macos_rules::control::Control;
use crate::os::macos_rules::ids::IdTable;
use crate::os::macos_rules::{act, grid, status, tree};
use crate::{
    Accessibility, Action, CellPosition, Excerpt, Grid, Limits, Listener, NodeId, Result,
    Subscription, TopLevel, Tree,
};

/// Returns the macOS adapter. No environment variable affects it.
pub(crate) fn adapter(_env: &[(String, String)]) -> Box<dyn Accessibility> {
    Box::new(MacOs { ids: Arc::default() })
}

struct MacOs {
    ids: Arc<IdTable<AxElement>>,
}

impl MacOs {
    fn require_permission(&self) -> Result<()> {
        if self.is_available() {
            Ok(())
        } else {
            Err(status::not_trusted())
        }
    }

    fn find_control(&self, id: &NodeId) -> Result<Control<AxElement>> {
        self.require_permission()?;
        self.ids.resolve(id)
    }
}

impl Accessibility for MacOs {
    fn is_available(&self) -> bool {
        Permission::Accessibility.is_granted()
    }

    fn top_levels(&self, pid: Option<u32>) -> Result<Vec<TopLevel>> {
        self.require_permission()?;
        match pid {
            Some(pid) => top_levels::of_process(&self.ids, pid.cast_signed()),
            None => Ok(top_levels::of_all_processes(&self.ids)),
        }
    }

    fn tree(&self, root: &NodeId, limits: Limits) -> Result<Tree> {
        tree::read(&self.ids, self.find_control(root)?, limits)
    }

    fn text(&self, id: &NodeId, max_characters: usize) -> Result<Excerpt> {
        self.find_control(id)?.text(max_characters)
    }

    fn grid(&self, id: &NodeId, cell: Option<CellPosition>) -> Result<Grid> {
        let table = self.find_control(id)?;
        grid::read(&self.ids, &table.element, cell)
    }

    fn act(&self, id: &NodeId, action: &Action) -> Result<()> {
        act::perform(&self.find_control(id)?, action)
    }

    fn watch(&self, pid: Option<u32>, listener: Listener) -> Result<Subscription> {
        self.require_permission()?;
        let guard = events::watch(self.ids.clone(), pid.map(u32::cast_signed), listener)?;
        Ok(Box::new(guard))
    }
}
