//! macOS's accessibility API, in which every request is a message to the application.
#![allow(unsafe_code)]

mod element;
mod events;
mod processes;
mod top_levels;
mod values;

use std::sync::Arc;

use objc2_application_services::AXIsProcessTrusted;

use self::element::Ax;
use super::macos_rules::control::Control;
use super::macos_rules::names::Names;
use super::macos_rules::{act, status, tree};
use crate::{
    Accessibility, Action, CellPosition, Event, Excerpt, Grid, Limits, NodeId, Result, TopLevel,
    Tree,
};

pub(crate) fn adapter(_env: &[(String, String)]) -> Box<dyn Accessibility> {
    Box::new(MacOs { names: Arc::default() })
}

struct MacOs {
    names: Arc<Names<Ax>>,
}

impl MacOs {
    fn require_trust(&self) -> Result<()> {
        if self.is_available() {
            Ok(())
        } else {
            Err(status::not_trusted())
        }
    }

    fn control(&self, id: &NodeId) -> Result<Control<Ax>> {
        self.require_trust()?;
        self.names.resolve(id)
    }
}

impl Accessibility for MacOs {
    fn is_available(&self) -> bool {
        // SAFETY: it has no preconditions.
        unsafe { AXIsProcessTrusted() }
    }

    fn top_levels(&self, pid: Option<u32>) -> Result<Vec<TopLevel>> {
        self.require_trust()?;
        match pid {
            Some(pid) => top_levels::of_one(&self.names, pid.cast_signed()),
            None => Ok(top_levels::of_all(&self.names)),
        }
    }

    fn tree(&self, root: &NodeId, limits: Limits) -> Result<Tree> {
        tree::read(&self.names, self.control(root)?, limits)
    }

    fn text(&self, id: &NodeId, max_characters: usize) -> Result<Excerpt> {
        self.control(id)?.text(max_characters)
    }

    fn grid(&self, id: &NodeId, cell: Option<CellPosition>) -> Result<Grid> {
        tree::grid(&self.names, &self.control(id)?.element, cell)
    }

    fn act(&self, id: &NodeId, action: &Action) -> Result<()> {
        act::perform(&self.control(id)?, action)
    }

    fn watch(
        &self,
        pid: Option<u32>,
        listener: Box<dyn Fn(Event) + Send + Sync>,
    ) -> Result<Box<dyn Send + Sync>> {
        self.require_trust()?;
        Ok(Box::new(events::watch(self.names.clone(), pid.map(u32::cast_signed), listener)?))
    }
}
