//! Sending a set of changes to the editor, as one undo step that happens whole or not at all.

use std::collections::BTreeMap;

use adom_bridge_sdk::{Code, Error, Result};

use super::commands::{
    BeginCommit, CommitAction, CreateItems, DeleteItems, EndCommit, ItemResults, STATUS_OK,
    UpdateItems,
};
use super::open_board::OpenBoard;
use super::types::{Any, Id, to_string};

const UNDO_DESCRIPTION: &str = "Agent's edit";

/// The changes of one commit.
#[derive(Default)]
pub struct Changes {
    /// The items to replace, by id.
    pub updated: BTreeMap<String, Any>,
    /// The items to add.
    pub created: Vec<Any>,
    /// The ids of the items to delete.
    pub removed: Vec<String>,
}

impl Changes {
    /// Returns whether there is nothing to commit.
    pub fn is_empty(&self) -> bool {
        self.updated.is_empty() && self.created.is_empty() && self.removed.is_empty()
    }
}

impl OpenBoard {
    /// Makes all of the changes or none, and returns the ids of the created items in order.
    pub async fn commit(&mut self, changes: Changes) -> Result<Vec<String>> {
        let started = self.connection.send(&BeginCommit {}).await?;
        let result = self.send_changes(changes).await;

        let action = if result.is_ok() {
            CommitAction::Apply
        } else {
            CommitAction::Discard
        };
        let end = EndCommit {
            commit_id: started.commit_id,
            action: action as i32,
            description: UNDO_DESCRIPTION.into(),
        };
        self.connection.send(&end).await?;
        result
    }

    async fn send_changes(&mut self, changes: Changes) -> Result<Vec<String>> {
        if !changes.updated.is_empty() {
            let items = changes.updated.into_values().collect();
            let command = UpdateItems { header: self.item_header(), items };
            let response = self.connection.send(&command).await?;
            require_all_accepted(&response)?;
        }

        if !changes.removed.is_empty() {
            let ids = changes.removed.into_iter().map(|value| Id { value }).collect();
            let command = DeleteItems { header: self.item_header(), ids };
            self.connection.send(&command).await?;
        }

        if changes.created.is_empty() {
            return Ok(Vec::new());
        }
        let command = CreateItems { header: self.item_header(), items: changes.created };
        let response = self.connection.send(&command).await?;
        require_all_accepted(&response)?;
        response.results.iter().map(|result| result.item.item_id()).collect()
    }
}

fn require_all_accepted(response: &ItemResults) -> Result<()> {
    for result in &response.results {
        if result.status.code != STATUS_OK {
            let reason = to_string(&result.status.error_message);
            return Err(Error::new(Code::KICAD_REFUSED, format!("Nothing was changed: {reason}")));
        }
    }
    Ok(())
}
